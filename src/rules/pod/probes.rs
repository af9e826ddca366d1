//! Probes and lifecycle hooks.

use super::NO_POD;
use super::subjects::ContainerScope;
use crate::model::kinds::{LifecycleHandler, Probe};
use crate::rules::checks::*;
use crate::rules::prelude::*;

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
const DEFAULT_GRACE_SECONDS: i64 = 30;

/// The action of a probe or a lifecycle hook. The two share most keys, and a key that only the other has reads as
/// absent.
pub struct Handler<'a> {
    pod: &'a PodGroup<'a>,
    node: Node<'a>,
    is_probe: bool,
}

subject!(Handler, Probe);

pub fn check(scope: &ContainerScope, report: &mut Report) {
    // `pod/init-container` reports any probe or hook of an init container.
    if scope.runs_once() {
        return;
    }
    let ContainerScope { pod, container, .. } = *scope;
    for probe in [container.liveness_probe(), container.readiness_probe(), container.startup_probe()] {
        if probe.is_set() {
            report.examine(&probe);
            report.examine(&Handler { pod, node: probe.node(), is_probe: true });
        }
    }
    for hook in [container.lifecycle().post_start(), container.lifecycle().pre_stop()] {
        if hook.is_set() {
            report.examine(&Handler { pod, node: hook.node(), is_probe: false });
        }
    }
}

rule! {
    /// A probe or a lifecycle hook has no action, or several.
    ///
    /// A probe that only sets its timing does not inherit the action of an operator's default probe: it replaces it.
    Deny "pod/handler",
    checks: [Handler => one_action],
    example: Example::at(example::CONTAINER)
        .bad("livenessProbe: {periodSeconds: 30}")
        .good("livenessProbe: {periodSeconds: 30, tcpSocket: {port: 29500}}").finds(".livenessProbe"),
}

fn one_action(handler: &Handler, report: &mut Report) {
    if handler.is_probe {
        let actions = ["exec", "httpGet", "tcpSocket", "grpc"];
        exactly_one(Probe::view(handler.node), "the probe's action", &actions, NO_POD, report);
    } else {
        let actions = ["exec", "httpGet", "tcpSocket", "sleep"];
        exactly_one(LifecycleHandler::view(handler.node), "the hook's action", &actions, NO_POD, report);
    }
}

rule! {
    /// The action of a probe or a lifecycle hook is invalid.
    ///
    /// A port in quotes is taken for a port's name, so `"8080"` fails. A `sleep` must fit in the Pod's grace period.
    Deny "pod/handler-value",
    checks: [Handler => action],
    example: Example::at(example::CONTAINER)
        .bad("readinessProbe: {httpGet: {port: '8080'}}")
        .good("readinessProbe: {httpGet: {port: 8080}}").finds(".readinessProbe.httpGet.port"),
}

fn action(handler: &Handler, report: &mut Report) {
    let hook = LifecycleHandler::view(handler.node);
    if let Some(exec) = hook.exec().if_set() {
        not_empty(exec.command(), "give the program and its arguments", NO_POD, report);
    }
    if let Some(request) = hook.http_get().if_set() {
        port(request.port(), report);
        one_of(request.scheme(), &["HTTP", "HTTPS"], NO_POD, report);
        request.http_headers().iter().for_each(|header| header_name(header.name(), report));
    }
    if let Some(socket) = hook.tcp_socket().if_set() {
        port(socket.port(), report);
    }
    if handler.is_probe {
        if let Some(call) = Probe::view(handler.node).grpc().if_set() {
            required_within(call.port(), PORTS, NO_POD, report);
        }
    } else if let Some(action) = hook.sleep().if_set() {
        sleep(handler.pod, action.seconds(), report);
    }
}

fn port(field: IntOrText, report: &mut Report) {
    if field.is_set() {
        port_reference(field, NO_POD, report);
    } else {
        required_within(field, PORTS, NO_POD, report);
    }
}

