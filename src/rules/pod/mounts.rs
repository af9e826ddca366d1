//! How containers use volumes: as mounts, or as block devices.

use super::subjects::{ContainerScope, Mount};
use super::{NO_POD, repairable};
use crate::model::kinds::VolumeMount;
use crate::rules::checks::*;
use crate::rules::prelude::*;

/// An example of a Pod that has the volume `data`, and this mount.
macro_rules! mounting {
    ($mount:literal) => {
        concat!(
            "volumes: [{name: data, emptyDir: {}}]\n",
            "containers: [{name: main, image: 'train:1', volumeMounts: [",
            $mount,
            "]}]"
        )
    };
}

rule! {
    /// A container mounts a volume that the Pod does not have.
    ///
    /// Volumes that the operator adds count, such as KubeRay's `shared-mem` and a JobSet's claim templates. For the
    /// Pods of a Ray cluster this only warns, since a Pod webhook may add the volume.
    Deny "pod/mount-volume",
    checks: [ContainerScope => volumes_exist],
    example: Example::at(example::POD)
        .bad("
            volumes: [{name: dataset, emptyDir: {}}]
            containers: [{name: main, image: 'train:1', volumeMounts: [{name: datasets, mountPath: /data}]}]")
        .good("
            volumes: [{name: dataset, emptyDir: {}}]
            containers: [{name: main, image: 'train:1', volumeMounts: [{name: dataset, mountPath: /data}]}]")
        .finds(".containers[0].volumeMounts[0].name"),
}

fn volumes_exist(scope: &ContainerScope, report: &mut Report) {
    let mounts = scope.container.volume_mounts().iter().map(VolumeMount::name);
    let devices = scope.container.volume_devices().iter().map(|device| device.name());
    for name in mounts.chain(devices) {
        if required(name, "name one of the Pod's volumes", NO_POD, report)
            && !scope.is_added
            && !scope.volumes.all.contains(&name.as_str())
        {
            unknown_volume(name, scope.pod, report);
        }
    }
}

fn unknown_volume(name: Text, pod: &PodGroup, report: &mut Report) {
    let volumes = pod.volume_names().take(64).filter(|volume| !volume.is_empty());
    // A volume that the operator adds is offered only as a near miss.
    let written = pod.spec.volumes().iter().take(64).map(|volume| volume.name().as_str()).filter(|it| !it.is_empty());
    let is_related = |volume: &&str| volume.starts_with(name.as_str()) || name.as_str().starts_with(volume);
    let hint = match closest(name.as_str(), volumes.clone()).or_else(|| volumes.clone().find(is_related)) {
        Some(near) => suggest_value(Some(near), ""),
        None if written.clone().next().is_none() => "add it to the Pod's volumes".no_fix(),
        None => format!("add it to volumes, or use {}", alternatives(written.clone().map(quoted))).no_fix(),
    };
    let problem = format_args!("the Pod has no volume {name}");
    repairable(pod.is_made_by_job(), name, problem, "a Pod webhook adds it", hint, report);
}

rule! {
    /// A mount has no `mountPath`, or the same as another mount of its container.
    Deny "pod/mount-path",
    checks: [ContainerScope => paths],
    example: Example::at(example::POD)
        .bad(mounting!("{name: data, mountPath: ''}"))
        .good(mounting!("{name: data, mountPath: /data}")).finds(".containers[0].volumeMounts[0].mountPath"),
}

fn paths(scope: &ContainerScope, report: &mut Report) {
    let mut seen = Seen::default();
    for path in scope.mounts().map(VolumeMount::mount_path) {
        if required(path, "add the path to mount the volume at, such as /data", NO_POD, report)
            && !seen.insert(path.as_str())
        {
            let hint = "give each mount its own path, or merge the sources in a projected volume";
            report.problem(path, format_args!("another volume is mounted at {path} too, so {NO_POD}"), hint);
        }
    }
}

rule! {
    /// A mount's `subPath` or `subPathExpr` leaves the volume, or both are set.
    Deny "pod/mount-sub-path",
    checks: [Mount => sub_path],
    example: Example::at(example::POD)
        .bad(mounting!("{name: data, mountPath: /data, subPath: /train}"))
        .good(mounting!("{name: data, mountPath: /data, subPath: train}"))
        .finds(".containers[0].volumeMounts[0].subPath"),
}

fn sub_path(&Mount { mount, .. }: &Mount, report: &mut Report) {
    match (mount.sub_path(), mount.sub_path_expr()) {
        (plain, expanded) if plain.is_empty() && expanded.is_empty() => {}
        (path, other) | (other, path) if other.is_empty() => {
            relative_path(path, NO_POD, report);
        }
        _ => several(mount, ["subPath", "subPathExpr"].into_iter(), NO_POD, report),
    }
}

rule! {
    /// A mount's `mountPropagation` or `recursiveReadOnly` is invalid, or lacks what it depends on.
    ///
    /// `Bidirectional` is only for privileged containers. `recursiveReadOnly` needs `readOnly` and no propagation.
    Deny "pod/mount-propagation",
    checks: [Mount => propagation],
    example: Example::at(example::POD)
        .bad(mounting!("{name: data, mountPath: /data, mountPropagation: Bidirectional}"))
        .good(mounting!("{name: data, mountPath: /data, mountPropagation: HostToContainer}"))
        .finds(".containers[0].volumeMounts[0].mountPropagation"),
}

fn propagation(&Mount { scope, mount }: &Mount, report: &mut Report) {
    let mode = mount.mount_propagation();
    one_of_if_set(mode, &["None", "HostToContainer", "Bidirectional"], NO_POD, report);
    if mode == "Bidirectional" && !scope.container.security_context().privileged().is_true() {
        let message = format_args!("mountPropagation: Bidirectional needs a privileged container, so {NO_POD}");
        report.problem(mode, message, "use HostToContainer, or set securityContext.privileged: true");
    }
    from_kubernetes(31, mount.recursive_read_only(), report, |recursive, report| {
        let is_valid = required_one_of(recursive, &["Disabled", "IfPossible", "Enabled"], NO_POD, report);
        if !is_valid || recursive == "Disabled" {
            return;
        }
        if !mount.read_only().is_true() {
            let message = format_args!("recursiveReadOnly is set on a mount that is not readOnly, so {NO_POD}");
            report.problem(recursive, message, "add readOnly: true");
        } else if mode == "HostToContainer" || mode == "Bidirectional" {
            several(recursive, ["recursiveReadOnly", "mountPropagation"].into_iter(), NO_POD, report);
        }
    });
}

rule! {
    /// A block device is not backed by a claim, has an invalid path, or clashes with another device or a mount.
    Deny "pod/volume-device",
    checks: [ContainerScope => devices],
    example: Example::at(example::POD)
        .bad("
            volumes: [{name: disk, hostPath: {path: /dev/nvme0n1}}]
            containers: [{name: main, image: 'train:1', volumeDevices: [{name: disk, devicePath: /dev/disk0}]}]")
        .good("
            volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}]
            containers: [{name: main, image: 'train:1', volumeDevices: [{name: disk, devicePath: /dev/disk0}]}]")
        .finds(".containers[0].volumeDevices[0].name"),
}

fn devices(scope: &ContainerScope, report: &mut Report) {
    let devices = scope.container.volume_devices();
    if devices.is_empty() {
        return;
    }
    let mut names: Seen<_> = scope.mounts().map(|mount| mount.name().as_str()).collect();
    let mut paths: Seen<_> = scope.mounts().map(|mount| mount.mount_path().as_str()).collect();
    for device in devices {
        let name = device.name();
        let path = device.device_path();
        if scope.volumes.unclaimed.contains(&name.as_str()) {
            let message = format_args!(
                "the volume {name} is not a PersistentVolumeClaim, which volumeDevices needs, so {NO_POD}"
            );
            report.problem(name, message, "use a claim with volumeMode: Block, or move it to volumeMounts");
        } else if !name.is_empty() && !names.insert(name.as_str()) {
            let message = format_args!("the container already uses the volume {name}, so {NO_POD}");
            report.problem(name, message, "use it once, as a device or as a mount");
        }
        if required(path, "add the device's path in the container, such as /dev/xvda", NO_POD, report)
            && no_backsteps(path, NO_POD, report)
            && !paths.insert(path.as_str())
        {
            let message = format_args!("another device or a mount is at {path} too, so {NO_POD}");
            report.problem(path, message, "give each its own path");
        }
    }
}
