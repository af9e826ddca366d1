//! Checks whether a Pod group lacks a configured default, and adds the default to the patch.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::Patch;
use crate::model::Field;
use crate::workload::PodGroup;
use crate::workload::defaulted::{Addition, Toleration};

/// An index of what a group has already.
pub(super) struct GroupContents<'w, 'a> {
    group: &'w PodGroup<'a>,
    all: HashSet<Addition<'a>>,
    ids: HashSet<String>,
    tolerated_keys: HashSet<&'a str>,
}

impl<'w, 'a> GroupContents<'w, 'a> {
    pub fn of(group: &'w PodGroup<'a>) -> Self {
        let all: HashSet<_> = Addition::all_in(group).into_iter().map(|(addition, _)| addition).collect();
        let ids = all.iter().map(|addition| addition.id()).collect();
        let tolerated_keys = group.spec.tolerations().iter().map(|toleration| toleration.key().as_str()).collect();
        Self { group, all, ids, tolerated_keys }
    }

    pub fn has(&self, addition: Addition<'a>) -> bool {
        self.all.contains(&addition)
    }

    /// Whether the group has no value of its own where `addition` would go.
    pub fn leaves_out(&self, addition: Addition<'a>) -> bool {
        let pod = self.group.spec;
        match addition {
            Addition::Entry(..) | Addition::PullSecret(_) => !self.ids.contains(&addition.id()),
            // A toleration with an empty effect covers every effect, so any toleration of the same key overlaps it.
            Addition::Toleration(Toleration { key, effect: "", .. }) => !self.tolerated_keys.contains(key),
            Addition::Toleration(toleration) => {
                let for_any_effect = Addition::Toleration(Toleration { effect: "", ..toleration });
                !self.ids.contains(&addition.id()) && !self.ids.contains(&for_any_effect.id())
            }
            // The API server refuses a Pod whose `priority` differs from that of its class.
            Addition::PriorityClass(_) => pod.priority_class_name().is_empty() && !pod.priority().is_set(),
            Addition::Replicas => match self.group.ray_worker() {
                Some(worker) => worker.replicas().or(0) == 0 && worker.min_replicas().or(0) > 0,
                None => false,
            },
        }
    }
}

/// Writes `additions`, all of which `group` [leaves out](GroupContents::leaves_out).
pub(super) fn write<'a>(group: &PodGroup<'a>, additions: &[Addition<'a>], patch: &mut Patch<'a>) {
    let mut maps: BTreeMap<_, serde_json::Map<_, _>> = BTreeMap::new();
    let mut lists: BTreeMap<_, Vec<Value>> = BTreeMap::new();
    for &addition in additions {
        match addition {
            Addition::Entry(map, key, value) => {
                maps.entry(map.keys()).or_default().insert(key.to_owned(), value.into());
            }
            Addition::Toleration(toleration) => lists.entry("tolerations").or_default().push(json!(toleration)),
            Addition::PullSecret(name) => lists.entry("imagePullSecrets").or_default().push(json!({"name": name})),
            Addition::PriorityClass(class) => {
                patch.fill_empty(group.template, &["spec", "priorityClassName"], class);
            }
            Addition::Replicas => {
                if let Some(worker) = group.ray_worker() {
                    patch.write(worker.node(), &["replicas"], worker.min_replicas().or(0));
                }
            }
        }
    }
    for (keys, entries) in maps {
        patch.extend(group.template, &keys, entries.into());
    }
    for (key, items) in lists {
        patch.extend(group.template, &["spec", key], items.into());
    }
}
