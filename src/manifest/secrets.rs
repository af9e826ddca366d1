//! Which parts of a manifest must not be copied into a terminal or a CI log.

use std::ops::Range;

use super::location::line_around;
use crate::model::placeholder::SHELL_FIELDS;
use crate::model::secrets::{self, is_plain_setting, is_secret_name};
use crate::yaml::{self, Data, Entry, Span, YamlDocument, YamlNode};

/// The keys under which Kubernetes and Ray take environment variables.
const VARIABLE_KEYS: [&str; 2] = ["env", "env_vars"];
/// A string with one of these in it holds YAML or JSON that sets variables.
const EMBEDDED_VARIABLES: [&str; 2] = ["env_vars", "\"env\""];

/// The values of variables and whatever looks like a credential in `document`, which was loaded from `text`.
///
/// They are in order, and do not overlap.
pub(super) fn in_document(document: &YamlDocument, text: &str) -> Vec<Span> {
    // A value that a later key replaced is not in the tree, so nothing is known of it.
    let mut spans: Vec<Span> = document.overridden.iter().map(|key| key.lost_value.place()).collect();
    visit(&document.root, "", text, &mut spans);
    // A comment may follow the last value.
    let Span { start, end } = document.root.span;
    spans.extend(in_free_text(text, start..line_around(text, end).end.max(end)));
    merged(spans)
}

/// Like [`in_document`], for YAML that is embedded in a field. An application's settings may hold a secret under any
/// key, so only keys, counts and switches are shown.
pub(super) fn in_embedded(document: &YamlDocument, text: &str) -> Vec<Span> {
    let mut spans = in_document(document, text);
    let mut unvisited = vec![&document.root];
    while let Some(node) = unvisited.pop() {
        if node.as_str().is_some_and(|value| !is_plain_setting(value)) {
            spans.push(node.span);
        }
        unvisited.extend(node.items());
        unvisited.extend(node.entries().iter().map(|entry| &entry.value));
    }
    merged(spans)
}

/// Like [`in_document`], for the line around `offset` in a document that does not parse.
pub(super) fn on_unparsed_line(text: &str, offset: usize) -> Vec<Span> {
    let line = line_around(text, offset);
    let document = yaml::document_around(text, offset);
    let mut spans: Vec<Span> = in_free_text(text, document.range()).collect();
    let written = text[line.range()].trim_start_matches([' ', '\t', '-']);
    let is_all_secret = is_secret_document(&text[document.range()])
        || parent_keys(&text[document.start..line.end.max(document.start)]).any(holds_values);
    let value = if is_all_secret { Some(after_key(written)) } else { after_suspicious_word(written) };
    if let Some(value) = value.filter(|value| !value.starts_with("{{")) {
        spans.push(Span { start: line.end - value.len(), end: line.end });
    }
    merged(spans)
}

fn in_free_text(text: &str, part: Range<usize>) -> impl Iterator<Item = Span> {
    let base = part.start;
    secrets::find(&text[part]).into_iter().map(move |found| Span { start: base + found.start, end: base + found.end })
}

fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.retain(|span| span.start < span.end);
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}

/// Adds the secrets in `node` to `spans`. `key` is the key of `node`, or of the list that contains it.
fn visit(node: &YamlNode, key: &str, text: &str, spans: &mut Vec<Span>) {
    match &node.data {
        Data::String(value) => {
            let is_assignment = VARIABLE_KEYS.contains(&key) || (key == "name" && value.contains('='));
            if is_secret_name(key) || is_assignment || EMBEDDED_VARIABLES.iter().any(|part| value.contains(part)) {
                spans.push(node.span);
            } else if SHELL_FIELDS.contains(&key) {
                add_password_like_words(text, node.span, spans);
            }
        }
        Data::Number(_) if is_secret_name(key) => spans.push(node.span),
        Data::List(items) => {
            for pair in items.windows(2) {
                if pair[0].as_str().is_some_and(|flag| flag.starts_with('-') && is_secret_name(flag)) {
                    spans.push(pair[1].span);
                }
            }
            for item in items.iter() {
                visit(item, key, text, spans);
            }
        }
        Data::Map(entries) => {
            // Recognise a variable by its key or by its fields, so that a misspelt `env` or `value` leaks nothing.
            let name = node.get("name").and_then(YamlNode::as_str);
            let is_variable = VARIABLE_KEYS.contains(&key) || (name.is_some() && node.get("value").is_some());
            for entry in entries.iter() {
                if is_variable && matches!(entry.value.data, Data::Null) && is_stray_key(entry) {
                    spans.push(entry.key_span);
                } else if is_variable && is_secret_value(entry, name) {
                    spans.push(entry.value.span);
                } else {
                    visit(&entry.value, &entry.key, text, spans);
                }
            }
        }
        Data::Null | Data::Bool(_) | Data::Number(_) => {}
    }
}

