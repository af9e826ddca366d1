//! How Kubeflow Trainer 2.3 makes a JobSet from a runtime and a TrainJob.
//!
//! The TrainJob is not known. What it may supply is not missed; what the runtime has wrong is wrong.

use serde_json::{Value, json};

use super::Allowance;
use crate::manifest::Manifest;
use crate::model::view::path::Step;
use crate::model::{FieldPath, Kind};
use crate::rules::Finding;
use crate::yaml::Node;

/// On a Job template, it says which part of a TrainJob the Job takes its settings from.
const STEP_LABEL: &str = "trainer.kubeflow.org/trainjob-ancestor-step";
const TRAINER_STEP: &str = "trainer";
/// The name of the container that trains, and by convention of its replicated job.
const NODE: &str = "node";

/// By `mlPolicy`.
const ADDED_VOLUMES: [(&str, &[&str]); 2] = [
    ("mpi", &["mpi-ssh-auth", "mpi-hostfile"]),
    ("flux", &["flux-install", "flux-curve", "spack-install", "shared-memory"]),
];
const DEPEND_ON_NODE_COUNT: [&str; 3] =
    ["jobset/coordinator-pod-index", "job/success-policy-indexes", "job/max-failed-indexes"];
const MENDED_BY_PATCH: [&str; 2] = ["pod/mount-volume", "jobset/claim-unmounted"];

pub(super) fn complete(template: &mut Value, runtime: &Node) {
    let Some(fields) = template.as_object_mut() else { return };
    fields.insert("apiVersion".to_owned(), Kind::JobSet.api_version().into());
    fields.insert("kind".to_owned(), Kind::JobSet.name().into());
    let metadata = fields.entry("metadata").or_insert(Value::Null);
    if metadata.is_null() {
        *metadata = json!({});
    }
    if let Some(metadata) = metadata.as_object_mut() {
        // The JobSet is named and placed like its TrainJob.
        metadata.retain(|key, _| key != "name" && key != "namespace");
        metadata.insert("generateName".to_owned(), "job-".into());
    }

    let nodes =
        ml_policy(runtime).map(|policy| policy.get("numNodes").and_then(|it| it.to_value().as_u64()).unwrap_or(1));
    for job in items(template, "/spec/replicatedJobs") {
        let is_trainer = job["template"]["metadata"]["labels"][STEP_LABEL] == TRAINER_STEP;
        if let Some(spec) = job.pointer_mut("/template/spec").filter(|spec| spec.is_object()) {
            let count =
                nodes.filter(|_| is_trainer).map(Value::from).or_else(|| spec["parallelism"].as_i64().map(Value::from));
            for key in ["parallelism", "completions"] {
                // A value of the wrong type stays, since the runtime itself is refused for it.
                if spec[key].is_null() || spec[key].is_i64() {
                    spec[key] = count.clone().unwrap_or(1.into());
                }
            }
        }
        for list in ["/template/spec/template/spec/containers", "/template/spec/template/spec/initContainers"] {
            // Trainer and the TrainJob add variables. To the rules, a source that cannot be read says just that.
            for container in items(job, list).filter_map(Value::as_object_mut) {
                container.entry("envFrom").or_insert(json!([{"configMapRef": {"name": "trainjob", "optional": true}}]));
            }
        }
    }
}

pub(super) fn allowance(finding: &Finding, manifest: &Manifest<'_>, runtime: &Node) -> Allowance {
    let steps = &finding.field.0[..];
    let at = |steps: &[Step]| {
        let reached = manifest.reach(&FieldPath(steps.to_vec()));
        (reached.depth == steps.len()).then_some(reached.node)
    };
    let job = steps.get(..3).and_then(at);
    let step = job.and_then(|job| job.get("template")?.get("metadata")?.get("labels")?.get(STEP_LABEL)?.as_str());
    let is_trainer = step == Some(TRAINER_STEP);
    let is_node = |node: Option<&Node>| node.and_then(|node| node.get("name")?.as_str()) == Some(NODE);
    let is_added_volume = || {
        let name = at(steps).and_then(Node::as_str).unwrap_or_default();
        let has_policy = |key| ml_policy(runtime).is_some_and(|policy| policy.get(key).is_some());
        ADDED_VOLUMES.iter().any(|(policy, volumes)| has_policy(*policy) && volumes.contains(&name))
    };
    match finding.rule.id {
        "pod/image-required" if is_trainer && is_node(steps.split_last().and_then(|(_, up)| at(up))) => {
            Allowance::Ignore
        }
        "pod/mount-volume" if is_added_volume() => Allowance::Ignore,
        // The TrainJob gives these Pods their number, command and resources.
        _ if finding.rule.family() == "train" && (is_trainer || is_node(job)) => Allowance::Ignore,
        id if DEPEND_ON_NODE_COUNT.contains(&id) => Allowance::OnlyWarn(", unless the TrainJob asks for more nodes"),
        id if MENDED_BY_PATCH.contains(&id) || finding.rule.family() == "site" => {
            Allowance::OnlyWarn(", unless the TrainJob changes that")
        }
        _ => Allowance::None,
    }
}

fn ml_policy(runtime: &Node) -> Option<&Node> {
    runtime.get("spec")?.get("mlPolicy")
}

fn items<'v>(value: &'v mut Value, pointer: &str) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    value.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten()
}
