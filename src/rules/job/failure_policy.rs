//! What a Job does when a Pod fails.

use super::{Job, NO_JOB};
use crate::model::kinds::{Container, PodFailurePolicyOnExitCodesRequirement as OnExitCodes};
use crate::rules::checks::*;
use crate::rules::prelude::*;

const MAX_RULES: usize = 20;

/// An example of a Job that has these rules for failed Pods.
macro_rules! with_rules {
    ($rules:literal) => {
        concat!("template: {spec: {restartPolicy: Never}}\npodFailurePolicy: {rules: [", $rules, "]}")
    };
}

rule! {
    /// A Job's Pods have `restartPolicy: Always`.
    ///
    /// They would never finish.
    Deny "job/restart-policy",
    checks: [Job => restart_policy],
    example: Example::at(example::POD).bad("restartPolicy: Always").good("restartPolicy: OnFailure")
        .finds(".restartPolicy"),
}

fn restart_policy(job: &Job, report: &mut Report) {
    let policy = job.spec.template().spec().restart_policy();
    if policy == "Always" {
        let hint = if job.spec.pod_failure_policy().is_set() { "use Never" } else { "use OnFailure or Never" };
        report.problem(policy, format_args!("a Job's Pods cannot have restartPolicy: Always, so {NO_JOB}"), hint);
    }
}

rule! {
    /// A Job has a `podFailurePolicy`, and its Pods' `restartPolicy` is not `Never`.
    ///
    /// JobSet's default is `OnFailure`, so `Never` must be written out.
    Deny "job/failure-policy-restart",
    checks: [Job => failure_policy_restart],
    example: Example::at(example::JOB)
        .bad("podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: 'True'}]}]}")
        .good(with_rules!("{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: 'True'}]}"))
        .finds(".template.spec.restartPolicy"),
}

fn failure_policy_restart(job: &Job, report: &mut Report) {
    let policy = job.spec.template().spec().restart_policy();
    if job.spec.pod_failure_policy().is_set() && matches!(policy.as_str(), "" | "OnFailure") {
        let message =
            format_args!("podFailurePolicy needs restartPolicy: Never (JobSet's default is OnFailure), so {NO_JOB}");
        report.problem(policy, message, "set restartPolicy: Never");
    }
}

rule! {
    /// A rule of `podFailurePolicy` has an invalid action or not exactly one condition, or there are over 20 rules.
    Deny "job/failure-policy-rule",
    checks: [Job => rules],
    example: Example::at(example::JOB)
        .bad(with_rules!("{action: FailJob}"))
        .good(with_rules!("{action: FailJob, onExitCodes: {operator: In, values: [1]}}"))
        .finds(".podFailurePolicy.rules[0]"),
}

fn rules(job: &Job, report: &mut Report) {
    let rules = job.spec.pod_failure_policy().rules();
    at_most(rules, MAX_RULES, NO_JOB, report);
    for rule in rules {
        required_one_of(rule.action(), &["FailJob", "FailIndex", "Ignore", "Count"], NO_JOB, report);
        if rule.action() == "FailIndex" && !job.spec.backoff_limit_per_index().is_set() {
            let message = format_args!("FailIndex needs backoffLimitPerIndex, so {NO_JOB}");
            report.problem(rule.action(), message, "add backoffLimitPerIndex to the Job, or use FailJob");
        }
        match (rule.on_exit_codes().is_set(), !rule.on_pod_conditions().is_empty()) {
            (true, true) => {
                let message = format_args!("the rule has both onExitCodes and onPodConditions, so {NO_JOB}");
                report.problem(rule, message, "split it into two rules");
            }
            (false, false) if !has_unknown_key(rule) => {
                let message = format_args!("the rule does not say which failures it is for, so {NO_JOB}");
                report.problem(rule, message, "add onExitCodes or onPodConditions");
            }
            _ => {}
        }
    }
}

