//! Running a rule's example, for the reference and for the tests.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Engine, Stage, Submission};
use crate::rules::example::Example;
use crate::rules::{Finding, Rule, schema};

/// Builds the object of `example` around the YAML `fragment`, and returns the findings for that object.
pub fn judge(rule: &Rule, example: &Example, fragment: &str) -> Vec<Finding> {
    let engine = Engine { target: example.target(), facts: Arc::new(example.known_facts()), ..Engine::default() };
    // The examples have no exceptions, so the time does not matter.
    let creation = Submission::create(example.place.kind, Timestamp::UNIX_EPOCH);
    let old = example.old.map(|stored_fragment| {
        let mut stored = example.object(stored_fragment);
        engine.run(&[Stage::Mutation], &creation, &mut stored);
        stored
    });
    let mut object = match &old {
        Some(stored) => example.edit(stored.clone(), fragment),
        None => example.object(fragment),
    };
    let webhooks = &[Stage::KueueMutation, Stage::Mutation, Stage::Validation];
    let stages = if schema::includes(rule) { Stage::ALL } else { webhooks };
    engine.run(stages, &Submission { old: old.as_ref(), ..creation }, &mut object).findings
}
