//! Sends an object through both webhooks, as the API server does.

use anteroom::admission::{self, Phase, Route, probe};
use anteroom::engine::Engine;
use anteroom::facts::Profile;
use anteroom::model::Kind;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use json_patch::{Patch, PatchOperation};
use serde_json::Value;

use crate::engine::conformance::case::Input;
use crate::engine::conformance::path;

pub struct Outcome {
    pub allowed: bool,
    /// Each as `rule field`, sorted.
    pub denials: Vec<String>,
    pub warnings: Vec<String>,
    pub stored: Value,
}

/// Judges by the releases that the verdicts were recorded from.
pub fn engine(gates: &str) -> Engine {
    let mut engine = Engine::default();
    engine.target.told = Profile {
        kubernetes: "1.34".parse().ok(),
        kuberay: "1.7".parse().ok(),
        jobset: "0.12".parse().ok(),
        kueue: None,
        trainer: None,
        gates: gates.parse().expect("known feature gates"),
    };
    engine
}

pub fn admit(engine: &Engine, input: &Input) -> Outcome {
    let kind = Kind::ALL.into_iter().find(|kind| input.object["kind"] == kind.name()).expect("a known kind");
    let send = |phase, object: &Value| {
        let review = probe::review("1", object, input.old.as_ref()).to_string();
        let answer = admission::answer(engine, Route { phase, kind }, review.as_bytes()).expect("a review");
        serde_json::from_slice::<Value>(&answer.body).expect("a reply in JSON")["response"].take()
    };

    let (mut stored, mutated) = (input.object.clone(), send(Phase::Mutate, &before_naming(input)));
    assert_eq!(mutated["allowed"], true, "{}: the mutating webhook denied", input.name);
    apply_patch(&mut stored, &mutated, &input.name);
    assert_eq!(send(Phase::Mutate, &stored).get("patch"), None, "{}: a second call patched again", input.name);
    let validated = send(Phase::Validate, &stored);
    assert_eq!(validated.get("patch"), None, "{}: the validating webhook patched", input.name);

    let causes = items(&validated["status"]["details"]["causes"]);
    let denials = causes.map(|cause| (text(&cause["field"]), text(&cause["message"])));
    let warnings = items(&mutated["warnings"]).chain(items(&validated["warnings"]));
    let warnings = warnings.map(|line| text(line).split_once(": ").expect("a warning starts with its field"));
    Outcome {
        allowed: validated["allowed"] == true,
        denials: summarize(denials, &input.at),
        warnings: summarize(warnings, &input.at),
        stored,
    }
}

/// The API server generates a name between the two webhooks.
fn before_naming(input: &Input) -> Value {
    let mut object = input.object.clone();
    let metadata = object["metadata"].as_object_mut().expect("metadata");
    if input.old.is_none() && metadata.contains_key("generateName") {
        metadata.shift_remove("name");
    }
    object
}

/// A patch may fill in what is empty and rewrite a fractional number, and nothing else.
fn apply_patch(object: &mut Value, response: &Value, name: &str) {
    let Some(encoded) = response["patch"].as_str() else { return };
    let patch: Patch = serde_json::from_slice(&BASE64_STANDARD.decode(encoded).expect("base64")).expect("a patch");
    for operation in patch.0 {
        let before = object.pointer(operation.path().as_str()).unwrap_or(&Value::Null);
        let is_empty = before.is_null() || before == "" || before.as_object().is_some_and(|map| map.is_empty());
        let writes = matches!(operation, PatchOperation::Add(_) | PatchOperation::Replace(_));
        assert!(writes && (is_empty || before.is_f64()), "{name}: {operation} overwrites {before}");
        json_patch::patch(object, &[operation]).expect("a patch that applies");
    }
}

fn summarize<'a>(findings: impl Iterator<Item = (&'a str, &'a str)>, at: &str) -> Vec<String> {
    let line = |(field, message): (&str, &str)| {
        let ending = message.strip_suffix(']').and_then(|message| message.rsplit_once('['));
        let (_, rule) = ending.unwrap_or_else(|| panic!("{message:?} does not end with a rule id"));
        format!("{rule} {}", path::relative(at, field))
    };
    let mut lines: Vec<_> = findings.map(line).collect();
    lines.sort();
    lines
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}
