//! What the API server demands of a Job.

mod counts;
mod failure_policy;
mod identity;
mod success_policy;

use crate::model::kinds::{JobSpec, JobTemplateSpec};
use crate::rules::prelude::*;
use crate::workload::jobset::is_indexed;

const NO_JOB: &str = "no Job can be created";

/// The Jobs that JobSet will make from one replicated job.
///
/// JobSet's defaults count as applied: an absent `completionMode` is Indexed, and an absent `restartPolicy` OnFailure.
pub struct Job<'a> {
    pub template: JobTemplateSpec<'a>,
    pub spec: JobSpec<'a>,
    /// The name of the last Job, which is the longest. `None` if a `jobset/` rule has already refused the names.
    pub name: Option<&'a str>,
    /// The replicated job's name: where to point when the name is wrong.
    pub named_by: Text<'a>,
    pub replicas: i64,
}

subject!(Job);

impl Job<'_> {
    fn is_indexed(&self) -> bool {
        is_indexed(self.spec)
    }

    /// Whether `completionMode` is NonIndexed. This is not the opposite of [`is_indexed`](Self::is_indexed): a misspelt
    /// mode is neither, so that it causes only one finding.
    fn is_non_indexed(&self) -> bool {
        self.spec.completion_mode() == "NonIndexed"
    }

    /// Returns `completions` with the API server's default applied, or `None` if it is unset or negative.
    fn completions(&self) -> Option<i64> {
        let default = || (!self.spec.parallelism().is_set()).then_some(1);
        self.spec.completions().get().or_else(default).filter(|completions| *completions >= 0)
    }

    /// Reports `field` if it is set on a Job without indexes.
    fn needs_indexes<'d>(&self, field: impl Field<'d>, report: &mut Report<'_>) {
        if field.is_set() && self.is_non_indexed() {
            let message = format_args!("{} needs an Indexed Job, so {NO_JOB}", field.node().key());
            report.problem(field, message, "remove it, or set completionMode: Indexed");
        }
    }
}

/// Checks a Job. Of its Pod template, only the requirements that are specific to Jobs are checked here.
pub fn check(job: &Job<'_>, report: &mut Report<'_>) {
    report.examine(job);
}
