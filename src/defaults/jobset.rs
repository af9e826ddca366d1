//! The defaults that the JobSet controller relies on.
//!
//! An omitted field stands for its default. So an update gets a default wherever the stored JobSet has the default
//! value, no matter who wrote that value.

use super::Patch;
use crate::model::Field;
use crate::model::kinds::{JobSet, JobSetSpec};
use crate::workload::{PairedGroup, Workload};

/// Adds the defaults for `successPolicy`, `startupPolicy` and `network`. The JobSet controller crashes without them.
pub(super) fn required_blocks<'a>(workload: &Workload<'a>, stored: Option<&Workload<'a>>, patch: &mut Patch<'a>) {
    let set = workload.object::<JobSet>();
    let old = stored.map(Workload::spec::<JobSetSpec>);

    let old_policy = old.map(JobSetSpec::success_policy);
    let had_default = old_policy.is_none_or(|old| old.operator() == "All" && old.target_replicated_jobs().is_empty());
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
    for pair in pairs {
        job_defaults(pair, patch);
    }
    let spec = workload.spec::<JobSetSpec>();
    let old = stored.map(Workload::spec::<JobSetSpec>);
    failure_rule_names(spec, old, patch);
    claim_retention(spec, old, patch);
}

fn job_defaults<'a>(pair: &PairedGroup<'_, 'a>, patch: &mut Patch<'a>) {
    let old_jobs = pair.stored.and_then(|stored| stored.jobs);
    if let Some(jobs) = pair.written.jobs
        && old_jobs.is_none_or(|old| old.spec().completion_mode() == "Indexed")
    {
        patch.fill(jobs.spec(), &["completionMode"], "Indexed");
    }
    if pair.stored.is_none_or(|old| old.spec.restart_policy() == "OnFailure") {
        patch.fill_empty(pair.written.spec, &["restartPolicy"], "OnFailure");
    }
}

/// Names the unnamed failure policy rules. The rules are immutable, so each is paired with the stored rule by index.
fn failure_rule_names<'a>(spec: JobSetSpec<'a>, old: Option<JobSetSpec<'a>>, patch: &mut Patch<'a>) {
    let mut old_rules = old.into_iter().flat_map(|old| old.failure_policy().rules());
    for (index, rule) in spec.failure_policy().rules().iter().enumerate() {
        let name = format!("failurePolicyRule{index}");
        if old_rules.next().is_none_or(|old| old.name() == &*name) {
            patch.fill_empty(rule, &["name"], &name);
        }
    }
}

/// Defaults the `retentionPolicy` of each volume claim policy. The policies are immutable, so each is paired with the
/// stored policy by index.
fn claim_retention<'a>(spec: JobSetSpec<'a>, old: Option<JobSetSpec<'a>>, patch: &mut Patch<'a>) {
    let mut old_policies = old.into_iter().flat_map(JobSetSpec::volume_claim_policies);
    for policy in spec.volume_claim_policies() {
        let had_default = old_policies.next().is_none_or(|old| old.retention_policy().when_deleted() == "Delete");
        if had_default && !policy.retention_policy().is_set() {
            patch.fill(policy, &["retentionPolicy", "whenDeleted"], "Delete");
        }
    }
}
