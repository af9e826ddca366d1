//! `--output json`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Located, Results};
use crate::manifest::{Location, Reason};
use crate::rules::Severity;

#[derive(Serialize)]
pub(super) struct Document<'a> {
    objects: Vec<Object<'a>>,
    errors: Vec<Error<'a>>,
    skipped: usize,
    #[serde(rename = "passedOver", skip_serializing_if = "BTreeMap::is_empty")]
    passed_over: &'a BTreeMap<Reason, usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<&'a serde_json::Value>,
}

#[derive(Serialize)]
struct Object<'a> {
    file: Option<&'a str>,
    #[serde(rename = "renderedFrom", skip_serializing_if = "Option::is_none")]
    rendered_from: Option<&'a str>,
    kind: &'static str,
    namespace: Option<&'a str>,
    name: &'a str,
    allowed: bool,
    findings: Vec<Finding<'a>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'static str,
    severity: Severity,
    field: String,
    message: String,
    hint: &'a str,
    line: Option<usize>,
    column: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    related: Option<RelatedField<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<serde_json::Value>,
}

#[derive(Serialize)]
struct RelatedField<'a> {
    kind: &'static str,
    name: &'a str,
    field: String,
}

#[derive(Serialize)]
struct Error<'a> {
    file: &'a str,
    message: &'a str,
    hint: Option<&'static str>,
    line: Option<usize>,
    column: Option<usize>,
}

impl<'a> Document<'a> {
    pub fn of(report: &'a Results) -> Self {
        let objects = report.objects.iter().map(|object| Object {
            file: object.file.as_deref(),
            rendered_from: object.rendered_from.as_deref(),
            kind: object.kind,
            namespace: object.namespace.as_deref(),
            name: &object.name,
            allowed: object.allowed(),
            findings: object.findings.iter().map(|found| Finding::of(found, object.place(found))).collect(),
        });
        let errors = report.problems.iter().map(|problem| Error {
            file: &problem.file,
            message: &problem.message,
            hint: problem.hint,
            line: problem.location.as_ref().map(|location| location.line),
            column: problem.location.as_ref().map(|location| location.column),
        });
        Self {
            objects: objects.collect(),
            errors: errors.collect(),
            skipped: report.skipped,
            passed_over: &report.passed_over,
            summary: report.summary.as_ref(),
        }
    }
}

impl<'a> Finding<'a> {
    fn of(found: &'a Located, location: Option<&Location>) -> Self {
        let finding = &found.finding;
        Self {
            rule: finding.rule.id,
            severity: finding.severity,
            field: finding.field.to_string(),
            message: finding.statement(),
            hint: &finding.hint,
            line: location.map(|location| location.line),
            column: location.map(|location| location.column),
            related: finding.related.as_ref().map(|related| RelatedField {
                kind: related.kind,
                name: &related.name,
                field: related.field.to_string(),
            }),
            fix: super::fixes::json(found),
        }
    }
}
