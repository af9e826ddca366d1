//! One thing that the configuration can add to a Pod group.

use serde::Serialize;

use crate::model::{Field, Map, Node, Text};
use crate::workload::PodGroup;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addition<'a> {
    /// An entry of the labels, the annotations or the node selector, with its key and its value.
    Entry(MapField, &'a str, &'a str),
    Toleration(Toleration<'a>),
    PullSecret(&'a str),
    PriorityClass(&'a str),
    /// A worker group's `replicas`, set to its `minReplicas`. A group already has this addition if `replicas` is above
    /// 0.
    Replicas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MapField {
    Labels,
    Annotations,
    NodeSelector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Toleration<'a> {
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

    /// The path to the map within a Pod template.
    pub const fn keys(self) -> [&'static str; 2] {
        match self {
            Self::Labels => ["metadata", "labels"],
            Self::Annotations => ["metadata", "annotations"],
            Self::NodeSelector => ["spec", "nodeSelector"],
        }
    }
}

impl<'a> Addition<'a> {
    /// Everything in `group` that a default could have added, whoever wrote it, with its field.
    pub fn all_in(group: &PodGroup<'a>) -> Vec<(Self, Node<'a>)> {
        let mut all = Vec::new();
        for map in MapField::ALL {
            let [parent, key] = map.keys();
            let entries = Map::<Text>::view(group.template.node().child(parent).child(key));
            for (key, value) in entries.iter().filter(|(_, value)| value.is_set()) {
                all.push((Self::Entry(map, key, value.as_str()), value.node()));
            }
        }
        for written in group.spec.tolerations() {
            let toleration = Toleration {
                key: written.key().as_str(),
                operator: written.operator().as_str(),
                value: written.value().as_str(),
                effect: written.effect().as_str(),
                toleration_seconds: written.toleration_seconds().get(),
            };
            all.push((Self::Toleration(toleration), written.node()));
        }
        for secret in group.spec.image_pull_secrets() {
            all.push((Self::PullSecret(secret.name().as_str()), secret.node()));
        }
        let class = group.spec.priority_class_name();
        if !class.is_empty() {
            all.push((Self::PriorityClass(class.as_str()), class.node()));
        }
        if let Some(worker) = group.ray_worker()
            && worker.replicas().or(0) > 0
        {
            all.push((Self::Replicas, worker.replicas().node()));
        }
        all
    }

    /// An id that says where in a group the addition goes, without its value. The ids are stored in annotations, so
    /// their format must never change.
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
