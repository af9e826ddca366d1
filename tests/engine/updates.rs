//! On UPDATE, only new findings deny.

use anteroom::engine::Engine;
use anteroom::rules::example::*;
use serde_json::{Value, json};

use crate::support::objects::{edited, findings, object};

fn denials(new: &Value, old: &Value) -> Vec<String> {
    findings(&Engine::default(), new, Some(old)).into_iter().filter(|line| line.starts_with("deny")).collect()
}

fn groups(cluster: &mut Value) -> &mut Vec<Value> {
    cluster["spec"]["workerGroupSpecs"].as_array_mut().expect("worker groups")
}

#[test]
fn an_old_fault_follows_its_group_and_is_no_licence_for_another() {
    let old = object(WORKER, "minReplicas: 9");
    let mut new = old.clone();
    let mut other = groups(&mut new)[0].clone();
    other["groupName"] = "other".into();
    groups(&mut new).insert(0, other);
    assert_eq!(denials(&new, &old), ["deny ray/min-above-max spec.workerGroupSpecs[0].minReplicas"]);
    let kept = "warn ray/min-above-max spec.workerGroupSpecs[1].minReplicas".to_owned();
    assert!(findings(&Engine::default(), &new, Some(&old)).contains(&kept));
}

#[test]
fn items_without_names_are_matched_by_count_and_wording() {
    let pod = Place::new(WORKER.kind, "spec.workerGroupSpecs[0].template.spec");
    let old = object(pod, "tolerations: [{key: a, operator: Exist}]");
    let shifted = edited(&old, pod, "tolerations: [{key: kueue, operator: Exists}, {key: a, operator: Exist}]");
    assert_eq!(denials(&shifted, &old), crate::support::objects::NOTHING);
    let added = edited(&old, pod, "tolerations: [{key: b, operator: Equals}, {key: a, operator: Exist}]");
    assert_eq!(denials(&added, &old), [format!("deny pod/toleration {}.tolerations[0].operator", pod.path)]);
}

#[test]
fn a_terminating_object_is_still_protected_from_new_faults() {
    let old = object(RAY_CLUSTER, "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [example.com/a]}");
    let new = edited(&old, WORKER, "minReplicas: 9");
    assert_eq!(denials(&new, &old), ["deny ray/min-above-max spec.workerGroupSpecs[0].minReplicas"]);
}

#[test]
fn an_object_with_more_faults_than_are_kept_can_still_be_finalized() {
    let mut old = healthy(WORKER.kind);
    let env: Value = (0..6_000).map(|index| json!({"name": format!("A={index}")})).collect();
    groups(&mut old)[0]["template"]["spec"]["containers"][0]["env"] = env;
    let new = edited(&old, RAY_CLUSTER, "metadata: {finalizers: [example.com/a]}");
    assert!(!crate::support::objects::admit(&Engine::default(), &old, None).allowed());
    assert_eq!(denials(&new, &old), crate::support::objects::NOTHING);
}

#[test]
fn an_old_warning_is_no_excuse_for_a_new_denial() {
    let old = object(RAY_SERVICE_SPEC, "serveConfigV2: 'applications: []'");
    let new = edited(&old, RAY_SERVICE_SPEC, "serveConfigV2: 'applications: ['");
    assert_eq!(denials(&new, &old), ["deny rayservice/serve-config spec.serveConfigV2"]);
}

#[test]
fn the_autoscaler_gets_through_whatever_is_configured() {
    let engine = crate::support::objects::configured("rules: {ray/replicas-out-of-range: deny}");
    let finding = "ray/replicas-out-of-range spec.workerGroupSpecs[0].replicas";
    for (autoscaling, severity) in [(true, "warn"), (false, "deny")] {
        let old = object(CLUSTER_SPEC, &format!("enableInTreeAutoscaling: {autoscaling}"));
        let old = edited(&old, WORKER, "{replicas: 0, minReplicas: 2}");
        let new = edited(&old, WORKER, "{replicas: 1, scaleStrategy: {workersToDelete: [a]}}");
        assert_eq!(findings(&engine, &new, Some(&old)), [format!("{severity} {finding}")]);
    }
}

#[test]
fn the_cluster_that_a_stored_parent_makes_is_never_denied() {
    let finding = "ray/group-name-invalid spec.workerGroupSpecs[0].groupName";
    for (owner, severity) in
        [("apiVersion: ray.io/v1, kind: RayService", "warn"), ("apiVersion: v1, kind: ConfigMap", "deny")]
    {
        let owned = format!("metadata: {{ownerReferences: [{{{owner}, controller: true}}]}}");
        let child = edited(&object(WORKER, "groupName: gpu_w"), RAY_CLUSTER, &owned);
        assert_eq!(findings(&Engine::default(), &child, None), [format!("{severity} {finding}")]);
    }
}
