//! The type of each value.

use super::Slot;
use crate::model::document::Value;
use crate::model::view::schema::Schema;
use crate::rules::prelude::*;
use crate::yaml;

const LABEL_SELECTOR_KEYS: [&str; 2] = ["matchLabels", "matchExpressions"];

rule! {
    /// A value has another type than the CRD declares.
    ///
    /// The usual cause is a missing pair of quotes: YAML reads `1`, `true`, `yes` and `off` as numbers and booleans,
    /// while environment variables, `rayStartParams`, labels and arguments must be strings.
    pub static WRONG_TYPE = Deny "schema/wrong-type",
    example: Example::at(example::CONTAINER)
        .bad("env: [{name: EPOCHS, value: 1}]")
        .good("env: [{name: EPOCHS, value: \"1\"}]").finds(".env[0].value"),
}

pub(super) fn check(slot: &Slot<'_>, report: &mut Report<'_>) {
    let value = slot.node.value();
    if let Some(key) = label_selector_key(slot) {
        let map = slot.node.key();
        let message =
            format_args!("{map} is a plain map and not a label selector, so the API server rejects {key} in it");
        let hint = format_args!("remove {key}, and write \"key: value\" lines directly under {map}");
        return report.problem(slot.field(), message, hint);
    }
    let is_reported_above = slot.property.is_none() && LABEL_SELECTOR_KEYS.contains(&slot.node.key());
    if fits(slot, value) || (is_reported_above && is_block(value) && matches!(slot.schema, Schema::Text)) {
        return;
    }
    // The value itself is left out, as it may be a secret.
    let found = describe_value(value);
    let wanted = describe_type(slot.schema);
    let hint = match edit(slot, value) {
        Some((safety, edit)) => hint(slot, value).fix_as(safety, edit),
        None => hint(slot, value).no_fix(),
    };
    report.problem(slot.field(), format_args!("this is {found}, and the API server takes only {wanted}"), hint);
}

/// The key that shows a map of strings, such as `clusterSelector` or `nodeSelector`, to be written as a label selector.
fn label_selector_key(slot: &Slot<'_>) -> Option<&'static str> {
    if !matches!(slot.schema, Schema::Map(Schema::Text)) {
        return None;
    }
    LABEL_SELECTOR_KEYS.into_iter().find(|key| is_block(slot.node.child(key).value()))
}

fn is_block(value: &Value<'_>) -> bool {
    matches!(value, Value::Object { .. } | Value::List { .. })
}

fn fits(slot: &Slot<'_>, value: &Value<'_>) -> bool {
    match (slot.schema, value) {
        (Schema::Opaque, _)
        | (Schema::Text | Schema::Amount | Schema::IntOrText, Value::String(_))
        | (Schema::Flag, Value::Bool(_))
        | (Schema::Int | Schema::Long | Schema::Decimal | Schema::Amount | Schema::IntOrText, Value::Integer(_))
        | (Schema::Decimal, Value::Float(_))
        | (Schema::List(_), Value::List { .. })
        | (Schema::Map(_) | Schema::Object(_), Value::Object { .. }) => true,
        // A fractional quantity passes if the mutating webhook quotes it before the schema is checked.
        (Schema::Amount, Value::Float(_)) => slot.kind.is_mutated(),
        _ => false,
    }
}

fn hint(slot: &Slot<'_>, value: &Value<'_>) -> String {
    let unquoted = |text: &str| yaml::first_value(text).ok().filter(|value| value.is_number() || value.is_boolean());
    match (slot.schema, value) {
        (_, Value::Null) => "remove the empty item".into(),
        (Schema::Text, Value::Bool(_)) => {
            "put it in quotes; YAML also reads y, n, yes, no, on and off as booleans".into()
        }
        (Schema::Text | Schema::Amount, Value::Integer(_) | Value::Float(_)) => "put it in quotes".into(),
        (Schema::Text, Value::Object { .. }) if is_item(slot) => {
            "put it in quotes, since \": \" makes it a mapping".into()
        }
        (Schema::Text, Value::Object { .. } | Value::List { .. }) => {
            "check the indentation; to keep it as text, put it in quotes or after a \"|\"".into()
        }
        (Schema::Flag, _) => "write true or false, without quotes".into(),
        (Schema::Int | Schema::Long | Schema::Decimal, Value::String(text)) if unquoted(text).is_some() => {
            "remove the quotes".into()
        }
        (Schema::List(_), _) => "start each item with \"- \", or put the items in [brackets]".into(),
        (Schema::Map(_) | Schema::Object(_), Value::List { .. }) => "write \"key: value\" lines, without \"- \"".into(),
        (Schema::Object(properties), _) => {
            format!("write fields under it, such as {}", alternatives(properties.iter().map(|property| property.key)))
        }
        (Schema::Map(_), _) => "write \"key: value\" lines under it, with a space after each colon".into(),
        (schema, _) => format!("write {}", describe_type(schema)),
    }
}

fn edit(slot: &Slot<'_>, value: &Value<'_>) -> Option<(Safety, Edit)> {
    let text = match (slot.schema, value) {
        (Schema::Text, Value::Bool(_) | Value::Integer(_) | Value::Float(_)) => {
            return Some((Safety::Safe, Edit::Quote));
        }
        (Schema::Text, Value::Object { .. }) if is_item(slot) => return Some((Safety::Unsafe, Edit::Quote)),
        (_, Value::String(text)) => text,
        _ => return None,
    };
    let meant: serde_json::Value = match slot.schema {
        Schema::Flag => yaml::first_value(text).ok().filter(serde_json::Value::is_boolean)?,
        Schema::Int | Schema::Long => text.parse::<i64>().ok()?.into(),
        Schema::Decimal => yaml::first_value(text).ok().filter(serde_json::Value::is_number)?,
        _ => return None,
    };
    // Unquoting can change the value: YAML reads a bare 010 as octal 8.
    let is_certain = meant.is_boolean() || serde_json::from_str::<serde_json::Value>(text).is_ok();
    Some((if is_certain { Safety::Safe } else { Safety::Unsafe }, Edit::Set(meant)))
}

fn is_item(slot: &Slot<'_>) -> bool {
    slot.node.parent().is_some_and(|parent| matches!(parent.value(), Value::List { .. }))
}

fn describe_value(value: &Value<'_>) -> &'static str {
    match value {
        Value::Null => "empty",
        Value::Bool(_) => "a boolean",
        Value::Integer(_) => "a number",
        Value::Float(number) if number.fract() == 0.0 => "too large for 64 bits",
        Value::Float(_) => "a fractional number",
        Value::String(_) => "a string",
        Value::List { .. } => "a list",
        Value::Object { .. } => "a mapping",
    }
}

fn describe_type(schema: &Schema) -> &'static str {
    match schema {
        Schema::Text => "a string",
        Schema::Flag => "a boolean",
        Schema::Int | Schema::Long => "a whole number",
        Schema::Decimal => "a number",
        Schema::Amount | Schema::IntOrText => "a whole number or a string",
        Schema::List(_) => "a list",
        Schema::Map(_) | Schema::Object(_) | Schema::Opaque => "a mapping",
    }
}
