//! A JobSet: one Pod group for each replicated job.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{Lowered, time_of_all_attempts};
use crate::model::kinds::{JobSet, JobSetSpec, ReplicatedJob};
use crate::workload::jobset::{has_hostnames, is_indexed};
use crate::workload::{Dependency, Hostnames, Jobs, PodCount, PodGroup, Role};

const CONTROLLER: &str = "jobset.sigs.k8s.io/jobset-controller";

pub(super) fn lower(jobset: JobSet<'_>) -> Lowered<'_> {
    let spec = jobset.spec();
    let groups = groups(spec);
    Lowered {
        deadline: deadline(spec, &groups),
        groups,
        is_suspended: spec.suspend().is_true(),
        is_managed_elsewhere: !matches!(spec.managed_by().as_str(), "" | CONTROLLER),
        jobset: Some(jobset),
        ..Lowered::default()
    }
}

fn groups(spec: JobSetSpec<'_>) -> Vec<PodGroup<'_>> {
    let claim_templates = spec.volume_claim_policies().iter().flat_map(|policy| policy.templates());
    let claims: BTreeSet<_> = claim_templates.map(|claim| claim.metadata().name().as_str()).collect();
    let starts_in_order = spec.startup_policy().startup_policy_order() == "InOrder";

    let mut groups: Vec<PodGroup<'_>> = Vec::new();
    for entry in spec.replicated_jobs() {
        let mut group = group(spec, entry);
        if starts_in_order && let Some(previous) = groups.last() {
            group.waits_for.push(Dependency { group: previous.name, until_complete: false });
        }
        if !claims.is_empty() {
            let mounts = group.written_containers().flat_map(|container| container.volume_mounts());
            let mounted = mounts.map(|mount| mount.name().as_str());
            group.added_volumes = mounted.filter(|name| claims.contains(name)).collect();
        }
        groups.push(group);
    }
    groups
}

fn group<'a>(spec: JobSetSpec<'a>, entry: ReplicatedJob<'a>) -> PodGroup<'a> {
    let name = entry.name().as_str();
    let jobs = Jobs { entry, count: entry.replicas().or(1).max(0) };
    let job = jobs.spec();
    let running_per_job = job.parallelism().or(1).min(job.completions().or(i64::MAX)).max(0);

    let mut group = PodGroup::new(name, Role::Job, entry, job.template(), &[]);
    group.jobs = Some(jobs);
    group.count = PodCount::exactly(jobs.count * running_per_job);
    group.count_field = Some(if jobs.count == 1 { job.parallelism() } else { entry.replicas() });
    for dependency in entry.depends_on() {
        let until_complete = dependency.status() == "Complete";
        group.waits_for.push(Dependency { group: dependency.name().as_str(), until_complete });
    }
    if has_hostnames(spec) && is_indexed(job) {
        group.hostnames = Some(Hostnames {
            group: name,
            jobs: jobs.count,
            pods_per_job: job.completions().or(running_per_job).max(0),
            subdomain: spec.network().subdomain().non_empty(),
        });
    }
    group
}

/// The longest that the JobSet can run. A JobSet has no deadline field, so there is a bound only if every Job has
/// `activeDeadlineSeconds` and the number of restarts is limited.
fn deadline(spec: JobSetSpec<'_>, groups: &[PodGroup<'_>]) -> Option<Duration> {
    let mut latest_end: BTreeMap<&str, i64> = BTreeMap::new();
    for group in groups.iter().filter(|group| group.count.most > 0) {
        let seconds = group.jobs?.spec().active_deadline_seconds().get()?;
        // A dependency may become ready only just before its deadline, so `Ready` counts the same as `Complete`.
        let latest_start = group.waits_for.iter().filter_map(|dependency| latest_end.get(dependency.group)).max();
        latest_end.insert(group.name, seconds.saturating_add(latest_start.copied().unwrap_or(0)));
    }
    let policy = spec.failure_policy();
    if policy.rules().iter().any(|rule| rule.action().as_str().ends_with("IgnoreMaxRestarts")) {
        return None;
    }
    Some(time_of_all_attempts(latest_end.into_values().max()?, policy.max_restarts().or(0)))
}
