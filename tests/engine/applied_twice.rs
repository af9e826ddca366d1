//! What an update gets back of the defaults, and what stays the user's to change.

use anteroom::defaults::{OPT_OUT, RECORD_ANNOTATION};
use anteroom::engine::Engine;
use anteroom::model::Kind;
use anteroom::rules::example::*;
use anteroom::workload::LAST_APPLIED;
use serde_json::{Value, json};

use crate::engine::defaults::{SITE, patch};
use crate::support::objects::{NOTHING, configured, edited, findings, mutate, object, stored};

const CHANGED: &str = "defaults: [{labels: {site: b}, nodeSelector: {zone: z}, imagePullSecrets: [{name: new}]}]";
const RAY_POD: Place = Place::new(Kind::RayCluster, "spec.workerGroupSpecs[0].template.spec");
const OWN: &str = "{nodeSelector: {disk: ssd}, tolerations: [{key: own, operator: Exists}]}";

/// `object` as it would be stored in place of `old`. A second call of the webhook must change nothing.
pub fn updated(engine: &Engine, object: &Value, old: &Value) -> Value {
    let mut object = object.clone();
    assert!(!mutate(engine, &mut object, Some(old)).faulted);
    assert_eq!(patch(engine, &object, Some(old)), json!([]));
    object
}

fn worker_pod(cluster: &Value) -> &Value {
    &cluster["spec"]["workerGroupSpecs"][0]["template"]["spec"]
}

fn annotated(object: &Value, key: &str, value: &str) -> Value {
    let mut object = object.clone();
    object["metadata"]["annotations"][key] = value.into();
    object
}

/// As a release that kept no record stored it.
fn unrecorded(manifest: &Value) -> Value {
    let mut old = stored(&configured(SITE), manifest);
    old["metadata"] = manifest["metadata"].clone();
    old
}

#[test]
fn the_record_keeps_its_format() {
    let engine =
        configured(&format!("{SITE}\n  - {{whenRequests: cpu, priorityClassName: low, replicasFromMinimum: true}}"));
    let created = stored(&engine, &object(WORKER, "{groupName: head, replicas: 0, minReplicas: 1}"));
    let common = r#""imagePullSecrets/regcred","labels/site","nodeSelector/pool","priorityClassName""#;
    let expected = format!(
        r#"[{{"groups":["worker/head"],"added":[{common},"replicas","tolerations/gpu:"]}},{{"groups":["head"],"added":[{common},"tolerations/gpu:"]}}]"#
    );
    assert_eq!(created["metadata"]["annotations"][RECORD_ANNOTATION], expected);
    assert_eq!(stored(&Engine::default(), &healthy(Kind::RayJob)), healthy(Kind::RayJob), "nothing is configured");
}

#[test]
fn what_the_user_wrote_can_be_removed_even_if_it_equals_a_default() {
    let engine = configured(SITE);
    let old = stored(&engine, &edited(&object(RAY_POD, OWN), RAY_POD, "nodeSelector: {pool: gpu}"));
    let new = updated(&engine, &healthy(Kind::RayCluster), &old);
    assert_eq!(worker_pod(&new).get("nodeSelector"), None);
    assert_eq!(worker_pod(&new)["tolerations"], json!([{"key": "gpu", "operator": "Exists"}]));
}

#[test]
fn a_default_that_the_user_overrides_becomes_theirs() {
    let (engine, manifest) = (configured(SITE), healthy(Kind::RayCluster));
    let own = "{nodeSelector: {pool: cpu}, tolerations: [{key: gpu, effect: NoSchedule}]}";
    let overridden = updated(&engine, &object(RAY_POD, own), &stored(&engine, &manifest));
    for (key, value) in parse(own).as_object().unwrap() {
        assert_eq!(&worker_pod(&overridden)[key], value);
        assert_eq!(worker_pod(&updated(&engine, &manifest, &overridden)).get(key), None);
    }
}

#[test]
fn an_object_can_decline_its_defaults() {
    let (engine, manifest) = (configured(SITE), healthy(Kind::RayService));
    let declining = annotated(&manifest, RECORD_ANNOTATION, OPT_OUT);
    assert_eq!(stored(&engine, &declining), declining);
    assert_eq!(updated(&engine, &declining, &stored(&engine, &manifest)), declining);
    assert_eq!(updated(&engine, &manifest, &declining)["spec"], manifest["spec"]);
}

