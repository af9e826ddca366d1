//! Resources that a Pod declares for itself, and those of a container that can be resized.

use super::NO_POD;
use super::resources::{self, Level};
use super::subjects::ContainerScope;
use crate::model::kinds::{ContainerResizePolicy, ResourceRequirements};
use crate::rules::checks::{from_kubernetes, required_one_of};
use crate::rules::prelude::*;
use crate::workload::size::{self, Amounts, POD_LEVEL, Phase};

/// Applies the rules for a container's amounts to those of the Pod.
pub fn check(pod: &PodGroup, report: &mut Report) {
    from_kubernetes(POD_LEVEL, pod.spec.resources(), report, |own, report| {
        resources::check(own.limits(), Some(own.requests()), Level::Pod, pod.is_made_by_job(), report);
    });
    if let Some(overhead) = pod.spec.overhead().if_set() {
        // The overhead is validated like a container's limits, with no requests.
        resources::check(overhead, None, Level::Container, pod.is_made_by_job(), report);
    }
}

rule! {
    /// The Pod-level `resources` are less than the containers need, or have `claims`.
    ///
    /// Kubernetes reads them from 1.34 on. A container with a limit and no request counts as requesting its limit.
    Deny "pod/pod-resources",
    checks: [PodGroup => |pod, report| from_kubernetes(POD_LEVEL, pod.spec.resources(), report, |own, report| budget(pod, own, report))],
    example: Example::at(example::POD).bad("resources: {limits: {cpu: 1}}").good("resources: {limits: {cpu: 4}}")
        .finds(".resources.limits[cpu]"),
}

fn budget(pod: &PodGroup, own: ResourceRequirements, report: &mut Report) {
    if !own.claims().is_empty() {
        let message = format_args!("Pod-level resources cannot have claims, so {NO_POD}");
        report.problem(own.claims(), message, "list them in the resources of a container");
    }
    let requests = size::amounts(own.requests());
    let needed = size::requests(pod.spec);
    let fall_short = |name: &str, field: Amount, demand: &str, amount: Quantity, report: &mut Report| {
        let amount = if name == "cpu" { amount.to_string() } else { amount.in_bytes().to_string() };
        let message = format_args!("the Pod-level {} is {field}, but {demand} {amount}, so {NO_POD}", escaped(name));
        report.problem(field, message, format_args!("raise it to {amount}, or give the containers less"));
    };
    for (name, request, field) in size::entries(own.requests()) {
        if let Some(total) = needed.get(name).copied().filter(|total| *total > request) {
            fall_short(name, field, "its containers request", total, report);
        }
    }
    // `peak` takes the maximum over init containers, so passing every container as one gives the highest single limit.
    let limits = pod.spec.containers().iter().map(|container| size::amounts(container.resources().limits()));
    let highest = size::peak(limits.map(|limits| (Phase::Init, limits)));
    for (name, limit, field) in size::entries(own.limits()) {
        let above = |side: &Amounts| side.get(name).copied().filter(|amount| *amount > limit);
        // Without a request of its own, the Pod is given that of its containers, which must then fit its limit.
        if !requests.contains_key(name)
            && let Some(total) = above(&needed)
        {
            fall_short(name, field, "its containers request", total, report);
        } else if let Some(single) = above(&highest) {
            fall_short(name, field, "one container has a limit of", single, report);
        }
    }
}

rule! {
    /// A `resizePolicy` is invalid, or asks for a restart in a Pod that never restarts.
    ///
    /// Kubernetes reads it from 1.33 on.
    Deny "pod/resize-policy",
    checks: [ContainerScope => |scope, report| {
        from_kubernetes(33, scope.container.resize_policy(), report, |policies, report| resize(scope.pod, policies, report));
    }],
    example: Example::at(example::CONTAINER)
        .bad("resizePolicy: [{resourceName: nvidia.com/gpu, restartPolicy: NotRequired}]")
        .good("resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]").finds(".resizePolicy[0].resourceName"),
}

fn resize(pod: &PodGroup, policies: List<ContainerResizePolicy>, report: &mut Report) {
    let mut seen = Seen::default();
    for policy in policies {
        let resource = policy.resource_name();
        let restart = policy.restart_policy();
        if required_one_of(resource, &["cpu", "memory"], NO_POD, report) && !seen.insert(resource.as_str()) {
            report.problem(resource, format_args!("{resource} has two resize policies, so {NO_POD}"), "keep only one");
        }
        required_one_of(restart, &["NotRequired", "RestartContainer"], NO_POD, report);
        if restart == "RestartContainer" && !pod.restart_policy_overwritten && pod.spec.restart_policy() == "Never" {
            let message =
                format_args!("RestartContainer is not allowed in a Pod with restartPolicy: Never, so {NO_POD}");
            report.problem(restart, message, "use NotRequired");
        }
    }
}
