//! Rules for a JobSet.

mod claims;
mod coordinator;
mod exclusive;
mod failure_policy;
mod in_place;
mod names;
mod structure;
mod update;

use super::job::{self, Job};
use super::{Exemptions, pod};
use crate::model::kinds::{self, JobSetSpec, JobSpec, ObjectMeta, PodTemplateSpec, ReplicatedJob};
use crate::rules::prelude::*;
use crate::workload::Jobs;
use crate::workload::jobset::{Placement, has_hostnames, is_indexed};
use update::Update;

/// A JobSet. The defaults of the CRD and of the mutating webhook count as applied.
pub struct JobSet<'a> {
    name: &'a str,
    namespace: Option<&'a str>,
    metadata: ObjectMeta<'a>,
    spec: JobSetSpec<'a>,
    groups: &'a [PodGroup<'a>],
    placement: Placement<'a>,
    entry_names: Seen<&'a str>,
    claim_names: Seen<&'a str>,
}

/// One entry of `replicatedJobs`.
pub struct JobEntry<'a> {
    set: &'a JobSet<'a>,
    written: ReplicatedJob<'a>,
    name: Text<'a>,
    replicas: i64,
    job: JobSpec<'a>,
    /// The name of its last Job, which is the longest.
    job_name: String,
}

subject!(JobSet, JobEntry);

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

/// Checks a JobSet, its Jobs and their Pods.
pub fn check(workload: &Workload<'_>, report: &mut Report<'_>) {
    let spec = workload.spec::<JobSetSpec>();
    let set = JobSet {
        name: &workload.name,
        namespace: workload.namespace,
        metadata: workload.metadata,
        spec,
        groups: &workload.groups,
        placement: Placement::of(workload.metadata.annotations()),
        entry_names: workload.groups.iter().map(|group| group.name).collect(),
        claim_names: claims::templates(spec).map(|claim| claim.metadata().name().as_str()).collect(),
    };
    report.examine(&set);
    let old = workload.old::<kinds::JobSet>();
    if let Some(old) = old {
        report.examine(&Update { old, new: spec });
    }
    for group in &workload.groups {
        let Some(Jobs { entry: written, .. }) = group.jobs else { continue };
        let entry = JobEntry::new(&set, written);
        report.examine(&entry);
        report.exempting(entry.exemptions(old.is_some()), |report| {
            let name = entry.has_valid_names().then_some(entry.job_name.as_str());
            let (template, replicas) = (written.template(), entry.replicas);
            job::check(&Job { template, spec: entry.job, name, named_by: entry.name, replicas }, report);
            pod::check(group, report);
        });
    }
}

impl<'a> JobSet<'a> {
    fn has_hostnames(&self) -> bool {
        has_hostnames(self.spec)
    }

    /// A problem unless `field` names a replicated job; `outcome` says what happens then.
    fn require_entry(&self, field: Text<'a>, outcome: &str, report: &mut Report<'_>) {
        if self.entry_names.contains(&field.as_str()) {
            return;
        }
        let hint = match self.entry_names.sample() {
            [] => "add it to replicatedJobs".no_fix(),
            names => pick_value(field.as_str(), names.iter().copied()),
        };
        report.problem(field, format_args!("no replicated job is named {field}, so {outcome}"), hint);
    }
}

impl<'a> JobEntry<'a> {
    fn new(set: &'a JobSet<'a>, entry: ReplicatedJob<'a>) -> Self {
        let (name, replicas) = (entry.name(), entry.replicas().or(1));
        let job_name = format!("{}-{}-{}", set.name, name.as_str(), replicas - 1);
        Self { set, written: entry, name, replicas, job: entry.template().spec(), job_name }
    }

    fn makes_jobs(&self) -> bool {
        self.replicas > 0
    }

    /// Whether its Jobs and Pods can be named.
    fn has_valid_names(&self) -> bool {
        Format::LetterLabel.accepts(&self.job_name) && names::pod_name_excess(self).is_none()
    }

    /// Spares the Job and Pod rules from denying what never reaches a Job, or what Kueue must be free to write.
    fn exemptions(&self, is_update: bool) -> Exemptions {
        let (pods, mut exemptions) = (self.job.template(), Exemptions::default());
        if !self.makes_jobs() {
            exemptions.only_warn(self.written.template());
        }
        if is_update {
            scheduling_fields(pods).into_iter().for_each(|field| exemptions.only_warn(Opaque::view(field)));
        }
        if self.set.has_hostnames() {
            exemptions.ignore(pods.spec().subdomain());
        }
        for (key, value) in self.written.template().metadata().labels().iter().chain(pods.metadata().labels().iter()) {
            if key.strip_prefix("jobset.sigs.k8s.io/").is_some_and(|name| CONTROLLER_LABELS.contains(&name)) {
                exemptions.ignore(value);
            }
        }
        exemptions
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
