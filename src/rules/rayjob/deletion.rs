//! What is deleted when a RayJob ends.
//!
//! `deletionStrategy` has either `onSuccess` and `onFailure`, or `deletionRules`. KubeRay 1.4 has one
//! `deletionPolicy` instead.

use std::collections::HashMap;

use super::{Job, ON_EXISTING_CLUSTER, SPEC};
use crate::model::kinds::{DeletionCondition, DeletionPolicy, DeletionRule, DeletionStrategy};
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::rules::ray::{REJECTED, refuse, require_gate};

pub struct Deletion<'a> {
    job: &'a Job<'a>,
    strategy: DeletionStrategy<'a>,
    /// The `deletionPolicy`, if the operator is KubeRay 1.4.
    single_policy: Option<Text<'a>>,
}

subject!(Deletion);

impl<'a> Deletion<'a> {
    pub fn of(job: &'a Job<'a>, target: &Target) -> Option<Self> {
        let strategy = job.spec.deletion_strategy();
        if target.has(Behaviour::DeletionStrategy) {
            return strategy.is_set().then_some(Self { job, strategy, single_policy: None });
        }
        let single_policy = Text::view(job.spec.node().child("deletionPolicy")).if_set();
        single_policy.is_some().then_some(Self { job, strategy, single_policy })
    }

    fn outcomes(&self) -> [DeletionPolicy<'a>; 2] {
        [self.strategy.on_success(), self.strategy.on_failure()]
    }

    fn has_outcome_policies(&self) -> bool {
        self.outcomes().into_iter().any(Field::is_set)
    }

    fn rules(&self) -> List<'a, DeletionRule<'a>> {
        self.strategy.deletion_rules()
    }

    fn policies_outside_rules(&self) -> impl Iterator<Item = Text<'a>> {
        self.outcomes().map(DeletionPolicy::policy).into_iter().chain(self.single_policy)
    }

    fn policies(&self) -> impl Iterator<Item = Text<'a>> {
        self.policies_outside_rules().chain(self.rules().iter().map(DeletionRule::policy))
    }
}

/// Returns the status that a condition waits for, if exactly one of its two fields is set. The fields share no value,
/// so the status alone identifies the condition.
fn trigger<'a>(condition: DeletionCondition<'a>) -> Option<&'a str> {
    condition.job_status().get().xor(condition.job_deployment_status().get())
}

const STRATEGY: Example = Example::at(example::Place::new(Kind::RayJob, "spec.deletionStrategy"));
const SHUTTING_DOWN: &str = "spec: {shutdownAfterJobFinishes: true}";
const BY_OUTCOME: &str = "onSuccess: {policy: DeleteCluster}\nonFailure: {policy: DeleteCluster}";
const BY_RULE: &str = "deletionRules: [{policy: DeleteSelf, condition: {jobStatus: SUCCEEDED}}]";
const DELETING_WORKERS: &str = "deletionRules: [{policy: DeleteWorkers, condition: {jobStatus: SUCCEEDED}}]";

rule! {
    /// A deletion strategy is set while the `RayJobDeletionPolicy` feature gate is off.
    Deny "rayjob/deletion-gate",
    checks: [Deletion => gate],
    example: SPEC
        .gates("RayJobDeletionPolicy=false")
        .bad("deletionStrategy: {onSuccess: {policy: DeleteCluster}, onFailure: {policy: DeleteCluster}}")
        .good("shutdownAfterJobFinishes: true").finds(".deletionStrategy"),
    gate: Gate::RayJobDeletionPolicy,
}

fn gate(deletion: &Deletion, report: &mut Report) {
    let field = deletion.single_policy.map_or(deletion.strategy.node(), Field::node);
    require_gate(Gate::RayJobDeletionPolicy, field.key(), Opaque::view(field), report);
}

rule! {
    /// `deletionStrategy` is empty.
    Deny "rayjob/deletion-empty",
    checks: [Deletion => empty],
    example: STRATEGY.bad("deletionRules: []").good(BY_RULE),
    since: Behaviour::DeletionStrategy,
}

fn empty(deletion: &Deletion, report: &mut Report) {
    if !deletion.has_outcome_policies() && deletion.rules().is_empty() {
        refuse(deletion.strategy, "deletionStrategy is empty", "add deletionRules, or remove deletionStrategy", report);
    }
}

