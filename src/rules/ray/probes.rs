//! The liveness and readiness probes that KubeRay gives a Ray container that lacks its own.

use super::ports::DASHBOARD;
use super::start::Start;
use super::versions::has_unified_probe;
use crate::model::values::ray_version::RayVersion;
use crate::rules::prelude::*;

const AGENT: i64 = 52365;
const AGENT_FLAG: &str = "dashboard-agent-listen-port";
const DASHBOARD_FLAG: &str = "dashboard-port";

rule! {
    /// KubeRay's default probes ask a port that Ray does not listen on.
    ///
    /// They ask the dashboard agent and, on the head, the dashboard. KubeRay 1.4 and 1.5 always use ports 52365 and
    /// 8265. Later releases read the ports from `rayStartParams`, but not from a `ray start` in the container's own
    /// command. The operator can be told to add no probes, so this only warns.
    Warn "ray/probe-port",
    checks: [Start => probe_ports],
    example: Example::at(example::WORKER)
        .bad("rayStartParams: {dashboard-agent-listen-port: \"0\"}")
        .good("rayStartParams: {dashboard-agent-listen-port: \"52400\"}")
        .finds(".rayStartParams[dashboard-agent-listen-port]"),
}

fn probe_ports(start: &Start, report: &mut Report) {
    let node = start.node;
    if !node.has_default_probe() {
        return;
    }
    let ray_version = RayVersion::parse(node.cluster.spec.ray_version().as_str());
    let uses_http = has_unified_probe(ray_version, report.target());
    match start.number(AGENT_FLAG) {
        Some((field, 0)) => {
            let outcome =
                if uses_http { "the Pod is rejected or never becomes ready" } else { "the Pod never becomes ready" };
            let message = format_args!("KubeRay's default probes cannot reach a port chosen at random, so {outcome}");
            report.problem(field, message, format_args!("remove this setting to use port {AGENT}"));
        }
        _ => compare(start, AGENT_FLAG, AGENT, report),
    }
    if node.group.is_head && !uses_http {
        compare(start, DASHBOARD_FLAG, DASHBOARD, report);
    }
}

/// Reports a `flag` that moves Ray away from the port that the probes ask.
fn compare(start: &Start, flag: &str, default: i64, report: &mut Report) {
    let Some((field, listening)) = start.number(flag) else { return };
    let node = start.node;
    let is_fixed = report.target().has(Behaviour::FixedProbePorts);
    let probed = if is_fixed { default } else { node.group.params.at(flag).as_str().parse().unwrap_or(default) };
    if probed == listening || node.sidecar_may_listen_on(probed) {
        return;
    }
    let message = format_args!(
        "KubeRay's default probes ask port {probed} and Ray listens on another, so the Pod never becomes ready"
    );
    if is_fixed {
        let hint = "remove this setting, or give the Ray container its own livenessProbe and readinessProbe";
        report.problem(field, message, hint);
    } else {
        report.problem(
            field,
            message,
            format_args!("set {flag} in rayStartParams to the same port, as a plain number"),
        );
    }
}
