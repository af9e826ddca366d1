//! What most of this family's checks look at.

use crate::model::kinds::{Container, WorkerGroupSpec};
use crate::rules::prelude::*;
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
    pub cluster: &'a Cluster<'a>,
    pub group: &'a Group<'a>,
    pub pod: &'a PodGroup<'a>,
    pub ray: Container<'a>,
}

subject!(Cluster, AnyGroup, Worker, RayNode);

impl RayNode<'_> {
    pub fn start_command(&self) -> StartCommand {
        self.cluster.start_command(self.group)
    }
}
