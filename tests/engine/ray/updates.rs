//! Changes to a stored object.

use anteroom::model::Kind::{RayCluster, RayJob, RayService};

use super::*;

const QUEUED: &str = "template: {metadata: {labels: {a: b}}, spec: {nodeSelector: {pool: gpu}}}";
const SERVICE_WORKER: &str = "spec.rayClusterConfig.workerGroupSpecs[0]";

#[test]
fn the_autoscaler_and_go_clients_are_not_warned() {
    a(RayCluster)
        .with("spec", "{enableInTreeAutoscaling: true}")
        .stored()
        .with("spec", "autoscalerOptions: {idleTimeoutSeconds: 5}")
        .with(WORKER, "{replicas: 3, scaleStrategy: {workersToDelete: [a]}, template: {metadata: {}}}")
        .with(WORKER_RAY, "resources: {limits: {cpu: 2000m}}")
        .passes();
}

#[test]
fn a_change_while_no_pod_runs_is_not_lost() {
    a(RayCluster).with("spec", "suspend: true").stored().with("spec", "suspend: false").with(WORKER, QUEUED).passes();
    a(RayCluster).with(WORKER, QUEUED).stored().with("spec", "suspend: true").with(WORKER, "labels: {a: c}").passes();
    a(RayCluster).with(WORKER, "replicas: 0").stored().with(WORKER, QUEUED).passes();
    a(RayCluster).with(WORKER, "replicas: 0").stored().with("spec", "workerGroupSpecs: []").passes();
}

#[test]
fn recreate_replaces_pods_but_not_the_service() {
    let case = a(RayCluster).with("spec", "upgradeStrategy: {type: Recreate}").stored();
    case.with(HEAD_RAY, "ports: [{name: web, containerPort: 80}]").gets("warn ray/update-head-service", "ports");
}

#[test]
fn a_renamed_group_leaves_its_pods() {
    a(RayCluster).stored().with(WORKER, "groupName: other").gets("warn ray/update-group-removed", "workerGroupSpecs");
}

#[test]
fn a_job_may_change_until_it_has_a_cluster_and_kueue_always() {
    let worker = "spec.rayClusterSpec.workerGroupSpecs[0]";
    a(RayJob).stored().with(worker, "replicas: 2").passes();
    let running = a(RayJob).with("status", "jobDeploymentStatus: Running").stored();
    running.clone().with(worker, QUEUED).passes();
    running.with(worker, "replicas: 2").gets("warn rayjob/update-ignored", "replicas");
}

#[test]
fn a_job_that_is_stuck_waiting_can_lose_its_finalizer() {
    let stuck = a(RayJob).with("status", "jobDeploymentStatus: Waiting").with("metadata", "finalizers: [a/b]");
    stuck.stored().with("metadata", "finalizers: []").passes();
}

#[test]
fn a_service_without_upgrades_ignores_all_but_kueue() {
    let case = a(RayService).with("spec", "upgradeStrategy: {type: None}").stored();
    case.clone().with(SERVICE_WORKER, "template: {spec: {tolerations: [{operator: Exists}]}}").passes();
    case.with(SERVICE_WORKER, "numOfHosts: 2").gets("warn rayservice/update-ignored", "numOfHosts");
}

#[test]
fn a_new_name_label_would_cut_the_head_off_from_its_service() {
    let named = |name: &str| format!("template: {{metadata: {{labels: {{app.kubernetes.io/name: {name}}}}}}}");
    let label = "labels[app.kubernetes.io/name]";
    a(RayCluster).with(HEAD, &named("a")).stored().with(HEAD, &named("b")).gets("warn ray/update-head-service", label);
    let recreated = a(RayCluster).with("spec", "upgradeStrategy: {type: Recreate}").stored();
    recreated.clone().with(HEAD, &named("b")).gets("warn ray/update-head-service", label);
    recreated.with(HEAD, &named("kuberay")).passes();

    a(RayCluster).with(HEAD, "labels: {app.kubernetes.io/name: a}").gets("warn ray/head-selector-label", label);
    a(RayCluster).with(HEAD, "labels: {app.kubernetes.io/name: a}").with(HEAD, &named("a")).passes();
}
