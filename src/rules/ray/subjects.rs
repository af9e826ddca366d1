//! What most of this family's checks look at.

use crate::model::kinds::{Container, EnvVar, WorkerGroupSpec};
use crate::rules::prelude::*;
use crate::workload::environment::variables_named;
use crate::workload::ray::{Cluster, Group, StartCommand};

/// The head or a worker group.
pub struct AnyGroup<'a> {
    pub cluster: &'a Cluster<'a>,
    pub group: &'a Group<'a>,
}

pub struct Worker<'a> {
    pub cluster: &'a Cluster<'a>,
    pub spec: WorkerGroupSpec<'a>,
    pub min: i64,
    pub max: i64,
}

/// The head or a worker group, if KubeRay will build Pods from it.
pub struct RayNode<'a> {
    pub workload: &'a Workload<'a>,
    pub cluster: &'a Cluster<'a>,
    pub group: &'a Group<'a>,
    pub pod: &'a PodGroup<'a>,
    pub ray: Container<'a>,
}

subject!(Cluster, AnyGroup, Worker, RayNode);

impl<'a> RayNode<'a> {
    /// The variable of the Ray container that counts, as it is written.
    pub fn variable(&self, name: &str) -> Option<EnvVar<'a>> {
        variables_named(self.ray.env(), &[name]).last()
    }

    /// The container's limit, unless it is malformed or 0, which stands for none.
    pub fn limit(&self, resource: &str) -> Option<Quantity> {
        self.ray.resources().limits().get(resource)?.get().filter(|limit| limit.is_positive())
    }

    pub fn has_default_probe(&self) -> bool {
        !self.ray.liveness_probe().is_set() || !self.ray.readiness_probe().is_set()
    }

    pub fn start_command(&self) -> StartCommand {
        self.cluster.start_command(self.group)
    }
}
