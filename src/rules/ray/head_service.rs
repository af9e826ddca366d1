//! The head Service. KubeRay creates no Pod until it has created that.

use super::ports::{self, DerivedPort};
use crate::model::kinds::{ContainerPort, HeadGroupSpec, Service};
use crate::rules::checks;
use crate::rules::checks::service::Draft;
use crate::rules::prelude::*;
use crate::rules::rayservice;
use crate::workload::ray::{Cluster, Group, says_true};

pub struct HeadService<'a> {
    pub workload: &'a Workload<'a>,
    pub cluster: &'a Cluster<'a>,
    pub head: HeadGroupSpec<'a>,
    pub custom: Service<'a>,
    /// The ports of the head's Ray container.
    pub declared: List<'a, ContainerPort<'a>>,
}

subject!(HeadService);

pub const NAME_LABEL: &str = "app.kubernetes.io/name";
const NO_SERVICE: &str = "the head Service cannot be created and no Pod starts";

impl<'a> HeadService<'a> {
    pub fn draft(&self) -> Draft<'a> {
        Draft::new(self.custom, self.head.service_type(), NO_SERVICE)
    }

    /// Whether one of its ports leads to port `number` of the head Pod.
    pub fn forwards_to(&self, number: i64) -> bool {
        let mut custom = self.custom.spec().ports().iter();
        ports::derive(self.declared).any(|port| port.number == number)
            || custom.any(|port| port.target_port().number().or(port.port().get()) == Some(number))
    }

    /// The name and number of each port that it ends up with.
    fn ports(&self) -> impl Iterator<Item = (&'a str, i64)> {
        let custom = self.custom.spec().ports().iter().map(|port| (port.name().as_str(), port.port().or(0)));
        ports::derive(self.declared).map(|port| (port.name, port.number)).chain(custom)
    }
}

/// The hint for giving the head a port of this name and number, which never declares a number twice.
pub fn advise_port<'a>(declared: List<'a, ContainerPort<'a>>, name: &str, number: i64) -> String {
    if declared.iter().any(|port| port.container_port().get() == Some(number)) {
        format!("give port {number} the name {name}")
    } else if declared.is_empty() {
        format!(
            "declare {{name: {name}, containerPort: {number}}} and Ray's other ports, since any port replaces KubeRay's default list"
        )
    } else {
        format!("add {{name: {name}, containerPort: {number}}}")
    }
}

