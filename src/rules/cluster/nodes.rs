//! Pods that no node of today can take. Taints and what nodes have free are left out, which can only hide a finding.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use super::{InCluster, SizedPod};
use crate::model::facts::Shape;
use crate::model::kinds::{NodeSelector, NodeSelectorRequirement, NodeSelectorTerm};
use crate::rules::prelude::*;
use crate::workload::size::shown;

/// How many comparisons with shapes one rule may make in one review. Only an absurd object uses them up.
const MAX_COMPARISONS: usize = 1_000_000;
const MAX_PODS: usize = 200;
/// A label with more values than this in one shape, such as the host name, is not searched.
const MAX_VALUES: usize = 64;
const UNLESS: &str = "so it would stay Pending unless an autoscaler adds one";

/// The Pods, for as long as comparing them with every shape stays within bounds.
fn affordable<'a>(in_cluster: &InCluster<'a>, shapes: &[Shape]) -> impl Iterator<Item = &'a SizedPod<'a>> {
    let mut spent = 0_usize;
    in_cluster.pods.iter().take(MAX_PODS).take_while(move |pod| {
        let conditions = required(pod).node().extent().len() + pod.spec.node_selector().len() + pod.size.requests.len();
        spent = spent.saturating_add(shapes.len().saturating_mul(1 + conditions));
        !shapes.is_empty() && spent <= MAX_COMPARISONS
    })
}

fn required<'a>(pod: &SizedPod<'a>) -> NodeSelector<'a> {
    pod.spec.affinity().node_affinity().required_during_scheduling_ignored_during_execution()
}

/// Whether the Pod may select some node of this shape.
fn selects(pod: &SizedPod, shape: &Shape) -> bool {
    let mut of_runtime = pod.runtime_class.into_iter().flat_map(|class| &class.scheduling.node_selector);
    let terms = required(pod).node_selector_terms();
    pod.spec.node_selector().iter().all(|(key, value)| shape.some_have(key, value.as_str()))
        && of_runtime.all(|(key, value)| shape.some_have(key, value))
        && pod.spec.node_name().non_empty().is_none_or(|name| shape.some_have(Shape::NAME, name))
        && (terms.is_empty() || terms.iter().any(|term| meets_term(shape, term)))
}

fn meets_term(shape: &Shape, term: NodeSelectorTerm) -> bool {
    let (labels, fields) = (term.match_expressions(), term.match_fields());
    !(labels.is_empty() && fields.is_empty())
        && labels.iter().all(|wanted| meets(shape, wanted.key().as_str(), wanted))
        && fields.iter().all(|wanted| meets(shape, Shape::NAME, wanted))
}

fn meets(shape: &Shape, key: &str, wanted: NodeSelectorRequirement) -> bool {
    let mut values = wanted.values().iter().map(Text::as_str);
    let mut numbers = shape.values(key).filter_map(|value| value.parse::<i64>().ok());
    let bound = || wanted.values().first()?.as_str().parse::<i64>().ok();
    match wanted.operator().as_str() {
        "In" => values.any(|value| shape.some_have(key, value)),
        "NotIn" => !values.any(|value| shape.all_have(key, value)),
        "Exists" => shape.values(key).next().is_some(),
        "DoesNotExist" => shape.values(key).next().is_none_or(|value| !shape.all_have(key, value)),
        "Gt" | "Lt" if shape.values(key).nth(MAX_VALUES).is_some() => true,
        "Gt" => bound().is_none_or(|bound| numbers.any(|number| number > bound)),
        "Lt" => bound().is_none_or(|bound| numbers.any(|number| number < bound)),
        // Another rule's finding.
        _ => true,
    }
}

const TWO_POOLS: &str = "
    nodes:
      cpu-1: {labels: {pool: general}, allocatable: {cpu: 7910m, memory: 29Gi}}
      gpu-1: {labels: {pool: training}, allocatable: {cpu: 31, memory: 120Gi, nvidia.com/gpu: 4}}";

rule! {
    /// A Pod requests more than any node that it selects can offer.
    ///
    /// It is compared with what nodes offer when empty. A cluster autoscaler may add a larger node; where pools scale
    /// from zero, turn this rule off.
    Warn "cluster/pod-too-large",
    checks: [InCluster => too_large],
    example: Example::at(example::CONTAINER)
        .facts(TWO_POOLS)
        .bad("resources: {limits: {nvidia.com/gpu: 8}}")
        .good("resources: {limits: {nvidia.com/gpu: 4}}").finds(".resources"),
}

