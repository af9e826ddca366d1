//! What the API server and the kubelet demand of a Pod. These rules serve every kind.

mod affinity;
mod containers;
mod device_claims;
mod device_names;
mod dns;
mod downward;
mod env;
mod kubelet;
mod metadata;
mod mounts;
mod pod_resources;
mod ports;
mod probes;
mod resources;
mod restart;
mod scheduling;
mod script;
mod security;
mod subjects;
#[cfg(test)]
mod tests;
mod volume_drivers;
mod volume_files;
mod volumes;
mod walk;
mod windows;

use std::fmt::Display;

use crate::rules::prelude::*;
pub use env::value_from;
pub use walk::check;

/// What follows from nearly every problem of a template, whether the API server refuses the Pods or their Job.
pub(super) const NO_POD: &str = "no Pod can be created";
/// A container's name follows it.
pub(super) const APP_ARMOR_ANNOTATION: &str = "container.apparmor.security.beta.kubernetes.io/";

/// Reports a problem that `repair` would mend, if the cluster has it and gets to see the Pod before it is validated.
fn repairable<'d>(
    is_final: bool,
    field: impl Field<'d>,
    problem: impl Display,
    repair: &str,
    hint: impl Hint,
    report: &mut Report<'_>,
) {
    if is_final {
        report.problem(field, format_args!("{problem}, so {NO_POD}"), hint);
    } else {
        report.warning(field, format_args!("{problem}, so {NO_POD} unless {repair}"), hint);
    }
}
