//! TrainJobs, their runtimes and Trainer itself, as the webhook learns of them.

use anteroom::cluster::knowledge::{Source, discovery};
use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::{Value, json};

use crate::live::apiserver::register;
use crate::live::facts::fixtures::{account, serve, wait_for_state};
use crate::support::apiserver::{ApiServer, Options, Outcome, Reach, eventually};
use crate::support::check;
use crate::support::server::Server;
use crate::support::sized::{sized, with};

const TRAINER: &str = "system:serviceaccount:kubeflow-system:default";
const RUNTIME_CONTAINER: &str = "spec.template.spec.replicatedJobs[0].template.spec.template.spec.containers[0]";
const SOURCES: [Source; 2] = [Source::ClusterTrainingRuntimes, Source::TrainingRuntimes];

/// A server under the account `webhook`, with no more rights than its flags need.
fn serve_with(cluster: &ApiServer, config: &tempfile::NamedTempFile) -> Server {
    let permissions = [SOURCES.map(Source::permissions).concat(), discovery::permissions()].concat();
    let facts = "--facts=cluster-training-runtimes,training-runtimes";
    let flags = ["--discover", facts, "--config", config.path().to_str().unwrap()];
    serve(&account(cluster, "webhook", &permissions), &flags)
}

fn runtime(container: &str) -> String {
    let mut runtime = with(healthy(Kind::ClusterTrainingRuntime), RUNTIME_CONTAINER, container);
    runtime["metadata"] = json!({"name": "torch"});
    runtime.to_string()
}

fn install_trainer(cluster: &ApiServer, tag: &str) {
    let labels = json!({"app.kubernetes.io/name": "trainer"});
    let image = format!("example.com/kubeflow/trainer/trainer-controller-manager:{tag}");
    let template =
        json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "manager", "image": image}]}});
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "trainer", "namespace": "kubeflow-system"},
        "spec": {"selector": {"matchLabels": labels}, "template": template}});
    cluster.apply(&deployment.to_string());
}

fn dry_run(cluster: &ApiServer, user: &str, object: &Value) -> Outcome {
    let args = ["--as", user, "--as-group=system:masters", "create", "--dry-run=server", "--validate=false", "-f", "-"];
    cluster.kubectl_with_input(&args, object.to_string())
}

fn says(outcome: &Outcome, rule: &str, field: &str) -> bool {
    outcome.stderr.lines().any(|line| line.contains(&format!(" {field}: ")) && line.ends_with(&format!("[{rule}]")))
}

#[test]
fn findings_follow_the_runtime_and_trainers_own_jobsets_pass() {
    let cluster = ApiServer::start_with(&Options { audit_log: true, ..Options::default() });
    cluster.install_crds();
    for namespace in ["ml", "kubeflow-system"] {
        cluster.kubectl(&["create", "namespace", namespace]).success();
    }
    cluster.grant_operator_rights("kubeflow-system", "default");
    install_trainer(&cluster, "v2.3.0");
    let config = check::file("policies: [{id: site/cap, maxTotal: {nvidia.com/gpu: 8}}]");
    let anteroom = serve_with(&cluster, &config);
    register(&cluster, &anteroom, Reach::Service);
    let job = healthy(Kind::TrainJob);
    let create = |object: &Value| dry_run(&cluster, "alice", object);

    eventually("the runtime is missed", || says(&create(&job), "trainjob/runtime-missing", "spec.runtimeRef.name"));
    cluster.apply(&runtime("{}"));
    eventually("the runtime is known", || create(&job).stderr.is_empty());
    cluster.apply(&runtime("resources: {limits: {nvidia.com/gpu: 4}}"));
    let per_node = "spec.trainer.resourcesPerNode";
    eventually("the edit is known", || says(&create(&job), "trainjob/process-count", per_node));

    let refusal = create(&with(job.clone(), "spec.trainer", "numNodes: 3"));
    assert!(!refusal.succeeded && says(&refusal, "site/cap", "spec.trainer.numNodes"), "{refusal:?}");
    let owner = "ownerReferences: [{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, name: train, uid: '1', \
                 controller: true}]";
    let child = with(sized(Kind::JobSet, 9, 1), "metadata", owner);
    eventually("Trainer is known", || dry_run(&cluster, TRAINER, &child).succeeded);
    for (user, object, field) in [
        ("alice", &child, "spec.replicatedJobs[1].replicas"),
        (TRAINER, &sized(Kind::RayCluster, 9, 1), "spec.workerGroupSpecs[0].replicas"),
    ] {
        let refusal = dry_run(&cluster, user, object);
        assert!(!refusal.succeeded && says(&refusal, "site/cap", field), "{refusal:?}");
    }

    let reserved = with(job, "spec.trainer", "env: [{name: PET_NNODES, value: '1'}]");
    let refusal = create(&reserved);
    let is_found = |outcome: &Outcome| says(outcome, "trainjob/reserved-variable", "spec.trainer.env[0].name");
    assert!(!refusal.succeeded && is_found(&refusal), "{refusal:?}");
    install_trainer(&cluster, "v2.4.0");
    eventually("another release only warns", || {
        let outcome = create(&reserved);
        outcome.succeeded && is_found(&outcome)
    });

    let mut reads = cluster.audit_events();
    reads.retain(|event| event["user"]["username"] == "system:serviceaccount:default:webhook");
    reads.retain(|event| event["objectRef"]["apiGroup"] == "trainer.kubeflow.org" && event["verb"] != "watch");
    assert_eq!(reads.len(), SOURCES.len(), "each runtime kind is listed once, and no review reads one: {reads:?}");
}

#[test]
fn without_trainers_crds_nothing_is_logged_as_wrong() {
    let cluster = ApiServer::start();
    let config = check::file("");
    let anteroom = serve_with(&cluster, &config);
    for source in SOURCES {
        wait_for_state(&anteroom, &source.to_string(), "absent");
    }
    eventually("discovery has ended", || anteroom.log().contains("of JobSet may only warn"));
    let log = anteroom.log().to_lowercase();
    let complaints: Vec<_> = log.lines().filter(|line| line.contains("train") && !line.contains(r#""info""#)).collect();
    assert_eq!(complaints, [""; 0]);
}
