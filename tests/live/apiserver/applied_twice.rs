//! A manifest that is applied again changes nothing, whichever tool applies it.

use std::fs;
use std::process::Command;

use anteroom::defaults::RECORD_ANNOTATION;
use json_patch::PatchOperation;
use serde_json::{Value, json};

use crate::support::apiserver::{ApiServer, Reach, eventually};
use crate::support::check::{KINDS, check, example, file};
use crate::support::server::Server;

const WORKLOADS: &str = include_str!("workloads.yaml");
const PLURALS: &str = "rayclusters,rayjobs,raycronjobs,rayservices,jobsets";
const CRD_TEXTS: [&str; 2] = ["K8sJobMode", "Recreate"];
const SITE: &str = "
defaults:
  - labels: {site: a}
    annotations: {example.com/owner: platform}
    tolerations: [{key: gpu, operator: Exists}]
    nodeSelector: {pool: gpu}
    imagePullSecrets: [{name: regcred}]
    priorityClassName: batch
    replicasFromMinimum: true";
const CHANGED: &str = "
defaults:
  - {labels: {site: b}, nodeSelector: {zone: z}, imagePullSecrets: [{name: new}], replicasFromMinimum: true}";

#[derive(Clone, Copy, Debug)]
enum Tool {
    Kubectl { server_side: bool },
    Helm { server_side: bool },
}

struct Site {
    cluster: ApiServer,
    anteroom: Option<Server>,
    config: tempfile::NamedTempFile,
}

impl Site {
    fn start() -> Self {
        let cluster = ApiServer::start();
        cluster.install_crds();
        Self { cluster, anteroom: None, config: file("") }
    }

    fn configure(&mut self, config: &str) {
        self.config = file(config);
        let anteroom = Server::start(&["--config", self.config.path().to_str().unwrap()]);
        crate::live::apiserver::register(&self.cluster, &anteroom, Reach::Url);
        self.anteroom = Some(anteroom);
    }

    /// Leaves only the mutating webhooks of `kinds`.
    fn mutate_only(&self, kinds: &[&str]) {
        let mut configuration =
            self.cluster.kubectl(&["get", "mutatingwebhookconfiguration/anteroom", "-o=json"]).json();
        let is_kept = |entry: &Value| kinds.iter().any(|kind| entry["name"].as_str().unwrap().starts_with(kind));
        configuration["webhooks"].as_array_mut().unwrap().retain(is_kept);
        write(self, "replace", &configuration);
        let examples = KINDS.map(|kind| example(&format!("good/{kind}"))).join("---\n");
        eventually("the other kinds are not mutated", || {
            let dry_run =
                self.cluster.kubectl_with_input(&["create", "--dry-run=server", "-o=json", "-f", "-"], &examples);
            dry_run.success().matches(RECORD_ANNOTATION).count() == kinds.len()
        });
    }

    fn create(&self, tool: Tool, namespace: &str, manifest: &str) {
        self.cluster.kubectl(&["create", "namespace", namespace]).success();
        self.apply(tool, namespace, manifest);
    }

    fn apply(&self, tool: Tool, namespace: &str, manifest: &str) {
        match tool {
            Tool::Kubectl { server_side } => {
                let args = ["apply", "-n", namespace, &format!("--server-side={server_side}"), "-f", "-"];
                self.cluster.kubectl_with_input(&args, manifest).success();
            }
            Tool::Helm { server_side } => {
                let chart = tempfile::tempdir().unwrap();
                fs::create_dir(chart.path().join("templates")).unwrap();
                fs::write(chart.path().join("Chart.yaml"), "{apiVersion: v2, name: again, version: 1.0.0}").unwrap();
                fs::write(chart.path().join("templates/workloads.yaml"), manifest).unwrap();
                let output = Command::new("helm")
                    .args(["upgrade", "--install", "-n", namespace, &format!("--server-side={server_side}"), "again"])
                    .arg(chart.path())
                    .env("KUBECONFIG", self.cluster.kubeconfig())
                    .output()
                    .expect("helm 4 on PATH");
                assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            }
        }
    }

