//! TPU slices on GKE. All hosts of a slice start together, and each waits for the others.

use std::collections::{BTreeMap, BTreeSet};

use super::devices::count;
use super::tpu_hardware::{Generation, Topology};
use crate::model::kinds::Container;
use crate::rules::prelude::*;
use crate::workload::jobset::Placement;

const TPU: &str = "google.com/tpu";
const ACCELERATOR: &str = "cloud.google.com/gke-tpu-accelerator";
const TOPOLOGY: &str = "cloud.google.com/gke-tpu-topology";
/// Asks for a part of the nodes' topology, or for several of them joined.
const SLICE_TOPOLOGY: &str = "cloud.google.com/gke-tpu-slice-topology";
/// Annotations with this prefix have Kueue divide a group's Pods among several slices.
const KUEUE_SLICES: &str = "kueue.x-k8s.io/podset-slice-";

fn chips_per_pod(pod: &PodGroup) -> i64 {
    pod.spec.containers().iter().map(|container| count(container, TPU)).sum()
}

/// The values of the topology label that the Pod's required node affinity lists.
fn listed_topologies<'a>(pod: &PodGroup<'a>) -> Vec<Text<'a>> {
    let required = pod.spec.affinity().node_affinity().required_during_scheduling_ignored_during_execution();
    let mut listed = Vec::new();
    for term in required.node_selector_terms() {
        for wanted in term.match_expressions() {
            if wanted.key() == TOPOLOGY && wanted.operator() == "In" {
                listed.extend(wanted.values());
            }
        }
    }
    listed
}

/// The one topology that the Pod's nodes must have.
fn node_topology<'a>(pod: &PodGroup<'a>) -> Option<Text<'a>> {
    if let Some(selected) = pod.spec.node_selector().get(TOPOLOGY) {
        return Some(selected);
    }
    let listed = listed_topologies(pod);
    let first = *listed.first()?;
    listed.iter().all(|other| *other == first.as_str()).then_some(first)
}

/// The node topology and the generation that the Pod selects, if the generation does not come in that topology.
fn impossible_topology<'a>(pod: &PodGroup<'a>) -> Option<(Text<'a>, Generation)> {
    let generation = Generation::of(pod.spec.node_selector().get(ACCELERATOR)?.as_str())?;
    let field = node_topology(pod)?;
    let topology = Topology::parse(field.as_str())?;
    (!generation.has(topology)).then_some((field, generation))
}

rule! {
    /// A Pod selects a TPU topology that its TPU generation does not come in.
    ///
    /// v5e and v6e have two dimensions, from 1x1 to 16x16. v4, v5p and TPU7x have three: 2x2x1, 2x2x2, 2x2x4, 2x4x4,
    /// and beyond those multiples of 4. Other generations are not checked.
    Warn "train/tpu-generation",
    checks: [PodGroup => generation],
    example: Example::at(example::POD)
        .bad("nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v5p-slice, cloud.google.com/gke-tpu-topology: 2x2}")
        .good("nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v5p-slice, cloud.google.com/gke-tpu-topology: 2x2x1}")
        .finds(".nodeSelector[cloud.google.com/gke-tpu-topology]"),
}

fn generation(pod: &PodGroup, report: &mut Report) {
    let Some((field, generation)) = impossible_topology(pod) else { return };
    let accelerator = pod.spec.node_selector().at(ACCELERATOR);
    let message = format_args!("{accelerator} does not come in the topology {field}, so the Pods would get no node");
    let same_size = Topology::parse(field.as_str()).and_then(|wanted| generation.with_chips(wanted.chips()));
    let hint = match same_size {
        Some(topology) => format!("write \"{topology}\", which has as many chips").unsafe_fix(Edit::set(topology)),
        None => format!("use a topology such as {}", alternatives(&generation.topologies()[..5])).no_fix(),
    };
    report.problem(field, message, hint);
}

/// A group that asks for TPUs in one known topology.
struct Slice<'a> {
    pod: &'a PodGroup<'a>,
    topology_name: &'a str,
    topology: Topology,
    chips_per_pod: i64,
}

impl<'a> Slice<'a> {
    /// Returns the TPU slice that the group asks for, if it is known. `of_workload` is the slice topology in the whole
    /// workload's annotation.
    fn of(pod: &'a PodGroup<'a>, of_workload: Option<Text<'a>>) -> Option<Self> {
        let chips_per_pod = chips_per_pod(pod);
        if chips_per_pod == 0 || pod.count.most == 0 || impossible_topology(pod).is_some() {
            return None;
        }
        let annotations = pod.template.metadata().annotations();
        if annotations.iter().any(|(key, _)| key.starts_with(KUEUE_SLICES) || key.contains("subslice")) {
            return None;
        }
        let of_job = pod.jobs.and_then(|jobs| jobs.metadata().annotations().get(SLICE_TOPOLOGY));
        let annotated = annotations.get(SLICE_TOPOLOGY).or(of_job).or(of_workload);
        let topology_name = annotated.or_else(|| node_topology(pod))?.as_str();
        Some(Self { pod, topology_name, topology: Topology::parse(topology_name)?, chips_per_pod })
    }

    /// The field with which the first container asks for its chips.
    fn chips_field(&self) -> Option<Amount<'a>> {
        let mut containers = self.pod.spec.containers().iter();
        let resources = containers.find(|container| count(*container, TPU) > 0).map(Container::resources)?;
        resources.limits().get(TPU).or(resources.requests().get(TPU))
    }
}

