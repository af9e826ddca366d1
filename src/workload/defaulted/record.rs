//! The annotation that says which of an object's fields came from the configuration.
//!
//! When an update leaves a field out, either the manifest never had it or the user has just removed it. The record
//! tells the two apart, even after the configuration has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::Addition;
use crate::model::Node;
use crate::workload::PodGroup;

pub const RECORD_ANNOTATION: &str = "anteroom.dev/defaulted";

/// The groups that were given the same additions. The annotation's value is a JSON list of entries.
#[derive(Serialize, Deserialize)]
struct Entry {
    groups: Vec<String>,
    added: BTreeSet<String>,
}

/// The [ids](Addition::id) of each group's additions.
pub struct Record {
    entries: Vec<Entry>,
    entry_of_group: HashMap<String, usize>,
}

impl Record {
    /// Parses the annotation's value. Malformed text gives an empty record.
    pub fn parse(text: &str) -> Self {
        Self::of_entries(serde_json::from_str(text).unwrap_or_default())
    }

    /// Builds a record from pairs of a group's id and the ids of that group's additions.
    pub fn new(added: impl IntoIterator<Item = (String, BTreeSet<String>)>) -> Self {
        let mut by_group: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (group, ids) in added.into_iter().filter(|(_, ids)| !ids.is_empty()) {
            by_group.entry(group).or_default().extend(ids);
        }
        let mut by_additions: BTreeMap<BTreeSet<String>, Vec<String>> = BTreeMap::new();
        for (group, added) in by_group {
            by_additions.entry(added).or_default().push(group);
        }
        Self::of_entries(by_additions.into_iter().map(|(added, groups)| Entry { groups, added }).collect())
    }

    fn of_entries(entries: Vec<Entry>) -> Self {
        let mut entry_of_group = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            for group in &entry.groups {
                entry_of_group.insert(group.clone(), index);
            }
        }
        Self { entries, entry_of_group }
    }

    /// The ids that are listed for `group`.
    pub fn ids_of(&self, group: &PodGroup<'_>) -> Option<&BTreeSet<String>> {
        self.entry_of_group.get(&group.id()).map(|&index| &self.entries[index].added)
    }

    /// The listed additions that `group` still has, with their current values and their fields.
    pub fn additions<'a>(&self, group: &PodGroup<'a>) -> Vec<(Addition<'a>, Node<'a>)> {
        let Some(ids) = self.ids_of(group) else { return Vec::new() };
        let mut additions = Addition::all_in(group);
        additions.retain(|(addition, _)| ids.contains(&addition.id()));
        additions
    }

    /// The value of the annotation.
    pub fn to_json(&self) -> String {
        serde_json::json!(self.entries).to_string()
    }
}
