//! Images and names in a template that KubeRay fills in, overrides or uses itself.

use super::NO_POD;
use super::subjects::RayNode;
use crate::model::kinds::Container;
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::workload::ray::{COLLECTOR, WAIT_FOR_GCS};

rule! {
    /// A worker group inside a RayJob, RayCronJob or RayService has no image.
    ///
    /// Anteroom gives it the head's, at the latest when KubeRay creates the RayCluster. Without anteroom its Pods are refused.
    Warn "ray/worker-image-inherited",
    checks: [RayNode => inherited_image],
    example: Example::at(example::Place::new(Kind::RayJob, "spec.rayClusterSpec.workerGroupSpecs[0].template.spec"))
        .bad("containers: [{name: ray}]")
        .good("containers: [{name: ray, image: \"rayproject/ray:2.56.0\"}]").finds(".containers[0].image"),
}

fn inherited_image(&RayNode { pod, ray, .. }: &RayNode, report: &mut Report) {
    if pod.image_defaulted && ray.image().is_empty() {
        let message =
            "a worker without an image cannot start, so it gets the head's image when the RayCluster is created";
        report.problem(ray.image(), message, "write the head's image here too");
    }
}

rule! {
    /// A container has the name of one that KubeRay adds to the same Pod.
    ///
    /// Those are `autoscaler` and `ray-job-submitter` on the head, `wait-gcs-ready` on workers, and
    /// `ray-history-collector` and `wait-for-tls-ip-san` on both, each when its feature is in use. `wait-gcs-ready`
    /// only warns, since the operator can be told to leave it out.
    Deny "ray/container-name-clash",
    checks: [RayNode => name_clash],
    example: Example::at(example::HEAD_CONTAINER)
        .given("spec: {enableInTreeAutoscaling: true}")
        .bad("name: autoscaler")
        .good("name: ray-head").finds(".name"),
}

fn name_clash(&RayNode { pod, .. }: &RayNode, report: &mut Report) {
    let added: Vec<_> = pod.added_containers().map(|container| container.name).collect();
    // `ray/collector-container-name` reports a regular container that has the collector's name.
    let regular = pod.spec.containers().iter().map(Container::name).filter(|name| *name != COLLECTOR);
    for name in pod.spec.init_containers().iter().map(Container::name).chain(regular) {
        if added.contains(&name.as_str()) {
            let is_optional = name == WAIT_FOR_GCS;
            let proviso =
                if is_optional { " unless the operator's ENABLE_INIT_CONTAINER_INJECTION is false" } else { "" };
            let message = format_args!("KubeRay adds a container named {name} too, so {NO_POD}{proviso}");
            report.problem_if(!is_optional, name, message, "rename this container");
        }
    }
}

rule! {
    /// The head's template has a `metadata.name` that no Pod can have.
    ///
    /// KubeRay keeps that name for the head Pod.
    Deny "ray/head-pod-name",
    checks: [RayNode => head_name],
    example: Example::at(example::HEAD)
        .bad("template: {metadata: {name: Ray_Head}}")
        .good("template: {metadata: {name: ray-head}}").finds(".template.metadata.name"),
    since: Behaviour::HeadPodKeepsName,
}

fn head_name(&RayNode { group, .. }: &RayNode, report: &mut Report) {
    if group.is_head {
        checks::named_if_given(group.template.metadata().name(), "the Pod name", Format::Subdomain, NO_POD, report);
    }
}

rule! {
    /// A worker group's template has a `metadata.name`.
    ///
    /// KubeRay discards it, and names each Pod after the cluster and the group.
    Warn "ray/worker-pod-name",
    checks: [RayNode => worker_name],
    example: Example::at(example::WORKER)
        .bad("template: {metadata: {name: worker}}")
        .good("template: {metadata: {labels: {role: worker}}}")
        .finds(".template.metadata.name"),
}

fn worker_name(&RayNode { group, .. }: &RayNode, report: &mut Report) {
    let name = group.template.metadata().name();
    if !group.is_head && !name.is_empty() {
        let hint = "remove it, and find the Pods by the label ray.io/group";
        report.problem(name, "KubeRay generates the names of worker Pods, so this name is ignored", hint);
    }
}
