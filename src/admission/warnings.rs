//! Fitting warnings into what the API server will pass on.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Phase;
use crate::engine::Verdict;
use crate::rules::{Finding, Severity, rule};

rule! {
    /// There are more findings than a reply can hold.
    ///
    /// The API server cuts warnings short once they pass 4,096 characters in all, and anteroom lists at most 100
    /// denials. `anteroom check` shows up to 5,000 of each. The configuration cannot change this rule.
    static MORE_FINDINGS = Warn "anteroom/more-findings",
}

/// How many characters of warnings `phase` may return. The API server truncates every warning once all sources together
/// exceed 4,096. The two phases share that, and leave a little for the API server's own warnings.
const fn budget(phase: Phase) -> usize {
    match phase {
        Phase::Mutate => 700,
        Phase::Validate => 3_200,
    }
}

/// Room for the line that counts what was left out.
const COUNT_LINE: usize = 130;

/// The most important warnings, then a count of the others.
pub(super) fn within_budget(phase: Phase, verdict: &Verdict) -> Vec<String> {
    // Each rule's first warning goes before any rule's second; within a round, would-be denials go first.
    let mut counts = HashMap::new();
    let mut ranks: Vec<_> = verdict
        .with_severity(Severity::Warn)
        .map(|finding| {
            let repeat = *counts.entry(finding.rule.id).and_modify(|times| *times += 1).or_insert(0_usize);
            ((repeat, Reverse(finding.rule.severity)), finding)
        })
        .collect();
    ranks.sort_by_key(|(rank, _)| *rank);

    let mut room = budget(phase) - COUNT_LINE;
    let fits = |line: &String| room.checked_sub(line.chars().count()).map(|left| room = left).is_some();
    let mut lines: Vec<_> = ranks.iter().map(|(_, finding)| finding.to_string()).take_while(fits).collect();
    if lines.len() < ranks.len() {
        lines.push(left_out(ranks.len() - lines.len(), "warning").to_string());
    }
    lines
}

pub(super) fn left_out(count: usize, noun: &str) -> Finding {
    let message = format!("{count} more {noun}{} left out", if count == 1 { " is" } else { "s are" });
    Finding::about_object(&MORE_FINDINGS, message, "run `anteroom check` on the manifest to see all")
}
