//! Rules for a RayJob, and for the one that a RayCronJob has as its template.

mod deletion;
mod entrypoint_resources;
mod lifecycle;
mod names;
mod placement;
mod runtime_env;
mod selector;
mod submission;
mod submit_line;
mod submitter;

use super::pod;
use crate::model::kinds::{RayJob, RayJobSpec};
use crate::rules::prelude::*;
use crate::workload::Role;
use crate::workload::ray::{self, Mode};

pub struct Job<'a> {
    workload: &'a Workload<'a>,
    spec: RayJobSpec<'a>,
    /// `None` for a `submissionMode` that KubeRay does not know.
    mode: Option<Mode>,
    /// Whether the job runs on an existing cluster, chosen by `clusterSelector`.
    selects_cluster: bool,
    shuts_down: bool,
}

/// An update of a RayJob.
pub struct Update<'a> {
    old: RayJob<'a>,
    new: RayJob<'a>,
}

subject!(Job, Update);

const SPEC: Example = Example::at(example::RAY_JOB_SPEC);
const ON_EXISTING_CLUSTER: &str = "spec: {rayClusterSpec: null, clusterSelector: {ray.io/cluster: shared}}";

/// Checks a RayJob's spec and its submitter, but not its cluster.
pub fn check(workload: &Workload<'_>, report: &mut Report<'_>) {
    let Some(ray::Job { spec, mode, selects_cluster }) = workload.ray_job else { return };
    let job = Job { workload, spec, mode, selects_cluster, shuts_down: spec.shutdown_after_job_finishes().is_true() };
    report.examine(&job);
    if let Some(submitter) = submit_line::Submitter::of(&job) {
        report.examine(&submitter);
    }
    if let Some(deletion) = deletion::Deletion::of(&job, report.target()) {
        report.examine(&deletion);
    }
    if let Some(environment) = runtime_env::RuntimeEnv::of(&job) {
        report.examine(&environment);
    }
    if workload.kind == Kind::RayJob
        && let Some(old) = workload.old()
    {
        report.examine(&Update { old, new: workload.object() });
    }
    let submitters = workload.groups.iter().filter(|group| group.role == Role::Submitter);
    submitters.filter(|group| !group.spec.containers().is_empty()).for_each(|group| pod::check(group, report));
}
