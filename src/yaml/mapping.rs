//! A mapping while it is read: the last of two equal keys wins, and `<<` merges.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Cause, Data, Entry, Overridden, Span, YamlNode};

/// The most entries for which duplicate keys are found by a linear search. A larger mapping uses a hash index.
const SMALL_MAPPING: usize = 16;

#[derive(Default)]
pub(super) struct Mapping {
    pub entries: Vec<Entry>,
    /// For each entry, whether it came from a `<<` merge. Overriding a merged entry is taken to be intentional.
    merged: Vec<bool>,
    index: HashMap<Rc<str>, usize>,
}

impl Mapping {
    fn position(&mut self, key: &str) -> Option<usize> {
        if self.entries.len() <= SMALL_MAPPING {
            return self.entries.iter().position(|entry| &*entry.key == key);
        }
        let unindexed = self.entries.iter().enumerate().skip(self.index.len());
        self.index.extend(unindexed.map(|(position, entry)| (Rc::clone(&entry.key), position)));
        self.index.get(key).copied()
    }

    pub fn insert(&mut self, entry: Entry, merge: Option<Span>, overridden: &mut Vec<Overridden>) {
        let Some(position) = self.position(&entry.key) else {
            self.entries.push(entry);
            self.merged.push(merge.is_some());
            return;
        };
        let winner = merge.unwrap_or(entry.key_span);
        let lost = std::mem::replace(&mut self.entries[position], entry);
        if !std::mem::replace(&mut self.merged[position], merge.is_some()) {
            let kept_value = self.entries[position].value.clone();
            let Entry { key, key_span: lost, value: lost_value } = lost;
            overridden.push(Overridden { key, lost, lost_value, winner, kept_value, by_merge: merge.is_some() });
        }
    }

    /// Applies a `<<` merge. Unlike the YAML specification, kubectl lets a merge replace the keys that come before it.
    pub fn merge(&mut self, value: &YamlNode, at: Span, overridden: &mut Vec<Overridden>) -> Result<(), Cause> {
        let sources = match &value.data {
            Data::List(sources) if value.alias.is_none() => sources,
            _ => std::slice::from_ref(value),
        };
        for source in sources.iter().rev() {
            let Data::Map(entries) = &source.data else { return Err(Cause::Merge) };
            for mut entry in entries.iter().cloned() {
                entry.value.alias = source.alias.or(entry.value.alias);
                self.insert(entry, Some(at), overridden);
            }
        }
        Ok(())
    }
}
