//! When a Pod and its containers restart, and when they are stopped.

use super::checks::*;
use super::walk::Member;
use super::{Creator, NO_POD, Pod};
use crate::model::kinds::ContainerRestartRule;
use crate::rules::prelude::*;

const POLICIES: [&str; 3] = ["Always", "OnFailure", "Never"];

rule! {
    /// The Pod's `restartPolicy` has a value that does not exist.
    Deny "pod/restart-policy",
    checks: [Pod => pod_policy],
    example: Example::at(example::POD).bad("restartPolicy: never").good("restartPolicy: Never"),
}

fn pod_policy(pod: &Pod, report: &mut Report) {
    let policy = pod.spec.restart_policy();
    // Whether a Job may have Always is for the rules of its owner to say, but it is never worth suggesting there.
    if !pod.restart_policy_overwritten && policy != "Always" {
        one_of(policy, if pod.creator == Creator::Job { &POLICIES[1..] } else { &POLICIES }, NO_POD, report);
    }
}

rule! {
    /// A container's own `restartPolicy` or `restartPolicyRules` are invalid.
    ///
    /// Up to Kubernetes 1.34 the only use is `Always` on an init container, which makes it a sidecar.
    Deny "pod/container-restart-policy",
    checks: [Member => container_policy],
    example: Example::at(example::POD)
        .bad("containers: [{name: main, image: 'train:1', restartPolicy: Never}]")
        .good("{restartPolicy: Never, containers: [{name: main, image: 'train:1'}]}"),
}

fn container_policy(member: &Member, report: &mut Report) {
    let policy = member.container.restart_policy();
    if policy.is_set() && required_one_of(policy, &POLICIES, NO_POD, report) && !(member.is_init && policy == "Always")
    {
        let message = format_args!(
            "Kubernetes 1.34 and older allow a container no restartPolicy but Always on an init container, and there {NO_POD}"
        );
        let hint = match policy.as_str() {
            "Always" => "for a sidecar, move the container to initContainers",
            _ => "set it on the Pod instead",
        };
        report.fault_on_kubernetes(..=34, policy, message, hint);
    }
    from_kubernetes(35, member.container.restart_policy_rules(), report, |rules, report| {
        if !rules.is_empty() && !policy.is_set() {
            let message = format_args!("the container has restartPolicyRules and no restartPolicy, so {NO_POD}");
            report.fault(rules, message, "add the restartPolicy that applies when no rule matches");
        }
        at_most(rules, 20, NO_POD, report);
        rules.iter().for_each(|rule| restart_rule(rule, report));
    });
}

fn restart_rule(rule: ContainerRestartRule, report: &mut Report) {
    required_one_of(rule.action(), &["Restart", "RestartAllContainers"], NO_POD, report);
    if let Some(codes) = rule.exit_codes().if_set() {
        required_one_of(codes.operator(), &["In", "NotIn"], NO_POD, report);
        at_most(codes.values(), 255, NO_POD, report);
    } else if !has_unknown_key(rule) {
        let message = format_args!("the rule has no exitCodes, so {NO_POD}");
        report.fault(rule.exit_codes(), message, "add an operator and the values to match");
    }
}

rule! {
    /// The Pod's `activeDeadlineSeconds` is not between 1 and 2147483647.
    ///
    /// For no deadline, leave it out.
    Deny "pod/active-deadline",
    checks: [Pod => active_deadline],
    example: Example::at(example::POD).bad("activeDeadlineSeconds: 0").good("activeDeadlineSeconds: 3600"),
}

fn active_deadline(pod: &Pod, report: &mut Report) {
    within(pod.spec.active_deadline_seconds(), 1..=i32::MAX.into(), NO_POD, report);
}
