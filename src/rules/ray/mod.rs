//! Rules for a Ray cluster, whether it stands alone or is embedded in another kind.

mod autoscaler;
mod autoscaler_config;
mod batch_scheduler;
pub(super) mod config;
mod embedded;
mod exposure;
pub(super) mod fault_tolerance;
mod groups;
pub(super) mod head_service;
mod head_size;
mod history;
mod ingress;
pub(super) mod names;
mod network_policy;
mod own_security;
mod params;
pub(super) mod placement;
mod pods;
pub(super) mod ports;
mod probes;
mod resources;
mod rocksdb;
mod room;
mod security;
mod start;
mod subjects;
pub(super) mod updates;
mod upgrade;
mod versions;
mod walk;
pub(super) mod yaml_text;

use std::fmt::Display;

pub(super) use walk::check_cluster;

use super::pod::NO_POD;
use crate::model::kinds::RayCluster;
use crate::model::values::ray_version::RayVersion;
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;

/// What follows from every problem that KubeRay's own validation finds.
pub(super) const REJECTED: &str = "KubeRay rejects the spec and starts no Pod";

/// Checks an update of a RayCluster, if this is one.
pub(super) fn check_update(workload: &Workload<'_>, report: &mut Report<'_>) {
    if let Some(old) = workload.old::<RayCluster>() {
        report.examine(&updates::Update { old: old.spec(), new: workload.spec() });
    }
}

/// Reports something that KubeRay's own validation rejects.
pub(super) fn refuse<'d>(field: impl Field<'d>, problem: impl Display, hint: impl Hint, report: &mut Report<'_>) {
    report.problem(field, format_args!("{problem}, so {REJECTED}"), hint);
}

/// Like [`refuse`], for something that only the releases with `behaviour` reject.
pub(super) fn refuse_since<'d>(
    behaviour: Behaviour,
    field: impl Field<'d>,
    problem: impl Display,
    hint: impl Hint,
    report: &mut Report<'_>,
) {
    if report.target().has(behaviour) {
        refuse(field, problem, hint, report);
    } else {
        let release = behaviour.first();
        report.problem(field, format_args!("{problem}, which {release} and later reject"), hint);
    }
}

/// Refuses `field`, which asks for `feature`, unless `gate` is on.
pub(super) fn require_gate<'d>(gate: Gate, feature: &str, field: impl Field<'d>, report: &mut Report<'_>) {
    let target = report.target();
    if target.is_on(gate) {
        return;
    }
    let state = if target.doubts_gate(gate) { "which may be off; if it is," } else { "which is off, so" };
    let message = format_args!("{feature} needs the feature gate {gate}, {state} {REJECTED}");
    let hint = format_args!("remove it, or pass --feature-gates {gate}=true to both KubeRay and anteroom");
    report.problem(field, message, hint);
}

/// Refuses `field` unless `rayVersion` says that Ray is new enough for `feature`.
fn require_ray<'d>(cluster: &Cluster, needed: RayVersion, feature: &str, field: impl Field<'d>, report: &mut Report) {
    let stated = cluster.spec.ray_version();
    let (state, hint) = match RayVersion::parse(stated.as_str()) {
        Some(version) if version >= needed => return,
        Some(version) => (format!("is {version}"), "upgrade both the images and rayVersion"),
        None if stated.is_empty() => ("is not set".to_owned(), "set rayVersion to the version in the images"),
        None => (format!("{stated} is not a version"), "set rayVersion to the version in the images"),
    };
    refuse(field, format_args!("{feature} needs Ray {needed} or later, but rayVersion {state}"), hint, report);
}
