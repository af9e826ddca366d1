//! The versions of Ray in a cluster, as far as the tags of official images show them.

use super::subjects::RayNode;
use crate::model::values::image_reference::ImageReference;
use crate::model::values::ray_version::{RayImage, RayVersion};
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;

/// From this `rayVersion` on, KubeRay probes one HTTP endpoint that earlier releases of Ray lack.
const UNIFIED_PROBE: RayVersion = RayVersion::new(2, 53, 0);

/// The minor versions of Ray 2 at which KubeRay's behaviour changes. In order: job metadata, token authentication, the
/// unified probe, Kubernetes token authentication and priorities.
const THRESHOLDS: [u64; 5] = [6, 52, UNIFIED_PROBE.minor, 55, 56];

pub fn has_unified_probe(stated: Option<RayVersion>, target: &Target) -> bool {
    stated >= Some(UNIFIED_PROBE) && target.has(Behaviour::HttpProbes)
}

/// The minor version of Python 3 in an official image. A tag that names none has its release's default.
fn python<'a>(image: RayImage<'a>, name: &str) -> Option<&'a str> {
    if image.python.is_some() {
        return image.python;
    }
    let repository = ImageReference::split(name).docker_hub_repository();
    if !matches!(repository, Some("rayproject/ray" | "rayproject/ray-ml")) {
        return None;
    }
    match (image.ray.major, image.ray.minor) {
        (2, 7..=9) => Some("8"),
        (2, 10..=51) => Some("9"),
        (2, 52..=61) => Some("10"),
        _ => None,
    }
}

rule! {
    /// A worker group's image has another version of Ray or Python than the head's.
    ///
    /// Ray refuses to join such a head. Only the tags of official images are compared. One without `-py3xx` has the
    /// default Python of its release.
    Warn "ray/worker-version",
    checks: [RayNode => worker_version],
    example: Example::at(example::WORKER_CONTAINER).bad("image: rayproject/ray:2.52.0").good("image: rayproject/ray:2.56.0-gpu")
        .finds(".image"),
}

fn worker_version(&RayNode { cluster, group, ray, .. }: &RayNode, report: &mut Report) {
    if group.is_head {
        return;
    }
    let Some(head) = cluster.head_image else { return };
    let Some(worker) = RayImage::parse(ray.image().as_str()) else { return };
    let head_name = cluster.head.ray.map_or("", |head| head.image().as_str());
    let outcome = "so they exit instead of joining";
    if worker.ray != head.ray {
        let message = format_args!("these workers run Ray {} but the head runs {}, {outcome}", worker.ray, head.ray);
        report.problem(ray.image(), message, format_args!("use an image with Ray {}", head.ray));
    } else if let Some((workers, heads)) =
        python(worker, ray.image().as_str()).zip(python(head, head_name)).filter(|(workers, heads)| workers != heads)
    {
        let message = format_args!("these workers run Python 3.{workers} but the head runs 3.{heads}, {outcome}");
        report.problem(ray.image(), message, format_args!("use a tag with -py3{heads}"));
    }
}

rule! {
    /// `rayVersion` names another release than the head's image.
    ///
    /// KubeRay trusts the field when it chooses probes and allows features. From 2.53 it probes an endpoint that older
    /// images lack. Only the tag of an official image is compared, and only a difference that KubeRay acts on counts.
    Warn "ray/version-mismatch",
    checks: [Cluster => stated_version],
    example: Example::at(example::CLUSTER_SPEC).bad("rayVersion: 2.46.0").good("rayVersion: 2.56.0")
        .finds(".rayVersion"),
}

fn stated_version(cluster: &Cluster, report: &mut Report) {
    if !cluster.is_created {
        return;
    }
    let Some(RayImage { ray: actual, .. }) = cluster.head_image else { return };
    let field = cluster.spec.ray_version();
    let Some(stated) = RayVersion::parse(field.as_str()) else { return };
    if THRESHOLDS.map(|minor| RayVersion::new(2, minor, 0)).iter().all(|from| (stated >= *from) == (actual >= *from)) {
        return;
    }
    let is_probed =
        cluster.head.ray.is_some_and(|ray| !ray.liveness_probe().is_set() || !ray.readiness_probe().is_set());
    let outcome = if actual < UNIFIED_PROBE && is_probed && has_unified_probe(Some(stated), report.target()) {
        "probes an endpoint that the image lacks and no Pod becomes ready"
    } else {
        "chooses probes and allows features for the wrong release"
    };
    let message = format_args!("rayVersion is {stated} but the head's image has Ray {actual}, so KubeRay {outcome}");
    report.problem(
        field,
        message,
        format!("write \"{actual}\", or change the images").unsafe_fix(Edit::set(actual.to_string())),
    );
}

rule! {
    /// The image is a tag of `rayproject/ray-ml` that Docker Hub does not have.
    ///
    /// Plain tags end at 2.30.0, and all tags at 2.49. Those of the build `2.46.0.0e19ea` were deleted. A node may still
    /// have such an image, so this only warns.
    Warn "ray/image-discontinued",
    checks: [RayNode => discontinued],
    example: Example::at(example::WORKER_CONTAINER)
        .bad("image: rayproject/ray-ml:2.56.0")
        .good("image: rayproject/ray:2.56.0")
        .finds(".image"),
}

fn discontinued(&RayNode { ray, .. }: &RayNode, report: &mut Report) {
    let name = ray.image().as_str();
    let reference = ImageReference::split(name);
    let (Some("rayproject/ray-ml"), Some(tag)) = (reference.docker_hub_repository(), reference.tag) else { return };
    let Some(RayImage { ray: version, .. }) = RayImage::parse(name) else { return };
    let is_plain = tag.split('-').next().is_some_and(|release| release.matches('.').count() < 3);
    let first_missing = RayVersion::new(2, if is_plain { 31 } else { 50 }, 0);
    if version >= first_missing || tag.starts_with("2.46.0.0e19ea") {
        let message = "ray-ml is discontinued and Docker Hub does not have this tag, so the Pods cannot pull it";
        let hint = format_args!("use rayproject/ray:{version}, and add the libraries that you need");
        report.problem(ray.image(), message, hint);
    }
}
