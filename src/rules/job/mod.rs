//! What the API server demands of a Job.

use crate::model::kinds::{JobSpec, JobTemplateSpec};
use crate::rules::prelude::*;

/// The Jobs that JobSet will make from one replicated job.
///
/// JobSet's defaults count as applied: an absent `completionMode` is Indexed, and an absent `restartPolicy` OnFailure.
pub struct Job<'a> {
    pub template: JobTemplateSpec<'a>,
    pub spec: JobSpec<'a>,
    /// The name of the last Job, which is the longest. `None` if a `jobset/` rule has already refused the names.
    pub name: Option<&'a str>,
    /// The replicated job's name: where to point when the name is at fault.
    pub named_by: Text<'a>,
    pub replicas: i64,
}

subject!(Job);

/// The Pod template is not looked into here, beyond what only a Job demands of it.
pub fn check(job: &Job<'_>, report: &mut Report<'_>) {
    report.examine(job);
}
