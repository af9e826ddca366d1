//! Turns the YAML library's errors into messages like those that a manifest gets.

use serde_saphyr::Error;

use crate::model::wording::{escaped, pick_one, quoted};
use crate::yaml::{self, Cause, Data, YamlNode};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct InvalidConfig {
    pub line: u64,
    pub reason: String,
}

impl InvalidConfig {
    /// The cause of `error`, which came from reading `text`.
    pub(super) fn explain(text: &str, error: &Error) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let line = error.location().map_or(1, |location| location.line()).max(1);
        let document = match yaml::documents(text).next() {
            Some(Err(malformed)) if is_malformed_in_any_dialect(&malformed.cause) => {
                return Self { line: malformed.line as u64, reason: with_hint(&malformed.cause) };
            }
            loaded => loaded.and_then(Result::ok),
        };
        let written = text.split('\n').nth(line as usize - 1).unwrap_or_default();
        let code = written.trim_start_matches([' ', '-']);
        let reason = if code.starts_with('\u{a0}') {
            "the line is indented with no-break spaces (U+00A0); indent with plain spaces".to_owned()
        } else if code.split('#').next().is_some_and(|code| code.contains(":\u{a0}")) {
            with_hint(&Cause::NoBreakSpace)
        } else if let Some(place) = document.and_then(|it| empty_place(&it.root, offset_of(error, text)?)) {
            format!("{place} is empty; give it a value, or remove it")
        } else {
            describe(error)
        };
        Self { line, reason }
    }
}

/// Whether `cause` is an error in a configuration file too. The manifest reader follows kubectl, and so refuses a few
/// things that a configuration file may have.
fn is_malformed_in_any_dialect(cause: &Cause) -> bool {
    !(cause.is_limit()
        || matches!(
            cause,
            Cause::Escape | Cause::Separator | Cause::UnquotedInBrackets | Cause::Tag(_) | Cause::NotFinite
        ))
}

fn with_hint(cause: &Cause) -> String {
    cause.hint().map_or_else(|| cause.to_string(), |hint| format!("{cause}; {hint}"))
}

fn offset_of(error: &Error, text: &str) -> Option<usize> {
    let location = error.location()?;
    let lines = text.split_inclusive('\n').take((location.line() as usize).checked_sub(1)?);
    let start: usize = lines.map(str::len).sum();
    let columns = text[start..].chars().take((location.column() as usize).checked_sub(1)?);
    Some(start + columns.map(char::len_utf8).sum::<usize>())
}

/// Names the key or the list item that has no value where `offset` expects one.
fn empty_place(node: &YamlNode, offset: usize) -> Option<String> {
    let entries = node.entries().iter().map(|entry| (Some(&*entry.key), &entry.value));
    entries.chain(node.items().iter().map(|item| (None, item))).find_map(|(key, value)| match value.data {
        Data::Null if value.span.start == offset => {
            Some(key.map_or_else(|| "a list item".to_owned(), |key| quoted(key).to_string()))
        }
        _ => empty_place(value, offset),
    })
}

fn describe(error: &Error) -> String {
    match error.without_snippet() {
        Error::SerdeUnknownField { field, expected, .. } => {
            format!("{} is no key here; {}", quoted(field), pick_one(field, expected.iter().copied()))
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            let documented = expected.iter().copied().filter(|value| *value != "false");
            format!("{} is not allowed here; {}", quoted(variant), pick_one(variant, documented))
        }
        Error::Unexpected { expected: "sequence start", .. } => {
            "this must be a list; start each item with \"- \", or put the items in [brackets]".to_owned()
        }
        Error::Unexpected { expected: "mapping start", .. } => {
            "this must be a mapping; write each entry as `key: value`".to_owned()
        }
        Error::Unexpected { expected: "string scalar", .. } => "this must be a single value".to_owned(),
        Error::InvalidScalar { ty: "boolean", .. } => "this must be true or false".to_owned(),
        other => {
            let text = other.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            escaped(text.rsplit_once(" at line ").map_or(&text, |(reason, _)| reason)).to_string()
        }
    }
}
