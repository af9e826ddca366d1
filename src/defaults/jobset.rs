//! The defaults that the JobSet controller relies on.
//!
//! Leaving a field out means its default. So an update gets one wherever the stored JobSet holds that very value,
//! whoever wrote it there.

use super::Patch;
use crate::model::Field;
use crate::model::kinds::{JobSet, JobSetSpec};
use crate::workload::{Jobs, PairedGroup, Workload};

/// The controller crashes on a JobSet without these.
pub(super) fn required_blocks<'a>(workload: &Workload<'a>, stored: Option<&Workload<'a>>, patch: &mut Patch<'a>) {
    let (set, old) = (workload.object::<JobSet>(), stored.map(Workload::spec::<JobSetSpec>));
    let had_default = old.map(JobSetSpec::success_policy);
    let had_default = had_default.is_none_or(|old| old.operator() == "All" && old.target_replicated_jobs().is_empty());
    if had_default && !set.spec().success_policy().is_set() {
        patch.fill(set, &["spec", "successPolicy", "operator"], "All");
    }
    let had_default = old.is_none_or(|old| old.startup_policy().startup_policy_order() == "AnyOrder");
    if had_default && !set.spec().startup_policy().is_set() {
        patch.fill(set, &["spec", "startupPolicy", "startupPolicyOrder"], "AnyOrder");
    }
    if old.is_none_or(|old| old.network().enable_dns_hostnames().is_true()) {
        patch.fill(set, &["spec", "network", "enableDNSHostnames"], true);
    }
    if old.is_none_or(|old| old.network().publish_not_ready_addresses().is_true()) {
        patch.fill(set, &["spec", "network", "publishNotReadyAddresses"], true);
    }
}

pub(super) fn defaults<'a>(
    workload: &Workload<'a>,
    stored: Option<&Workload<'a>>,
    pairs: &[PairedGroup<'_, 'a>],
    patch: &mut Patch<'a>,
) {
    for PairedGroup { written, stored } in pairs {
        if let Some(job) = written.jobs.map(Jobs::spec)
            && stored
                .and_then(|stored| stored.jobs)
                .map(Jobs::spec)
                .is_none_or(|old| old.completion_mode() == "Indexed")
        {
            patch.fill(job, &["completionMode"], "Indexed");
        }
        if stored.is_none_or(|old| old.spec.restart_policy() == "OnFailure") {
            patch.fill_empty(written.spec, &["restartPolicy"], "OnFailure");
        }
    }

    // Neither list can be reordered, so their items are matched by index.
    let (spec, old) = (workload.spec::<JobSetSpec>(), stored.map(Workload::spec::<JobSetSpec>));
    let mut old_rules = old.into_iter().flat_map(|old| old.failure_policy().rules());
    for (index, rule) in spec.failure_policy().rules().iter().enumerate() {
        let name = format!("failurePolicyRule{index}");
        if old_rules.next().is_none_or(|old| old.name() == &*name) {
            patch.fill_empty(rule, &["name"], &name);
        }
    }
    let mut old_policies = old.into_iter().flat_map(JobSetSpec::volume_claim_policies);
    for policy in spec.volume_claim_policies() {
        let had_default = old_policies.next().is_none_or(|old| old.retention_policy().when_deleted() == "Delete");
        if had_default && !policy.retention_policy().is_set() {
            patch.fill(policy, &["retentionPolicy", "whenDeleted"], "Delete");
        }
    }
}
