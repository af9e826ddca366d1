//! The head's dashboard, through which KubeRay probes the head, submits jobs and deploys applications.

use super::Start;
use crate::model::values::ray_version::RayVersion;
use crate::rules::prelude::*;
use crate::rules::ray::versions::has_unified_probe;
use crate::workload::ray_start::Line;

rule! {
    /// The dashboard is off or listens only inside its Pod, and KubeRay needs it.
    ///
    /// KubeRay submits and watches a RayJob, and deploys a RayService, through the dashboard. Before Ray 2.53 its probes of
    /// the head ask the dashboard too. Nothing is said of a loopback address in a Pod with a sidecar, which may be a proxy.
    Warn "ray/dashboard-unreachable",
    checks: [Start => dashboard],
    example: Example::at(example::Place::new(Kind::RayJob, "spec.rayClusterSpec.headGroupSpec"))
        .bad("rayStartParams: {dashboard-host: 127.0.0.1}")
        .good("rayStartParams: {dashboard-host: 0.0.0.0}")
        .finds(".rayStartParams[dashboard-host]"),
}

fn dashboard(start: &Start, report: &mut Report) {
    if !start.is_head() {
        return;
    }
    let node = start.node;
    let outcome_for_owner = if node.workload.ray_job.is_some() {
        Some("KubeRay cannot submit or watch the job")
    } else if node.cluster.owner == Kind::RayService {
        Some("KubeRay cannot deploy the applications")
    } else {
        None
    };
    let is_off = |value: &str| ["false", "0", "no", "off", "f", "n"].iter().any(|off| value.eq_ignore_ascii_case(off));
    if let Some(setting) = start.get("include-dashboard").filter(|setting| setting.text().is_some_and(is_off)) {
        let stated = RayVersion::parse(node.cluster.spec.ray_version().as_str());
        let is_probed = node.has_default_probe() && !has_unified_probe(stated, report.target());
        if let Some(outcome) = outcome_for_owner.or(is_probed.then_some("the head fails KubeRay's probes")) {
            report.problem(
                setting.source.field,
                format_args!("the dashboard is off, so {outcome}"),
                "remove include-dashboard",
            );
        }
        return;
    }
    let Some(outcome) = outcome_for_owner else { return };
    if node.group.pod.containers().len() > 1 {
        return;
    }
    let is_loopback = |host: &str| matches!(host, "localhost" | "::1") || host.starts_with("127.");
    let field = match start.get("dashboard-host") {
        Some(setting) if setting.text().is_some_and(is_loopback) => setting.source.field,
        None if start.line.launch.line == Line::Own && start.line.is_complete => start.line.launch.field,
        _ => return,
    };
    let message = format_args!("the dashboard listens only inside its Pod, so {outcome}");
    report.problem(field, message, "set dashboard-host to 0.0.0.0");
}
