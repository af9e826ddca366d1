//! A container's variables and command line, as the kubelet will expand them.

use std::collections::BTreeMap;

use super::expansion::{Expanded, expand};
use super::{PodGroup, Role, Workload, jobset};
use crate::model::kinds::{Container, EnvVar};
use crate::model::{Field, List, Text, budget};

/// The longest value that is read through the downward API. A longer one counts as unknown, since many variables can
/// repeat the same annotation.
const MAX_DOWNWARD_BYTES: usize = 256;
/// The most labels or annotations that a `fieldRef` is looked up in. The search is linear, so with more than this the
/// value counts as unknown.
const MAX_SEARCHED: usize = 256;
const KUBERAY_PREFIXES: [&str; 4] = ["RAY_", "KUBERAY_", "FQ_RAY_", "REDIS_"];

pub struct Environment<'a> {
    /// The variables in the container's `env`, in the order in which they are written.
    pub variables: Vec<Variable<'a>>,
    /// `command`, then `args`. Without a `command`, the image's entrypoint comes first.
    pub command_line: Vec<Word<'a>>,
    /// For each name, the index in `variables` of its last definition.
    last: BTreeMap<&'a str, usize>,
    has_env_from: bool,
    role: Role,
}

pub struct Variable<'a> {
    pub written: EnvVar<'a>,
    pub value: Expanded<'a>,
}

pub struct Word<'a> {
    pub written: Text<'a>,
    pub value: Expanded<'a>,
}

impl<'a> Environment<'a> {
    pub fn of(workload: &Workload<'a>, group: &PodGroup<'a>, container: Container<'a>) -> Self {
        budget::for_one_review(|| Self::expand_all(workload, group, container))
    }

    fn expand_all(workload: &Workload<'a>, group: &PodGroup<'a>, container: Container<'a>) -> Self {
        let mut environment = Self {
            variables: Vec::new(),
            command_line: Vec::new(),
            last: BTreeMap::new(),
            has_env_from: !container.env_from().is_empty() || group.unknown.variables,
            role: group.role,
        };
        for written in container.env() {
            let value = match written.value_from().if_set() {
                Some(source) => downward(source.field_ref().field_path().as_str(), workload, group)
                    .filter(|value| value.with_gaps().len() <= MAX_DOWNWARD_BYTES)
                    .unwrap_or(Expanded::UNKNOWN),
                None => environment.expand(written.value(), Self::may_precede),
            };
            environment.last.insert(written.name().as_str(), environment.variables.len());
            environment.variables.push(Variable { written, value });
        }
        for written in container.command().iter().chain(container.args()) {
            let value = environment.expand(written, Self::may_have);
            environment.command_line.push(Word { written, value });
        }
        environment
    }

    /// The last variable in `env` with this name, which is the one that takes effect.
    pub fn get(&self, name: &str) -> Option<&Variable<'a>> {
        self.last.get(name).map(|index| &self.variables[*index])
    }

    /// Whether `envFrom` or a Service may define `name` ahead of the user's variables.
    pub fn may_precede(&self, name: &str) -> bool {
        (self.has_env_from || is_of_a_service(name)) && is_plain_name(name)
    }

    /// Whether the container may get the variable `name` even if `env` lacks it. Unlike `may_precede`, this includes
    /// the operator's variables, which come after the user's.
    pub fn may_have(&self, name: &str) -> bool {
        self.may_precede(name)
            || match self.role {
                Role::Job => name == "JOB_COMPLETION_INDEX",
                Role::Head | Role::Worker | Role::Submitter => {
                    KUBERAY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && is_plain_name(name)
                }
            }
    }

    fn expand(&self, text: Text<'a>, may_exist: fn(&Self, &str) -> bool) -> Expanded<'a> {
        let unknown = Expanded::UNKNOWN;
        expand(text.as_str(), |name| {
            let value = self.get(name).map(|variable| &variable.value);
            value.or(may_exist(self, name).then_some(&unknown)).map(Expanded::with_gaps)
        })
    }
}

/// Whether the kubelet may set a variable of this name for a Service.
pub fn is_of_a_service(name: &str) -> bool {
    name.contains("_SERVICE_") || (name.contains("_PORT") && name != "MASTER_PORT")
}

/// Whether `name` is a valid key of a ConfigMap or a Secret. Any other `$(...)`, such as `$((N * 2))`, is left for the
/// shell.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// The variables of `env` that have one of `names`, as they are written.
pub fn variables_named<'a>(env: List<'a, EnvVar<'a>>, names: &[&str]) -> impl Iterator<Item = EnvVar<'a>> {
    env.iter().filter(|variable| names.contains(&variable.name().as_str()))
}

/// The value of the `fieldRef` with this `path`, if it is known and is the same for all of the group's Pods.
fn downward<'a>(path: &str, workload: &Workload<'a>, group: &PodGroup<'a>) -> Option<Expanded<'a>> {
    if path == "metadata.namespace" {
        return workload.namespace.map(Expanded::literal);
    }
    let (map, key) = path.strip_suffix("']")?.split_once("['")?;
    let entry = group.jobs?.entry;
    let spec = workload.jobset?.spec();
    match key.strip_prefix("jobset.sigs.k8s.io/") {
        Some("jobset-name") => workload.given_name().map(Expanded::literal),
        Some("replicatedjob-name") => Some(Expanded::literal(group.name)),
        Some("replicatedjob-replicas") => Some(Expanded::literal(entry.replicas().or(1).to_string())),
        Some("coordinator") if spec.coordinator().is_set() => {
            Some(Expanded::literal(jobset::coordinator_address(workload.given_name()?, spec)))
        }
        Some(_) => None,
        None => {
            let metadata = group.template.metadata();
            let entries = if map == "metadata.labels" { metadata.labels() } else { metadata.annotations() };
            Some(entries).filter(|entries| entries.len() <= MAX_SEARCHED)?.get(key)?.get().map(Expanded::literal)
        }
    }
}
