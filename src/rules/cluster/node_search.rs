//! Finding the nodes that a Pod selects or fits on, within the review's budget.

use std::cell::RefCell;
use std::collections::HashMap;

use super::SizedPod;
use super::node_set::NodeSet;
use crate::facts::{NodeId, Nodes};
use crate::model::budget;
use crate::model::kinds::{NodeSelector, NodeSelectorRequirement, NodeSelectorTerm, PodSpec};
use crate::rules::prelude::*;

/// How many nodes one step of the budget pays for, when they are read from a list and when they are combined as sets.
const LISTED_PER_STEP: usize = 8;
const COMBINED_PER_STEP: usize = 256;
/// A label with more values than this, such as the host name, is not searched for a near miss.
const MAX_VALUES: usize = 64;

/// Searches the cluster's nodes. A search returns `None` while the nodes are unknown, and once the budget is spent.
pub struct NodeSearch<'a> {
    facts: &'a Facts,
    nodes: &'a Nodes,
    /// Caches the results of `near_miss`, because a misspelling is often copied to every group.
    near_misses: RefCell<HashMap<(String, String), Option<String>>>,
}

pub fn required_affinity(pod: PodSpec<'_>) -> NodeSelector<'_> {
    pod.affinity().node_affinity().required_during_scheduling_ignored_during_execution()
}

impl<'a> NodeSearch<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        Self { facts, nodes: &facts.nodes, near_misses: RefCell::default() }
    }

    /// The nodes that have all of `labels`.
    pub fn with_labels<'l>(&self, labels: impl IntoIterator<Item = (&'l str, &'l str)>) -> Option<NodeSet> {
        let mut matching = self.filled(true)?;
        for (key, value) in labels {
            matching = matching.and(&self.union([self.labelled(key, value)])?);
        }
        Some(matching)
    }

    pub fn selected_by(&self, pod: &SizedPod) -> Option<NodeSet> {
        let terms = required_affinity(pod.spec).node_selector_terms();
        let mut selected = self.filled(terms.is_empty())?;
        for term in terms {
            selected = selected.or(&self.meeting_term(term)?);
        }
        let own = pod.spec.node_selector().iter().map(|(key, value)| (key, value.as_str()));
        let of_runtime = pod.runtime_class.into_iter().flat_map(|class| &class.scheduling.node_selector);
        let name = pod.spec.node_name().non_empty().map(|name| (Nodes::NAME, name));
        let labels = own.chain(of_runtime.map(|(key, value)| (&**key, &**value))).chain(name);
        Some(selected.and(&self.with_labels(labels)?))
    }

    /// The nodes that have the label `key` with a value that is `wanted`.
    pub fn with_label(&self, key: &str, wanted: impl Fn(&str) -> bool) -> Option<NodeSet> {
        let lists = self.nodes.values(key).map(|(value, nodes)| if wanted(value) { nodes } else { &[] });
        self.union(lists.map(|nodes| nodes.iter().copied()))
    }

    /// The nodes that have room for `amount` of `resource` when they are empty.
    pub fn offering(&self, resource: &str, amount: Quantity) -> Option<NodeSet> {
        // A node does not list the devices that it offers through a DeviceClass, so any node may have them.
        if !amount.is_positive() || self.facts.is_supplied_by_device_class(resource) {
            return self.filled(true);
        }
        self.union([self.nodes.offering(resource, amount).iter().map(|(_, node)| *node)])
    }

    pub fn largest_offer(&self, resource: &str, among: &NodeSet) -> Option<Quantity> {
        let offers = self.nodes.offering(resource, Quantity::ZERO);
        spend(offers.len() / LISTED_PER_STEP)?;
        Some(offers.iter().rfind(|(_, node)| among.contains(*node)).map_or(Quantity::ZERO, |(amount, _)| *amount))
    }

    /// Returns the node label key that `key` may be a misspelling of. If a node has `key`, returns the value that
    /// `value` may be a misspelling of instead. Hints reveal no more about nodes, because the requesting user may not
    /// be allowed to list them.
    pub fn near_miss(&self, key: &str, value: &str) -> Option<String> {
        let values = || self.nodes.values(key).map(|(value, _)| value);
        let mut known = self.near_misses.borrow_mut();
        let asked = (key.to_owned(), value.to_owned());
        let search = || match values().take(MAX_VALUES + 1).count() {
            0 => closest(key, self.nodes.keys()),
            1..=MAX_VALUES => closest(value, values()),
            _ => None,
        };
        known.entry(asked).or_insert_with(|| search().map(str::to_owned)).clone()
    }

    fn meeting_term(&self, term: NodeSelectorTerm) -> Option<NodeSet> {
        let labels = term.match_expressions();
        let fields = term.match_fields();
        let mut meeting = self.filled(!(labels.is_empty() && fields.is_empty()))?;
        let labels = labels.iter().map(|wanted| (wanted.key().as_str(), wanted));
        for (key, wanted) in labels.chain(fields.iter().map(|wanted| (Nodes::NAME, wanted))) {
            meeting = meeting.and(&self.meeting(key, wanted)?);
        }
        Some(meeting)
    }

    fn meeting(&self, key: &str, wanted: NodeSelectorRequirement) -> Option<NodeSet> {
        let listed = || self.union(wanted.values().iter().map(|value| self.labelled(key, value.as_str())));
        let number = |text: &str| text.parse::<i64>().ok();
        match (wanted.operator().as_str(), wanted.values().first().and_then(|bound| number(bound.as_str()))) {
            ("In", _) => listed(),
            ("NotIn", _) => listed().map(NodeSet::complement),
            ("Exists", _) => self.with_label(key, |_| true),
            ("DoesNotExist", _) => self.with_label(key, |_| true).map(NodeSet::complement),
            ("Gt", Some(bound)) => self.with_label(key, |value| number(value).is_some_and(|value| value > bound)),
            ("Lt", Some(bound)) => self.with_label(key, |value| number(value).is_some_and(|value| value < bound)),
            // Another rule's finding.
            _ => self.filled(true),
        }
    }

    /// Returns the set of the nodes in `lists`. No list may name a node twice.
    fn union(&self, lists: impl IntoIterator<Item = impl ExactSizeIterator<Item = NodeId>>) -> Option<NodeSet> {
        let mut set = self.filled(false)?;
        for nodes in lists {
            if nodes.len() == self.nodes.len() {
                return self.filled(true);
            }
            spend(1 + nodes.len() / LISTED_PER_STEP)?;
            nodes.for_each(|node| set.insert(node));
        }
        Some(set)
    }

    fn labelled(&self, key: &str, value: &str) -> impl ExactSizeIterator<Item = NodeId> {
        self.nodes.labelled(key, value).iter().copied()
    }

    /// All nodes, or none.
    fn filled(&self, all: bool) -> Option<NodeSet> {
        let count = Some(self.nodes.len()).filter(|count| *count > 0)?;
        spend(1 + count / COMBINED_PER_STEP)?;
        Some(if all { NodeSet::all(count) } else { NodeSet::none(count) })
    }
}

fn spend(steps: usize) -> Option<()> {
    budget::spend(steps).then_some(())
}
