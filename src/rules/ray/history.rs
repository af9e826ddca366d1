//! The history server's collector, which KubeRay adds to every Pod.

use super::{REJECTED, refuse, require_gate};
use crate::model::kinds::{EnvVar, HistoryServerOptions};
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::workload::environment::variables_named;
use crate::workload::ray::{COLLECTOR, Cluster};

pub struct History<'a> {
    pub cluster: &'a Cluster<'a>,
    pub options: HistoryServerOptions<'a>,
}

subject!(History);

impl<'a> History<'a> {
    fn env(&self) -> List<'a, EnvVar<'a>> {
        self.options.collector_options().env()
    }

    /// Returns the collector's variable `name`. If two variables have that name, the last one wins.
    fn variable(&self, name: &str) -> Option<EnvVar<'a>> {
        variables_named(self.env(), &[name]).last()
    }

    fn value(&self, name: &str) -> &'a str {
        self.variable(name).map_or("", |variable| variable.value().as_str())
    }

    fn provides(&self, name: &str) -> bool {
        self.variable(name).is_some_and(|variable| !variable.value().is_empty() || variable.value_from().is_set())
    }
}

const COLLECTING: &str = "
    spec:
      historyServerOptions:
        collectorOptions:
          image: quay.io/kuberay/collector:v1.7.0
          env: [{name: STORAGE_BACKEND, value: s3}, {name: S3_REGION, value: eu-west-1}]";
const OPTIONS: Example =
    Example::at(example::Place::new(Kind::RayCluster, "spec.historyServerOptions.collectorOptions"))
        .gates("RayClusterHistoryServer=true")
        .given(COLLECTING);
const ON_S3: &str = "env: [{name: STORAGE_BACKEND, value: s3}, {name: S3_REGION, value: eu-west-1}]";

rule! {
    /// `historyServerOptions` is set while the `RayClusterHistoryServer` feature gate is off.
    Deny "ray/history-gate",
    checks: [History => gate],
    example: Example::at(example::CLUSTER_SPEC)
        .gates("RayClusterHistoryServer=false")
        .bad("historyServerOptions: {}")
        .good("historyServerOptions: null").finds(".historyServerOptions"),
    since: Behaviour::HistoryCollector,
    gate: Gate::RayClusterHistoryServer,
}

fn gate(history: &History, report: &mut Report) {
    require_gate(Gate::RayClusterHistoryServer, "historyServerOptions", history.options, report);
}

rule! {
    /// `historyServerOptions` has no collector image.
    ///
    /// KubeRay has no default for it.
    Deny "ray/collector-missing",
    checks: [History => missing],
    example: OPTIONS.bad("image: \"\"").good("image: quay.io/kuberay/collector:v1.7.0").finds(".image"),
    since: Behaviour::HistoryCollector,
}

fn missing(history: &History, report: &mut Report) {
    let collector = history.options.collector_options();
    if collector.is_set() {
        checks::required(collector.image(), "name the collector's image", REJECTED, report);
    } else {
        let hint = "add it, with an image and STORAGE_BACKEND in its env";
        refuse(collector, "collectorOptions is missing", hint, report);
    }
}

rule! {
    /// The collector's `env` has a variable that KubeRay sets.
    ///
    /// Those are `POD_IP`, `FQ_RAY_IP`, `RAY_CLUSTER_NAME`, `RAY_CLUSTER_NAMESPACE`, `RAY_ROLE`, `OWNER_KIND`,
    /// `OWNER_NAME` and `EVENTS_PORT`.
    Deny "ray/collector-reserved-env",
    checks: [History => reserved_env],
    example: OPTIONS
        .bad("env: [{name: STORAGE_BACKEND, value: s3}, {name: S3_REGION, value: eu-west-1}, {name: RAY_ROLE, value: Head}]")
        .good(ON_S3).finds(".env[2]"),
    since: Behaviour::HistoryCollector,
}

fn reserved_env(history: &History, report: &mut Report) {
    const RESERVED: [&str; 8] = [
        "POD_IP",
        "FQ_RAY_IP",
        "RAY_CLUSTER_NAME",
        "RAY_CLUSTER_NAMESPACE",
        "RAY_ROLE",
        "OWNER_KIND",
        "OWNER_NAME",
        "EVENTS_PORT",
    ];
    for variable in variables_named(history.env(), &RESERVED) {
        refuse(
            variable,
            format_args!("the collector's variable {} is reserved for KubeRay", variable.name()),
            "remove it",
            report,
        );
    }
}

