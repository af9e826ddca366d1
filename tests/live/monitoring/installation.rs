//! A real server for Prometheus to scrape, with the chart rendered for it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anteroom::admission::Phase;
use anteroom::tls::Validity;
use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::chart::{NAMESPACE, Release};
use crate::support::https::review_request;
use crate::support::server::{NAMES, Server};

const FLAGS: &str =
    "--arm --facts=nodes --metrics-by-namespace --metrics-by-dry-run --max-in-flight-mib=12 --read-timeout=10m";

pub struct Installation {
    name: &'static str,
    pub server: Server,
    pub config: NamedTempFile,
    pub certificate_expires: Timestamp,
    release: Release,
}

impl Installation {
    pub fn start(name: &'static str, config_text: &str, kubeconfig: &Path, certificate_lasts: Duration) -> Self {
        let config = NamedTempFile::new().unwrap();
        fs::write(&config, config_text).unwrap();
        let files = ["--kubeconfig", kubeconfig.to_str().unwrap(), "--config", config.path().to_str().unwrap()];
        let flags: Vec<_> = FLAGS.split(' ').chain(files).collect();
        let validity = Validity::from_now(certificate_lasts);
        let server = Server::spawn(&flags, |authority| authority.issue(&NAMES, validity).ok());
        let release = Release::render(&format!("fullnameOverride={name},alerts.enabled=true,dashboard.enabled=true"));
        Self { name, server, config, certificate_expires: validity.not_after, release }
    }

    /// With the labels that the Prometheus operator gives a ServiceMonitor's targets.
    pub fn scrape_job(&self) -> Value {
        let labels = json!({"namespace": NAMESPACE, "service": self.name});
        json!({"job_name": self.name, "static_configs": [{"targets": [self.server.metrics], "labels": labels}]})
    }

    /// The chart's alerts, with a label that tells them from another installation's.
    pub fn rule_group(&self) -> Value {
        let mut group = self.release.get("PrometheusRule")["spec"]["groups"][0].clone();
        group["name"] = self.name.into();
        for rule in group["rules"].as_array_mut().unwrap() {
            rule["labels"]["installation"] = self.name.into();
        }
        group
    }

    /// Each alert's name and expression.
    pub fn alerts(&self) -> Vec<(String, String)> {
        let group = self.rule_group();
        group["rules"].as_array().unwrap().iter().map(|rule| (text(&rule["alert"]), text(&rule["expr"]))).collect()
    }

    pub fn dashboard(&self) -> Value {
        let json = self.release.0.iter().find_map(|object| object["data"]["anteroom.json"].as_str());
        serde_json::from_str(json.unwrap()).unwrap()
    }

    /// Each panel's title and query.
    pub fn panels(&self) -> Vec<(String, String)> {
        let dashboard = self.dashboard();
        let queries = dashboard["panels"].as_array().unwrap().iter().flat_map(|panel| {
            let targets = panel["targets"].as_array().into_iter().flatten();
            targets.map(|target| (text(&panel["title"]), self.interpolate(&text(&target["expr"]))))
        });
        queries.collect()
    }

    /// What Grafana does with the variables in a query.
    pub fn interpolate(&self, query: &str) -> String {
        let values =
            [("$namespace", NAMESPACE), ("$service", self.name), ("$__range", "1d"), ("$__rate_interval", "5m")];
        values.into_iter().fold(query.to_owned(), |query, (variable, value)| query.replace(variable, value))
    }

    /// Has `object` validated in `namespace`, and returns whether it was admitted.
    pub fn create(&self, namespace: &str, mut object: Value, dry_run: bool) -> bool {
        object["metadata"]["namespace"] = namespace.into();
        let (path, body) = review_request(Phase::Validate, "1", &object, None);
        let mut review: Value = serde_json::from_slice(&body).unwrap();
        review["request"]["dryRun"] = dry_run.into();
        self.server.connect().post(&path, review.to_string().as_bytes()).unwrap().review("1")["allowed"] == true
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
