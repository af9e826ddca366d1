//! A dashboard that can be reached from outside the Kubernetes cluster.

use super::head_service::HeadService;
use super::ports::DASHBOARD;
use crate::rules::prelude::*;
use crate::workload::environment::variables_named;
use crate::workload::ray::Cluster;
use crate::workload::ray_start::RayStart;

rule! {
    /// The head Service is a LoadBalancer or a NodePort, and the dashboard behind it asks for no token.
    ///
    /// The dashboard's job API runs any code for whoever reaches it. Nothing is said of a load balancer that an
    /// annotation marks as internal or that has `loadBalancerSourceRanges`, of a dashboard that is off or listens on
    /// loopback only, or of a cluster whose `networkPolicy` limits ingress.
    Warn "ray/dashboard-exposed",
    checks: [HeadService => exposed],
    example: Example::at(example::CLUSTER_SPEC)
        .bad("headGroupSpec: {serviceType: LoadBalancer}")
        .good("headGroupSpec: {serviceType: LoadBalancer}\nauthOptions: {mode: token}")
        .finds(".headGroupSpec.serviceType"),
}

fn exposed(service: &HeadService, report: &mut Report) {
    let draft = service.draft();
    let audience = match draft.type_name() {
        "LoadBalancer" if !is_private_load_balancer(service) => "the load balancer",
        "NodePort" => "a node",
        _ => return,
    };
    let target = report.target();
    if may_ask_for_token(service.cluster, target) || limits_ingress(service.cluster) {
        return;
    }
    if !open_dashboard_port(service.workload, target).is_some_and(|port| service.forwards_to(port)) {
        return;
    }
    let message = format_args!(
        "the dashboard asks for no token, so anyone who can reach {audience} can run code on this cluster"
    );
    let hint = if target.has(Behaviour::TokenAuth) {
        "use ClusterIP with kubectl port-forward, or set authOptions.mode to token (needs rayVersion 2.52.0 or later)"
    } else {
        "use ClusterIP with kubectl port-forward"
    };
    report.problem(draft.type_, message, hint);
}

/// The dashboard's port, if it is known to be on and to listen on every interface.
fn open_dashboard_port(workload: &Workload, target: &Target) -> Option<i64> {
    let head = workload.groups.first()?;
    let start = RayStart::of(workload, head, target)?;
    let is_on = match start.get("include-dashboard") {
        Some(setting) => setting.text()?.eq_ignore_ascii_case("true"),
        None => true,
    };
    if !is_on || !matches!(start.get("dashboard-host")?.text()?, "0.0.0.0" | "::") {
        return None;
    }
    match start.get("dashboard-port") {
        Some(setting) => setting.int(),
        None => Some(DASHBOARD),
    }
}

fn may_ask_for_token(cluster: &Cluster, target: &Target) -> bool {
    if cluster.spec.auth_options().mode() == "token" && target.has(Behaviour::TokenAuth) {
        return true;
    }
    let Some(ray) = cluster.head.ray else { return true };
    if let Some(mode) = variables_named(ray.env(), &["RAY_AUTH_MODE"]).last() {
        return !mode.value().as_str().eq_ignore_ascii_case("disabled");
    }
    let release = cluster.release(&cluster.head);
    let asks_by_default = release.version().is_some() && release.has("node wants a token by default");
    asks_by_default || !ray.env_from().is_empty()
}

fn limits_ingress(cluster: &Cluster) -> bool {
    let policy = cluster.spec.network_policy();
    policy.is_set() && policy.mode() != "DenyAllEgress"
}

fn is_private_load_balancer(service: &HeadService) -> bool {
    let spec = service.custom.spec();
    let ranges = spec.load_balancer_source_ranges();
    let limits_sources = !ranges.is_empty() && !ranges.iter().any(|range| range.as_str().trim().ends_with("/0"));
    if limits_sources || spec.load_balancer_class().as_str().contains("internal") {
        return true;
    }
    let of_cluster = service.cluster.spec.head_service_annotations();
    let mut annotations = of_cluster.iter().chain(service.custom.metadata().annotations().iter());
    annotations.any(|(key, value)| marks_as_private(key, value.as_str()))
}

/// Whether an annotation marks a load balancer as private. Each cloud has its own annotation, so this looks for the
/// words that they share.
fn marks_as_private(key: &str, value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    if key.ends_with("load-balancer-source-ranges") {
        return !value.contains("/0");
    }
    let key_says_so = key.contains("internal") && value != "false" && !key.starts_with("external-dns");
    key_says_so || matches!(value.as_str(), "internal" | "intranet" | "private")
}
