//! On an update, only new findings deny.

use anteroom::model::Kind;
use anteroom::rules::example::*;
use serde_json::{Value, json};

use crate::support::case::a;
use crate::support::objects::NOTHING;

fn groups(cluster: &mut Value) -> &mut Vec<Value> {
    cluster["spec"]["workerGroupSpecs"].as_array_mut().expect("worker groups")
}

#[test]
fn an_old_fault_follows_its_group_and_is_no_licence_for_another() {
    let update = a(Kind::RayCluster).at(WORKER, "minReplicas: 9").stored().edit(|cluster| {
        let mut other = groups(cluster)[0].clone();
        other["groupName"] = "other".into();
        groups(cluster).insert(0, other);
    });
    assert_eq!(update.denials(), ["deny ray/min-above-max spec.workerGroupSpecs[0].minReplicas"]);
    assert!(update.lines().contains(&"warn ray/min-above-max spec.workerGroupSpecs[1].minReplicas".to_owned()));
}

#[test]
fn items_without_names_are_matched_by_count_and_key() {
    let pod = "spec.workerGroupSpecs[0].template.spec";
    let stored = a(Kind::RayCluster).with(pod, "tolerations: [{key: a, operator: Exist}]").stored();
    let shifted = stored.clone().with(pod, "tolerations: [{key: kueue, operator: Exists}, {key: a, operator: Exist}]");
    assert_eq!(shifted.denials(), NOTHING);
    let added = stored.with(pod, "tolerations: [{key: b, operator: Equals}, {key: a, operator: Exist}]");
    assert_eq!(added.denials(), [format!("deny pod/toleration {pod}.tolerations[0].operator")]);
}

#[test]
fn a_terminating_object_is_still_protected_from_new_faults() {
    let terminating = "{deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [example.com/a]}";
    let update = a(Kind::RayCluster).with("metadata", terminating).stored().at(WORKER, "minReplicas: 9");
    assert_eq!(update.denials(), ["deny ray/min-above-max spec.workerGroupSpecs[0].minReplicas"]);
}

#[test]
fn an_object_with_more_faults_than_are_kept_can_still_be_finalized() {
    let env: Value = (0..6_000).map(|index| json!({"name": format!("A={index}")})).collect();
    let flooded =
        a(Kind::RayCluster).edit(|cluster| groups(cluster)[0]["template"]["spec"]["containers"][0]["env"] = env);
    assert!(!flooded.verdict().allowed());
    assert_eq!(flooded.stored().with("metadata", "finalizers: [example.com/a]").denials(), NOTHING);
}

#[test]
fn an_old_warning_is_no_excuse_for_a_new_denial() {
    let stored = a(Kind::RayService).with("spec", "serveConfigV2: 'applications: []'").stored();
    let update = stored.with("spec", "serveConfigV2: 'applications: ['");
    assert_eq!(update.denials(), ["deny rayservice/serve-config spec.serveConfigV2"]);
}

#[test]
fn the_autoscaler_gets_through_whatever_is_configured() {
    for (autoscaling, severity) in [(true, "warn"), (false, "deny")] {
        a(Kind::RayCluster)
            .config("rules: {ray/replicas-out-of-range: deny}")
            .with("spec", &format!("enableInTreeAutoscaling: {autoscaling}"))
            .at(WORKER, "{replicas: 0, minReplicas: 2}")
            .stored()
            .at(WORKER, "{replicas: 1, scaleStrategy: {workersToDelete: [a]}}")
            .gets(&format!("{severity} ray/replicas-out-of-range"), "spec.workerGroupSpecs[0].replicas");
    }
}

#[test]
fn the_cluster_that_a_stored_parent_makes_is_never_denied() {
    for (owner, severity) in
        [("apiVersion: ray.io/v1, kind: RayService", "warn"), ("apiVersion: v1, kind: ConfigMap", "deny")]
    {
        a(Kind::RayCluster)
            .with("metadata", &format!("ownerReferences: [{{{owner}, controller: true}}]"))
            .at(WORKER, "groupName: gpu_w")
            .gets(&format!("{severity} ray/group-name-invalid"), "spec.workerGroupSpecs[0].groupName");
    }
}
