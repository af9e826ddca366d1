//! What a suspended workload waits for, in every kind that Kueue queues.

use anteroom::model::Kind;
use anteroom::why::State::{Failed, Starting, Stuck, Waiting};
use serde_json::{Value, json};

use crate::support::scene::{Scene, condition};

const KUEUE: &str = "kueue.x-k8s.io/v1beta2";
const QUEUE_LABEL: Option<&str> = Some("metadata.labels[kueue.x-k8s.io/queue-name]");

fn suspended(kind: Kind) -> Scene {
    let scene = Scene::of(kind).without(&["Pod/", "Job/"]);
    let subject = scene.subject();
    scene.edit(&subject, "spec", "suspend: true")
}

/// Each kind in the queue `q`, with these conditions on Kueue's Workload.
fn queued(conditions: &[Value]) -> impl Iterator<Item = Scene> {
    let resources =
        "[{name: cpu, nominalQuota: 9}, {name: memory, nominalQuota: 99Gi}, {name: nvidia.com/gpu, nominalQuota: 2}]";
    let group =
        format!("{{coveredResources: [cpu, memory, nvidia.com/gpu], flavors: [{{name: f, resources: {resources}}}]}}");
    Kind::ALL.into_iter().filter(|kind| *kind != Kind::RayCronJob).map(move |kind| {
        let scene = suspended(kind);
        let subject = scene.subject();
        scene
            .edit(&subject, "metadata", "{resourceVersion: '1', labels: {kueue.x-k8s.io/queue-name: q}}")
            .and(KUEUE, "LocalQueue/q", "", "spec: {clusterQueue: cq}")
            .and(KUEUE, "ClusterQueue/cq", "", &format!("spec: {{namespaceSelector: {{}}, resourceGroups: [{group}]}}"))
            .and(KUEUE, "ResourceFlavor/f", "", "{}")
            .and(KUEUE, "Workload/entry", &subject, "spec: {queueName: q}")
            .patch("Workload/entry", json!({"status": {"conditions": conditions}}))
    })
}

fn unreserved(reason: &str, message: &str) -> Value {
    condition("QuotaReserved", "False", reason, message)
}

fn short_of_quota() -> Value {
    unreserved("Pending", "couldn't assign flavors to pod set w: insufficient unused quota for cpu in flavor f")
}

#[test]
fn a_workload_in_no_queue_was_suspended_by_its_user() {
    for kind in Kind::ALL {
        let scene = if kind == Kind::RayCronJob { suspended(kind).without(&["RayJob/"]) } else { suspended(kind) };
        scene.gets(Waiting, &["suspended"], Some("spec.suspend"));
    }
}

#[test]
fn a_workload_that_waits_for_quota_is_told_who_holds_it() {
    for scene in queued(&[short_of_quota()]) {
        let scene = scene.and(KUEUE, "Workload/other", "JobSet/big", "{spec: {queueName: q}, status: {admission: {}}}");
        assert!(scene.gets(Waiting, &["queued"], None).causes[0].message.ends_with("behind JobSet/big"));
        let blind = scene.forbidding(&["ClusterQueue", "ResourceFlavor"]).gets(Waiting, &["queued"], None);
        assert_eq!(blind.unread, ["ClusterQueues: forbidden"]);
    }
}

#[test]
fn a_held_queue_is_waited_for_and_a_missing_one_is_not() {
    for scene in queued(&[unreserved("Inadmissible", "ClusterQueue cq is inactive")]) {
        scene.edit("ClusterQueue/cq", "spec", "stopPolicy: Hold").gets(Waiting, &["queued"], None);
    }
    for conditions in [vec![], vec![unreserved("Misconfigured", "LocalQueue q doesn't exist")]] {
        for scene in queued(&conditions) {
            scene.without(&["LocalQueue/"]).gets(Stuck, &["never-admitted"], QUEUE_LABEL);
        }
    }
}

#[test]
fn what_can_never_be_admitted_is_found_by_kueue_s_words_or_by_the_rules() {
    let taint = unreserved("NoMatchingFlavor", "couldn't assign flavors to pod set w: untolerated taint in flavor f");
    for scene in queued(&[taint]) {
        let scene = scene.forbidding(&["ClusterQueue"]);
        scene.gets(Stuck, &["never-admitted"], Some("POD.tolerations"));
    }
    for scene in queued(&[]) {
        let scene = scene.edit("ClusterQueue/cq", "spec.resourceGroups[0].flavors[0].resources[2]", "nominalQuota: 1");
        let answer = scene.answer();
        assert_eq!((answer.state, answer.causes[0].rule), (Stuck, "why/never-admitted"), "{answer:#?}");
        assert!(answer.causes[0].message.contains("nvidia.com/gpu adds up to 2"), "{answer:#?}");
    }
}

#[test]
fn an_admission_check_is_waited_for_until_it_rejects() {
    for (state, expected, rule) in [("Pending", Waiting, "queued"), ("Rejected", Stuck, "never-admitted")] {
        for scene in queued(&[condition("QuotaReserved", "True", "", "")]) {
            let checks = format!("admissionChecks: [{{name: budget, state: {state}}}]");
            scene.edit("Workload/entry", "status", &checks).gets(expected, &[rule], None);
        }
    }
}

#[test]
fn an_eviction_comes_before_the_wait_that_follows_it() {
    for scene in queued(&[condition("Evicted", "True", "Preempted", ""), short_of_quota()]) {
        scene.gets(Waiting, &["preempted", "queued"], None);
    }
    for scene in queued(&[condition("Evicted", "True", "DeactivatedDueToMaximumExecutionTimeExceeded", "")]) {
        let scene = scene.edit("Workload/entry", "spec", "active: false");
        scene.gets(Failed, &["deadline"], Some("metadata.labels[kueue.x-k8s.io/max-exec-time-seconds]"));
    }
    for scene in queued(&[condition("Evicted", "True", "Deactivated", "")]) {
        scene.edit("Workload/entry", "spec", "active: false").gets(Stuck, &["suspended"], None);
    }
}

#[test]
fn kueue_s_timeout_hides_what_kept_the_pods_from_starting() {
    for scene in queued(&[condition("Evicted", "True", "PodsReadyTimeout", ""), short_of_quota()]) {
        let pod = scene.pod(0);
        let scene = scene.event(&pod, "Failed", "Failed to pull image: not found", 100);
        scene.gets(Stuck, &["image", "deadline", "queued"], Some("POD.containers[0].image"));
    }
}

#[test]
fn a_workload_that_kueue_has_not_acted_on_gets_a_moment() {
    for scene in queued(&[]) {
        let scene = scene.without(&["Workload/"]);
        scene.gets(Stuck, &["no-operator"], None);
        scene.clone().forbidding(&["Workload"]).gets(Waiting, &["queued"], None);
        scene.seen_at(3).is(Starting);
    }
}