rule! {
    /// `deletionStrategy` has `deletionRules` as well as `onSuccess` or `onFailure`.
    Deny "rayjob/deletion-mixed",
    checks: [Deletion => mixed],
    example: STRATEGY
        .bad("onFailure: {policy: DeleteNone}\ndeletionRules: [{policy: DeleteSelf, condition: {jobStatus: SUCCEEDED}}]")
        .good(BY_RULE),
    since: Behaviour::DeletionStrategy,
}

fn mixed(deletion: &Deletion, report: &mut Report) {
    if deletion.has_outcome_policies() && !deletion.rules().is_empty() {
        let problem = "deletionRules cannot be combined with onSuccess or onFailure";
        refuse(deletion.strategy, problem, "remove onSuccess and onFailure, and write them as deletionRules", report);
    }
}

rule! {
    /// A RayJob has both `deletionRules` and `shutdownAfterJobFinishes`.
    Deny "rayjob/deletion-rules-shutdown",
    checks: [Deletion => rules_with_shutdown],
    example: SPEC
        .given("spec: {deletionStrategy: {deletionRules: [{policy: DeleteSelf, condition: {jobStatus: SUCCEEDED}}]}}")
        .bad("shutdownAfterJobFinishes: true")
        .good("shutdownAfterJobFinishes: false").finds(".deletionStrategy.deletionRules"),
    since: Behaviour::DeletionStrategy,
}

fn rules_with_shutdown(deletion: &Deletion, report: &mut Report) {
    if deletion.job.shuts_down && !deletion.rules().is_empty() {
        let problem = "deletionRules cannot be combined with shutdownAfterJobFinishes";
        refuse(deletion.rules(), problem, "remove either shutdownAfterJobFinishes or deletionStrategy", report);
    }
}

rule! {
    /// `onSuccess` or `onFailure` is missing, or has no `policy`.
    ///
    /// They come as a pair.
    Deny "rayjob/deletion-legacy-incomplete",
    checks: [Deletion => incomplete],
    example: STRATEGY.bad("onSuccess: {policy: DeleteCluster}").good(BY_OUTCOME).finds(".onFailure"),
    since: Behaviour::DeletionStrategy,
}

fn incomplete(deletion: &Deletion, report: &mut Report) {
    if !deletion.has_outcome_policies() || !deletion.rules().is_empty() {
        return;
    }
    for outcome in deletion.outcomes().into_iter().filter(|outcome| !outcome.policy().is_set()) {
        let problem = format_args!("{} has no policy, and onSuccess and onFailure both need one", outcome.node().key());
        refuse(outcome.policy(), problem, "use DeleteCluster, DeleteWorkers, DeleteSelf or DeleteNone", report);
    }
}

rule! {
    /// The policy is `DeleteNone`, and `shutdownAfterJobFinishes` is true.
    Deny "rayjob/deletion-none-shutdown",
    checks: [Deletion => none_with_shutdown],
    example: STRATEGY
        .given(SHUTTING_DOWN)
        .bad("onSuccess: {policy: DeleteCluster}\nonFailure: {policy: DeleteNone}")
        .good(BY_OUTCOME).finds(".onFailure.policy"),
}

fn none_with_shutdown(deletion: &Deletion, report: &mut Report) {
    for policy in deletion.policies_outside_rules().filter(|policy| deletion.job.shuts_down && *policy == "DeleteNone")
    {
        let hint = "remove shutdownAfterJobFinishes, or choose another policy";
        refuse(policy, "DeleteNone contradicts shutdownAfterJobFinishes", hint, report);
    }
}

rule! {
    /// A RayJob on an existing cluster would delete that cluster or its workers.
    Deny "rayjob/deletion-selector",
    checks: [Deletion => on_existing_cluster],
    example: STRATEGY.given(ON_EXISTING_CLUSTER).bad(DELETING_WORKERS).good(BY_RULE).finds(".deletionRules[0].policy"),
}

fn on_existing_cluster(deletion: &Deletion, report: &mut Report) {
    if !deletion.job.selects_cluster {
        return;
    }
    for policy in deletion.policies() {
        if let name @ ("DeleteCluster" | "DeleteWorkers") = policy.as_str() {
            let problem = format_args!("a job on an existing cluster cannot have the policy {name}");
            refuse(policy, problem, "use DeleteSelf or DeleteNone", report);
        }
    }
}

