//! The rules of `failurePolicy`.

use regex_syntax::ast::ErrorKind;
use regex_syntax::ast::parse::Parser;

use super::JobSet;
use crate::model::kinds::FailureRule;
use crate::rules::prelude::*;

const POLICY: example::Place = example::Place::new(Kind::JobSet, "spec.failurePolicy");
const REASONS: [&str; 5] =
    ["BackoffLimitExceeded", "DeadlineExceeded", "FailedIndexes", "MaxFailedIndexesExceeded", "PodFailurePolicy"];
const MAX_RULE_NAME: usize = 128;
const MAX_REPLICAS_RESTARTED_SINGLY: i64 = 1024;

fn rules<'a>(set: &JobSet<'a>) -> List<'a, FailureRule<'a>> {
    set.spec.failure_policy().rules()
}

rule! {
    /// A failure rule's name is invalid.
    ///
    /// It becomes part of the reason of a condition, so it starts with a letter, holds only letters, digits, `_`, `,`
    /// and `:`, does not end in the last two, and is at most 128 characters long. Hyphens are not allowed.
    Deny "jobset/failure-rule-name",
    checks: [JobSet => name],
    example: Example::at(POLICY)
        .bad("rules: [{name: out-of-memory, action: FailJobSet}]")
        .good("rules: [{name: out_of_memory, action: FailJobSet}]").finds(".rules[0].name"),
}

fn name(set: &JobSet, report: &mut Report) {
    let is_valid = |name: &str| {
        name.len() <= MAX_RULE_NAME
            && name.starts_with(|first: char| first.is_ascii_alphabetic())
            && !name.ends_with([',', ':'])
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_,:".contains(&byte))
    };
    for field in rules(set).iter().map(FailureRule::name) {
        let Some(name) = field.non_empty().filter(|name| !is_valid(name)) else { continue };
        let hint = match name.replace(['-', ' ', '.'], "_") {
            respelt if is_valid(&respelt) => write_value(Safety::Unsafe, &respelt),
            _ => format!("use up to {MAX_RULE_NAME} letters, digits and \"_\", starting with a letter").no_fix(),
        };
        report.problem(field, format_args!("{field} is not a valid rule name, so JobSet rejects it"), hint);
    }
}

rule! {
    /// Two failure rules have one name.
    ///
    /// A rule without a name is called `failurePolicyRule<index>`, and that counts too.
    Deny "jobset/failure-rule-name-duplicate",
    checks: [JobSet => duplicate_name],
    example: Example::at(POLICY)
        .bad("rules: [{name: fatal, action: FailJobSet}, {name: fatal, action: RestartJobSet}]")
        .good("rules: [{name: fatal, action: FailJobSet}, {name: retry, action: RestartJobSet}]")
        .finds(".rules[1].name"),
}

fn duplicate_name(set: &JobSet, report: &mut Report) {
    let mut seen = Seen::default();
    for field in rules(set).iter().map(FailureRule::name) {
        if field.non_empty().is_some_and(|name| !seen.insert(name)) {
            let message = format_args!("an earlier rule is named {field} too, so JobSet rejects it");
            report.problem(field, message, "give each rule its own name");
        }
    }
}

rule! {
    /// A failure rule names a replicated job that does not exist.
    Deny "jobset/failure-rule-target",
    checks: [JobSet => targets],
    example: Example::at(POLICY)
        .bad("rules: [{action: FailJobSet, targetReplicatedJobs: [worker]}]")
        .good("rules: [{action: FailJobSet, targetReplicatedJobs: [workers]}]")
        .finds(".rules[0].targetReplicatedJobs[0]"),
}

fn targets(set: &JobSet, report: &mut Report) {
    for target in rules(set).iter().flat_map(FailureRule::target_replicated_jobs) {
        set.require_entry(target, "the rule could never match it", report);
    }
}

rule! {
    /// A failure rule names a reason that no Job fails with.
    Deny "jobset/failure-rule-reason",
    checks: [JobSet => reasons],
    example: Example::at(POLICY)
        .bad("rules: [{action: FailJobSet, onJobFailureReasons: [BackOffLimitExceeded]}]")
        .good("rules: [{action: FailJobSet, onJobFailureReasons: [BackoffLimitExceeded]}]")
        .finds(".rules[0].onJobFailureReasons[0]"),
}

fn reasons(set: &JobSet, report: &mut Report) {
    for reason in rules(set).iter().flat_map(FailureRule::on_job_failure_reasons) {
        if !REASONS.contains(&reason.as_str()) {
            let message = format_args!("no Job fails with the reason {reason}, so the rule could never match it");
            report.problem(reason, message, pick_value(reason.as_str(), REASONS));
        }
    }
}

rule! {
    /// A failure rule's message pattern is not a regular expression that Go can compile.
    ///
    /// The controller logs the error, and the pattern never matches. Go's syntax has no look-around and no
    /// back-references. Where anteroom's parser may differ from Go's, this is only a warning.
    Deny "jobset/failure-rule-pattern",
    checks: [JobSet => patterns],
    example: Example::at(POLICY)
        .bad("rules: [{action: FailJobSet, onJobFailureMessagePatterns: ['*exit code 42']}]")
        .good("rules: [{action: FailJobSet, onJobFailureMessagePatterns: ['.*exit code 42']}]")
        .finds(".rules[0].onJobFailureMessagePatterns[0]"),
    since: Behaviour::FailureMessagePatterns,
}