#[test]
fn groups_are_matched_by_name_and_only_a_new_one_gets_todays_defaults() {
    let mut manifest = healthy(Kind::RayCluster);
    let old = stored(&configured(SITE), &manifest);
    let groups = manifest["spec"]["workerGroupSpecs"].as_array_mut().unwrap();
    groups.insert(0, groups[0].clone());
    groups[0]["groupName"] = "added".into();
    let new = updated(&configured(CHANGED), &manifest, &old);
    assert_eq!(worker_pod(&new)["nodeSelector"], json!({"zone": "z"}));
    assert_eq!(new["spec"]["workerGroupSpecs"][1], old["spec"]["workerGroupSpecs"][0]);
    assert_eq!(updated(&Engine::default(), &manifest, &new), new);
}

#[test]
fn kueue_can_add_to_a_template_and_take_it_back() {
    let engine = configured(SITE);
    let queued = stored(&engine, &object(JOBSET_SPEC, "suspend: true"));
    let flavor = "{nodeSelector: {flavor: a}, tolerations: [{key: gpu, operator: Exists}, {key: gpu, value: a}]}";
    let admitted = edited(&edited(&queued, POD, flavor), JOBSET_SPEC, "suspend: false");
    assert_eq!(updated(&engine, &admitted, &queued), admitted);
    assert_eq!(updated(&engine, &queued, &admitted), queued);
}

#[test]
fn a_cluster_keeps_its_defaults_when_kuberay_rewrites_it_from_its_rayservice() {
    let manifest = healthy(Kind::RayService);
    for service in [stored(&configured(SITE), &manifest), manifest] {
        let mut goal = healthy(Kind::RayCluster);
        (goal["metadata"], goal["spec"]) = (service["metadata"].clone(), service["spec"]["rayClusterConfig"].clone());
        let child = stored(&configured(CHANGED), &goal);
        assert_eq!(worker_pod(&child)["nodeSelector"]["zone"], "z");
        assert_eq!(updated(&Engine::default(), &goal, &child), child);
    }
}

#[test]
fn a_stored_rayservice_gets_nothing_that_it_lacks() {
    let worker = Place::new(Kind::RayService, "spec.rayClusterConfig.workerGroupSpecs[0]");
    let old = object(worker, "{rayStartParams: null, template: {spec: {containers: [{name: ray}]}}}");
    let new = edited(&old, RAY_SERVICE_SPEC, "serveConfigV2: 'applications: [{name: b, import_path: \"b:app\"}]'");
    assert_eq!(patch(&configured(SITE), &new, Some(&old)), json!([]));
    let with_own = edited(&old, worker, "template: {spec: {nodeSelector: {pool: gpu}}}");
    assert_eq!(patch(&configured(SITE), &old, Some(&with_own)), json!([]));
}

#[test]
fn derived_defaults_follow_their_source() {
    let engine = configured("defaults: [{replicasFromMinimum: true, labels: {a: b}}]");
    let manifest = object(WORKER, "{replicas: 0, minReplicas: 3, template: {spec: {containers: [{name: ray}]}}}");
    let upgraded = edited(&edited(&manifest, HEAD_CONTAINER, "image: rayproject/ray:2.57.0"), WORKER, "minReplicas: 2");
    let new = updated(&engine, &upgraded, &stored(&engine, &manifest));
    assert_eq!(worker_pod(&new)["containers"][0]["image"], "rayproject/ray:2.57.0");
    assert_eq!(new["spec"]["workerGroupSpecs"][0]["replicas"], 2);
    let emptied = updated(&engine, &edited(&upgraded, WORKER, "minReplicas: 0"), &new);
    assert_eq!(emptied["spec"]["workerGroupSpecs"][0]["replicas"], 0);

    let head = Place::new(Kind::RayJob, "spec.rayClusterSpec.headGroupSpec.template.spec.containers[0]");
    let job = stored(&engine, &healthy(Kind::RayJob));
    let own = edited(
        &job,
        RAY_JOB_SPEC,
        "submitterPodTemplate: {spec: {containers: [{name: a, image: 'rayproject/ray:2.56.0'}]}}",
    );
    for (old, image) in [(job, "rayproject/ray:2.57.0"), (own, "rayproject/ray:2.56.0")] {
        let new = updated(&engine, &edited(&old, head, "image: rayproject/ray:2.57.0"), &old);
        assert_eq!(new["spec"]["submitterPodTemplate"]["spec"]["containers"][0]["image"], image);
    }
}

