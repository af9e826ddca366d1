//! What `anteroom why` costs on a real API server. Linux only. `docs/measurements.md` has the benchmark's command.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anteroom::model::Kind;
use futures::{StreamExt, stream};
use kube::Client;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use crate::support::apiserver::{ApiServer, Options};
use crate::support::scene::{Scene, crash_loop};
use crate::support::server::{binary, memory_mib};

const NAMESPACES: usize = 5;
const EVENTS_PER_POD: usize = 5;

/// Creates `object` with its status, and returns its uid.
async fn create(client: &Client, mut object: Value) -> String {
    let api_version = object["apiVersion"].as_str().unwrap().to_owned();
    let (group, version) = api_version.split_once('/').unwrap_or(("", &api_version));
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, object["kind"].as_str().unwrap()));
    let api: Api<DynamicObject> = match object["metadata"]["namespace"].as_str() {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    };
    object["metadata"]["uid"].take();
    let status = object["status"].take();
    let created = api.create(&PostParams::default(), &serde_json::from_value(object).unwrap()).await.unwrap().metadata;
    if !status.is_null() {
        let patch = Patch::Merge(json!({"status": status}));
        api.patch_status(created.name.as_ref().unwrap(), &PatchParams::default(), &patch).await.unwrap();
    }
    created.uid.unwrap()
}

/// Creates a JobSet of one Job whose Pods all crash in a loop, or are all healthy.
async fn create_job_set(client: &Client, namespace: &str, name: &str, pods: usize, is_healthy: bool) {
    let mut scene = Scene::of(Kind::JobSet);
    if !is_healthy {
        scene = scene.container(0, "Running", crash_loop(1, "Error"));
    }
    let mut own = |object: &str, owner: Option<(&str, &str)>| {
        let text = scene.object(object).to_string().replace("\"train", &format!("\"{name}"));
        let mut object: Value = serde_json::from_str(&text).unwrap();
        object["metadata"]["namespace"] = namespace.into();
        if let Some((api_version, uid)) = owner {
            json_patch::merge(
                &mut object["metadata"]["ownerReferences"][0],
                &json!({"apiVersion": api_version, "uid": uid}),
            );
        }
        object
    };
    let size = json!({"parallelism": pods, "completions": pods});
    let mut set = own("JobSet/train", None);
    json_patch::merge(&mut set["spec"]["replicatedJobs"][0]["template"]["spec"], &size);
    let set = create(client, set).await;
    let mut job = own("Job/train-w-0", Some(("jobset.x-k8s.io/v1alpha2", &set)));
    json_patch::merge(&mut job["spec"], &size);
    let job = create(client, job).await;
    let mut pod = own("Pod/train-w-0-0-aaaaa", Some(("batch/v1", &job)));
    // A real training Pod has about this many variables.
    let variable = |index| json!({"name": format!("SETTING_NUMBER_{index}"), "value": "x".repeat(40)});
    pod["spec"]["containers"][0]["env"] = (0..30).map(variable).collect();
    let each = |index| create_pod(client, pod.clone(), format!("{name}-w-0-{index}-aaaaa"));
    stream::iter(0..pods).for_each_concurrent(8, each).await;
}

async fn create_pod(client: &Client, mut pod: Value, name: String) {
    pod["metadata"]["name"] = name.as_str().into();
    let namespace = pod["metadata"]["namespace"].clone();
    create(client, pod).await;
    for index in 0..EVENTS_PER_POD {
        let event = json!({"apiVersion": "v1", "kind": "Event",
            "metadata": {"namespace": namespace, "name": format!("{name}.{index}")},
            "involvedObject": {"kind": "Pod", "namespace": namespace, "name": name},
            "type": "Warning", "reason": "BackOff", "message": format!("a container of {name} restarts")});
        create(client, event).await;
    }
}

/// One run of `why`.
struct Run {
    time: Duration,
    peak_mib: f64,
    /// Without those for logs.
    requests: usize,
    logs: usize,
    answers: Vec<Value>,
}

