//! The one function behind the webhook, `check` and `audit`: an object goes in, a patch and findings come out.

pub mod config;
mod controllers;
pub mod examples;
mod faults;
mod ignore_annotation;
mod inherited;
mod policies;
mod repairs;

use std::borrow::Cow;
use std::collections::HashSet;
use std::convert::identity;
use std::sync::Arc;

use arc_swap::ArcSwap;
pub use config::Config;
pub use ignore_annotation::{IGNORE_ANNOTATION, ignored_ids};
use jiff::Timestamp;
use json_patch::PatchOperation;
use serde_json::Value;

use crate::defaults;
use crate::facts::{Facts, Profile, Target};
use crate::model::kinds::{AnyObject, ObjectMeta};
use crate::model::{Document, Field, Kind, budget};
use crate::rules::{self, Finding, Report, Rule, Severity};
use crate::workload::{Origin, Workload};

/// A snapshot of all that a verdict depends on, besides the object.
#[derive(Clone, Debug, Default)]
pub struct Engine {
    pub config: Arc<Config>,
    pub target: Target,
    pub facts: Arc<Facts>,
    /// The part of the target that no configuration changes.
    pub flags: Profile,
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
    /// Who writes, as the API server authenticated them.
    pub user: Option<&'a str>,
}

impl<'a> Request<'a> {
    fn workload(&self, target: &Target) -> Workload<'a> {
        let Self { kind, namespace, object, old, .. } = *self;
        Workload::of(Origin { kind, namespace, object: object.root(), old: old.map(Document::root) }, target)
    }

    /// On UPDATE, the request that would create the stored object.
    fn stored(&self) -> Option<Self> {
        self.old.map(|object| Self { object, old: None, ..*self })
    }

    fn metadata(&self) -> ObjectMeta<'a> {
        AnyObject::view(self.object.root()).metadata()
    }

    fn effective_namespace(&self) -> Option<&'a str> {
        self.metadata().namespace().non_empty().or(self.namespace)
    }

    fn documents(&self) -> impl Iterator<Item = &'a Document<'a>> + use<'a> {
        std::iter::once(self.object).chain(self.old)
    }

    fn is_truncated(&self) -> bool {
        self.documents().any(Document::is_truncated)
    }
}

#[derive(Debug, Default)]
pub struct Verdict {
    /// The site's denials first, and otherwise in document order.
    pub findings: Vec<Finding>,
    /// The findings that only warn because of `mode: warn`, even those that the object asks to be spared.
    pub would_deny: Vec<Finding>,
    /// Anteroom itself failed and admits the object, and a finding says how.
    pub faulted: bool,
}

impl Verdict {
    pub fn allowed(&self) -> bool {
        self.with_severity(Severity::Deny).next().is_none()
    }

    pub fn with_severity(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.severity == severity)
    }

    /// Without the warnings that the object asks to be spared.
    fn spared(mut self, request: &Request<'_>) -> Self {
        if let Some(ignored) = request.metadata().annotations().get(IGNORE_ANNOTATION).filter(|_| !self.faulted) {
            let found: HashSet<_> = self.findings.iter().map(|finding| finding.rule.id).collect();
            let ignored: HashSet<_> = ignored_ids(ignored.as_str()).filter(|id| found.contains(id)).collect();
            self.findings.retain(|finding| finding.severity == Severity::Deny || !ignored.contains(finding.rule.id));
        }
        self
    }
}

#[derive(Debug, Default)]
pub struct Mutation {
    pub patch: Vec<PatchOperation>,
    /// Warnings only.
    pub verdict: Verdict,
}

impl Engine {
    /// With another configuration, and the versions and gates that it names.
    pub fn configured(&self, config: Arc<Config>) -> Self {
        let target = Target { told: config.profile_under(&self.flags), ..self.target.clone() };
        Self { config, target, ..self.clone() }
    }

