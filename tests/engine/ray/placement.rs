//! What can never be placed, with its sums, and the healthy forms that look like it.

use anteroom::model::Kind::{RayJob, RayService};

use crate::engine::ray::settings::{CONFIG, holding};
use crate::engine::ray::{Case, a};

const CLUSTER: &str = "spec.rayClusterConfig";
const WORKERS: &str = "spec.rayClusterConfig.workerGroupSpecs[0]";
const GPU: &str = "nvidia.com/gpu: 1";

const NEURON: &str = "aws.amazon.com/neuron: 1";

/// A head of 2 CPUs, and `replicas` workers of 2 CPUs and `devices`.
fn serving(application: &str, replicas: u32, devices: &str) -> Case {
    holding(a(RayService), CONFIG, &format!("applications: [{{{application}}}]"))
        .with(WORKERS, &format!("replicas: {replicas}"))
        .with(&format!("{WORKERS}.template.spec.containers[0]"), &format!("resources: {{limits: {{{devices}}}}}"))
}

fn deploying(options: &str, replicas: u32, devices: &str) -> Case {
    serving(&format!("import_path: a.b, deployments: [{{name: A, {options}}}]"), replicas, devices)
}

fn autoscaled(case: Case) -> Case {
    case.with(CLUSTER, "enableInTreeAutoscaling: true")
}

#[track_caller]
fn lacks(case: Case, sums: &str) {
    case.clone().gets("warn rayservice/placement", CONFIG);
    let message = &case.findings()[0].message;
    assert!(message.contains(sums), "{message}");
}

#[test]
fn nvidias_runtime_may_show_gpus_that_no_limit_names() {
    let unlimited = || deploying("ray_actor_options: {num_gpus: 1}", 1, "cpu: 2");
    lacks(unlimited(), "0 GPU");
    unlimited().with(WORKERS, "template: {spec: {runtimeClassName: nvidia}}").passes();
}

#[test]
fn a_replica_must_fit_one_pod_that_can_exist() {
    let gpus = |count| format!("ray_actor_options: {{num_gpus: {count}}}");
    lacks(deploying(&gpus(2), 4, GPU), "needs 1 CPU and 2 GPU in one Pod, and no Pod has more than 1 GPU");
    lacks(deploying(&gpus(1), 0, GPU), "\"workers\", can have no Pod");
    autoscaled(deploying(&gpus(1), 0, GPU)).passes();

    let slice = "nvidia.com/mig-1g.5gb: 1";
    deploying(&gpus(1), 1, slice).passes();
    lacks(autoscaled(deploying(&gpus(1), 0, slice)), "the autoscaler cannot see");
}

#[test]
fn what_ray_detects_or_the_code_asks_for_is_unknown() {
    let typed = "ray_actor_options: {num_gpus: 1, accelerator_type: L4}";
    deploying(typed, 1, GPU).passes();
    lacks(autoscaled(deploying(typed, 0, GPU)), "the autoscaler cannot see");
    deploying("ray_actor_options: {resources: {neuron_cores: 2}}", 1, NEURON).passes();
    deploying("num_replicas: 100", 1, GPU).passes();
}

#[test]
fn the_fewest_replicas_must_fit_the_largest_cluster() {
    let bounds = |min| {
        format!("ray_actor_options: {{num_gpus: 1}}, autoscaling_config: {{min_replicas: {min}, max_replicas: 9}}")
    };
    autoscaled(deploying(&bounds(4), 1, GPU)).passes();
    lacks(
        autoscaled(deploying(&bounds(5), 1, GPU)),
        "needs 5 GPU in total, and the Pods that can run it have at most 4 GPU",
    );
    lacks(deploying("num_replicas: 3, ray_actor_options: {num_gpus: 0.6}", 2, GPU), "has room for 2");
    lacks(deploying("num_replicas: 3, max_replicas_per_node: 1", 1, GPU), "3 replicas, at most 1 in each Pod");

    let both = "[{name: A, ray_actor_options: {num_gpus: 1}}, {name: B, ray_actor_options: {num_gpus: 1}}]";
    lacks(serving(&format!("import_path: a.b, deployments: {both}"), 1, GPU), "needs 2 GPU in total");
    serving(&format!("import_path: a.b, deployments: {both}"), 2, GPU).passes();
}

