//! What the engine answers.

use crate::rules::{Finding, Severity};

#[derive(Debug, Default)]
pub struct Verdict {
    /// Those of each stage in turn. A stage lists the site's denials first, and the rest in document order.
    pub findings: Vec<Finding>,
    /// Denials that `mode: warn` lowered to warnings. It includes ignored ones, for the metrics.
    pub would_deny: Vec<Finding>,
    /// The other warnings of site policies that this write brings in. It includes ignored ones too.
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
