//! Serve's proxies, against the ports that KubeRay sends traffic to and probes.

use super::{NEVER_READY, SPEC, ServeConfig};
use crate::model::kinds::RayServiceSpec;
use crate::rules::prelude::*;
use crate::rules::ray::config::Typing;
use crate::rules::ray::head_service::advise_port;
use crate::rules::ray::ports;
use crate::rules::ray::yaml_text::Setting;
use crate::workload::Role;
use crate::workload::ray::Group;

const GRPC: i64 = 9000;

/// The port in `options`, or else the `default`. `None` if it is malformed.
fn port_in(options: Option<Setting>, default: i64) -> Option<i64> {
    match options.and_then(|options| options.given("port")) {
        Some(port) => Typing::Pydantic1.integer(port).map(|number| number as i64),
        None => Some(default),
    }
}

rule! {
    /// The port named `serve` is not the one that Ray Serve listens on.
    ///
    /// That is `http_options.port` in `serveConfigV2`, or else 8000. KubeRay sends traffic to the head's `serve` port and
    /// probes each worker's, and takes 8000 where none is declared.
    Warn "rayservice/serve-port-mismatch",
    checks: [ServeConfig => port_mismatch],
    example: SPEC
        .bad("serveConfigV2: |\n  http_options: {port: 9000}\n  applications: [{import_path: ranker.app}]")
        .good("serveConfigV2: |\n  http_options: {port: 8000}\n  applications: [{import_path: ranker.app}]")
        .finds(".serveConfigV2"),
}

fn port_mismatch(config: &ServeConfig, report: &mut Report) {
    let options = config.setting("http_options");
    if config.text.root().is_none() {
        return;
    }
    let Some(actual) = port_in(options, ports::SERVE) else { return };
    let mut uses_default_port = false;
    for group in config.cluster.spec.worker_group_specs().iter().map(Group::worker).chain([config.cluster.head]) {
        let Some(ray) = group.ray else { continue };
        match ports::named(ray.ports(), "serve").map(|port| port.container_port()) {
            Some(number) if number.or(0) != actual => {
                let message = format_args!("Ray Serve listens on {actual}, so nothing answers on {}", number.or(0));
                let hint = format_args!("write {actual}, or set http_options.port in serveConfigV2");
                report.problem(number, message, hint);
            }
            Some(_) => {}
            None if group.is_head => uses_default_port |= ray.ports().is_empty(),
            None => uses_default_port |= !ray.readiness_probe().is_set(),
        }
    }
    if uses_default_port
        && actual != ports::SERVE
        && let Some(port) = options.and_then(|options| options.get("port"))
    {
        let predicate = "is not 8000, so KubeRay's traffic and probes miss Serve in a group with no \"serve\" port";
        let hint = format_args!(
            "declare {{name: serve, containerPort: {actual}}} in every Ray container; the head then needs its dashboard and GCS ports declared too"
        );
        config.reader(report).warn(port, predicate, hint);
    }
}

rule! {
    /// `proxy_location` starts no proxy where KubeRay looks for one.
    ///
    /// KubeRay's readiness probe for a RayService's worker asks the proxy on that worker, so under `HeadOnly` no worker
    /// is ever ready unless it has a probe of its own. Under `Disabled` the head takes no traffic either.
    Warn "rayservice/proxy-location",
    checks: [ServeConfig => proxy_location],
    example: SPEC
        .bad("serveConfigV2: |\n  proxy_location: HeadOnly\n  applications: [{import_path: ranker.app}]")
        .good("serveConfigV2: |\n  proxy_location: EveryNode\n  applications: [{import_path: ranker.app}]")
        .finds(".serveConfigV2"),
}

fn proxy_location(config: &ServeConfig, report: &mut Report) {
    let Some(location) = config.setting("proxy_location") else { return };
    let workers = config.workload.groups.iter().filter(|group| group.role == Role::Worker);
    let (own_probe, default_probe): (Vec<_>, Vec<_>) = workers
        .filter(|group| group.count.most > 0)
        .partition(|group| group.spec.containers().first().is_none_or(|ray| ray.readiness_probe().is_set()));
    let mut reader = config.reader(report);
    match location.as_str() {
        Some("HeadOnly") if !default_probe.is_empty() => {
            let groups = all_of(default_probe.iter().map(|group| quoted(group.name)));
            let predicate = format_args!(
                "starts no proxy on workers, so the Pods of {groups} never pass KubeRay's readiness probe"
            );
            reader.warn(
                location,
                predicate,
                "write EveryNode, or give the workers a readinessProbe of their own"
                    .unsafe_fix(location.replace("EveryNode")),
            );
        }
        Some("Disabled") if own_probe.is_empty() => {
            let predicate = format_args!("starts no proxy, and KubeRay waits for one, so {NEVER_READY}");
            reader.warn(location, predicate, "write EveryNode".unsafe_fix(location.replace("EveryNode")));
        }
        _ => {}
    }
}

rule! {
    /// Ray Serve's gRPC port is not in the Serve Service, or is also its HTTP port.
    ///
    /// Serve listens for gRPC, on `grpc_options.port` or else 9000, once `grpc_servicer_functions` are given. From 1.6
    /// KubeRay puts the head's ports that are named `serve-*` into the Serve Service, and no others but `serve`.
    Warn "rayservice/grpc-port",
    checks: [ServeConfig => grpc_port],
    example: SPEC
        .bad("
            serveConfigV2: |
              grpc_options: {grpc_servicer_functions: [ranker_pb2_grpc.add_RankerServicer_to_server]}
              applications: [{import_path: ranker.app}]")
        .good("serveConfigV2: |\n  applications: [{import_path: ranker.app}]")
        .finds(".serveConfigV2"),
}

fn grpc_port(config: &ServeConfig, report: &mut Report) {
    let is_used = |options: &Setting| options.list("grpc_servicer_functions").next().is_some();
    let Some(options) = config.setting("grpc_options").filter(is_used) else { return };
    let (Some(port), Some(head)) = (port_in(Some(options), GRPC), config.cluster.head.ray) else { return };
    let target = report.target();
    let mut served: Vec<_> = ports::derive(head.ports()).map(|port| (port.name, port.number)).collect();
    served.retain(|(name, _)| ports::is_for_serve(name, target));
    if served.is_empty() {
        let custom = config.workload.spec::<RayServiceSpec>().serve_service().spec().ports();
        served.extend(custom.iter().map(|port| (port.name().as_str(), port.port().or(0))));
        served.retain(|(name, _)| ports::is_for_serve(name, target));
    }
    let mut reader = config.reader(report);
    let at = options.get("port").unwrap_or(options);
    if port_in(config.setting("http_options"), ports::SERVE) == Some(port) {
        reader.warn(
            at,
            format_args!("puts gRPC on the HTTP port {port}, so the proxy cannot start"),
            "use another port",
        );
    } else if target.has(Behaviour::SeveralServePorts) && served.iter().all(|(_, number)| *number != port) {
        let predicate =
            format_args!("puts gRPC on {port}, which the Serve Service does not forward, so no gRPC request arrives");
        let hint = format_args!("in the head's ports, {}", advise_port(head.ports(), "serve-grpc", port));
        reader.warn(at, predicate, hint);
    }
}
