//! Pod sets that Kueue cannot put in a Workload, or holds to be invalid.

use std::collections::HashMap;

use super::pod_set::PodSet;
use super::{IN_QUEUE, NO_WORKLOAD, Queued, REFUSED};
use crate::rules::prelude::*;
use crate::workload::Role;
use crate::workload::size::{amounts, entries, shown};

rule! {
    /// A queued workload has more Pod sets than a Workload holds.
    ///
    /// Each replicated job is one. So are Ray's head, each worker group, and a RayJob's submitter Job. The limit is 8
    /// up to Kueue 0.17, 10 in 0.18, and 18 from 0.19.
    Warn "kueue/too-many-pod-sets",
    checks: [Queued => too_many],
    example: Example::at(example::JOBSET_SPEC).given(IN_QUEUE).bad("
        replicatedJobs: [
          {name: a, template: &job {spec: {template: {spec: {containers: [{name: main, image: 'example.com/train:1'}]}}}}},
          {name: b, template: *job}, {name: c, template: *job}, {name: d, template: *job}, {name: e, template: *job},
          {name: f, template: *job}, {name: g, template: *job}, {name: h, template: *job}, {name: i, template: *job},
          {name: j, template: *job}, {name: k, template: *job}, {name: l, template: *job}, {name: m, template: *job},
          {name: o, template: *job}, {name: p, template: *job}, {name: q, template: *job}, {name: r, template: *job},
          {name: s, template: *job}, {name: t, template: *job}]").good("
        replicatedJobs:
          - name: a
            replicas: 19
            template: {spec: {template: {spec: {containers: [{name: main, image: 'example.com/train:1'}]}}}}")
        .finds(".replicatedJobs"),
}

pub fn max_pod_sets(target: &Target) -> usize {
    if target.has(Behaviour::KueueEighteenPodSets) {
        18
    } else if target.has(Behaviour::KueueTenPodSets) {
        10
    } else {
        8
    }
}

fn too_many(&Queued { workload, .. }: &Queued, report: &mut Report) {
    let limit = max_pod_sets(report.target());
    let count = workload.groups.len();
    if count <= limit {
        return;
    }
    let (field, parts, outcome) = match (&workload.ray_cluster, workload.jobset) {
        (None, None) => return,
        (None, Some(jobset)) => (jobset.spec().replicated_jobs().node(), "the replicated jobs", NO_WORKLOAD),
        (Some(cluster), _) => {
            let workers = cluster.spec.worker_group_specs();
            let parts = if count == workers.len() + 1 {
                "the head and the groups"
            } else {
                "the head, the groups and the submitter"
            };
            (workers.node(), parts, if workers.len() < limit { NO_WORKLOAD } else { REFUSED })
        }
    };
    report.problem(
        Opaque::view(field),
        format_args!("{parts} make {count} Pod sets and Kueue's limit is {limit}, so {outcome}"),
        "merge groups that have the same template, or split the workload in two",
    );
}

rule! {
    /// A queued worker group has a name that no Pod set can have.
    ///
    /// Kueue names a Pod set after its group, in lower case. That must be a DNS label, and unique beside `head` and a
    /// RayJob's `submitter`.
    Warn "kueue/pod-set-name",
    checks: [Queued => names],
    example: Example::at(example::WORKER).given(IN_QUEUE).bad("groupName: head").good("groupName: heads").finds(".groupName"),
}

fn names(&Queued { workload, .. }: &Queued, report: &mut Report) {
    let own = workload.groups.iter().filter(|group| matches!(group.role, Role::Head | Role::Submitter));
    let mut taken: HashMap<String, &PodGroup> = own.map(|group| (group.name.to_owned(), group)).collect();
    for group in &workload.groups {
        let Some(worker) = group.ray_worker() else { continue };
        let field = worker.group_name();
        let name = group.name.to_lowercase();
        // An empty name, or the very same one twice, is another rule's finding.
        if name.is_empty() || !report.require_format(field, "the Pod set's name", &name, Format::Label, NO_WORKLOAD) {
            continue;
        }
        let first = *taken.entry(name).or_insert(group);
        let holder = match first.role {
            Role::Worker if first.name == group.name => continue,
            Role::Worker => format!("group {}", quoted(first.name)),
            _ => format!("the {}", first.name),
        };
        let outcome = if group.name == "head" { REFUSED } else { NO_WORKLOAD };
        let message = format_args!("Kueue gives group {field} the same Pod set name as {holder}, so {outcome}");
        report.problem(field, message, "rename the group");
    }
}

rule! {
    /// The request that Kueue works out for a container is above its limit, so Kueue never admits the workload.
    ///
    /// It raises the requests of a fault-tolerant head to 200m and 256Mi, for the Job that cleans up Redis. And where
    /// Kubernetes takes a missing request from the limit, Kueue takes a LimitRange's `defaultRequest` first.
    Warn "kueue/request-above-limit",
    checks: [PodSet => request_above_limit],
    example: Example::at(example::CONTAINER)
        .given(IN_QUEUE)
        .facts("limitRanges: {ml/defaults: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}}")
        .bad("resources: {limits: {cpu: 500m}}")
        .good("resources: {requests: {cpu: 500m}, limits: {cpu: 500m}}")
        .finds(".resources.limits[cpu]"),
}

fn request_above_limit(pod_set: &PodSet, report: &mut Report) {
    for counted in &pod_set.containers {
        let Some(written) = counted.container.written.map(|container| container.resources()) else { continue };
        let own_requests = amounts(written.requests());
        for (resource, limit, field) in entries(written.limits()) {
            let Some(request) = counted.size.requests.get(resource).filter(|request| **request > limit) else {
                continue;
            };
            let request = shown(resource, *request);
            let (reason, hint) = if counted.raised.contains(&resource) {
                ("for the Job that cleans up Redis", format!("raise the limit to {request} or more"))
            } else if own_requests.contains_key(resource) {
                continue;
            } else {
                ("from the namespace's LimitRange", format!("set requests.{} to {field} or less", escaped(resource)))
            };
            let message = format_args!(
                "Kueue counts a request of {request} {reason}, above the limit {field}, so it would never admit this"
            );
            report.problem(field, message, hint);
        }
    }
}
