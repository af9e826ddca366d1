//! Lowers the stored object of an update, and pairs each Pod group of the new object with its stored counterpart.

use std::collections::{HashMap, VecDeque};

use super::{Origin, PodGroup, Role, Workload};
use crate::facts::Target;

pub struct PairedGroup<'w, 'a> {
    pub written: &'w PodGroup<'a>,
    /// The same group in the stored object, or `None` if the group is new. On a create, every group is new.
    pub stored: Option<&'w PodGroup<'a>>,
}

impl<'a> Workload<'a> {
    /// On UPDATE, the workload of the stored object. Each call lowers it anew.
    pub fn stored(&self, target: &Target) -> Option<Self> {
        let origin = Origin { object: self.origin.old?, old: None, namespace: self.namespace, ..self.origin };
        Some(Self::lower(origin, target, self.facts, &[]))
    }

    /// Pairs each group with its counterpart in `stored` by role and name. Groups that share a name are paired in
    /// order.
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
