//! The head Service. KubeRay creates no Pod until it has created that.

use super::ports::{self, DerivedPort};
use crate::model::kinds::{ContainerPort, HeadGroupSpec, Service};
use crate::rules::checks;
use crate::rules::checks::service::Draft;
use crate::rules::prelude::*;
use crate::workload::ray::{Cluster, says_true};

pub struct HeadService<'a> {
    pub cluster: &'a Cluster<'a>,
    pub head: HeadGroupSpec<'a>,
    pub custom: Service<'a>,
    /// The ports of the head's Ray container.
    pub declared: List<'a, ContainerPort<'a>>,
}

subject!(HeadService);

const NO_SERVICE: &str = "the head Service cannot be created and no Pod starts";

impl<'a> HeadService<'a> {
    fn draft(&self) -> Draft<'a> {
        Draft::new(self.custom, self.head.service_type(), NO_SERVICE)
    }

    /// The name and number of each port that it ends up with.
    fn ports(&self) -> impl Iterator<Item = (&'a str, i64)> {
        let custom = self.custom.spec().ports().iter().map(|port| (port.name().as_str(), port.port().or(0)));
        ports::derive(self.declared).map(|port| (port.name, port.number)).chain(custom)
    }
}

rule! {
    /// The head Service would be refused for its type, its metadata or its spec.
    ///
    /// It is made from `headService`, `serviceType` and `headServiceAnnotations`.
    Deny "ray/head-service-invalid",
    checks: [HeadService => invalid],
    example: Example::at(example::HEAD).bad("serviceType: Loadbalancer").good("serviceType: LoadBalancer")
        .finds(".serviceType"),
}

fn invalid(service: &HeadService, report: &mut Report) {
    service.draft().check(report);
    checks::annotations(service.cluster.spec.head_service_annotations(), NO_SERVICE, report);
}

rule! {
    /// The head Service would repeat a port's name or number, or has an invalid port.
    ///
    /// KubeRay adds every port of the head's Ray container, as TCP, to those in `headService`. If the container has
    /// none it adds `client`, `gcs-server`, `dashboard` and `serve`. It adds `metrics` at 8080 unless that name is taken.
    Deny "ray/head-service-ports",
    checks: [HeadService => derived_ports, HeadService => custom_ports],
    example: Example::at(example::HEAD_CONTAINER)
        .bad("ports: [{name: prometheus, containerPort: 8080}]")
        .good("ports: [{name: metrics, containerPort: 8080}]").finds(".ports[0]"),
}

fn derived_ports(service: &HeadService, report: &mut Report) {
    if service.declared.is_empty() {
        return;
    }
    let (mut numbers, mut names) = (Seen::default(), Seen::default());
    let mut adds_metrics = false;
    for DerivedPort { name, number, declared } in ports::derive(service.declared) {
        adds_metrics |= declared.is_none();
        // Ports of one name become one, and those without a name are named after their number.
        let is_new = names.insert((name, if name.is_empty() { number } else { 0 }));
        let Some(port) = declared.filter(|_| is_new) else {
            numbers.insert(number);
            continue;
        };
        if numbers.insert(number) {
        } else if adds_metrics && number == ports::METRICS {
            let message = format_args!("KubeRay adds a second port {number} named \"metrics\", so {NO_SERVICE}");
            report.problem(port, message, "name this one metrics if it is Ray's, or else use another number");
        } else {
            let message = format_args!("KubeRay exposes both ports numbered {number} as TCP, so {NO_SERVICE}");
            report.problem(port, message, "declare only one of them");
        }
    }
}

fn custom_ports(service: &HeadService, report: &mut Report) {
    let Some(custom) = service.custom.spec().ports().if_set() else { return };
    let derived_names: Seen<&str> = ports::derive(service.declared).map(|port| port.name).collect();
    let unnamed: Seen<i64> =
        ports::derive(service.declared).filter(|port| port.name.is_empty()).map(|port| port.number).collect();
    let derived_numbers: Seen<i64> = ports::derive(service.declared).map(|port| port.number).collect();
    let (mut names, mut numbers, mut node_ports) = (Seen::default(), Seen::default(), Seen::default());
    let draft = service.draft();
    let redundant = "remove it from headService, which gets the Ray container's ports or Ray's usual ones by itself";
    for port in custom {
        draft.check_port(port, report);
        let (name, number, node_port) = (port.name(), port.port().or(0), port.node_port().or(0));
        let protocol = port.protocol().non_empty().unwrap_or("TCP");
        let numbered = name.as_str().strip_suffix("-port").and_then(|number| number.parse().ok());
        if protocol == "TCP" && derived_numbers.contains(&number) {
            report.problem(port, format_args!("KubeRay adds port {number} too, so {NO_SERVICE}"), redundant);
        } else if !checks::named(name, "the port's name", Format::Label, NO_SERVICE, report) {
        } else if derived_names.contains(&name.as_str()) || numbered.is_some_and(|number| unnamed.contains(&number)) {
            report.problem(
                name,
                format_args!("KubeRay adds a port named {name} too, so {NO_SERVICE}"),
                "rename this one",
            );
        } else if !names.insert(name.as_str()) {
            report.problem(name, format_args!("another port is named {name} too, so {NO_SERVICE}"), "rename one");
        } else if !numbers.insert((number, protocol)) {
            report.problem(port, format_args!("port {number} is listed twice, so {NO_SERVICE}"), "remove one");
        } else if node_port != 0 && !node_ports.insert((node_port, protocol)) {
            let message = format_args!("two ports have the node port {node_port}, so {NO_SERVICE}");
            report.problem(port.node_port(), message, "give each its own");
        }
    }
}

