//! What most of this family's checks look at.

use crate::model::kinds::{Container, EnvVar, WorkerGroupSpec};
use crate::rules::prelude::*;
use crate::workload::environment::variables_named;
use crate::workload::ray::{Cluster, Group, StartCommand};
use crate::workload::size::Phase;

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
    /// Returns the Ray container's variable `name` as it is written. If two variables have that name, the last one
    /// wins.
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

    /// Whether another container of the Pod may answer on `port` in Ray's place, as a proxy does.
    pub fn sidecar_may_listen_on(&self, port: i64) -> bool {
        // A dashboard on loopback can be reached only through a sidecar, whose port may be in a file.
        let hides_dashboard = self.group.is_head
            && matches!(self.group.params.at("dashboard-host").as_str(), "127.0.0.1" | "localhost" | "::1");
        let number = port.to_string();
        for container in self.pod.containers.iter().filter(|it| !it.is_added && it.phase != Phase::Init) {
            let Some(sidecar) = container.written else { continue };
            if container.name == self.ray.name().as_str() {
                continue;
            }
            let variables = sidecar.env().iter().map(|variable| variable.value());
            let mut settings = sidecar.command().iter().chain(sidecar.args()).chain(variables);
            if hides_dashboard
                || sidecar.ports().iter().any(|declared| declared.container_port().get() == Some(port))
                || settings.any(|text| text.as_str().contains(&number))
            {
                return true;
            }
        }
        false
    }

    pub fn start_command(&self) -> StartCommand {
        self.cluster.start_command(self.group)
    }
}
