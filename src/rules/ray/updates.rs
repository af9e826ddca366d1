//! Changes to a RayCluster that are stored, and never reach what is running.

use std::collections::HashMap;

use super::head_service::{NAME_LABEL, selected_name};
use super::ports;
use crate::model::equality::differences;
use crate::model::kinds::{ContainerPort, RayClusterSpec, WorkerGroupSpec};
use crate::rules::prelude::*;
use crate::workload::ray::{Group, Replicas};

pub struct Update<'a> {
    pub old: RayClusterSpec<'a>,
    pub new: RayClusterSpec<'a>,
}

subject!(Update);

impl<'a> Update<'a> {
    pub fn is_suspended(&self) -> bool {
        self.old.suspend().is_true() || self.new.suspend().is_true()
    }

    /// Whether the Pods that exist outlive this update.
    fn keeps_pods(&self, target: &Target) -> bool {
        let recreates =
            self.new.upgrade_strategy().type_() == "Recreate" && target.has(Behaviour::ClusterUpgradeStrategy);
        !(recreates || self.is_suspended())
    }

    /// Whether a new head Pod would no longer match the selector of the head Service.
    fn renames_head(&self) -> bool {
        let old = Group::head(self.old.head_group_spec());
        let new = Group::head(self.new.head_group_spec());
        selected_name(&old) != selected_name(&new)
    }

    /// Each old worker group, with the new one of its name if there is one.
    pub fn workers(&self) -> impl Iterator<Item = (WorkerGroupSpec<'a>, Option<WorkerGroupSpec<'a>>)> + use<'a> {
        let new_groups = self.new.worker_group_specs();
        let mut in_order = new_groups.iter();
        // The index by name is built only if the groups have been reordered.
        let mut by_name: Option<HashMap<_, _>> = None;
        self.old.worker_group_specs().iter().map(move |old| {
            let name = old.group_name().as_str();
            if let Some(new) = in_order.next()
                && new.group_name() == name
            {
                return (old, Some(new));
            }
            let index = || new_groups.iter().map(|group| (group.group_name().as_str(), group)).collect();
            (old, by_name.get_or_insert_with(index).get(name).copied())
        })
    }
}

fn has_pods(worker: WorkerGroupSpec) -> bool {
    Replicas::of(worker).wanted > 0
}

/// The first place in `new` that differs from `old`, outside the fields with the `exempt` keys.
pub fn first_change<'a, F: Field<'a>>(old: F, new: F, exempt: &[&str]) -> Option<Opaque<'a>> {
    differences(old, new, |field| exempt.contains(&field.key())).first().copied().map(Opaque::view)
}

rule! {
    /// An update changes what goes into a Pod, and the running Pods keep the old settings.
    ///
    /// KubeRay replaces Pods only under `upgradeStrategy.type: Recreate`. Otherwise the change takes effect whenever
    /// a Pod happens to be replaced, so a group can run both versions at once.
    Warn "ray/update-not-applied",
    checks: [Update => not_applied],
    example: Example::at(example::WORKER)
        .old("rayStartParams: {num-cpus: \"1\"}")
        .bad("rayStartParams: {num-cpus: \"2\"}")
        .good("rayStartParams: {num-cpus: \"1\"}\nreplicas: 2").finds(".rayStartParams[num-cpus]"),
}

fn not_applied(update: &Update, report: &mut Report) {
    if !update.keeps_pods(report.target()) {
        return;
    }
    let &Update { old, new } = update;
    let mut changes = Vec::new();
    // Deleting only the Pod of a renamed head would cut it off from its Service. `ray/update-head-service` says so.
    if !update.renames_head() {
        changes.extend(group_change(Group::head(old.head_group_spec()), Group::head(new.head_group_spec())));
        changes.extend(autoscaler_change(old, new));
    }
    for (old, new) in update.workers() {
        if let Some(new) = new
            && has_pods(old)
            && has_pods(new)
        {
            changes.extend(group_change(Group::worker(old), Group::worker(new)));
        }
    }
    let hint = if report.target().has(Behaviour::ClusterUpgradeStrategy) && !update.renames_head() {
        "delete the group's Pods to have them replaced, or set upgradeStrategy.type to Recreate"
    } else {
        "delete the group's Pods to have them replaced"
    };
    for change in changes {
        report.problem(change, "this change reaches only new Pods, so the running ones keep the old settings", hint);
    }
}

