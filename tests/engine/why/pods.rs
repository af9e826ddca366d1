//! Each fault that a Pod can show, in every kind.

use anteroom::model::Kind;
use anteroom::why::State::{self, Healthy, Starting, Stuck, Waiting};
use serde_json::json;

use crate::support::scene::{Scene, at, condition, crash_loop, terminated, waiting};

const MAIN: &str = "POD.containers[0]";

/// Asserts one cause in every kind. `field` is below the Pod spec, or below the container if it starts with `main`.
#[track_caller]
fn in_every_kind(pod_spec: &str, fault: impl Fn(Scene) -> Scene, state: State, rule: &str, field: &str) {
    let field = match field.strip_prefix("main") {
        Some(rest) => Some(format!("{MAIN}{rest}")),
        None => (!field.is_empty()).then(|| format!("POD.{field}")),
    };
    for kind in Kind::ALL {
        let scene = fault(Scene::with_pod_spec(kind, pod_spec));
        scene.gets(state, &[rule], field.as_deref());
    }
}

fn both_unschedulable(reasons: &str) -> impl Fn(Scene) -> Scene {
    move |scene| scene.unschedulable(0, reasons).unschedulable(1, reasons)
}

fn pod_event(scene: Scene, reason: &str, message: &str) -> Scene {
    let pod = scene.pod(0);
    scene.event(&pod, reason, message, 284)
}

#[test]
fn a_running_workload_is_healthy_whatever_its_past_events() {
    for kind in Kind::ALL {
        let mut scene = Scene::of(kind);
        for reason in ["FailedScheduling", "FailedMount", "Unhealthy", "Failed", "BackOff"] {
            scene = pod_event(scene, reason, "secret \"keys\" not found");
        }
        let owner = scene.pod_owner();
        let scene = scene.event(owner, "FailedCreate", "exceeded quota", 1);
        scene.is(Healthy);
        assert_eq!(scene.answer().holds.to_string(), "");
    }
}

#[test]
fn a_pod_that_makes_progress_is_starting() {
    for kind in Kind::ALL {
        Scene::of(kind).container(0, "Pending", waiting("ContainerCreating", "")).is(Starting);
        let scaling = Scene::of(kind).unschedulable(0, "1 Insufficient cpu.");
        pod_event(scaling, "TriggeredScaleUp", "a node is coming").is(Starting);
    }
}

#[test]
fn the_scheduler_s_refusals_lead_to_their_fields() {
    let selector = "1 node(s) didn't match Pod's node affinity/selector.";
    in_every_kind(
        "nodeSelector: {pool: b}",
        both_unschedulable(selector),
        Stuck,
        "no-matching-node",
        "nodeSelector[pool]",
    );
    for (pod_spec, reasons, field) in [
        (
            "affinity: {podAntiAffinity: {}}",
            "1 node(s) didn't match pod anti-affinity rules.",
            "affinity.podAntiAffinity",
        ),
        ("affinity: {podAffinity: {}}", "1 node(s) didn't match pod affinity rules.", "affinity.podAffinity"),
        ("{}", "1 node(s) didn't match pod topology spread constraints.", "topologySpreadConstraints"),
        ("hostNetwork: true", "1 node(s) didn't have free ports for the requested pod ports.", "hostNetwork"),
    ] {
        in_every_kind(pod_spec, both_unschedulable(reasons), Stuck, "no-matching-node", field);
    }
    let pinned =
        |scene: Scene| scene.pod_status(0, json!({"phase": "Pending"})).pod_status(1, json!({"phase": "Pending"}));
    in_every_kind("nodeName: node-z", pinned, Stuck, "no-matching-node", "nodeName");
}

#[test]
fn a_taint_is_named_and_told_from_a_lost_node() {
    let tainted = |key: &'static str| {
        move |scene: Scene| {
            let scene = scene.edit("Node/node-a", "spec", &format!("taints: [{{key: {key}, effect: NoSchedule}}]"));
            both_unschedulable("1 node(s) had untolerated taint(s).")(scene)
        }
    };
    in_every_kind("{}", tainted("gpu"), Stuck, "no-matching-node", "tolerations");
    in_every_kind("{}", tainted("node.kubernetes.io/unreachable"), Stuck, "node-down", "");
    assert!(tainted("gpu")(Scene::of(Kind::JobSet)).answer().causes[0].hint.contains("{key: gpu, operator: Exists}"));
}

#[test]
fn the_taint_of_the_only_nodes_with_gpus_is_the_cause_and_not_the_lack_of_gpus_elsewhere() {
    Scene::of(Kind::JobSet)
        .edit("Node/node-a", "spec", "taints: [{key: gpu, effect: NoSchedule}]")
        .and("v1", "Node/node-b", "", "status: {allocatable: {cpu: 16, memory: 64Gi}}")
        .unschedulable(0, "1 Insufficient nvidia.com/gpu, 1 node(s) had untolerated taint(s).")
        .gets(Stuck, &["no-matching-node"], Some("POD.tolerations"));
}

