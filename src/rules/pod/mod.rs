//! What the API server demands of a Pod. These rules serve every kind.

use crate::model::kinds::{Container, PodSpec, PodTemplateSpec};
use crate::rules::prelude::*;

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
}

pub fn check(pod: &Pod<'_>, report: &mut Report<'_>) {
    report.examine(pod);
}
