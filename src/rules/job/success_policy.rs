//! When a Job counts as done before all its Pods are.

use super::{Job, NO_JOB};
use crate::model::kinds::SuccessPolicy;
use crate::rules::checks::*;
use crate::rules::prelude::*;

/// The first Kubernetes that reads a Job's `successPolicy` by default.
const SUCCESS_POLICY: u16 = 31;
const MAX_INDEX_BYTES: usize = 64 * 1024;

rule! {
    /// A Job's `successPolicy` has no rule, an empty one, or one that asks for more Pods than there are.
    ///
    /// It is only for Indexed Jobs, and Kubernetes reads it from 1.31 on.
    Deny "job/success-policy",
    checks: [Job => |job, report| from_kubernetes(SUCCESS_POLICY, job.spec.success_policy(), report, |policy, report| rules(job, policy, report))],
    example: Example::at(example::JOB)
        .bad("{completions: 2, successPolicy: {rules: [{succeededCount: 3}]}}")
        .good("{completions: 2, successPolicy: {rules: [{succeededCount: 1}]}}")
        .finds(".successPolicy.rules[0].succeededCount"),
}

fn rules(job: &Job, policy: SuccessPolicy, report: &mut Report) {
    if job.is_non_indexed() {
        return job.needs_indexes(policy, report);
    }
    not_empty(policy.rules(), "add a rule, or remove successPolicy", NO_JOB, report);
    at_most(policy.rules(), 20, NO_JOB, report);
    for rule in policy.rules() {
        let field = rule.succeeded_count();
        let indexes = rule.succeeded_indexes();
        if !field.is_set() && !indexes.is_set() && !has_unknown_key(rule) {
            let message = format_args!("the rule does not say which Pods must succeed, so {NO_JOB}");
            report.problem(rule, message, "add succeededIndexes or succeededCount");
        }
        within(field, 0.., NO_JOB, report);
        let listed = indexes.get().and_then(|indexes| count_indexes(indexes, job.completions()).ok());
        let available = listed.map(|listed| (listed, "succeededIndexes lists"));
        if let Some((most, source)) = available.or(job.completions().map(|all| (all, "completions is")))
            && let Some(count) = field.get().filter(|count| *count > most)
        {
            let message = format_args!("succeededCount is {count} and {source} only {most}, so {NO_JOB}");
            report.problem(field, message, format_args!("use {most} or less"));
        }
    }
}

rule! {
    /// `succeededIndexes` is malformed, or has an index that the Job does not.
    ///
    /// It lists indexes and ranges in ascending order, without spaces: `0,2-4`. The last index is `completions` - 1.
    Deny "job/success-policy-indexes",
    checks: [Job => |job, report| from_kubernetes(SUCCESS_POLICY, job.spec.success_policy(), report, |policy, report| indexes(job, policy, report))],
    example: Example::at(example::JOB)
        .bad("{completions: 2, successPolicy: {rules: [{succeededIndexes: 1-2}]}}")
        .good("{completions: 2, successPolicy: {rules: [{succeededIndexes: 0-1}]}}")
        .finds(".successPolicy.rules[0].succeededIndexes"),
}

fn indexes(job: &Job, policy: SuccessPolicy, report: &mut Report) {
    if !job.is_indexed() {
        return;
    }
    for field in policy.rules().iter().map(|rule| rule.succeeded_indexes()) {
        if let Err(flaw) = count_indexes(field.as_str(), job.completions()) {
            let hint = match flaw {
                IndexFlaw::Beyond { .. } => "count from 0, and stay below completions",
                _ => "write ascending indexes and ranges without spaces, such as \"0,2-4\"",
            };
            report.problem(field, format_args!("{field} {flaw}, so {NO_JOB}"), hint);
        }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
enum IndexFlaw {
    #[error("is over {MAX_INDEX_BYTES} bytes long")]
    TooLong,
    #[error("is not a list of indexes and ranges")]
    Malformed,
    #[error("is not in ascending order")]
    Unordered,
    #[error("has the index {index} while completions is {completions}")]
    Beyond { index: i64, completions: i64 },
}

fn count_indexes(list: &str, completions: Option<i64>) -> Result<i64, IndexFlaw> {
    if list.len() > MAX_INDEX_BYTES {
        return Err(IndexFlaw::TooLong);
    }
    if list.is_empty() {
        return Ok(0);
    }
    let mut count = 0;
    let mut previous = -1;
    let mut next = |text: &str| {
        let index = i64::from(text.parse::<u32>().map_err(|_| IndexFlaw::Malformed)?);
        match completions {
            Some(completions) if index >= completions => Err(IndexFlaw::Beyond { index, completions }),
            _ if index <= std::mem::replace(&mut previous, index) => Err(IndexFlaw::Unordered),
            _ => Ok(index),
        }
    };
    for range in list.split(',') {
        count += match range.split_once('-') {
            Some((first, last)) => 1 - next(first)? + next(last)?,
            None => next(range).map(|_| 1)?,
        };
    }
    Ok(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indexes_are_counted_or_their_flaw_is_named() {
        for (list, expected) in [
            ("", Ok(0)),
            ("0,2-4,9", Ok(5)),
            ("0, 2", Err(IndexFlaw::Malformed)),
            ("1-2-3", Err(IndexFlaw::Malformed)),
            ("2-2", Err(IndexFlaw::Unordered)),
            ("0-3,3", Err(IndexFlaw::Unordered)),
            ("9-10", Err(IndexFlaw::Beyond { index: 10, completions: 10 })),
        ] {
            assert_eq!(count_indexes(list, Some(10)), expected, "{list}");
        }
    }
}
