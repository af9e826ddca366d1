//! One group's Pods as Ray's scheduler and autoscaler see them. What is unknown counts as plenty.

use super::Demand;
use crate::facts::Target;
use crate::workload::devices::is_gpu;
use crate::workload::ray::Cluster;
use crate::workload::ray_resources::NodeResources;
use crate::workload::{PodGroup, Workload};

/// Less than the step that Ray counts in, and more than what sums of fractions are off by.
pub const ROUNDING: f64 = 1e-6;
const ACCELERATOR_TYPE: &str = "accelerator_type:";

pub struct NodeGroup<'a> {
    pub name: &'a str,
    /// At the cluster's largest.
    pub pods: f64,
    started: NodeResources,
    /// What the autoscaler goes by, for a group that has no Pod until it asks for one.
    from_zero: Option<NodeResources>,
    /// It has devices other than GPUs, for which Ray adds resources by itself.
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
            from_zero: (cluster.autoscaling && pods.count.asked == 0).then(declared),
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

    fn may_add(&self, name: &str) -> bool {
        match name {
            "CPU" | "GPU" | "memory" => false,
            _ => self.has_other_devices || name == "object_store_memory" || name.starts_with("node:"),
        }
    }

    /// How many times one Pod holds `demand`.
    pub fn room_for(&self, demand: &Demand) -> f64 {
        let times = |(name, amount): (&str, f64)| match self.offers(name) {
            // A share of a GPU comes from one device.
            gpus if name == "GPU" && amount < 1.0 && gpus > 0.0 => (1.0 / amount + ROUNDING).floor() * gpus,
            offered => (offered / amount + ROUNDING).floor(),
        };
        demand.amounts().map(times).fold(f64::INFINITY, f64::min)
    }

    /// The resource for want of which the autoscaler would not start the group's first Pod.
    pub fn hides<'d>(&self, demand: &'d Demand) -> Option<&'d str> {
        let declared = self.from_zero.as_ref()?;
        let is_hidden = |name, amount| !self.may_add(name) && declared.get(name).is_some_and(|seen| seen < amount);
        demand.amounts().find_map(|(name, amount)| is_hidden(name, amount).then_some(name))
    }

    /// Whether a Pod that holds `demand` can come to exist.
    pub fn serves(&self, demand: &Demand) -> bool {
        self.pods > 0.0 && self.room_for(demand) >= 1.0 && self.hides(demand).is_none()
    }
}
