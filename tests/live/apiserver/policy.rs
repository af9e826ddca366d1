//! Site policy as a user of kubectl meets it, and as `check` and `audit` report it.

use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::{Value, json};

use crate::support::apiserver::{ApiServer, Outcome, Reach, eventually};
use crate::support::check;
use crate::support::server::Server;
use crate::support::sized::{KINDS, container, sized, with, workers};

const CONFIG: &str = "
policies:
  - {id: site/labels, requireLabels: [team]}
  - {id: site/images, images: {allow: [docker.io/rayproject/*, example.com/*], denyTags: [latest]}}
  - {id: site/cap, match: {namespaceSelector: {matchLabels: {tier: research}}}, maxTotal: {nvidia.com/gpu: 8}}
  - {id: site/per-pod, each: container, require: container.gpus <= 4}
";
const KUBERAY: &str = "system:serviceaccount:ray-system:kuberay-operator";
const KUEUE: &str = "system:serviceaccount:queues:kueue-controller-manager";
const IMPOSTOR: &str = "system:serviceaccount:ml:kuberay-operator";
const KUEUE_IMPOSTOR: &str = "system:serviceaccount:kueue-system:kueue-controller-manager";

fn labelled(kind: Kind, pods: u32, gpus: u32) -> Value {
    with(sized(kind, pods, gpus), "metadata.labels", "team: a")
}

fn named(object: Value, name: &str) -> Value {
    with(object, "metadata", &format!("name: {name}"))
}

fn operator(namespace: &str, name: &str, image: &str) -> String {
    let labels = json!({"app": name});
    let container = json!({"name": "manager", "image": image, "args": ["--feature-gates=RayCronJob=true"]});
    let pod = json!({"serviceAccountName": name, "containers": [container]});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": namespace},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}})
    .to_string()
}

/// The look-alikes are the older ones, and stand where the real operators usually do or where the workloads are.
fn install_operators_and_look_alikes(cluster: &ApiServer) {
    for (look_alike, genuine, name, image) in [
        ("ml", "ray-system", "kuberay-operator", "example.com/kuberay/operator:v1.7.0"),
        ("kueue-system", "queues", "kueue-controller-manager", "example.com/kueue/kueue:v0.19.0"),
    ] {
        cluster.grant_operator_rights(genuine, name);
        cluster.apply(&operator(look_alike, name, image));
        cluster.apply(&operator(genuine, name, image));
    }
}

struct Site {
    cluster: ApiServer,
    config: tempfile::NamedTempFile,
    _anteroom: Server,
}

impl Site {
    /// Each kind has an object `old`, stored before the policies, with 9 GPUs.
    fn start() -> Self {
        let (cluster, config) = (ApiServer::start(), check::file(CONFIG));
        cluster.install_crds();
        for namespace in ["ml", "ray-system", "kueue-system", "queues"] {
            cluster.kubectl(&["create", "namespace", namespace]).success();
        }
        cluster.kubectl(&["label", "namespace", "ml", "tier=research"]).success();
        install_operators_and_look_alikes(&cluster);
        for kind in KINDS {
            let old = with(named(labelled(kind, 9, 1), "old"), "metadata", "finalizers: [example.com/hold]");
            // KubeRay suspends no other RayJob.
            let spec = if kind == Kind::RayJob { "shutdownAfterJobFinishes: true" } else { "{}" };
            cluster.apply(&with(old, "spec", spec).to_string());
        }
        let (kubeconfig, file) = (cluster.kubeconfig(), config.path().to_str().unwrap());
        let flags =
            ["--config", file, "--kubeconfig", kubeconfig.to_str().unwrap(), "--discover", "--facts=namespaces"];
        let anteroom = Server::start(&flags);
        crate::live::apiserver::register(&cluster, &anteroom, Reach::Url);
        let site = Self { cluster, config, _anteroom: anteroom };
        eventually("the operator and the namespace are known", || {
            let too_large = labelled(Kind::RayCluster, 9, 1);
            site.create_as(KUBERAY, &too_large).succeeded && !site.create(&too_large).stderr.contains("not known")
        });
        site
    }

    fn create(&self, object: &Value) -> Outcome {
        self.create_as("alice", object)
    }

    fn create_as(&self, user: &str, object: &Value) -> Outcome {
        let args =
            ["--as", user, "--as-group=system:masters", "create", "--dry-run=server", "--validate=false", "-f", "-"];
        self.cluster.kubectl_with_input(&args, object.to_string())
    }

    /// Adds `value` at `field` of the stored object `old`.
    fn patch(&self, kind: Kind, field: &str, value: Value) -> Outcome {
        let path = format!("/{}", field.replace(['.', '['], "/").replace(']', ""));
        let patch = json!([{"op": "add", "path": path, "value": value}]).to_string();
        self.cluster.kubectl(&[
            "patch",
            "-n",
            "ml",
            kind.plural(),
            "old",
            "--dry-run=server",
            "--type=json",
            "-p",
            &patch,
        ])
    }

    /// The denials of a command, as `rule field`.
    fn denials_of(&self, command: &[&str], input: &str) -> Vec<String> {
        let (kubeconfig, mut anteroom) = (self.cluster.kubeconfig(), check::command());
        anteroom
            .args(command)
            .args(["-o", "json", "--config"])
            .arg(self.config.path())
            .arg("--kubeconfig")
            .arg(kubeconfig);
        check::summary(&check::run(&mut anteroom, input).json(), "deny")
    }
}

#[track_caller]
pub(super) fn assert_denied(outcome: Outcome, rule: &str, field: &str) {
    let refusal = outcome.failure();
    let is_it = |line: &str| line.contains(&format!(" {field}: ")) && line.ends_with(&format!("[{rule}]"));
    assert!(refusal.lines().any(|line| !line.starts_with("Warning") && is_it(line)), "{rule} {field}\n{refusal}");
}

#[test]
fn policies_hold_against_users_and_let_controllers_through() {
    let site = Site::start();
    for kind in KINDS {
        each_form_holds_at_its_boundary(&site, kind);
        an_old_violation_may_stay_or_shrink(&site, kind);
    }
    there_is_no_way_round(&site);
    controllers_pass(&site);

    let at_replicas = KINDS.map(|kind| format!("site/cap {}.replicas", workers(kind)));
    assert_eq!(site.denials_of(&["audit", "-n", "ml"], ""), at_replicas);
    for kind in KINDS {
        site.cluster.kubectl(&["delete", "-n", "ml", kind.plural(), "old", "--wait=false"]).success();
        site.patch(kind, "metadata.finalizers", json!([])).success();
    }
}

fn each_form_holds_at_its_boundary(site: &Site, kind: Kind) {
    let (within, container) = (labelled(kind, 2, 4), container(kind));
    site.create(&within).success();
    for (object, rule, field) in [
        (
            with(within.clone(), "metadata", "labels: {team: null, other: a}"),
            "site/labels",
            "metadata.labels".to_owned(),
        ),
        (with(within.clone(), &container, "image: example.com/a"), "site/images", format!("{container}.image")),
        (labelled(kind, 9, 1), "site/cap", format!("{}.replicas", workers(kind))),
        (labelled(kind, 1, 5), "site/per-pod", container.clone()),
    ] {
        assert_denied(site.create(&object), rule, &field);
        assert_eq!(site.denials_of(&["check", "--cluster", "-"], &object.to_string()), [format!("{rule} {field}")]);
    }
    site.create(&with(labelled(kind, 9, 1), "metadata", "namespace: default")).success();
}

fn an_old_violation_may_stay_or_shrink(site: &Site, kind: Kind) {
    let replicas = format!("{}.replicas", workers(kind));
    let kept = site.patch(kind, "metadata.labels.touched", json!("yes"));
    assert!(kept.succeeded && kept.stderr.contains("(as in the stored object)"), "{kept:?}");
    assert_denied(site.patch(kind, &replicas, json!(900)), "site/cap", &replicas);
    site.patch(kind, "spec.suspend", json!(true)).success();
    // JobSet itself allows no other number of Jobs.
    if kind != Kind::JobSet {
        site.patch(kind, &replicas, json!(3)).success();
    }
}

fn there_is_no_way_round(site: &Site) {
    let (kind, group) = (Kind::RayCluster, workers(Kind::RayCluster));
    let (too_large, replicas) = (labelled(kind, 9, 1), format!("{group}.replicas"));
    for disguise in [
        "metadata: {ownerReferences: [{apiVersion: ray.io/v1, kind: RayJob, name: a, uid: '1', controller: true}]}",
        "metadata: {annotations: {anteroom.dev/ignore: site/cap}}",
        "spec: {managedBy: kueue.x-k8s.io/multikueue}",
    ] {
        assert_denied(site.create(&with(too_large.clone(), "", disguise)), "site/cap", &replicas);
    }
    for impostor in [IMPOSTOR, KUEUE_IMPOSTOR] {
        assert_denied(site.create_as(impostor, &too_large), "site/cap", &replicas);
    }

    let mut padded = too_large.clone();
    padded["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]["args"] = json!(vec![""; 250_000]);
    assert_denied(site.create(&padded), "site/cap", "spec");

    let autoscaled = with(labelled(kind, 1, 1), "spec", "enableInTreeAutoscaling: true");
    assert_denied(
        site.create(&with(autoscaled, group, "maxReplicas: null")),
        "site/cap",
        &format!("{group}.maxReplicas"),
    );
}

fn controllers_pass(site: &Site) {
    let kind = Kind::RayCluster;
    site.create_as(KUBERAY, &sized(kind, 9, 5)).success();
    site.create_as(KUEUE, &sized(Kind::JobSet, 9, 5)).success();
    assert_denied(site.create_as(KUBERAY, &healthy(Kind::JobSet)), "site/labels", "metadata.labels");

    // The autoscaler writes under an account of its cluster's own, which no site can list.
    let autoscaled = with(named(labelled(kind, 1, 5), "autoscaled"), "spec", "enableInTreeAutoscaling: true");
    let as_kuberay = ["--as", KUBERAY, "--as-group=system:masters", "create", "-f", "-"];
    site.cluster.kubectl_with_input(&as_kuberay, autoscaled.to_string()).success();
    let patch = json!([{"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": 20}]).to_string();
    site.cluster.kubectl(&["patch", "-n", "ml", "raycluster", "autoscaled", "--type=json", "-p", &patch]).success();
    site.cluster.kubectl(&["delete", "-n", "ml", "raycluster", "autoscaled"]).success();
}
