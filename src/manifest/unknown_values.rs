//! In a repository, a placeholder such as `${REPLICAS}` stands for a value that is not known yet.
//!
//! Rules know nothing of that. The object is judged again with several values in the placeholders' place, and only the
//! findings that come out the same every time are kept.

use std::collections::HashSet;

use serde_json::Value;

use super::Manifest;
use super::location::line_around;
use crate::model::FieldPath;
use crate::model::placeholder::{self, Placeholder, PlaceholderSyntax, SHELL_FIELDS};
use crate::model::view::path::Step;
use crate::rules::Finding;

/// The values tried in place of a placeholder: a small number, a large one, and `true`. There is no `false`, because an
/// unfilled placeholder already reads as off.
const TRIAL_VALUES: [&str; 3] = ["1", "1000", "true"];
const EMBEDDED_FIELDS: [&str; 2] = ["runtimeEnvYAML", "serveConfigV2"];

/// Drops the `findings` that depend on a placeholder, and returns how many values of the manifest have one.
///
/// `judge` gives the findings for another form of the manifest's object.
pub(super) fn drop_dependent_findings(
    manifest: &Manifest<'_>,
    findings: &mut Vec<Finding>,
    judge: impl Fn(&mut Value) -> Vec<Finding>,
) -> usize {
    let object = manifest.to_value();
    let count = count_unknown(&object, "", false);
    if count == 0 {
        return 0;
    }
    findings.retain(|finding| !is_at_placeholder(manifest, finding));
    for trial_value in TRIAL_VALUES {
        if findings.is_empty() {
            break;
        }
        let trial = judge(&mut filled_in(&object, trial_value));
        let found_again: HashSet<_> = trial.iter().map(wording).collect();
        findings.retain(|finding| found_again.contains(&wording(finding)));
    }
    count
}

fn wording(finding: &Finding) -> (&'static str, FieldPath, String, String) {
    (finding.rule.id, finding.field.clone(), finding.message.clone(), finding.hint.clone())
}

/// The placeholders in `text` that a tool fills in. A `<name>` is meant for a person, so leaving one in is a mistake.
fn placeholders(text: &str) -> impl Iterator<Item = Placeholder> {
    placeholder::find(text).filter(|found| found.syntax != PlaceholderSyntax::AngleBrackets)
}

/// Whether `text`, the value of `key`, is not known yet. An image may also be a stand-in name that Kustomize replaces.
fn is_unknown(key: &str, text: &str) -> bool {
    placeholders(text).next().is_some() || (key == "image" && placeholder::is_in_image(text))
}

/// Counts the keys and values that hold a placeholder. In a command line only `__NAME__` counts, since a shell has
/// variables and braces of its own.
fn count_unknown(value: &Value, key: &str, is_for_shell: bool) -> usize {
    match value {
        Value::String(text) if is_for_shell => {
            usize::from(placeholders(text).any(|found| found.syntax == PlaceholderSyntax::Underscores))
        }
        Value::String(text) => usize::from(is_unknown(key, text)),
        Value::Array(items) => items.iter().map(|item| count_unknown(item, key, is_for_shell)).sum(),
        Value::Object(fields) => {
            let mut count = 0;
            for (key, child) in fields {
                count += usize::from(is_unknown("", key));
                count += count_unknown(child, key, is_for_shell || SHELL_FIELDS.contains(&key.as_str()));
            }
            count
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
    }
}

fn filled_in(value: &Value, with: &str) -> Value {
    match value {
        Value::String(text) => filled_in_text(text, with).into(),
        Value::Array(items) => items.iter().map(|item| filled_in(item, with)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, child)| (filled_in_text(key, with), filled_in(child, with))).collect()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    }
}

fn filled_in_text(text: &str, with: &str) -> String {
    let mut filled = String::new();
    let mut copied = 0;
    for Placeholder { range, .. } in placeholders(text) {
        filled.push_str(&text[copied..range.start]);
        filled.push_str(with);
        copied = range.end;
    }
    filled + &text[copied..]
}

/// Whether the finding is about a value that is itself unknown. Every trial value may be wrong for such a field.
fn is_at_placeholder(manifest: &Manifest<'_>, finding: &Finding) -> bool {
    let reached = manifest.reach(&finding.field);
    let Some(text) = reached.node.as_str() else { return false };
    if let Some(within) = finding.within {
        return text.is_char_boundary(within.start) && is_unknown("", &text[line_around(text, within.start).range()]);
    }
    let key = finding.field.0[..reached.depth].iter().rev().find_map(|step| match step {
        Step::Field(key) => Some(key.as_str()),
        Step::Key(_) | Step::Index(_) => None,
    });
    let key = key.unwrap_or_default();
    // A script or embedded YAML holds much besides its placeholders, so it is unknown only if it is a single word.
    let is_long_text = (SHELL_FIELDS.contains(&key) || EMBEDDED_FIELDS.contains(&key)) && text.trim().contains(' ');
    !is_long_text && is_unknown(key, text)
}
