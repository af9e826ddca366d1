//! What may not change once a JobSet exists.

use super::{is_indexed, scheduling_fields};
use crate::model::kinds::{self, JobSetSpec, JobSpec, ReplicatedJob};
use crate::rules::prelude::*;

/// The most changes that are reported. One update can differ in any number of places, and all have the same remedy.
const MAX_CHANGES_SHOWN: usize = 5;
const RECREATE: &str = "undo the change, or delete the JobSet and create it again";

pub struct Update<'a> {
    pub old: kinds::JobSet<'a>,
    pub new: JobSetSpec<'a>,
}

subject!(Update);

impl<'a> Update<'a> {
    fn keeps_names(&self) -> bool {
        let names = |spec: JobSetSpec<'a>| spec.replicated_jobs().iter().map(|entry| entry.name().as_str());
        names(self.old.spec()).eq(names(self.new))
    }

    /// Pairs each old replicated job with its new version. Yields nothing if the list of names has changed.
    fn pairs(&self) -> impl Iterator<Item = (ReplicatedJob<'a>, ReplicatedJob<'a>)> {
        let keeps_names = self.keeps_names();
        self.old.spec().replicated_jobs().iter().zip(self.new.replicated_jobs()).take_while(move |_| keeps_names)
    }

    /// The old and new Jobs whose size is changed under the `ElasticJobSet` gate.
    fn scaled(&self, target: &Target) -> impl Iterator<Item = (JobSpec<'a>, JobSpec<'a>)> + use<'a, '_> {
        let is_elastic = target.is_on(Gate::ElasticJobSet);
        let size = |job: &JobSpec<'a>| (job.parallelism().get(), job.completions().get());
        let jobs = self
            .pairs()
            .take_while(move |_| is_elastic)
            .map(|(old, new)| (old.template().spec(), new.template().spec()));
        jobs.filter(move |(old, new)| is_indexed(*new) && size(old) != size(new))
    }

    fn has_finished(&self) -> bool {
        let mut conditions = self.old.status().conditions().iter();
        conditions.any(|condition| {
            matches!(condition.type_().as_str(), "Completed" | "Failed") && condition.status() == "True"
        })
    }
}

rule! {
    /// An update changes `replicatedJobs`.
    ///
    /// While the JobSet is suspended, or in the update that suspends or resumes it, the labels, annotations,
    /// `nodeSelector`, `tolerations` and `schedulingGates` of its Pod templates may change. With the `ElasticJobSet`
    /// feature gate, so may the size of an Indexed Job. Defaults that an update leaves out are put back first.
    Deny "jobset/replicated-jobs-immutable",
    checks: [Update => replicated_jobs],
    example: Example::at(example::REPLICATED_JOB).old("replicas: 2").bad("replicas: 4").good("replicas: 2")
        .finds(".replicas"),
}

fn replicated_jobs(update: &Update, report: &mut Report) {
    if !update.keeps_names() {
        let message = "replicated jobs cannot be added, removed, renamed or reordered once the JobSet exists";
        return report.problem(update.new.replicated_jobs(), message, RECREATE);
    }
    let is_suspended = update.old.spec().suspend().is_true() || update.new.suspend().is_true();
    let target = report.target();
    for (old, new) in update.pairs() {
        let job = new.template().spec();
        let scheduling = scheduling_fields(job.template());
        let size = [job.parallelism().node(), job.completions().node()];
        let is_size = |field| is_indexed(job) && size.contains(&field);
        let exempt = |field| {
            (is_suspended && scheduling.contains(&field)) || (is_size(field) && target.is_on(Gate::ElasticJobSet))
        };
        for field in equality::differences(old, new, exempt).into_iter().take(MAX_CHANGES_SHOWN) {
            let hint = if std::iter::successors(Some(field), |field| field.parent())
                .any(|field| scheduling.contains(&field))
            {
                "set spec.suspend: true in the same update, which stops the Pods, and resume afterwards"
            } else {
                RECREATE
            };
            let certain = !(is_size(field) && target.doubts_gate(Gate::ElasticJobSet));
            let message = "this field is immutable, and the update changes it";
            report.problem_if(certain, Opaque::view(field), message, hint);
        }
    }
}

