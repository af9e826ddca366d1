//! Workloads of each kind with a given number of Pods and GPUs.

use anteroom::model::Kind;
use anteroom::rules::example::{healthy, merge_at};
use serde_json::Value;

/// The kinds that hold their own Pod templates, as a TrainJob does not.
pub const KINDS: [Kind; 5] = [Kind::RayCluster, Kind::RayJob, Kind::RayService, Kind::RayCronJob, Kind::JobSet];

/// The entry of the group `workers`.
pub fn workers(kind: Kind) -> &'static str {
    match kind {
        Kind::RayCluster => "spec.workerGroupSpecs[0]",
        Kind::RayJob => "spec.rayClusterSpec.workerGroupSpecs[0]",
        Kind::RayService => "spec.rayClusterConfig.workerGroupSpecs[0]",
        Kind::RayCronJob => "spec.jobTemplate.rayClusterSpec.workerGroupSpecs[0]",
        Kind::JobSet => "spec.replicatedJobs[1]",
        Kind::TrainJob | Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => panic!("{kind} is not among KINDS"),
    }
}

pub fn container(kind: Kind) -> String {
    let job = if kind == Kind::JobSet { ".template.spec" } else { "" };
    format!("{}{job}.template.spec.containers[0]", workers(kind))
}

pub fn with(mut object: Value, path: &str, fragment: &str) -> Value {
    merge_at(&mut object, path, fragment);
    object
}

/// A workload with `pods` workers of `gpus` each.
pub fn sized(kind: Kind, pods: u32, gpus: u32) -> Value {
    let count = match kind {
        Kind::JobSet => format!("{{replicas: {pods}, template: {{spec: {{parallelism: 1, completions: 1}}}}}}"),
        _ => format!("{{replicas: {pods}, maxReplicas: 1000}}"),
    };
    let object = with(healthy(kind), workers(kind), &count);
    with(object, &container(kind), &format!("resources: {{limits: {{nvidia.com/gpu: {gpus}}}}}"))
}
