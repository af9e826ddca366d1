//! Encoding the reply.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use json_patch::PatchOperation;
use serde::Serialize;

use super::request::{API_VERSION, KIND};
use super::{Route, warnings};
use crate::engine::Verdict;
use crate::rules::{Finding, Severity};

/// The most denials listed in a response. More would scroll the first ones off any terminal.
const MAX_CAUSES: usize = 100;
/// The status message repeats this many causes, for the clients and controllers that show nothing else.
const CAUSES_IN_MESSAGE: usize = 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: &'a Response<'a>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status<'a>>,
    #[serde(flatten)]
    patch: Option<EncodedPatch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EncodedPatch {
    patch_type: &'static str,
    patch: String,
}

#[derive(Serialize)]
struct Status<'a> {
    status: &'static str,
    code: u16,
    reason: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Details<'a>>,
}

#[derive(Serialize)]
struct Details<'a> {
    group: &'static str,
    kind: &'static str,
    name: &'a str,
    causes: Vec<Cause>,
}

#[derive(Serialize)]
struct Cause {
    reason: &'static str,
    field: String,
    message: String,
}

impl From<&Finding> for Cause {
    fn from(finding: &Finding) -> Self {
        Self { reason: "FieldValueInvalid", field: finding.field.to_string(), message: finding.detail() }
    }
}

impl<'a> Response<'a> {
    /// A reply that admits.
    pub fn new(uid: &'a str) -> Self {
        Self { uid, allowed: true, ..Self::default() }
    }

    pub fn with_patch(self, operations: &[PatchOperation]) -> Self {
        let encode = || EncodedPatch { patch_type: "JSONPatch", patch: BASE64_STANDARD.encode(to_json(&operations)) };
        Self { patch: (!operations.is_empty()).then(encode), ..self }
    }

    pub fn with_warning(self, warning: String) -> Self {
        Self { warnings: vec![warning], ..self }
    }

    /// Denies with a message and no causes.
    pub fn with_denial(self, message: String) -> Self {
        let status = Status { status: "Failure", code: 422, reason: "Invalid", message, details: None };
        Self { allowed: false, status: Some(status), ..self }
    }

    pub fn with_verdict(mut self, route: Route, name: &'a str, verdict: &Verdict) -> Self {
        if verdict.findings.is_empty() {
            return self;
        }
        self.warnings = warnings::within_budget(route.phase, verdict);
        for (key, severity) in [("denied", Severity::Deny), ("warned", Severity::Warn)] {
            let rules: BTreeSet<_> = verdict.with_severity(severity).map(|finding| finding.rule.id).collect();
            if !rules.is_empty() {
                self.audit_annotations.insert(key, Vec::from_iter(rules).join(","));
            }
        }
        let denials: Vec<_> = verdict.with_severity(Severity::Deny).collect();
        if denials.is_empty() {
            return self;
        }
        let lines = first(&denials, CAUSES_IN_MESSAGE, Finding::to_string);
        let mut response = self.with_denial(format!("{} {name:?} is invalid: {}", route.kind, lines.join(" | ")));
        let causes = first(&denials, MAX_CAUSES, |finding| Cause::from(finding));
        if let Some(status) = &mut response.status {
            status.details = Some(Details { group: route.kind.group(), kind: route.kind.name(), name, causes });
        }
        response
    }

    pub fn encode(&self) -> Vec<u8> {
        to_json(&Envelope { api_version: API_VERSION, kind: KIND, response: self })
    }
}

/// Renders at most `limit` denials, and then a count of the rest.
fn first<T>(denials: &[&Finding], limit: usize, render: impl Fn(&Finding) -> T) -> Vec<T> {
    let rest = (denials.len() > limit).then(|| warnings::left_out(denials.len() - limit, "denial"));
    denials.iter().copied().take(limit).chain(&rest).map(render).collect()
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    let mut json = Vec::with_capacity(192);
    serde_json::to_writer(&mut json, value).expect("a reply holds only strings, numbers and string-keyed maps");
    json
}