rule! {
    /// The collector's `env` does not give `STORAGE_BACKEND` a value.
    ///
    /// KubeRay reads it from the manifest, so `valueFrom` does not count.
    Deny "ray/collector-backend",
    checks: [History => backend],
    example: OPTIONS.bad("env: [{name: S3_REGION, value: eu-west-1}]").good(ON_S3).finds(".env"),
    since: Behaviour::HistoryCollector,
}

fn backend(history: &History, report: &mut Report) {
    if history.options.collector_options().is_set() && history.value("STORAGE_BACKEND").is_empty() {
        let hint = "add it with the value s3, gcs, azureblob or aliyunoss; valueFrom does not count";
        refuse(history.env(), "the collector's env has no STORAGE_BACKEND with a plain value", hint, report);
    }
}

rule! {
    /// The collector lacks a variable that its storage backend needs.
    ///
    /// `gcs` needs `GCS_BUCKET`, `s3` needs `S3_REGION`, and `aliyunoss` needs `OSS_BUCKET`, `OSS_ENDPOINT` and
    /// `OSS_REGION`. `azureblob` needs `AZURE_STORAGE_CONNECTION_STRING` or `AZURE_STORAGE_ACCOUNT_URL`, whichever
    /// suits its `AZURE_STORAGE_AUTH_MODE`.
    Deny "ray/collector-backend-env",
    checks: [History => backend_env],
    example: OPTIONS.bad("env: [{name: STORAGE_BACKEND, value: s3}]").good(ON_S3).finds(".env"),
    since: Behaviour::HistoryCollector,
}

fn backend_env(history: &History, report: &mut Report) {
    const CONNECTION: &str = "AZURE_STORAGE_CONNECTION_STRING";
    const ACCOUNT: &str = "AZURE_STORAGE_ACCOUNT_URL";
    let backend = history.value("STORAGE_BACKEND").to_ascii_lowercase();
    let azure_auth_mode = history.value("AZURE_STORAGE_AUTH_MODE").trim().to_ascii_lowercase();
    // One variable of each inner list is needed.
    let needs: &[&[&str]] = match (backend.as_str(), azure_auth_mode.as_str()) {
        ("gcs", _) => &[&["GCS_BUCKET"]],
        ("s3", _) => &[&["S3_REGION"]],
        ("aliyunoss", _) => &[&["OSS_BUCKET"], &["OSS_ENDPOINT"], &["OSS_REGION"]],
        ("azureblob", "connection_string") => &[&[CONNECTION]],
        ("azureblob", "workload_identity" | "default") => &[&[ACCOUNT]],
        ("azureblob", _) => &[&[CONNECTION, ACCOUNT]],
        _ => &[],
    };
    let mut unmet = needs.iter().filter(|choice| !choice.iter().any(|name| history.provides(name))).peekable();
    if unmet.peek().is_some() {
        let names = all_of(unmet.map(|choice| alternatives(*choice)));
        let problem = format_args!("the collector's storage backend needs {names}");
        refuse(history.env(), problem, format_args!("add {names} with a value or a valueFrom"), report);
    }
}

rule! {
    /// A container is named `ray-history-collector`, and `historyServerOptions` is set.
    Deny "ray/collector-container-name",
    checks: [History => container_name],
    example: Example::at(example::WORKER_CONTAINER)
        .gates("RayClusterHistoryServer=true")
        .given(COLLECTING)
        .bad("name: ray-history-collector")
        .good("name: ray-worker").finds(".name"),
    since: Behaviour::HistoryCollector,
}

fn container_name(&History { cluster, .. }: &History, report: &mut Report) {
    let workers = cluster.spec.worker_group_specs().iter().map(|worker| worker.template().spec());
    for container in workers.chain([cluster.head.pod]).flat_map(|pod| pod.containers()) {
        if container.name() == COLLECTOR {
            let hint = "rename this container, or remove it and use the collector that KubeRay adds";
            refuse(container.name(), "KubeRay's own history collector has the same container name", hint, report);
        }
    }
}
