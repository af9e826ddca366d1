//! No number, type or flood of findings switches the rules off.

use anteroom::engine::Engine;
use anteroom::model::Kind;
use anteroom::rules::MAX_FINDINGS;
use anteroom::rules::example::*;
use serde_json::{Value, json};

use crate::support::objects::{NOTHING, configured, edited, findings, object, submission};

fn denials(engine: &Engine, new: &Value, old: Option<&Value>) -> Vec<String> {
    findings(engine, new, old).into_iter().filter(|line| line.starts_with("deny")).collect()
}

/// A RayCluster whose head has more warnings than a review keeps.
fn flooded() -> Value {
    let mut cluster = healthy(Kind::RayCluster);
    let starved = |index| json!({"name": format!("c{index}"), "image": "a", "resources": {"limits": {"ephemeral-storage": "1m"}}});
    cluster["spec"]["headGroupSpec"]["template"]["spec"]["initContainers"] = (0..=MAX_FINDINGS).map(starved).collect();
    assert_eq!(findings(&Engine::default(), &cluster, None).len(), MAX_FINDINGS);
    cluster
}

#[test]
fn a_number_that_the_operator_cannot_decode_is_denied_beside_every_other_problem() {
    for number in ["9999999999", "2147483648"] {
        let set = edited(&object(JOB, &format!("backoffLimit: {number}")), POD, "restartPolicy: Sometimes");
        let found = denials(&Engine::default(), &set, None);
        assert!(found.contains(&format!("deny operator/number-too-large {}.backoffLimit", JOB.path)), "{found:?}");
        assert!(found.iter().any(|line| line.ends_with(&format!("{}.restartPolicy", POD.path))), "{found:?}");
    }
    let cluster = object(WORKER, "maxReplicas: 4294967296");
    let expected = format!("deny operator/number-too-large {}.maxReplicas", WORKER.path);
    assert_eq!(denials(&Engine::default(), &cluster, None), [expected]);
    assert_eq!(denials(&Engine::default(), &object(JOB, "activeDeadlineSeconds: 9999999999"), None), NOTHING);
}

#[test]
fn a_flood_of_stored_warnings_excuses_no_denial() {
    let old = flooded();
    let found = denials(&Engine::default(), &edited(&old, WORKER, "minReplicas: 9"), Some(&old));
    assert_eq!(found, [format!("deny ray/min-above-max {}.minReplicas", WORKER.path)]);
}

#[test]
fn a_flood_of_warnings_does_not_crowd_out_a_raised_rule() {
    let (engine, cluster) = (configured("rules: {ray/replicas-out-of-range: deny}"), flooded());
    let found = denials(&engine, &edited(&cluster, WORKER, "replicas: 99"), None);
    assert_eq!(found, [format!("deny ray/replicas-out-of-range {}.replicas", WORKER.path)]);
}

#[test]
fn a_stored_cron_job_keeps_firing_once_a_rule_is_raised() {
    let engine = configured("rules: {ray/replicas-out-of-range: deny}");
    let group = Place::new(Kind::RayJob, "spec.rayClusterSpec.workerGroupSpecs[0]");
    let job = object(group, "replicas: 99");
    assert_eq!(denials(&engine, &job, None), [format!("deny ray/replicas-out-of-range {}.replicas", group.path)]);
    let owner = "metadata: {ownerReferences: [{apiVersion: ray.io/v1, kind: RayCronJob, name: a, controller: true}]}";
    assert_eq!(denials(&engine, &edited(&job, RAY_JOB, owner), None), NOTHING);
}

#[test]
fn a_wrong_type_is_no_fault_of_anteroom_until_the_api_server_has_let_it_through() {
    let (engine, set) = (Engine::default(), object(REPLICATED_JOB, "replicas: two"));
    submission(&set, None).with_request(&set, |request| {
        let mutation = engine.mutate(request);
        assert!(mutation.patch.is_empty() && mutation.verdict.findings.is_empty() && !mutation.verdict.faulted);
        let verdict = engine.validate(request);
        assert!(verdict.allowed() && verdict.faulted);
    });
}
