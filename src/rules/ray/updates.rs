//! Changes to a RayCluster that are stored, and never reach what is running.

use std::collections::HashMap;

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

    /// Each old worker group, with the new one of its name if there is one.
    pub fn workers(&self) -> impl Iterator<Item = (WorkerGroupSpec<'a>, Option<WorkerGroupSpec<'a>>)> + use<'a> {
        let new = self.new.worker_group_specs();
        let (mut in_order, mut by_name) = (new.iter(), None::<HashMap<_, _>>);
        self.old.worker_group_specs().iter().map(move |old| {
            let name = old.group_name().as_str();
            let index = || new.iter().map(|group| (group.group_name().as_str(), group)).collect();
            let in_place = in_order.next().filter(|group| group.group_name() == name);
            (old, in_place.or_else(|| by_name.get_or_insert_with(index).get(name).copied()))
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
    let (old, new) = (update.old, update.new);
    let head = group_change(Group::head(old.head_group_spec()), Group::head(new.head_group_spec()));
    let workers = update.workers().filter_map(|(old, new)| {
        let new = new.filter(|new| has_pods(old) && has_pods(*new))?;
        group_change(Group::worker(old), Group::worker(new))
    });
    let hint = if report.target().has(Behaviour::ClusterUpgradeStrategy) {
        "delete them when it suits, or set upgradeStrategy.type to Recreate"
    } else {
        "delete them when it suits, and KubeRay makes new ones"
    };
    for change in head.into_iter().chain(autoscaler_change(old, new)).chain(workers) {
        report.problem(change, "this change reaches new Pods only, and the running ones stay as they are", hint);
    }
}

fn group_change<'a>(old: Group<'a>, new: Group<'a>) -> Option<Opaque<'a>> {
    // A scheduling gate says nothing about a Pod that runs.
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
    /// That goes for `headService`, `serviceType`, `headServiceAnnotations` and the ports of the head's Ray container.
    Warn "ray/update-head-service",
    checks: [Update => head_service],
    example: Example::at(example::HEAD).old("serviceType: ClusterIP").bad("serviceType: LoadBalancer").good("serviceType: ClusterIP")
        .finds(".serviceType"),
}

fn head_service(&Update { old, new }: &Update, report: &mut Report) {
    let (before, after) = (old.head_group_spec(), new.head_group_spec());
    let types = [before, after].map(|head| head.service_type().non_empty().unwrap_or("ClusterIP"));
    let declared = |head| Group::head(head).ray.map(|ray| ray.ports());
    let changed_ports = declared(before).zip(declared(after)).filter(|&(before, after)| !expose_alike(before, after));
    let changes = [
        first_change(before.head_service(), after.head_service(), &["status"]),
        (types[0] != types[1]).then(|| Opaque::view(after.service_type().node())),
        first_change(old.head_service_annotations(), new.head_service_annotations(), &[]),
        changed_ports.map(|(_, after)| Opaque::view(after.node())),
    ];
    for change in changes.into_iter().flatten() {
        let message = "KubeRay never updates the head Service, so this change does not reach it";
        report.problem(change, message, "delete the Service, and KubeRay makes a new one");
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
        let message = format_args!("the group {name} is gone, but KubeRay leaves its Pods running");
        let hint =
            format_args!("delete this cluster's Pods that have the label ray.io/group={}", escaped(name.as_str()));
        report.problem(update.new.worker_group_specs(), message, hint);
    }
}