rule! {
    /// The head Service would be refused for its type, its metadata or its spec.
    ///
    /// It is made from `headService`, `serviceType` and `headServiceAnnotations`.
    Deny "ray/head-service-invalid",
    checks: [HeadService => invalid],
    example: Example::at(example::HEAD).bad("serviceType: ClusterIp").good("serviceType: ClusterIP")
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
    let mut numbers = Seen::default();
    let mut names = Seen::default();
    let adds_metrics = ports::named(service.declared, "metrics").is_none();
    for DerivedPort { name, number, declared } in ports::derive(service.declared) {
        // Ports of one name become one, and those without a name are named after their number.
        let has_new_name = names.insert((name, if name.is_empty() { number } else { 0 }));
        let has_new_number = numbers.insert(number);
        let Some(port) = declared else { continue };
        if has_new_number || !has_new_name {
            continue;
        }
        if adds_metrics && number == ports::METRICS {
            let message = format_args!("KubeRay adds a second port {number} named \"metrics\", so {NO_SERVICE}");
            report.problem(port, message, "name this port metrics if it is Ray's metrics port, or use another number");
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
    let mut names = Seen::default();
    let mut numbers = Seen::default();
    let mut node_ports = Seen::default();
    let draft = service.draft();
    let redundant = "remove it from headService; KubeRay adds the Ray container's ports, or Ray's default ones";
    for port in custom {
        draft.check_port(port, report);
        let name = port.name();
        let number = port.port().or(0);
        let node_port = port.node_port().or(0);
        let protocol = port.protocol().non_empty().unwrap_or("TCP");
        let numbered = name.as_str().strip_suffix("-port").and_then(|number| number.parse().ok());
        if protocol == "TCP" && derived_numbers.contains(&number) {
            report.problem(port, format_args!("KubeRay adds port {number} too, so {NO_SERVICE}"), redundant);
            continue;
        }
        if !checks::named(name, "the port's name", Format::Label, NO_SERVICE, report) {
            continue;
        }
        if derived_names.contains(&name.as_str()) || numbered.is_some_and(|number| unnamed.contains(&number)) {
            report.problem(
                name,
                format_args!("KubeRay adds a port named {name} too, so {NO_SERVICE}"),
                "rename this port",
            );
        } else if !names.insert(name.as_str()) {
            report.problem(name, format_args!("another port is named {name} too, so {NO_SERVICE}"), "rename one");
        } else if !numbers.insert((number, protocol)) {
            report.problem(port, format_args!("port {number} is listed twice, so {NO_SERVICE}"), "remove one");
        } else if node_port != 0 && !node_ports.insert((node_port, protocol)) {
            let message = format_args!("two ports have the node port {node_port}, so {NO_SERVICE}");
            report.problem(port.node_port(), message, "give each port its own nodePort");
        }
    }
}

rule! {
    /// The cluster of a RayJob or RayService has no port named `dashboard`.
    ///
    /// KubeRay finds the dashboard by that name, and waits for it forever. It supplies the usual ports only if the
    /// head's Ray container declares none. A RayService with no applications only gets a warning, since its Pods run.
    Deny "ray/dashboard-port",
    checks: [HeadService => dashboard],
    example: Example::at(example::Place::new(Kind::RayJob, "spec.rayClusterSpec.headGroupSpec.template.spec.containers[0]"))
        .bad("ports: [{name: gcs-server, containerPort: 6379}]")
        .good("ports: [{name: gcs-server, containerPort: 6379}, {name: dashboard, containerPort: 8265}]")
        .finds(".ports"),
}

fn dashboard(service: &HeadService, report: &mut Report) {
    let cluster = service.cluster;
    if !cluster.is_embedded() || service.ports().any(|(name, _)| name == "dashboard") {
        return;
    }
    let number = ports::listening(cluster.head.param("dashboard-port"), ports::DASHBOARD).unwrap_or(ports::DASHBOARD);
    let hint = if service.custom.spec().ports().iter().any(|port| port.port().get() == Some(number)) {
        format!("give port {number} of headService the name dashboard")
    } else {
        advise_port(service.declared, "dashboard", number)
    };
    let message =
        format_args!("no port is named \"dashboard\", so KubeRay cannot reach this {}'s cluster", cluster.owner);
    report.problem_if(!rayservice::only_provides_cluster(service.workload), service.declared, message, hint);
}

rule! {
    /// The head Service has an address of its own, and lacks the port of the GCS.
    ///
    /// Workers join through that Service. The default one is headless and lets every port through, but one with a
    /// `headService` or another `serviceType` forwards only the ports that it lists.
    Warn "ray/gcs-port",
    checks: [HeadService => gcs],
    example: Example::at(example::HEAD_CONTAINER)
        .given("spec: {authOptions: {mode: token}, headGroupSpec: {serviceType: NodePort}}")
        .bad("ports: [{name: dashboard, containerPort: 8265}]")
        .good("ports: [{name: dashboard, containerPort: 8265}, {name: gcs-server, containerPort: 6379}]")
        .finds(".ports"),
}

fn gcs(service: &HeadService, report: &mut Report) {
    let cluster = service.cluster;
    let draft = service.draft();
    let is_headless = draft.is_only_a_name() || (!service.custom.is_set() && draft.type_name() == "ClusterIP");
    if !is_headless
        && !cluster.spec.worker_group_specs().is_empty()
        && let Some(number) = ports::listening(cluster.head.param("port"), ports::GCS)
        && !service.ports().any(|(_, forwarded)| forwarded == number)
    {
        let message = format_args!("the head Service does not forward port {number}, so no worker can join");
        report.problem(service.declared, message, advise_port(service.declared, "gcs-server", number));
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
        let message = "no port is named \"serve\", so KubeRay cannot create the Serve Service and starts no Pod";
        report.problem(declared, message, advise_port(declared, "serve", ports::SERVE));
    }
}

rule! {
    /// The head's labels change one that the head Service selects by.
    ///
    /// Those are `ray.io/identifier` and `app.kubernetes.io/created-by`, and `app.kubernetes.io/name` if the group's
    /// `labels` differ from the template's. The Service then has no endpoint.
    Warn "ray/head-selector-label",
    checks: [HeadService => selector_labels],
    example: Example::at(example::HEAD)
        .bad("template: {metadata: {labels: {app.kubernetes.io/created-by: helm}}}")
        .good("template: {metadata: {labels: {app.kubernetes.io/managed-by: helm}}}")
        .finds(".template.metadata.labels[app.kubernetes.io/created-by]"),
}

fn selector_labels(&HeadService { cluster, .. }: &HeadService, report: &mut Report) {
    let of_template = cluster.head.template.metadata().labels();
    let reads_group_labels = report.target().has(Behaviour::GroupLabels);
    let of_group = |key| if reads_group_labels { cluster.head.labels.get(key) } else { None };
    let on_pod = |key| of_group(key).or_else(|| of_template.get(key));
    let message = "the head Service selects another value of this label, so no traffic reaches the head";

    if let Some(creator) = on_pod("app.kubernetes.io/created-by")
        && creator != "kuberay-operator"
    {
        report.problem(creator, message, "remove the label");
    }
    if let Some(identifier) = on_pod("ray.io/identifier")
        && (cluster.is_embedded() || identifier.as_str().strip_suffix("-head") != cluster.metadata.name().get())
    {
        report.problem(identifier, message, "remove the label");
    }
    if let Some(name) = of_group(NAME_LABEL)
        && name != selected_name(&cluster.head)
    {
        report.problem(name, message, "move the label to template.metadata.labels");
    }
}

/// The value of [`NAME_LABEL`] that a new head Service selects.
pub fn selected_name<'a>(head: &Group<'a>) -> &'a str {
    head.template.metadata().labels().get(NAME_LABEL).map_or("kuberay", Text::as_str)
}
