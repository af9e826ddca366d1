//! Pods that fit none of the current nodes. Taints and current usage are ignored, which can only hide a finding.

use super::node_search::{NodeSearch, required_affinity};
use super::node_set::NodeSet;
use super::{InCluster, SizedPod};
use crate::rules::prelude::*;
use crate::workload::jobset::Placement;
use crate::workload::size::{shown, shown_rounded_down};

const UNLESS: &str = "so the Pod would stay Pending unless an autoscaler adds such a node";
const COMPARE: &str = "compare with `kubectl get nodes --show-labels`";

/// A Pod, and the nodes that it selects.
struct Selection<'a> {
    pod: &'a SizedPod<'a>,
    selected: NodeSet,
    search: &'a NodeSearch<'a>,
    /// The topology label of exclusive placement, by which JobSet gives the Pod's Job a topology domain to itself.
    exclusive_by: Option<Text<'a>>,
}

subject!(Selection);

pub(super) fn check(in_cluster: &InCluster, report: &mut Report) {
    let search = &NodeSearch::new(report.facts());
    let placement = Placement::of(in_cluster.workload.operator_annotations());
    // Find the nodes of every Pod first, so that searches for hints cannot use up the budget that findings need.
    let selections: Vec<_> = in_cluster.pods.iter().map_while(|pod| search.selected_by(pod)).collect();
    for (pod, selected) in in_cluster.pods.iter().zip(selections) {
        let exclusive_by = pod.group.jobs.and_then(|jobs| placement.webhook_topology(jobs.entry));
        report.examine(&Selection { pod, selected, search, exclusive_by });
    }
}

const TWO_POOLS: &str = "
    nodes:
      cpu-1: {labels: {pool: general}, allocatable: {cpu: 7910m, memory: 29Gi}}
      gpu-1: {labels: {pool: training}, allocatable: {cpu: 31, memory: 120Gi, nvidia.com/gpu: 4}}";

rule! {
    /// A Pod requests more than any node that it selects can offer.
    ///
    /// The request is compared with each node's allocatable resources. A resource that a DeviceClass supplies is not
    /// compared. A cluster autoscaler may add a larger node; where pools scale from zero, turn this rule off.
    Warn "cluster/pod-too-large",
    checks: [Selection => too_large],
    example: Example::at(example::CONTAINER)
        .facts(TWO_POOLS)
        .bad("resources: {limits: {cpu: 32}}")
        .good("resources: {limits: {cpu: 30}}").finds(".resources"),
}

fn too_large(Selection { pod, selected, search, .. }: &Selection, report: &mut Report) {
    if selected.is_empty() {
        return;
    }
    let mut too_much_for_some = Vec::new();
    let mut too_much_for_all = Vec::new();
    let mut fitting = selected.clone();
    for &resource in pod.size.requests.keys() {
        let Some(offering) = search.offering(resource, pod.request(resource)) else { return };
        let offering = offering.and(selected);
        if offering.is_empty() {
            too_much_for_all.push(resource);
        }
        if offering != *selected {
            too_much_for_some.push(resource);
            fitting = fitting.and(&offering);
        }
    }
    if !fitting.is_empty() {
        return;
    }

    let node = if selected.is_all() { "node" } else { "node that it selects" };
    let requests = |resources: &[&str]| {
        all_of(resources.iter().map(|name| format!("{} {}", escaped(name), shown(name, pod.request(name)))))
    };
    if let Some(first) = too_much_for_all.first() {
        let message =
            format_args!("the Pod requests {}, more than any {node} has, {UNLESS}", requests(&too_much_for_all));
        report.problem(pod.main_user_of(first), message, smaller_requests(&too_much_for_all, selected, search));
    } else if let Some(first) = too_much_for_some.first() {
        let message =
            format_args!("the Pod requests {}, and no {node} has all of that, {UNLESS}", requests(&too_much_for_some));
        report.problem(pod.main_user_of(first), message, "request less of one of them");
    }
}

