//! The names that a JobSet gives its Jobs, Pods and Service.

use super::{JobSet, Role};
use crate::rules::prelude::*;

rule! {
    /// `network.subdomain` is no valid Service name.
    ///
    /// The subdomain names the headless Service through which the Pods find each other.
    Deny "jobset/subdomain",
    checks: [JobSet => subdomain],
    example: Example::at(example::JOBSET_SPEC).bad("network: {subdomain: train.ml}").good("network: {subdomain: train-ml}"),
}

fn subdomain(set: &JobSet, report: &mut Report) {
    let field = set.spec.network().subdomain();
    if let Some(subdomain) = field.non_empty() {
        report.require_format(
            field,
            "the subdomain",
            subdomain,
            Format::LetterLabel,
            "no Service can be named after it",
        );
    }
}

rule! {
    /// The name of a Job would be invalid.
    ///
    /// Jobs are named `<JobSet>-<replicated job>-<index>`.
    Deny "jobset/job-name",
    checks: [Role => job_name],
    example: Example::at(example::REPLICATED_JOB).bad("name: gpu_workers").good("name: gpu-workers"),
}

fn job_name(role: &Role, report: &mut Report) {
    report.require_format(role.entry.name(), "the Job name", &role.job_name, Format::LetterLabel, "no Job can be made");
}
