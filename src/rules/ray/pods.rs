//! What KubeRay adds to a group's template, and the ways in which a template can be in its way.

use super::cluster::{Cluster, Group, RayNode, mount_at};
use super::{CLUSTER_KEY, NO_POD};
use crate::model::kinds::Container;
use crate::model::target::kuberay;
use crate::rules::pod::{AddedContainer, Creator, Pod, checks};
use crate::rules::prelude::*;

pub const AUTOSCALER: &str = "autoscaler";
pub const SUBMITTER: &str = "ray-job-submitter";
pub const COLLECTOR: &str = "ray-history-collector";
pub const WAIT_FOR_GCS: &str = "wait-gcs-ready";
const WAIT_FOR_TLS: &str = "wait-for-tls-ip-san";

/// A group's Pod, with KubeRay's additions.
pub struct RayPod<'a> {
    pub node: &'a RayNode<'a>,
    pub pod: &'a Pod<'a>,
}

subject!(RayPod);

pub fn build<'a>(cluster: &Cluster<'a>, group: &Group<'a>, ray: Container<'a>, count: i64, target: &Target) -> Pod<'a> {
    let hosts_submitter = group.is_head && cluster.hosts_submitter;
    Pod {
        added_volumes: added_volumes(cluster, group, ray, target),
        added_containers: added_containers(cluster, group),
        overwritten_labels: overwritten_labels(cluster, group),
        restart_policy_overwritten: hosts_submitter || (cluster.autoscaling && cluster.asks_for_v2),
        image_defaulted: inherits_image(cluster, group),
        ..Pod::new(group.template, Creator::Ray, count)
    }
}

fn added_volumes<'a>(cluster: &Cluster<'a>, group: &Group<'a>, ray: Container<'a>, target: &Target) -> Vec<&'a str> {
    let mounts = ray.volume_mounts();
    let has_own_store = group.params.get("plasma-directory").is_some() && target.has(kuberay(1, 6));
    let both_mount_logs = || {
        let autoscaler = cluster.spec.autoscaler_options().volume_mounts();
        mount_at(mounts, "/tmp/ray").and(mount_at(autoscaler, "/tmp/ray")).is_some()
    };
    let volumes = [
        ("shared-mem", !has_own_store && mount_at(mounts, "/dev/shm").is_none()),
        ("ray-logs", cluster.has_collector() || (group.is_head && cluster.autoscaling && !both_mount_logs())),
        ("ray-token", cluster.uses_kubernetes_auth()),
        ("ray-tls", cluster.uses_tls()),
        ("gcs-storage", group.is_head && cluster.spec.gcs_fault_tolerance_options().backend() == "rocksdb"),
    ];
    volumes.into_iter().filter_map(|(name, is_added)| is_added.then_some(name)).collect()
}

fn added_containers<'a>(cluster: &Cluster<'a>, group: &Group<'a>) -> Vec<AddedContainer<'a>> {
    let mut added = Vec::new();
    let mut add = |name, is_init, options: Option<Node<'a>>| {
        added.push(AddedContainer { name, is_init, options: options.map(Container::view).and_then(Field::if_set) });
    };
    if cluster.uses_tls() && !group.pod.init_containers().iter().any(|container| container.name() == WAIT_FOR_TLS) {
        add(WAIT_FOR_TLS, true, None);
    }
    if !group.is_head {
        add(WAIT_FOR_GCS, true, None);
    }
    if group.is_head && cluster.hosts_submitter {
        add(SUBMITTER, false, None);
    }
    if group.is_head && cluster.autoscaling {
        add(AUTOSCALER, false, Some(cluster.spec.autoscaler_options().node()));
    }
    if cluster.has_collector() {
        // Every Pod gets the same options, so they are judged once, with the head.
        add(COLLECTOR, false, group.is_head.then(|| cluster.spec.history_server_options().collector_options().node()));
    }
    added
}

