//! Compares a Pod with the Nodes, to find what the scheduler's message leaves out: which taint, and how much room.

use super::signs::Sign;
use crate::facts::Nodes;
use crate::facts::kueue::Taint;
use crate::model::Quantity;
use crate::rules::cluster::NodeSearch;
use crate::rules::kueue::Toleration;
use crate::why::inquiry::Inquiry;
use crate::why::objects::Node;

/// Kubernetes itself sets the taints of this domain, on nodes that are cordoned, lost or under pressure.
const CONDITION_TAINTS: &str = "node.kubernetes.io/";

/// The nodes that one Pod selects. Its lists are empty while the Nodes are unknown.
pub struct NodeFit<'a> {
    pub selected: Vec<&'a Node>,
    /// What the Pod requests, by resource.
    pub requests: Vec<(&'a str, Quantity)>,
    tolerations: Vec<Toleration<'a>>,
}

impl<'a> NodeFit<'a> {
    pub fn new(inquiry: &Inquiry<'a>, sign: &Sign<'a>) -> Self {
        let sized = inquiry.sized(sign.group);
        let nodes = &inquiry.engine.facts.nodes;
        let mut selected = Vec::new();
        if let Some(matching) = NodeSearch::new(&inquiry.engine.facts).selected_by(&sized) {
            let names = nodes.values(Nodes::NAME).filter(|(_, ids)| ids.iter().any(|id| matching.contains(*id)));
            selected.extend(names.filter_map(|(name, _)| inquiry.snapshot.nodes().get(name)));
        }
        // Prefer the Pod's tolerations to its template's, because admission plugins add some.
        let tolerations = match sign.pod {
            Some(pod) => pod.spec.tolerations.iter().map(Toleration::from).collect(),
            None => sign.group.spec.tolerations().iter().map(Toleration::from).collect(),
        };
        let requests = sized.size.requests.keys().map(|resource| (*resource, sized.request(resource)));
        Self { selected, requests: requests.filter(|(_, amount)| amount.is_positive()).collect(), tolerations }
    }

    /// How many such Pods `node` could hold if it were empty.
    pub fn capacity_of(&self, node: &Node) -> i64 {
        let fitting = |&(resource, amount): &(&str, Quantity)| offer(node, resource).millis() / amount.millis().max(1);
        let most_pods = node.status.allocatable.get("pods").map_or(i128::from(i32::MAX), Quantity::units);
        i64::try_from(self.requests.iter().map(fitting).fold(most_pods, i128::min)).unwrap_or(0)
    }

    /// The selected nodes that are large enough.
    pub fn large_enough(&self) -> impl Iterator<Item = &'a Node> {
        self.selected.iter().copied().filter(|node| self.capacity_of(node) > 0)
    }

    /// The selected nodes that would take the Pod if they were empty.
    pub fn usable(&self) -> impl Iterator<Item = &'a Node> {
        self.large_enough().filter(|node| !self.is_down(node) && self.foreign_taint(node).is_none())
    }

    pub fn is_down(&self, node: &'a Node) -> bool {
        node.spec.unschedulable || self.condition_taint(node).is_some()
    }

    pub fn condition_taint(&self, node: &'a Node) -> Option<&'a Taint> {
        self.untolerated(node).find(|taint| taint.key.starts_with(CONDITION_TAINTS))
    }

    /// A taint that somebody has set to keep Pods like this one away.
    pub fn foreign_taint(&self, node: &'a Node) -> Option<&'a Taint> {
        self.untolerated(node).find(|taint| !taint.key.starts_with(CONDITION_TAINTS))
    }

    fn untolerated(&self, node: &'a Node) -> impl Iterator<Item = &'a Taint> {
        let binding = node.spec.taints.iter().filter(|taint| &*taint.effect != "PreferNoSchedule");
        binding.filter(|taint| !self.tolerations.iter().any(|toleration| toleration.tolerates(taint)))
    }
}

pub fn offer(node: &Node, resource: &str) -> Quantity {
    node.status.allocatable.get(resource).unwrap_or_default()
}
