//! What the engine answers.

use crate::rules::{Finding, Severity};

#[derive(Debug, Default)]
pub struct Verdict {
    /// The findings, stage by stage. Within a stage, denials by site policies come first, then the rest in document
    /// order.
    pub findings: Vec<Finding>,
    /// Denials that `mode: warn` lowered to warnings. Ignored ones are included, for the metrics.
    pub would_deny: Vec<Finding>,
    /// Warnings from site policies that are neither inherited nor in `would_deny`. Ignored ones are included.
    pub policy_warnings: Vec<Finding>,
    /// Whether anteroom itself failed and admits the object unchecked. A finding then says how it failed.
    pub faulted: bool,
}

impl Verdict {
    pub fn allowed(&self) -> bool {
        !self.findings.iter().any(Finding::is_denial)
    }

    pub fn with_severity(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.severity == severity)
    }
}
