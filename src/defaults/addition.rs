//! One thing that the configuration can add to a Pod group: how it is read, named and written.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::Patch;
use crate::model::{Field, Map, Text};
use crate::workload::PodGroup;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Addition<'a> {
    /// A key and its value.
    Entry(MapField, &'a str, &'a str),
    Toleration(Toleration<'a>),
    PullSecret(&'a str),
    PriorityClass(&'a str),
    /// A worker group's `replicas` is above 0. When added, it is the `minReplicas` of that write.
    Replicas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum MapField {
    Labels,
    Annotations,
    NodeSelector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Toleration<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub key: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub operator: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub value: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub effect: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toleration_seconds: Option<i64>,
}

impl MapField {
    pub const ALL: [Self; 3] = [Self::Labels, Self::Annotations, Self::NodeSelector];

    /// Below the Pod template.
    const fn keys(self) -> [&'static str; 2] {
        match self {
            Self::Labels => ["metadata", "labels"],
            Self::Annotations => ["metadata", "annotations"],
            Self::NodeSelector => ["spec", "nodeSelector"],
        }
    }
}

impl<'a> Addition<'a> {
    /// All of these that `group` has, whoever put them there.
    pub fn all_in(group: &PodGroup<'a>) -> impl Iterator<Item = Self> + use<'a> {
        let (template, pod) = (group.template.node(), group.spec);
        let entries = MapField::ALL.into_iter().flat_map(move |map| {
            let [parent, field] = map.keys();
            let entries = Map::<Text>::view(template.child(parent).child(field)).iter();
            entries.filter(|(_, value)| value.is_set()).map(move |(key, value)| Self::Entry(map, key, value.as_str()))
        });
        let tolerations = pod.tolerations().iter().map(|toleration| {
            Self::Toleration(Toleration {
                key: toleration.key().as_str(),
                operator: toleration.operator().as_str(),
                value: toleration.value().as_str(),
                effect: toleration.effect().as_str(),
                toleration_seconds: toleration.toleration_seconds().get(),
            })
        });
        entries
            .chain(tolerations)
            .chain(pod.image_pull_secrets().iter().map(|secret| Self::PullSecret(secret.name().as_str())))
            .chain(pod.priority_class_name().non_empty().map(Self::PriorityClass))
            .chain(group.ray_worker().filter(|worker| worker.replicas().or(0) > 0).map(|_| Self::Replicas))
    }

    /// Its place in a group, without its value. Stored objects hold these, so they never change.
    pub fn id(self) -> String {
        match self {
            Self::Entry(map, key, _) => format!("{}/{key}", map.keys()[1]),
            Self::Toleration(Toleration { key, effect, .. }) => format!("tolerations/{key}:{effect}"),
            Self::PullSecret(name) => format!("imagePullSecrets/{name}"),
            Self::PriorityClass(_) => "priorityClassName".to_owned(),
            Self::Replicas => "replicas".to_owned(),
        }
    }
}

/// What a group has, for look-ups.
pub(super) struct Contents<'w, 'a> {
    group: &'w PodGroup<'a>,
    all: HashSet<Addition<'a>>,
    ids: HashSet<String>,
    tolerated_keys: HashSet<&'a str>,
}

impl<'w, 'a> Contents<'w, 'a> {
    pub fn of(group: &'w PodGroup<'a>) -> Self {
        let all: HashSet<_> = Addition::all_in(group).collect();
        let ids = all.iter().map(|addition| addition.id()).collect();
        let tolerated_keys = group.spec.tolerations().iter().map(|toleration| toleration.key().as_str()).collect();
        Self { group, all, ids, tolerated_keys }
    }

    pub fn has(&self, addition: Addition<'a>) -> bool {
        self.all.contains(&addition)
    }

    /// Whether the group says nothing where `addition` would go.
    pub fn leaves_out(&self, addition: Addition<'a>) -> bool {
        let pod = self.group.spec;
        match addition {
            Addition::Entry(..) | Addition::PullSecret(_) => !self.ids.contains(&addition.id()),
            // An empty effect stands for every effect.
            Addition::Toleration(Toleration { key, effect: "", .. }) => !self.tolerated_keys.contains(key),
            Addition::Toleration(toleration) => {
                let for_any_effect = Addition::Toleration(Toleration { effect: "", ..toleration });
                !self.ids.contains(&addition.id()) && !self.ids.contains(&for_any_effect.id())
            }
            // The API server refuses a Pod whose `priority` differs from that of its class.
            Addition::PriorityClass(_) => pod.priority_class_name().is_empty() && !pod.priority().is_set(),
            Addition::Replicas => self
                .group
                .ray_worker()
                .is_some_and(|worker| worker.replicas().or(0) == 0 && worker.min_replicas().or(0) > 0),
        }
    }
}

/// Adds to `group` what it [leaves out](Contents::leaves_out).
pub(super) fn write<'a>(group: &PodGroup<'a>, additions: &[Addition<'a>], patch: &mut Patch<'a>) {
    let mut maps: BTreeMap<_, serde_json::Map<_, _>> = BTreeMap::new();
    let mut lists: BTreeMap<_, Vec<Value>> = BTreeMap::new();
    for &addition in additions {
        match (addition, group.ray_worker()) {
            (Addition::Entry(map, key, value), _) => {
                maps.entry(map.keys()).or_default().insert(key.to_owned(), value.into());
            }
            (Addition::Toleration(toleration), _) => lists.entry("tolerations").or_default().push(json!(toleration)),
            (Addition::PullSecret(name), _) => lists.entry("imagePullSecrets").or_default().push(json!({"name": name})),
            (Addition::PriorityClass(class), _) => {
                patch.fill_empty(group.template, &["spec", "priorityClassName"], class);
            }
            (Addition::Replicas, Some(worker)) => {
                patch.write(worker.node(), &["replicas"], worker.min_replicas().or(0));
            }
            (Addition::Replicas, None) => {}
        }
    }
    maps.into_iter().for_each(|(keys, entries)| patch.extend(group.template, &keys, entries.into()));
    lists.into_iter().for_each(|(key, items)| patch.extend(group.template, &["spec", key], items.into()));
}