rule! {
    /// The policy is `DeleteWorkers`, and the cluster autoscales.
    ///
    /// That policy suspends the worker groups, which the autoscaler does not allow.
    Deny "rayjob/deletion-workers-autoscaler",
    checks: [Deletion => workers_with_autoscaler],
    example: STRATEGY.given("spec: {rayClusterSpec: {enableInTreeAutoscaling: true}}").bad(DELETING_WORKERS).good(BY_RULE)
        .finds(".deletionRules[0].policy"),
}

fn workers_with_autoscaler(deletion: &Deletion, report: &mut Report) {
    let autoscales = deletion.job.spec.ray_cluster_spec().enable_in_tree_autoscaling().is_true();
    for policy in deletion.policies().filter(|policy| autoscales && *policy == "DeleteWorkers") {
        let hint = "use DeleteCluster, or leave idle workers to the autoscaler";
        refuse(policy, "DeleteWorkers cannot be used while the autoscaler is on", hint, report);
    }
}

rule! {
    /// A deletion rule's condition does not have exactly one of `jobStatus` and `jobDeploymentStatus`.
    Deny "rayjob/deletion-condition",
    checks: [Deletion => conditions],
    example: STRATEGY.bad("deletionRules: [{policy: DeleteSelf, condition: {ttlSeconds: 60}}]").good(BY_RULE)
        .finds(".deletionRules[0].condition"),
    since: Behaviour::DeletionByDeploymentStatus,
}

fn conditions(deletion: &Deletion, report: &mut Report) {
    for condition in
        deletion.rules().iter().map(DeletionRule::condition).filter(|condition| trigger(*condition).is_none())
    {
        if condition.job_status().is_set() {
            let problem = "the condition has both jobStatus and jobDeploymentStatus";
            refuse(condition, problem, "write one rule for each", report);
        } else {
            refuse(
                condition,
                "the condition has neither jobStatus nor jobDeploymentStatus",
                "add one, such as jobStatus: SUCCEEDED",
                report,
            );
        }
    }
}

rule! {
    /// A deletion rule's `ttlSeconds` is negative.
    Deny "rayjob/deletion-ttl-negative",
    checks: [Deletion => negative_ttl],
    example: STRATEGY
        .bad("deletionRules: [{policy: DeleteSelf, condition: {jobStatus: SUCCEEDED, ttlSeconds: -1}}]")
        .good(BY_RULE).finds(".deletionRules[0].condition.ttlSeconds"),
    since: Behaviour::DeletionStrategy,
}

fn negative_ttl(deletion: &Deletion, report: &mut Report) {
    for rule in deletion.rules() {
        checks::within(rule.condition().ttl_seconds(), 0.., REJECTED, report);
    }
}

