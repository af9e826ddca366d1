//! The variables that a TrainJob sets.

use super::examples::{TORCH, TRAINER};
use super::{Merged, REFUSED, container};
use crate::model::kinds::EnvVar;
use crate::rules::prelude::*;
use crate::workload::trainer::{Framework, Step};

rule! {
    /// `trainer.env` sets a variable that Trainer reserves for the runtime's `mlPolicy`.
    Deny "trainjob/reserved-variable",
    checks: [Merged => reserved],
    example: TRAINER.facts(TORCH).bad("env: [{name: PET_NNODES, value: '4'}]").good("numNodes: 4").finds(".env[0].name"),
}

fn reserved(merged: &Merged, report: &mut Report) {
    // Under JAX, the TrainJob's variables replace Trainer's.
    let Some(framework) = merged.framework.filter(|framework| *framework != Framework::Jax) else { return };
    for name in merged.trainer.env().iter().map(EnvVar::name) {
        if !framework.variables().contains(&name.as_str()) {
            continue;
        }
        let hint = match name.as_str() {
            "PET_NNODES" | "DMLC_NUM_WORKER" => "remove it, and set trainer.numNodes",
            "PET_NPROC_PER_NODE" | "OMPI_MCA_orte_set_default_slots" => "remove it, and set trainer.numProcPerNode",
            _ => "remove it",
        };
        let message = format_args!("Trainer sets {name} itself under mlPolicy.{}, so {REFUSED}", framework.key());
        report.problem(name, message, hint);
    }
}

rule! {
    /// A variable of the TrainJob has a `fileKeyRef`.
    ///
    /// Trainer drops it when it copies the variable. That leaves an empty `valueFrom`, and the Job is refused.
    Deny "trainjob/file-variable",
    checks: [Merged => file_variable],
    example: TRAINER.facts(TORCH)
        .bad("env: [{name: RUN, valueFrom: {fileKeyRef: {volumeName: settings, path: env, key: RUN}}}]")
        .good("env: [{name: RUN, valueFrom: {configMapKeyRef: {name: settings, key: RUN}}}]")
        .finds(".env[0].valueFrom.fileKeyRef"),
}

fn file_variable(merged: &Merged, report: &mut Report) {
    for step in Step::ALL {
        let variables = match step.initializer(merged.job) {
            Some(initializer) => initializer.env(),
            None if step == Step::Trainer => merged.trainer.env(),
            None => continue,
        };
        for source in variables.iter().filter_map(|variable| variable.value_from().file_key_ref().if_set()) {
            if merged.group_of(step).is_some_and(|group| container(group, step.container()).is_some()) {
                let message =
                    "Trainer drops a fileKeyRef and leaves the variable without a source, so no Job can be made";
                report.problem(
                    source,
                    message,
                    "define this variable in the runtime, or take it from a ConfigMap or a Secret",
                );
            }
        }
    }
}
