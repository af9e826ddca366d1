//! The shared API server, and the objects that these tests make.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use anteroom::cluster::rbac::Permission;
use anteroom::model::Kind;
use anteroom::rules::example::{healthy, parse};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use kube::{Api, Client};
use serde_json::{Value, json};

use crate::support::apiserver::{ApiServer, Options, eventually};
use crate::support::server::{Server, poll};

pub const ALL_FACTS: &str = "--facts=service-accounts,claims,priority-classes,runtime-classes,local-queues,\
                             cluster-queues,cohorts,resource-flavors,topologies,admission-checks,\
workload-priority-classes,\
                             ray-clusters,quotas,limit-ranges,namespaces,nodes,device-classes,resource-claims,\
                             resource-claim-templates,cluster-training-runtimes,training-runtimes";

/// One API server for all the tests that overlap. Each keeps to namespaces of its own.
pub fn cluster() -> Arc<ApiServer> {
    static SHARED: Mutex<Weak<ApiServer>> = Mutex::new(Weak::new());
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    shared.upgrade().unwrap_or_else(|| {
        let cluster = Arc::new(ApiServer::start_with(&Options { audit_log: true, ..Options::default() }));
        cluster.install_crds();
        install_kueue(&cluster, "v1beta2");
        *shared = Arc::downgrade(&cluster);
        cluster
    })
}

/// Kueue's CRDs with only `version`: the real ones if `ANTEROOM_TEST_KUEUE_CRDS` names their folder, else open ones.
/// That folder has no CRD for Topologies, so theirs is always open.
pub fn install_kueue(cluster: &ApiServer, version: &str) {
    let kinds = [
        ("LocalQueue", "localqueues"),
        ("ClusterQueue", "clusterqueues"),
        ("Cohort", "cohorts"),
        ("ResourceFlavor", "resourceflavors"),
        ("Topology", "topologies"),
        ("AdmissionCheck", "admissionchecks"),
        ("WorkloadPriorityClass", "workloadpriorityclasses"),
    ];
    let crd = |(kind, plural)| {
        let mut crd = match std::env::var("ANTEROOM_TEST_KUEUE_CRDS") {
            Ok(folder) if kind != "Topology" => {
                let text = std::fs::read_to_string(format!("{folder}/kueue.x-k8s.io_{plural}.yaml")).unwrap();
                anteroom::yaml::first_value(&text).unwrap()
            }
            _ => {
                let schema =
                    json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
                let spec = json!({"group": "kueue.x-k8s.io", "names": {"kind": kind, "plural": plural},
                    "scope": if kind == "LocalQueue" { "Namespaced" } else { "Cluster" },
                    "versions": [{"name": version, "served": true, "schema": schema}]});
                let name = format!("{plural}.kueue.x-k8s.io");
                object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &name, json!({"spec": spec}))
            }
        };
        // Converting between versions takes Kueue's own webhook.
        crd["spec"]["versions"].as_array_mut().unwrap().retain(|served| served["name"] == version);
        crd["spec"]["versions"][0]["storage"] = true.into();
        crd
    };
    apply(cluster, &kinds.map(crd));
    let plurals = kinds.map(|(_, plural)| plural).join(",");
    eventually("Kueue's kinds are served", || cluster.kubectl(&["get", &plurals]).succeeded);
}

/// `path` is `namespace/name` or `name`, and `rest` is merged in.
pub fn object(api_version: &str, kind: &str, path: &str, rest: Value) -> Value {
    let metadata = match path.split_once('/') {
        Some((namespace, name)) => json!({"namespace": namespace, "name": name}),
        None => json!({"name": path}),
    };
    merged(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), &rest)
}

pub fn core(kind: &str, path: &str, rest: &str) -> Value {
    object("v1", kind, path, parse(rest))
}

pub fn merged(mut value: Value, patch: &Value) -> Value {
    json_patch::merge(&mut value, patch);
    value
}

pub fn apply(cluster: &ApiServer, objects: &[Value]) {
    cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
}

/// A healthy object named `train`, with `patch` merged in.
pub fn workload(kind: Kind, namespace: &str, patch: &str) -> Value {
    merged(merged(healthy(kind), &json!({"metadata": {"namespace": namespace}})), &parse(patch))
}

pub const POD: &str = "spec.replicatedJobs[0].template.spec.template.spec";

/// A JobSet of `count` Pods, whose spec is at [`POD`].
pub fn jobset_of(namespace: &str, count: usize, template: &Value) -> Value {
    let job = json!({"name": "workers", "replicas": count, "template": {"spec": {"template": template}}});
    merged(workload(Kind::JobSet, namespace, "{}"), &json!({"spec": {"replicatedJobs": [job]}}))
}

