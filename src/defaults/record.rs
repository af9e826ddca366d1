//! The annotation that says which of an object's fields came from the configuration.
//!
//! An update that leaves a field out looks the same whether the writer never had it or has just removed it. Only this
//! record tells the two apart once the configuration has changed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Patch;
use super::addition::Addition;
use crate::model::Field;
use crate::model::kinds::AnyObject;
use crate::workload::{PodGroup, Workload};

pub const RECORD_ANNOTATION: &str = "anteroom.dev/defaulted";
/// The value by which an object declines configured defaults, the stored ones included.
pub const OPT_OUT: &str = "none";

/// The API server's limit on the keys and values of one object's annotations.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// Groups that were given the same additions. The annotation is a JSON list of these.
#[derive(Serialize, Deserialize)]
struct Entry {
    groups: Vec<String>,
    added: BTreeSet<String>,
}

/// The [ids](Addition::id) of each group's additions.
pub(super) struct Record {
    entries: Vec<Entry>,
    entry_of_group: HashMap<String, usize>,
}

/// The value of the annotation.
pub(super) fn text<'a>(workload: &Workload<'a>) -> Option<&'a str> {
    workload.metadata.annotations().get(RECORD_ANNOTATION)?.get()
}

impl Record {
    /// A text that is no record lists nothing.
    pub fn parse(text: &str) -> Self {
        Self::of_entries(serde_json::from_str(text).unwrap_or_default())
    }

    /// From the ids of groups and of their additions.
    pub fn new(added: impl IntoIterator<Item = (String, HashSet<String>)>) -> Self {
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
        let groups =
            entries.iter().enumerate().flat_map(|(at, entry)| entry.groups.iter().map(move |id| (id.clone(), at)));
        Self { entry_of_group: groups.collect(), entries }
    }

    /// The ids that are listed for `group`.
    pub fn of(&self, group: &PodGroup<'_>) -> Option<&BTreeSet<String>> {
        self.entry_of_group.get(&group.id()).map(|&index| &self.entries[index].added)
    }

    /// What `group` has and this record lists, in the group's order and with its values.
    pub fn additions<'a>(&self, group: &PodGroup<'a>) -> Vec<Addition<'a>> {
        let Some(ids) = self.of(group) else { return Vec::new() };
        Addition::all_in(group).filter(|addition| ids.contains(&addition.id())).collect()
    }

    /// Sets the annotation, unless the API server would refuse the object for it.
    pub fn write<'a>(&self, workload: &Workload<'a>, patch: &mut Patch<'a>) {
        let record = serde_json::json!(self.entries).to_string();
        let others = workload.metadata.annotations().iter().filter(|(key, _)| *key != RECORD_ANNOTATION);
        let taken: usize = others.map(|(key, value)| key.len() + value.as_str().len()).sum();
        if text(workload) != Some(&record) && taken + RECORD_ANNOTATION.len() + record.len() <= MAX_ANNOTATION_BYTES {
            patch.write(workload.object::<AnyObject>().node(), &["metadata", "annotations", RECORD_ANNOTATION], record);
        }
    }
}
