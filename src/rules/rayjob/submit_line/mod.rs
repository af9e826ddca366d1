//! In `K8sJobMode` and `SidecarMode` KubeRay pastes a job into a line of bash: the entrypoint bare, the rest in double quotes.

mod entrypoint;
mod head;
mod quoted_values;

use std::collections::BTreeSet;

use super::{Job, Mode};
use crate::rules::prelude::*;
use crate::workload::Role;
use crate::workload::environment::{Environment, is_of_a_service};
use crate::workload::expansion::{UNKNOWN_TEXT, expand};
use crate::workload::ray_release::RayRelease;

/// The variables that KubeRay or bash gives every submitter.
const ALWAYS_SET: &[&str] = &["PYTHONUNBUFFERED", "RANDOM", "RAY_DASHBOARD_ADDRESS", "RAY_JOB_SUBMISSION_ID"];
/// The variables that KubeRay adds to the submitter if the cluster uses token authentication.
const SET_FOR_TOKENS: &[&str] = &["RAY_AUTH_MODE", "RAY_AUTH_TOKEN", "RAY_ENABLE_K8S_TOKEN_AUTH"];
/// The variables that the image or bash sets in both the submitter and the head. The job may still set its own values.
const SET_IN_BOTH: &[&str] = &[
    "BASHPID",
    "CUDA_VERSION",
    "EPOCHREALTIME",
    "EPOCHSECONDS",
    "EUID",
    "HOME",
    "HOSTNAME",
    "LANG",
    "LC_ALL",
    "LD_LIBRARY_PATH",
    "OSTYPE",
    "PATH",
    "PWD",
    "PYTHONPATH",
    "SECONDS",
    "SHELL",
    "SRANDOM",
    "TZ",
    "UID",
    "USER",
];

/// The submitter of a job that KubeRay submits through bash.
pub struct Submitter<'a> {
    job: &'a Job<'a>,
    /// The environment of the user's submitter container, or `None` for KubeRay's built-in container.
    environment: Option<Environment<'a>>,
    release: RayRelease,
}

subject!(Submitter);

impl<'a> Submitter<'a> {
    pub fn of(job: &'a Job<'a>) -> Option<Self> {
        if job.mode == Some(Mode::Http) || !job.is_submitted_from_spec() {
            return None;
        }
        let group = job.workload.groups.last().filter(|group| group.role == Role::Submitter);
        let own = group.and_then(|group| Some((group, group.spec.containers().first()?)));
        let cluster = job.workload.ray_cluster.as_ref();
        let release = match (own, cluster) {
            (Some((_, container)), _) => {
                RayRelease::of(container.image().as_str(), job.spec.ray_cluster_spec().ray_version().as_str())
            }
            (None, Some(cluster)) => cluster.release(&cluster.head),
            (None, None) => RayRelease::Unknown,
        };
        let environment = own.map(|(group, container)| Environment::of(job.workload, group, container));
        Some(Self { job, environment, release })
    }

    fn has_variable(&self, name: &str) -> bool {
        let is_own = |environment: &Environment| environment.get(name).is_some() || environment.may_precede(name);
        ALWAYS_SET.contains(&name)
            || is_of_a_service(name)
            || (SET_FOR_TOKENS.contains(&name) && self.may_use_tokens())
            || self.environment.as_ref().is_some_and(is_own)
    }

    fn may_use_tokens(&self) -> bool {
        self.job.selects_cluster || self.job.spec.ray_cluster_spec().auth_options().mode() == "token"
    }

    /// Whether one of the variables `names`, which `script` reads, is meant for the job or is certain to be missing.
    fn lacks_any(&self, names: &BTreeSet<String>, script: &str) -> bool {
        let mut missing = names.iter().map(String::as_str).filter(|name| !self.has_variable(name)).peekable();
        if missing.peek().is_none() {
            return false;
        }
        let of_the_job = self.variables_of_the_job();
        let with_default: BTreeSet<_> = script.split("${").filter_map(|rest| Some(rest.split_once(":-")?.0)).collect();
        missing.any(|name| {
            let may_do_without = SET_IN_BOTH.contains(&name) || with_default.contains(name);
            of_the_job.contains(name) || (self.release.is_certain() && !may_do_without)
        })
    }

    /// The variables of the head, and every word of the runtime env.
    fn variables_of_the_job(&self) -> BTreeSet<&'a str> {
        let spec = self.job.spec;
        let runtime_env = spec.runtime_env_yaml().as_str();
        let mut names: BTreeSet<_> =
            runtime_env.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
        if let Some(head) = spec.ray_cluster_spec().head_group_spec().template().spec().containers().first() {
            names.extend(head.env().iter().map(|variable| variable.name().as_str()));
        }
        names
    }

    /// Returns `text` after the kubelet has expanded its `$(NAME)` references.
    fn expand(&self, text: &str) -> String {
        expand(text, |name| self.has_variable(name).then_some(UNKNOWN_TEXT)).with_gaps().to_owned()
    }
}
