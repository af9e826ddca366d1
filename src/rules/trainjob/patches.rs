//! A TrainJob's `runtimePatches`.

use super::examples::{SPEC, TORCH};
use super::{Merged, NO_JOBSET, REFUSED, TrainJob};
use crate::model::kinds;
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::workload::trainer::Step;

rule! {
    /// A patch's `manager` is not a domain followed by a path.
    Deny "trainjob/patch-manager",
    checks: [TrainJob => manager],
    example: SPEC.bad("runtimePatches: [{manager: example.com}]").good("runtimePatches: [{manager: example.com/me}]")
        .finds(".runtimePatches[0].manager"),
}

fn manager(job: &TrainJob, report: &mut Report) {
    for manager in job.spec.runtime_patches().iter().map(|patch| patch.manager()) {
        report.require_format(manager, "the manager", manager.as_str(), Format::DomainPath, REFUSED);
    }
}

rule! {
    /// A patch sets variables in the trainer's or an initializer's container.
    ///
    /// Those have an `env` of their own in the TrainJob.
    Deny "trainjob/patch-env",
    checks: [TrainJob => env],
    example: SPEC.bad("
        runtimePatches:
          - manager: example.com/me
            trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: {
              containers: [{name: node, env: [{name: EPOCHS, value: '3'}]}]}}}}}]}}}")
        .good("trainer: {env: [{name: EPOCHS, value: '3'}]}")
        .finds(".runtimePatches[0].trainingRuntimeSpec.template.spec.replicatedJobs[0].template.spec.template.spec.containers[0].env"),
}

fn env(job: &TrainJob, report: &mut Report) {
    let jobs = job.spec.runtime_patches().iter().flat_map(|patch| patch.jobs());
    for container in jobs.flat_map(|job| job.pod().containers()).filter(|container| !container.env().is_empty()) {
        let own_field = match Step::ALL.into_iter().find(|step| container.name() == step.container()) {
            Some(Step::Trainer) => "spec.trainer.env",
            Some(Step::Dataset) => "spec.initializer.dataset.env",
            Some(Step::Model) => "spec.initializer.model.env",
            None => continue,
        };
        let message = format_args!("a patch cannot set variables in the container {}, so {REFUSED}", container.name());
        report.problem(container.env(), message, format_args!("move them to {own_field}"));
    }
}

rule! {
    /// An update changes `runtimePatches` while the TrainJob is running.
    Deny "trainjob/patch-while-running",
    checks: [TrainJob => while_running],
    example: SPEC.old("suspend: false")
        .bad("runtimePatches: [{manager: example.com/me}]")
        .good("{suspend: true, runtimePatches: [{manager: example.com/me}]}")
        .finds(".runtimePatches"),
}

fn while_running(job: &TrainJob, report: &mut Report) {
    let Some(old) = job.workload.old().map(kinds::TrainJob::spec) else { return };
    if old.suspend().is_true() || job.spec.suspend().is_true() {
        return;
    }
    // Trainer's mutating webhook restores the time of a patch that is otherwise unchanged.
    let patches = job.spec.runtime_patches();
    if !equality::differences(old.runtime_patches(), patches, |field| field.key() == "time").is_empty() {
        let message =
            "patches can change only while the TrainJob is suspended, so Trainer's webhook refuses the update";
        report.problem(patches, message, "set spec.suspend to true, and change them once its Pods have stopped");
    }
}

rule! {
    /// A patch names a replicated job or a container that the runtime does not have.
    ///
    /// Trainer admits the TrainJob and adds a job without containers, or a container without an image. The JobSet or
    /// its Job is then refused, and only an event says so.
    Deny "trainjob/patch-target",
    checks: [Merged => target],
    example: SPEC.facts(TORCH).bad("
        runtimePatches:
          - manager: example.com/me
            trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: nodes}]}}}")
        .good("
        runtimePatches:
          - manager: example.com/me
            trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node}]}}}")
        .finds(".runtimePatches[0].trainingRuntimeSpec.template.spec.replicatedJobs[0].name"),
}

fn target(merged: &Merged, report: &mut Report) {
    if merged.job.runtime_patches().is_empty() {
        return;
    }
    for group in &merged.workload.groups {
        let Some(jobs) = group.jobs else { continue };
        // What a patch adds is a placeholder. It can run only if `spec.trainer` happens to give it an image.
        let mut without_image = group.written_containers().filter(|container| container.image().is_empty());
        if !jobs.entry.node().is_placeholder() {
            for container in without_image.filter(|container| container.node().is_placeholder()) {
                unknown_container(group, container, report);
            }
        } else if group.spec.containers().is_empty() || without_image.next().is_some() {
            let name = jobs.entry.name();
            let own_names = merged.runtime.template().spec().replicated_jobs().iter().map(|job| job.name().as_str());
            let message = format_args!("the runtime has no replicated job {name}, so Trainer adds one that cannot run");
            report.problem(name, message, pick_value(name.as_str(), own_names));
        }
    }
}

fn unknown_container(group: &PodGroup, added: kinds::Container, report: &mut Report) {
    let name = added.name();
    let Some(list) = added.node().parent() else { return };
    let is_own = |container: &kinds::Container| !container.node().is_placeholder();
    let namesake = group.written_containers().filter(is_own).find(|own| own.name() == name.as_str());
    let hint = match namesake.and_then(|own| own.node().parent()) {
        Some(own_list) => format!("move this entry to {}, where the runtime has it", own_list.key()).no_fix(),
        None => {
            let own = List::<kinds::Container>::view(list).iter().filter(is_own);
            let names: Vec<_> = own.map(|container| container.name().as_str()).collect();
            if names.is_empty() {
                "remove this entry; only the runtime can add a container".no_fix()
            } else {
                pick_value(name.as_str(), names)
            }
        }
    };
    let message = format_args!(
        "the runtime's job {} has no {name} in its {}, so Trainer adds a container without an image, and no Job can be made",
        quoted(group.name),
        list.key()
    );
    report.problem(name, message, hint);
}

rule! {
    /// A label or an annotation for the JobSet is invalid.
    ///
    /// The JobSet gets those of the runtime's `template.metadata` and of the patches, and none of the TrainJob's own.
    Deny "trainjob/jobset-metadata",
    checks: [Workload => jobset_metadata],
    example: SPEC.bad("
        runtimePatches:
          - {manager: example.com/me, trainingRuntimeSpec: {template: {metadata: {labels: {team: ML research}}}}}")
        .good("
        runtimePatches:
          - {manager: example.com/me, trainingRuntimeSpec: {template: {metadata: {labels: {team: ml-research}}}}}")
        .finds(".runtimePatches[0].trainingRuntimeSpec.template.metadata.labels[team]"),
}

fn jobset_metadata(workload: &Workload, report: &mut Report) {
    if let (Some(_), Some(jobset)) = (workload.training, workload.jobset) {
        checks::labels(jobset.metadata().labels(), NO_JOBSET, report);
        checks::annotations(jobset.metadata().annotations(), NO_JOBSET, report);
    }
}
