//! Recognises the findings that only follow from something that the API server has already refused.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::model::FieldPath;
use crate::model::view::path::Step;
use crate::rules::{Finding, schema};

#[derive(Default)]
pub(super) struct FollowOnFilter {
    refused_fields: HashSet<Vec<Step>>,
    /// The keys of each object that has an unknown field, by the object's path.
    keys_beside_unknown_field: HashMap<Vec<Step>, HashSet<String>>,
}

impl FollowOnFilter {
    /// Records the denials among `findings`, which are the results of the `schema/` rules for `object`.
    pub fn record_refusals(&mut self, findings: &[Finding], object: &Value) {
        for finding in findings.iter().filter(|finding| finding.is_denial()) {
            self.refused_fields.insert(finding.field.0.clone());
            if *finding.rule == schema::UNKNOWN_FIELD
                && let Some((_, parent)) = finding.field.0.split_last()
            {
                self.keys_beside_unknown_field.entry(parent.to_vec()).or_insert_with(|| keys_at(object, parent));
            }
        }
    }

    /// Whether a webhook's finding at `field` would only repeat a refusal, or describe its effect.
    pub fn explains(&self, field: &FieldPath) -> bool {
        self.is_within_refused_field(field) || self.may_be_misspelt(field)
    }

    pub fn is_within_refused_field(&self, field: &FieldPath) -> bool {
        (1..=field.0.len()).any(|depth| self.refused_fields.contains(&field.0[..depth]))
    }

    /// Whether `field` is missing from an object that has an unknown field, which may be its misspelling.
    fn may_be_misspelt(&self, field: &FieldPath) -> bool {
        field.0.iter().enumerate().any(|(depth, step)| {
            match (self.keys_beside_unknown_field.get(&field.0[..depth]), step) {
                (Some(written), Step::Field(key) | Step::Key(key)) => !written.contains(key),
                _ => false,
            }
        })
    }
}

fn keys_at(object: &Value, path: &[Step]) -> HashSet<String> {
    match object.pointer(FieldPath(path.to_vec()).pointer().as_str()) {
        Some(Value::Object(fields)) => fields.keys().cloned().collect(),
        _ => HashSet::new(),
    }
}
