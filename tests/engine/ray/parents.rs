//! RayJob, RayCronJob and RayService, and the clusters inside them.

use anteroom::model::Kind::{RayCronJob, RayJob, RayService};

use super::*;

const EMBEDDED_WORKER: &str = "spec.rayClusterSpec.workerGroupSpecs[0]";

fn cron_job() -> Case {
    a(RayCronJob).gates("RayCronJob=true")
}

#[test]
fn a_spec_beside_a_selector_is_validated_but_never_built() {
    let case = a(RayJob)
        .with("metadata", "annotations: {anteroom.dev/ignore: rayjob/cluster-spec-ignored}")
        .with("spec", "clusterSelector: {ray.io/cluster: shared}");
    case.clone().with(EMBEDDED_WORKER, "{groupName: a_b, template: {spec: {dnsPolicy: x}}}").passes();
    case.with(EMBEDDED_WORKER, "minReplicas: 9").gets("deny ray/min-above-max", "minReplicas");
}

#[test]
fn no_hosts_becomes_one_in_an_embedded_spec() {
    a(RayJob).with(EMBEDDED_WORKER, "numOfHosts: 0").gets("warn ray/num-of-hosts", "numOfHosts");
}

#[test]
fn a_cron_job_hands_down_no_annotations() {
    let (enabled, address) = ("annotations: {ray.io/ft-enabled: 'True'}", "env: [{name: RAY_REDIS_ADDRESS, value: r}]");
    let head = "rayClusterSpec.headGroupSpec.template.spec.containers[0]";
    a(RayJob).with("metadata", enabled).with(&format!("spec.{head}"), address).passes();
    let case = cron_job().with("metadata", enabled).with(&format!("spec.jobTemplate.{head}"), address);
    case.gets("deny ray/redis-address-without-ft", "env[0]");
}

#[test]
fn kuberay_1_6_allows_a_cron_job_a_longer_name_and_a_zone_prefix() {
    let named = |length| cron_job().kuberay("1.6").with("metadata", &format!("name: {}", "n".repeat(length)));
    named(41).gets("warn raycronjob/name-length", "metadata.name");
    named(42).gets("deny raycronjob/name-length", "metadata.name");
    let zoned = cron_job().with("spec", "schedule: CRON_TZ=UTC 0 3 * * *");
    zoned.clone().kuberay("1.6").gets("warn raycronjob/schedule-tz", "schedule");
    zoned.gets("deny raycronjob/schedule-tz", "schedule");
}

#[test]
fn a_generated_name_is_blamed_on_its_prefix() {
    let prefix = "n".repeat(43);
    let metadata = format!("{{generateName: {prefix}, name: {prefix}x7k2p}}");
    a(RayJob).with("metadata", &metadata).gets("deny rayjob/name-length", "metadata.generateName");
}

#[test]
fn kuberay_1_4_has_one_deletion_policy_and_no_sidecar() {
    let case = a(RayJob).kuberay("1.4").with("spec", "{deletionPolicy: DeleteNone}");
    case.clone().gets("deny rayjob/deletion-gate", "deletionPolicy");
    let case = case.gates("RayJobDeletionPolicy=true").with("spec", "shutdownAfterJobFinishes: true");
    case.gets("deny rayjob/deletion-none-shutdown", "deletionPolicy");
    let sidecar = a(RayJob).kuberay("1.4").with("spec", "submissionMode: SidecarMode");
    sidecar.gets("deny rayjob/submission-mode", "submissionMode");
}

#[test]
fn the_submitter_is_a_pod_only_in_its_own_mode() {
    let submitter = "{restartPolicy: Never, containers: [{name: submit}]}";
    let case = a(RayJob).with("spec.submitterPodTemplate.spec", submitter);
    case.clone().gets("deny pod/image-required", "submitterPodTemplate.spec.containers[0].image");
    case.with("spec", "submissionMode: HTTPMode").passes();
}

#[test]
fn incremental_options_count_only_while_the_gate_is_on() {
    a(RayService)
        .gates("RayServiceIncrementalUpgrade=false")
        .with("spec.upgradeStrategy", "type: NewClusterWithIncrementalUpgrade")
        .gets("warn rayservice/incremental-inert", "type");
}

#[test]
fn applications_without_a_route_do_not_collide() {
    let application = |name| format!("{{name: {name}, import_path: a.b, route_prefix: null}}");
    let config = format!("serveConfigV2: 'applications: [{}, {}]'", application("a"), application("b"));
    a(RayService).with("spec", &config).passes();
}

#[test]
fn the_serve_label_is_overwritten_for_a_service_and_for_its_cluster() {
    let label = "template: {metadata: {labels: {ray.io/serve: a b}}}";
    a(RayService).with("spec.rayClusterConfig.headGroupSpec", label).passes();
    let cluster = a(Kind::RayCluster).with(HEAD, label);
    cluster.clone().gets("deny pod/labels", "[ray.io/serve]");
    cluster.with("metadata", "labels: {ray.io/originated-from-crd: RayService}").passes();
}
