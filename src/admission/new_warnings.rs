//! The warnings that a write introduces, to be recorded as Events on the workload.

use super::request::Review;
use super::summary::clipped;
use super::warnings::left_out;
use crate::engine::Verdict;
use crate::model::kinds::AnyObject;
use crate::model::{Field as _, Format, Kind};
use crate::rules::Finding;

/// The most warnings recorded for one write. More would bury the workload's other Events.
const MAX_WARNINGS: usize = 10;

pub struct NewWarnings {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub findings: Vec<Finding>,
}

impl NewWarnings {
    /// `None` unless the validating webhook admits a real write with warnings that the stored object does not have.
    pub(super) fn of(kind: Kind, review: &Review<'_>, verdict: Verdict) -> Option<Self> {
        if !verdict.allowed() || review.dry_run == Some(true) {
            return None;
        }
        let mut findings = verdict.findings;
        findings.retain(|finding| !finding.is_inherited);
        if findings.is_empty() || !Format::Label.accepts(&review.namespace) {
            return None;
        }
        if findings.len() > MAX_WARNINGS {
            let others = findings.split_off(MAX_WARNINGS);
            findings.push(left_out(others.len(), "warning"));
        }
        // The API server gives a new object its name and uid between the two webhooks.
        let metadata = AnyObject::view(review.object.as_ref()?.root()).metadata();
        Some(Self {
            kind,
            namespace: review.namespace.clone(),
            name: clipped(metadata.name().non_empty()?),
            uid: clipped(metadata.uid().non_empty()?),
            findings,
        })
    }
}
