//! Anteroom's own failures, which never block a user.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Request, Verdict};
use crate::model::document::MAX_VALUES;
use crate::model::{Document, FieldPath, Kind};
use crate::rules::example::{self, Example};
use crate::rules::{Finding, rule};

rule! {
    /// The object could not be read, and was admitted unchecked.
    ///
    /// A field has another type than anteroom knows for it, or the object holds more values than it will read. The
    /// configuration cannot change this rule.
    pub static UNDECODABLE = Warn "anteroom/undecodable",
    example: Example::at(example::REPLICATED_JOB).bad("replicas: two").good("replicas: 2").finds(".replicas"),
}

rule! {
    /// A bug in anteroom stopped the review, and the object was admitted unchecked.
    ///
    /// The server's log says where. The configuration cannot change this rule.
    pub static INTERNAL_ERROR = Warn "anteroom/internal-error",
}

/// A failure inside anteroom, held as the warning that reports it to the user.
pub(super) struct Fault(pub Box<Finding>);

impl From<Fault> for Verdict {
    fn from(Fault(warning): Fault) -> Self {
        Self { findings: vec![*warning], faulted: true, ..Self::default() }
    }
}

pub(super) fn catch_panic<T>(kind: Kind, judge: impl FnOnce() -> T) -> Result<T, Fault> {
    // Nothing that `judge` can change outlives it, so a panic leaves no broken state behind.
    catch_unwind(AssertUnwindSafe(judge)).map_err(|_| internal(kind, "a rule panicked"))
}

/// Like [`catch_panic`], but it is also a fault if the objects are too large or `judge` meets a value of the wrong type.
///
/// Validation runs after the CRD's schema check, so a wrong type there is a bug in anteroom's model.
pub(super) fn catch_unreadable<T>(request: &Request<'_>, judge: impl FnOnce() -> T) -> Result<T, Fault> {
    if request.is_truncated() {
        return Err(undecodable(request.kind, None, &format!("it holds more than {MAX_VALUES} values")));
    }
    let result = catch_panic(request.kind, judge)?;
    match request.documents().find_map(Document::mistyped) {
        None => Ok(result),
        Some(node) => {
            let field = Some(FieldPath::of(node, request.kind.schema())).filter(|path| !path.0.is_empty());
            Err(undecodable(request.kind, field, "the value has an unexpected type"))
        }
    }
}

fn undecodable(kind: Kind, field: Option<FieldPath>, reason: &str) -> Fault {
    let message = format!("{reason}, so anteroom did not check this {kind}");
    let mut finding = Finding::about_object(&UNDECODABLE, message, "compare it with the CRD's schema");
    finding.field = field.unwrap_or(finding.field);
    tracing::error!(%kind, field = %finding.field, reason, "admitting an object that cannot be decoded");
    Fault(Box::new(finding))
}

pub(super) fn internal(kind: Kind, reason: &str) -> Fault {
    tracing::error!(%kind, reason, "admitting an object unchecked after an internal error");
    let message = format!("{reason}, so anteroom did not check this {kind}");
    Fault(Box::new(Finding::about_object(&INTERNAL_ERROR, message, "please report this bug")))
}
