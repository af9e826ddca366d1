//! The ports that KubeRay derives from a Ray container, and those that Ray really listens on.

use std::collections::BTreeSet;

use super::head_service::advise_port;
use super::start::{PORT_FLAGS, UNPRIVILEGED};
use super::subjects::RayNode;
use crate::model::kinds::ContainerPort;
use crate::rules::prelude::*;
use crate::workload::ray::StartCommand;

pub const GCS: i64 = 6379;
pub const SERVE: i64 = 8000;
pub const METRICS: i64 = 8080;
pub const DASHBOARD: i64 = 8265;
const CLIENT: i64 = 10001;

/// A port that KubeRay puts in the head Service.
#[derive(Clone, Copy)]
pub struct DerivedPort<'a> {
    /// If it is empty, the port is named `<number>-port`.
    pub name: &'a str,
    pub number: i64,
    /// The container port that the user declared, or `None` for one of KubeRay's default ports.
    pub declared: Option<ContainerPort<'a>>,
}

/// Returns the ports that KubeRay puts in the head Service: those of the head's Ray container or, if it declares none,
/// the defaults. `metrics` is always among them.
pub fn derive<'a>(declared: List<'a, ContainerPort<'a>>) -> impl Iterator<Item = DerivedPort<'a>> {
    let defaults: &[(&str, i64)] = if declared.is_empty() {
        &[("metrics", METRICS), ("client", CLIENT), ("gcs-server", GCS), ("dashboard", DASHBOARD), ("serve", SERVE)]
    } else if named(declared, "metrics").is_none() {
        &[("metrics", METRICS)]
    } else {
        &[]
    };
    let defaults = defaults.iter().map(|&(name, number)| DerivedPort { name, number, declared: None });
    defaults.chain(declared.iter().map(|port| DerivedPort {
        name: port.name().as_str(),
        number: port.container_port().or(0),
        declared: Some(port),
    }))
}

pub fn named<'a>(declared: List<'a, ContainerPort<'a>>, name: &str) -> Option<ContainerPort<'a>> {
    declared.iter().find(|port| port.name() == name)
}

/// Whether KubeRay puts a port of this name in a Serve Service.
pub fn is_for_serve(name: &str, target: &Target) -> bool {
    name == "serve" || (name.starts_with("serve-") && target.has(Behaviour::SeveralServePorts))
}

/// The port that the start parameter `flag` makes Ray listen on. `None` if the shell or Ray is left to choose it.
pub fn listening(flag: Option<Text>, default: i64) -> Option<i64> {
    flag.map_or(Some(default), |flag| flag.as_str().parse().ok().filter(|port| *port > 0))
}

rule! {
    /// A named port is not the one that Ray listens on.
    ///
    /// Declaring a port does not move Ray to it: `rayStartParams` does, through `port`, `dashboard-port`,
    /// `ray-client-server-port` and `metrics-export-port`. Nor does such a parameter move KubeRay's default ports. A
    /// `metrics` port other than 8080 is assumed to be the application's own, and a port that a sidecar may listen on
    /// to be a proxy's.
    Warn "ray/port-mismatch",
    checks: [RayNode => declared_mismatch, RayNode => default_mismatch],
    example: Example::at(example::HEAD_CONTAINER)
        .bad("ports: [{name: dashboard, containerPort: 8266}]")
        .good("ports: [{name: dashboard, containerPort: 8265}]").finds(".ports[0].containerPort"),
}

fn declared_mismatch(node: &RayNode, report: &mut Report) {
    // Each name is looked at once, so that the searches below do not repeat for a long list of ports.
    let mut names = Seen::default();
    let mut taken = None;
    for port in node.ray.ports() {
        let (flag, default) = match (port.name().as_str(), node.group.is_head) {
            // Any other port of this name may be the application's own.
            ("metrics", _) if port.container_port().or(0) != METRICS => continue,
            ("metrics", _) => ("metrics-export-port", METRICS),
            ("dashboard", true) => ("dashboard-port", DASHBOARD),
            ("gcs" | "gcs-server" | "redis", true) => ("port", GCS),
            ("client", true) => ("ray-client-server-port", CLIENT),
            _ => continue,
        };
        let name = port.name();
        let number = port.container_port().or(0);
        let Some(actual) = listening(node.group.param(flag), default).filter(|actual| *actual != number) else {
            continue;
        };
        if !names.insert(name.as_str()) || !nothing_listens_on(node, number) {
            continue;
        }
        let message = format_args!("the {name} port is {number} but Ray listens on {actual}, so nothing answers there");
        let can_move_port = taken.get_or_insert_with(|| declared_numbers(node)).insert(actual);
        let can_move_ray = is_free_for_ray(number, flag, node);
        let move_ray = format!("set {flag}: \"{number}\" in rayStartParams");
        let hint = match (can_move_port, can_move_ray) {
            (true, true) => format!("write {actual}, or {move_ray}").unsafe_fix(Edit::set(actual)),
            (true, false) => format!("write {actual}").unsafe_fix(Edit::set(actual)),
            (false, true) => move_ray.no_fix(),
            (false, false) => "give each of Ray's ports its own number, and declare it under its own name".no_fix(),
        };
        report.problem(port.container_port(), message, hint);
    }
}

/// Returns the port numbers that any container of the Pod declares, since the containers share one network namespace.
fn declared_numbers(node: &RayNode) -> BTreeSet<i64> {
    let ports = node.group.pod.containers().iter().flat_map(|container| container.ports());
    ports.map(|port| port.container_port().or(0)).collect()
}

/// Whether `ray start` would take `number` for `flag`.
fn is_free_for_ray(number: i64, flag: &str, node: &RayNode) -> bool {
    let value = |flag, default| listening(node.group.param(flag), default);
    let is_taken = |(other, default): (&'static str, Option<i64>)| {
        // KubeRay sets the port for metrics, where Ray would pick one.
        let default = if other == "metrics-export-port" { METRICS } else { default.unwrap_or(0) };
        other != flag && value(other, default) == Some(number)
    };
    let for_workers = value("min-worker-port", 10002).unwrap_or(0)..=value("max-worker-port", 19999).unwrap_or(0);
    UNPRIVILEGED.contains(&number) && !for_workers.contains(&number) && !PORT_FLAGS.into_iter().any(is_taken)
}

fn default_mismatch(node: &RayNode, report: &mut Report) {
    if node.group.params.is_empty() {
        return;
    }
    let declared = node.ray.ports();
    if named(declared, "metrics").is_none() {
        moved_from_default(node, "metrics", "metrics-export-port", METRICS, report);
    }
    if node.group.is_head && declared.is_empty() {
        moved_from_default(node, "dashboard", "dashboard-port", DASHBOARD, report);
    }
}

fn moved_from_default(node: &RayNode, name: &str, flag: &str, default: i64, report: &mut Report) {
    let Some(param) = node.group.param(flag) else { return };
    let Some(actual) = listening(Some(param), default) else { return };
    if actual != default && nothing_listens_on(node, default) {
        let message = format_args!("KubeRay still declares {default} as the \"{name}\" port, so nothing answers there");
        let hint = if node.group.is_head {
            advise_port(node.ray.ports(), name, actual)
        } else {
            format!("declare {{name: {name}, containerPort: {actual}}} in the Ray container")
        };
        report.problem(param, message, hint);
    }
}

/// Whether nothing listens on a `port` that Ray's parameters do not name. A custom `ray start` or a sidecar still may.
fn nothing_listens_on(node: &RayNode, port: i64) -> bool {
    node.start_command() != StartCommand::Custom && !node.sidecar_may_listen_on(port)
}
