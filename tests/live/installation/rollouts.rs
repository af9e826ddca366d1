//! What arming and `doctor` make of the Pods of a rollout.

use anteroom::admission::{Phase, Route, canary};
use anteroom::cluster::replicas::KINDS_ANNOTATION;
use anteroom::model::Kind;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::live::installation::fixtures::*;
use crate::support::apiserver::{ApiServer, eventually};
use crate::support::server::Server;

fn create_pod(cluster: &ApiServer, name: &str, image: &str, kinds: &str) {
    let metadata = json!({"name": name, "labels": {"app": "a"}, "annotations": {KINDS_ANNOTATION: kinds}});
    let spec = json!({"containers": [{"name": "a", "image": image}]});
    cluster.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}).to_string());
}

/// A canary, and entries without rules for RayJobs and JobSets.
fn register_unarmed(cluster: &ApiServer, server: &Server) {
    let entry = |subject: &str, path: String| {
        let client =
            json!({"url": format!("https://{}{path}", server.webhook), "caBundle": STANDARD.encode(server.ca_pem())});
        json!({"name": format!("{subject}.validate.anteroom.dev"), "clientConfig": client,
            "admissionReviewVersions": ["v1"], "sideEffects": "None"})
    };
    let mut canary = entry("canary", canary::path(Phase::Validate));
    canary["objectSelector"] = json!({"matchLabels": {"anteroom.dev/canary": "anteroom"}});
    canary["rules"] =
        json!([{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}]);
    let [rayjob, jobset] = [Kind::RayJob, Kind::JobSet]
        .map(|kind| entry(&kind.name().to_lowercase(), Route { phase: Phase::Validate, kind }.path()));
    let configuration = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "anteroom"}, "webhooks": [canary, rayjob, jobset]});
    cluster.apply(&configuration.to_string());
}

fn armed_resources(cluster: &ApiServer) -> Vec<Value> {
    let configuration = cluster.kubectl(&["get", "validatingwebhookconfiguration/anteroom", "-o", "json"]).json();
    let workloads = &configuration["webhooks"].as_array().unwrap()[1..];
    workloads.iter().filter_map(|entry| entry.pointer("/rules/0/resources/0")).cloned().collect()
}

#[test]
fn a_kind_is_armed_only_once_every_pod_behind_the_service_knows_it() {
    let cluster = ApiServer::start();
    cluster.apply(
        "{apiVersion: v1, kind: Service, metadata: {name: anteroom}, spec: {selector: {app: a}, ports: [port: 443]}}",
    );
    create_pod(&cluster, "old", "anteroom:1", "rayjob");
    create_pod(&cluster, "new", "anteroom:2", "rayjob,jobset");
    let server = serve(&cluster, &["--arm"]);
    register_unarmed(&cluster, &server);

    server.event("a new kind is not armed yet");
    assert_eq!(armed_resources(&cluster), ["rayjobs"]);
    cluster.kubectl(&["delete", "pod/old"]).success();
    eventually("the new kind is armed", || armed_resources(&cluster) == ["rayjobs", "jobsets"]);
}

#[test]
fn doctor_names_a_pod_that_holds_up_a_rollout_and_the_exempt_accounts() {
    let cluster = ApiServer::start();
    install_deployment(&cluster);
    assert!(doctor(&cluster, "Deployment").starts_with("passed"));

    create_pod(&cluster, "new", "absent", "");
    let container = json!({"name": "a", "image": "absent", "imageID": "", "ready": false, "restartCount": 0,
        "state": {"waiting": {"reason": "ErrImagePull"}}});
    let status = json!({"status": {"containerStatuses": [container]}}).to_string();
    cluster.kubectl(&["patch", "pod/new", "--subresource=status", "-p", &status]).success();
    let said = doctor(&cluster, "Deployment");
    assert!(said.starts_with("FAILED") && said.contains("the rollout is held up: Pod new: ErrImagePull"), "{said}");

    cluster.kubectl(&["create", "configmap", "anteroom", "--from-literal=config.yaml=mode: enforce"]).success();
    let discover = json!([{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--discover"}]);
    cluster.kubectl(&["patch", "deployment/anteroom", "--type=json", "-p", &discover.to_string()]).success();
    cluster.grant_operator_rights("kube-system", "default");
    for namespace in ["default", "kube-system"] {
        cluster.kubectl(&["create", "deployment", "ray", "--image=kuberay/operator:v1.7.0", "-n", namespace]).success();
    }
    assert!(doctor(&cluster, "operators").contains("Deployment default/ray is not taken for KubeRay"));
    let said = doctor(&cluster, "exempt");
    assert!(said.ends_with("from site policies: system:serviceaccount:kube-system:default (KubeRay)"), "{said}");
}
