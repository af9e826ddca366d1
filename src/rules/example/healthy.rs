//! A small object of each kind with nothing wrong, which examples and the self-probe start from.

use serde_json::{Value, json};

use crate::model::Kind;
use crate::workload::trainer::{NODE, STEP_LABEL, Step};

pub fn healthy(kind: Kind) -> Value {
    let spec = match kind {
        Kind::RayCluster => cluster_spec(),
        Kind::RayJob => ray_job_spec(),
        Kind::RayService => json!({
            "serveConfigV2": "applications:\n  - name: app\n    import_path: app:app\n",
            "rayClusterConfig": cluster_spec(),
        }),
        Kind::RayCronJob => json!({"schedule": "0 3 * * *", "jobTemplate": ray_job_spec()}),
        Kind::JobSet => json!({"replicatedJobs": [replicated_job("driver", 1), replicated_job("workers", 2)]}),
        Kind::TrainJob => json!({
            "runtimeRef": {"name": "torch"},
            "trainer": {
                "numNodes": 2,
                "image": "example.com/train:1",
                "command": ["torchrun", "train.py"],
                "resourcesPerNode": {"limits": {"cpu": "2", "memory": "8Gi"}},
            },
        }),
        Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => runtime_spec(),
    };
    json!({
        "apiVersion": kind.api_version(),
        "kind": kind.name(),
        "metadata": {"name": "train", "namespace": "ml"},
        "spec": spec,
    })
}

fn runtime_spec() -> Value {
    let pod = json!({"spec": {"containers": [container(NODE, "example.com/train:1")]}});
    let job = json!({"metadata": {"labels": {STEP_LABEL: Step::Trainer.label()}}, "spec": {"template": pod}});
    json!({
        "mlPolicy": {"numNodes": 1, "torch": {}},
        "template": {"spec": {"replicatedJobs": [{"name": NODE, "template": job}]}},
    })
}

fn ray_job_spec() -> Value {
    json!({"entrypoint": "python train.py", "rayClusterSpec": cluster_spec()})
}

fn cluster_spec() -> Value {
    let template = |name| json!({"spec": {"containers": [container(name, "rayproject/ray:2.56.0")]}});
    json!({
        "rayVersion": "2.56.0",
        "headGroupSpec": {"rayStartParams": {}, "template": template("ray-head")},
        "workerGroupSpecs": [{
            "groupName": "workers",
            "replicas": 1,
            "minReplicas": 0,
            "maxReplicas": 4,
            "rayStartParams": {},
            "template": template("ray-worker"),
        }],
    })
}

fn replicated_job(name: &str, pods: u32) -> Value {
    let pod = json!({"spec": {"containers": [container("main", "example.com/train:1")]}});
    json!({"name": name, "replicas": 1, "template": {"spec": {"parallelism": pods, "completions": pods, "template": pod}}})
}

fn container(name: &str, image: &str) -> Value {
    json!({"name": name, "image": image, "resources": {"limits": {"cpu": "2", "memory": "8Gi"}}})
}