#[test]
fn leaving_out_a_value_that_was_no_default_is_still_a_change() {
    let engine = configured(SITE);
    for (place, own, key) in [
        (JOB, "completionMode: NonIndexed", "completionMode"),
        (POD, "restartPolicy: Never", "restartPolicy"),
        (POD, "nodeSelector: {disk: ssd}", "nodeSelector"),
    ] {
        let old = stored(&engine, &object(place, own));
        let expected = format!("deny jobset/replicated-jobs-immutable {}.{key}", place.path);
        assert_eq!(findings(&engine, &healthy(Kind::JobSet), Some(&old)), [expected]);
    }
}

#[test]
fn without_a_record_todays_defaults_are_restored_and_the_users_fields_are_not() {
    let (engine, manifest) = (configured(SITE), object(RAY_POD, OWN));
    let old = unrecorded(&manifest);
    assert_eq!(updated(&engine, &manifest, &old), old);
    assert_eq!(findings(&engine, &manifest, Some(&old)), NOTHING);
    let plain = healthy(Kind::RayCluster);
    assert_eq!(updated(&engine, &plain, &old), unrecorded(&plain));
    assert_eq!(updated(&Engine::default(), &plain, &manifest), plain, "nothing is configured");
}

#[test]
fn without_a_record_what_the_configuration_no_longer_gives_is_not_restored() {
    let applied = |manifest: Value| annotated(&manifest, LAST_APPLIED, &manifest.to_string());
    let recreating = object(CLUSTER_SPEC, "upgradeStrategy: {type: Recreate}");
    for manifest in [healthy(Kind::RayCluster), applied(recreating)] {
        for engine in [configured(CHANGED), Engine::default()] {
            assert_eq!(updated(&engine, &manifest, &unrecorded(&manifest)), manifest);
        }
    }
}

#[test]
fn without_a_record_nothing_that_kueue_may_have_written_is_put_back() {
    // The flavor's label and toleration equal the configured defaults, and the JobSet is older than those.
    let engine = configured(SITE);
    let flavor = "{nodeSelector: {pool: gpu}, tolerations: [{key: gpu, operator: Exists}]}";
    let plain = stored(&Engine::default(), &healthy(Kind::JobSet));
    let queued = edited(&plain, JOBSET, "metadata: {labels: {kueue.x-k8s.io/queue-name: q}}");
    let suspended = |object: &Value| edited(object, JOBSET_SPEC, "suspend: true");
    let marked = |object: &Value| edited(object, POD_TEMPLATE, "metadata: {labels: {kueue.x-k8s.io/podset: workers}}");
    for (admitted, restored) in [
        (edited(&queued, POD, flavor), suspended(&queued)),
        (edited(&queued, POD, flavor), queued.clone()),
        (suspended(&marked(&edited(&queued, POD, flavor))), suspended(&queued)),
        (marked(&edited(&plain, POD, flavor)), suspended(&plain)),
    ] {
        assert_eq!(updated(&engine, &restored, &admitted), restored);
    }
}

#[test]
fn a_record_made_while_kueue_runs_the_workload_lists_nothing_of_kueues() {
    let engine = configured(SITE);
    let queued = object(RAY_CLUSTER, "metadata: {labels: {kueue.x-k8s.io/queue-name: q}}");
    let admitted = unrecorded(&queued);
    let recorded = updated(&engine, &annotated(&admitted, RECORD_ANNOTATION, "[]"), &admitted);
    let evicted = updated(&engine, &edited(&queued, CLUSTER_SPEC, "suspend: true"), &recorded);
    assert_eq!(worker_pod(&evicted).get("nodeSelector"), None);
    assert_eq!(worker_pod(&evicted)["imagePullSecrets"], json!([{"name": "regcred"}]));
}

