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

/// The outcome of nearly every problem in a Pod template, whether the API server rejects the Pods or their Job.
pub(super) const NO_POD: &str = "no Pod can be created";
/// The prefix of the AppArmor annotation. A container's name completes the key.
pub(super) const APP_ARMOR_ANNOTATION: &str = "container.apparmor.security.beta.kubernetes.io/";

/// Reports a problem that `repair` would fix, if the cluster has such a webhook and it sees the Pod before validation.
/// `is_final` says that no webhook gets that chance.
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
