//! Finding each Pod group of a write in the stored object.

use std::collections::{HashMap, VecDeque};

use crate::facts::Target;
use crate::model::{Kind, Node};
use crate::workload::{Origin, PodGroup, Role, Workload};

pub(super) struct Pair<'w, 'a> {
    pub written: &'w PodGroup<'a>,
    /// `None` for a group that is new, as all are on CREATE.
    pub stored: Option<&'w PodGroup<'a>>,
}

/// An earlier form of an object. Which groups it has does not depend on the operator's version.
pub(super) fn lower(kind: Kind, object: Node<'_>) -> Workload<'_> {
    Workload::of(Origin { kind, namespace: None, object, old: None }, &Target::default())
}

/// Tells a group from the others of its object, where a worker group may be named `head` too.
pub(super) fn id(group: &PodGroup<'_>) -> String {
    match group.role {
        Role::Head(_) | Role::Submitter => group.name.to_owned(),
        Role::Worker(_) => format!("worker/{}", group.name),
        Role::Job(_) => format!("job/{}", group.name),
    }
}

/// Groups are matched by name, and those of one name in their order.
pub(super) fn pair<'w, 'a>(written: &'w Workload<'a>, stored: Option<&'w Workload<'a>>) -> Vec<Pair<'w, 'a>> {
    let mut unmatched: HashMap<String, VecDeque<&PodGroup<'a>>> = HashMap::new();
    for group in stored.iter().flat_map(|stored| &stored.groups) {
        unmatched.entry(id(group)).or_default().push_back(group);
    }
    let mut take = |group| stored.and_then(|_| unmatched.get_mut(&id(group))?.pop_front());
    written.groups.iter().map(|written| Pair { written, stored: take(written) }).collect()
}
