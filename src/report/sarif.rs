//! `--output sarif`: the part of SARIF 2.1.0 that code scanning reads.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Value, json};

use super::{Results, fixes, level, problem_sentence, sentence};
use crate::manifest::Location;
use crate::rules::Rule;

/// Code scanning shows only results, so a file that cannot be read is one too.
const INVALID_INPUT: &str = "invalid-input";

pub(super) fn log(report: &Results) -> Value {
    let used: BTreeMap<_, _> =
        report.findings().map(|(_, found)| (found.finding.rule.id, found.finding.rule)).collect();
    let mut rules: Vec<_> = used.into_values().map(descriptor).collect();
    if !report.problems.is_empty() {
        rules.push(json!({"id": INVALID_INPUT, "shortDescription": {"text": "A file cannot be read as manifests."}}));
    }
    let problems = report.problems.iter().map(|problem| {
        let location = json!({"physicalLocation": physical(&problem.file, problem.location.as_deref())});
        result(INVALID_INPUT, "error", &problem_sentence(problem), location)
    });
    let findings = report.findings().map(|(object, found)| {
        let name = format!("{}: {}", object.title(), found.finding.field);
        let mut location = json!({"logicalLocations": [{"fullyQualifiedName": name, "kind": "resource"}]});
        if let Some(file) = &object.file {
            location["physicalLocation"] = physical(file, object.place(found));
        }
        let mut result =
            result(found.finding.rule.id, level(found.finding.severity), &sentence(object, found), location);
        let fixes_in = |file| fixes::sarif(found, json!({"uri": uri(file)}), message(&found.finding.hint));
        if let Some(fixes) = object.file.as_deref().and_then(fixes_in) {
            result["fixes"] = fixes;
        }
        result
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "anteroom", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": problems.chain(findings).collect::<Vec<_>>(),
        }],
    })
}

fn descriptor(rule: &Rule) -> Value {
    let documentation = rule.paragraphs().collect::<Vec<_>>().join("\n\n");
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": documentation},
        "help": {"text": documentation, "markdown": documentation},
        "defaultConfiguration": {"level": level(rule.severity)},
    })
}

fn result(rule: &str, level: &str, text: &str, location: Value) -> Value {
    json!({"ruleId": rule, "level": level, "message": message(text), "locations": [location]})
}

/// In a SARIF message `[text](target)` is a link, which a manifest must not be able to plant.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

fn physical(file: &str, location: Option<&Location>) -> Value {
    let mut physical = json!({"artifactLocation": {"uri": uri(file)}});
    if let Some(at) = location {
        physical["region"] = json!({"startLine": at.line, "startColumn": at.column, "endColumn": at.end_column});
    }
    physical
}

fn uri(path: &str) -> String {
    let mut uri = String::from(if path.starts_with('/') { "file://" } else { "" });
    for byte in path.replace(std::path::MAIN_SEPARATOR, "/").bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            let _ = write!(uri, "%{byte:02X}");
        }
    }
    uri
}
