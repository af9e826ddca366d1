//! A set for finding duplicates and resolving names.

use std::collections::HashSet;
use std::hash::Hash;

use arrayvec::ArrayVec;

const FEW: usize = 16;

/// A set that allocates nothing for the few items of a real manifest, and stays linear for a huge one.
#[derive(Clone, Debug)]
pub struct Seen<T> {
    few: ArrayVec<T, FEW>,
    more: Option<HashSet<T>>,
}

impl<T> Default for Seen<T> {
    fn default() -> Self {
        Self { few: ArrayVec::new(), more: None }
    }
}

impl<T: Eq + Hash> Seen<T> {
    /// Adds `item`, and returns whether it was new.
    pub fn insert(&mut self, item: T) -> bool {
        if self.few.contains(&item) {
            false
        } else if self.few.len() < FEW {
            self.few.push(item);
            true
        } else {
            self.more.get_or_insert_default().insert(item)
        }
    }

    pub fn contains(&self, item: &T) -> bool {
        self.few.contains(item) || self.more.as_ref().is_some_and(|more| more.contains(item))
    }

    /// The first few items, in the order of insertion: enough for a hint.
    pub fn sample(&self) -> &[T] {
        &self.few
    }
}

impl<T: Eq + Hash> FromIterator<T> for Seen<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut seen = Self::default();
        for item in items {
            seen.insert(item);
        }
        seen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn duplicates_are_found_among_few_and_among_many() {
        let mut seen: Seen<usize> = (0..100).collect();
        assert!((0..100).all(|item| seen.contains(&item) && !seen.insert(item)));
        assert!(!seen.contains(&100) && seen.insert(100));
    }
}
