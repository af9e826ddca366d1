//! The memory that request bodies may hold together.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::limits::MAX_INLINE_BODY;

/// Most reviews are smaller than this.
const USUAL_BODY: usize = 32 * 1024;

pub struct Budget {
    total: usize,
    used: AtomicUsize,
}

/// One request's share of the budget, returned on drop.
pub struct Lease<'a> {
    budget: &'a Budget,
    held: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Exhausted;

impl Budget {
    pub fn new(total: usize) -> Self {
        Self { total, used: AtomicUsize::new(0) }
    }

    pub fn lease(&self) -> Lease<'_> {
        Lease { budget: self, held: 0 }
    }

    /// Larger bodies are refused sooner, so they can never crowd out smaller ones.
    fn ceiling(&self, body_size: usize) -> usize {
        if body_size <= USUAL_BODY {
            self.total
        } else if body_size <= MAX_INLINE_BODY {
            self.total / 8 * 7
        } else {
            self.total / 8 * 5
        }
    }
}

impl Lease<'_> {
    /// Takes `bytes` more for a body that is expected to reach `body_size`.
    pub fn grow(&mut self, bytes: usize, body_size: usize) -> Result<(), Exhausted> {
        let ceiling = self.budget.ceiling(body_size);
        let fitting = |used: usize| Some(used + bytes).filter(|&used| used <= ceiling);
        self.budget.used.try_update(Relaxed, Relaxed, fitting).map_err(|_| Exhausted)?;
        self.held += bytes;
        Ok(())
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.held, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn large_bodies_leave_room_for_small_ones_and_give_back_what_they_took() {
        let budget = Budget::new(8 * MIB);
        let mut large = budget.lease();
        assert_eq!(large.grow(5 * MIB, 5 * MIB), Ok(()));
        assert_eq!(budget.lease().grow(1, MIB), Err(Exhausted));
        assert_eq!(budget.lease().grow(USUAL_BODY, USUAL_BODY), Ok(()));
        drop(large);
        assert_eq!(budget.lease().grow(5 * MIB, 5 * MIB), Ok(()));
    }
}
