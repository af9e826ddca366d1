//! The objects of an installation called `anteroom` in the namespace `default`.

use std::process::Command;

use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value, json};

use crate::support::apiserver::ApiServer;
use crate::support::server::{Server, binary};

pub fn serve(cluster: &ApiServer, flags: &[&str]) -> Server {
    Server::start(&[&["--kubeconfig", cluster.kubeconfig().to_str().unwrap()], flags].concat())
}

/// The exit status and all output of a command.
pub fn anteroom(cluster: &ApiServer, args: &[&str]) -> (i32, String) {
    let output = Command::new(binary()).args(args).arg("--kubeconfig").arg(cluster.kubeconfig()).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// What `doctor` prints for `step`, with the fix if it failed.
pub fn doctor(cluster: &ApiServer, step: &str) -> String {
    let (_, report) = anteroom(cluster, &["doctor"]);
    let mut lines = report.lines().skip_while(|line| line.split_whitespace().nth(1) != Some(step));
    let outcome = lines.next().unwrap_or_else(|| panic!("no step {step} in\n{report}"));
    lines.take_while(|line| line.starts_with(' ')).fold(outcome.to_owned(), |text, line| text + line)
}

/// A Deployment whose one replica is available and mounts the Secret `serving`.
pub fn install_deployment(cluster: &ApiServer) {
    cluster.apply(
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: anteroom}, spec: {selector: {matchLabels: {app: a}},
          template: {metadata: {labels: {app: a}}, spec: {volumes: [{name: tls, secret: {secretName: serving}}],
            containers: [{name: a, image: a, args: [serve, --cert-dir=/tls], volumeMounts: [{name: tls, mountPath: /tls}]}]}}}}",
    );
    let status =
        json!({"status": {"observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "availableReplicas": 1}});
    cluster.kubectl(&["patch", "deployment/anteroom", "--subresource=status", "-p", &status.to_string()]).success();
}

/// Creates the Secret, or sets these entries in it.
pub fn write_secret(cluster: &ApiServer, name: &str, entries: &[(&str, &[u8])]) {
    let data: Map<_, _> = entries.iter().map(|&(key, value)| (key.to_owned(), STANDARD.encode(value).into())).collect();
    cluster.apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data}).to_string());
}

pub fn secret_entry(cluster: &ApiServer, name: &str, key: &str) -> Vec<u8> {
    let secret: Value = cluster.kubectl(&["get", "secret", name, "-o", "json"]).json();
    STANDARD.decode(secret["data"][key].as_str().unwrap()).unwrap()
}

#[track_caller]
pub fn assert_requests_get_through(cluster: &ApiServer) {
    let mut object = healthy(Kind::JobSet);
    object["metadata"]["namespace"] = "default".into();
    let args = ["create", "--dry-run=server", "--validate=false", "-f", "-"];
    cluster.kubectl_with_input(&args, object.to_string()).success();
}
