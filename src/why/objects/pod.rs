//! What is kept of a Pod.

use jiff::Timestamp;
use serde::Deserialize;

use super::{Conditions, Object, Reference, api_structs};
use crate::facts::Resources;
use crate::facts::kueue::Toleration;
use crate::model::Quantity;
use crate::workload::devices::is_accelerator;

pub type Pod = Object<PodSpec, PodStatus>;

api_structs! {
    pub struct PodSpec {
        pub node_name: String,
        pub scheduler_name: String,
        pub restart_policy: String,
        pub scheduling_gates: Vec<Reference>,
        pub tolerations: Vec<Toleration>,
        pub init_containers: Vec<Container>,
        pub containers: Vec<Container>,
        pub volumes: Vec<Volume>,
    }

    pub struct Container {
        pub name: String,
        pub image: String,
        pub resources: Limits,
        pub readiness_probe: Option<Probe>,
        pub startup_probe: Option<Probe>,
    }

    pub struct Limits {
        pub limits: Resources,
    }

    pub struct Probe {
        pub initial_delay_seconds: i32,
        pub period_seconds: i32,
        pub failure_threshold: i32,
    }

    pub struct Volume {
        pub name: String,
        pub persistent_volume_claim: Option<ClaimSource>,
    }

    pub struct ClaimSource {
        pub claim_name: String,
    }

    pub struct PodStatus {
        pub phase: String,
        pub reason: String,
        pub message: String,
        pub nominated_node_name: String,
        pub conditions: Conditions,
        pub init_container_statuses: Vec<ContainerStatus>,
        pub container_statuses: Vec<ContainerStatus>,
    }

    pub struct ContainerStatus {
        pub name: String,
        pub ready: bool,
        pub restart_count: i64,
        pub state: ContainerState,
        pub last_state: ContainerState,
    }

    pub struct ContainerState {
        pub waiting: Option<Waiting>,
        pub running: Option<Running>,
        pub terminated: Option<Terminated>,
    }

    pub struct Waiting {
        pub reason: String,
        pub message: String,
    }

    pub struct Running {
        pub started_at: Timestamp,
    }

    pub struct Terminated {
        pub exit_code: i32,
        pub reason: String,
        pub message: String,
        pub started_at: Timestamp,
        pub finished_at: Timestamp,
    }
}

impl Pod {
    pub fn is_ready(&self) -> bool {
        self.status.conditions.is_true("Ready")
    }

    pub fn has_succeeded(&self) -> bool {
        self.status.phase == "Succeeded"
    }

    /// It has failed or is being deleted, so that it will not run again.
    pub fn is_over(&self) -> bool {
        self.status.phase == "Failed" || self.meta.deletion_timestamp.is_some()
    }

    /// It runs, or is yet to.
    pub fn is_active(&self) -> bool {
        !self.is_over() && !self.has_succeeded()
    }

    pub fn holds_resources(&self) -> bool {
        self.is_active() && !self.spec.node_name.is_empty()
    }

    pub fn accelerators(&self) -> impl Iterator<Item = (&str, Quantity)> {
        let limits = self.spec.containers.iter().flat_map(|container| container.resources.limits.iter());
        limits.filter(|(resource, amount)| is_accelerator(resource) && amount.is_positive())
    }

    pub fn container(&self, name: &str) -> Option<&Container> {
        self.spec.init_containers.iter().chain(&self.spec.containers).find(|container| container.name == name)
    }

    /// The statuses of all containers, init containers first.
    pub fn statuses(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status.init_container_statuses.iter().chain(&self.status.container_statuses)
    }

    /// When the last of its running containers started.
    pub fn running_since(&self) -> Option<Timestamp> {
        self.statuses().filter_map(|status| Some(status.state.running.as_ref()?.started_at)).max()
    }

    /// The first container whose last exit was a failure, not counting failures caused by the Pod's deletion.
    pub fn failed_container(&self) -> Option<&ContainerStatus> {
        self.statuses().find(|status| status.last_exit().is_some_and(|exit| self.is_own_failure(exit)))
    }

    pub fn is_own_failure(&self, exit: &Terminated) -> bool {
        let came_first = self.meta.deleted_at().is_none_or(|deleted| exit.finished_at <= deleted);
        let was_told_to_stop = self.meta.deletion_timestamp.is_some() && exit.is_by_signal();
        exit.is_out_of_memory() || (exit.exit_code != 0 && came_first && !was_told_to_stop)
    }
}

impl ContainerStatus {
    pub fn last_exit(&self) -> Option<&Terminated> {
        self.state.terminated.as_ref().or(self.last_state.terminated.as_ref())
    }
}

impl Terminated {
    pub fn is_out_of_memory(&self) -> bool {
        self.reason == "OOMKilled" && self.exit_code != 0
    }

    /// Whether the container was ended by SIGKILL or SIGTERM, which is how the kubelet stops one.
    pub fn is_by_signal(&self) -> bool {
        matches!(self.exit_code, 137 | 143)
    }
}
