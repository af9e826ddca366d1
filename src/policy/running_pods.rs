//! The Pods of a RayCluster that go on running after an update, though the new spec no longer describes them.
//!
//! KubeRay deletes no Pod of a group that is removed or renamed, and none that an older template made. While the
//! autoscaler is on, it deletes none to scale down either. A RayService keeps its cluster while groups are only
//! resized or appended. Any other kind replaces its Pods or cannot be changed.

use std::collections::HashMap;

use super::resource::Resource;
use super::subject::{Measured, Subject};
use crate::model::{Field as _, Flag, Kind, Long, Node, Opaque, Quantity, equality};
use crate::workload::ray::Cluster;
use crate::workload::{Role, Workload};

pub struct RunningPods<'s> {
    groups: Vec<StoredGroup<'s>>,
    /// Whether the new spec leaves scaling down to the autoscaler.
    is_autoscaled: bool,
    /// How many more workers the stored status reports than the stored spec asks for. An earlier update left them
    /// running.
    unexplained: i64,
    /// How many of the `unexplained` workers exceed even the stored groups' maximums.
    beyond_maximums: i64,
}

struct StoredGroup<'s> {
    stored: &'s Measured<'s>,
    /// The group of the same name in the new spec.
    successor: Option<&'s Measured<'s>>,
    /// How many Pods the group has, according to the stored spec.
    pods: i64,
}

impl<'s> RunningPods<'s> {
    /// The Pods that keep running when `new` replaces `stored`. Returns `None` unless `new` is a RayCluster that is not
    /// suspended and that keeps its Pods.
    pub fn after(stored: &'s Subject<'s>, new: &'s Subject<'s>) -> Option<Self> {
        let stored_cluster = stored.workload.ray_cluster.as_ref()?;
        let new_cluster = new.workload.ray_cluster.as_ref()?;
        let keeps_cluster = match new.workload.kind {
            Kind::RayCluster => true,
            Kind::RayService => only_appends_groups(new_cluster, stored_cluster),
            Kind::RayJob | Kind::RayCronJob => false,
            // These have no Ray cluster.
            Kind::JobSet | Kind::TrainJob | Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => false,
        };
        if !keeps_cluster || stops_its_pods(new.workload) {
            return None;
        }
        if recreates_pods(stored_cluster) && recreates_pods(new_cluster) && !only_resizes(new_cluster, stored_cluster) {
            return None;
        }

        let mut successors = HashMap::new();
        for measured in &new.groups {
            successors.entry((measured.group().role, measured.group().name)).or_insert(measured);
        }
        let mut groups = Vec::new();
        let mut unexplained = available_workers(stored.workload);
        let mut beyond_maximums = unexplained;
        for measured in &stored.groups {
            let group = measured.group();
            let pods = if stops_its_pods(stored.workload) { 0 } else { pods_of(measured, stored_cluster) };
            if group.role == Role::Worker {
                unexplained = unexplained.saturating_sub(pods).max(0);
                beyond_maximums = beyond_maximums.saturating_sub(pods.max(measured.count.most)).max(0);
            }
            let successor = successors.get(&(group.role, group.name)).copied();
            groups.push(StoredGroup { stored: measured, successor, pods });
        }
        Some(Self { groups, is_autoscaled: new_cluster.autoscaling, unexplained, beyond_maximums })
    }

    /// The groups whose running Pods may hold `resource`, although the new spec removes the group or no longer requests
    /// the resource for it. No later review could count what those Pods hold.
    pub fn abandoned(&self, resource: Resource<'_>) -> Vec<&'s Measured<'s>> {
        let mut abandoned = Vec::new();
        for group in &self.groups {
            let holds_some = |measured: &Measured<'_>| measured.usage(resource, 1).may_be_positive();
            let is_hidden = match group.successor {
                None => group.pods > 0 || self.unexplained > 0,
                Some(successor) => self.staying(group, successor) > 0 && !holds_some(successor),
            };
            if is_hidden && holds_some(group.stored) {
                abandoned.push(group.stored);
            }
        }
        abandoned
    }

