//! The versions of Ray in a cluster, as far as the tags of official images show them.

use super::subjects::RayNode;
use crate::model::target::kuberay;
use crate::model::values::ray_version::{RayImage, RayVersion};
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;

/// From this `rayVersion` on, KubeRay probes one HTTP endpoint that earlier releases of Ray lack.
const UNIFIED_PROBE: RayVersion = RayVersion::new(2, 53, 0);

rule! {
    /// A worker group's image has another version of Ray or Python than the head's.
    ///
    /// Ray refuses to join such a head. Only the tags of official images are compared.
    Warn "ray/worker-version",
    checks: [RayNode => worker_version],
    example: Example::at(example::WORKER_CONTAINER).bad("image: rayproject/ray:2.52.0").good("image: rayproject/ray:2.56.0-gpu")
        .finds(".image"),
}

fn worker_version(&RayNode { cluster, group, ray, .. }: &RayNode, report: &mut Report) {
    let Some(head) = cluster.head_image.filter(|_| !group.is_head) else { return };
    let Some(worker) = RayImage::parse(ray.image().as_str()) else { return };
    let outcome = "so they exit instead of joining";
    if worker.ray != head.ray {
        let message = format_args!("these workers run Ray {} and the head {}, {outcome}", worker.ray, head.ray);
        report.problem(ray.image(), message, format_args!("use a {} tag", head.ray));
    } else if let Some((theirs, heads)) = worker.python.zip(head.python).filter(|(theirs, heads)| theirs != heads) {
        let message = format_args!("these workers run Python 3.{theirs} and the head 3.{heads}, {outcome}");
        report.problem(ray.image(), message, format_args!("use a py3{heads} tag"));
    }
}

rule! {
    /// `rayVersion` names another release than the head's image.
    ///
    /// KubeRay trusts the field when it chooses probes and allows features. From 2.53 it probes an endpoint that older
    /// images lack. Only the tag of an official image is compared, and a patch number may differ.
    Warn "ray/version-mismatch",
    checks: [Cluster => stated_version],
    example: Example::at(example::CLUSTER_SPEC).bad("rayVersion: 2.46.0").good("rayVersion: 2.56.0")
        .finds(".rayVersion"),
}

fn stated_version(cluster: &Cluster, report: &mut Report) {
    let Some(RayImage { ray: actual, .. }) = cluster.head_image.filter(|_| cluster.is_created) else { return };
    let field = cluster.spec.ray_version();
    let Some(stated) = RayVersion::parse(field.as_str()) else { return };
    if (stated.major, stated.minor) == (actual.major, actual.minor) {
        return;
    }
    let is_probed =
        cluster.head.ray.is_some_and(|ray| !ray.liveness_probe().is_set() || !ray.readiness_probe().is_set());
    let outcome =
        if actual < UNIFIED_PROBE && stated >= UNIFIED_PROBE && is_probed && report.target().has(kuberay(1, 6)) {
            "probes an endpoint that the image lacks and no Pod becomes ready"
        } else {
            "chooses probes and allows features for the wrong release"
        };
    let message = format_args!("rayVersion is {stated} but the head's image has Ray {actual}, so KubeRay {outcome}");
    report.problem(field, message, format_args!("write \"{actual}\", or change the images"));
}
