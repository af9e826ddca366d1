//! How many Pods a Job runs, and its indexes.

use super::{Job, NO_JOB};
use crate::rules::checks::{one_of_if_set, within};
use crate::rules::prelude::*;

/// The most indexes that a Job's status can list.
const MAX_INDEXES: i64 = 100_000;
/// The most indexes that a Job's status can list when the Job has more than `MAX_INDEXES` completions.
const MAX_INDEXES_AT_SCALE: i64 = 10_000;

rule! {
    /// A count, a limit or a period of a Job is negative.
    ///
    /// No field of a Job takes -1 for "unlimited".
    Deny "job/non-negative",
    checks: [Job => non_negative],
    example: Example::at(example::JOB).bad("backoffLimit: -1").good("backoffLimit: 0").finds(".backoffLimit"),
}

fn non_negative(&Job { spec, .. }: &Job, report: &mut Report) {
    for count in [
        spec.parallelism(),
        spec.completions(),
        spec.backoff_limit(),
        spec.backoff_limit_per_index(),
        spec.max_failed_indexes(),
        spec.ttl_seconds_after_finished(),
    ] {
        within(count, 0.., NO_JOB, report);
    }
    within(spec.active_deadline_seconds(), 0.., NO_JOB, report);
}

rule! {
    /// `completionMode` is neither `Indexed` nor `NonIndexed`.
    Deny "job/completion-mode",
    checks: [Job => completion_mode],
    example: Example::at(example::JOB).bad("completionMode: indexed").good("completionMode: Indexed")
        .finds(".completionMode"),
}

fn completion_mode(job: &Job, report: &mut Report) {
    one_of_if_set(job.spec.completion_mode(), &["Indexed", "NonIndexed"], NO_JOB, report);
}

rule! {
    /// An Indexed Job sets `parallelism` and no `completions`.
    ///
    /// JobSet makes its Jobs Indexed unless told otherwise, so a Job that works by itself can fail inside a JobSet.
    Deny "job/indexed-completions",
    checks: [Job => indexed_completions],
    example: Example::at(example::JOB).bad("{parallelism: 4, completions: null}").good("{parallelism: 4, completions: 4}")
        .finds(".completions"),
}

fn indexed_completions(job: &Job, report: &mut Report) {
    let completions = job.spec.completions();
    if let Some(parallelism) = job.spec.parallelism().get()
        && !completions.is_set()
        && job.is_indexed()
    {
        let message =
            format_args!("completions is missing, which an Indexed Job (JobSet's default) needs, so {NO_JOB}");
        let hint = format_args!("add completions: {}, or set completionMode: NonIndexed", parallelism.max(1));
        report.problem(completions, message, hint);
    }
}

rule! {
    /// An Indexed Job has a `parallelism` above 100000.
    Deny "job/indexed-parallelism",
    checks: [Job => indexed_parallelism],
    example: Example::at(example::JOB).bad("parallelism: 200000").good("parallelism: 2").finds(".parallelism"),
}

fn indexed_parallelism(job: &Job, report: &mut Report) {
    if job.is_indexed() {
        within(job.spec.parallelism(), ..=MAX_INDEXES, NO_JOB, report);
    }
}