    fn get(&self, namespace: &str, plurals: &str) -> Vec<Value> {
        let list = self.cluster.kubectl(&["get", "-n", namespace, plurals, "-o=json"]).json();
        list["items"].as_array().unwrap().clone()
    }

    #[track_caller]
    fn assert_stable(&self, tool: Tool, namespace: &str) {
        let state = || -> Vec<_> {
            let of = |it: &Value| {
                json!([it["kind"], it["metadata"]["generation"], it["metadata"]["annotations"], it["spec"]])
            };
            self.get(namespace, PLURALS).iter().map(of).collect()
        };
        let before = state();
        assert_eq!(before.len(), 5);
        if let Tool::Kubectl { server_side } = tool {
            let args = ["diff", "-n", namespace, &format!("--server-side={server_side}"), "-f", "-"];
            let diff = self.cluster.kubectl_with_input(&args, WORKLOADS);
            assert!(diff.succeeded && diff.stdout.is_empty(), "{namespace}: {}{}", diff.stdout, diff.stderr);
        }
        self.apply(tool, namespace, WORKLOADS);
        assert_eq!(state(), before, "{namespace}");
    }
}

#[test]
fn with_kubectl() {
    nothing_changes([false, true].map(|server_side| Tool::Kubectl { server_side }));
}

#[test]
#[ignore = "needs helm"]
fn with_helm() {
    nothing_changes([false, true].map(|server_side| Tool::Helm { server_side }));
}

fn nothing_changes(tools: [Tool; 2]) {
    let mut site = Site::start();
    let in_namespaces = |prefix: &str| [0, 1].map(|index| (tools[index], format!("{prefix}-{index}")));
    let (plain, defaulted, unrecorded) = (in_namespaces("plain"), in_namespaces("site"), in_namespaces("unrecorded"));

    site.configure("");
    for (tool, namespace) in &plain {
        site.create(*tool, namespace, WORKLOADS);
        site.assert_stable(*tool, namespace);
    }
    site.configure(SITE);
    for (tool, namespace) in &defaulted {
        site.create(*tool, namespace, WORKLOADS);
        assert!(site.get(namespace, PLURALS).iter().all(|object| object["spec"].to_string().contains("regcred")));
    }
    // What the release that kept no record left behind. It gave no defaults to an embedded cluster spec.
    site.mutate_only(&["raycluster", "jobset"]);
    unrecorded.iter().for_each(|(tool, namespace)| site.create(*tool, namespace, WORKLOADS));
    site.mutate_only(&[]);
    for (_, namespace) in &unrecorded {
        let removal = format!("{RECORD_ANNOTATION}-");
        site.cluster.kubectl(&["annotate", "-n", namespace, "--all", "rayclusters,jobsets", &removal]).success();
    }

    site.configure(SITE);
    for (tool, namespace) in &unrecorded {
        site.assert_stable(*tool, namespace);
        // The upgrade step that lets the defaults outlive a change of the configuration.
        let request = format!("{RECORD_ANNOTATION}=[]");
        site.cluster.kubectl(&["annotate", "-n", namespace, "--all", "rayclusters,jobsets", &request]).success();
    }

    for config in [SITE, CHANGED, ""] {
        site.configure(config);
        for (tool, namespace) in plain.iter().chain(&defaulted).chain(&unrecorded) {
            site.assert_stable(*tool, namespace);
        }
    }
}

#[test]
fn controllers_and_check_see_the_same_object() {
    let mut site = Site::start();
    site.configure(SITE);
    site.apply(Tool::Kubectl { server_side: false }, "default", WORKLOADS);
    site.configure(CHANGED);
    a_rewritten_cluster_keeps_its_defaults(&site);
    check_agrees_with_kubectl(&site);
    // Last, since `kubectl replace` rewrites the last applied manifest.
    a_go_client_can_resume_a_jobset(&site);
}

fn write(site: &Site, verb: &str, object: &Value) -> Value {
    site.cluster.kubectl_with_input(&[verb, "-o=json", "-f", "-"], object.to_string()).json()
}

