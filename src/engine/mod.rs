//! The one function behind the webhook, `check` and `audit`: an object goes in, a patch and findings come out.

pub mod config;
mod controllers;
pub mod examples;
mod faults;
mod inherited;
mod repairs;

use std::sync::Arc;

use arc_swap::ArcSwap;
pub use config::Config;
use json_patch::PatchOperation;
use serde_json::Value;

use crate::defaults;
use crate::model::{Document, Facts, Kind, Target};
use crate::rules::{self, Finding, Report, Severity};
use crate::workload::{Origin, Workload};

/// Lists the rules whose warnings an object's author does not want to hear.
pub const IGNORE_ANNOTATION: &str = "anteroom.dev/ignore";

/// A snapshot of all that a verdict depends on, besides the object.
#[derive(Clone, Debug, Default)]
pub struct Engine {
    pub config: Arc<Config>,
    pub target: Target,
    pub facts: Arc<Facts>,
}

/// The current snapshot of a running server.
pub type SharedEngine = Arc<ArcSwap<Engine>>;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub kind: Kind,
    /// Where the object goes if it names no namespace itself.
    pub namespace: Option<&'a str>,
    pub object: &'a Document<'a>,
    /// On UPDATE, the stored object.
    pub old: Option<&'a Document<'a>>,
}

impl<'a> Request<'a> {
    fn workload(&self, target: &Target) -> Workload<'a> {
        let Self { kind, namespace, object, old } = *self;
        Workload::of(Origin { kind, namespace, object: object.root(), old: old.map(Document::root) }, target)
    }
}

#[derive(Debug, Default)]
pub struct Verdict {
    /// In document order.
    pub findings: Vec<Finding>,
    /// Anteroom itself failed, and the one finding says how.
    pub faulted: bool,
}

impl Verdict {
    pub fn allowed(&self) -> bool {
        self.with_severity(Severity::Deny).next().is_none()
    }

    pub fn with_severity(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.severity == severity)
    }
}

#[derive(Debug, Default)]
pub struct Mutation {
    pub patch: Vec<PatchOperation>,
    /// Warnings only.
    pub verdict: Verdict,
}

impl Engine {
    /// The mutating webhook.
    pub fn mutate(&self, request: &Request<'_>) -> Mutation {
        let outcome = faults::contain(request, || {
            let workload = request.workload(&self.target);
            let configured = self.config.template_defaults(workload.namespace);
            let patch = defaults::patch(&workload, request.object, &configured);
            let mut report = self.report(request.kind);
            patch.repairs.iter().for_each(|repair| repairs::describe(repair, &mut report));
            let mut findings = self.grade(report, &workload);
            findings.iter_mut().for_each(|finding| finding.severity = Severity::Warn);
            Mutation { patch: patch.operations, verdict: conclude(findings, &workload) }
        });
        outcome.unwrap_or_else(|verdict| Mutation { patch: Vec::new(), verdict })
    }

    /// The validating webhook.
    pub fn validate(&self, request: &Request<'_>) -> Verdict {
        let outcome = faults::contain(request, || {
            let workload = request.workload(&self.target);
            let mut report = self.report(request.kind);
            rules::check(&workload, &mut report);
            let mut findings = self.grade(report, &workload);
            if findings.iter().any(|finding| finding.severity == Severity::Deny) {
                self.downgrade_denials(&mut findings, request, &workload);
            }
            conclude(findings, &workload)
        });
        outcome.unwrap_or_else(|verdict| verdict)
    }

    /// What the API server checks between the two webhooks. Its mode is not anteroom's to set.
    pub fn check_schema(&self, request: &Request<'_>) -> Verdict {
        let (workload, mut report) = (request.workload(&self.target), self.report(request.kind));
        rules::schema::check(&workload, &mut report);
        conclude(self.grade(report, &workload), &workload)
    }

    /// Runs the mutating webhook on `object` and applies its patch.
    pub fn apply_defaults(
        &self,
        kind: Kind,
        namespace: Option<&str>,
        object: &mut Value,
        old: Option<&Value>,
    ) -> Verdict {
        let mutation = with_request(kind, namespace, object, old, |request| self.mutate(request));
        match json_patch::patch(object, &mutation.patch) {
            Ok(()) => mutation.verdict,
            Err(error) => faults::internal(kind, &error.to_string()),
        }
    }

    /// Both webhooks in turn. `object` is left as it would be stored.
    pub fn admit(&self, kind: Kind, namespace: Option<&str>, object: &mut Value, old: Option<&Value>) -> Verdict {
        let mutated = self.apply_defaults(kind, namespace, object, old);
        let mut verdict = with_request(kind, namespace, object, old, |request| self.validate(request));
        if !mutated.faulted {
            verdict.findings.splice(..0, mutated.findings);
        }
        verdict
    }

    /// Turns into warnings the denials that would only stand in the way.
    fn downgrade_denials(&self, findings: &mut [Finding], request: &Request<'_>, workload: &Workload<'_>) {
        if self.config.mode(workload.namespace) == config::Mode::Warn || controllers::must_pass(workload) {
            findings.iter_mut().for_each(|finding| finding.severity = Severity::Warn);
        } else if let Some(old) = request.old {
            let (stored, mut report) =
                (Request { object: old, old: None, ..*request }.workload(&self.target), self.report(request.kind));
            rules::check(&stored, &mut report);
            let is_complete = !report.overflowed();
            inherited::downgrade(findings, is_complete.then(|| self.grade(report, workload)).as_deref());
        }
    }

    fn report(&self, kind: Kind) -> Report<'_> {
        Report::new(kind, &self.target, &self.facts)
    }

    /// Gives each finding its configured severity.
    fn grade(&self, report: Report<'_>, workload: &Workload<'_>) -> Vec<Finding> {
        let mut findings = report.into_findings();
        findings.retain_mut(|finding| {
            let severity = self.config.severity(finding, workload.namespace);
            severity.inspect(|severity| finding.severity = *severity).is_some()
        });
        findings
    }
}

/// Calls `judge` with a request for objects that are held as JSON values.
pub fn with_request<T>(
    kind: Kind,
    namespace: Option<&str>,
    object: &Value,
    old: Option<&Value>,
    judge: impl FnOnce(&Request<'_>) -> T,
) -> T {
    let (object, old) = (Document::from_value(object), old.map(Document::from_value));
    judge(&Request { kind, namespace, object: &object, old: old.as_ref() })
}

/// The rule ids in the value of an [`IGNORE_ANNOTATION`].
pub fn ignored_ids(annotation: &str) -> impl Iterator<Item = &str> {
    annotation.split(',').map(str::trim)
}

/// Drops the warnings that the object asks to be spared.
fn conclude(mut findings: Vec<Finding>, workload: &Workload<'_>) -> Verdict {
    if let Some(ignored) = workload.metadata.annotations().get(IGNORE_ANNOTATION) {
        let ignored: Vec<_> = ignored_ids(ignored.as_str()).take(rules::registry::all().len()).collect();
        findings.retain(|finding| finding.severity == Severity::Deny || !ignored.contains(&finding.rule.id));
    }
    Verdict { findings, faulted: false }
}
