//! Configured defaults: added to a new group, and put back in a stored one.

use std::collections::{BTreeSet, HashSet};

use super::addition::{self, GroupContents};
use super::unrecorded::Unrecorded;
use super::{Patch, TemplateDefaults, configured, kueue, submitter};
use crate::model::Field;
use crate::model::kinds::AnyObject;
use crate::workload::defaulted::{Addition, RECORD_ANNOTATION, Record};
use crate::workload::{PairedGroup, PodGroup, Role, Workload};

/// The value of [`RECORD_ANNOTATION`] that opts an object out. Configured defaults are then neither added nor restored.
pub const OPT_OUT: &str = "none";
/// The API server's limit on the keys and values of one object's annotations.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// The defaults that a group gets unless the request has another value in their place.
#[derive(Default)]
struct GroupDefaults<'a> {
    /// The defaults that an earlier request added. Each stays in the record for as long as the group has it.
    earlier: Vec<Addition<'a>>,
    /// The defaults from the current configuration. If the group already has one, it counts as the user's own value and
    /// is not recorded.
    new: Vec<Addition<'a>>,
}

pub(super) fn defaults<'a>(
    workload: &Workload<'a>,
    stored: Option<&Workload<'a>>,
    pairs: &[PairedGroup<'_, 'a>],
    configured: &[&'a TemplateDefaults],
    patch: &mut Patch<'a>,
) {
    if workload.record_text() == Some(OPT_OUT) {
        return;
    }
    let sent_record = workload.record_text().map(Record::parse);
    let stored_record = stored.and_then(Workload::record_text).map(Record::parse);
    let has_record = sent_record.is_some() || stored_record.is_some();
    if configured.is_empty() && !has_record {
        return;
    }

    let mut unrecorded = None;
    if let Some(stored) = stored {
        match &stored_record {
            Some(record) => submitter::remove_if_unused(workload, stored, record, patch),
            None => unrecorded = Some(Unrecorded::new(stored, configured)),
        }
    }

    let has_prebuilt_workload = workload.has_prebuilt_workload();
    let mut ids_by_group = Vec::new();
    for pair in pairs {
        if patch.is_too_large() {
            return;
        }
        let mut defaults = GroupDefaults::default();
        match (pair.stored, &unrecorded) {
            (Some(group), Some(unrecorded)) => defaults.earlier = unrecorded.additions(group),
            (Some(group), None) => defaults.earlier = recorded(stored_record.as_ref(), group),
            (None, _) => {
                // A new group may already have defaults: from an earlier webhook call, its owner, or a backup.
                defaults.earlier = recorded(sent_record.as_ref(), pair.written);
                defaults.new = configured::additions(configured, pair.written);
            }
        }
        if has_prebuilt_workload {
            defaults.new.retain(|&addition| !kueue::conflicts_with_prebuilt_workload(addition));
        }
        let ids = add_missing(workload, pair.written, defaults, patch);
        if let Some(stored) = stored
            && pair.written.role == Role::Submitter
            && !ids.is_empty()
        {
            submitter::follow_head_image(workload, stored, pair.written, patch);
        }
        ids_by_group.push((pair.written.id(), ids));
    }

    // Applying a manifest again must change nothing, so a stored object gets its first record only with a new group.
    if has_record || pairs.iter().any(|pair| pair.stored.is_none()) {
        write_record(&Record::new(ids_by_group), workload, patch);
    }
}

fn recorded<'a>(record: Option<&Record>, group: &PodGroup<'a>) -> Vec<Addition<'a>> {
    let Some(record) = record else { return Vec::new() };
    record.additions(group).into_iter().map(|(addition, _)| addition).collect()
}

/// Adds the defaults that `group` leaves out. Returns the ids of all the defaults that it then has.
fn add_missing<'a>(
    workload: &Workload<'a>,
    group: &PodGroup<'a>,
    defaults: GroupDefaults<'a>,
    patch: &mut Patch<'a>,
) -> BTreeSet<String> {
    let contents = GroupContents::of(group);
    let mut ids = BTreeSet::new();
    for &addition in &defaults.earlier {
        if contents.has(addition) {
            ids.insert(addition.id());
        }
    }

    let mut missing = Vec::new();
    let mut seen = HashSet::new();
    for addition in defaults.earlier.into_iter().chain(defaults.new) {
        if contents.leaves_out(addition) && seen.insert(addition) {
            ids.insert(addition.id());
            missing.push(addition);
        }
    }
    if missing.is_empty() {
        return ids;
    }

    let has_pod_spec = group.spec.is_set() || (submitter::is_built_in(group) && submitter::write_out(workload, patch));
    if !has_pod_spec {
        return BTreeSet::new();
    }
    addition::write(group, &missing, patch);
    ids
}

/// Writes `record` to its annotation, unless the annotations would then exceed the API server's size limit.
fn write_record<'a>(record: &Record, workload: &Workload<'a>, patch: &mut Patch<'a>) {
    let text = record.to_json();
    let mut bytes = RECORD_ANNOTATION.len() + text.len();
    for (key, value) in workload.metadata.annotations().iter() {
        if key != RECORD_ANNOTATION {
            bytes += key.len() + value.as_str().len();
        }
    }
    if workload.record_text() != Some(&text) && bytes <= MAX_ANNOTATION_BYTES {
        patch.write(workload.object::<AnyObject>().node(), &["metadata", "annotations", RECORD_ANNOTATION], text);
    }
}
