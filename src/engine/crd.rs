//! What the API server does to an object because of its CRD.

use serde_json::{Map, Value};

use crate::model::Kind;
use crate::model::kinds::FormerField;
use crate::model::view::path::Step;
use crate::model::view::schema::{Schema, Served};
use crate::rules::{Finding, schema};

/// Drops nulls and unknown fields, and fills in what the CRD has defaults for.
pub(super) fn apply_defaults(kind: Kind, object: &mut Value) {
    let version = Served::of(object["apiVersion"].as_str().unwrap_or_default());
    default_value(kind.schema(), version, object);
}

fn default_value(schema: &Schema, version: Served, value: &mut Value) {
    match (schema, value) {
        (Schema::List(item_schema), Value::Array(items)) => {
            for item in items {
                default_value(item_schema, version, item);
            }
        }
        (Schema::Map(value_schema), Value::Object(entries)) => {
            entries.retain(|_, value| !value.is_null());
            for value in entries.values_mut() {
                default_value(value_schema, version, value);
            }
        }
        (Schema::Object(_), Value::Object(fields)) => default_fields(schema, version, fields),
        _ => {}
    }
}

fn default_fields(schema: &Schema, version: Served, fields: &mut Map<String, Value>) {
    fields.retain(|key, value| match schema.property(key) {
        // A required field that is null is refused either way. Keeping it lets the finding say "empty", not "missing".
        Some(property) if value.is_null() => property.is_required_in(version) && property.default.is_none(),
        // The model declares only the parts of a status that rules read, so a status is kept whole.
        Some(_) if key == "status" => true,
        Some(property) => {
            default_value(property.schema, version, value);
            true
        }
        None => !value.is_null() && FormerField::find(schema, key).is_some(),
    });
    for property in schema.properties() {
        if let Some(default) = property.default
            && property.exists_in(version)
        {
            fields.entry(property.key).or_insert_with(|| default.into());
        }
    }
}

/// Replaces each value that `findings` report as of the wrong type, so that the later stages can read the object.
pub(super) fn replace_wrong_types(kind: Kind, findings: &[Finding], object: &mut Value) {
    for finding in findings.iter().filter(|finding| *finding.rule == schema::WRONG_TYPE) {
        let Some(value) = object.pointer_mut(finding.field.pointer().as_str()) else { continue };
        let schema = finding.field.0.iter().fold(kind.schema(), |schema, step| match step {
            Step::Field(key) | Step::Key(key) => schema.child(key),
            Step::Index(_) => schema.child(""),
        });
        *value = probable_meaning(schema, value.take());
    }
}

/// `value` as the type that `schema` asks for, or null if it cannot be read as that.
fn probable_meaning(schema: &Schema, value: Value) -> Value {
    match (schema, value) {
        (Schema::Text, Value::Bool(flag)) => flag.to_string().into(),
        (Schema::Text | Schema::Amount, Value::Number(number)) => number.to_string().into(),
        (Schema::Int | Schema::Long, Value::String(text)) => text.parse::<i32>().ok().into(),
        (Schema::Flag, Value::String(text)) => text.parse::<bool>().ok().into(),
        (Schema::Map(_), Value::Object(mut selector)) => match selector.remove("matchLabels") {
            Some(labels @ Value::Object(_)) => labels,
            _ => Value::Null,
        },
        _ => Value::Null,
    }
}
