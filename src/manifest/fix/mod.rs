//! Fixes, as changes to the text of a file that leave every other byte alone.

mod effect;
mod encoding;
mod file;
mod layout;
mod plan;
mod spelling;

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};

pub use file::replace;
pub(super) use plan::{Uses, attach};

use super::{Item, Judge, Source, items};
use crate::rules::Safety;
use crate::yaml::Span;
use effect::Effect;

/// One fix can bring out another, and two at one place take a round each.
const MAX_ROUNDS: usize = 100;
/// When a round's fixes do not read back as meant, this many are tried alone. Each try parses the file twice.
const MAX_TRIED_ALONE: usize = 100;

/// The fix of one finding in the text that it was found in.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub safety: Safety,
    /// In order, and with no overlap.
    pub splices: Vec<Splice>,
    /// The splices repeat a value that a report must not show.
    pub holds_secret: bool,
    effects: Vec<Effect>,
    /// All the text that it depends on.
    extent: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Splice {
    pub start: Position,
    /// Just past what is replaced.
    pub end: Position,
    pub text: String,
}

/// Lines and columns count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    offset: usize,
    pub line: usize,
    pub column: usize,
}

pub struct Fixed {
    pub source: Source,
    pub findings: usize,
}

/// Applies the fixes that are no riskier than `limit` until none is left. `None` if there was none.
pub fn fix(original: &Source, judge: &Judge<'_>, limit: Safety) -> Option<Fixed> {
    let (mut fixed, hasher) = (None::<Fixed>, RandomState::new());
    // Two guesses may undo each other. Stopping at the first text that comes again lets a second run stop there too.
    let mut seen = HashMap::from([(hasher.hash_one(original.bytes()), 0)]);
    for _ in 0..MAX_ROUNDS {
        let (source, before) = fixed.as_ref().map_or((original, 0), |fixed| (&fixed.source, fixed.findings));
        let Some(round) = round(source, judge, limit) else { break };
        let findings = *seen.entry(hasher.hash_one(round.source.bytes())).or_insert(before + round.findings);
        fixed = Some(Fixed { findings, ..round });
        if findings <= before {
            break;
        }
    }
    fixed.filter(|fixed| fixed.source.bytes() != original.bytes())
}

/// A rewrite, and the number of findings that ask for it: behind an alias, several do.
type Wanted = (Rewrite, usize);

fn round(source: &Source, judge: &Judge<'_>, limit: Safety) -> Option<Fixed> {
    let mut wanted: BTreeMap<Vec<Splice>, Wanted> = BTreeMap::new();
    for item in items(source) {
        let Item::Workload(manifest) = item else { continue };
        let rewrites = judge.judge(&manifest).findings.into_iter().filter_map(|found| found.rewrite);
        for rewrite in rewrites.filter(|rewrite| rewrite.safety <= limit) {
            wanted.entry(rewrite.splices.clone()).or_insert((rewrite, 0)).1 += 1;
        }
    }
    let mut wanted: Vec<_> = wanted.into_values().collect();
    wanted.sort_by_key(|(rewrite, _)| (rewrite.extent.start, rewrite.extent.end));
    apply(source, wanted.iter()).or_else(|| {
        let is_sound = |one: &&Wanted| apply(source, [*one].into_iter()).is_some();
        let sound: Vec<_> = wanted.iter().take(MAX_TRIED_ALONE).filter(is_sound).collect();
        apply(source, sound.iter().copied()).or_else(|| apply(source, sound.iter().copied().take(1)))
    })
}

/// Applies those of `wanted` that do not touch an earlier one, unless the result would read as anything but intended.
fn apply<'w>(source: &Source, wanted: impl Iterator<Item = &'w Wanted>) -> Option<Fixed> {
    let mut chosen: Vec<&Wanted> = Vec::new();
    for one in wanted {
        if chosen.last().is_none_or(|(last, _)| last.extent.end < one.0.extent.start) {
            chosen.push(one);
        }
    }
    let findings = Some(chosen.iter().map(|(_, count)| count).sum::<usize>()).filter(|findings| *findings > 0)?;
    let bytes = encoding::splice(source, chosen.iter().flat_map(|(rewrite, _)| &rewrite.splices));
    let rewritten = source.with_bytes(&bytes).ok()?;
    let effects = chosen.iter().flat_map(|(rewrite, _)| &rewrite.effects);
    effect::is_all_that_changed(effects, source.yaml(), rewritten.yaml())
        .then_some(Fixed { source: rewritten, findings })
}
