//! TPU slices on GKE. All hosts of a slice start together, and each waits for the others.

use std::collections::{BTreeMap, BTreeSet};

use super::devices::count;
use crate::rules::prelude::*;
use crate::workload::jobset::Placement;

const TOPOLOGY: &str = "cloud.google.com/gke-tpu-topology";
/// Asks for a part of the nodes' topology, or for several of them joined.
const SLICE_TOPOLOGY: &str = "cloud.google.com/gke-tpu-slice-topology";
/// Has Kueue divide a group's Pods among several slices.
const KUEUE_SLICES: &str = "kueue.x-k8s.io/podset-slice-";
/// In every slice of several hosts.
const CHIPS_PER_HOST: i64 = 4;

fn chips_per_pod(pod: &PodGroup) -> i64 {
    pod.spec.containers().iter().map(|container| count(container, "google.com/tpu")).sum()
}

/// The values of the topology label that the Pod's required node affinity lists.
fn listed_topologies<'a>(pod: &PodGroup<'a>) -> impl Iterator<Item = Text<'a>> + use<'a> {
    let required = pod.spec.affinity().node_affinity().required_during_scheduling_ignored_during_execution();
    let expressions = required.node_selector_terms().iter().flat_map(|term| term.match_expressions());
    expressions.filter(|wanted| wanted.key() == TOPOLOGY && wanted.operator() == "In").flat_map(|it| it.values())
}

/// A group that asks for TPUs in one known topology.
struct Slice<'a> {
    pod: &'a PodGroup<'a>,
    topology: &'a str,
    chips: i64,
    chips_per_pod: i64,
}

impl<'a> Slice<'a> {
    fn of(pod: &'a PodGroup<'a>, for_all: Option<Text<'a>>) -> Option<Self> {
        let chips_per_pod = Some(chips_per_pod(pod)).filter(|chips| *chips > 0 && pod.count.most > 0)?;
        let annotations = pod.template.metadata().annotations();
        if annotations.iter().any(|(key, _)| key.starts_with(KUEUE_SLICES) || key.contains("subslice")) {
            return None;
        }
        let of_job = pod.jobs.and_then(|jobs| jobs.metadata().annotations().get(SLICE_TOPOLOGY));
        let only_listed =
            || listed_topologies(pod).next().filter(|first| listed_topologies(pod).all(|it| it == first.as_str()));
        let annotated = annotations.get(SLICE_TOPOLOGY).or(of_job).or(for_all);
        let topology = annotated.or(pod.spec.node_selector().get(TOPOLOGY)).or_else(only_listed)?.as_str();
        let sides = topology.split('x').map(|side| side.parse::<u8>().ok().filter(|side| *side > 0));
        let sides = sides.collect::<Option<Vec<_>>>().filter(|sides| matches!(sides.len(), 2 | 3))?;
        Some(Self { pod, topology, chips: sides.into_iter().map(i64::from).product(), chips_per_pod })
    }

    /// A Pod that leaves some of its host's chips unused still takes the host.
    fn is_filled_by(&self, pods: i64) -> bool {
        [self.chips_per_pod, self.chips_per_pod.max(CHIPS_PER_HOST)]
            .iter()
            .any(|chips| pods.saturating_mul(*chips) == self.chips)
    }
}

rule! {
    /// The Pods of a TPU slice do not add up to its topology.
    ///
    /// Each Job of a JobSet, and each replica of a Ray worker group, is one slice, with one Pod on each host. Hosts
    /// times chips must be the product of the topology's sides. The annotation
    /// `cloud.google.com/gke-tpu-slice-topology` counts ahead of the node selector.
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
    let annotations = workload.metadata.annotations();
    let (for_all, placement) = (annotations.get(SLICE_TOPOLOGY), Placement::of(annotations));
    let slices: Vec<_> = workload.groups.iter().filter_map(|pod| Slice::of(pod, for_all)).collect();
    let mut pods_in: BTreeMap<&str, i64> = BTreeMap::new();
    for slice in &slices {
        let pods = pods_in.entry(slice.topology).or_default();
        *pods = pods.saturating_add(slice.pod.count.asked);
    }
    for slice @ &Slice { topology, chips, chips_per_pod, .. } in &slices {
        let (field, hosts, unit, keys) = match (slice.pod.ray_worker(), slice.pod.jobs) {
            (Some(worker), _) => (worker.num_of_hosts(), worker.num_of_hosts().or(1).max(1), "replica", "numOfHosts"),
            (_, Some(jobs)) => {
                // Each Pod may be a whole slice; and Jobs that are not kept apart may share one.
                let is_shared =
                    placement.webhook_topology(jobs.entry).is_none() && slice.is_filled_by(pods_in[topology]);
                if slice.is_filled_by(1) || is_shared {
                    continue;
                }
                let hosts = slice.pod.count.asked / jobs.count.max(1);
                (jobs.spec().parallelism(), hosts, "Job", "parallelism and completions")
            }
            (None, None) => continue,
        };
        if slice.is_filled_by(hosts) {
            continue;
        }
        let (pods, topology) = (counted(hosts as usize, "Pod"), escaped(topology));
        let message = format_args!(
            "a {topology} slice has {chips} chips, and each {unit} takes {pods} x {chips_per_pod}, so it would not start"
        );
        if chips % chips_per_pod == 0 {
            report.problem(
                field,
                message,
                format_args!("set {keys} to {}, or change the topology", chips / chips_per_pod),
            );
        } else {
            report.problem(field, message, "request the chips that one host has, or change the topology");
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
    let listed: BTreeSet<_> = listed_topologies(pod).map(Text::as_str).collect();
    if listed.len() > 1 && chips_per_pod(pod) > 0 && pod.spec.node_selector().get(TOPOLOGY).is_none() {
        let listed = alternatives(listed.into_iter().map(quoted));
        let message = format_args!("the Pod accepts the TPU topology {listed}, and GKE refuses more than one");
        report.problem(pod.spec.affinity().node_affinity(), message, "name one topology");
    }
}