    /// The mutating webhook.
    pub fn mutate(&self, request: &Request<'_>) -> Mutation {
        if request.is_truncated() {
            return Mutation::default();
        }
        let outcome = faults::contain(request.kind, || {
            let workload = request.workload(&self.target);
            let configured = self.config.template_defaults(workload.namespace);
            let patch = defaults::patch(&workload, request.object, &configured);
            let mut findings = self.findings(request, |report| {
                patch.repairs.iter().for_each(|repair| repairs::describe(repair, report));
                rules::kueue::check_as_written(&workload, report);
            });
            findings.iter_mut().for_each(|finding| finding.severity = Severity::Warn);
            Mutation { patch: patch.operations, verdict: Verdict { findings, ..Verdict::default() }.spared(request) }
        });
        match outcome {
            // A user's wrong type is refused by the API server next. Any other is reported by validation.
            Ok(_) if request.documents().any(|document| document.mistyped().is_some()) => Mutation::default(),
            Ok(mutation) => mutation,
            Err(verdict) => Mutation { patch: Vec::new(), verdict },
        }
    }

    /// The validating webhook.
    pub fn validate(&self, request: &Request<'_>) -> Verdict {
        // Policies go first, so that a value which only a built-in rule cannot read does not count against them.
        let of_site = policies::findings(self, request);
        let outcome = faults::contain_reading(request, || self.built_in_findings(request));
        let mut verdict = outcome.map_or_else(identity, |findings| Verdict { findings, ..Verdict::default() });
        verdict.findings.extend(of_site);
        verdict.findings.sort_by_key(|finding| (!finding.is_site_denial(), finding.order));
        if !verdict.allowed() {
            self.apply_exceptions_and_mode(&mut verdict, request.effective_namespace());
        }
        if verdict.faulted && !verdict.allowed() {
            // It is not admitted unchecked after all, and the policy's denial gives the cause.
            verdict.findings.retain(|finding| finding.rule.is_of_site());
            verdict.faulted = false;
        }
        verdict.spared(request)
    }

    /// What the API server checks between the two webhooks. Its mode is not anteroom's to set.
    pub fn check_schema(&self, request: &Request<'_>) -> Verdict {
        let workload = request.workload(&self.target);
        let findings = self.findings(request, |report| rules::schema::check(&workload, report));
        Verdict { findings, ..Verdict::default() }.spared(request)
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

    /// What the built-in rules find. A denial that would only stand in the way is a warning.
    fn built_in_findings(&self, request: &Request<'_>) -> Vec<Finding> {
        let check = |workload: &Workload<'_>| {
            self.where_it_runs(workload).findings(request, |report| rules::check(workload, report))
        };
        let workload = request.workload(&self.target);
        let mut findings = check(&workload);
        if findings.iter().any(|finding| finding.severity == Severity::Deny) {
            if controllers::must_pass(&workload) {
                findings.iter_mut().for_each(|finding| finding.severity = Severity::Warn);
            } else if let Some(stored) = request.stored() {
                inherited::downgrade(&mut findings, &check(&stored.workload(&self.target)));
            }
        }
        findings
    }

    /// This cluster's gates say nothing about a workload that `managedBy` sends to another.
    fn where_it_runs(&self, workload: &Workload<'_>) -> Cow<'_, Self> {
        let mut engine = Cow::Borrowed(self);
        if workload.is_managed_elsewhere() {
            engine.to_mut().target.runs_elsewhere = true;
        }
        engine
    }

    fn apply_exceptions_and_mode(&self, verdict: &mut Verdict, namespace: Option<&str>) {
        let (now, only_warns) = (Timestamp::now(), self.config.mode(namespace) == config::Mode::Warn);
        for finding in verdict.findings.iter_mut().filter(|finding| finding.severity == Severity::Deny) {
            let covering = self.config.exceptions().iter().filter(|it| it.covers(finding, namespace, now));
            if let Some(exception) = covering.max_by_key(|exception| exception.ends()) {
                exception.apply(finding);
            } else if only_warns {
                verdict.would_deny.push(finding.clone());
                finding.severity = Severity::Warn;
            }
        }
    }

    /// What `check` reports within one budget, at the configured severities.
    fn findings(&self, request: &Request<'_>, check: impl FnOnce(&mut Report<'_>)) -> Vec<Finding> {
        let namespace = request.effective_namespace();
        let grade = |rule: &Rule, severity| self.config.severity(rule, severity, namespace);
        let mut report = Report::new(request.kind, &self.target, &self.facts).graded_by(&grade);
        budget::for_one_review(|| check(&mut report));
        report.into_findings()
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
    judge(&Request { kind, namespace, object: &object, old: old.as_ref(), user: None })
}