rule! {
    /// An update changes, adds or removes `managedBy`.
    Deny "jobset/managed-by-immutable",
    checks: [Update => managed_by],
    example: Example::at(example::JOBSET_SPEC)
        .old("managedBy: example.com/first")
        .bad("managedBy: example.com/second")
        .good("managedBy: example.com/first").finds(".managedBy"),
}

fn managed_by(update: &Update, report: &mut Report) {
    if update.old.spec().managed_by().get() != update.new.managed_by().get() {
        report.problem(update.new.managed_by(), "managedBy is immutable, and the update changes it", RECREATE);
    }
}

rule! {
    /// An update removes `network` or `successPolicy`.
    ///
    /// The controller crashes on a JobSet without them. A block that holds only the defaults is put back instead.
    Deny "jobset/required-block-removed",
    checks: [Update => required_blocks],
    example: Example::at(example::JOBSET_SPEC)
        .old("successPolicy: {operator: Any}")
        .bad("successPolicy: null")
        .good("successPolicy: {operator: Any}").finds(".successPolicy"),
}

fn required_blocks(update: &Update, report: &mut Report) {
    let blocks = |spec: JobSetSpec<'_>| [spec.network().is_set(), spec.success_policy().is_set()];
    let fields = [update.new.network().node(), update.new.success_policy().node()].map(Opaque::view);
    for (was_set, field) in blocks(update.old.spec()).into_iter().zip(fields) {
        if was_set && !field.is_set() {
            let message = "the update removes this block, and the JobSet controller crashes without it";
            report.problem(field, message, "copy it into the manifest from `kubectl get jobset -o yaml`");
        }
    }
}

const ELASTIC: Example = Example::at(example::JOB).gates("ElasticJobSet=true").old("parallelism: 2\ncompletions: 2");

rule! {
    /// An update scales a JobSet that has finished.
    Deny "jobset/elastic-terminal",
    checks: [Update => elastic_terminal],
    example: ELASTIC
        .given("status: {conditions: [{type: Completed, status: 'True'}]}")
        .bad("parallelism: 4\ncompletions: 4")
        .good("parallelism: 2\ncompletions: 2"),
    since: Behaviour::ElasticJobs,
    gate: Gate::ElasticJobSet,
}

fn elastic_terminal(update: &Update, report: &mut Report) {
    if !update.has_finished() {
        return;
    }
    for (_, job) in update.scaled(report.target()) {
        report.problem(job, "the JobSet has finished, so its Jobs can no longer be scaled", RECREATE);
    }
}

rule! {
    /// An update scales a Job below one Pod.
    Deny "jobset/elastic-minimum",
    checks: [Update => elastic_minimum],
    example: ELASTIC.bad("parallelism: 0\ncompletions: 0").good("parallelism: 1\ncompletions: 1").finds(".parallelism"),
    since: Behaviour::ElasticJobs,
    gate: Gate::ElasticJobSet,
}

fn elastic_minimum(update: &Update, report: &mut Report) {
    if update.has_finished() {
        return;
    }
    for (old, new) in update.scaled(report.target()) {
        for (before, count) in [(old.parallelism(), new.parallelism()), (old.completions(), new.completions())] {
            if count.get() != before.get() && count.or(1) < 1 {
                let message = format_args!("a Job cannot be scaled to {} Pods", count.or(1));
                report.problem(count, message, "use 1 or more, or set spec.suspend to stop all Pods");
            }
        }
    }
}

rule! {
    /// An update scales a Job to unequal `parallelism` and `completions`.
    Deny "jobset/elastic-equal",
    checks: [Update => elastic_equal],
    example: ELASTIC.bad("parallelism: 4\ncompletions: 2").good("parallelism: 4\ncompletions: 4").finds(".completions"),
    since: Behaviour::ElasticJobs,
    gate: Gate::ElasticJobSet,
}

fn elastic_equal(update: &Update, report: &mut Report) {
    if update.has_finished() {
        return;
    }
    for (_, job) in update.scaled(report.target()) {
        if let (Some(parallelism), Some(completions)) = (job.parallelism().get(), job.completions().get())
            && parallelism != completions
        {
            let message = format_args!(
                "completions is {completions} and parallelism {parallelism}, but they can only be scaled together"
            );
            report.problem(job.completions(), message, "set both to the same number");
        }
    }
}
