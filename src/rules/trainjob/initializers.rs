//! A TrainJob's `initializer` blocks.

use super::examples::{SPEC, TORCH};
use super::{Merged, REFUSED, TrainJob, container, has_variable};
use crate::rules::prelude::*;
use crate::workload::trainer::{INITIALIZER_VOLUME, STORAGE_URI, Step};

rule! {
    /// The TrainJob has an `initializer` block that its runtime cannot serve.
    ///
    /// A dataset needs a replicated job and a container that are both named `dataset-initializer`, with a mount of the
    /// volume `initializer`. A model needs the same, named `model-initializer`.
    Deny "trainjob/initializer-unsupported",
    checks: [Merged => unsupported],
    example: SPEC.facts(TORCH).bad("initializer: {dataset: {storageUri: 'hf://tatsu-lab/alpaca'}}")
        .finds(".initializer.dataset"),
}

fn unsupported(merged: &Merged, report: &mut Report) {
    for step in Step::INITIALIZERS {
        let Some(block) = step.initializer(merged.job) else { continue };
        let name = quoted(step.label());
        let lack = match merged.group(step.label()).map(|group| container(group, step.container())) {
            None => format!("replicated job {name}"),
            Some(None) => format!("container {name} in its job {name}"),
            Some(Some(container)) => {
                if container.volume_mounts().iter().any(|mount| mount.name() == INITIALIZER_VOLUME) {
                    continue;
                }
                format!("mount of a volume {} in its container {name}", quoted(INITIALIZER_VOLUME))
            }
        };
        let message = format_args!("the runtime has no {lack}, so {REFUSED}");
        report.problem(block, message, "use a runtime that has one, or remove this block");
    }
}

rule! {
    /// An initializer gets no `STORAGE_URI`, or another than the TrainJob's `storageUri`.
    ///
    /// Trainer turns `storageUri` into that variable, and then lets the block's `env` replace it.
    Warn "trainjob/storage-uri",
    checks: [TrainJob => replaced_uri, Merged => no_uri],
    example: SPEC
        .bad("initializer: {model: {storageUri: 'hf://org/new', env: [{name: STORAGE_URI, value: 'hf://org/old'}]}}")
        .good("initializer: {model: {storageUri: 'hf://org/new'}}")
        .finds(".initializer.model.env[0].name"),
}

fn replaced_uri(job: &TrainJob, report: &mut Report) {
    for block in Step::INITIALIZERS.into_iter().filter_map(|step| step.initializer(job.spec)) {
        let Some(uri) = block.storage_uri().non_empty() else { continue };
        for variable in block.env().iter().filter(|it| it.name() == STORAGE_URI && it.value() != uri) {
            let message = "this variable replaces storageUri, so that one is not downloaded";
            report.problem(variable.name(), message, "remove the variable, or remove storageUri");
        }
    }
}

fn no_uri(merged: &Merged, report: &mut Report) {
    if !merged.has_job() {
        return;
    }
    let initializers = merged.job.initializer();
    for (step, block) in [(Step::Dataset, initializers.dataset()), (Step::Model, initializers.model())] {
        let Some(container) = merged.group_of(step).and_then(|group| container(group, step.container())) else {
            continue;
        };
        // If the runtime sets its own command, that command may not need the storage URI.
        if container.command().is_empty() && container.env_from().is_empty() && !has_variable(container, STORAGE_URI) {
            let message =
                format_args!("the runtime's {} gets no {STORAGE_URI}, so it has nothing to download", step.label());
            let key = if step == Step::Dataset { "dataset" } else { "model" };
            report.problem(block.storage_uri(), message, format_args!("set spec.initializer.{key}.storageUri"));
        }
    }
}
