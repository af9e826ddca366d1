//! Reviews with known verdicts, which the server sends itself to learn whether it works.

use serde_json::{Value, json};

use super::request::{API_VERSION, KIND};
use super::{Phase, Route};
use crate::rules::example::healthy;

const UID: &str = "self-probe";

pub struct Probe {
    pub route: Route,
    /// An AdmissionReview, as JSON.
    pub body: Vec<u8>,
    /// The verdict under `Engine::default()`.
    pub allowed: bool,
}

impl Probe {
    /// Says what is wrong with `reply`, if anything is.
    pub fn verify(&self, reply: &[u8]) -> Result<(), String> {
        let reply: Value = serde_json::from_slice(reply).map_err(|error| format!("the reply is not JSON: {error}"))?;
        let response = &reply["response"];
        match response["allowed"].as_bool() {
            _ if response["warnings"].to_string().contains("[anteroom/") => {
                Err(format!("a {} could not be judged: {}", self.route.kind, response["warnings"][0]))
            }
            Some(allowed) if response["uid"] == UID && allowed == self.allowed => Ok(()),
            Some(true) if !self.allowed => Err(format!("an invalid {} was admitted", self.route.kind)),
            Some(false) if self.allowed => Err(format!("a valid {} was denied", self.route.kind)),
            _ => Err("the reply is not an AdmissionReview for this request".to_owned()),
        }
    }
}

/// A valid object for every route, and an invalid one for every validating route.
pub fn reviews() -> Vec<Probe> {
    let probe = |route: Route, allowed: bool| {
        let mut object = healthy(route.kind);
        if !allowed {
            object["metadata"]["name"] = "x".repeat(63).into();
        }
        Probe { route, body: review(UID, &object, None).to_string().into_bytes(), allowed }
    };
    let denials = Route::all().filter(|route| route.phase == Phase::Validate).map(|route| probe(route, false));
    Route::all().map(|route| probe(route, true)).chain(denials).collect()
}

/// The review that the API server would send to create `object`, or to update `old` to it.
pub fn review(uid: &str, object: &Value, old: Option<&Value>) -> Value {
    let (group, version) = object["apiVersion"].as_str().and_then(|text| text.split_once('/')).unwrap_or_default();
    json!({
        "apiVersion": API_VERSION,
        "kind": KIND,
        "request": {
            "uid": uid,
            "kind": {"group": group, "version": version, "kind": object["kind"]},
            "namespace": object["metadata"]["namespace"].as_str().unwrap_or("default"),
            "operation": if old.is_some() { "UPDATE" } else { "CREATE" },
            "object": object,
            "oldObject": old,
        },
    })
}
