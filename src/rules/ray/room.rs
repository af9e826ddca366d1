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

/// What some of a Pod's containers need of its Pod-level resources.
struct Needs<'a> {
    /// What they request together.
    requests: Amounts<'a>,
    /// The highest limit of a regular container.
    highest_limits: Amounts<'a>,
}

impl<'a> Needs<'a> {
    fn of(pod: &PodGroup<'a>, is_counted: fn(&PodContainer) -> bool) -> Self {
        let containers = pod.containers.iter().filter(|container| is_counted(container));
        let sizes: Vec<_> = containers.filter_map(|container| Some((container.phase, container.size()?))).collect();
        let regular = sizes.iter().filter(|(phase, _)| *phase == Phase::Main);
        Self {
            requests: size::peak(sizes.iter().map(|(phase, size)| (*phase, &size.requests))),
            // `peak` takes the maximum over init containers, so passing each container as one gives the highest limit.
            highest_limits: size::peak(regular.map(|(_, size)| (Phase::Init, &size.limits))),
        }
    }

    fn request(&self, name: &str) -> Quantity {
        self.requests.get(name).copied().unwrap_or_default()
    }

    /// Returns the smallest Pod-level limit that the containers need. A Pod without its own request gets that of its
    /// containers, which must then fit its limit.
    fn limit(&self, name: &str, has_pod_request: bool) -> Quantity {
        let highest = self.highest_limits.get(name).copied().unwrap_or_default();
        if has_pod_request { highest } else { highest.max(self.request(name)) }
    }
}

fn pod_resources(&RayNode { pod, .. }: &RayNode, report: &mut Report) {
    let written = Needs::of(pod, |container| !container.is_added);
    let certain = Needs::of(pod, |container| container.name != WAIT_FOR_GCS);
    let all = Needs::of(pod, |_| true);
    for name in ["cpu", "memory"] {
        let request = pod.spec.resources().requests().at(name);
        let limit = pod.spec.resources().limits().at(name);
        let mut check = |field: Amount, need: &dyn Fn(&Needs) -> Quantity| {
            let Some(room) = field.get() else { return };
            // If the user's own containers do not fit, a Pod rule reports that.
            if need(&written) > room || need(&all) <= room {
                return;
            }
            let added = all_of(pod.added_containers().map(|added| added.name));
            let needed = shown(name, need(&all));
            let message = format_args!(
                "the Pod-level {name} is {field}, but with KubeRay's {added} it needs {needed}, so {NO_POD}"
            );
            report.problem_if(need(&certain) > room, field, message, format_args!("raise it to {needed}"));
        };
        check(request, &|needs| needs.request(name));
        check(limit, &|needs| needs.limit(name, request.is_set()));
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
