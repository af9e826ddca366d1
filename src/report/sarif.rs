//! `--output sarif`: the part of SARIF 2.1.0 that code scanning reads, with every field that GitHub requires.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Located, Object, Results, fixes, level, problem_sentence, sentence};
use crate::manifest::{Location, Problem};
use crate::rules::Rule;

/// The rule id for a file that cannot be read. Code scanning shows only results, so such a file is reported as one.
const INVALID_INPUT: &str = "invalid-input";

#[derive(Serialize)]
pub(super) struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    column_kind: &'static str,
    #[serde(serialize_with = "serialize_results")]
    results: &'a Results,
}

impl<'a> Log<'a> {
    pub fn of(results: &'a Results) -> Self {
        let used: BTreeMap<_, _> =
            results.findings().map(|(_, found)| (found.finding.rule.id, found.finding.rule)).collect();
        let mut rules: Vec<_> = used.into_values().map(rule_descriptor).collect();
        if !results.problems.is_empty() {
            let summary = "A file cannot be read as manifests.";
            let help = "The file is unreadable, kubectl could not parse it, or its chart or kustomization does not \
                        render. The objects that it holds may not have been checked.";
            rules.push(descriptor(INVALID_INPUT, "error", summary, help));
        }
        let tool = json!({"driver": {"name": "anteroom", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
        Self {
            schema: "https://json.schemastore.org/sarif-2.1.0.json",
            version: "2.1.0",
            runs: [Run { tool, column_kind: "unicodeCodePoints", results }],
        }
    }
}

/// Serializes the results one at a time, because a SARIF result takes many times the memory of its finding.
fn serialize_results<S: Serializer>(results: &Results, serializer: S) -> Result<S::Ok, S::Error> {
    let problems = results.problems.iter().map(problem_result);
    let findings = results.findings().map(|(object, found)| finding_result(object, found));
    serializer.collect_seq(problems.chain(findings))
}

fn problem_result(problem: &Problem) -> Value {
    let location = json!({"physicalLocation": physical(&problem.file, problem.location.as_deref())});
    result(INVALID_INPUT, "error", &problem_sentence(problem), location)
}

fn finding_result(object: &Object, found: &Located) -> Value {
    let finding = &found.finding;
    let name = format!("{}: {}", object.title(), finding.field);
    let location = json!({"logicalLocations": [{"fullyQualifiedName": name, "kind": "resource"}]});
    let mut result = result(finding.rule.id, level(finding.severity), &sentence(object, found), location);
    if let Some(file) = &object.file {
        result["locations"][0]["physicalLocation"] = physical(file, object.place(found));
        if let Some(fixes) = fixes::sarif(found, json!({"uri": uri(file)}), message(&finding.hint)) {
            result["fixes"] = fixes;
        }
    }
    result
}

fn rule_descriptor(rule: &Rule) -> Value {
    let help = rule.paragraphs().collect::<Vec<_>>().join("\n\n");
    descriptor(rule.id, level(rule.severity), &rule.summary(), &help)
}

fn descriptor(id: &str, level: &str, summary: &str, help: &str) -> Value {
    const MAX_DESCRIPTION: usize = 1024;
    json!({
        "id": id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": if help.len() <= MAX_DESCRIPTION { help } else { summary }},
        "help": {"text": help, "markdown": help},
        "defaultConfiguration": {"level": level},
    })
}

fn result(rule: &str, level: &str, text: &str, location: Value) -> Value {
    json!({"ruleId": rule, "level": level, "message": message(text), "locations": [location]})
}

/// Builds a SARIF message. SARIF reads `[text](target)` as a link, so that syntax is escaped to stop a manifest adding
/// one.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

/// Builds a SARIF physical location. GitHub requires a region, so a finding without a line is put at the file's start.
fn physical(file: &str, location: Option<&Location>) -> Value {
    let (line, column, end_column) = location.map_or((1, 1, 1), |at| (at.line, at.column, at.end_column));
    let region = json!({"startLine": line, "startColumn": column, "endLine": line, "endColumn": end_column});
    json!({"artifactLocation": {"uri": uri(file)}, "region": region})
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
