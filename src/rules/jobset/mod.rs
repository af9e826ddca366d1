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
    /// Whether the JobSet is built for a TrainJob. The user then chose its name, and the runtime named its replicated
    /// jobs.
    is_of_train_job: bool,
    /// Whether the JobSet is the template of a training runtime, which a TrainJob will add to.
    is_template: bool,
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

const UNLESS_MORE_NODES: &str = "unless the TrainJob asks for more nodes";
const UNLESS_PATCHED: &str = "unless the TrainJob changes that";

/// The labels that the JobSet controller overwrites on both Jobs and Pod templates, without their prefix
/// `jobset.sigs.k8s.io/`.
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
    let Some(jobset) = workload.jobset else { return };
    let spec = jobset.spec();
    let set = JobSet {
        name: if workload.is_template { jobset.metadata().name().as_str() } else { &workload.name },
        is_of_train_job: workload.kind == Kind::TrainJob,
        is_template: workload.is_template,
        namespace: workload.namespace,
        metadata: jobset.metadata(),
        spec,
        groups: &workload.groups,
        placement: Placement::of(jobset.metadata().annotations()),
        entry_names: workload.groups.iter().map(|group| group.name).collect(),
        claim_names: claims::templates(spec).map(|claim| claim.metadata().name().as_str()).collect(),
    };
    report.exempting(set.exemptions(), |report| report.examine(&set));
    let old = if workload.kind == Kind::JobSet { workload.old::<kinds::JobSet>() } else { None };
    if let Some(old) = old {
        report.examine(&Update { old, new: spec });
    }
    for group in &workload.groups {
        let Some(Jobs { entry: written, .. }) = group.jobs else { continue };
        let entry = JobEntry::new(&set, written);
        report.examine(&entry);
        report.exempting(entry.exemptions(group, old.is_some()), |report| {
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

    /// Returns the fields of a runtime's JobSet whose findings are only conditional, because a TrainJob can still fix
    /// them.
    fn exemptions(&self) -> Exemptions {
        let mut exemptions = Exemptions::default();
        if self.is_template {
            let coordinator = self.spec.coordinator();
            if self.groups.iter().any(|group| group.unknown.count && coordinator.replicated_job() == group.name) {
                exemptions.hold_unless(coordinator.pod_index(), UNLESS_MORE_NODES);
            }
            for name in claims::templates(self.spec).map(|claim| claim.metadata().name()) {
                if Format::Subdomain.accepts(name.as_str()) {
                    exemptions.hold_unless(name, UNLESS_PATCHED);
                }
            }
        }
        exemptions
    }

    /// Reports a problem unless `field` names a replicated job. `outcome` says what the problem leads to.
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

    /// Returns the fields that the Job and Pod rules must not deny: those that never reach a Job, and those that Kueue
    /// must be free to write.
    fn exemptions(&self, group: &PodGroup<'_>, is_update: bool) -> Exemptions {
        let (pods, mut exemptions) = (self.job.template(), Exemptions::default());
        if !self.makes_jobs() {
            exemptions.only_warn(self.written.template());
        }
        if is_update {
            scheduling_fields(pods).into_iter().for_each(|field| exemptions.only_warn(Opaque::view(field)));
        }
        if self.set.is_template && group.unknown.count {
            exemptions.hold_unless(self.job.success_policy(), UNLESS_MORE_NODES);
            exemptions.hold_unless(self.job.max_failed_indexes(), UNLESS_MORE_NODES);
        }
        if self.set.is_template && group.unknown.volumes {
            for mount in group.written_containers().flat_map(|container| container.volume_mounts()) {
                exemptions.hold_unless(mount.name(), UNLESS_PATCHED);
            }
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