rule! {
    /// The cluster of a RayJob or RayService has no port named `dashboard`.
    ///
    /// KubeRay finds the dashboard by that name, and waits for it forever. It supplies the usual ports only if the
    /// head's Ray container declares none.
    Deny "ray/dashboard-port",
    checks: [HeadService => dashboard],
    example: Example::at(example::Place::new(Kind::RayJob, "spec.rayClusterSpec.headGroupSpec.template.spec.containers[0]"))
        .bad("ports: [{name: gcs-server, containerPort: 6379}]")
        .good("ports: [{name: gcs-server, containerPort: 6379}, {name: dashboard, containerPort: 8265}]")
        .finds(".ports"),
}

fn dashboard(service: &HeadService, report: &mut Report) {
    if !service.cluster.is_embedded() || service.ports().any(|(name, _)| name == "dashboard") {
        return;
    }
    let number = ports::listening(service.cluster.head.param("dashboard-port"), ports::DASHBOARD);
    let number = number.unwrap_or(ports::DASHBOARD);
    let hint = if service.ports().any(|port| port.1 == number) {
        format!("give port {number} the name dashboard")
    } else {
        format!("add {{name: dashboard, containerPort: {number}}}")
    };
    let message =
        format_args!("no port is named \"dashboard\", so the {} never reaches its cluster", service.cluster.owner);
    report.problem(service.declared, message, hint);
}

rule! {
    /// The head Service has an address of its own, and lacks the port of the GCS.
    ///
    /// Workers join through that Service. The default one is headless and lets every port through, but one with a
    /// `headService` or another `serviceType` forwards only the ports that it lists.
    Warn "ray/gcs-port",
    checks: [HeadService => gcs],
    example: Example::at(example::HEAD_CONTAINER)
        .given("spec: {headGroupSpec: {serviceType: NodePort}}")
        .bad("ports: [{name: dashboard, containerPort: 8265}]")
        .good("ports: [{name: dashboard, containerPort: 8265}, {name: gcs-server, containerPort: 6379}]")
        .finds(".ports"),
}

fn gcs(service: &HeadService, report: &mut Report) {
    let (cluster, draft) = (service.cluster, service.draft());
    let is_headless = draft.is_only_a_name() || (!service.custom.is_set() && draft.type_name() == "ClusterIP");
    if !is_headless
        && !cluster.spec.worker_group_specs().is_empty()
        && let Some(number) = ports::listening(cluster.head.param("port"), ports::GCS)
        && !service.ports().any(|port| port.1 == number)
    {
        let message = format_args!("the head Service does not forward port {number}, so no worker can join");
        report.problem(
            service.declared,
            message,
            format_args!("declare {{name: gcs-server, containerPort: {number}}}"),
        );
    }
}

rule! {
    /// A RayCluster asks for a Serve Service, and its head has no port named `serve`.
    ///
    /// The annotation `ray.io/enable-serve-service` asks for one. KubeRay creates it before any Pod.
    Warn "ray/serve-port",
    checks: [HeadService => serve],
    example: Example::at(example::HEAD_CONTAINER)
        .given("metadata: {annotations: {ray.io/enable-serve-service: \"true\"}}")
        .bad("ports: [{name: dashboard, containerPort: 8265}]")
        .good("ports: [{name: dashboard, containerPort: 8265}, {name: serve, containerPort: 8000}]").finds(".ports"),
}

fn serve(&HeadService { cluster, declared, .. }: &HeadService, report: &mut Report) {
    if !cluster.serves
        && cluster.annotation("ray.io/enable-serve-service").is_some_and(says_true)
        && !ports::derive(declared).any(|port| ports::is_for_serve(port.name, report.target()))
    {
        let message = "no port is named \"serve\", so KubeRay fails to make the Serve Service and starts no Pod";
        report.problem(declared, message, "add {name: serve, containerPort: 8000}");
    }
}

rule! {
    /// The head's labels change one that the head Service selects by.
    ///
    /// Those are `ray.io/identifier` and `app.kubernetes.io/created-by`. The Service then has no endpoint.
    Warn "ray/head-selector-label",
    checks: [HeadService => selector_labels],
    example: Example::at(example::HEAD)
        .bad("template: {metadata: {labels: {app.kubernetes.io/created-by: helm}}}")
        .good("template: {metadata: {labels: {app.kubernetes.io/managed-by: helm}}}")
        .finds(".template.metadata.labels[app.kubernetes.io/created-by]"),
}

fn selector_labels(&HeadService { cluster, .. }: &HeadService, report: &mut Report) {
    let of_template = cluster.head.template.metadata().labels();
    let label = |key| cluster.head.labels.get(key).or_else(|| of_template.get(key));
    let creator = label("app.kubernetes.io/created-by").filter(|value| *value != "kuberay-operator");
    let identifier = label("ray.io/identifier")
        .filter(|value| cluster.is_embedded() || value.as_str().strip_suffix("-head") != cluster.metadata.name().get());
    for changed in creator.into_iter().chain(identifier) {
        let message = "the head Service selects KubeRay's own value of this label, so nothing would reach the head";
        report.problem(changed, message, "remove the label");
    }
}
