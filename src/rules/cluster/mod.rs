//! Rules that need facts about the cluster. Each is silent while its source is unknown.
//!
//! They warn, since what is missing may be applied a moment later, and what is too small may be enlarged.

mod existing_claims;
mod limit_range;
mod node_search;
mod node_set;
mod nodes;
mod pod_security;
mod quota;
mod references;
mod shared_claims;

pub use self::node_search::{NodeSearch, required_affinity};
use crate::rules::prelude::*;
use crate::workload::SizedPod;

/// A workload in this cluster.
pub struct InCluster<'a> {
    workload: &'a Workload<'a>,
    /// The workload's namespace. While it is unknown, only cluster-wide facts apply.
    namespace: Option<&'a str>,
    /// Whether its Pods are made in this cluster.
    runs_here: bool,
    pods: &'a [SizedPod<'a>],
}

subject!(InCluster, SizedPod);

pub fn check(workload: &Workload<'_>, report: &mut Report<'_>) {
    // A workload that has a parent is skipped. The parent already got these findings, and its child must be admitted
    // even if the cluster has changed since.
    if report.facts().is_empty() || workload.metadata.deletion_timestamp().is_set() || workload.parent().is_some() {
        return;
    }
    let runs_here = !workload.is_managed_elsewhere();
    let mut pods = if runs_here { SizedPod::all(workload, report.facts(), report.target()) } else { Vec::new() };
    // A group with no replicas and no autoscaler is judged by the update that scales it up.
    pods.retain(|pod| pod.group.count.most > 0);
    pods.iter().for_each(|pod| report.examine(pod));
    let in_cluster = InCluster { workload, namespace: workload.namespace, runs_here, pods: &pods };
    nodes::check(&in_cluster, report);
    report.examine(&in_cluster);
}
