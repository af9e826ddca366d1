//! What KubeRay adds to Pods and reads from the spec, in each of its releases.

use anteroom::engine::Stage;
use anteroom::model::Kind::{RayCluster, RayJob, RayService};
use serde_json::{Value, json};

use super::*;
use crate::support::objects::submission;

const ON_EXISTING_CLUSTER: &str = "{rayClusterSpec: null, clusterSelector: {ray.io/cluster: shared}}";

fn submitter_mounting(volume: &str) -> Case {
    let container = format!("{{name: s, image: a, volumeMounts: [{{name: {volume}, mountPath: /mnt}}]}}");
    a(RayJob).with("spec.submitterPodTemplate.spec", &format!("{{restartPolicy: Never, containers: [{container}]}}"))
}

#[test]
fn the_submitter_may_get_a_token_volume_but_never_certificates() {
    let on_existing = submitter_mounting("ray-token").with("spec", ON_EXISTING_CLUSTER);
    on_existing.passes();
    on_existing.kuberay("1.5").gets("deny pod/mount-volume", "volumeMounts[0].name");
    submitter_mounting("ray-token").gets("deny pod/mount-volume", "volumeMounts[0].name");
    submitter_mounting("ray-tls")
        .gates("RayClusterMTLS=true")
        .with("spec.rayClusterSpec", "tlsOptions: {enabled: true}")
        .gets("deny pod/mount-volume", "volumeMounts[0].name");
}

#[test]
fn a_submitter_with_its_own_command_may_use_its_gpu() {
    let submitter = "spec.submitterPodTemplate.spec.containers[0]";
    let case = submitter_mounting("ray-token")
        .with("spec", ON_EXISTING_CLUSTER)
        .with(submitter, "resources: {limits: {amd.com/gpu: 1}}");
    case.gets("warn rayjob/submitter-accelerator", "limits[amd.com/gpu]");
    case.with(submitter, "command: [python, driver.py]").passes();
}

#[test]
fn a_sidecar_may_answer_on_the_dashboards_port() {
    let moved = a(RayCluster)
        .with(HEAD, "rayStartParams: {dashboard-port: '8300'}")
        .with(HEAD_RAY, "ports: [{name: dashboard, containerPort: 8265}]");
    let with_sidecar = |sidecar: Value| {
        moved.clone().edit(|object| {
            let containers = &mut object["spec"]["headGroupSpec"]["template"]["spec"]["containers"];
            containers.as_array_mut().unwrap().push(sidecar);
        })
    };
    with_sidecar(json!({"name": "proxy", "image": "a", "args": ["--listen=:8265"]})).passes();
    let silent = with_sidecar(json!({"name": "other", "image": "a"}));
    silent.gets("warn ray/port-mismatch", "ports[0].containerPort");
    silent.with(HEAD, "rayStartParams: {dashboard-host: 127.0.0.1}").passes();
}

#[test]
fn a_groups_resources_never_reach_ray_on_1_4() {
    let case = a(RayCluster).with(WORKER, "resources: {disk: 1500m}");
    case.gets("deny ray/node-resources", "resources[disk]");
    case.kuberay("1.4").passes();
}

#[test]
fn the_default_probes_follow_the_start_parameters_from_1_6() {
    let agent = a(RayCluster).with(WORKER, "rayStartParams: {dashboard-agent-listen-port: '52400'}");
    agent.passes();
    let on_old_release = agent.kuberay("1.5");
    on_old_release.gets("warn ray/probe-port", "[dashboard-agent-listen-port]");
    let probe = "{tcpSocket: {port: 52400}}";
    on_old_release.with(WORKER_RAY, &format!("{{livenessProbe: {probe}, readinessProbe: {probe}}}")).passes();

    let dashboard = a(RayCluster)
        .with(HEAD, "rayStartParams: {dashboard-port: '8300'}")
        .with(HEAD_RAY, "ports: [{name: dashboard, containerPort: 8300}]");
    dashboard.passes();
    dashboard.kuberay("1.4").gets("warn ray/probe-port", "[dashboard-port]");
}

#[test]
fn the_default_probes_do_not_read_the_users_own_ray_start() {
    let command = "command: [bash, -c, 'ray start --address=head:6379 --block --dashboard-agent-listen-port=52400']";
    a(RayCluster).with(WORKER_RAY, command).gets("warn ray/probe-port", "command[2]");
}

#[test]
fn a_service_without_applications_is_only_warned_of_its_ports() {
    let case = a(RayService).with(
        "spec.rayClusterConfig.headGroupSpec.template.spec.containers[0]",
        "ports: [{name: api, containerPort: 9100}]",
    );
    assert!(case.lines().iter().all(|line| line.starts_with("deny")) && case.lines().len() == 2);
    for config in ["serveConfigV2: null", "serveConfigV2: 'applications: []'"] {
        let lines = case.clone().with("spec", config).lines();
        assert!(lines.iter().all(|line| line.starts_with("warn")) && lines.len() == 3, "{lines:?}");
    }
}

