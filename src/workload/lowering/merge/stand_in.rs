//! Placeholders for the half of a merge that is not known: the runtime of a TrainJob, or the TrainJob of a runtime.

use std::collections::HashSet;

use serde_json::json;

use super::STAND_IN_NAME;
use super::jobs::{self, container_mut, pod_mut, step_of};
use crate::model::document::{Draft, Source};
use crate::model::kinds::TrainJobSpec;
use crate::workload::trainer::{NODE, STEP_LABEL, Step};

/// The smallest runtime template to which all of the TrainJob's blocks apply.
pub(super) fn runtime_template<'a>(job: TrainJobSpec<'a>) -> Draft<'a> {
    let initializers = Step::INITIALIZERS.into_iter().filter(|step| step.initializer(job).is_some());
    let mut jobs = Vec::new();
    for step in initializers.chain([Step::Trainer]) {
        let pod = json!({"spec": {"containers": [{"name": step.container()}]}});
        let template = json!({"metadata": {"labels": {STEP_LABEL: step.label()}}, "spec": {"template": pod}});
        jobs.push(json!({"name": step.container(), "template": template}));
    }
    Draft::from_json(json!({"spec": {"replicatedJobs": jobs}}), Source::Placeholder)
}

/// Adds placeholders for the volumes and limits that the TrainJob's values need to be valid, since the unknown runtime
/// may provide them.
pub(super) fn assume_runtime_completes(jobset: &mut Draft<'_>) {
    for job in jobset.entry_at(&["spec", "replicatedJobs"]).items() {
        let pod = pod_mut(job);
        let mut mounted = Vec::new();
        for list in ["initContainers", "containers"] {
            for container in pod.get_mut(&[list]).map(Draft::children_mut).unwrap_or_default() {
                assume_device_limits(container);
                for mount in container.get_mut(&["volumeMounts"]).map(Draft::children_mut).unwrap_or_default() {
                    mounted.push(jobs::name(mount).to_owned());
                    // Whether `mountPropagation` is valid depends on the runtime's security context.
                    mount.entry("mountPropagation").source = Source::Placeholder;
                }
            }
        }

        let volumes = pod.entry("volumes").items();
        let mut names: HashSet<String> = volumes.iter().map(|volume| jobs::name(volume).to_owned()).collect();
        for name in mounted {
            if names.insert(name.clone()) {
                volumes.push(Draft::from_json(json!({"name": name}), Source::Placeholder));
            }
        }
    }
}

/// Adds a placeholder limit for each request of a device or of huge pages, since Kubernetes requires an equal limit.
fn assume_device_limits(container: &mut Draft<'_>) {
    let Some(resources) = container.get_mut(&["resources"]) else { return };
    let mut needed = resources.get(&["requests"]).map(Draft::children).unwrap_or_default().to_vec();
    let limits = resources.entry("limits").fields();
    let limited: HashSet<&str> = limits.iter().map(Draft::key).collect();
    let needs_limit = |name: &str| name.contains('/') || name.starts_with("hugepages-");
    needed.retain(|request| needs_limit(request.key()) && !limited.contains(request.key()));
    for mut limit in needed {
        limit.source = Source::Placeholder;
        limits.push(limit);
    }
}

/// Stands in for what a TrainJob brings to a runtime: a name, and the trainer's image.
pub(super) fn assume_job_completes(jobset: &mut Draft<'_>) {
    jobset.entry("metadata").set("name", Draft::text(STAND_IN_NAME, Source::Placeholder));
    for job in jobset.get_mut(&["spec", "replicatedJobs"]).map(Draft::children_mut).unwrap_or_default() {
        if step_of(job) == Some(Step::Trainer)
            && let Some(container) = container_mut(job, NODE)
            && container.text_at(&["image"]).is_empty()
        {
            container.set("image", Draft::null(Source::Placeholder));
        }
    }
}
