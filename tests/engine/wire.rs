//! The AdmissionReview that the API server gets back.

use anteroom::admission::{self, Phase, Route, probe};
use anteroom::engine::Engine;
use anteroom::model::Kind;
use anteroom::model::document::MAX_VALUES;
use anteroom::rules::example::*;
use serde_json::{Value, json};

use crate::support::objects::{configured, kind_of, object};

const VALIDATE: Route = Route { phase: Phase::Validate, kind: Kind::JobSet };

fn send(engine: &Engine, route: Route, review: &Value) -> Value {
    let answer = admission::answer(engine, route, review.to_string().as_bytes()).expect("a well-formed review");
    serde_json::from_slice::<Value>(&answer.body).expect("a reply in JSON")["response"].take()
}

fn validate(engine: &Engine, object: &Value) -> Value {
    send(engine, Route { kind: kind_of(object), ..VALIDATE }, &probe::review("1", object, None))
}

fn with_container(key: &str, value: Value) -> Value {
    let mut set = healthy(Kind::JobSet);
    set["spec"]["replicatedJobs"][1]["template"]["spec"]["template"]["spec"]["containers"][0][key] = value;
    set
}

fn with_bad_env(count: usize) -> Value {
    with_container("env", (0..count).map(|index| json!({"name": format!("A={index}")})).collect())
}

#[test]
fn a_clean_object_gets_the_shortest_reply() {
    assert_eq!(validate(&Engine::default(), &healthy(Kind::JobSet)), json!({"uid": "1", "allowed": true}));
}

#[test]
fn a_denial_is_an_invalid_status_with_a_cause_that_stands_by_itself() {
    let response = validate(&Engine::default(), &object(JOBSET_SPEC, "network: {subdomain: A}"));
    let status = &response["status"];
    assert_eq!(
        [&response["allowed"], &status["code"], &status["reason"]],
        [&json!(false), &json!(422), &json!("Invalid")]
    );
    let message = r#"the subdomain "A" contains 'A', so the JobSet's headless Service cannot be created; write "a" [jobset/subdomain]"#;
    let cause = json!({"reason": "FieldValueInvalid", "field": "spec.network.subdomain", "message": message});
    assert_eq!(
        status["details"],
        json!({"group": "jobset.x-k8s.io", "kind": "JobSet", "name": "train", "causes": [cause]})
    );
    assert_eq!(response["auditAnnotations"], json!({"denied": "jobset/subdomain"}));
}

#[test]
fn causes_end_with_a_count_of_those_left_out() {
    let response = validate(&Engine::default(), &with_bad_env(130));
    let causes = response["status"]["details"]["causes"].as_array().unwrap();
    assert_eq!(causes.len(), 101);
    assert!(causes[100]["message"].as_str().unwrap().starts_with("30 more denials are left out"));
}

#[test]
fn warnings_fit_the_api_servers_limit_with_every_rule_heard_first() {
    let set = crate::support::objects::edited(&with_bad_env(200), JOB, "ttlSecondsAfterFinished: 60");
    let set = crate::support::objects::edited(&set, JOBSET_SPEC, "network: {subdomain: A}");
    let response = validate(&configured("mode: warn"), &set);
    let warnings: Vec<_> = response["warnings"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect();
    assert!(warnings.iter().map(|line| line.chars().count()).sum::<usize>() <= 3_200);
    for (line, rule) in warnings.iter().zip(["pod/env-name", "jobset/subdomain", "jobset/job-ttl", "pod/env-name"]) {
        assert!(line.ends_with(&format!("[{rule}]")), "{line}");
    }
    let left_out = 202 - (warnings.len() - 1);
    assert!(warnings.last().unwrap().contains(&format!(" {left_out} more warnings are left out")), "{warnings:?}");
}

#[test]
fn an_object_that_cannot_be_decoded_is_admitted_with_a_warning() {
    for set in [with_container("image", json!(5)), with_container("args", json!(vec![""; MAX_VALUES]))] {
        let response = validate(&configured("rules: {'*': deny}"), &set);
        assert_eq!(response["allowed"], true);
        assert!(response["warnings"][0].as_str().unwrap().ends_with("[anteroom/undecodable]"), "{response}");
    }
}

#[test]
fn deletions_and_subresources_are_never_judged() {
    let review = probe::review("1", &object(JOBSET_SPEC, "managedBy: x"), None);
    assert_eq!(send(&Engine::default(), VALIDATE, &review)["allowed"], false);
    for request in [json!({"operation": "DELETE", "object": null}), json!({"subResource": "status"})] {
        let mut review = review.clone();
        json_patch::merge(&mut review["request"], &request);
        assert_eq!(send(&Engine::default(), VALIDATE, &review), json!({"uid": "1", "allowed": true}));
    }
}

#[test]
fn a_body_that_is_no_review_is_refused_with_the_cause() {
    let v1 = |request: &str| format!(r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"{request}}}"#);
    for (body, cause) in [
        ("{".to_owned(), "not JSON"),
        (v1(&format!(r#","x":{}"#, "[".repeat(100_000))), "nested more than 120 levels"),
        ("7".to_owned(), "not an AdmissionReview"),
        (v1("").replace("v1", "v1beta1"), "only admission.k8s.io/v1"),
        (v1(""), "no request"),
        (v1(r#","request":{"operation":"CREATE"}"#), "uid"),
        (v1(r#","request":{"uid":"1","operation":"CREATE"}"#), "no request.object"),
        (probe::review("1", &healthy(Kind::RayJob), None).to_string(), "check the webhook's path"),
    ] {
        let error = admission::answer(&Engine::default(), VALIDATE, body.as_bytes()).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_self_probes_reviews_get_their_expected_verdicts() {
    for probe in probe::reviews() {
        let answer = admission::answer(&Engine::default(), probe.route, &probe.body).unwrap();
        assert_eq!(probe.verify(&answer.body), Ok(()));
    }
}
