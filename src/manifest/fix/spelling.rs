//! Writing a new key or value in the manner of the text around it.

use serde_json::Value;

use crate::yaml;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quotes {
    /// No quotes, unless the string would be parsed differently without them.
    IfNeeded,
    Single,
    Double,
}

impl Quotes {
    /// The kind of quotes that `written` starts with.
    pub fn of(written: &str) -> Self {
        match written.as_bytes().first() {
            Some(b'"') => Self::Double,
            Some(b'\'') => Self::Single,
            _ => Self::IfNeeded,
        }
    }

    pub fn string(self, text: &str) -> String {
        match self {
            Self::IfNeeded if is_plain(text) => text.to_owned(),
            Self::Single if !text.contains(char::is_control) => format!("'{}'", self.escape(text)),
            _ => Value::from(text).to_string(),
        }
    }

    /// `text` as it must be written between these quotes.
    pub fn escape(self, text: &str) -> String {
        match self {
            Self::IfNeeded => text.to_owned(),
            Self::Single => text.replace('\'', "''"),
            Self::Double => text.replace('\\', "\\\\").replace('"', "\\\""),
        }
    }

    /// Formats `value` as YAML on one line.
    pub fn value(self, value: &Value) -> String {
        let joined = |parts: Vec<String>| parts.join(", ");
        match value {
            Value::String(text) => self.string(text),
            Value::Array(items) => format!("[{}]", joined(items.iter().map(|item| self.value(item)).collect())),
            Value::Object(entries) => {
                format!("{{{}}}", joined(entries.iter().map(|(key, value)| self.entry(key, value)).collect()))
            }
            other => other.to_string(),
        }
    }

    pub fn entry(self, key: &str, value: &Value) -> String {
        format!("{}: {}", self.string(key), self.value(value))
    }
}

/// Whether `text` needs no quotes, in brackets or out of them.
fn is_plain(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric() || "/_".contains(first))
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:=".contains(&byte))
        && yaml::first_value(text).is_ok_and(|read| read == text)
}