rule! {
    /// The host name of an Indexed Job's last Pod would be over 63 characters long.
    ///
    /// It is `<JobSet>-<replicated job>-<Job index>-<Pod index>`.
    Deny "job/indexed-hostname",
    checks: [Job => indexed_hostname],
    example: Example::at(example::REPLICATED_JOB)
        .bad("
            name: workers-that-fine-tune-the-large-model-on-the-full-data
            template: {spec: {parallelism: null, completions: null}}")
        .good("
            name: workers
            template: {spec: {parallelism: null, completions: null}}").finds(".name"),
}

fn indexed_hostname(job: &Job, report: &mut Report) {
    let Some(name) = job.name else { return };
    let Some(completions @ 1..) = job.completions() else { return };
    if !job.is_indexed() {
        return;
    }
    let last = completions - 1;
    let length = name.len() + "-0".len() + last.checked_ilog10().unwrap_or(0) as usize;
    if length > 63 {
        report.problem(
            job.named_by,
            format_args!(
                "the host name \"{name}-{last}\" is {length} characters long and the limit is 63, so {NO_JOB}"
            ),
            format_args!("shorten this name or the JobSet's by {}", counted(length - 63, "character")),
        );
    }
}

rule! {
    /// `backoffLimitPerIndex` or `maxFailedIndexes` is set on a Job that is not Indexed.
    Deny "job/per-index-mode",
    checks: [Job => per_index_mode],
    example: Example::at(example::JOB)
        .bad("{completionMode: NonIndexed, backoffLimitPerIndex: 1}")
        .good("{completionMode: NonIndexed, backoffLimit: 1}").finds(".backoffLimitPerIndex"),
}

fn per_index_mode(job: &Job, report: &mut Report) {
    job.needs_indexes(job.spec.backoff_limit_per_index(), report);
    job.needs_indexes(job.spec.max_failed_indexes(), report);
}

rule! {
    /// `maxFailedIndexes` lacks `backoffLimitPerIndex`, or is above `completions` or 100000.
    Deny "job/max-failed-indexes",
    checks: [Job => max_failed_indexes],
    example: Example::at(example::JOB).bad("maxFailedIndexes: 1").good("{maxFailedIndexes: 1, backoffLimitPerIndex: 0}")
        .finds(".maxFailedIndexes"),
}

fn max_failed_indexes(job: &Job, report: &mut Report) {
    let field = job.spec.max_failed_indexes();
    let Some(failures) = field.get() else { return };
    if !job.is_indexed() {
        return;
    }
    if !job.spec.backoff_limit_per_index().is_set() {
        let message = format_args!("maxFailedIndexes is set without backoffLimitPerIndex, so {NO_JOB}");
        report.problem(field, message, "add backoffLimitPerIndex, or remove maxFailedIndexes");
    }
    if let Some(completions) = job.completions().filter(|completions| failures > *completions) {
        let message = format_args!("maxFailedIndexes is {failures} and completions is only {completions}, so {NO_JOB}");
        report.problem(field, message, format_args!("use {completions} or less"));
    } else if !is_at_scale(job) {
        within(field, ..=MAX_INDEXES, NO_JOB, report);
    }
}

rule! {
    /// A Job with `backoffLimitPerIndex` and over 100000 completions allows too many failed or parallel indexes.
    ///
    /// It needs `maxFailedIndexes`, and neither that nor `parallelism` can be above 10000.
    Deny "job/per-index-scale",
    checks: [Job => per_index_scale],
    example: Example::at(example::JOB)
        .bad("{completions: 500000, backoffLimitPerIndex: 1}")
        .good("{completions: 500000, backoffLimitPerIndex: 1, maxFailedIndexes: 1000}").finds(".maxFailedIndexes"),
}

fn is_at_scale(job: &Job) -> bool {
    job.spec.backoff_limit_per_index().is_set() && job.spec.completions().or(0) > MAX_INDEXES && job.is_indexed()
}

fn per_index_scale(job: &Job, report: &mut Report) {
    if !is_at_scale(job) {
        return;
    }
    for (field, default) in [(job.spec.max_failed_indexes(), i64::MAX), (job.spec.parallelism(), 1)] {
        if field.or(default) > MAX_INDEXES_AT_SCALE {
            let key = field.node().key();
            let message = format_args!(
                "with backoffLimitPerIndex and over {MAX_INDEXES} completions, {key} must be set and at most {MAX_INDEXES_AT_SCALE}, so {NO_JOB}"
            );
            report.problem(field, message, format_args!("set it to {MAX_INDEXES_AT_SCALE} or less"));
        }
    }
}
