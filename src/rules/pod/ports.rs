//! The ports of containers, and those that they take on the node.

use super::NO_POD;
use super::subjects::ContainerScope;
use crate::model::kinds::{Container, ContainerPort};
use crate::rules::checks::{PORTS, PROTOCOLS, named_if_given, one_of, required_within, within};
use crate::rules::prelude::*;

rule! {
    /// A port's number is out of range, or its protocol is not TCP, UDP or SCTP.
    Deny "pod/port",
    checks: [ContainerPort => port],
    example: Example::at(example::CONTAINER)
        .bad("ports: [{containerPort: 29500, protocol: tcp}]")
        .good("ports: [{containerPort: 29500, protocol: TCP}]").finds(".ports[0].protocol"),
}

fn port(port: &ContainerPort, report: &mut Report) {
    required_within(port.container_port(), PORTS, NO_POD, report);
    within(port.host_port(), 0..=*PORTS.end(), NO_POD, report);
    one_of(port.protocol(), &PROTOCOLS, NO_POD, report);
}

rule! {
    /// A port's name is invalid, or is used twice in its container.
    ///
    /// A name has at most 15 lower-case letters, digits and single inner hyphens, with at least one letter.
    Deny "pod/port-name",
    checks: [ContainerScope => port_names],
    example: Example::at(example::CONTAINER)
        .bad("ports: [{name: torch-distributed, containerPort: 29500}]")
        .good("ports: [{name: torch, containerPort: 29500}]").finds(".ports[0].name"),
}

fn port_names(scope: &ContainerScope, report: &mut Report) {
    let mut seen = Seen::default();
    for name in scope.container.ports().iter().map(ContainerPort::name).filter(|name| !name.is_empty()) {
        if named_if_given(name, "the port name", Format::PortName, NO_POD, report) && !seen.insert(name.as_str()) {
            let message = format_args!("another port of this container is named {name} too, so {NO_POD}");
            report.problem(name, message, "rename one");
        }
    }
}

rule! {
    /// Two ports of a Pod use the same host port.
    ///
    /// With `hostNetwork`, every `containerPort` is a host port, even without a `hostPort`. That includes the
    /// port 8080 that KubeRay gives to a Ray container with no port named `metrics`.
    Deny "pod/host-port-duplicate",
    checks: [PodGroup => duplicate_host_ports],
    example: Example::at(example::CONTAINER)
        .bad("ports: [{containerPort: 80, hostPort: 8000}, {containerPort: 81, hostPort: 8000}]")
        .good("ports: [{containerPort: 80, hostPort: 8000}, {containerPort: 81, hostPort: 8001}]")
        .finds(".ports[1].hostPort"),
}

/// A protocol, an address and a port.
type Socket<'a> = (&'a str, &'a str, i64);

const RAY_METRICS: Socket = ("TCP", "", 8080);

fn duplicate_host_ports(pod: &PodGroup, report: &mut Report) {
    let on_host = pod.spec.host_network().is_true();
    let lacks_metrics = |ray: Container| ray.ports().iter().all(|port| port.name() != "metrics");
    let gains_metrics = on_host && !pod.is_made_by_job() && pod.spec.containers().first().is_some_and(lacks_metrics);
    let mut taken = Seen::default();
    for container in pod.spec.containers() {
        take_ports(container, on_host, gains_metrics, &mut taken, report);
    }
    // Init containers run one at a time.
    for container in pod.spec.init_containers() {
        take_ports(container, on_host, false, &mut Seen::default(), report);
    }
}

fn take_ports<'a>(
    container: Container<'a>,
    on_host: bool,
    gains_metrics: bool,
    taken: &mut Seen<Socket<'a>>,
    report: &mut Report,
) {
    for port in container.ports() {
        let (field, reason) = match port.host_port().or(0) {
            0 if on_host => (port.container_port(), " through hostNetwork"),
            0 => continue,
            _ => (port.host_port(), ""),
        };
        let socket @ (protocol, _, number) =
            (port.protocol().non_empty().unwrap_or("TCP"), port.host_ip().as_str(), field.or(0));
        if gains_metrics && socket == RAY_METRICS {
            let message = format_args!(
                "with hostNetwork, port 8080 clashes with the metrics port that KubeRay adds, so {NO_POD}"
            );
            report.problem(
                field,
                message,
                "use another number, or give the Ray container a port named \"metrics\" on a free one",
            );
        } else if PORTS.contains(&number) && !taken.insert(socket) {
            let message =
                format_args!("the Pod uses the {} host port {number} twice{reason}, so {NO_POD}", escaped(protocol));
            report.problem(field, message, "use another number for one of the two");
        }
    }
}

rule! {
    /// With `hostNetwork`, a `hostPort` differs from its `containerPort`.
    ///
    /// The container listens on the node itself, so there is nothing that could map one port to another.
    Deny "pod/host-network-port",
    checks: [PodGroup => host_network_ports],
    example: Example::at(example::POD)
        .bad("{hostNetwork: true, containers: [{name: main, image: 'train:1', ports: [{containerPort: 80, hostPort: 8000}]}]}")
        .good("{hostNetwork: true, containers: [{name: main, image: 'train:1', ports: [{containerPort: 80}]}]}")
        .finds(".containers[0].ports[0].hostPort"),
}

fn host_network_ports(pod: &PodGroup, report: &mut Report) {
    if !pod.spec.host_network().is_true() {
        return;
    }
    for port in pod.spec.containers().iter().flat_map(Container::ports) {
        let host = port.host_port().or(0);
        let own = port.container_port().or(0);
        if host != own && PORTS.contains(&host) && PORTS.contains(&own) {
            let message = format_args!("with hostNetwork, hostPort {host} must equal containerPort {own}, so {NO_POD}");
            report.problem(port.host_port(), message, "remove hostPort, or make the two equal");
        }
    }
}