#[test]
fn autoscaler_v2_chosen_by_its_variable_gets_no_restart_policy_from_kuberay() {
    let case = a(RayCluster)
        .with("spec", "enableInTreeAutoscaling: true")
        .with(HEAD_RAY, "env: [{name: RAY_enable_autoscaler_v2, value: '1'}]");
    case.gets("warn ray/v2-restart-policy", "workerGroupSpecs[0].template.spec.restartPolicy");
    case.with(WORKER, "template: {spec: {restartPolicy: Never}}").passes();
}

#[test]
fn a_deadline_escapes_the_cleanup_of_failed_jobs() {
    let with = |strategy: &str| a(RayJob).with("spec", &format!("deletionStrategy: {strategy}"));
    let by_outcome = with("{onSuccess: {policy: DeleteCluster}, onFailure: {policy: DeleteCluster}}");
    by_outcome.passes();
    by_outcome.with("spec", "preRunningDeadlineSeconds: 60").gets("warn rayjob/deletion-misses-deadline", "onFailure");
    // Failed jobs are kept on purpose.
    with("{deletionRules: [{policy: DeleteCluster, condition: {jobStatus: SUCCEEDED}}]}")
        .with("spec", "activeDeadlineSeconds: 60")
        .passes();
}

#[test]
fn metadata_for_an_existing_cluster_needs_http_mode_before_1_7() {
    let case = a(RayJob).with("spec", ON_EXISTING_CLUSTER).with("spec", "metadata: {team: a}");
    case.passes();
    let on_old_release = case.kuberay("1.6");
    on_old_release.gets("warn rayjob/metadata-ray-version", "spec.metadata");
    on_old_release.with("spec", "submissionMode: HTTPMode").passes();
}

#[test]
fn a_queue_annotation_is_harmless_beside_the_label() {
    let annotation = "annotations: {kai.scheduler/queue: a}";
    let on_template = a(RayCluster).with(&format!("{WORKER}.template.metadata"), annotation);
    on_template.gets("warn ray/queue-annotation", "template.metadata.annotations[kai.scheduler/queue]");
    on_template.with("metadata", "labels: {kai.scheduler/queue: a}").passes();
    a(RayJob)
        .with("metadata", "annotations: {volcano.sh/queue-name: a}")
        .gets("warn ray/queue-annotation", "queue-name]");
}

#[test]
fn a_group_that_can_have_no_pod_needs_no_node() {
    let case = a(RayCluster)
        .facts("nodes: {cpu-1: {allocatable: {cpu: 8, memory: 32Gi}}}")
        .with(WORKER, "replicas: 0")
        .with(WORKER_RAY, "resources: {limits: {nvidia.com/gpu: 1}}");
    case.passes();
    case.clone().with("spec", "enableInTreeAutoscaling: true").gets("warn cluster/pod-too-large", "resources");
    case.stored().with(WORKER, "replicas: 1").gets("warn cluster/pod-too-large", "resources");
}

/// `anteroom check` has one finding, of `rule` at `field`, and its hint starts with `hint`.
#[track_caller]
fn is_advised(mut case: Case, rule: &str, field: &str, hint: &str) {
    let findings = case.engine.run(Stage::ALL, &submission(&case.object, None), &mut case.object).findings;
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    assert_eq!(finding.rule.id, rule);
    assert!(finding.field.to_string().ends_with(field) && finding.hint.starts_with(hint), "{finding}");
}

#[test]
fn a_plain_map_written_as_a_label_selector_is_told_to_drop_match_labels() {
    let job = a(RayJob).with("spec", "{rayClusterSpec: null, clusterSelector: {matchLabels: {ray.io/cluster: a}}}");
    is_advised(job, "schema/wrong-type", "spec.clusterSelector", "remove matchLabels");
    let cluster = a(RayCluster).with(WORKER, "template: {spec: {nodeSelector: {matchLabels: {pool: gpu}}}}");
    is_advised(cluster, "schema/wrong-type", "spec.nodeSelector", "remove matchLabels");
}

#[test]
fn an_outdented_resource_is_told_where_it_belongs() {
    let hint = format!("this belongs under {WORKER_RAY}.resources.limits");
    let in_resources = a(RayCluster).with(WORKER_RAY, "resources: {ephemeral-storage: 1Gi}");
    is_advised(in_resources, "schema/unknown-field", "resources.ephemeral-storage", &hint);
    is_advised(a(RayCluster).with(WORKER_RAY, "cpu: 1"), "schema/unknown-field", "containers[0].cpu", &hint);
}
