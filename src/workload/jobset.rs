//! The Pod groups of a JobSet: one for each replicated job.

use std::collections::BTreeSet;

use super::group::{Dependency, Hostnames, PodCount, PodGroup, Role};
use crate::model::kinds::{JobSetSpec, JobSpec, ReplicatedJob};
use crate::model::{Map, Text};

const EXCLUSIVE_TOPOLOGY: &str = "alpha.jobset.sigs.k8s.io/exclusive-topology";
/// Places Jobs by a node label that an administrator has set, instead of through JobSet's Pod webhook.
const NODE_SELECTOR: &str = "alpha.jobset.sigs.k8s.io/node-selector";

/// The exclusive placement that the annotations of a JobSet, or of one of its templates, ask for.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    topology: Option<Text<'a>>,
    by_selector: bool,
}

impl<'a> Placement<'a> {
    pub fn of(annotations: Map<'a, Text<'a>>) -> Self {
        Self { topology: annotations.get(EXCLUSIVE_TOPOLOGY), by_selector: annotations.get(NODE_SELECTOR).is_some() }
    }

    /// The topology key, if JobSet's Pod webhook will place the Pods of `entry` in a JobSet that asks for this.
    pub fn webhook_topology(self, entry: ReplicatedJob<'a>) -> Option<Text<'a>> {
        let own = Self::of(entry.template().metadata().annotations());
        let key = own.topology.or(self.topology)?;
        let on_pod = Self::of(entry.template().spec().template().metadata().annotations());
        (!own.passes_on_selector() && !self.passes_on_selector() && !on_pod.by_selector).then_some(key)
    }

    /// Whether the Jobs of `entry` are given a node selector instead.
    pub fn adds_node_selector(self, entry: ReplicatedJob<'a>) -> bool {
        let own = Self::of(entry.template().metadata().annotations());
        self.passes_on_selector() || (own.by_selector && own.topology.or(self.topology).is_some())
    }

    /// The controller copies `node-selector` only from where it finds the topology too.
    fn passes_on_selector(self) -> bool {
        self.topology.is_some() && self.by_selector
    }
}

/// With JobSet's default applied.
pub fn is_indexed(job: JobSpec<'_>) -> bool {
    matches!(job.completion_mode().get(), None | Some("Indexed"))
}

pub fn has_hostnames(spec: JobSetSpec<'_>) -> bool {
    !spec.network().enable_dns_hostnames().is_false()
}

/// The address that JobSet hands out as the coordinator's, whether or not it resolves.
pub fn coordinator_address(set: &str, spec: JobSetSpec<'_>) -> String {
    let coordinator = spec.coordinator();
    let (group, subdomain) = (coordinator.replicated_job().as_str(), spec.network().subdomain().non_empty());
    let hostnames = Hostnames { group, jobs: 1, pods_per_job: 1, subdomain };
    hostnames.address(set, coordinator.job_index().or(0), coordinator.pod_index().or(0))
}

pub(super) fn groups(spec: JobSetSpec<'_>) -> Vec<PodGroup<'_>> {
    let claims = spec.volume_claim_policies().iter().flat_map(|policy| policy.templates());
    let claims: BTreeSet<_> = claims.map(|claim| claim.metadata().name().as_str()).collect();
    let starts_in_order = spec.startup_policy().startup_policy_order() == "InOrder";
    let mut groups: Vec<PodGroup<'_>> = Vec::new();
    for entry in spec.replicated_jobs() {
        let mut group = group(spec, entry);
        let before = groups.last().filter(|_| starts_in_order);
        group.waits_for.extend(before.map(|before| Dependency { group: before.name, until_complete: false }));
        if !claims.is_empty() {
            let mounts = group.written_containers().flat_map(|container| container.volume_mounts());
            group.added_volumes = mounts.map(|mount| mount.name().as_str()).filter(|it| claims.contains(it)).collect();
        }
        groups.push(group);
    }
    groups
}

fn group<'a>(spec: JobSetSpec<'a>, entry: ReplicatedJob<'a>) -> PodGroup<'a> {
    let (name, job, jobs) = (entry.name().as_str(), entry.template().spec(), entry.replicas().or(1).max(0));
    let at_once = job.parallelism().or(1).min(job.completions().or(i64::MAX)).max(0);
    let (pods_per_job, subdomain) = (job.completions().or(at_once).max(0), spec.network().subdomain().non_empty());
    let waits_for = entry.depends_on().iter();
    PodGroup {
        waits_for: waits_for
            .map(|on| Dependency { group: on.name().as_str(), until_complete: on.status() == "Complete" })
            .collect(),
        hostnames: (has_hostnames(spec) && is_indexed(job)).then_some(Hostnames {
            group: name,
            jobs,
            pods_per_job,
            subdomain,
        }),
        ..PodGroup::new(name, Role::Job(entry), PodCount::exactly(jobs * at_once), job.template(), &[])
    }
}
