//! Whether the container in which KubeRay starts Ray is one that has Ray.

use crate::model::kinds::Container;
use crate::rules::prelude::*;
use crate::rules::ray::subjects::RayNode;
use crate::workload::ray::StartCommand;
use crate::workload::ray_start::RayStart;

/// Public images that hold an operating system, and at most Python or CUDA.
const BARE_IMAGES: [&str; 11] = [
    "almalinux",
    "alpine",
    "amazonlinux",
    "busybox",
    "centos",
    "debian",
    "fedora",
    "nvidia/cuda",
    "python",
    "rockylinux",
    "ubuntu",
];

rule! {
    /// Ray's container is not the first of its Pod.
    ///
    /// KubeRay starts Ray in the first container, whatever its name and image.
    Warn "ray/container-order",
    checks: [RayNode => order],
    example: Example::at(example::HEAD)
        .bad("template: {spec: {containers: [{name: logs, image: \"fluent/fluent-bit:3.2\"}, {name: ray, image: \"rayproject/ray:2.56.0\"}]}}")
        .good("template: {spec: {containers: [{name: ray, image: \"rayproject/ray:2.56.0\"}, {name: logs, image: \"fluent/fluent-bit:3.2\"}]}}")
        .finds(".template.spec.containers[0]"),
}

fn order(node: &RayNode, report: &mut Report) {
    let mentions_ray = |text: Text| {
        text.as_str()
            .split(|letter: char| !letter.is_ascii_alphabetic())
            .any(|word| matches!(word, "ray" | "rayproject"))
    };
    let is_named_for_ray =
        |container: Container| matches!(container.name().as_str(), "ray" | "ray-head" | "ray-worker");
    let mut others = node.group.pod.containers().iter().skip(1);
    let heads_image = node.cluster.head.ray.and_then(|head| head.image().non_empty());
    // A container with a Ray image and its own command may be only a sidecar of the real Ray container.
    let is_ray = |other: &Container| {
        let image = other.image().as_str();
        let has_ray = image.contains("rayproject/ray") || heads_image == Some(image);
        is_named_for_ray(*other) || (has_ray && other.command().is_empty() && other.args().is_empty())
    };
    if let Some(other) = others.find(is_ray)
        && !node.ray.image().is_empty()
        && !mentions_ray(node.ray.image())
        && !is_named_for_ray(node.ray)
        && (is_named_for_ray(other) || !mentions_ray(node.ray.name()))
        && node.ray.image().as_str() != other.image().as_str()
        && node.start_command() == StartCommand::Generated
    {
        let message = format_args!("KubeRay runs ray start in this first container, and not in {}", other.name());
        report.problem(node.ray, message, "list Ray's container first");
    }
}

rule! {
    /// Ray's container has the image of a bare operating system, and nothing installs Ray.
    ///
    /// KubeRay brings no Ray of its own: it runs the `ray` command of the image. Nothing is said of a container whose
    /// command, hook or volumes may supply one.
    Warn "ray/image-without-ray",
    checks: [RayNode => bare_image],
    example: Example::at(example::HEAD_CONTAINER)
        .bad("image: ubuntu:24.04")
        .good("image: rayproject/ray:2.56.0")
        .finds(".image"),
}

fn bare_image(node: &RayNode, report: &mut Report) {
    let ray = node.ray;
    if !is_bare(ray.image().as_str()) || ray.lifecycle().is_set() {
        return;
    }
    let may_hold_ray = |path: &str| !matches!(path, "/dev/shm" | "/tmp/ray");
    if ray.volume_mounts().iter().any(|mount| may_hold_ray(mount.mount_path().as_str())) {
        return;
    }
    if RayStart::of(node.workload, node.pod, report.target()).is_some_and(|start| !start.launch.may_replace_ray()) {
        let message = "this image has no ray command and nothing installs one, so the container fails at every start";
        report.problem(ray.image(), message, "use rayproject/ray, or an image of your own with ray[default] installed");
    }
}

fn is_bare(image: &str) -> bool {
    let mut repository = image.split([':', '@']).next().unwrap_or_default();
    for prefix in ["docker.io/", "library/"] {
        repository = repository.strip_prefix(prefix).unwrap_or(repository);
    }
    BARE_IMAGES.contains(&repository)
}