/// Adds the words of a command line that look like passwords, because they mix upper case, lower case and digits.
fn add_password_like_words(text: &str, command_line: Span, spans: &mut Vec<Span>) {
    const MIN_LENGTH: usize = 8;
    let mut start = command_line.start;
    for word in text[command_line.range()].split([' ', '\t', '\n', '"', '\'', '=', ';']) {
        let is_mixed =
            word.contains(char::is_uppercase) && word.contains(char::is_lowercase) && word.contains(char::is_numeric);
        // Skip words with a slash or a dot, which are usually paths, hosts or model names.
        if is_mixed && word.len() >= MIN_LENGTH && !word.contains(['/', '.']) {
            spans.push(Span { start, end: start + word.len() });
        }
        start += word.len() + 1;
    }
}

/// Whether the key is really part of a value, as YAML parses `{name: A, value:b}` and `{name: A, value: a,b}`.
fn is_stray_key(entry: &Entry) -> bool {
    !matches!(&*entry.key, "name" | "value" | "valueFrom")
}

/// Whether the value of `entry` must be masked. `entry` is a field of the variable `name`, or is itself a variable.
fn is_secret_value(entry: &Entry, name: Option<&str>) -> bool {
    match &entry.value.data {
        Data::String(_) => &*entry.key != "name",
        // A count that lacks its quotes is a mistake that the user needs to see.
        Data::Number(number) => !is_plain_setting(&number.to_string()) || is_secret_name(name.unwrap_or(&entry.key)),
        Data::List(_) | Data::Map(_) => &*entry.key == "value",
        Data::Null | Data::Bool(_) => false,
    }
}

fn is_secret_document(document: &str) -> bool {
    let mut lines = document.lines().map(|line| line.trim_start_matches([' ', '-']).replace([' ', '"', '\''], ""));
    lines.any(|line| line.contains("kind:Secret") || line.starts_with("stringData:"))
}

fn holds_values(key: &str) -> bool {
    matches!(key, "value" | "env_vars") || is_secret_name(key)
}

/// The keys of the blocks that the last line of `text` is in, going by indentation, innermost first.
fn parent_keys(text: &str) -> impl Iterator<Item = &str> {
    let mut least_indent = usize::MAX;
    let lines = text.lines().rev().filter(|line| !line.trim().is_empty());
    let outer_lines = lines.filter_map(move |line| {
        let content = line.trim_start_matches([' ', '-']);
        let indent = line.len() - content.len();
        if indent >= least_indent {
            return None;
        }
        least_indent = indent;
        Some(content.split(':').next().unwrap_or_default())
    });
    outer_lines.skip(1)
}

/// What follows the key on `line`, or all of it if it has none.
fn after_key(line: &str) -> &str {
    line.split_once(": ").map_or(line, |(_, value)| value.trim_start())
}

/// All that follows `value` or a secret name on `line`, since broken quotes may hide where the value ends.
fn after_suspicious_word(line: &str) -> Option<&str> {
    for (separator, _) in line.match_indices([':', '=', ' ', ',']) {
        let before = line[..separator].trim_end_matches(['"', '\'']);
        let word = before.rsplit([' ', '"', '{', '[', ',']).next().unwrap_or(before);
        if holds_values(word) {
            return Some(line[separator + 1..].trim_start());
        }
    }
    None
}
