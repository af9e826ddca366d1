//! Nodes, folded into shapes so that a review never walks them one by one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Deref;
use std::sync::Arc;

use serde::Deserialize;

use super::{CLUSTER_WIDE, Resources, Table};

/// A Node.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Machine {
    pub labels: Labels,
    pub allocatable: Resources,
}

/// `key=value,key=value` in one allocation. No key or value can hold either sign.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "BTreeMap<String, String>")]
pub struct Labels(Box<str>);

impl From<BTreeMap<String, String>> for Labels {
    fn from(labels: BTreeMap<String, String>) -> Self {
        Self(labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",").into())
    }
}

/// All the nodes that offer the same resources.
///
/// Their labels are pooled, so a selector may seem to match a shape though no one node has all that it asks for. That
/// can only hide a finding, never make one.
#[derive(Debug)]
pub struct Shape {
    pub allocatable: Resources,
    /// Each `key=value` that some node has, sorted, and whether all have it.
    labels: Box<[(Arc<str>, bool)]>,
}

impl Shape {
    /// Stands for a node's name among its labels. No real label can have this key.
    pub const NAME: &str = "<name>";

    /// The values that `key` has on any of the nodes.
    pub fn values<'s>(&'s self, key: &str) -> impl Iterator<Item = &'s str> {
        let values = self.labels[self.start_of(key, "")..].iter();
        values.map_while(move |(label, _)| label.strip_prefix(key)?.strip_prefix('='))
    }

    pub fn some_have(&self, key: &str, value: &str) -> bool {
        self.find(key, value).is_some()
    }

    pub fn all_have(&self, key: &str, value: &str) -> bool {
        self.find(key, value) == Some(true)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let key_at = |index: usize| Some(self.labels.get(index)?.0.split_once('=')?.0);
        // Leaps over a key's values, of which there may be one a node.
        std::iter::successors(key_at(0), move |key| key_at(self.start_of(key, "\u{10ffff}")))
    }

    fn find(&self, key: &str, value: &str) -> Option<bool> {
        let (label, on_all) = self.labels.get(self.start_of(key, value))?;
        (label.split_once('=') == Some((key, value))).then_some(*on_all)
    }

    fn start_of(&self, key: &str, value: &str) -> usize {
        self.labels.partition_point(|(label, _)| label.bytes().lt(key.bytes().chain(*b"=").chain(value.bytes())))
    }
}

/// Empty while the nodes are unknown.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Table<Machine>")]
pub struct Shapes(Arc<[Shape]>);

impl Deref for Shapes {
    type Target = [Shape];

    fn deref(&self) -> &[Shape] {
        &self.0
    }
}

impl From<Table<Machine>> for Shapes {
    fn from(nodes: Table<Machine>) -> Self {
        let mut alike: BTreeMap<&Resources, BTreeMap<&str, &Labels>> = BTreeMap::new();
        for (name, node) in nodes.each(CLUSTER_WIDE) {
            alike.entry(&node.allocatable).or_default().insert(name, &node.labels);
        }
        let mut interned: HashSet<Arc<str>> = HashSet::new();
        let mut intern = |label: &str| {
            interned.get(label).cloned().unwrap_or_else(|| {
                let label = Arc::from(label);
                interned.insert(Arc::clone(&label));
                label
            })
        };
        let shapes = alike.into_iter().map(|(allocatable, nodes)| {
            let names: Vec<_> = nodes.keys().map(|name| format!("{}={name}", Shape::NAME)).collect();
            let labels = nodes.values().flat_map(|labels| labels.0.split_terminator(','));
            let mut holders: HashMap<&str, usize> = HashMap::new();
            for label in labels.chain(names.iter().map(String::as_str)) {
                *holders.entry(label).or_default() += 1;
            }
            let labels: BTreeSet<_> =
                holders.iter().map(|(label, count)| (intern(label), *count == nodes.len())).collect();
            Shape { allocatable: allocatable.clone(), labels: labels.into_iter().collect() }
        });
        Self(shapes.collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn nodes_of_one_size_are_one_shape_with_pooled_labels() {
        let node =
            |zone, cpu| json!({"labels": {"zone": zone, "zone-id": "1", "os": "linux"}, "allocatable": {"cpu": cpu}});
        let nodes = json!({"a": node("east", "4"), "b": node("west", "4000m"), "c": node("east", "8")});
        let shapes: Shapes = serde_json::from_value(nodes).unwrap();
        assert_eq!(shapes.len(), 2);
        assert_eq!(shapes[0].values("zone").collect::<Vec<_>>(), ["east", "west"]);
        assert!(shapes[0].some_have("zone", "west") && !shapes[0].all_have("zone", "west"));
        assert!(shapes[0].all_have("os", "linux") && !shapes[0].some_have("os", "lin"));
        assert_eq!(shapes[0].keys().collect::<Vec<_>>(), [Shape::NAME, "os", "zone-id", "zone"]);
        assert!(shapes[1].all_have(Shape::NAME, "c"));
    }
}
