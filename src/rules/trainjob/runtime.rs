//! What Trainer asks of a runtime's replicated jobs.

use super::examples::{RUNTIME_CONTAINER, RUNTIME_JOB, RUNTIME_SPEC};
use super::{Merged, step_of};
use crate::model::kinds::ReplicatedJob;
use crate::rules::prelude::*;
use crate::workload::trainer::{
    FLUX_INSTALLER, Framework, MAX_INJECTED_CONTAINERS, MAX_INJECTION_TARGETS, NODE, STEP_LABEL, Step,
};

const RUNTIME_REFUSED: &str = "Trainer's webhook refuses the runtime";
const JOBS_REFUSED: &str = "Trainer's webhook refuses every TrainJob with this runtime";

/// Returns the replicated jobs that have a step label, if a runtime is checked on its own. The runtime of a TrainJob
/// has already passed Trainer's webhook.
fn steps_of_new_runtime<'a>(merged: &Merged<'a>) -> Vec<(Step, ReplicatedJob<'a>)> {
    if merged.has_job() {
        return Vec::new();
    }
    let step = |job: ReplicatedJob| Step::from_label(job.template().metadata().labels().at(STEP_LABEL).as_str());
    merged.runtime.template().spec().replicated_jobs().iter().filter_map(|job| Some((step(job)?, job))).collect()
}

rule! {
    /// A runtime's trainer or initializer job has `replicas` other than 1.
    Deny "trainjob/step-replicas",
    checks: [Merged => replicas],
    example: RUNTIME_JOB.bad("replicas: 2").good("replicas: 1").finds(".replicas"),
}

fn replicas(merged: &Merged, report: &mut Report) {
    for (step, job) in steps_of_new_runtime(merged) {
        if job.replicas().or(1) != 1 {
            let message = format_args!("the {} step must have 1 replica, so {RUNTIME_REFUSED}", step.label());
            report.problem(job.replicas(), message, "write 1; numNodes sets the number of the trainer's Pods");
        }
    }
}

rule! {
    /// A runtime's trainer or initializer job lacks the container that Trainer fills in.
    ///
    /// That is `node` for the trainer, and `dataset-initializer` or `model-initializer` for an initializer.
    Deny "trainjob/step-container",
    checks: [Merged => step_container],
    example: RUNTIME_CONTAINER.bad("name: trainer").good("name: node").finds(".name"),
}

fn step_container(merged: &Merged, report: &mut Report) {
    for (step, job) in steps_of_new_runtime(merged) {
        let containers = job.template().spec().template().spec().containers();
        if let Some(first) = containers.first()
            && containers.iter().all(|container| container.name() != step.container())
        {
            let wanted = quoted(step.container());
            let message = format_args!("the {} step has no container {wanted}, so {RUNTIME_REFUSED}", step.label());
            report.problem(first.name(), message, format_args!("name the step's main container {wanted}"));
        }
    }
}

rule! {
    /// A runtime has the step label where Trainer does not read it, or with a value that it does not know.
    ///
    /// Trainer then ignores the `trainer` or `initializer` block of every TrainJob.
    Warn "trainjob/step-label",
    checks: [Merged => step_label],
    example: RUNTIME_JOB
        .bad("template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: traner}}}")
        .good("template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}}")
        .finds(".template.metadata.labels[trainer.kubeflow.org/trainjob-ancestor-step]"),
}

fn step_label(merged: &Merged, report: &mut Report) {
    // For a TrainJob, `trainjob/ignored` reports the block that has no effect.
    if merged.has_job() {
        return;
    }
    for group in merged.workload.groups.iter().filter(|group| step_of(group).is_none()) {
        let on_job = group.jobs.and_then(|jobs| jobs.metadata().labels().get(STEP_LABEL));
        if let Some(label) = on_job {
            if let Some(near) = closest(label.as_str(), Step::ALL.map(Step::label)) {
                let message = format_args!("Trainer knows no step {label}, so no TrainJob can change this job");
                report.problem(label, message, suggest_value(Some(near), ""));
            }
        } else if let Some(label) = group.template.metadata().labels().get(STEP_LABEL) {
            let message = "Trainer does not read this label from a Pod template, so no TrainJob can change this job";
            report.problem(label, message, "move it to the Job template's metadata, two levels up");
        }
    }
}

rule! {
    /// A runtime's job has `completions` that Trainer overwrites.
    ///
    /// Trainer sets both `parallelism` and `completions` of every job to its number of Pods.
    Warn "trainjob/completions-overwritten",
    checks: [Merged => completions],
    example: RUNTIME_JOB.given("spec: {mlPolicy: null}")
        .bad("template: {metadata: null, spec: {parallelism: 2, completions: 10}}")
        .good("template: {metadata: null, spec: {parallelism: 10, completions: 10}}")
        .finds(".template.spec.completions"),
}

fn completions(merged: &Merged, report: &mut Report) {
    for job in merged.runtime.template().spec().replicated_jobs() {
        let spec = job.template().spec();
        let parallelism = spec.parallelism().or(1).max(1);
        if spec.completions().or(parallelism) == parallelism {
            continue;
        }
        // The TrainJob is meant to set the trainer's count.
        if merged.group(job.name().as_str()).is_some_and(|group| step_of(group) != Some(Step::Trainer)) {
            let message =
                format_args!("Trainer overwrites the completions of job {} with its number of Pods", job.name());
            report.problem(spec.completions(), message, "in the runtime, set parallelism to the same number");
        }
    }
}

rule! {
    /// A runtime's `mlPolicy` does not fit its containers.
    ///
    /// Each target of torch's `envInjection` must exist. Under Flux, the name `flux-installer` is Trainer's own.
    Deny "trainjob/policy-container",
    checks: [Merged => injection_targets, Merged => flux_installer],
    example: RUNTIME_SPEC
        .bad("mlPolicy: {torch: {envInjection: {targets: [{jobName: node, containerNames: [preflight]}]}}}")
        .finds(".mlPolicy.torch.envInjection.targets[0].containerNames[0]"),
}

fn injection_targets(merged: &Merged, report: &mut Report) {
    for target in merged.runtime.ml_policy().torch().env_injection().targets().iter().take(MAX_INJECTION_TARGETS) {
        let group = merged.group(target.job_name().as_str());
        for name in target.container_names().iter().take(MAX_INJECTED_CONTAINERS) {
            if !group.is_some_and(|group| group.containers.iter().any(|container| name == container.name)) {
                let message = format_args!("no job {} has a container {name}, so {JOBS_REFUSED}", target.job_name());
                report.problem(name, message, "name a job and a container of the runtime, or remove this target");
            }
        }
    }
}

fn flux_installer(merged: &Merged, report: &mut Report) {
    if merged.framework != Some(Framework::Flux) {
        return;
    }
    let jobs = merged.runtime.template().spec().replicated_jobs().iter().filter(|job| job.name() == NODE);
    for container in jobs.flat_map(|job| job.template().spec().template().spec().init_containers()) {
        if container.name() == FLUX_INSTALLER {
            let message = format_args!("Trainer adds an init container of this name, so {JOBS_REFUSED}");
            report.problem(container.name(), message, "rename it in the runtime");
        }
    }
}
