//! On an update: the stored workload, and which of its Pod groups each written group continues.

use std::collections::{HashMap, VecDeque};

use super::{Origin, PodGroup, Role, Workload};
use crate::facts::Target;

pub struct PairedGroup<'w, 'a> {
    pub written: &'w PodGroup<'a>,
    /// `None` for a new group, as all are on CREATE.
    pub stored: Option<&'w PodGroup<'a>>,
}

impl<'a> Workload<'a> {
    /// On UPDATE, the workload of the stored object. Each call lowers it anew.
    pub fn stored(&self, target: &Target) -> Option<Self> {
        let origin = Origin { object: self.origin.old?, old: None, namespace: self.namespace, ..self.origin };
        Some(Self::lower(origin, target, self.facts, &[]))
    }

    /// Each group with its counterpart in `stored`. They match by role and name, and namesakes match in their order.
    pub fn pair_groups<'w>(&'w self, stored: Option<&'w Self>) -> Vec<PairedGroup<'w, 'a>> {
        let mut unmatched: HashMap<(Role, &str), VecDeque<&PodGroup<'a>>> = HashMap::new();
        for group in stored.iter().flat_map(|stored| &stored.groups) {
            unmatched.entry((group.role, group.name)).or_default().push_back(group);
        }
        let mut pairs = Vec::with_capacity(self.groups.len());
        for written in &self.groups {
            let stored = unmatched.get_mut(&(written.role, written.name)).and_then(VecDeque::pop_front);
            pairs.push(PairedGroup { written, stored });
        }
        pairs
    }
}