fn header_name(name: Text, report: &mut Report) {
    // The name is not repeated, since a whole header with its token may have been written there.
    let stray = name.as_str().chars().find(|character| !character.is_ascii_alphanumeric() && *character != '-');
    let hint = "use letters, digits and \"-\"";
    if let Some(character) = stray {
        report.problem(name, format_args!("the header's name contains {character:?}, so {NO_POD}"), hint);
    }
    required(name, hint, NO_POD, report);
}

fn sleep(pod: &PodGroup, field: Long, report: &mut Report) {
    let grace = match pod.spec.termination_grace_period_seconds().or(DEFAULT_GRACE_SECONDS) {
        // In a Pod, but not in a Job's template, a negative period is read as 1.
        ..0 if !pod.is_made_by_job() => 1,
        seconds => seconds,
    };
    let seconds = field.or(0);
    if !within(field, 0.., NO_POD, report) {
        return;
    }
    if seconds > grace {
        let message = format_args!(
            "the sleep of {seconds} s is longer than the Pod's termination grace period of {grace} s, so {NO_POD}"
        );
        report.problem(field, message, "shorten it, or raise terminationGracePeriodSeconds");
    } else if seconds == 0 {
        let message = format_args!("a sleep of 0 s needs Kubernetes 1.33, so on older versions {NO_POD}");
        report.problem_on_kubernetes(..=32, field, message, "remove the hook");
    }
}

rule! {
    /// A probe's timing or thresholds are invalid.
    ///
    /// Only a readiness probe can have a `successThreshold` above 1, and only the other two a grace period.
    Deny "pod/probe-value",
    checks: [Probe => timing],
    example: Example::at(example::CONTAINER)
        .bad("livenessProbe: {tcpSocket: {port: 29500}, successThreshold: 3}")
        .good("livenessProbe: {tcpSocket: {port: 29500}, failureThreshold: 3}")
        .finds(".livenessProbe.successThreshold"),
}

fn timing(probe: &Probe, report: &mut Report) {
    let successes = probe.success_threshold();
    let grace = probe.termination_grace_period_seconds();
    for field in [
        probe.initial_delay_seconds(),
        probe.timeout_seconds(),
        probe.period_seconds(),
        probe.failure_threshold(),
        successes,
    ] {
        within(field, 0.., NO_POD, report);
    }
    if key_of(*probe) != "readinessProbe" {
        within(grace, 1.., NO_POD, report);
        if successes.or(1) > 1 {
            let message = format_args!("a {} cannot have a successThreshold above 1, so {NO_POD}", key_of(*probe));
            report.problem(successes, message, "remove successThreshold, or set it to 1");
        }
    } else if grace.is_set() {
        let message = format_args!("a readinessProbe cannot have terminationGracePeriodSeconds, so {NO_POD}");
        report.problem(grace, message, "remove it");
    }
}

rule! {
    /// An init container that is not a sidecar has a probe or a `lifecycle`.
    Deny "pod/init-container",
    checks: [ContainerScope => init_container],
    example: Example::at(example::POD)
        .bad("initContainers: [{name: proxy, image: 'proxy:1', startupProbe: {tcpSocket: {port: 80}}}]")
        .good("initContainers: [{name: proxy, image: 'proxy:1', startupProbe: {tcpSocket: {port: 80}}, restartPolicy: Always}]")
        .finds(".initContainers[0].startupProbe"),
}

fn init_container(scope: &ContainerScope, report: &mut Report) {
    if !scope.runs_once() {
        return;
    }
    for key in PROBES.into_iter().chain(["lifecycle"]) {
        if let Some(field) = Opaque::view(scope.container.node().child(key)).if_set() {
            let message = format_args!("an init container cannot have a {key} unless it is a sidecar, so {NO_POD}");
            report.problem(field, message, "remove it, or make the container a sidecar with restartPolicy: Always");
        }
    }
}