#[test]
fn without_a_record_a_workload_that_waits_in_its_queue_keeps_its_defaults() {
    let waiting = object(RAY_CLUSTER, "{metadata: {labels: {kueue.x-k8s.io/queue-name: q}}, spec: {suspend: true}}");
    assert_eq!(updated(&configured(SITE), &waiting, &unrecorded(&waiting)), unrecorded(&waiting));
}

#[test]
fn without_a_record_the_last_applied_manifest_says_what_is_the_users() {
    let applied = |manifest: Value| annotated(&manifest, LAST_APPLIED, &manifest.to_string());
    let old = unrecorded(&applied(object(RAY_POD, "nodeSelector: {pool: gpu, disk: ssd}")));
    let new = updated(&configured(SITE), &applied(healthy(Kind::RayCluster)), &old);
    assert_eq!(worker_pod(&new).get("nodeSelector"), None);
    assert_eq!(worker_pod(&new)["imagePullSecrets"], json!([{"name": "regcred"}]));
}

#[test]
fn an_object_without_a_record_gets_one_on_request() {
    let (engine, manifest) = (configured(SITE), object(RAY_POD, OWN));
    let old = unrecorded(&manifest);
    assert_eq!(updated(&engine, &annotated(&old, RECORD_ANNOTATION, "[]"), &old), stored(&engine, &manifest));
}

#[test]
fn an_equal_immutable_block_gets_its_stored_spelling_and_a_changed_one_does_not() {
    let set = |policy: &str, claim: &str| {
        object(
            JOBSET_SPEC,
            &format!("failurePolicy: {{{policy}}}\nvolumeClaimPolicies: [{{templates: [{{{claim}}}]}}]"),
        )
    };
    let engine = Engine::default();
    let by_hand = set("maxRestarts: 0, rules: []", "spec: {resources: {requests: {storage: 1024Mi}}}");
    let by_go = set("", "spec: {resources: {requests: {storage: 1Gi}}}, metadata: {}, status: {}");
    for (first, second) in [(&by_hand, &by_go), (&by_go, &by_hand)] {
        let old = stored(&engine, first);
        assert_eq!(updated(&engine, second, &old), old);
    }
    for claim in
        ["spec: {resources: {requests: {storage: 2Gi}}}", "spec: {resources: {requests: {storage: 1Gi}}, novel: 1}"]
    {
        let changed = set("maxRestarts: 1", claim);
        assert_eq!(updated(&engine, &changed, &stored(&engine, &by_hand)), stored(&engine, &changed));
    }
}

#[test]
fn a_submitter_that_anteroom_wrote_goes_when_the_mode_changes_and_the_users_own_stays() {
    let (engine, job) = (configured(SITE), object(RAY_JOB_SPEC, "{suspend: true, shutdownAfterJobFinishes: true}"));
    let in_mode = |job: &Value, mode| edited(job, RAY_JOB_SPEC, &format!("submissionMode: {mode}"));
    let old = stored(&engine, &job);
    for mode in ["SidecarMode", "HTTPMode"] {
        assert_eq!(updated(&engine, &in_mode(&old, mode), &old), stored(&engine, &in_mode(&job, mode)));
    }
    let own = stored(
        &engine,
        &edited(&job, RAY_JOB_SPEC, "submitterPodTemplate: {spec: {containers: [{name: a, image: b}]}}"),
    );
    let found = findings(&engine, &in_mode(&own, "SidecarMode"), Some(&own));
    assert!(found.contains(&"deny rayjob/sidecar-submitter spec.submitterPodTemplate".to_owned()), "{found:?}");
}

#[test]
fn one_entry_can_tolerate_several_values_of_a_taint() {
    let both = "[{key: g, value: a, effect: NoSchedule}, {key: g, value: b, effect: NoSchedule}]";
    let later = "[{key: g, value: c, effect: NoSchedule}]";
    let engine = configured(&format!("defaults: [{{tolerations: {both}}}, {{tolerations: {later}}}]"));
    let manifest = healthy(Kind::RayCluster);
    let old = stored(&engine, &manifest);
    assert_eq!(worker_pod(&old)["tolerations"], parse(both));
    assert_eq!(updated(&Engine::default(), &manifest, &old), old);
}