fn group_change<'a>(old: Group<'a>, new: Group<'a>) -> Option<Opaque<'a>> {
    // Changes to `schedulingGates` are ignored, because they do not affect a running Pod.
    first_change(old.template, new.template, &["schedulingGates"])
        .or_else(|| first_change(old.params, new.params, &[]))
        .or_else(|| first_change(old.resources, new.resources, &[]))
        .or_else(|| first_change(old.labels, new.labels, &[]))
}

fn autoscaler_change<'a>(old: RayClusterSpec<'a>, new: RayClusterSpec<'a>) -> Option<Opaque<'a>> {
    let switch = new.enable_in_tree_autoscaling();
    match (old.enable_in_tree_autoscaling().is_true(), switch.is_true()) {
        (false, false) => None,
        // The running autoscaler reads these two from the RayCluster.
        (true, true) => {
            first_change(old.autoscaler_options(), new.autoscaler_options(), &["idleTimeoutSeconds", "upscalingMode"])
        }
        _ => Some(Opaque::view(switch.node())),
    }
}

rule! {
    /// An update changes the head Service, which KubeRay creates once and never updates.
    ///
    /// That goes for `headService`, `serviceType`, `headServiceAnnotations`, the ports of the head's Ray container, and
    /// the head's label `app.kubernetes.io/name`, which the Service selects by.
    Warn "ray/update-head-service",
    checks: [Update => head_service, Update => head_name_label],
    example: Example::at(example::HEAD)
        .given("spec: {authOptions: {mode: token}}")
        .old("serviceType: NodePort")
        .bad("serviceType: ClusterIP")
        .good("serviceType: NodePort")
        .finds(".serviceType"),
}

fn head_service(&Update { old, new }: &Update, report: &mut Report) {
    let before = old.head_group_spec();
    let after = new.head_group_spec();
    let mut changes = Vec::new();
    changes.extend(first_change(before.head_service(), after.head_service(), &["status"]));
    changes.extend(first_change(old.head_service_annotations(), new.head_service_annotations(), &[]));
    let [old_type, new_type] = [before, after].map(|head| head.service_type().non_empty().unwrap_or("ClusterIP"));
    if old_type != new_type {
        changes.push(Opaque::view(after.service_type().node()));
    }
    if let (Some(old_ray), Some(new_ray)) = (Group::head(before).ray, Group::head(after).ray)
        && !expose_alike(old_ray.ports(), new_ray.ports())
    {
        changes.push(Opaque::view(new_ray.ports().node()));
    }
    for change in changes {
        let message = "KubeRay never updates the head Service, so this change does not reach it";
        report.problem(change, message, "delete the head Service, and KubeRay creates a new one");
    }
}

fn head_name_label(update: &Update, report: &mut Report) {
    if update.renames_head() {
        let label = update.new.head_group_spec().template().metadata().labels().at(NAME_LABEL);
        let message = "the head Service keeps selecting the old value, so it loses the head once that Pod is replaced";
        let hint =
            "keep the old value, or delete both the head Service and the head Pod so that KubeRay recreates them";
        report.problem(label, message, hint);
    }
}

fn expose_alike<'a>(before: List<'a, ContainerPort<'a>>, after: List<'a, ContainerPort<'a>>) -> bool {
    let exposed = |declared| ports::derive(declared).map(|port| (port.name, port.number));
    let known: Seen<_> = exposed(before).collect();
    exposed(before).count() == exposed(after).count() && exposed(after).all(|port| known.contains(&port))
}

rule! {
    /// An update removes or renames a worker group that has Pods.
    ///
    /// Without `upgradeStrategy.type: Recreate`, KubeRay forgets those Pods and they keep running.
    Warn "ray/update-group-removed",
    checks: [Update => group_removed],
    example: Example::at(example::CLUSTER_SPEC)
        .old("{}")
        .bad("workerGroupSpecs: []")
        .good("workerGroupSpecs: []\nupgradeStrategy: {type: Recreate}").finds(".workerGroupSpecs"),
}

fn group_removed(update: &Update, report: &mut Report) {
    if !update.keeps_pods(report.target()) {
        return;
    }
    for (old, _) in update.workers().filter(|(old, new)| new.is_none() && has_pods(*old)) {
        let name = old.group_name();
        let message = format_args!("the group {name} was removed, but KubeRay leaves its Pods running");
        let hint =
            format_args!("delete this cluster's Pods that have the label ray.io/group={}", escaped(name.as_str()));
        report.problem(update.new.worker_group_specs(), message, hint);
    }
}