#[test]
fn a_lack_of_room_is_worked_out_from_the_nodes_or_else_from_the_scheduler_s_words() {
    let gpus = |count: u8| {
        move |scene: Scene| scene.edit("Node/node-a", "status.allocatable", &format!("nvidia.com/gpu: {count}"))
    };
    let short = "1 Insufficient nvidia.com/gpu. preemption: 1 No preemption victims found for incoming pod.";
    let limit = "main.resources.limits[nvidia.com/gpu]";
    in_every_kind("{}", |scene| both_unschedulable(short)(gpus(0)(scene)), Stuck, "no-room", limit);
    in_every_kind("{}", both_unschedulable(short), Waiting, "no-room", "");
    let hopeless = both_unschedulable("1 Insufficient nvidia.com/gpu. preemption: 1 Preemption is not helpful.");
    in_every_kind("{}", |scene| hopeless(scene.forbidding(&["Node"])), Stuck, "no-room", limit);

    let half_gang = gpus(1)(Scene::of(Kind::RayCluster)).unschedulable(1, short);
    let answer = half_gang.gets(Stuck, &["no-room"], Some("spec.workerGroupSpecs[0].replicas"));
    assert_eq!(answer.holds.to_string(), "1 nvidia.com/gpu");
    let blind =
        half_gang.clone().forbidding(&["Node"]).gets(Stuck, &["no-room"], Some("spec.workerGroupSpecs[0].replicas"));
    assert_eq!(blind.unread, ["Nodes: forbidden"]);
    assert_eq!(half_gang.edit("RayCluster/train", "spec", "enableInTreeAutoscaling: true").answer().state, Waiting);
}

#[test]
fn a_missing_or_unbound_claim_is_the_cause() {
    let volume = "volumes: [{name: data, persistentVolumeClaim: {claimName: sets}}]";
    let missing = both_unschedulable("persistentvolumeclaim \"sets\" not found.");
    in_every_kind(volume, missing, Stuck, "claim", "volumes[0].persistentVolumeClaim.claimName");
    let unbound = |scene: Scene| {
        let scene = scene.and("v1", "PersistentVolumeClaim/sets", "", "status: {phase: Pending}").seen_at(30);
        both_unschedulable("pod has unbound immediate PersistentVolumeClaims.")(scene)
    };
    in_every_kind(volume, unbound, Waiting, "claim", "");
    let refused = |scene| unbound(scene).event("PersistentVolumeClaim/sets", "ProvisioningFailed", "no space", 9);
    in_every_kind(volume, refused, Stuck, "claim", "");
}

#[test]
fn a_volume_s_missing_source_shows_only_in_an_event() {
    let volume = "volumes: [{name: keys, configMap: {name: keys, items: [{key: a, path: a}]}}]";
    for (message, rule, field) in [
        ("configmap \"keys\" not found", "missing-reference", "volumes[0].configMap.name"),
        ("configmap references non-existent config key: a", "missing-reference", "volumes[0].configMap.items[0].key"),
        ("hostPath type check failed", "claim", "volumes[0]"),
    ] {
        let fault = |scene: Scene| {
            let scene = scene.container(0, "Pending", waiting("ContainerCreating", ""));
            pod_event(scene, "FailedMount", &format!("MountVolume.SetUp failed for volume \"keys\" : {message}"))
        };
        in_every_kind(volume, fault, Stuck, rule, field);
    }
}

#[test]
fn a_container_that_cannot_start_is_reported_once_for_all_its_pods() {
    let config = "CreateContainerConfigError";
    for (reason, message, rule, field) in [
        ("ErrImagePull", "example.com/train:1: not found", "image", "main.image"),
        ("ImagePullBackOff", "401 Unauthorized", "image", "imagePullSecrets"),
        ("ErrImageNeverPull", "not present with pull policy of Never", "image", "main.imagePullPolicy"),
        (config, "secret \"keys\" not found", "missing-reference", "main.env[0].valueFrom.secretKeyRef.name"),
        (
            config,
            "couldn't find key hub in Secret ml/keys",
            "missing-reference",
            "main.env[0].valueFrom.secretKeyRef.key",
        ),
        (config, "container has runAsNonRoot and image will run as root", "pods-refused", "securityContext"),
        ("RunContainerError", "exec: \"ray\": executable file not found", "command-not-found", "main.image"),
    ] {
        let fault = |scene: Scene| {
            scene.container(0, "Pending", waiting(reason, message)).container(1, "Pending", waiting(reason, message))
        };
        in_every_kind("{}", fault, Stuck, rule, field);
    }
}

