//! A cluster's own spec.

use anteroom::model::Kind::{RayCluster, RayJob};

use super::*;

#[test]
fn older_releases_only_warn_of_what_they_accept() {
    let case = a(RayCluster).with(WORKER, "minReplicas: 9");
    case.clone().kuberay("1.6").gets("deny ray/min-above-max", "minReplicas");
    case.kuberay("1.5").gets("warn ray/min-above-max", "minReplicas");
    let case = a(RayCluster).with("spec", "{authOptions: {mode: token}, rayVersion: null}");
    case.clone().kuberay("1.5.0").passes();
    case.kuberay("1.5.1").gets("deny ray/auth-ray-version", "mode");
}

#[test]
fn a_negative_bound_has_no_echo() {
    a(RayCluster).with(WORKER, "maxReplicas: -1").gets("deny ray/replica-bounds-negative", "maxReplicas");
}

#[test]
fn only_the_part_of_a_group_name_that_reaches_the_pod_name_counts() {
    let named = |kind, length| a(kind).with("metadata", &format!("name: {}", "n".repeat(length)));
    named(RayCluster, 45).with(WORKER, "groupName: gpu_a").gets("deny ray/group-name-invalid", "groupName");
    named(RayCluster, 46).with(WORKER, "groupName: gpu_a").passes();
    named(RayCluster, 45).with(WORKER, "groupName: gpu.a").gets("deny ray/group-name-invalid", "groupName");
    named(RayCluster, 44).with(WORKER, "groupName: GPU.a").passes();
    let embedded = "spec.rayClusterSpec.workerGroupSpecs[0]";
    named(RayJob, 39).with(embedded, "groupName: gpu_a").gets("deny ray/group-name-invalid", "groupName");
    named(RayJob, 40).with(embedded, "groupName: gpu_a").passes();
}

#[test]
fn a_multi_host_group_needs_room_for_a_suffix() {
    let case = |length| a(RayCluster).with(WORKER, &format!("{{numOfHosts: 2, groupName: {}}}", "g".repeat(length)));
    case(57).passes();
    case(58).gets("deny ray/group-name-invalid", "groupName");
    case(58).gates("RayMultiHostIndexing=false").passes();
}

#[test]
fn params_are_judged_only_if_they_reach_ray_start() {
    let case = a(RayCluster).with(WORKER, r#"rayStartParams: {resources: '{"disk": 1}'}"#);
    case.clone().gets("deny ray/start-param-resources", "[resources]");
    case.clone().with(WORKER_RAY, "args: [ray start --address=head:6379 --block]").passes();
    let overwritten = case.clone().with("metadata", "annotations: {ray.io/overwrite-container-cmd: 'True'}");
    overwritten.with(HEAD_RAY, "command: [./start.sh]").with(WORKER_RAY, "command: [./start.sh]").passes();
    let tpu = "resources: {limits: {google.com/tpu: 4}}";
    case.with(WORKER_RAY, tpu).passes();
}

#[test]
fn a_value_may_use_the_shell() {
    let case = |value| a(RayCluster).with(WORKER, &format!("rayStartParams:\n  node-name: |-\n    {value}"));
    for value in ["$(hostname -i | cut -c1)", "'a b'", r#""a \" b""#, r"a\ b", "${A:-b c}", "$((1 + 2))"] {
        case(value).passes();
    }
    for value in ["a b", "'a' b", "'a"] {
        case(value).gets("deny ray/start-param-syntax", "[node-name]");
    }
    case("a;b").gets("warn ray/start-param-syntax", "[node-name]");
}

#[test]
fn a_switch_that_kuberay_overrides_may_have_any_value() {
    let case = a(RayCluster).with(HEAD, "rayStartParams: {no-monitor: '', block: ''}");
    case.clone().gets("deny ray/start-param-switch", "[no-monitor]");
    case.with("spec", "enableInTreeAutoscaling: true").passes();
}

#[test]
fn every_kind_of_gpu_counts() {
    let case = a(RayCluster).with(WORKER, "rayStartParams: {num-gpus: '2'}");
    for limits in ["amd.com/gpu: 2", "nvidia.com/mig-1g.5gb: 1, nvidia.com/mig-2g.10gb: 1", "gpu.intel.com/i915: 2"] {
        case.clone().with(WORKER_RAY, &format!("resources: {{limits: {{{limits}}}}}")).passes();
    }
    case.with(WORKER_RAY, "resources: {limits: {amd.com/gpu: 1}}").gets("warn ray/gpus-above-limit", "[num-gpus]");
}

#[test]
fn only_official_tags_are_compared() {
    a(RayCluster).with(WORKER_RAY, "image: example.com/ray:2.9.0").passes();
    a(RayCluster)
        .with(HEAD_RAY, "image: rayproject/ray:2.56.0-py311")
        .with(WORKER_RAY, "image: rayproject/ray:2.56.0-py312-gpu")
        .gets("warn ray/worker-version", "image");
}

#[test]
fn no_message_holds_a_secret() {
    let cases = [
        a(RayCluster).with(HEAD, "rayStartParams: {redis-password: hunter2 x}"),
        a(RayCluster).with("spec", "authOptions: {mode: token, secretName: hunter2_}"),
        a(RayCluster).with("spec.gcsFaultToleranceOptions.redisPassword", "{value: hunter2, valueFrom: {}}"),
        a(RayJob).with("spec", "runtimeEnvYAML: 'env_vars: [hunter2]'"),
        a(RayJob).with("spec", "runtimeEnvYAML: 'env_vars: {KEY=hunter2}'"),
        a(RayJob).with("spec", "runtimeEnvYAML: 'key: *hunter2'"),
    ];
    for findings in cases.map(|case| case.findings()) {
        assert!(!findings.is_empty());
        assert!(findings.iter().all(|finding| !finding.to_string().contains("hunter2")), "{findings:?}");
    }
}

#[test]
fn a_warning_for_an_older_release_does_not_claim_that_it_refuses() {
    let findings = a(RayCluster).kuberay("1.5").with(WORKER, "minReplicas: -1").findings();
    assert_eq!(findings[0].message, "minReplicas is -1, which KubeRay 1.6 and later reject");
}

#[test]
fn group_memory_in_millibytes_is_a_mistake() {
    a(RayCluster).with(WORKER, "resources: {memory: 512m}").gets("warn ray/group-resource-quantity", "[memory]");
    a(RayCluster).with(WORKER, "resources: {CPU: 500m, memory: 1288490188800m}").passes();
}

#[test]
fn a_port_named_redis_is_that_of_the_gcs() {
    let case = a(RayCluster).with(HEAD_RAY, "ports: [{name: redis, containerPort: 6380}]");
    case.clone().gets("warn ray/port-mismatch", "containerPort");
    case.with(HEAD, "rayStartParams: {port: '6380'}").passes();
}