/// Returns the hint for a Pod that requests more of each of `resources` than any of the `selected` nodes has.
fn smaller_requests(resources: &[&str], selected: &NodeSet, search: &NodeSearch) -> String {
    let mut limits = Vec::new();
    for resource in resources {
        let name = escaped(resource);
        match search.largest_offer(resource, selected) {
            None => return "request less".to_owned(),
            Some(Quantity::ZERO) => {
                return format!("none of them has the resource {name}, so check its name or remove it");
            }
            Some(most) => limits.push(format!("{name} {}", shown_rounded_down(resource, most))),
        }
    }
    format!("request at most {} for the whole Pod", all_of(limits))
}

rule! {
    /// No node matches a Pod's `nodeSelector`, `nodeName` and required node affinity.
    ///
    /// A cluster autoscaler may add one; where pools scale from zero, turn this rule off. Groups that may stay empty
    /// are passed over.
    Warn "cluster/no-matching-node",
    checks: [Selection => unmatched],
    example: Example::at(example::POD)
        .facts(TWO_POOLS)
        .bad("nodeSelector: {pool: trainig}")
        .good("nodeSelector: {pool: training}").finds(".nodeSelector[pool]"),
}

fn unmatched(Selection { pod, selected, search, .. }: &Selection, report: &mut Report) {
    if pod.group.count.fewest == 0 || !selected.is_empty() {
        return;
    }
    let spec = pod.spec;
    let nodes = &report.facts().nodes;
    let is_unheard_of = |(key, value): &(&str, Text)| nodes.labelled(key, value.as_str()).is_empty();
    if let Some((key, value)) = spec.node_selector().iter().find(is_unheard_of) {
        let message = format_args!("no node has the label {} with the value {value}, {UNLESS}", quoted(key));
        let near = search.near_miss(key, value.as_str());
        let is_known_key = nodes.values(key).next().is_some();
        let hint =
            if is_known_key { suggest_value(near.as_deref(), COMPARE) } else { suggest_key(near.as_deref(), COMPARE) };
        report.problem(value, message, hint);
    } else {
        let conditions = [spec.node_name().node(), required_affinity(spec).node(), spec.node_selector().node()];
        let field = conditions.into_iter().map(Opaque::view).find(|field| field.is_set());
        let message = format_args!("no node matches all of the Pod's node selectors and affinity together, {UNLESS}");
        report.problem(field.unwrap_or(Opaque::view(spec.runtime_class_name().node())), message, COMPARE);
    }
}

rule! {
    /// No node has the label that a JobSet's exclusive placement groups nodes by.
    ///
    /// The first Pod of each Job can only go to a node with that label, and the others wait for it. A cluster
    /// autoscaler may add such a node; where pools scale from zero, turn this rule off.
    Warn "cluster/exclusive-topology-missing",
    checks: [Selection => exclusive_topology],
    example: Example::at(example::JOBSET)
        .facts(TWO_POOLS)
        .bad("metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}")
        .good("metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: pool}}")
        .finds("metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology]"),
}

fn exclusive_topology(Selection { pod, selected, search, exclusive_by }: &Selection, report: &mut Report) {
    // A malformed key, and a Pod that selects no node, are other rules' findings.
    let Some(key) = exclusive_by.filter(|key| Format::QualifiedName.accepts(key.as_str())) else { return };
    if pod.group.count.fewest == 0 || selected.is_empty() {
        return;
    }
    let Some(labelled) = search.with_label(key.as_str(), |_| true) else { return };
    let outcome = "so exclusive placement would leave the Pods Pending unless an autoscaler adds one";
    if labelled.is_empty() {
        let hint = suggest_value(search.near_miss(key.as_str(), "").as_deref(), COMPARE);
        report.problem(key, format_args!("no node has the label {key}, {outcome}"), hint);
    } else if labelled.and(selected).is_empty() {
        let message = format_args!("no node that {} selects has the label {key}, {outcome}", quoted(pod.group.name));
        report.problem(key, message, COMPARE);
    }
}
