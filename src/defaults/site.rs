//! Configured defaults: given to a new group, and given back to a stored one.

use std::collections::HashSet;

use super::addition::{self, Addition, Contents};
use super::record::{self, OPT_OUT, Record};
use super::unrecorded::{self, Unrecorded};
use super::{Patch, TemplateDefaults, configured, submitter};
use crate::model::Field;
use crate::workload::{PairedGroup, PodGroup, Role, Workload};

/// What a group is to have, wherever the writer says nothing else.
struct Due<'a> {
    /// Defaults that it was given before. They stay on record for as long as they are there.
    given: Vec<Addition<'a>>,
    /// These go on record only if they are added now: if they are there already, the user wrote them.
    offered: Vec<Addition<'a>>,
}

pub(super) fn defaults<'a>(
    workload: &Workload<'a>,
    stored: Option<&Workload<'a>>,
    pairs: &[PairedGroup<'_, 'a>],
    configured: &[&'a TemplateDefaults],
    patch: &mut Patch<'a>,
) {
    let (sent, kept) = (record::text(workload), stored.and_then(record::text));
    let is_concerned = !configured.is_empty()
        || sent.or(kept).is_some()
        || stored.is_some_and(|stored| unrecorded::would_be_harmed(stored, pairs));
    if sent == Some(OPT_OUT) || !is_concerned {
        return;
    }
    let (sent, kept) = (sent.map(Record::parse), kept.map(Record::parse));
    let unrecorded = stored.filter(|_| kept.is_none()).map(|stored| Unrecorded::new(workload, stored, configured));

    if let Some((stored, record)) = stored.zip(kept.as_ref()) {
        submitter::withdraw(workload, stored, record, patch);
    }

    let mut on_record = Vec::new();
    for &PairedGroup { written, stored: stored_group } in pairs {
        if patch.is_too_large() {
            return;
        }
        let due = match (stored_group, &unrecorded) {
            // A new group may have been given defaults already: by an earlier call, in its parent, or in a backup.
            (None, _) => Due {
                given: sent.iter().flat_map(|record| record.additions(written)).collect(),
                offered: configured::winning(configured, written),
            },
            (Some(group), None) => {
                Due { given: kept.iter().flat_map(|record| record.additions(group)).collect(), offered: Vec::new() }
            }
            (Some(group), Some(unrecorded)) => {
                Due { given: unrecorded.additions(written, group, patch), offered: Vec::new() }
            }
        };
        let ids = settle(workload, written, due, patch);
        if let (Role::Submitter, Some(stored), false) = (written.role, stored, ids.is_empty()) {
            submitter::follow_head(workload, stored, written, patch);
        }
        on_record.push((written.id(), ids));
    }

    // Giving a record to an object that is stored without one would be a change, so that waits for a reason.
    if sent.is_some() || kept.is_some() || pairs.iter().any(|pair| pair.stored.is_none()) {
        Record::new(on_record).write(workload, patch);
    }
}

/// Adds what is due and left out. Returns the ids of the defaults that the group then has.
fn settle<'a>(workload: &Workload<'a>, group: &PodGroup<'a>, due: Due<'a>, patch: &mut Patch<'a>) -> HashSet<String> {
    let (contents, mut ids, mut missing) = (Contents::of(group), HashSet::new(), Vec::new());
    ids.extend(due.given.iter().filter(|&&addition| contents.has(addition)).map(|addition| addition.id()));
    let mut seen = HashSet::new();
    for addition in due.given.into_iter().chain(due.offered) {
        if contents.leaves_out(addition) && seen.insert(addition) {
            ids.insert(addition.id());
            missing.push(addition);
        }
    }
    if missing.is_empty() {
        return ids;
    }
    if group.spec.is_set() || (submitter::is_built_in(group) && submitter::spell_out(workload, patch)) {
        addition::write(group, &missing, patch);
        return ids;
    }
    HashSet::new()
}