    /// How much of `resource` the running Pods hold on top of the new spec's total.
    pub fn extra(&self, resource: Resource<'_>) -> Quantity {
        let mut extra = Quantity::ZERO;
        let mut largest_worker = Quantity::ZERO;
        for group in &self.groups {
            if group.stored.group().role == Role::Worker {
                largest_worker = largest_worker.max(group.stored.usage(resource, 1).counted);
            }
            let Some(successor) = group.successor else { continue };
            let staying = self.staying(group, successor);
            // Each Pod that stays takes the place of one that the new template would make.
            let held = group.stored.usage(resource, staying).counted;
            let replaced = successor.usage(resource, staying.min(successor.count.most)).counted;
            extra = extra + held.saturating_sub(replaced);
        }
        extra + largest_worker * self.beyond_maximums
    }

    /// How many of a group's Pods KubeRay keeps under the new spec.
    fn staying(&self, group: &StoredGroup<'_>, successor: &Measured<'_>) -> i64 {
        if is_suspended(successor) {
            0
        } else if self.is_autoscaled {
            group.pods
        } else {
            group.pods.min(successor.count.most)
        }
    }
}

/// Only the outermost `suspend` counts. KubeRay does not pass a RayService's inner one on to a cluster that exists.
fn stops_its_pods(workload: &Workload<'_>) -> bool {
    Flag::view(workload.spec::<Opaque<'_>>().node().child("suspend")).is_true()
}

/// Whether the upgrade strategy is `Recreate`, with which KubeRay replaces every Pod when anything but the replica
/// counts changes.
fn recreates_pods(cluster: &Cluster<'_>) -> bool {
    cluster.spec.upgrade_strategy().type_() == "Recreate"
}

fn only_resizes(new: &Cluster<'_>, stored: &Cluster<'_>) -> bool {
    equality::differences(stored.spec, new.spec, is_size).is_empty()
}

/// Whether a RayService keeps its cluster: the stored groups are at most resized, and any new ones come after them.
fn only_appends_groups(new: &Cluster<'_>, stored: &Cluster<'_>) -> bool {
    let may_differ = |field: Node<'_>| is_size(field) || matches!(field.key(), "workerGroupSpecs" | "suspend");
    let new_groups = new.spec.worker_group_specs();
    let stored_groups = stored.spec.worker_group_specs();
    let mut pairs = stored_groups.iter().zip(new_groups.iter());
    new_groups.len() >= stored_groups.len()
        && equality::differences(stored.spec, new.spec, may_differ).is_empty()
        && pairs.all(|(stored, new)| equality::differences(stored, new, is_size).is_empty())
}

fn is_size(field: Node<'_>) -> bool {
    // KubeRay also ignores changes to `tolerations` and `schedulingGates`, which Kueue writes into the templates.
    matches!(
        field.key(),
        "replicas"
            | "minReplicas"
            | "maxReplicas"
            | "scaleStrategy"
            | "upgradeStrategy"
            | "tolerations"
            | "schedulingGates"
    )
}

fn is_suspended(measured: &Measured<'_>) -> bool {
    measured.group().ray_worker().is_some_and(|worker| worker.suspend().is_true())
}

/// How many Pods a stored group has. The autoscaler keeps `replicas` at the actual number, which can exceed a
/// `maxReplicas` that was just lowered.
fn pods_of(measured: &Measured<'_>, cluster: &Cluster<'_>) -> i64 {
    match measured.group().ray_worker() {
        Some(worker) if cluster.autoscaling && !is_suspended(measured) => {
            measured.count.asked.max(worker.replicas().or(0) * worker.num_of_hosts().or(1).max(1))
        }
        _ => measured.count.asked,
    }
}

/// Reads `status.availableWorkerReplicas`, in which KubeRay counts the running worker Pods of all groups.
fn available_workers(workload: &Workload<'_>) -> i64 {
    let mut status = workload.object::<Opaque<'_>>().node().child("status");
    if workload.kind == Kind::RayService {
        status = status.child("activeServiceStatus").child("rayClusterStatus");
    }
    Long::view(status.child("availableWorkerReplicas")).or(0).max(0)
}