/// A JobSet of one Pod with one container. `pod` and `container` are merged in.
pub fn jobset(namespace: &str, pod: &str, container: &str) -> Value {
    let container = merged(json!({"name": "main", "image": "example.com/train:1"}), &parse(container));
    jobset_of(namespace, 1, &json!({"spec": merged(json!({"containers": [container]}), &parse(pod))}))
}

pub fn serve(kubeconfig: &Path, flags: &[&str]) -> Server {
    Server::start(&[&["--kubeconfig", kubeconfig.to_str().unwrap()], flags].concat())
}

/// A kubeconfig for a new ServiceAccount that has just `permissions`.
pub fn account(cluster: &ApiServer, name: &str, permissions: &[Permission]) -> PathBuf {
    grant(cluster, name, permissions);
    cluster.kubeconfig_of("default", name)
}

pub fn grant(cluster: &ApiServer, name: &str, permissions: &[Permission]) {
    let rule = |permission: &Permission| {
        json!({"apiGroups": [permission.group], "resources": [permission.resource], "verbs": [permission.verb.name()],
            "resourceNames": Vec::from_iter(&permission.name)})
    };
    let binding = json!({"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": name}]});
    let rbac = |kind, rest| object("rbac.authorization.k8s.io/v1", kind, name, rest);
    let role = rbac("ClusterRole", json!({"rules": Vec::from_iter(permissions.iter().map(rule))}));
    apply(
        cluster,
        &[core("ServiceAccount", &format!("default/{name}"), "{}"), role, rbac("ClusterRoleBinding", binding)],
    );
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Said {
    Nothing,
    Warning,
    Denial,
}

/// What the server says of `rule` at `field`, and in what words. It must not raise that rule anywhere else.
pub fn said(server: &Server, object: &Value, rule: &str, field: &str) -> (Said, String) {
    let response = server.validate(object);
    let each = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
    let denials = each(&response["status"]["details"]["causes"]).map(|cause| {
        (Said::Denial, format!("{}: {}", cause["field"].as_str().unwrap(), cause["message"].as_str().unwrap()))
    });
    let warnings = each(&response["warnings"]).map(|warning| (Said::Warning, warning.as_str().unwrap().to_owned()));
    let mut found: Vec<_> = denials.chain(warnings).filter(|(_, line)| line.ends_with(&format!("[{rule}]"))).collect();
    assert!(found.iter().all(|(_, line)| line.starts_with(&format!("{field}: "))), "not at {field}: {found:?}");
    found.pop().unwrap_or((Said::Nothing, String::new()))
}

#[track_caller]
pub fn wait_for(expected: Said, server: &Server, object: &Value, rule: &str, field: &str) -> String {
    poll(&format!("{rule} gives {expected:?}"), || {
        Some(said(server, object, rule, field)).filter(|(said, _)| *said == expected).map(|(_, line)| line)
    })
}

#[track_caller]
pub fn wait_for_state(server: &Server, source: &str, state: &str) {
    let series = format!("anteroom_source_state{{source=\"{source}\",state=\"{state}\"}}");
    poll(&series, || (server.metric(&series) == Some(1.0)).then_some(()));
}

pub fn wait_until_synced(server: &Server) {
    let sources = ALL_FACTS.trim_start_matches("--facts=").split(',');
    sources.chain(["operators"]).for_each(|source| wait_for_state(server, source, "synced"));
}

fn api(client: &Client, object: &Value) -> Api<DynamicObject> {
    let api_version = object["apiVersion"].as_str().unwrap();
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, object["kind"].as_str().unwrap()));
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    }
}

/// Much quicker than kubectl. The error is the API server's message.
pub async fn try_create(client: &Client, object: &Value, dry_run: bool) -> Result<(), String> {
    let params = PostParams { dry_run, ..PostParams::default() };
    match api(client, object).create(&params, &serde_json::from_value(object.clone()).unwrap()).await {
        Ok(_) => Ok(()),
        Err(kube::Error::Api(status)) => Err(status.message),
        Err(error) => panic!("{error}"),
    }
}

/// A ResourceQuota also gets the status that its controller would give it, without which it is not enforced.
pub async fn create(client: &Client, object: &Value) {
    try_create(client, object, false).await.unwrap_or_else(|message| panic!("{message}\n{object}"));
    if object["kind"] == "ResourceQuota" {
        let hard = object["spec"]["hard"].as_object().unwrap();
        let used: serde_json::Map<_, _> = hard.keys().map(|name| (name.clone(), json!("0"))).collect();
        let status = Patch::Merge(json!({"status": {"hard": hard, "used": used}}));
        let name = object["metadata"]["name"].as_str().unwrap();
        api(client, object).patch_status(name, &PatchParams::default(), &status).await.unwrap();
    }
}
