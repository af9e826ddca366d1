//! The Kubernetes Services of a RayService.

use std::net::IpAddr;

use super::{SPEC, Service};
use crate::rules::checks;
use crate::rules::checks::service::Draft;
use crate::rules::prelude::*;
use crate::rules::ray::head_service::advise_port;
use crate::rules::ray::{ports, refuse};

const NO_SERVICE: &str = "the Serve Service cannot be created and no traffic arrives";

impl<'a> Service<'a> {
    /// The Serve Service, if KubeRay makes it from `serveService`.
    fn custom_draft(&self) -> Option<Draft<'a>> {
        if self.is_incremental {
            return None;
        }
        let custom = self.spec.serve_service().if_set()?;
        Some(Draft::new(custom, self.cluster.spec.head_group_spec().service_type(), NO_SERVICE))
    }

    fn head_has_serve_port(&self, target: &Target) -> bool {
        self.cluster
            .head
            .ray
            .is_none_or(|ray| ports::derive(ray.ports()).any(|port| ports::is_for_serve(port.name, target)))
    }
}

rule! {
    /// A RayService names its head Service.
    ///
    /// During an upgrade there are two clusters, and each needs a head Service of its own.
    Deny "rayservice/head-service-name",
    checks: [Service => head_service_name],
    example: Example::at(example::Place::new(Kind::RayService, "spec.rayClusterConfig.headGroupSpec.headService"))
        .bad("metadata: {name: ranker-head}")
        .good("metadata: {labels: {app: ranker}}").finds(".metadata.name"),
}

fn head_service_name(service: &Service, report: &mut Report) {
    let name = service.cluster.spec.head_group_spec().head_service().metadata().name();
    if !name.is_empty() {
        let hint = "remove the name; the Service is named after the RayService, with -head-svc at the end";
        refuse(name, "the head Service of a RayService cannot be given a name", hint, report);
    }
}

rule! {
    /// A RayService's `headService` has a fixed node port or cluster IP.
    ///
    /// KubeRay makes one Service from it for each cluster and one more for the RayService, and only one of them can have
    /// that address. Fix it in `serveService`, or in a Service of your own.
    Warn "rayservice/head-service-address",
    checks: [Service => head_service_address],
    example: Example::at(example::Place::new(Kind::RayService, "spec.rayClusterConfig.headGroupSpec.headService"))
        .given("spec: {rayClusterConfig: {authOptions: {mode: token}}}")
        .bad("spec: {type: NodePort, ports: [{name: debug, port: 5678, nodePort: 30678}]}")
        .good("spec: {type: NodePort, ports: [{name: debug, port: 5678}]}")
        .finds(".spec.ports[0].nodePort"),
}

fn head_service_address(service: &Service, report: &mut Report) {
    const TAKEN: &str =
        "KubeRay creates two Services from headService, and the second is rejected because this address is in use";
    const HINT: &str = "remove it, and give the fixed address to a Service of your own that selects the head";
    let spec = service.cluster.spec.head_group_spec().head_service().spec();
    let node_ports = spec.ports().iter().map(|port| port.node_port()).chain([spec.health_check_node_port()]);
    for port in node_ports.filter(|port| port.or(0) > 0) {
        report.problem(port, TAKEN, HINT);
    }
    let mut addresses = [spec.cluster_ip()].into_iter().chain(spec.cluster_ips());
    if let Some(address) = addresses.find(|address| address.as_str().parse::<IpAddr>().is_ok()) {
        report.problem(address, TAKEN, HINT);
    }
}

rule! {
    /// The Serve Service would have no port.
    ///
    /// KubeRay takes the head's ports that are named `serve` or, from 1.6, `serve-*`; failing that, those of such a name
    /// in `serveService`. It supplies port 8000 only if the head's Ray container declares no port at all. A RayService
    /// with no applications only gets a warning, since its Pods run.
    Deny "rayservice/serve-port",
    checks: [Service => serve_port],
    example: Example::at(example::Place::new(Kind::RayService, "spec.rayClusterConfig.headGroupSpec.template.spec.containers[0]"))
        .bad("ports: [{name: dashboard, containerPort: 8265}, {name: http, containerPort: 8000}]")
        .good("ports: [{name: dashboard, containerPort: 8265}, {name: serve, containerPort: 8000}]").finds(".ports"),
}

fn serve_port(service: &Service, report: &mut Report) {
    let target = report.target();
    let Some(ray) = service.cluster.head.ray else { return };
    if service.head_has_serve_port(target) {
        return;
    }
    if let Some(draft) = service.custom_draft() {
        let mut ports = draft.custom.spec().ports().iter();
        if draft.is_only_a_name() || ports.any(|port| ports::is_for_serve(port.name().as_str(), target)) {
            return;
        }
    }
    // With a `serveService`, it is the API server that refuses, and a webhook for Services could still add a port.
    let ignores_serve_service = service.is_incremental && !target.doubts_gate(Gate::RayServiceIncrementalUpgrade);
    let is_certain = service.has_applications && (ignores_serve_service || !service.spec.serve_service().is_set());
    let message = format_args!("no port is named \"serve\", so {NO_SERVICE}");
    report.problem_if(is_certain, ray.ports(), message, advise_port(ray.ports(), "serve", ports::SERVE));
}

rule! {
    /// The Serve Service would be refused for its type, its metadata or its spec.
    ///
    /// It is made from `serveService`, and takes the head's `serviceType` unless it has a type of its own.
    Deny "rayservice/serve-service-invalid",
    checks: [Service => invalid],
    example: SPEC.bad("serveService: {metadata: {name: ranker_http}}").good("serveService: {metadata: {name: ranker-http}}")
        .finds(".serveService.metadata.name"),
}

fn invalid(service: &Service, report: &mut Report) {
    let head = service.cluster.spec.head_group_spec();
    let target = report.target();
    if service.is_incremental {
        return;
    }
    let draft = Draft::new(service.spec.serve_service(), head.service_type(), NO_SERVICE);
    // An invalid type that is shared with the head Service is reported on the head Service only.
    let shares_type = draft.custom.spec().type_().is_empty() && head.head_service().spec().type_().is_empty();
    if !shares_type || matches!(draft.type_name(), "ClusterIP" | "NodePort" | "LoadBalancer") {
        draft.check(report);
    }
    if !draft.custom.is_set() || service.head_has_serve_port(target) {
        return;
    }
    // KubeRay keeps only the name and the number of each of these ports.
    let mut names = Seen::default();
    let mut numbers = Seen::default();
    for port in draft.custom.spec().ports().iter().filter(|port| ports::is_for_serve(port.name().as_str(), target)) {
        if checks::named(port.name(), "the port's name", Format::Label, NO_SERVICE, report)
            && checks::required_within(port.port(), checks::PORTS, NO_SERVICE, report)
            && !(names.insert(port.name().as_str()) && numbers.insert(port.port().or(0)))
        {
            let message = format_args!("an earlier port has this name or number, so {NO_SERVICE}");
            report.problem_if(
                target.has(Behaviour::SeveralServePorts),
                port,
                message,
                "give each port its own name and number",
            );
        }
    }
}
