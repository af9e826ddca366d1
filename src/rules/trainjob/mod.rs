//! Rules for Kubeflow Trainer: what its webhook refuses, and what its merge does that the user did not mean.
//!
//! The JobSet that results is judged by the JobSet, Job and Pod rules, like any other.

mod blocks;
mod examples;
mod gang;
mod initializers;
mod mpi;
mod network;
mod patches;
mod processes;
mod reference;
mod runtime;
mod torchtune;
mod variables;

use super::Certainty;
use crate::model::kinds::{Container, JobSet, TrainJobSpec, TrainerSpec, TrainingRuntimeSpec};
use crate::rules::prelude::*;
use crate::workload::trainer::{Framework, NODE, Runtime, STEP_LABEL, Step, Training};

const REFUSED: &str = "Trainer's webhook refuses the TrainJob";
const NO_JOBSET: &str = "Trainer can never create the JobSet";

/// A TrainJob, whether or not its runtime is known.
struct TrainJob<'a> {
    workload: &'a Workload<'a>,
    spec: TrainJobSpec<'a>,
    runtime: Runtime<'a>,
}

/// A runtime, and the JobSet that Trainer builds from it.
struct Merged<'a> {
    workload: &'a Workload<'a>,
    /// The TrainJob's spec. It is unset when a runtime is checked on its own.
    job: TrainJobSpec<'a>,
    trainer: TrainerSpec<'a>,
    runtime: TrainingRuntimeSpec<'a>,
    framework: Option<Framework>,
    jobset: JobSet<'a>,
    processes_per_node: Option<i64>,
}

subject!(TrainJob, Merged);

/// Runs the rules that need no runtime.
pub fn check_job(workload: &Workload<'_>, report: &mut Report<'_>) {
    if let Some(Training { job, runtime, .. }) = workload.training {
        report.examine(&TrainJob { workload, spec: job, runtime });
    }
}

/// Runs the rules about the merge, and those about the JobSet that results.
pub fn check_jobset(workload: &Workload<'_>, report: &mut Report<'_>) {
    report.at_most(certainty_of_merge(workload, report.target()), |report| {
        check_merge(workload, report);
        super::jobset::check(workload, report);
    });
}

fn check_merge(workload: &Workload<'_>, report: &mut Report<'_>) {
    if let Some(Training { job, runtime: Runtime::Known(runtime), processes_per_node }) = workload.training
        && let Some(jobset) = workload.jobset
    {
        let framework = Framework::of(runtime.ml_policy());
        let merged = Merged { workload, job, trainer: job.trainer(), runtime, framework, jobset, processes_per_node };
        report.examine(&merged);
        mpi::check(&merged, report);
    }
}

/// How certain it is that Trainer builds the same JobSet that anteroom derived from the workload.
fn certainty_of_merge(workload: &Workload<'_>, target: &Target) -> Certainty {
    if target.is_unknown(Operator::Trainer) {
        Certainty::OnKnownReleases(Operator::Trainer)
    } else if workload.old::<Opaque>().is_some() {
        // Trainer copies the runtime when it first sees a TrainJob, and goes on using the copy.
        Certainty::Conditional("unless the runtime was different when the TrainJob was created")
    } else {
        Certainty::Certain
    }
}

impl<'a> Merged<'a> {
    fn has_job(&self) -> bool {
        self.job.is_set()
    }

    fn group(&self, name: &str) -> Option<&'a PodGroup<'a>> {
        self.workload.groups.iter().find(|group| group.name == name)
    }

    /// The first group that has the label of `step`.
    fn group_of(&self, step: Step) -> Option<&'a PodGroup<'a>> {
        self.workload.groups.iter().find(|group| step_of(group) == Some(step))
    }

    /// The container to which the TrainJob's `trainer` block applies, and its group.
    fn trainer_container(&self) -> Option<(&'a PodGroup<'a>, Container<'a>)> {
        let group = self.group_of(Step::Trainer)?;
        Some((group, container(group, NODE)?))
    }
}

fn step_of(group: &PodGroup<'_>) -> Option<Step> {
    Step::from_label(group.jobs?.metadata().labels().at(STEP_LABEL).as_str())
}

/// The regular container of that name.
fn container<'a>(group: &PodGroup<'a>, name: &str) -> Option<Container<'a>> {
    group.spec.containers().iter().find(|container| container.name() == name)
}

fn has_variable(container: Container<'_>, name: &str) -> bool {
    container.env().iter().any(|variable| variable.name() == name)
}

fn command_line(container: Container<'_>) -> impl Iterator<Item = Text<'_>> + Clone {
    container.command().iter().chain(container.args())
}

/// Whether one of `parts` occurs anywhere in the container's command line.
fn command_mentions(container: Container<'_>, parts: &[&str]) -> bool {
    command_line(container).any(|word| parts.iter().any(|part| word.as_str().contains(part)))
}
