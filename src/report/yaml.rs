//! An object as YAML that kubectl reads back the same, and that is safe to print.

use std::io::{self, Write};

use serde_json::Value;

use super::inert::{inert, inert_json};
use crate::yaml;

pub fn write_yaml(object: &Value, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "---")?;
    write_value(object, 0, false, out)
}

/// Writes what follows a `key:` or, if `after_dash`, a `-`.
fn write_value(value: &Value, indent: usize, after_dash: bool, out: &mut dyn Write) -> io::Result<()> {
    let start = |index: usize| if index == 0 && after_dash { " ".to_owned() } else { " ".repeat(indent) };
    let is_filled =
        value.as_object().is_some_and(|map| !map.is_empty()) || value.as_array().is_some_and(|list| !list.is_empty());
    if is_filled && !after_dash {
        writeln!(out)?;
    }
    match value {
        Value::Object(entries) if is_filled => entries.iter().enumerate().try_for_each(|(index, (key, value))| {
            write!(out, "{}{}:", start(index), string(key))?;
            write_value(value, indent + 2, false, out)
        }),
        Value::Array(items) if is_filled => items.iter().enumerate().try_for_each(|(index, item)| {
            write!(out, "{}-", start(index))?;
            write_value(item, indent + 2, true, out)
        }),
        Value::String(text) if suits_block(text) => {
            writeln!(out, " |{}", if text.ends_with('\n') { "" } else { "-" })?;
            text.lines().try_for_each(|line| writeln!(out, "{:1$}{line}", "", if line.is_empty() { 0 } else { indent }))
        }
        Value::String(text) => writeln!(out, " {}", string(text)),
        other => writeln!(out, " {other}"),
    }
}

fn suits_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && text.split('\n').all(|line| inert(line) == line && !line.trim_start().starts_with("::"))
}

fn string(text: &str) -> String {
    let is_simple = text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '/')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:= ".contains(&byte));
    if is_simple && yaml::first_value(text).is_ok_and(|read| read == text) {
        text.to_owned()
    } else {
        inert_json(&Value::from(text).to_string())
    }
}