/// How many Pods a group puts in each slice.
struct Hosts<'a> {
    count: i64,
    field: Int<'a>,
    /// The name of the unit that makes up one slice: `Job` or `replica`.
    unit: &'static str,
    /// The keys that set `count`.
    keys: &'static str,
}

impl<'a> Hosts<'a> {
    fn of(pod: &PodGroup<'a>) -> Option<Self> {
        if let Some(worker) = pod.ray_worker() {
            let field = worker.num_of_hosts();
            return Some(Self { count: field.or(1).max(1), field, unit: "replica", keys: "numOfHosts" });
        }
        let jobs = pod.jobs?;
        let count = pod.count.asked / jobs.count.max(1);
        Some(Self { count, field: jobs.spec().parallelism(), unit: "Job", keys: "parallelism and completions" })
    }
}

rule! {
    /// The Pods of a TPU slice do not match its hosts and their chips.
    ///
    /// Each Job of a JobSet, and each replica of a Ray worker group, is one slice. It needs one Pod on each host, and
    /// that Pod must request all of the host's chips. A host has 4 chips, but a 1x1 slice has 1, and a 2x4 slice may be
    /// one host of 8. The annotation `cloud.google.com/gke-tpu-slice-topology` overrides the node selector.
    Warn "train/tpu-slice",
    checks: [Workload => slices],
    example: Example::at(example::JOB)
        .bad("
            parallelism: 2
            completions: 2
            template:
              spec:
                nodeSelector: {cloud.google.com/gke-tpu-topology: 4x4}
                containers: [{name: main, image: 'train:1', resources: {limits: {google.com/tpu: 4}}}]")
        .good("
            parallelism: 4
            completions: 4
            template:
              spec:
                nodeSelector: {cloud.google.com/gke-tpu-topology: 4x4}
                containers: [{name: main, image: 'train:1', resources: {limits: {google.com/tpu: 4}}}]")
        .finds(".parallelism"),
}

fn slices(workload: &Workload, report: &mut Report) {
    if workload.is_partial {
        return;
    }
    let annotations = workload.operator_annotations();
    let of_workload = annotations.get(SLICE_TOPOLOGY);
    let placement = Placement::of(annotations);
    let slices: Vec<_> = workload.groups.iter().filter_map(|pod| Slice::of(pod, of_workload)).collect();
    let mut pods_by_topology: BTreeMap<&str, i64> = BTreeMap::new();
    for slice in &slices {
        let pods = pods_by_topology.entry(slice.topology_name).or_default();
        *pods = pods.saturating_add(slice.pod.count.asked);
    }

    for slice in &slices {
        let Some(hosts) = Hosts::of(slice.pod) else { continue };
        let chips_per_host = slice.topology.chips_per_host(slice.chips_per_pod);
        let needed = slice.topology.chips() / chips_per_host;
        let mut has_right_hosts = hosts.count == needed;
        if let Some(jobs) = slice.pod.jobs {
            // Each Pod of a Job may be a slice of its own. Without exclusive placement, Jobs may share one slice.
            let may_share = placement.webhook_topology(jobs.entry).is_none();
            has_right_hosts |= needed == 1 || (may_share && pods_by_topology[slice.topology_name] == needed);
        }

        let topology = escaped(slice.topology_name);
        let layout = format_args!(
            "a {topology} slice is {} of {}",
            counted(needed as usize, "host"),
            counted(chips_per_host as usize, "chip")
        );
        let set_chips = format_args!("request {TPU}: {chips_per_host} in each Pod");
        if !has_right_hosts {
            let Hosts { unit, keys, .. } = hosts;
            let pods = counted(hosts.count as usize, "Pod");
            let message = format_args!("{layout}, but each {unit} has {pods}, so the slice would not start");
            if slice.chips_per_pod == chips_per_host {
                report.problem(hosts.field, message, format_args!("set {keys} to {needed}, or change the topology"));
            } else {
                report.problem(hosts.field, message, format_args!("set {keys} to {needed}, and {set_chips}"));
            }
        } else if slice.chips_per_pod != chips_per_host
            && let Some(field) = slice.chips_field()
        {
            let requested = slice.chips_per_pod;
            let message = format_args!("{layout}, but each Pod requests {requested}, so GKE would not run the Pods");
            report.problem(field, message, format_args!("{set_chips}, or change the topology"));
        }
    }
}

rule! {
    /// A Pod that asks for TPUs accepts several topologies.
    ///
    /// Its number of hosts can suit only one, and GKE wants a workload to name exactly one.
    Warn "train/tpu-topologies",
    checks: [PodGroup => several_topologies],
    example: Example::at(example::POD)
        .bad("
            containers: [{name: main, image: 'train:1', resources: {limits: {google.com/tpu: 4}}}]
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions: [{key: cloud.google.com/gke-tpu-topology, operator: In, values: [2x4, 4x4]}]")
        .good("
            containers: [{name: main, image: 'train:1', resources: {limits: {google.com/tpu: 4}}}]
            nodeSelector: {cloud.google.com/gke-tpu-topology: 2x4}")
        .finds(".affinity.nodeAffinity"),
}

fn several_topologies(pod: &PodGroup, report: &mut Report) {
    let listed: BTreeSet<_> = listed_topologies(pod).into_iter().map(Text::as_str).collect();
    if listed.len() > 1 && chips_per_pod(pod) > 0 && pod.spec.node_selector().get(TOPOLOGY).is_none() {
        let listed = alternatives(listed.into_iter().map(quoted));
        let message = format_args!("the Pod accepts the TPU topology {listed}, and GKE refuses more than one");
        report.problem(
            pod.spec.affinity().node_affinity(),
            message,
            "list only one value, or move the topology to nodeSelector",
        );
    }
}