/// KubeRay sets the spec, the labels and the annotations from the RayService, and its types drop an empty map.
fn a_rewritten_cluster_keeps_its_defaults(site: &Site) {
    let mut service = site.get("default", "rayservices").remove(0);
    let mut goal = json!({"apiVersion": "ray.io/v1", "kind": "RayCluster", "spec": service["spec"]["rayClusterConfig"].take(),
        "metadata": {"name": "again-x7k2p", "annotations": service["metadata"]["annotations"].take()}});
    goal["spec"]["workerGroupSpecs"][0].as_object_mut().unwrap().shift_remove("rayStartParams");
    let created = write(site, "create", &goal);
    let selector = &created["spec"]["workerGroupSpecs"][0]["template"]["spec"]["nodeSelector"];
    assert_eq!(*selector, json!({"pool": "gpu", "zone": "z"}));
    let rewritten = write(site, "replace", &goal);
    assert_eq!((&rewritten["spec"], &rewritten["metadata"]["generation"]), (&created["spec"], &json!(1)));
}

fn a_go_client_can_resume_a_jobset(site: &Site) {
    let mut expected = site.get("default", "jobsets").remove(0);
    expected["spec"]["suspend"] = false.into();
    let mut sent = expected.clone();
    sent["spec"]["failurePolicy"].as_object_mut().unwrap().shift_remove("maxRestarts");
    let claim = "/spec/volumeClaimPolicies/0/templates/0";
    sent.pointer_mut(claim).unwrap()["status"] = json!({});
    sent.pointer_mut(claim).unwrap()["spec"]["resources"]["requests"]["storage"] = "1Gi".into();
    assert_eq!(write(site, "replace", &sent)["spec"], expected["spec"]);

    sent.pointer_mut(claim).unwrap()["spec"]["resources"]["requests"]["storage"] = "2Gi".into();
    sent["metadata"]["resourceVersion"].take();
    let refusal = site.cluster.kubectl_with_input(&["replace", "-f", "-"], sent.to_string()).failure();
    assert!(refusal.contains("spec.volumeClaimPolicies") && refusal.contains("immutable"), "{refusal}");
}

fn check_agrees_with_kubectl(site: &Site) {
    // What others have set is not in the manifest, and kubectl leaves it.
    let by_others = r#"--patch={"spec": {"suspend": true}}"#;
    site.cluster.kubectl(&["patch", "raycluster/again", "jobset/again", "--type=merge", by_others]).success();
    let old = file(site.cluster.kubectl(&["get", PLURALS, "-o=yaml"]).success());
    let flags = ["--old", old.path().to_str().unwrap(), "--config", site.config.path().to_str().unwrap()];
    let mut refused = Vec::new();
    for (from, to) in [
        ("", ""),
        ("{disk: ssd}", "{pool: cpu}"),
        ("imagePullSecrets: [{name: own}]", ""),
        ("groupName: workers", "groupName: renamed"),
        ("1024Mi", "1Gi"),
        ("1024Mi", "2Gi"),
        ("minReplicas: 2", "minReplicas: 5"),
    ] {
        for manifest in WORKLOADS.split("---\n").filter(|text| text.contains(from)).map(|text| text.replace(from, to)) {
            let real = site.cluster.kubectl_with_input(&["apply", "--dry-run=server", "-o=json", "-f", "-"], &manifest);
            let offline = check(&[&flags[..], &["--print-stored", "-"]].concat(), &manifest);
            assert_eq!(offline.code == 0, real.succeeded, "{manifest}\n{offline:?}\n{real:?}");
            if real.succeeded {
                let (real, offline) = (real.json(), anteroom::rules::example::parse(&offline.stdout));
                let mut edits = json_patch::diff(&real["spec"], &offline["spec"]).0;
                // The stand-ins for the CRDs lack some of their defaults.
                edits.retain(|edit| !matches!(edit, PatchOperation::Add(add) if add.value.is_number() || CRD_TEXTS.iter().any(|text| add.value == *text)));
                assert_eq!(edits, [], "{manifest}");
            } else {
                refused.push(to);
            }
        }
    }
    assert_eq!(refused, ["", "2Gi", "minReplicas: 5", "minReplicas: 5", "minReplicas: 5"]);
}