#[test]
fn a_restarting_container_is_explained_by_its_last_exit() {
    let out_of_memory = |scene: Scene| scene.container(0, "Running", crash_loop(137, "OOMKilled"));
    in_every_kind("restartPolicy: OnFailure", out_of_memory, Stuck, "out-of-memory", "main.resources.limits.memory");
    for (status, log, rule, field) in [
        (1, "KeyError: 'a'", "crashed", ""),
        (127, "sh: 1: train: not found", "command-not-found", "main.image"),
        (255, "exec /bin/sh: exec format error", "image", "main.image"),
    ] {
        let fault = |scene: Scene| {
            let pod = scene.pod(0);
            scene.container(0, "Running", crash_loop(status, "Error")).log(&pod, "main", log)
        };
        in_every_kind("restartPolicy: OnFailure", fault, Stuck, rule, field);
    }
    for (probe, field) in [("liveness", "main.livenessProbe"), ("startup", "main.startupProbe")] {
        let killed = |scene: Scene| {
            let scene = scene.container(0, "Running", crash_loop(143, "Error"));
            pod_event(scene, "Killing", &format!("Container main failed {probe} probe, will be restarted"))
        };
        in_every_kind("restartPolicy: OnFailure", killed, Stuck, "probe", field);
    }
}

#[test]
fn a_container_that_has_outlived_its_crashes_is_healthy() {
    for kind in Kind::ALL {
        let scene = Scene::with_pod_spec(kind, "restartPolicy: OnFailure");
        let last = terminated(1, "Error", 270, 280);
        let status = json!({"name": "main", "ready": true, "restartCount": 2, "state": {"running": {"startedAt": at(295)}}, "lastState": last});
        let pod = scene.pod(0);
        let scene = scene.patch(&pod, json!({"status": {"containerStatuses": [status]}}));
        scene.gets(Stuck, &["crashed"], None);
        scene.seen_at(400).is(Healthy);
    }
}

#[test]
fn a_readiness_probe_gets_time_before_it_is_blamed() {
    let pod_spec = "containers: [{name: main, image: a, readinessProbe: {periodSeconds: 10, failureThreshold: 6}}]";
    let unready = |now: i64| {
        move |scene: Scene| {
            let scene = scene.container(0, "Running", json!({"state": {"running": {"startedAt": at(250)}}}));
            pod_event(scene, "Unhealthy", "Readiness probe failed: connection refused").seen_at(now)
        }
    };
    for kind in Kind::ALL {
        unready(300)(Scene::with_pod_spec(kind, pod_spec)).is(Starting);
    }
    in_every_kind(pod_spec, unready(320), Waiting, "probe", "main.readinessProbe");
    in_every_kind(pod_spec, unready(900), Stuck, "probe", "main.readinessProbe");
}

#[test]
fn a_lost_node_is_found_with_and_without_the_right_to_list_nodes() {
    let lost = |scene: Scene| {
        let pod = scene.pod(0);
        let scene = scene.patch(&pod, json!({"status": {"conditions": [condition("Ready", "False", "", "")]}}));
        let scene =
            scene.patch("Node/node-a", json!({"status": {"conditions": [condition("Ready", "Unknown", "", "")]}}));
        pod_event(scene, "NodeNotReady", "Node is not ready")
    };
    in_every_kind("{}", lost, Stuck, "node-down", "");
    in_every_kind("{}", |scene| lost(scene).forbidding(&["Node"]), Stuck, "node-down", "");
}

#[test]
fn an_event_of_a_deleted_pod_shows_an_eviction_or_a_preemption() {
    let storage = "containers: [{name: main, image: a, resources: {limits: {ephemeral-storage: 1Gi}}}]";
    let evicted = |scene: Scene| {
        let gone = scene.pod(7);
        scene.event(
            &gone,
            "Evicted",
            "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.",
            280,
        )
    };
    in_every_kind(storage, evicted, Stuck, "evicted", "main.resources.limits.ephemeral-storage");
    for kind in Kind::ALL {
        evicted(Scene::of(kind)).seen_at(1000).is(Healthy);
        let scene = Scene::of(kind);
        let gone = scene.pod(7);
        let preempted = scene.event(&gone, "Preempted", "Preempted by a pod on node node-a", 280);
        preempted.is(Healthy);
        both_unschedulable("1 Insufficient cpu.")(preempted).gets(Waiting, &["preempted", "no-room"], None);
    }
}

#[test]
fn a_gate_or_an_absent_scheduler_holds_a_pod_back() {
    let pending = |scene: Scene| {
        let pod = scene.pod(0);
        scene.pod_status(0, json!({"phase": "Pending"})).edit(&pod, "spec", "nodeName: null")
    };
    in_every_kind("schedulingGates: [{name: example.com/hold}]", pending, Waiting, "suspended", "schedulingGates");
    in_every_kind("schedulerName: volcano", pending, Stuck, "no-operator", "schedulerName");
}

