//! No number, type or flood of findings switches the rules off.

use anteroom::model::Kind;
use anteroom::rules::MAX_FINDINGS;
use anteroom::rules::example::*;
use serde_json::json;

use crate::support::case::{Case, a};
use crate::support::objects::{NOTHING, submission};

const RAISED: &str = "rules: {ray/replicas-out-of-range: deny}";

/// A RayCluster whose head has more warnings than a review keeps.
fn flooded() -> Case {
    let resources = json!({"limits": {"ephemeral-storage": "1m"}});
    let starved = |index| json!({"name": format!("c{index}"), "image": "a", "resources": resources});
    let containers = (0..=MAX_FINDINGS).map(starved).collect();
    let case = a(Kind::RayCluster)
        .edit(|cluster| cluster["spec"]["headGroupSpec"]["template"]["spec"]["initContainers"] = containers);
    assert_eq!(case.findings().len(), MAX_FINDINGS);
    case
}

#[test]
fn a_number_that_the_operator_cannot_decode_is_denied_beside_every_other_problem() {
    for number in ["9999999999", "2147483648"] {
        let set = a(Kind::JobSet).at(JOB, &format!("backoffLimit: {number}")).at(POD, "restartPolicy: Sometimes");
        let found = set.denials();
        assert!(found.contains(&format!("deny operator/number-too-large {}.backoffLimit", JOB.path)), "{found:?}");
        assert!(found.iter().any(|line| line.ends_with(&format!("{}.restartPolicy", POD.path))), "{found:?}");
    }
    let cluster = a(Kind::RayCluster).at(WORKER, "maxReplicas: 4294967296");
    assert_eq!(cluster.denials(), [format!("deny operator/number-too-large {}.maxReplicas", WORKER.path)]);
    assert_eq!(a(Kind::JobSet).at(JOB, "activeDeadlineSeconds: 9999999999").denials(), NOTHING);
}

#[test]
fn a_flood_of_stored_warnings_excuses_no_denial() {
    let update = flooded().stored().at(WORKER, "minReplicas: 9");
    assert_eq!(update.denials(), [format!("deny ray/min-above-max {}.minReplicas", WORKER.path)]);
}

#[test]
fn a_flood_of_warnings_does_not_crowd_out_a_raised_rule() {
    let cluster = flooded().config(RAISED).at(WORKER, "replicas: 99");
    assert_eq!(cluster.denials(), [format!("deny ray/replicas-out-of-range {}.replicas", WORKER.path)]);
}

#[test]
fn a_stored_cron_job_keeps_firing_once_a_rule_is_raised() {
    let group = "spec.rayClusterSpec.workerGroupSpecs[0]";
    let job = a(Kind::RayJob).config(RAISED).with(group, "replicas: 99");
    assert_eq!(job.denials(), [format!("deny ray/replicas-out-of-range {group}.replicas")]);
    let owner = "ownerReferences: [{apiVersion: ray.io/v1, kind: RayCronJob, name: a, controller: true}]";
    assert_eq!(job.with("metadata", owner).denials(), NOTHING);
}

#[test]
fn a_wrong_type_is_no_fault_of_anteroom_until_the_api_server_has_let_it_through() {
    let Case { engine, object, .. } = a(Kind::JobSet).at(REPLICATED_JOB, "replicas: two");
    submission(&object, None).with_request(&object, |request| {
        let mutation = engine.mutate(request);
        assert!(mutation.patch.is_empty() && mutation.verdict.findings.is_empty() && !mutation.verdict.faulted);
        let verdict = engine.validate(request);
        assert!(verdict.allowed() && verdict.faulted);
    });
}
