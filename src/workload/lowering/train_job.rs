//! A TrainJob: the JobSet that Trainer builds from it and from its runtime.

use std::time::Duration;

use json_patch::{AddOperation, PatchOperation, ReplaceOperation};

use super::{Context, Lowered, jobset, merge};
use crate::facts::{CLUSTER_WIDE, RuntimeLookup};
use crate::model::document::{Draft, Referenced, ReferencedKind, Source};
use crate::model::kinds::{TrainJob, TrainingRuntime};
use crate::model::{Document, Field, Kind};
use crate::workload::Unknown;
use crate::workload::trainer::{Runtime, Training, runtime_kind};

const CONTROLLER: &str = "trainer.kubeflow.org/trainjob-controller";

pub(super) fn lower<'a>(job: TrainJob<'a>, context: Context<'_, 'a>) -> Lowered<'a> {
    let spec = job.spec();
    let mut lowered = match find_runtime(job, context) {
        Ok((kind, runtime)) => {
            let name = spec.runtime_ref().name().as_str();
            with_runtime(job, Referenced { kind: ReferencedKind::Runtime(kind), name, object: runtime.root() }, context)
        }
        Err(absence) => without_runtime(job, absence, context),
    };
    let own_deadline = spec.active_deadline_seconds().get().map(|seconds| Duration::from_secs(seconds.unsigned_abs()));
    lowered.deadline = own_deadline.into_iter().chain(lowered.deadline).min();
    lowered.is_suspended = spec.suspend().is_true();
    lowered.is_managed_elsewhere |= !matches!(spec.managed_by().as_str(), "" | CONTROLLER);
    lowered
}

fn find_runtime<'c>(job: TrainJob<'_>, context: Context<'c, '_>) -> Result<(Kind, Document<'c>), Runtime<'static>> {
    let reference = job.spec().runtime_ref();
    let (Some(kind), Some(facts)) = (runtime_kind(reference), context.facts) else { return Err(Runtime::Unknown) };
    // Manifests without a namespace all go to the same one, so `default` stands in for it.
    let namespace = if kind.is_namespaced() { context.namespace.unwrap_or("default") } else { CLUSTER_WIDE };
    match facts.runtimes.find(namespace, reference.name().as_str()) {
        RuntimeLookup::Found(text) => Ok((kind, Document::parse(text.json()).map_err(|_| Runtime::Unknown)?)),
        RuntimeLookup::Missing => Err(Runtime::Missing),
        RuntimeLookup::Unknown => Err(Runtime::Unknown),
    }
}

fn with_runtime<'a>(job: TrainJob<'a>, runtime: Referenced<'_>, context: Context<'_, 'a>) -> Lowered<'a> {
    let runtime_spec = TrainingRuntime::view(runtime.object).spec();
    let Some(mut merged) = merge::job_and_runtime(job, runtime_spec, context.name) else { return too_large(job) };
    for operation in context.jobset_patch {
        if let PatchOperation::Add(AddOperation { path, value })
        | PatchOperation::Replace(ReplaceOperation { path, value }) = operation
        {
            merged.jobset.add_at(path, Draft::from_json(value.clone(), Source::Placeholder));
        }
    }
    let built = job.node().build(&merged.jobset, Some(runtime));
    let runtime = built.referenced.map_or(Runtime::Unknown, |copy| Runtime::Known(TrainingRuntime::view(copy).spec()));
    Lowered {
        training: Some(Training { job: job.spec(), runtime, processes_per_node: merged.processes_per_node }),
        ..jobset::lower(Field::view(built.object))
    }
}

/// Lowers a TrainJob whose runtime is missing or unknown, using only what the TrainJob itself sets.
fn without_runtime<'a>(job: TrainJob<'a>, runtime: Runtime<'a>, context: Context<'_, 'a>) -> Lowered<'a> {
    let Some(jobset) = merge::job_alone(job, context.name) else { return too_large(job) };
    let mut lowered = jobset::lower(Field::view(job.node().build(&jobset, None).object));
    for group in &mut lowered.groups {
        group.unknown = Unknown { count: true, variables: true, volumes: true };
    }
    let training = Training { job: job.spec(), runtime, processes_per_node: None };
    Lowered { training: Some(training), is_partial: true, ..lowered }
}

fn too_large(job: TrainJob<'_>) -> Lowered<'_> {
    let training = Training { job: job.spec(), runtime: Runtime::TooLarge, processes_per_node: None };
    Lowered { training: Some(training), is_partial: true, ..Lowered::default() }
}
