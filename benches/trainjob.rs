//! What the review of a TrainJob costs beside that of the JobSet which it becomes, and what 500 runtimes take.
//!
//! A JobSet passes through both webhooks, and a TrainJob only through the validating one.

use std::hint::black_box;
use std::time::Duration;

use anteroom::admission::{self, Route, probe};
use anteroom::cluster::knowledge::Snapshot;
use anteroom::engine::Engine;
use anteroom::facts::Facts;
use anteroom::model::Kind;
use criterion::{Criterion, criterion_group, criterion_main};
use serde_json::{Value, json};

const RUNTIMES: usize = 500;

fn resources() -> Value {
    let amounts = json!({"cpu": "16", "memory": "64Gi", "nvidia.com/gpu": "4"});
    json!({"requests": amounts, "limits": amounts})
}

/// The spec of a JobSet whose one replicated job trains in `container`.
fn jobset_spec(mut container: Value, pods: u32) -> Value {
    container["name"] = "node".into();
    container["image"] = "pytorch/pytorch:2.7.1-cuda12.8-cudnn9-runtime".into();
    container["resources"] = resources();
    container["volumeMounts"] = json!([{"name": "shm", "mountPath": "/dev/shm"}]);
    let pod = json!({"containers": [container], "volumes": [{"name": "shm", "emptyDir": {"medium": "Memory"}}]});
    let job = json!({
        "metadata": {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}},
        "spec": {"parallelism": pods, "completions": pods, "template": {"spec": pod}},
    });
    json!({"replicatedJobs": [{"name": "node", "groupName": "default", "replicas": 1, "template": job}]})
}

fn object(kind: Kind, name: &str, spec: Value) -> Value {
    json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": {"name": name, "namespace": "ml"}, "spec": spec})
}

fn facts() -> Facts {
    let mut snapshot = Snapshot::default();
    for index in 0..RUNTIMES {
        let spec = json!({"mlPolicy": {"numNodes": 1, "torch": {}}, "template": {"spec": jobset_spec(json!({}), 1)}});
        snapshot.add(object(Kind::ClusterTrainingRuntime, &format!("torch-{index}"), spec), "ml").expect("a runtime");
    }
    snapshot.into_facts()
}

fn train_job() -> Value {
    let trainer = json!({
        "numNodes": 4,
        "command": ["torchrun", "train.py"],
        "env": [{"name": "EPOCHS", "value": "3"}],
        "resourcesPerNode": resources(),
    });
    object(Kind::TrainJob, "train", json!({"runtimeRef": {"name": "torch-250"}, "trainer": trainer}))
}

/// What Trainer builds from [`train_job`].
fn jobset() -> Value {
    let index = json!({"fieldRef": {"fieldPath": "metadata.annotations['batch.kubernetes.io/job-completion-index']"}});
    let container = json!({
        "command": ["torchrun", "train.py"],
        "ports": [{"containerPort": 29500}],
        "env": [
            {"name": "EPOCHS", "value": "3"},
            {"name": "PET_NNODES", "value": "4"},
            {"name": "PET_NPROC_PER_NODE", "value": "auto"},
            {"name": "PET_NODE_RANK", "valueFrom": index},
            {"name": "PET_MASTER_ADDR", "value": "train-node-0-0.train"},
            {"name": "PET_MASTER_PORT", "value": "29500"},
        ],
    });
    object(Kind::JobSet, "train", jobset_spec(container, 4))
}

fn review(criterion: &mut Criterion) {
    let mut engine = Engine::default();
    let memory = allocation_counter::measure(|| engine.facts = facts().into());
    println!("{RUNTIMES} runtimes hold {} KiB", memory.bytes_current >> 10);

    for (kind, object) in [(Kind::TrainJob, train_job()), (Kind::JobSet, jobset())] {
        let body = probe::review("1", &object, None).to_string().into_bytes();
        let routes: Vec<_> = Route::all().filter(|route| route.kind == kind).collect();
        let answer = |route| admission::answer(&engine, route, black_box(&body)).expect("a review");
        for &route in &routes {
            let reply: Value = serde_json::from_slice(&answer(route).body).expect("JSON");
            assert!(reply["response"]["allowed"] == true && reply["response"]["warnings"].is_null(), "{reply}");
            criterion
                .bench_function(&format!("{kind}/{}", route.phase.name()), |bencher| bencher.iter(|| answer(route)));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1)).nresamples(2_000);
    targets = review
}
criterion_main!(benches);
