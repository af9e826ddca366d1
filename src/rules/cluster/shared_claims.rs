//! Claims that more Pods mount than their access mode allows.

use std::collections::BTreeMap;

use super::node_search::{NodeSearch, required_affinity};
use super::quota::stages;
use super::{InCluster, SizedPod};
use crate::facts::Claim;
use crate::model::budget;
use crate::model::kinds::{PersistentVolumeClaimSpec, PodAffinityTerm};
use crate::rules::prelude::*;
use crate::workload::size::Amounts;

const HOSTNAME: &str = "kubernetes.io/hostname";

rule! {
    /// Pods that cannot share a node mount one ReadWriteOnce claim, or several Pods mount a ReadWriteOncePod claim.
    ///
    /// Such a volume is attached to one node at a time, and Pods on other nodes stay in ContainerCreating. Pods cannot
    /// share a node if a host port or an anti-affinity keeps them apart, or if no node is large enough for all. While the
    /// nodes are unknown, it is enough that nothing keeps them together. Some drivers, such as those for NFS, do not
    /// enforce ReadWriteOnce.
    Warn "cluster/claim-access-mode",
    checks: [InCluster => access_mode],
    example: Example::at(example::POD)
        .facts("claims: {ml/disk: {spec: {accessModes: [ReadWriteOnce]}}, ml/share: {spec: {accessModes: [ReadWriteMany]}}}")
        .bad("volumes: [{name: data, persistentVolumeClaim: {claimName: disk}}]")
        .good("volumes: [{name: data, persistentVolumeClaim: {claimName: share}}]")
        .finds(".volumes[0].persistentVolumeClaim.claimName"),
}

/// What may use a claim at one time.
#[derive(Clone, Copy)]
enum Access {
    OneNode,
    OnePod,
}

/// The groups that mount one claim at the same time, keyed by each group's index.
struct Mounts<'a> {
    field: Text<'a>,
    groups: BTreeMap<usize, &'a SizedPod<'a>>,
}

fn access_mode(in_cluster: &InCluster, report: &mut Report) {
    let Some(claims) = in_cluster.namespace.and_then(|namespace| report.facts().claims.within(namespace)) else {
        return;
    };
    for pods in stages(in_cluster.pods).into_values() {
        // What a group needs of a node is worked out once, however many claims it mounts.
        let mut verdicts = BTreeMap::new();
        for (name, Mounts { field, groups }) in mounts(&pods) {
            let count = groups.values().map(|pod| pod.group.count.asked).fold(0, i64::saturating_add);
            if count <= 1 {
                continue;
            }
            let Some(access) = claims.get(name).and_then(access) else { continue };
            let hint = "use a ReadWriteMany claim, or give each Pod its own with an ephemeral volume";
            let (mode, outcome) = match access {
                Access::OnePod => ("ReadWriteOncePod", "all but one would stay Pending".to_owned()),
                Access::OneNode => {
                    let (places, pods): (Vec<usize>, Vec<_>) = groups.into_iter().unzip();
                    let why = verdicts.entry(places).or_insert_with(|| why_apart(&pods, report.facts()));
                    let Some(why) = why else { continue };
                    ("ReadWriteOnce", format!("they must all run on one node to start, but {why}"))
                }
            };
            report.problem(field, format_args!("{count} Pods mount the {mode} claim {field}, so {outcome}"), hint);
        }
    }
}

fn mounts<'a>(pods: &[&'a SizedPod<'a>]) -> BTreeMap<&'a str, Mounts<'a>> {
    let mut by_claim = BTreeMap::new();
    for (place, pod) in pods.iter().enumerate().filter(|(_, pod)| pod.group.count.asked > 0) {
        for field in pod.spec.volumes().iter().map(|volume| volume.persistent_volume_claim().claim_name()) {
            let mounts = by_claim.entry(field.as_str()).or_insert(Mounts { field, groups: BTreeMap::new() });
            mounts.groups.insert(place, *pod);
        }
    }
    by_claim
}

/// Returns how the claim's access mode restricts its use, or `None` if many nodes may mount it.
fn access(claim: &Claim) -> Option<Access> {
    let spec = Document::parse(&claim.spec).ok()?;
    let modes = PersistentVolumeClaimSpec::view(spec.root()).access_modes();
    match modes.first().filter(|_| modes.len() == 1)?.as_str() {
        "ReadWriteOnce" => Some(Access::OneNode),
        "ReadWriteOncePod" => Some(Access::OnePod),
        _ => None,
    }
}

/// Why the Pods of these groups would not all be on one node.
fn why_apart(pods: &[&SizedPod], facts: &Facts) -> Option<&'static str> {
    if !budget::spend(pods.iter().map(|pod| pod.spec.node().extent().len()).sum()) {
        return None;
    }
    if pods.iter().any(|pod| pod.group.count.asked > 1 && needs_a_node_each(pod)) {
        return Some("a host port or an anti-affinity keeps them apart");
    }
    if facts.nodes.is_empty() {
        return (!pods.iter().any(|pod| is_pinned(pod))).then_some("nothing makes them share a node");
    }
    let search = NodeSearch::new(facts);
    let mut shared = search.selected_by(pods.first()?)?;
    let mut total = Amounts::new();
    for pod in pods {
        // A Pod that selects no node is another rule's finding.
        shared = shared.and(&search.selected_by(pod).filter(|selected| !selected.is_empty())?);
        for resource in pod.size.requests.keys() {
            let sum = total.entry(resource).or_default();
            *sum = *sum + pod.request(resource) * pod.group.count.asked;
        }
    }
    for (resource, amount) in total {
        shared = shared.and(&search.offering(resource, amount)?);
    }
    shared.is_empty().then_some("no node is large enough for all of them")
}

/// Whether two Pods of this group can never be on one node.
fn needs_a_node_each(pod: &SizedPod) -> bool {
    let mut ports = pod.spec.containers().iter().flat_map(|container| container.ports());
    let own = pod.group.template.metadata().labels();
    let selects_itself = |term: PodAffinityTerm| {
        let selector = term.label_selector();
        let mut wanted = selector.match_labels().iter();
        selector.is_set()
            && selector.match_expressions().is_empty()
            && term.mismatch_label_keys().is_empty()
            && wanted.all(|(key, value)| own.get(key).is_some_and(|own| own == value.as_str()))
    };
    let terms = pod.spec.affinity().pod_anti_affinity().required_during_scheduling_ignored_during_execution();
    ports.any(|port| pod.spec.host_network().is_true() || port.host_port().or(0) > 0)
        || terms.iter().any(|term| term.topology_key() == HOSTNAME && selects_itself(term))
}

/// Whether the Pod selects a single node, or has a required affinity to other Pods.
fn is_pinned(pod: &SizedPod) -> bool {
    let companions = pod.spec.affinity().pod_affinity().required_during_scheduling_ignored_during_execution();
    !pod.spec.node_name().is_empty()
        || pod.spec.node_selector().get(HOSTNAME).is_some()
        || !companions.is_empty()
        || required_affinity(pod.spec).node_selector_terms().iter().any(|term| {
            !term.match_fields().is_empty() || term.match_expressions().iter().any(|wanted| wanted.key() == HOSTNAME)
        })
}
