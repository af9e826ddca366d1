//! Making a string, a list or a map larger.

use anteroom::model::document::MAX_VALUES;
use serde_json::Value;

/// Adds about `bytes` to `value`, and no more than its share of the values that anteroom reads.
pub fn grow(value: &mut Value, bytes: usize, share: f64) {
    let most_values = (MAX_VALUES as f64 * 0.95 * share) as usize;
    let copies = |item: &Value, overhead: usize| {
        (bytes / (numbered(item, 9999).to_string().len() + overhead)).min(most_values / count(item))
    };
    match value {
        Value::String(text) => {
            let unit = if text.is_empty() { "a" } else { text.as_str() };
            *text = unit.repeat(1 + bytes / Value::from(unit).to_string().len().saturating_sub(2).max(1));
        }
        Value::Array(items) => {
            let Some(last) = items.last().cloned() else { return };
            items.extend((0..copies(&last, 1)).map(|number| numbered(&last, number)));
        }
        Value::Object(entries) => {
            let Some((key, last)) = entries.iter().next_back().map(|(key, last)| (key.clone(), last.clone())) else {
                return;
            };
            entries.extend((0..copies(&last, key.len() + 9)).map(|number| (format!("{key}{number}"), last.clone())));
        }
        _ => {}
    }
}

/// A copy with another name, since a search by name is what turns quadratic.
fn numbered(item: &Value, number: usize) -> Value {
    let mut copy = item.clone();
    let names = match &mut copy {
        Value::Object(fields) => {
            let is_name = |key: &str| matches!(key, "name" | "groupName" | "key" | "mountPath" | "topologyKey");
            fields.iter_mut().filter(|(key, _)| is_name(key)).map(|(_, name)| name).collect()
        }
        other => vec![other],
    };
    for name in names {
        if let Value::String(text) = name {
            *text += &number.to_string();
        }
    }
    copy
}

fn count(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(fields) => fields.values().map(count).sum(),
        _ => 0,
    }
}