rule! {
    /// The `onExitCodes` of a failure rule are invalid.
    ///
    /// The codes must be in ascending order, without repeats. `In` cannot have 0, which means success.
    Deny "job/failure-policy-exit-codes",
    checks: [Job => exit_codes],
    example: Example::at(example::JOB)
        .bad(with_rules!("{action: Ignore, onExitCodes: {operator: In, values: [143, 137]}}"))
        .good(with_rules!("{action: Ignore, onExitCodes: {operator: In, values: [137, 143]}}"))
        .finds(".podFailurePolicy.rules[0].onExitCodes.values"),
}

fn exit_codes(job: &Job, report: &mut Report) {
    let pod = job.spec.template().spec();
    let containers = pod.containers().iter().chain(pod.init_containers()).map(Container::name).map(Text::as_str);
    // Rules past the limit are skipped: the list is already denied for its length, and each rule costs a search of the
    // containers.
    let rules = job.spec.pod_failure_policy().rules().iter().take(MAX_RULES);
    for codes in rules.filter_map(|rule| rule.on_exit_codes().if_set()) {
        required_one_of(codes.operator(), &["In", "NotIn"], NO_JOB, report);
        code_values(codes, report);
        if let Some(name) = codes.container_name().if_set()
            && !pod.containers().is_empty()
            && !containers.clone().any(|container| name == container)
        {
            let message = format_args!("the Pod has no container {name}, so {NO_JOB}");
            report.problem(name, message, pick_value(name.as_str(), containers.clone()));
        }
    }
}

fn code_values(codes: OnExitCodes, report: &mut Report) {
    let values = codes.values();
    if !not_empty(values, "list the exit codes", NO_JOB, report) || !at_most(values, 255, NO_JOB, report) {
        return;
    }
    if codes.operator() == "In"
        && let Some(zero) = values.iter().find(|value| value.get() == Some(0))
    {
        report.problem(
            zero,
            format_args!("the operator In cannot have the exit code 0, which means success, so {NO_JOB}"),
            "remove it",
        );
    }
    let numbers = values.iter().filter_map(Int::get);
    if !numbers.clone().is_sorted_by(|one, next| one < next) {
        let sorted = Vec::from_iter(numbers.collect::<std::collections::BTreeSet<_>>());
        let message = format_args!("the exit codes are out of order or repeated, so {NO_JOB}");
        report.problem(values, message, format!("write {sorted:?}").unsafe_fix(Edit::set(sorted)));
    }
}

rule! {
    /// The `onPodConditions` of a failure rule have an invalid type or status, or there are over 20.
    Deny "job/failure-policy-conditions",
    checks: [Job => conditions],
    example: Example::at(example::JOB)
        .bad(with_rules!("{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: 'true'}]}"))
        .good(with_rules!("{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: 'True'}]}"))
        .finds(".podFailurePolicy.rules[0].onPodConditions[0].status"),
}

fn conditions(job: &Job, report: &mut Report) {
    for rule in job.spec.pod_failure_policy().rules() {
        at_most(rule.on_pod_conditions(), MAX_RULES, NO_JOB, report);
        for condition in rule.on_pod_conditions() {
            named(condition.type_(), "the condition type", Format::QualifiedName, NO_JOB, report);
            one_of(condition.status(), &["True", "False", "Unknown"], NO_JOB, report);
        }
    }
}

rule! {
    /// `podReplacementPolicy` has a value that does not exist, or is not `Failed` beside a `podFailurePolicy`.
    Deny "job/replacement-policy",
    checks: [Job => replacement_policy],
    example: Example::at(example::JOB)
        .bad("podReplacementPolicy: Terminating")
        .good("podReplacementPolicy: TerminatingOrFailed").finds(".podReplacementPolicy"),
}

fn replacement_policy(job: &Job, report: &mut Report) {
    let policy = job.spec.pod_replacement_policy();
    if !job.spec.pod_failure_policy().is_set() {
        one_of_if_set(policy, &["Failed", "TerminatingOrFailed"], NO_JOB, report);
    } else if policy.is_set() && policy != "Failed" {
        let message = format_args!("podFailurePolicy needs podReplacementPolicy: Failed, so {NO_JOB}");
        report.problem(policy, message, "use Failed");
    }
}
