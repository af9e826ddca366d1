//! The defaults that the JobSet controller relies on.

use super::{Patch, TemplateDefaults, templates};
use crate::model::Field;
use crate::model::kinds::JobSet;

pub(super) fn defaults<'a>(set: JobSet<'a>, configured: &[&'a TemplateDefaults], patch: &mut Patch<'a>) {
    let spec = set.spec();
    if !spec.success_policy().is_set() {
        patch.fill(set, &["spec", "successPolicy", "operator"], "All");
    }
    if !spec.startup_policy().is_set() {
        patch.fill(set, &["spec", "startupPolicy", "startupPolicyOrder"], "AnyOrder");
    }
    patch.fill(set, &["spec", "network", "enableDNSHostnames"], true);
    patch.fill(set, &["spec", "network", "publishNotReadyAddresses"], true);
    for entry in spec.replicated_jobs() {
        let job = entry.template().spec();
        patch.fill(job, &["completionMode"], "Indexed");
        patch.fill_empty(job.template().spec(), &["restartPolicy"], "OnFailure");
        templates::apply(job.template(), configured, patch);
    }
    for (index, rule) in spec.failure_policy().rules().iter().enumerate() {
        patch.fill_empty(rule, &["name"], &format!("failurePolicyRule{index}"));
    }
    for policy in spec.volume_claim_policies().iter().filter(|policy| !policy.retention_policy().is_set()) {
        patch.fill(policy, &["retentionPolicy", "whenDeleted"], "Delete");
    }
}
