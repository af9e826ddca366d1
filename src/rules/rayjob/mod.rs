//! Rules for a RayJob, and for the one that a RayCronJob has as its template.

mod deletion;
mod lifecycle;
mod names;
mod selector;
mod submission;
mod submitter;

use super::pod::Pod;
use super::ray::check_cluster;
use super::ray::cluster::Cluster;
use super::ray::yaml_text::YamlText;
use crate::model::kinds::{RayJob, RayJobSpec};
use crate::model::target::kuberay;
use crate::rules::prelude::*;

pub struct Job<'a> {
    workload: &'a Workload<'a>,
    spec: RayJobSpec<'a>,
    /// `None` for a `submissionMode` that KubeRay does not know.
    mode: Option<Mode>,
    /// It runs on an existing cluster.
    selects_cluster: bool,
    shuts_down: bool,
}

/// A RayJob's `runtimeEnvYAML`.
pub struct RuntimeEnv<'a>(YamlText<'a>);

/// An update of a RayJob.
pub struct Update<'a> {
    old: RayJob<'a>,
    new: RayJob<'a>,
}

subject!(Job, RuntimeEnv, Update);

/// Who hands the job to Ray.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    K8sJob,
    Http,
    Interactive,
    Sidecar,
}

impl Mode {
    fn of(spec: RayJobSpec, target: &Target) -> Option<Self> {
        match spec.submission_mode().as_str() {
            "" | "K8sJobMode" => Some(Self::K8sJob),
            "HTTPMode" => Some(Self::Http),
            "InteractiveMode" => Some(Self::Interactive),
            "SidecarMode" if target.has(kuberay(1, 5)) => Some(Self::Sidecar),
            _ => None,
        }
    }
}

const SPEC: Example = Example::at(example::RAY_JOB_SPEC);
const ON_EXISTING_CLUSTER: &str = "spec: {rayClusterSpec: null, clusterSelector: {ray.io/cluster: shared}}";

/// Checks a RayJob's spec, and returns the Pods that KubeRay will make for it.
pub fn check<'a>(workload: &Workload<'a>, spec: RayJobSpec<'a>, report: &mut Report<'_>) -> Vec<Pod<'a>> {
    let (mode, selects_cluster) = (Mode::of(spec, report.target()), !spec.cluster_selector().is_empty());
    let job = Job { workload, spec, mode, selects_cluster, shuts_down: spec.shutdown_after_job_finishes().is_true() };
    report.examine(&job);
    if let Some(deletion) = deletion::Deletion::of(&job, report.target()) {
        report.examine(&deletion);
    }
    if !spec.runtime_env_yaml().is_empty() {
        report.examine(&RuntimeEnv(YamlText::parse(spec.runtime_env_yaml())));
    }
    if let Some(old) = workload.old().filter(|_| workload.kind == Kind::RayJob) {
        report.examine(&Update { old, new: workload.object() });
    }

    let mut pods = Vec::new();
    if let Some(embedded) = spec.ray_cluster_spec().if_set() {
        let mut cluster = Cluster::new(workload, embedded, report.target());
        cluster.is_created = !selects_cluster;
        cluster.hosts_submitter = mode == Some(Mode::Sidecar);
        pods = check_cluster(&cluster, report);
    }
    if mode == Some(Mode::K8sJob) {
        pods.extend(submitter::pod(spec));
    }
    pods
}