#[test]
fn bundles_follow_their_strategy() {
    let bundles = |strategy| {
        format!("placement_group_bundles: [{{CPU: 1, GPU: 1}}, {{GPU: 1}}], placement_group_strategy: {strategy}")
    };
    deploying(&bundles("PACK"), 2, GPU).passes();
    lacks(deploying(&bundles("STRICT_PACK"), 2, GPU), "needs 1 CPU and 2 GPU in one Pod");
    deploying(&bundles("STRICT_SPREAD"), 1, GPU).with(WORKERS, "numOfHosts: 2").passes();
    lacks(deploying(&bundles("STRICT_SPREAD"), 1, "nvidia.com/gpu: 2"), "a Pod for each of 2 bundles, and at most 1");
}

#[test]
fn a_model_takes_a_gpu_for_each_worker_across_pods() {
    let model =
        "model_loading_config: {model_id: a}, engine_kwargs: {tensor_parallel_size: 2, pipeline_parallel_size: 2}";
    let builder = format!("import_path: 'ray.serve.llm:build_openai_app', args: {{llm_configs: [{{{model}}}]}}");
    serving(&builder, 4, GPU).passes();
    lacks(serving(&builder, 3, GPU), "needs 4 GPU in total, and the Pods that can run it have at most 3 GPU");
}

#[test]
fn an_entrypoint_is_reported_at_the_resource_that_is_short() {
    let asking = |more: &str| a(RayJob).with("spec", &format!("{{entrypointNumCpus: 1, {more}}}"));
    asking("entrypointNumGpus: 1").gets("warn rayjob/placement", "entrypointNumGpus");
    let disk = asking(r#"entrypointResources: '{"disk": 1}'"#);
    disk.clone().gets("warn rayjob/placement", "entrypointResources");
    disk.clone().with("spec.rayClusterSpec.workerGroupSpecs[0]", "resources: {disk: '2'}").passes();
    disk.with("spec", "{rayClusterSpec: null, clusterSelector: {ray.io/cluster: shared}}").passes();
}

#[test]
fn a_label_selector_must_match_a_group() {
    let selecting =
        |actor: &str| deploying(&format!("ray_actor_options: {{{actor}}}"), 1, GPU).with(WORKERS, "labels: {zone: a}");
    for selector in ["zone: a", "zone: 'in(b, a)'", "disk: '!slow'", "ray.io/accelerator-type: L4"] {
        selecting(&format!("label_selector: {{{selector}}}")).passes();
    }
    lacks(selecting("label_selector: {zone: 'in(b,c)'}"), "label_selector.zone matches no group");
    lacks(selecting("label_selector: {zone: a}").with(WORKERS, "replicas: 0"), "matches no group");
    selecting("label_selector: {zone: b}, fallback_strategy: [{label_selector: {}}]").passes();
    selecting("label_selector: {zone: b}").with(WORKERS, "rayStartParams: {labels-file: /labels.yaml}").passes();
}

#[test]
fn the_autoscaler_adds_pods_only_for_what_a_group_declares() {
    let scaling = |actor: &str, replicas, devices| {
        let options = format!("autoscaling_config: {{max_replicas: 2}}, ray_actor_options: {{num_cpus: 0, {actor}}}");
        autoscaled(deploying(&options, replicas, devices))
    };
    let cores = "resources: {neuron_cores: 2}";
    lacks(scaling(cores, 0, NEURON), "the autoscaler cannot see that the empty group");
    lacks(scaling(cores, 1, NEURON), "adds no Pod for more replicas");
    scaling(cores, 1, NEURON).with(WORKERS, "resources: {neuron_cores: '2'}").passes();
    scaling(cores, 1, NEURON).with(WORKERS, "maxReplicas: 1").passes();

    let typed = "num_gpus: 1, accelerator_type: L4";
    lacks(scaling(typed, 1, GPU), "\"accelerator_type:L4\", which the autoscaler cannot see");
    scaling(typed, 2, GPU).passes();
    scaling("num_gpus: 1", 1, GPU).passes();
}
