//! Objects as JSON values, and what the engine says of them.

use std::sync::Arc;

use anteroom::engine::{Config, Engine, Stage, Submission, Verdict};
use anteroom::model::Kind;
use anteroom::rules::example::{Example, Place, healthy};
use serde_json::Value;

pub fn kind_of(object: &Value) -> Kind {
    Kind::ALL.into_iter().chain(Kind::RUNTIMES).find(|kind| object["kind"] == kind.name()).expect("a known kind")
}

/// A healthy object with `fragment` merged in at `place`.
pub fn object(place: Place, fragment: &str) -> Value {
    edited(&healthy(place.kind), place, fragment)
}

pub fn edited(object: &Value, place: Place, fragment: &str) -> Value {
    Example::at(place).edit(object.clone(), fragment)
}

pub fn configured(config: &str) -> Engine {
    Engine { config: Arc::new(Config::parse(config).expect("a valid configuration")), ..Engine::default() }
}

/// `object` as it would be stored.
pub fn stored(engine: &Engine, object: &Value) -> Value {
    let mut object = object.clone();
    mutate(engine, &mut object, None);
    object
}

pub fn admit(engine: &Engine, object: &Value, old: Option<&Value>) -> Verdict {
    engine.run(Stage::WEBHOOKS, &submission(object, old), &mut object.clone())
}

/// Runs the mutating webhook, and applies its patch to `object`.
pub fn mutate(engine: &Engine, object: &mut Value, old: Option<&Value>) -> Verdict {
    engine.run(&[Stage::Mutation], &submission(object, old), object)
}

pub fn submission<'a>(object: &Value, old: Option<&'a Value>) -> Submission<'a> {
    Submission { old, ..Submission::create(kind_of(object), jiff::Timestamp::now()) }
}

/// Each finding as `severity rule field`.
pub fn findings(engine: &Engine, object: &Value, old: Option<&Value>) -> Vec<String> {
    let findings = admit(engine, object, old).findings;
    findings.iter().map(|finding| format!("{} {} {}", finding.severity, finding.rule.id, finding.field)).collect()
}

pub const NOTHING: [&str; 0] = [];