fn patterns(set: &JobSet, report: &mut Report) {
    for field in rules(set).iter().flat_map(FailureRule::on_job_failure_message_patterns) {
        if budget::spend(STEPS_PER_PATTERN_BYTE * field.as_str().len())
            && let Some(flaw) = pattern_flaw(field.as_str())
        {
            let message = format_args!("the pattern {field} {}, so it would never match", flaw.problem);
            report.problem_if(flaw.is_certain, field, message, flaw.hint);
        }
    }
}

const STEPS_PER_PATTERN_BYTE: usize = 32;

struct PatternFlaw {
    is_certain: bool,
    problem: &'static str,
    hint: &'static str,
}

fn pattern_flaw(pattern: &str) -> Option<PatternFlaw> {
    let error = Parser::new().parse(pattern).err()?;
    let at = pattern.get(error.span().start.offset..).unwrap_or_default().as_bytes();
    let is_octal = matches!(at, [b'\\', b'0', ..] | [b'\\', b'1'..=b'7', b'0'..=b'7', ..]);
    let (is_certain, problem, hint) = match error.kind() {
        ErrorKind::UnsupportedLookAround => (
            true,
            "uses look-around, which Go's regular expressions do not support",
            "rewrite it without (?=, (?! and (?<",
        ),
        ErrorKind::UnsupportedBackreference if !is_octal => (
            true,
            "uses a back-reference, which Go's regular expressions do not support",
            "write the group's pattern again in its place",
        ),
        ErrorKind::GroupUnclosed | ErrorKind::GroupUnopened => {
            (true, "has unbalanced parentheses", "balance or escape them")
        }
        ErrorKind::RepetitionMissing if !at.starts_with(b"{") => {
            (true, "has a *, + or ? with nothing before it", "write \".*\" for any text")
        }
        ErrorKind::ClassUnclosed if !at.contains(&b']') => {
            (false, "has a \"[\" that is not closed", "close or escape it")
        }
        ErrorKind::ClassRangeInvalid | ErrorKind::RepetitionCountInvalid => {
            (false, "has a backward range", "swap its ends")
        }
        ErrorKind::EscapeUnexpectedEof => (false, "ends in a backslash", "double or remove it"),
        // Any other error may be valid syntax in Go, such as a literal brace, \Q..\E or an octal escape.
        _ => return None,
    };
    // Unlike Go, Rust's parser lets "[" nest inside a character class, which can change how it reads everything after.
    let may_nest = pattern.split(']').any(|part| part.matches('[').count() > 1);
    Some(PatternFlaw { is_certain: is_certain && !may_nest, problem, hint })
}

rule! {
    /// A failure rule restarts single Jobs, and JobSet's `RestartJob` feature gate is off.
    Deny "jobset/restart-job-gate",
    checks: [JobSet => restart_job_gate],
    example: Example::at(POLICY).bad("rules: [{action: RestartJob}]").good("rules: [{action: RestartJobSet}]")
        .finds(".rules[0].action"),
    since: Behaviour::RestartJob,
    gate: Gate::RestartJob,
}

fn single_job_actions<'a>(set: &JobSet<'a>) -> impl Iterator<Item = Text<'a>> {
    let actions = rules(set).iter().map(FailureRule::action);
    actions.filter(|action| matches!(action.as_str(), "RestartJob" | "RestartJobAndIgnoreMaxRestarts"))
}

fn restart_job_gate(set: &JobSet, report: &mut Report) {
    for action in single_job_actions(set) {
        if !report.target().is_on(Gate::RestartJob) {
            let whole_set = action.as_str().replace("RestartJob", "RestartJobSet");
            let is_off = report.target().which_is_off(Gate::RestartJob);
            let message = format_args!("{action} needs JobSet's RestartJob feature gate, {is_off}");
            report.problem(action, message, format_args!("use {whole_set}, or have the gate turned on"));
        }
    }
}

rule! {
    /// A JobSet that restarts single Jobs has a replicated job with more than 1,024 replicas.
    ///
    /// JobSet keeps a restart count for every Job in its status, and limits their number. The limit holds for
    /// replicated jobs that no rule targets, too.
    Deny "jobset/restart-job-replicas",
    checks: [JobSet => restart_job_replicas],
    example: Example::at(example::REPLICATED_JOB)
        .given("spec: {failurePolicy: {rules: [{action: RestartJob}]}}")
        .gates("RestartJob=true")
        .bad("replicas: 2048")
        .good("replicas: 1024").finds(".replicas"),
    since: Behaviour::RestartJob,
    gate: Gate::RestartJob,
}

fn restart_job_replicas(set: &JobSet, report: &mut Report) {
    let Some(action) = single_job_actions(set).next() else { return };
    if !report.target().is_on(Gate::RestartJob) {
        return;
    }
    for replicas in set.spec.replicated_jobs().iter().map(|entry| entry.replicas()) {
        if replicas.or(1) > MAX_REPLICAS_RESTARTED_SINGLY {
            let message = format_args!(
                "the action {action} allows at most {MAX_REPLICAS_RESTARTED_SINGLY} replicas and this has {}, so JobSet rejects it",
                replicas.or(1)
            );
            report.problem(replicas, message, "split this replicated job, or restart the whole JobSet instead");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::pattern_flaw;

    #[test]
    fn only_what_go_refuses_too_is_certain() {
        for pattern in ["(?=a)", "(?<!a)b", r"(a)\1", "(a", "a)", "*a", "a|+b"] {
            assert!(pattern_flaw(pattern).is_some_and(|flaw| flaw.is_certain), "{pattern}");
        }
        for pattern in [r"\Q(\E", "{a", "a{", "a{,3}", r"\101", r"\0", "[[]", "[[(]]", "exit code (1|42)$", ""] {
            assert!(pattern_flaw(pattern).is_none(), "{pattern}");
        }
    }
}
