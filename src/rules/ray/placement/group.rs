//! One group's Pods as Ray's scheduler and autoscaler see them. What is unknown counts as plenty.

use super::Demand;
use crate::facts::Target;
use crate::model::wording::quoted;
use crate::workload::devices::is_gpu;
use crate::workload::ray::Cluster;
use crate::workload::ray_resources::{FLAGGED, NodeResources};
use crate::workload::{PodGroup, Workload};

/// The tolerance for comparing amounts. It is below Ray's smallest step, and above the rounding error of sums of
/// fractions.
pub const ROUNDING: f64 = 1e-6;
const ACCELERATOR_TYPE: &str = "accelerator_type:";

pub struct NodeGroup<'a> {
    pub name: &'a str,
    /// The number of Pods when the cluster is at its largest.
    pub pods: f64,
    /// The number of Pods before the autoscaler adds any.
    pub starting_pods: f64,
    /// What a running Pod has.
    started: NodeResources,
    /// What the autoscaler expects a new Pod to have. `None` without an autoscaler.
    declared: Option<NodeResources>,
    has_resources_field: bool,
    /// Whether the Pods have devices other than GPUs, for which Ray adds resources by itself.
    has_other_devices: bool,
}

impl<'a> NodeGroup<'a> {
    pub fn of(workload: &Workload<'a>, cluster: &Cluster<'a>, pods: &PodGroup<'a>, target: &Target) -> Option<Self> {
        let group = pods.ray?;
        let is_suspended = pods.ray_worker().is_some_and(|worker| worker.suspend().is_true());
        let is_other_device = |name: &str| name.contains('/') && !is_gpu(name);
        let declared = || NodeResources::declared(&group, cluster.release(&cluster.head));
        Some(Self {
            name: pods.name,
            pods: if is_suspended { 0.0 } else { pods.count.most as f64 },
            started: NodeResources::started(workload, pods, target),
            starting_pods: pods.count.asked as f64,
            declared: cluster.autoscaling.then(declared),
            has_resources_field: !group.resources.is_empty(),
            has_other_devices: group.ray.is_some_and(|ray| {
                ray.resources().limits().iter().any(|(name, _)| is_other_device(name))
                    || !ray.resources().claims().is_empty()
                    || ray.security_context().privileged().is_true()
            }),
        })
    }

    /// How much of a resource one Pod has.
    pub fn offers(&self, name: &str) -> f64 {
        let has_gpus = || self.started.get("GPU") != Some(0.0);
        match self.started.get(name) {
            Some(0.0) if self.may_add(name) || (name.starts_with(ACCELERATOR_TYPE) && has_gpus()) => f64::INFINITY,
            amount => amount.unwrap_or(f64::INFINITY),
        }
    }

    /// Whether Ray may add the resource `name` by itself when it starts.
    fn may_add(&self, name: &str) -> bool {
        match name {
            "CPU" | "GPU" | "memory" => false,
            _ => self.has_other_devices || is_on_every_node(name),
        }
    }

    /// How many copies of `demand` fit in one Pod.
    pub fn room_for(&self, demand: &Demand) -> f64 {
        let times = |(name, amount): (&str, f64)| match self.offers(name) {
            // A share of a GPU comes from one device.
            gpus if name == "GPU" && amount < 1.0 && gpus > 0.0 => (1.0 / amount + ROUNDING).floor() * gpus,
            offered => (offered / amount + ROUNDING).floor(),
        };
        demand.amounts().map(times).fold(f64::INFINITY, f64::min)
    }

    /// Whether the autoscaler fails to see that a new Pod would have `amount` of the resource `name`.
    fn is_hidden(&self, name: &str, amount: f64) -> bool {
        let Some(declared) = &self.declared else { return false };
        // The autoscaler derives resources of its own from a TPU's node selectors.
        let is_derived = self.has_other_devices && name.contains("TPU");
        if is_derived || is_on_every_node(name) {
            return false;
        }
        declared.get(name).is_some_and(|seen| seen < amount)
    }

    /// The resource that keeps the autoscaler from starting the group's first Pod for `demand`.
    pub fn hidden_at_zero<'d>(&self, demand: &'d Demand) -> Option<&'d str> {
        if self.starting_pods > 0.0 {
            return None;
        }
        demand.amounts().find(|(name, amount)| self.is_hidden(name, *amount)).map(|(name, _)| name)
    }

    /// The custom resource that keeps the autoscaler from adding a Pod for `demand`. Autoscaler v1 learns the CPUs,
    /// GPUs and memory from a running Pod, so those do not count.
    pub fn hidden_when_running<'d>(&self, demand: &'d Demand) -> Option<&'d str> {
        let mut custom = demand.amounts().filter(|(name, _)| start_flag(name).is_none());
        custom.find(|(name, amount)| self.is_hidden(name, *amount)).map(|(name, _)| name)
    }

    /// Whether only a running Pod shows how much of the resource `name` it has.
    pub fn has_uncounted(&self, name: &str) -> bool {
        self.offers(name).is_infinite() && !name.starts_with(ACCELERATOR_TYPE)
    }

    /// The hint for showing the resource `name` to the autoscaler.
    pub fn advise_declaring(&self, name: &str) -> String {
        match start_flag(name) {
            _ if self.has_resources_field => format!("add {} to that group's resources field", quoted(name)),
            Some(flag) => format!("set {flag} in that group's rayStartParams"),
            None => format!("declare {} under resources in that group's rayStartParams", quoted(name)),
        }
    }

    /// Whether a Pod that holds `demand` can come to exist.
    pub fn serves(&self, demand: &Demand) -> bool {
        self.pods > 0.0 && self.room_for(demand) >= 1.0 && self.hidden_at_zero(demand).is_none()
    }
}

fn is_on_every_node(name: &str) -> bool {
    name == "object_store_memory" || name.starts_with("node:")
}

/// The flag of `ray start` that sets the resource `name`, if it has one of its own.
fn start_flag(name: &str) -> Option<&'static str> {
    FLAGGED.into_iter().find(|(resource, _)| *resource == name).map(|(_, flag)| flag)
}