rule! {
    /// Two deletion rules have the same policy for the same status.
    Deny "rayjob/deletion-duplicate",
    checks: [Deletion => duplicates],
    example: STRATEGY
        .bad("
            deletionRules:
              - {policy: DeleteCluster, condition: {jobStatus: SUCCEEDED}}
              - {policy: DeleteCluster, condition: {jobStatus: SUCCEEDED, ttlSeconds: 600}}")
        .good("
            deletionRules:
              - {policy: DeleteCluster, condition: {jobStatus: SUCCEEDED}}
              - {policy: DeleteCluster, condition: {jobStatus: FAILED, ttlSeconds: 600}}").finds(".deletionRules[1]"),
    since: Behaviour::DeletionStrategy,
}

fn duplicates(deletion: &Deletion, report: &mut Report) {
    let mut seen = Seen::default();
    for rule in deletion.rules() {
        let Some(status) = trigger(rule.condition()) else { continue };
        if !seen.insert((rule.policy().as_str(), status)) {
            let problem = format_args!("an earlier rule also has the policy {} for {}", rule.policy(), quoted(status));
            refuse(rule, problem, "remove one of the two", report);
        }
    }
}

rule! {
    /// A deletion rule has a shorter TTL than one that deletes less.
    ///
    /// For one status, the TTLs of `DeleteWorkers`, `DeleteCluster` and `DeleteSelf` never go down in that order.
    Deny "rayjob/deletion-ttl-order",
    checks: [Deletion => ttl_order],
    example: STRATEGY
        .bad("
            deletionRules:
              - {policy: DeleteWorkers, condition: {jobStatus: FAILED, ttlSeconds: 600}}
              - {policy: DeleteCluster, condition: {jobStatus: FAILED, ttlSeconds: 60}}")
        .good("
            deletionRules:
              - {policy: DeleteWorkers, condition: {jobStatus: FAILED, ttlSeconds: 60}}
              - {policy: DeleteCluster, condition: {jobStatus: FAILED, ttlSeconds: 600}}")
        .finds(".deletionRules[1].condition.ttlSeconds"),
    since: Behaviour::DeletionStrategy,
}

fn ttl_order(deletion: &Deletion, report: &mut Report) {
    const STAGES: [&str; 3] = ["DeleteWorkers", "DeleteCluster", "DeleteSelf"];
    let mut by_status: HashMap<&str, [Option<Int>; 3]> = HashMap::new();
    for rule in deletion.rules() {
        let stage = STAGES.iter().position(|stage| rule.policy() == *stage);
        if let Some((status, stage)) = trigger(rule.condition()).zip(stage) {
            by_status.entry(status).or_default()[stage].get_or_insert(rule.condition().ttl_seconds());
        }
    }
    for ttls in by_status.into_values() {
        let mut previous = None;
        for (policy, field) in STAGES.into_iter().zip(ttls) {
            // A negative TTL is another rule's finding.
            let Some(field) = field.filter(|field| field.or(0) >= 0) else { continue };
            let ttl = field.or(0);
            if let Some((earlier, earlier_ttl)) = previous
                && ttl < earlier_ttl
            {
                let problem = format_args!("{policy} after {ttl}s would come before {earlier} after {earlier_ttl}s");
                refuse(field, problem, format_args!("use {earlier_ttl} or more, or remove the {earlier} rule"), report);
            }
            previous = Some((policy, ttl));
        }
    }
}

rule! {
    /// A RayJob cleans up after a failed job, but not after one that its deadline stops.
    ///
    /// `activeDeadlineSeconds` and `preRunningDeadlineSeconds` set `jobDeploymentStatus` to `Failed` and leave
    /// `jobStatus` as it was. `onFailure`, and a rule for `jobStatus: FAILED`, look only at `jobStatus`.
    Warn "rayjob/deletion-misses-deadline",
    checks: [Deletion => misses_deadline],
    example: STRATEGY
        .given("spec: {activeDeadlineSeconds: 3600}")
        .bad("deletionRules: [{policy: DeleteCluster, condition: {jobStatus: FAILED}}]")
        .good("deletionRules: [{policy: DeleteCluster, condition: {jobDeploymentStatus: Failed}}]")
        .finds(".deletionRules[0].condition"),
    since: Behaviour::DeletionStrategy,
}

fn misses_deadline(deletion: &Deletion, report: &mut Report) {
    let job = deletion.job;
    let has_deadline = job.spec.active_deadline_seconds().is_set() || job.spec.pre_running_deadline_seconds().is_set();
    let rules = deletion.rules();
    if !has_deadline || rules.iter().any(|rule| rule.condition().job_deployment_status().is_set()) {
        return;
    }
    let left = if job.selects_cluster { "the RayJob is never deleted" } else { "its cluster keeps running" };
    let message = format_args!("a job that its deadline stops never gets jobStatus FAILED, so {left}");
    let has_deployment_status = report.target().has(Behaviour::DeletionByDeploymentStatus);
    let without_strategy = "replace deletionStrategy with shutdownAfterJobFinishes: true";

    let cleans_up = |policy: Text| policy.is_set() && policy != "DeleteNone";
    let failure_rule = rules.iter().find(|rule| rule.condition().job_status() == "FAILED" && cleans_up(rule.policy()));
    if let Some(rule) = failure_rule {
        let with_status = "write jobDeploymentStatus: Failed instead of jobStatus: FAILED, which covers both";
        report.problem(rule.condition(), message, if has_deployment_status { with_status } else { without_strategy });
    } else if cleans_up(deletion.strategy.on_failure().policy()) {
        let with_rules = "use deletionRules with jobDeploymentStatus: Failed, and no shutdownAfterJobFinishes";
        let hint = if has_deployment_status { with_rules } else { without_strategy };
        report.problem(deletion.strategy.on_failure(), message, hint);
    }
}
