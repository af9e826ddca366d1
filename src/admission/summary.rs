//! What logs and metrics need to know of a review.

use std::collections::BTreeSet;

use super::request::{Operation, Review};
use crate::engine::Verdict;
use crate::model::Field as _;
use crate::model::kinds::AnyObject;
use crate::rules::{Finding, Rule, Severity};

/// The most fields logged for one review. With [`clipped`], this keeps a log line short whatever was sent.
const MAX_FIELDS: usize = 10;

#[derive(Debug)]
pub struct Summary {
    pub operation: Operation,
    pub namespace: String,
    pub dry_run: bool,
    pub outcome: Outcome,
    pub patched: bool,
    /// Anteroom itself failed, and admitted the object unchecked.
    pub faulted: bool,
    pub findings: Vec<(&'static Rule, Severity)>,
    /// Details for the log. Absent if the outcome is [`Outcome::Allowed`], so that a clean review copies little.
    pub about: Option<About>,
    /// Present if a site policy warned, whatever the outcome.
    pub policy_warnings: Option<About>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Allowed,
    Warned,
    /// Admitted only because of warn mode.
    WouldDeny,
    Denied,
}

#[derive(Debug)]
pub struct About {
    pub uid: String,
    pub name: String,
    pub user: String,
    /// The rules of the findings in question.
    pub rules: BTreeSet<&'static str>,
    /// The fields of the first of those findings.
    pub fields: Vec<String>,
}

impl Summary {
    pub(super) fn of(review: &Review<'_>, verdict: &Verdict, patched: bool) -> Self {
        let (outcome, decisive): (_, Vec<_>) = match verdict {
            _ if !verdict.allowed() => (Outcome::Denied, verdict.with_severity(Severity::Deny).collect()),
            Verdict { would_deny, .. } if !would_deny.is_empty() => (Outcome::WouldDeny, would_deny.iter().collect()),
            Verdict { findings, .. } if !findings.is_empty() => (Outcome::Warned, findings.iter().collect()),
            _ => (Outcome::Allowed, Vec::new()),
        };
        let of_policies = Vec::from_iter(&verdict.policy_warnings);
        Self {
            operation: review.operation,
            namespace: clipped(&review.namespace),
            dry_run: review.dry_run.unwrap_or_default(),
            outcome,
            patched,
            faulted: verdict.faulted,
            findings: verdict.findings.iter().map(|finding| (finding.rule, finding.severity)).collect(),
            about: (outcome != Outcome::Allowed).then(|| About::of(review, &decisive)),
            policy_warnings: (!of_policies.is_empty()).then(|| About::of(review, &of_policies)),
        }
    }
}

impl Outcome {
    pub const ALL: [Self; 4] = [Self::Allowed, Self::Warned, Self::WouldDeny, Self::Denied];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Warned => "warned",
            Self::WouldDeny => "would_deny",
            Self::Denied => "denied",
        }
    }
}

impl About {
    fn of(review: &Review<'_>, decisive: &[&Finding]) -> Self {
        // With `generateName`, only the object has the name, and only once it has been generated.
        let metadata = review.object.as_ref().map(|object| AnyObject::view(object.root()).metadata());
        let name = metadata.and_then(|metadata| metadata.name().non_empty().or(metadata.generate_name().get()));
        Self {
            uid: clipped(&review.uid),
            name: clipped(name.unwrap_or_default()),
            user: clipped(review.user().unwrap_or_default()),
            rules: decisive.iter().map(|finding| finding.rule.id).collect(),
            fields: decisive.iter().take(MAX_FIELDS).map(|finding| clipped(&finding.field.to_string())).collect(),
        }
    }
}

/// Truncates `text` to the length of the longest name that Kubernetes accepts.
pub(super) fn clipped(text: &str) -> String {
    const MAX_NAME: usize = 253;
    text[..text.floor_char_boundary(MAX_NAME)].to_owned()
}
