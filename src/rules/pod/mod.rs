//! What the API server demands of a Pod. These rules serve every kind.

mod affinity;
pub mod checks;
mod containers;
mod device_claims;
mod dns;
mod downward;
mod env;
pub(super) mod footprint;
mod metadata;
mod mounts;
mod pod_resources;
mod ports;
mod probes;
mod resources;
mod restart;
mod scheduling;
mod security;
#[cfg(test)]
mod tests;
mod volume_drivers;
mod volume_files;
mod volumes;
mod walk;
mod windows;

use std::fmt::Display;

use crate::model::kinds::{Container, PodSpec, PodTemplateSpec};
use crate::rules::prelude::*;
pub use walk::check;

/// What follows from nearly every fault of a template, whether the API server refuses the Pods or their Job.
pub(super) const NO_POD: &str = "no Pod can be created";
/// A container's name follows it.
pub(super) const APP_ARMOR_ANNOTATION: &str = "container.apparmor.security.beta.kubernetes.io/";

/// The Pods that an operator will make from one template.
#[derive(Clone)]
pub struct Pod<'a> {
    pub template: PodTemplateSpec<'a>,
    pub spec: PodSpec<'a>,
    pub creator: Creator,
    /// The fewest that exist at once while the workload runs. It is 0 for a group that may stay empty.
    pub count: i64,
    /// Volumes that the operator adds unless the template has them, so that mounts may name them.
    pub added_volumes: Vec<&'a str>,
    pub added_containers: Vec<AddedContainer<'a>>,
    /// Label keys whose value in the template the operator overwrites, so that it cannot be wrong.
    pub overwritten_labels: Vec<&'a str>,
    /// The operator sets `restartPolicy`, whatever the template says.
    pub restart_policy_overwritten: bool,
    /// The first container's image is filled in if it is empty.
    pub image_defaulted: bool,
}

/// Who makes the Pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Creator {
    /// A Job, whose template the API server checks before any Pod webhook could repair it.
    Job,
    /// KubeRay, directly.
    Ray,
}

/// A container that the operator adds.
#[derive(Clone, Copy)]
pub struct AddedContainer<'a> {
    pub name: &'static str,
    pub is_init: bool,
    /// The user's options for it, such as `autoscalerOptions`, which share their keys with a container. They need no
    /// name or image, and their mounts are for the caller to resolve.
    pub options: Option<Container<'a>>,
}

subject!(Pod);

impl<'a> Pod<'a> {
    pub fn new(template: PodTemplateSpec<'a>, creator: Creator, count: i64) -> Self {
        Self {
            template,
            spec: template.spec(),
            creator,
            count,
            added_volumes: Vec::new(),
            added_containers: Vec::new(),
            overwritten_labels: Vec::new(),
            restart_policy_overwritten: false,
            image_defaulted: false,
        }
    }

    /// The template's volumes, then the operator's.
    pub fn volume_names(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.spec.volumes().iter().map(|volume| volume.name().as_str()).chain(self.added_volumes.iter().copied())
    }

    /// The user's init containers, then the regular ones.
    pub fn containers(&self) -> impl Iterator<Item = Container<'a>> + Clone + use<'a> {
        self.spec.init_containers().iter().chain(self.spec.containers())
    }

    /// Whether the template is validated as it stands. If not, a Pod webhook or a LimitRange may complete it first.
    fn is_final(&self) -> bool {
        self.creator == Creator::Job
    }
}

/// `serviceAccountName`, or else its deprecated alias.
pub(super) fn service_account(spec: PodSpec<'_>) -> Text<'_> {
    if spec.service_account_name().is_empty() { spec.service_account() } else { spec.service_account_name() }
}

/// Reports a fault that `repair` would mend, if the cluster has it and gets to see the Pod before it is validated.
fn repairable<'d>(
    is_final: bool,
    field: impl Field<'d>,
    problem: impl Display,
    repair: &str,
    hint: impl Display,
    report: &mut Report<'_>,
) {
    if is_final {
        report.fault(field, format_args!("{problem}, so {NO_POD}"), hint);
    } else {
        report.doubt(field, format_args!("{problem}, so {NO_POD} unless {repair}"), hint);
    }
}
