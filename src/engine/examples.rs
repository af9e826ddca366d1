//! Running a rule's example, for the reference and for the tests.

use std::sync::Arc;

use super::{Engine, with_request};
use crate::rules::example::Example;
use crate::rules::{Finding, Rule};

/// The findings for `example` of `rule`, with `fragment` in its place.
pub fn judge(rule: &Rule, example: &Example, fragment: &str) -> Vec<Finding> {
    let engine = Engine { target: example.target(), facts: Arc::new(example.known_facts()), ..Engine::default() };
    let (kind, is_schema_rule) = (example.place.kind, rule.family() == "schema");
    let mut base = example.object(example.old.unwrap_or(fragment));
    // Both an update and the schema's checks see an object that has the defaults of its creation.
    if example.old.is_some() || is_schema_rule {
        engine.apply_defaults(kind, None, &mut base, None);
    }
    let old = example.old.map(|_| base.clone());
    let mut object = if old.is_some() { example.edit(base, fragment) } else { base };
    if is_schema_rule {
        return with_request(kind, None, &object, old.as_ref(), |request| engine.check_schema(request)).findings;
    }
    engine.admit(kind, None, &mut object, old.as_ref()).findings
}
