//! The topology levels that a Pod set asks for, against a flavor's Topology and its nodes.

use std::fmt::{self, Display};

use super::topology::{Level, requested_levels};
use crate::facts::kueue::{ResourceFlavor, Topology};
use crate::rules::cluster::NodeSearch;
use crate::rules::prelude::*;

/// Why a Pod set cannot be placed in a flavor's Topology.
pub enum LevelMismatch<'a> {
    Unknown(Level<'a>, &'a Topology),
    /// The level of a slice is higher than that of the Pod set, or of the slice that holds it.
    OutOfOrder(Level<'a>, &'a Topology),
    /// The label of this level is on none of the flavor's nodes. Kueue uses only nodes that have every level.
    OnNoNode(&'a str),
}

/// Checks the levels that `group` asks for against `topology`, and returns the first mismatch.
pub fn check_request<'a>(group: &PodGroup<'a>, topology: &'a Topology) -> Option<LevelMismatch<'a>> {
    let mut depth_of_outer = 0;
    for level in requested_levels(group) {
        let Some(depth) = topology.labels().position(|label| label == level.label) else {
            return Some(LevelMismatch::Unknown(level, topology));
        };
        if depth < depth_of_outer {
            return Some(LevelMismatch::OutOfOrder(level, topology));
        }
        depth_of_outer = depth;
    }
    None
}

/// The level whose label leaves `flavor` no usable node.
///
/// `None` if the flavor has no nodes at all, since an autoscaler may add them with every label.
pub fn level_on_no_node<'a>(flavor: &ResourceFlavor, topology: &'a Topology, facts: &Facts) -> Option<&'a str> {
    let search = NodeSearch::new(facts);
    let mut usable = search.with_labels(flavor.node_labels.iter().map(|(key, value)| (&**key, &**value)))?;
    if usable.is_empty() {
        return None;
    }
    for label in topology.labels() {
        usable = usable.and(&search.with_label(label, |_| true)?);
        if usable.is_empty() {
            return Some(label);
        }
    }
    None
}

impl<'a> LevelMismatch<'a> {
    /// The field to report, and the hint.
    pub fn remedy(&self, group: &PodGroup<'a>) -> (Node<'a>, String) {
        match self {
            Self::Unknown(level, topology) => (level.annotation.node(), pick_one(&level.label, topology.labels())),
            Self::OutOfOrder(level, topology) => {
                let order = all_of(topology.labels().map(escaped));
                (level.annotation.node(), format!("use a lower level; from the highest, the levels are {order}"))
            }
            Self::OnNoNode(_) => {
                let hint = "ask the administrator to label the nodes, or use another queue";
                (group.template.metadata().annotations().node(), hint.to_owned())
            }
        }
    }
}

/// Describes the mismatch in words that follow the flavor's name in a message.
impl Display for LevelMismatch<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(level, _) => write!(formatter, "has no topology level {}", quoted(&level.label)),
            Self::OutOfOrder(level, _) => {
                write!(formatter, "has the slice level {} above the level that holds the slices", quoted(&level.label))
            }
            Self::OnNoNode(label) => write!(formatter, "has no node with the topology label {}", quoted(label)),
        }
    }
}
