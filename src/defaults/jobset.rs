//! The defaults that the JobSet controller relies on.

use super::{Patch, TemplateDefaults, templates};
use crate::model::Field;
use crate::model::kinds::{JobSet, JobSetSpec};
use crate::workload::{Role, Workload};

pub(super) fn defaults<'a>(workload: &Workload<'a>, configured: &[&'a TemplateDefaults], patch: &mut Patch<'a>) {
    let (set, spec) = (workload.object::<JobSet>(), workload.spec::<JobSetSpec>());
    if !spec.success_policy().is_set() {
        patch.fill(set, &["spec", "successPolicy", "operator"], "All");
    }
    if !spec.startup_policy().is_set() {
        patch.fill(set, &["spec", "startupPolicy", "startupPolicyOrder"], "AnyOrder");
    }
    patch.fill(set, &["spec", "network", "enableDNSHostnames"], true);
    patch.fill(set, &["spec", "network", "publishNotReadyAddresses"], true);
    for group in &workload.groups {
        if let Role::Job(entry) = group.role {
            patch.fill(entry.template().spec(), &["completionMode"], "Indexed");
        }
        patch.fill_empty(group.spec, &["restartPolicy"], "OnFailure");
        templates::apply(group.template, configured, patch);
    }
    for (index, rule) in spec.failure_policy().rules().iter().enumerate() {
        patch.fill_empty(rule, &["name"], &format!("failurePolicyRule{index}"));
    }
    for policy in spec.volume_claim_policies().iter().filter(|policy| !policy.retention_policy().is_set()) {
        patch.fill(policy, &["retentionPolicy", "whenDeleted"], "Delete");
    }
}
