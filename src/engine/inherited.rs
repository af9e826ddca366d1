//! On UPDATE, a problem that the stored object already has is no reason to refuse the write.

use std::collections::HashMap;

use crate::model::view::path::Identity;
use crate::rules::{AS_STORED, Finding, MAX_FINDINGS, Severity};

/// Turns into warnings the denials that the old object had too, be it as a warning in the same words: a fault in a group
/// without Pods is no newer once the group has some.
pub(super) fn downgrade(findings: &mut [Finding], old: &[Finding]) {
    let is_denial = |finding: &Finding| finding.severity == Severity::Deny;
    let findings: Vec<_> = findings.iter_mut().filter(|finding| is_denial(finding)).collect();
    if old.iter().filter(|finding| is_denial(finding)).count() == MAX_FINDINGS {
        // What is new cannot be told, and the benefit of the doubt goes to the writer.
        return findings.into_iter().for_each(mark_inherited);
    }
    let mut by_place: HashMap<(&str, &Identity), usize> = HashMap::new();
    let mut by_wording: HashMap<Wording, usize> = HashMap::new();
    let mut warned: HashMap<Wording, usize> = HashMap::new();
    for finding in old {
        if is_denial(finding) {
            *by_place.entry((finding.rule.id, &finding.identity)).or_default() += 1;
            *by_wording.entry(wording(finding)).or_default() += 1;
        } else {
            *warned.entry(wording(finding)).or_default() += 1;
        }
    }

    // Items without names share an identity, so each old finding covers one new one. Those that read the same go
    // first, which leaves the denial on the item that changed.
    let mut is_old: Vec<_> = findings.iter().map(|finding| take(warned.get_mut(&wording(finding)))).collect();
    for wording_must_match in [true, false] {
        for (finding, is_old) in findings.iter().zip(&mut is_old).filter(|(_, is_old)| !**is_old) {
            *is_old = (!wording_must_match || take(by_wording.get_mut(&wording(finding))))
                && take(by_place.get_mut(&(finding.rule.id, &finding.identity)));
        }
    }
    findings.into_iter().zip(is_old).filter(|(_, is_old)| *is_old).for_each(|(finding, _)| mark_inherited(finding));
}

type Wording<'f> = (&'f str, &'f Identity, &'f str);

fn wording(finding: &Finding) -> Wording<'_> {
    (finding.rule.id, &finding.identity, finding.message.as_str())
}

fn take(count: Option<&mut usize>) -> bool {
    count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

fn mark_inherited(finding: &mut Finding) {
    finding.severity = Severity::Warn;
    finding.message.push_str(AS_STORED);
}
