//! When a Pod and its containers restart, and when they are stopped.

use super::NO_POD;
use super::subjects::ContainerScope;
use crate::model::kinds::ContainerRestartRule;
use crate::rules::checks::*;
use crate::rules::prelude::*;

const POLICIES: [&str; 3] = ["Always", "OnFailure", "Never"];

rule! {
    /// The Pod's `restartPolicy` has a value that does not exist.
    Deny "pod/restart-policy",
    checks: [PodGroup => pod_policy],
    example: Example::at(example::POD).bad("restartPolicy: never").good("restartPolicy: Never").finds(".restartPolicy"),
}

fn pod_policy(pod: &PodGroup, report: &mut Report) {
    let policy = pod.spec.restart_policy();
    // The rules of the Pod's owner decide whether a Job may have Always. The hint never suggests it for a Job.
    if !pod.restart_policy_overwritten && policy != "Always" {
        one_of(policy, if pod.is_made_by_job() { &POLICIES[1..] } else { &POLICIES }, NO_POD, report);
    }
}

rule! {
    /// A container's own `restartPolicy` or `restartPolicyRules` are invalid.
    ///
    /// Up to Kubernetes 1.34 the only use is `Always` on an init container, which makes it a sidecar. Version 1.34
    /// drops any other, and older versions refuse it.
    Deny "pod/container-restart-policy",
    checks: [ContainerScope => container_policy],
    example: Example::at(example::POD)
        .on_kubernetes("1.35")
        .bad("initContainers: [{name: proxy, image: 'proxy:1', restartPolicy: always}]")
        .good("initContainers: [{name: proxy, image: 'proxy:1', restartPolicy: Always}]")
        .finds(".initContainers[0].restartPolicy"),
}

fn container_policy(scope: &ContainerScope, report: &mut Report) {
    let policy = scope.container.restart_policy();
    if policy.is_set() && !(scope.is_init() && policy == "Always") {
        uncommon_policy(policy, scope.is_init(), report);
    }
    from_kubernetes(35, scope.container.restart_policy_rules(), report, |rules, report| {
        if !rules.is_empty() && !policy.is_set() {
            let message = format_args!("the container has restartPolicyRules and no restartPolicy, so {NO_POD}");
            report.problem(rules, message, "add the restartPolicy that applies when no rule matches");
        }
        at_most(rules, 20, NO_POD, report);
        rules.iter().for_each(|rule| restart_rule(rule, report));
    });
}

/// A container's restartPolicy, other than Always on an init container.
fn uncommon_policy(policy: Text, is_init: bool, report: &mut Report) {
    let minor = report.target().kubernetes().map(|version| version.minor);
    let outcome = match minor {
        Some(..=33) => NO_POD,
        Some(34) => "this one is ignored",
        Some(_) => {
            required_one_of(policy, &POLICIES, NO_POD, report);
            return;
        }
        None => "older versions ignore this one or reject the Pods",
    };
    let hint = match (is_init, policy.as_str()) {
        (true, _) => "write Always for a sidecar, or remove it",
        (false, "Always") => "for a sidecar, move the container to initContainers",
        (false, _) => "move restartPolicy to the Pod's spec",
    };
    let message = format_args!(
        "before Kubernetes 1.35 the only container restartPolicy is Always on an init container, so {outcome}"
    );
    report.problem_if(minor.is_some_and(|minor| minor <= 33), policy, message, hint);
}

fn restart_rule(rule: ContainerRestartRule, report: &mut Report) {
    required_one_of(rule.action(), &["Restart", "RestartAllContainers"], NO_POD, report);
    if let Some(codes) = rule.exit_codes().if_set() {
        required_one_of(codes.operator(), &["In", "NotIn"], NO_POD, report);
        at_most(codes.values(), 255, NO_POD, report);
    } else if !has_unknown_key(rule) {
        let message = format_args!("the rule has no exitCodes, so {NO_POD}");
        report.problem(rule.exit_codes(), message, "add an operator and the values to match");
    }
}

rule! {
    /// The Pod's `activeDeadlineSeconds` is not between 1 and 2147483647.
    ///
    /// For no deadline, leave it out.
    Deny "pod/active-deadline",
    checks: [PodGroup => active_deadline],
    example: Example::at(example::POD).bad("activeDeadlineSeconds: 0").good("activeDeadlineSeconds: 3600")
        .finds(".activeDeadlineSeconds"),
}

fn active_deadline(pod: &PodGroup, report: &mut Report) {
    within(pod.spec.active_deadline_seconds(), 1..=i32::MAX.into(), NO_POD, report);
}