fn overwritten_labels<'a>(cluster: &Cluster<'a>, group: &Group<'a>) -> Vec<&'a str> {
    let labels = group.template.metadata().labels();
    if labels.is_empty() {
        return Vec::new();
    }
    let of_group: Seen<&str> = group.labels.iter().map(|(key, _)| key).collect();
    let is_overwritten = |key: &&str| match *key {
        CLUSTER_KEY | "ray.io/node-type" | "ray.io/group" => true,
        "ray.io/serve" if cluster.serves => true,
        _ => of_group.contains(key),
    };
    labels.iter().map(|(key, _)| key).filter(is_overwritten).collect()
}

/// Whether the mutating webhook is yet to see this group, and would give it the head's image.
fn inherits_image(cluster: &Cluster, group: &Group) -> bool {
    cluster.is_embedded() && !group.is_head && cluster.head.ray.is_some_and(|head| !head.image().is_empty())
}

rule! {
    /// A worker group inside a RayJob, RayCronJob or RayService has no image.
    ///
    /// Anteroom gives it the head's when KubeRay creates the RayCluster. Without anteroom its Pods are refused.
    Warn "ray/worker-image-inherited",
    checks: [RayPod => inherited_image],
    example: Example::at(example::Place::new(Kind::RayJob, "spec.rayClusterSpec.workerGroupSpecs[0].template.spec"))
        .bad("containers: [{name: ray}]")
        .good("containers: [{name: ray, image: \"rayproject/ray:2.56.0\"}]"),
}

fn inherited_image(&RayPod { node, pod }: &RayPod, report: &mut Report) {
    if pod.image_defaulted && node.ray.image().is_empty() {
        let message = "a worker without an image cannot start, so it will get the head's when the RayCluster is made";
        report.fault(node.ray.image(), message, "write the head's image here too");
    }
}

rule! {
    /// A container has the name of one that KubeRay adds to the same Pod.
    ///
    /// Those are `autoscaler` and `ray-job-submitter` on the head, `wait-gcs-ready` on workers, and
    /// `ray-history-collector` and `wait-for-tls-ip-san` on both, each when its feature is in use. `wait-gcs-ready`
    /// only warns, since the operator can be told to leave it out.
    Deny "ray/container-name-clash",
    checks: [RayPod => name_clash],
    example: Example::at(example::HEAD_CONTAINER)
        .given("spec: {enableInTreeAutoscaling: true}")
        .bad("name: autoscaler")
        .good("name: ray-head"),
}

fn name_clash(&RayPod { pod, .. }: &RayPod, report: &mut Report) {
    if pod.added_containers.is_empty() {
        return;
    }
    // A regular container with the collector's name is `ray/collector-container-name`.
    let regular = pod.spec.containers().iter().map(Container::name).filter(|name| *name != COLLECTOR);
    for name in pod.spec.init_containers().iter().map(Container::name).chain(regular) {
        if pod.added_containers.iter().any(|added| name == added.name) {
            let is_optional = name == WAIT_FOR_GCS;
            let proviso = if is_optional { " unless its ENABLE_INIT_CONTAINER_INJECTION is false" } else { "" };
            let message = format_args!("KubeRay adds a container named {name} too, so {NO_POD}{proviso}");
            report.fault_if(!is_optional, name, message, "rename this one");
        }
    }
}

rule! {
    /// The head's template has a `metadata.name` that no Pod can have.
    ///
    /// KubeRay keeps that name for the head Pod. It discards the one in a worker's template.
    Deny "ray/head-pod-name",
    checks: [RayNode => head_name],
    example: Example::at(example::HEAD)
        .bad("template: {metadata: {name: Ray_Head}}")
        .good("template: {metadata: {name: ray-head}}"),
}

fn head_name(&RayNode { group, .. }: &RayNode, report: &mut Report) {
    if group.is_head {
        checks::named_if_given(group.template.metadata().name(), "the Pod name", Format::Subdomain, NO_POD, report);
    }
}