#[test]
fn a_refusal_to_create_pods_leads_to_its_field() {
    for (pod_spec, refusal, field) in [
        ("serviceAccountName: a", "error looking up service account ml/a", "serviceAccountName"),
        ("priorityClassName: a", "no PriorityClass with name a was found", "priorityClassName"),
        ("runtimeClassName: a", "pod rejected: RuntimeClass \"a\" not found", "runtimeClassName"),
        ("{}", "violates PodSecurity \"restricted:latest\"", "main.securityContext"),
        ("{}", "maximum memory usage per Container is 1Gi", "main.resources"),
        ("{}", "failed quota: q: must specify requests.cpu for: main", "main.resources"),
        ("{}", "Pod \"a\" is invalid: spec.containers[0].image: Forbidden", "main.image"),
        ("{}", "admission webhook \"a.example.com\" denied the request", ""),
    ] {
        let refused = |scene: Scene| {
            let owner = scene.pod_owner();
            let reason = if owner.starts_with("Job") { "FailedCreate" } else { "FailedToCreateWorkerPod" };
            let pods = [scene.pod(0), scene.pod(1)];
            scene.without(&[&pods[0], &pods[1]]).event(owner, reason, refusal, 10)
        };
        in_every_kind(pod_spec, refused, Stuck, "pods-refused", field);
    }
}

#[test]
fn a_started_job_without_pods_or_events_does_not_blame_its_controller() {
    let without_pods = || Scene::of(Kind::JobSet).without(&["Pod/"]);
    without_pods().gets(Stuck, &["no-operator"], None);
    let started = json!({"status": {"startTime": crate::support::scene::at(1)}});
    without_pods().patch("Job/train-w-0", started).gets(Stuck, &["pods-refused"], None);
}

#[test]
fn workers_that_fail_without_their_head_are_not_the_cause() {
    let head = json!({"name": "ray-head", "state": {"waiting": {"reason": "ErrImagePull", "message": "not found"}}});
    Scene::of(Kind::RayCluster)
        .patch("Pod/train-head-aaaaa", json!({"status": {"conditions": [], "containerStatuses": [head]}}))
        .container(0, "Running", crash_loop(1, "Error"))
        .log("Pod/train-w-worker-aaaa0", "main", "RuntimeError: no head")
        .gets(Stuck, &["image"], Some("spec.headGroupSpec.template.spec.containers[0].image"));
}

#[test]
fn workers_that_cannot_reach_a_ready_head_are_stuck() {
    let init = json!({"name": "wait-gcs-ready", "state": {"running": {"startedAt": at(5)}}});
    let scene = Scene::of(Kind::RayCluster).pod_status(0, json!({"phase": "Pending", "initContainerStatuses": [init]}));
    scene.gets(Stuck, &["probe"], None);
    scene.seen_at(30).is(Starting);
}

#[test]
fn a_selector_that_kueue_or_a_default_wrote_is_said_to_be_theirs() {
    let scene = Scene::with_pod_spec(Kind::JobSet, "nodeSelector: {pool: b}");
    let scene = both_unschedulable("1 node(s) didn't match Pod's node affinity/selector.")(scene);
    let message = |scene: Scene| scene.answer().causes.remove(0).message;
    let admission = "status: {conditions: [{type: Admitted, status: 'True'}], admission: {podSetAssignments: [{flavors: {cpu: spot}}]}}";
    let admitted = (scene.clone().and("kueue.x-k8s.io/v1beta2", "Workload/entry", "JobSet/train", admission)).and(
        "kueue.x-k8s.io/v1beta2",
        "ResourceFlavor/spot",
        "",
        "spec: {nodeLabels: {pool: b}}",
    );
    assert!(message(admitted).contains("Kueue, for ResourceFlavor \"spot\", added the selector \"pool\""));
    let record = json!([{"groups": ["job/w"], "added": ["nodeSelector/pool"]}]).to_string();
    let defaulted =
        scene.patch("JobSet/train", json!({"metadata": {"annotations": {"anteroom.dev/defaulted": record}}}));
    assert!(message(defaulted).contains("a default in anteroom's configuration added"));
}

#[test]
fn an_eviction_for_a_taint_is_blamed_on_the_node_only_if_that_was_lost() {
    let gone = "Pod/train-w-worker-bbbbb";
    let scene = Scene::of(Kind::RayCluster)
        .event(gone, "TaintManagerEviction", "Marking for deletion", 280)
        .unschedulable(0, "1 node(s) had untolerated taint(s).");
    scene.gets(Stuck, &["evicted", "no-matching-node"], None);
    scene.event(gone, "NodeNotReady", "", 100).gets(Stuck, &["node-down", "no-matching-node"], None);
}
