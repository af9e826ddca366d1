//! Rules for a JobSet.

mod claims;
mod coordinator;
mod exclusive;
mod failure_policy;
mod in_place;
mod names;
mod structure;
mod update;

use super::job::{self, Job, is_indexed};
use super::pod::{Creator, Pod};
use crate::model::kinds::{
    self, JobSetSpec, JobSpec, ObjectMeta, PodSpec, PodTemplateSpec, ReplicatedJob, VolumeMount,
};
use crate::rules::prelude::*;
use exclusive::Placement;
use update::Update;

/// A JobSet. The defaults of the CRD and of the mutating webhook count as applied.
pub struct JobSet<'a> {
    name: &'a str,
    namespace: Option<&'a str>,
    metadata: ObjectMeta<'a>,
    spec: JobSetSpec<'a>,
    placement: Placement<'a>,
    role_names: Seen<&'a str>,
    claim_names: Seen<&'a str>,
}

/// One entry of `replicatedJobs`.
pub struct Role<'a> {
    set: &'a JobSet<'a>,
    entry: ReplicatedJob<'a>,
    name: Text<'a>,
    replicas: i64,
    job: JobSpec<'a>,
    /// The name of its last Job, which is the longest.
    job_name: String,
}

subject!(JobSet, Role);

/// What the controller writes over, on Jobs and Pod templates alike, after `jobset.sigs.k8s.io/`.
const CONTROLLER_LABELS: [&str; 12] = [
    "jobset-name",
    "jobset-uid",
    "replicatedjob-name",
    "replicatedjob-replicas",
    "global-replicas",
    "restart-attempt",
    "job-index",
    "job-global-index",
    "job-key",
    "group-name",
    "group-replicas",
    "job-group-index",
];

/// Checks a JobSet and its Jobs, and returns the Pods that they will make.
pub fn check<'a>(workload: &Workload<'a>, report: &mut Report<'_>) -> Vec<Pod<'a>> {
    let spec = workload.object::<kinds::JobSet>().spec();
    let set = JobSet {
        name: &workload.name,
        namespace: workload.namespace,
        metadata: workload.metadata,
        spec,
        placement: Placement::of(workload.metadata.annotations()),
        role_names: spec.replicated_jobs().iter().map(|entry| entry.name().as_str()).collect(),
        claim_names: claims::templates(spec).map(|claim| claim.metadata().name().as_str()).collect(),
    };
    report.examine(&set);
    let old = workload.old::<kinds::JobSet>();
    if let Some(old) = old {
        report.examine(&Update { old, new: spec });
    }
    let check_role = |entry: ReplicatedJob<'a>| {
        let role = Role::new(&set, entry);
        report.examine(&role);
        role.excuse_what_cannot_fail(old.is_some(), report);
        let name = role.has_valid_names().then_some(role.job_name.as_str());
        let (template, replicas) = (entry.template(), role.replicas);
        job::check(&Job { template, spec: role.job, name, named_by: role.name, replicas }, report);

        let pods = template.spec().template();
        let mounted = mounts(pods.spec(), &set).map(|mount| mount.name().as_str());
        let added_volumes = mounted.filter(|name| set.claim_names.contains(name)).collect();
        Pod { added_volumes, ..Pod::new(pods, Creator::Job, role.pods_at_once()) }
    };
    spec.replicated_jobs().iter().map(check_role).collect()
}

impl<'a> JobSet<'a> {
    fn has_hostnames(&self) -> bool {
        !self.spec.network().enable_dns_hostnames().is_false()
    }

    /// A fault unless `field` names a replicated job; `outcome` says what happens then.
    fn require_role(&self, field: Text<'a>, outcome: &str, report: &mut Report<'_>) {
        if self.role_names.contains(&field.as_str()) {
            return;
        }
        let hint = match self.role_names.sample() {
            [] => "add it to replicatedJobs".to_owned(),
            names => pick_one(field.as_str(), names.iter().copied()),
        };
        report.fault(field, format_args!("no replicated job is named {field}, so {outcome}"), hint);
    }
}

impl<'a> Role<'a> {
    fn new(set: &'a JobSet<'a>, entry: ReplicatedJob<'a>) -> Self {
        let (name, replicas) = (entry.name(), entry.replicas().or(1));
        let job_name = format!("{}-{}-{}", set.name, name.as_str(), replicas - 1);
        Self { set, entry, name, replicas, job: entry.template().spec(), job_name }
    }

    fn makes_jobs(&self) -> bool {
        self.replicas > 0
    }

    fn pods_at_once(&self) -> i64 {
        let per_job = self.job.parallelism().or(1).min(self.job.completions().or(i64::MAX));
        self.replicas.max(0) * per_job.max(0)
    }

    /// Whether its Jobs and Pods can be named.
    fn has_valid_names(&self) -> bool {
        Format::LetterLabel.accepts(&self.job_name) && names::pod_name_excess(self).is_none()
    }

    /// Spares the Job and Pod rules from denying what never reaches a Job, or what Kueue must be free to write.
    fn excuse_what_cannot_fail(&self, is_update: bool, report: &mut Report<'_>) {
        let pods = self.job.template();
        if !self.makes_jobs() {
            report.only_warn_under(self.entry.template());
        }
        if is_update {
            scheduling_fields(pods).into_iter().for_each(|field| report.only_warn_under(Opaque::view(field)));
        }
        if self.set.has_hostnames() {
            report.ignore_under(pods.spec().subdomain());
        }
        for (key, value) in self.entry.template().metadata().labels().iter().chain(pods.metadata().labels().iter()) {
            if key.strip_prefix("jobset.sigs.k8s.io/").is_some_and(|name| CONTROLLER_LABELS.contains(&name)) {
                report.ignore_under(value);
            }
        }
    }
}

/// The parts of a Pod template that may change while the JobSet is suspended.
fn scheduling_fields(template: PodTemplateSpec<'_>) -> [Node<'_>; 5] {
    let (metadata, pod) = (template.metadata(), template.spec());
    [
        metadata.labels().node(),
        metadata.annotations().node(),
        pod.node_selector().node(),
        pod.tolerations().node(),
        pod.scheduling_gates().node(),
    ]
}

/// The mounts that may name a claim template. Most JobSets have no template, and then these are not walked.
fn mounts<'a>(pod: PodSpec<'a>, set: &JobSet<'_>) -> impl Iterator<Item = VolumeMount<'a>> + use<'a> {
    let has_claims = !set.claim_names.sample().is_empty();
    let containers = pod.containers().iter().chain(pod.init_containers());
    containers.take_while(move |_| has_claims).flat_map(|container| container.volume_mounts())
}
