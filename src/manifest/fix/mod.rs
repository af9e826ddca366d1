//! Fixes, as changes to the text of a file that leave every other byte alone.

mod attach;
mod effect;
mod encoding;
mod file;
mod plan;
mod spelling;
mod syntax;

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};

pub(super) use attach::{UseCounts, attach};
pub use file::replace;

use super::source::Position;
use super::{Item, Judge, Source, items};
use crate::rules::Safety;
use crate::yaml::Span;
use effect::Effect;

/// How many rounds of fixes are applied. Several are needed, because one fix can reveal another finding, and
/// overlapping fixes go in separate rounds.
const MAX_ROUNDS: usize = 100;
/// If a round's fixes together give a wrong result, at most this many are tried alone. Each try parses the file twice.
const MAX_TRIED_ALONE: usize = 100;

/// The fix of one finding in the text that it was found in.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub safety: Safety,
    /// The changes to the text, sorted by position. They do not overlap.
    pub splices: Vec<Splice>,
    /// The splices repeat a value that a report must not show.
    pub holds_secret: bool,
    effects: Vec<Effect>,
    /// The text that it changes or depends on. Two rewrites whose extents touch are not made together.
    extent: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Splice {
    pub start: Position,
    /// Just past what is replaced.
    pub end: Position,
    pub text: String,
}

pub struct Fixed {
    pub source: Source,
    /// How many findings were fixed.
    pub findings: usize,
}

/// Applies the fixes that are no riskier than `limit` until none is left. `None` if there was none.
pub fn fix(original: &Source, judge: &Judge<'_>, limit: Safety) -> Option<Fixed> {
    let hasher = RandomState::new();
    // For each text so far, by its hash, the number of fixes that led to it.
    let mut seen = HashMap::from([(hasher.hash_one(original.bytes()), 0)]);
    let mut latest: Option<Source> = None;
    let mut findings = 0;
    for _ in 0..MAX_ROUNDS {
        let Some(fixed) = round(latest.as_ref().unwrap_or(original), judge, limit) else { break };
        let hash = hasher.hash_one(fixed.source.bytes());
        latest = Some(fixed.source);
        // Two guesses may undo each other. Stopping at the first repeated text makes a second run change nothing.
        if let Some(&earlier_count) = seen.get(&hash) {
            findings = earlier_count;
            break;
        }
        findings += fixed.findings;
        seen.insert(hash, findings);
    }
    let source = latest.filter(|source| source.bytes() != original.bytes())?;
    Some(Fixed { source, findings })
}

struct Candidate {
    rewrite: Rewrite,
    /// How many findings ask for this rewrite. Several do if the value is shared through an alias.
    findings: usize,
}

/// Makes as many fixes as can be made at once.
fn round(source: &Source, judge: &Judge<'_>, limit: Safety) -> Option<Fixed> {
    let candidates = candidates(source, judge, limit);
    if let Some(fixed) = apply(source, &candidates) {
        return Some(fixed);
    }
    let mut sound = Vec::new();
    for candidate in candidates.iter().take(MAX_TRIED_ALONE) {
        if apply(source, [candidate]).is_some() {
            sound.push(candidate);
        }
    }
    apply(source, sound.iter().copied()).or_else(|| apply(source, sound.first().copied()))
}

/// The rewrites that are no riskier than `limit`, sorted by position.
fn candidates(source: &Source, judge: &Judge<'_>, limit: Safety) -> Vec<Candidate> {
    let mut by_splices: BTreeMap<Vec<Splice>, Candidate> = BTreeMap::new();
    for item in items(source) {
        let Item::Workload(manifest) = item else { continue };
        for found in judge.judge(&manifest).findings {
            if let Some(rewrite) = found.rewrite
                && rewrite.safety <= limit
            {
                by_splices.entry(rewrite.splices.clone()).or_insert(Candidate { rewrite, findings: 0 }).findings += 1;
            }
        }
    }
    let mut candidates: Vec<_> = by_splices.into_values().collect();
    candidates.sort_by_key(|candidate| (candidate.rewrite.extent.start, candidate.rewrite.extent.end));
    candidates
}

/// Applies each candidate that does not touch an earlier one. `None` if the result does not parse as intended.
fn apply<'c>(source: &Source, candidates: impl IntoIterator<Item = &'c Candidate>) -> Option<Fixed> {
    let mut chosen: Vec<&Rewrite> = Vec::new();
    let mut findings = 0;
    for candidate in candidates {
        if chosen.last().is_none_or(|last| last.extent.end < candidate.rewrite.extent.start) {
            chosen.push(&candidate.rewrite);
            findings += candidate.findings;
        }
    }
    if chosen.is_empty() {
        return None;
    }
    let bytes = encoding::splice(source, chosen.iter().flat_map(|rewrite| &rewrite.splices));
    let rewritten = source.with_bytes(&bytes).ok()?;
    let effects = chosen.iter().flat_map(|rewrite| &rewrite.effects);
    if !effect::is_all_that_changed(effects, source.yaml(), rewritten.yaml()) {
        return None;
    }
    Some(Fixed { source: rewritten, findings })
}
