//! Rules for a Ray cluster, whether it stands alone or is embedded in another kind.

mod address;
mod autoscaler;
pub(super) mod cluster;
pub(super) mod fault_tolerance;
mod flags;
mod groups;
mod head_service;
mod history;
mod ingress;
pub(super) mod names;
mod network_policy;
mod params;
pub(super) mod pods;
pub(super) mod ports;
mod resources;
mod rocksdb;
mod security;
pub(super) mod service;
pub(super) mod updates;
mod upgrade;
mod versions;
mod walk;
pub(super) mod yaml_text;

use std::fmt::Display;

pub(super) use walk::check_cluster;

use super::pod::{NO_POD, Pod};
use super::{rayjob, rayservice};
use crate::model::kinds::{RayCluster, RayCronJob, RayJob};
use crate::model::target::Release;
use crate::rules::prelude::*;
use cluster::Cluster;

/// What follows from every fault that KubeRay's own validation finds.
pub(super) const IGNORED: &str = "KubeRay starts nothing";
/// The label that names a Pod's RayCluster, and the key of a `clusterSelector`.
pub(super) const CLUSTER_KEY: &str = "ray.io/cluster";

/// Checks any of the four Ray kinds, and returns the Pods that KubeRay will make for it.
pub fn check<'a>(workload: &Workload<'a>, report: &mut Report<'_>) -> Vec<Pod<'a>> {
    report.examine(workload);
    match workload.kind {
        Kind::RayCluster => {
            let cluster = Cluster::new(workload, workload.object::<RayCluster>().spec(), report.target());
            if let Some(old) = workload.old::<RayCluster>() {
                report.examine(&updates::Update { old: old.spec(), new: cluster.spec });
            }
            check_cluster(&cluster, report)
        }
        Kind::RayJob => rayjob::check(workload, workload.object::<RayJob>().spec(), report),
        Kind::RayCronJob => rayjob::check(workload, workload.object::<RayCronJob>().spec().job_template(), report),
        Kind::RayService => rayservice::check(workload, report),
        Kind::JobSet => Vec::new(),
    }
}

/// Reports something that KubeRay's own validation refuses.
pub(super) fn refuse<'d>(field: impl Field<'d>, problem: impl Display, hint: impl Display, report: &mut Report<'_>) {
    report.fault(field, format_args!("{problem}, so {IGNORED}"), hint);
}

/// The same for something that releases before `release` accept.
pub(super) fn refuse_since<'d>(
    release: Release,
    field: impl Field<'d>,
    problem: impl Display,
    hint: impl Display,
    report: &mut Report<'_>,
) {
    if report.target().has(release) {
        refuse(field, problem, hint, report);
    } else {
        report.fault(field, format_args!("{problem}, which {release} and later refuse"), hint);
    }
}

/// Refuses `field`, which asks for `feature`, unless `gate` is on.
pub(super) fn require_gate<'d>(gate: Gate, feature: &str, field: impl Field<'d>, report: &mut Report<'_>) {
    if !report.target().is_on(gate) {
        let problem = format_args!("{feature} needs the feature gate {gate}, which is off");
        let hint = format_args!("remove it, or pass --feature-gates {gate}=true to both KubeRay and anteroom");
        refuse(field, problem, hint, report);
    }
}
