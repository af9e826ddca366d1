//! A TrainJob's `runtimeRef`.

use super::examples::{SPEC, TORCH};
use super::{REFUSED, TrainJob};
use crate::facts::CLUSTER_WIDE;
use crate::rules::prelude::*;
use crate::workload::trainer::{MAX_MERGED_VALUES, Runtime, runtime_kind};

rule! {
    /// `runtimeRef` names a kind or an API group that is not one of Trainer's runtimes.
    Deny "trainjob/runtime-kind",
    checks: [TrainJob => kind],
    example: SPEC.bad("runtimeRef: {apiGroup: kubeflow.org}").good("runtimeRef: {apiGroup: trainer.kubeflow.org}")
        .finds(".runtimeRef.apiGroup"),
}

fn kind(job: &TrainJob, report: &mut Report) {
    let reference = job.spec.runtime_ref();
    let group = Kind::TrainJob.group();
    if reference.api_group().get().is_some_and(|written| written != group) {
        let message = format_args!("the API group {} has no runtimes, so {REFUSED}", reference.api_group());
        report.problem(reference.api_group(), message, write_value(Safety::Unsafe, group));
    } else if runtime_kind(reference).is_none() {
        let message = format_args!("{} is not a kind of runtime, so {REFUSED}", reference.kind());
        report.problem(
            reference.kind(),
            message,
            pick_value(reference.kind().as_str(), Kind::RUNTIMES.map(Kind::name)),
        );
    }
}

rule! {
    /// `runtimeRef` names a runtime that does not exist.
    ///
    /// Trainer's webhook refuses the TrainJob. This only warns, since the runtime may have been applied a moment ago.
    Warn "trainjob/runtime-missing",
    checks: [TrainJob => missing],
    example: SPEC.facts(TORCH).bad("runtimeRef: {name: troch}").good("runtimeRef: {name: torch}").finds(".runtimeRef.name"),
}

fn missing(job: &TrainJob, report: &mut Report) {
    let reference = job.spec.runtime_ref();
    let (Runtime::Missing, Some(kind)) = (job.runtime, runtime_kind(reference)) else { return };
    let name = reference.name();
    let runtimes = &report.facts().runtimes;
    let own_namespace = job.workload.namespace.unwrap_or("default");
    let (namespace, other_namespace, other_kind) = if kind.is_namespaced() {
        (own_namespace, CLUSTER_WIDE, Kind::ClusterTrainingRuntime)
    } else {
        (CLUSTER_WIDE, own_namespace, Kind::TrainingRuntime)
    };

    let hint = if runtimes.stored(other_namespace).get(other_namespace, name.as_str()).is_some() {
        format!("set runtimeRef.kind to {other_kind}, since there is one of this name").no_fix()
    } else {
        let names = runtimes.stored(namespace).each(namespace).map(|(name, _)| name);
        suggest_value(closest(name.as_str(), names), "create it first, or name one that exists")
    };
    let place =
        if kind.is_namespaced() { format!("namespace {}", quoted(namespace)) } else { "this cluster".to_owned() };
    report.problem(name, format_args!("{place} has no {kind} {name}, so {REFUSED}"), hint);
}

rule! {
    /// The TrainJob and its runtime are too large for anteroom to merge, so their Pods are not checked.
    ///
    /// The limit is 20,000 values in each of the two, and as many in what Trainer would repeat in every replicated job.
    /// Real ones have a few hundred.
    Warn "anteroom/too-large-to-merge",
    checks: [Workload => too_large],
}

fn too_large(workload: &Workload, report: &mut Report) {
    if workload.training.is_some_and(|training| matches!(training.runtime, Runtime::TooLarge)) {
        let message =
            format_args!("the merged JobSet could hold over {MAX_MERGED_VALUES} values, so its Pods were not checked");
        report.problem(workload.spec::<Opaque>(), message, "use fewer replicated jobs, patches or variables");
    }
}
