//! Nodes, indexed by label and by what they offer, so that a review reads no node's labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::{CLUSTER_WIDE, Resources, Table};
use crate::model::Quantity;

/// A Node.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Machine {
    pub labels: Labels,
    pub allocatable: Resources,
}

/// A node's labels, stored as one string `key=value,key=value`. Keys and values cannot contain `=` or `,`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "BTreeMap<String, String>")]
pub struct Labels(Box<str>);

impl From<BTreeMap<String, String>> for Labels {
    fn from(labels: BTreeMap<String, String>) -> Self {
        Self(labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",").into())
    }
}

/// A node's place among the [`Nodes`].
pub type NodeId = u32;

type Index<T> = BTreeMap<Box<str>, T>;

/// An index of the cluster's nodes. It is empty while the nodes are unknown.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Table<Machine>")]
pub struct Nodes {
    count: usize,
    /// The nodes that have each label, by key and then by value.
    labels: Arc<Index<Index<Vec<NodeId>>>>,
    /// Each node's allocatable amount of each resource, smallest first.
    offers: Arc<Index<Vec<(Quantity, NodeId)>>>,
}

impl Nodes {
    /// A pseudo-label that holds a node's name. No real label can have this key.
    pub const NAME: &str = "<name>";

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The label keys that any node has.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.labels.keys().map(Box::as_ref).filter(|key| *key != Self::NAME)
    }

    /// Each value of the label `key`, with the nodes that have it.
    pub fn values<'n>(&'n self, key: &str) -> impl Iterator<Item = (&'n str, &'n [NodeId])> + use<'n> {
        self.labels.get(key).into_iter().flatten().map(|(value, nodes)| (&**value, &**nodes))
    }

    pub fn labelled(&self, key: &str, value: &str) -> &[NodeId] {
        self.labels.get(key).and_then(|values| values.get(value)).map_or(&[], Vec::as_slice)
    }

    /// The offers of at least `amount` of `resource`, the smallest first.
    pub fn offering(&self, resource: &str, amount: Quantity) -> &[(Quantity, NodeId)] {
        let offers = self.offers.get(resource).map_or(&[][..], Vec::as_slice);
        &offers[offers.partition_point(|(offer, _)| *offer < amount)..]
    }
}

impl From<Table<Machine>> for Nodes {
    fn from(nodes: Table<Machine>) -> Self {
        let (mut labels, mut offers) = (Index::<Index<Vec<_>>>::new(), Index::<Vec<_>>::new());
        for (id, (name, node)) in (0..).zip(nodes.each(CLUSTER_WIDE)) {
            let own = node.labels.0.split(',').filter_map(|label| label.split_once('='));
            for (key, value) in own.chain([(Self::NAME, name)]) {
                labels.entry(key.into()).or_default().entry(value.into()).or_default().push(id);
            }
            for (resource, amount) in node.allocatable.iter().filter(|(_, amount)| amount.is_positive()) {
                offers.entry(resource.into()).or_default().push((amount, id));
            }
        }
        offers.values_mut().for_each(|offers| offers.sort_unstable());
        Self { count: nodes.each(CLUSTER_WIDE).count(), labels: labels.into(), offers: offers.into() }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn nodes_are_found_by_label_by_name_and_by_size() {
        let node = |zone, cpu| json!({"labels": {"zone": zone, "spot": ""}, "allocatable": {"cpu": cpu}});
        let nodes = json!({"a": node("east", "8"), "b": node("west", "4000m"), "c": node("east", "2")});
        let nodes: Nodes = serde_json::from_value(nodes).unwrap();
        assert_eq!(nodes.keys().collect::<Vec<_>>(), ["spot", "zone"]);
        assert_eq!(nodes.values("zone").collect::<Vec<_>>(), [("east", &[0, 2][..]), ("west", &[1])]);
        assert_eq!(nodes.labelled("spot", ""), [0, 1, 2]);
        assert_eq!(nodes.labelled(Nodes::NAME, "c"), [2]);
        assert_eq!(nodes.offering("cpu", 4.into()), [(Quantity::from(4), 1), (Quantity::from(8), 0)]);
        assert!(nodes.labelled("zone", "eas").is_empty() && nodes.offering("memory", 1.into()).is_empty());
    }
}