fn too_large(in_cluster: &InCluster, report: &mut Report) {
    let shapes = &report.facts().nodes;
    for pod in affordable(in_cluster, shapes) {
        let needs: Vec<_> = pod.size.requests.keys().map(|resource| (*resource, pod.request(resource))).collect();
        let offer = |shape: &Shape, resource| shape.allocatable.get(resource).unwrap_or_default();
        let holds = |shape| needs.iter().all(|(resource, need)| *need <= offer(shape, resource));
        if shapes.iter().any(|shape| holds(shape) && selects(pod, shape)) {
            continue;
        }
        let selected: Vec<_> = shapes.iter().filter(|shape| selects(pod, shape)).collect();
        let node = if selected.len() == shapes.len() { "node" } else { "node that it selects" };
        let range = |resource| {
            let offers = selected.iter().map(|shape| offer(shape, resource));
            (offers.clone().min().unwrap_or_default(), offers.max().unwrap_or_default())
        };
        let scarce: Vec<_> = needs.iter().filter(|(resource, need)| *need > range(resource).0).collect();
        let Some((first, _)) = scarce.first().filter(|_| !selected.is_empty()) else { continue };
        let listed =
            |(resource, amount): (&str, Quantity)| format!("{} {}", escaped(resource), shown(resource, amount));
        let beyond: Vec<_> = scarce.iter().filter(|(resource, need)| *need > range(resource).1).collect();
        match beyond.first() {
            Some((first, _)) => report.problem(
                pod.main_user_of(first),
                format_args!(
                    "the Pod requests {}, more than any {node} has, {UNLESS}",
                    all_of(beyond.iter().map(|need| listed(***need))),
                ),
                format_args!(
                    "the most on offer is {}",
                    all_of(beyond.iter().map(|(resource, _)| listed((resource, range(resource).1)))),
                ),
            ),
            None => report.problem(
                pod.main_user_of(first),
                format_args!(
                    "the Pod requests {}, and no {node} has all of that, {UNLESS}",
                    all_of(scarce.iter().map(|need| listed(**need))),
                ),
                "request less of one of them",
            ),
        }
    }
}

rule! {
    /// No node matches a Pod's `nodeSelector`, `nodeName` and required node affinity.
    ///
    /// A cluster autoscaler may add one; where pools scale from zero, turn this rule off. Groups that may stay empty
    /// are passed over.
    Warn "cluster/no-matching-node",
    checks: [InCluster => unmatched],
    example: Example::at(example::POD)
        .facts(TWO_POOLS)
        .bad("nodeSelector: {pool: trainig}")
        .good("nodeSelector: {pool: training}").finds(".nodeSelector[pool]"),
}

fn unmatched(in_cluster: &InCluster, report: &mut Report) {
    let shapes = &report.facts().nodes;
    for pod in affordable(in_cluster, shapes).filter(|pod| pod.group.count.fewest > 0) {
        if shapes.iter().any(|shape| selects(pod, shape)) {
            continue;
        }
        let spec = pod.spec;
        let is_unheard_of =
            |(key, value): &(&str, Text)| !shapes.iter().any(|shape| shape.some_have(key, value.as_str()));
        if let Some((key, value)) = spec.node_selector().iter().find(is_unheard_of) {
            let message = format_args!(
                "the Pod needs a node whose label {} is {value}, and there is none, {UNLESS}",
                quoted(key)
            );
            report.problem(value, message, label_hint(shapes, key, value.as_str()));
        } else {
            let conditions = [spec.node_name().node(), required(pod).node(), spec.node_selector().node()];
            let field = conditions.into_iter().map(Opaque::view).find(|field| field.is_set());
            report.problem(
                field.unwrap_or(Opaque::view(spec.runtime_class_name().node())),
                format_args!("no node meets all that the Pod selects by, {UNLESS}"),
                "compare with `kubectl get nodes --show-labels`",
            );
        }
    }
}

/// Offers only near misses, since whoever applies a workload may have no right to list nodes.
fn label_hint(shapes: &[Shape], key: &str, value: &str) -> impl Display {
    fmt::from_fn(move |formatter| {
        let values: BTreeSet<_> = shapes.iter().flat_map(|shape| shape.values(key).take(MAX_VALUES)).collect();
        let keys = || shapes.iter().flat_map(Shape::keys).collect::<BTreeSet<_>>();
        let near = if values.is_empty() { closest(key, keys()) } else { closest(value, values) };
        formatter.write_str(&suggest(near, "compare with `kubectl get nodes --show-labels`"))
    })
}
