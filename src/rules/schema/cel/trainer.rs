//! The validation expressions of Kubeflow Trainer's CRDs.

use std::collections::HashMap;

use super::unchanged;
use crate::model::kinds::{PodSpecPatch, TrainJob, TrainJobSpec, TrainingRuntimeSpec};
use crate::rules::prelude::*;
use crate::workload::trainer::{Framework, NODE, Step};

const MANAGERS: [&str; 2] = ["trainer.kubeflow.org/trainjob-controller", "kueue.x-k8s.io/multikueue"];
const REFUSED: &str = "the API server rejects the object";

pub(super) struct TrainJobWrite<'a> {
    pub workload: &'a Workload<'a>,
    pub new: TrainJob<'a>,
    pub old: Option<TrainJob<'a>>,
}

pub(super) struct RuntimeWrite<'a>(pub TrainingRuntimeSpec<'a>);

subject!(TrainJobWrite, RuntimeWrite);

pub(super) fn job_constraints(write: &TrainJobWrite<'_>, report: &mut Report<'_>) {
    let metadata = write.new.metadata();
    let name_field = if metadata.name().is_empty() { metadata.generate_name() } else { metadata.name() };
    // `schema/invalid-metadata` reports a name that no object can have.
    if Format::Subdomain.accepts(&write.workload.name) {
        report.require_format(name_field, "the name", &write.workload.name, Format::LetterLabel, REFUSED);
    }

    let spec = write.new.spec();
    if let Some(manager) = spec.managed_by().get().filter(|manager| !MANAGERS.contains(manager)) {
        let message = format_args!("the API server does not accept {} as managedBy", spec.managed_by());
        report.problem(spec.managed_by(), message, pick_value(manager, MANAGERS));
    }
    for uri in Step::INITIALIZERS.into_iter().filter_map(|step| Some(step.initializer(spec)?.storage_uri())) {
        if uri.non_empty().is_some_and(|uri| !has_scheme(uri)) {
            let message = format_args!("the URI has no scheme, or nothing after it, so {REFUSED}");
            report.problem(uri, message, "write one such as hf://owner/name or s3://bucket/path");
        }
    }
}

fn has_scheme(uri: &str) -> bool {
    let Some((scheme, rest)) = uri.split_once("://") else { return false };
    scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|character| character.is_ascii_alphanumeric() || "+.-".contains(character))
        && !rest.is_empty()
        && !rest.contains('\n')
}

pub(super) fn runtime_constraints(&RuntimeWrite(spec): &RuntimeWrite<'_>, report: &mut Report<'_>) {
    for block in [spec.node(), spec.template().node()].map(Opaque::view) {
        if block.is_set() && block.node().children().len() == 0 {
            report.problem(block, format_args!("this is empty, so {REFUSED}"), "write the template of a JobSet");
        }
    }
    let policy = spec.ml_policy();
    for framework in Framework::ALL.into_iter().filter(|framework| framework.is_set_in(policy)).skip(1) {
        let message = format_args!("mlPolicy sets up more than one framework, so {REFUSED}");
        report.problem(Opaque::view(framework.field(policy)), message, "keep one");
    }
    let processes = policy.flux().num_proc_per_node();
    if processes.or(1) < 1 {
        report.problem(processes, format_args!("Flux needs a process, so {REFUSED}"), "make it at least 1");
    }
    for name in policy.torch().env_injection().targets().iter().flat_map(|target| target.container_names()) {
        if name == NODE {
            let message =
                format_args!("the container \"node\" gets the variables anyway and cannot be listed, so {REFUSED}");
            report.problem(name, message, "remove it");
        }
    }
}

pub(super) fn job_immutable(write: &TrainJobWrite<'_>, report: &mut Report<'_>) {
    let Some(old) = write.old.map(TrainJob::spec) else { return };
    let new = write.new.spec();
    unchanged(old.runtime_ref(), new.runtime_ref(), report);
    unchanged(old.trainer(), new.trainer(), report);
    unchanged(old.initializer(), new.initializer(), report);
    unchanged(old.managed_by(), new.managed_by(), report);
    unchanged(old.active_deadline_seconds(), new.active_deadline_seconds(), report);

    let old_pods: HashMap<_, _> = patched_pods(old).collect();
    for (key, new) in patched_pods(new) {
        let Some(old) = old_pods.get(&key) else { continue };
        unchanged(old.service_account_name(), new.service_account_name(), report);
        unchanged(old.volumes(), new.volumes(), report);
        unchanged(old.init_containers(), new.init_containers(), report);
        unchanged(old.containers(), new.containers(), report);
        unchanged(old.image_pull_secrets(), new.image_pull_secrets(), report);
        unchanged(old.security_context(), new.security_context(), report);
        unchanged(old.termination_grace_period_seconds(), new.termination_grace_period_seconds(), report);
    }
}

/// Returns each Pod spec patch, keyed by the patch's manager and the replicated job's name.
fn patched_pods(job: TrainJobSpec<'_>) -> impl Iterator<Item = ((&str, &str), PodSpecPatch<'_>)> {
    let patches = job.runtime_patches().iter();
    patches.flat_map(|patch| {
        patch.jobs().iter().map(move |job| ((patch.manager().as_str(), job.name().as_str()), job.pod()))
    })
}
