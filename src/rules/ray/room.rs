//! A template that leaves no room for the containers and mounts that KubeRay adds.

use super::NO_POD;
use super::subjects::RayNode;
use crate::rules::checks::from_kubernetes;
use crate::rules::prelude::*;
use crate::workload::PodContainer;
use crate::workload::ray::WAIT_FOR_GCS;
use crate::workload::size::{self, Amounts, POD_LEVEL, Phase, shown};

rule! {
    /// The `resources` of a Ray Pod as a whole leave no room for a container that KubeRay adds.
    ///
    /// The autoscaler takes 500m and 512Mi unless its options say otherwise, and `wait-gcs-ready` 200m and 256Mi. The
    /// latter only warns, since the operator can be told to leave it out.
    Deny "ray/pod-resources",
    checks: [RayNode => |node, report| {
        from_kubernetes(POD_LEVEL, node.pod.spec.resources(), report, |_, report| pod_resources(node, report));
    }],
    example: Example::at(example::HEAD)
        .given("spec: {enableInTreeAutoscaling: true}")
        .bad("template: {spec: {resources: {limits: {cpu: 2}}}}")
        .good("template: {spec: {resources: {limits: {cpu: 3}}}}")
        .finds(".template.spec.resources.limits[cpu]"),
}

/// What the `counted` containers request together, and the highest limit of a regular one.
fn needs<'a>(pod: &PodGroup<'a>, counted: fn(&PodContainer) -> bool) -> (Amounts<'a>, Amounts<'a>) {
    let containers = pod.containers.iter().filter(|container| counted(container));
    let sizes: Vec<_> = containers.filter_map(|container| Some((container.phase, container.size()?))).collect();
    let regular = sizes.iter().filter(|(phase, _)| *phase == Phase::Main);
    let requests = size::peak(sizes.iter().map(|(phase, size)| (*phase, &size.requests)));
    (requests, size::peak(regular.map(|(_, size)| (Phase::Init, &size.limits))))
}

fn pod_resources(&RayNode { pod, .. }: &RayNode, report: &mut Report) {
    let own = pod.spec.resources();
    let needs = [needs(pod, |one| !one.is_added), needs(pod, |one| one.name != WAIT_FOR_GCS), needs(pod, |_| true)];
    for name in ["cpu", "memory"] {
        let of = |amounts: &Amounts, counts: bool| amounts.get(name).copied().filter(|_| counts).unwrap_or_default();
        for (field, is_limit) in [(own.requests().at(name), false), (own.limits().at(name), true)] {
            let Some(room) = field.get() else { continue };
            // A Pod without a request is given that of its containers, which must then fit its limit.
            let counts_requests = !is_limit || !own.requests().at(name).is_set();
            let [written, sure, all] =
                needs.each_ref().map(|(requests, limits)| of(requests, counts_requests).max(of(limits, is_limit)));
            if written <= room && all > room {
                let (added, all) = (all_of(pod.added_containers().map(|added| added.name)), shown(name, all));
                let message = format_args!(
                    "the Pod's own {name} is {field} and with KubeRay's {added} it needs {all}, so {NO_POD}"
                );
                report.problem_if(sure > room, field, message, format_args!("raise it to {all}"));
            }
        }
    }
}

rule! {
    /// A Ray container has a block device where KubeRay mounts a volume.
    ///
    /// That is `/dev/shm`, and `/tmp/ray` where the autoscaler or the history collector shares it.
    Deny "ray/device-at-mount",
    checks: [RayNode => device],
    example: Example::at(example::HEAD_CONTAINER)
        .given("
            spec:
              headGroupSpec:
                template: {spec: {volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}]}}")
        .bad("volumeDevices: [{name: disk, devicePath: /dev/shm}]")
        .good("volumeDevices: [{name: disk, devicePath: /dev/xvda}]")
        .finds(".volumeDevices[0].devicePath"),
}

fn device(&RayNode { pod, ray, .. }: &RayNode, report: &mut Report) {
    for path in ray.volume_devices().iter().map(|device| device.device_path()) {
        let volume = match path.as_str() {
            "/dev/shm" => "shared-mem",
            "/tmp/ray" => "ray-logs",
            _ => continue,
        };
        if pod.added_volumes.contains(&volume) {
            let message = format_args!("KubeRay mounts its volume {volume} at {path}, so {NO_POD}");
            report.problem(path, message, "give the device another path");
        }
    }
}
