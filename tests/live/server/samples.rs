//! Objects whose verdicts are known.

use anteroom::admission::Phase;
use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::{Value, json};

use crate::support::https::review_request;

pub const PATH: &str = "/validate-jobset-x-k8s-io-v1alpha2-jobset";
pub const UID: &str = "sample";
pub const MAX_BODY: usize = 7 << 20;
/// What is wrong with [`invalid`].
pub const RULE: &str = "jobset/subdomain";
pub const FIELD: &str = "spec.network.subdomain";

pub fn valid() -> Value {
    healthy(Kind::JobSet)
}

pub fn invalid() -> Value {
    let mut object = valid();
    object["spec"]["network"] = json!({"subdomain": "train.ml"});
    object
}

/// A review of [`invalid`].
pub fn review() -> Vec<u8> {
    review_request(Phase::Validate, UID, &invalid(), None).1
}

/// A review of [`invalid`] that a long argument brings to exactly `size` bytes.
pub fn review_of_size(size: usize) -> Vec<u8> {
    let mut object = invalid();
    let container = "/spec/replicatedJobs/0/template/spec/template/spec/containers/0";
    object.pointer_mut(container).unwrap()["command"] = json!(["PADDING"]);
    let text = String::from_utf8(review_request(Phase::Validate, UID, &object, None).1).unwrap();
    text.replace("PADDING", &"x".repeat(size - text.len() + "PADDING".len())).into_bytes()
}

/// Checks the `response` to a review of [`invalid`].
#[track_caller]
pub fn assert_denied(response: &Value) {
    assert_eq!(response["allowed"], false, "{response}");
    let causes = response["status"]["details"]["causes"].as_array().unwrap();
    let is_expected =
        |cause: &Value| cause["field"] == FIELD && cause["message"].as_str().unwrap().ends_with(&format!("[{RULE}]"));
    assert!(causes.iter().any(is_expected), "{response}");
}