fn run(cluster: &ApiServer, argument: &str) -> Run {
    let output = tempfile::NamedTempFile::new().unwrap();
    let earlier_requests = cluster.audit_events().len();
    let started = Instant::now();
    let mut command = Command::new(binary());
    command.args(["why", argument, "-o", "json", "--kubeconfig"]).arg(cluster.kubeconfig());
    let mut child = command.stdout(output.reopen().unwrap()).stderr(Stdio::null()).spawn().unwrap();
    let mut peak_mib: f64 = 0.0;
    while child.try_wait().unwrap().is_none() {
        peak_mib = peak_mib.max(memory_mib(child.id(), "VmHWM").unwrap_or_default());
        std::thread::sleep(Duration::from_millis(5));
    }
    let time = started.elapsed();

    // The API server logs a request just after it has answered.
    std::thread::sleep(Duration::from_millis(500));
    let mut requests = cluster.audit_events().split_off(earlier_requests);
    requests.retain(|request| request["user"]["username"] == "admin" && request["stage"] == "ResponseComplete");
    requests.retain(|request| request["verb"] == "get" || request["verb"] == "list");
    let logs = requests.iter().filter(|request| request["objectRef"]["subresource"] == "log").count();
    let mut json: Value = serde_json::from_slice(&std::fs::read(output.path()).unwrap()).unwrap();
    let answers = serde_json::from_value(json["workloads"].take()).unwrap();
    Run { time, peak_mib, requests: requests.len() - logs, logs, answers }
}

async fn start() -> (ApiServer, Client) {
    let cluster = ApiServer::start_with(&Options { audit_log: true, ..Options::default() });
    cluster.install_crds();
    let client = cluster.client().await;
    for index in 0..NAMESPACES {
        let metadata = json!({"name": format!("team-{index}")});
        create(&client, json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})).await;
    }
    (cluster, client)
}

/// JobSets of two Pods, of which one in five crashes.
async fn create_small_job_sets(client: &Client, count: usize) {
    let each = |index: usize| async move {
        let namespace = format!("team-{}", index % NAMESPACES);
        create_job_set(client, &namespace, &format!("set{index}"), 2, !index.is_multiple_of(5)).await;
    };
    stream::iter(0..count).for_each_concurrent(8, each).await;
}

#[tokio::test]
async fn more_pods_cost_no_more_requests_and_at_most_ten_logs() {
    let (cluster, client) = start().await;
    create_small_job_sets(&client, 5).await;
    let few = run(&cluster, "-A");
    assert_eq!((few.answers.len(), few.logs), (1, 2));

    create_job_set(&client, "default", "big", 25, false).await;
    let many = run(&cluster, "-A");
    assert_eq!((many.answers.len(), many.requests, many.logs), (2, few.requests, 2 + 10));
    let first = &many.answers[0];
    assert_eq!((&first["causes"][0]["rule"], &first["holds"]["nvidia.com/gpu"]), (&json!("why/crashed"), &json!("25")));
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn benchmark() {
    let (cluster, client) = start().await;
    let measure = |what: &str, argument: &str, expected_answers: usize| {
        let mut runs: Vec<_> = (0..5).map(|_| run(&cluster, argument)).collect();
        runs.sort_by_key(|run| run.time);
        let peak = runs.iter().map(|run| run.peak_mib).fold(0.0, f64::max);
        let Run { time, requests, logs, answers, .. } = &runs[2];
        assert_eq!(answers.len(), expected_answers);
        let range = format!("{:.2?} to {:.2?}", runs[0].time, runs[4].time);
        println!("{what}: median {time:.2?} ({range}), peak {peak:.0} MiB, {requests} requests and {logs} logs");
    };
    create_small_job_sets(&client, 1_000).await;
    measure("-A over 1,000 workloads with 2,000 Pods and 10,000 Events", "-A", 200);
    create_job_set(&client, "default", "big", 2_000, false).await;
    measure("one workload with 2,000 Pods and 10,000 Events", "jobset/big", 1);
}
