//! Finds out which findings of an update the stored object already has.

use std::collections::HashMap;

use crate::rules::{Finding, FindingKey, MAX_FINDINGS};

/// Sets `is_inherited` on those of `findings` that match one of `stored`. Each stored finding matches at most one.
pub(super) fn mark(findings: &mut [Finding], stored: &[Finding]) {
    let (stored_denials, stored_warnings): (Vec<_>, Vec<_>) = stored.iter().partition(|finding| finding.is_denial());
    if stored_denials.len() == MAX_FINDINGS {
        // The stored findings were truncated, so any finding may be an old one. All are treated as inherited.
        for finding in findings {
            finding.is_inherited = true;
        }
        return;
    }

    // A denial is inherited if the stored object has a warning with the same key. A mistake in a group without Pods
    // only warns, and scaling the group up does not make the mistake new.
    let mut warnings = Counts::of(stored_warnings.iter().map(|finding| finding.key.clone()));
    for finding in findings.iter_mut() {
        finding.is_inherited = warnings.take(&finding.key);
    }

    // A stored denial covers a new one of the same rule at the same place, even if the wrong value has changed. Unnamed
    // list items all share one place, so exact keys are matched first. If an update adds such an item, the unmatched
    // denial is then the one about the added item.
    let mut by_key = Counts::of(stored_denials.iter().map(|finding| finding.key.clone()));
    let mut by_place = Counts::of(stored_denials.iter().map(|finding| finding.key.without_particulars()));
    for finding in findings.iter_mut().filter(|finding| !finding.is_inherited) {
        finding.is_inherited = by_key.take(&finding.key) && by_place.take(&finding.key.without_particulars());
    }
    for finding in findings.iter_mut().filter(|finding| !finding.is_inherited && finding.is_denial()) {
        finding.is_inherited = by_place.take(&finding.key.without_particulars());
    }
}

/// How many of each key are yet to be matched.
struct Counts(HashMap<FindingKey, usize>);

impl Counts {
    fn of(keys: impl Iterator<Item = FindingKey>) -> Self {
        let mut counts = HashMap::new();
        for key in keys {
            *counts.entry(key).or_default() += 1;
        }
        Self(counts)
    }

    /// Uses up one `key`. Returns false if none was left.
    fn take(&mut self, key: &FindingKey) -> bool {
        match self.0.get_mut(key) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}
