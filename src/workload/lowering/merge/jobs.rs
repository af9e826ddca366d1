//! Reading and editing the replicated jobs of a drafted JobSet.

use crate::model::document::{Draft, Source};
use crate::model::kinds::EnvVar;
use crate::model::{Field, List};
use crate::workload::trainer::{STEP_LABEL, Step};

/// The path from a replicated job to its Pod spec.
const POD: [&str; 4] = ["template", "spec", "template", "spec"];
/// The most variables that the CRD allows in an `env` list of a TrainJob.
const MAX_VARIABLES: usize = 128;

/// The name of a job, a container, a variable or a volume.
pub(super) fn name<'d>(item: &'d Draft<'_>) -> &'d str {
    item.text_at(&["name"])
}

pub(super) fn step_of(job: &Draft<'_>) -> Option<Step> {
    Step::from_label(job.text_at(&["template", "metadata", "labels", STEP_LABEL]))
}

pub(super) fn named_mut<'d, 'a>(items: &'d mut [Draft<'a>], wanted: &str) -> Option<&'d mut Draft<'a>> {
    items.iter_mut().find(|item| name(item) == wanted)
}

pub(super) fn pod_mut<'d, 'a>(job: &'d mut Draft<'a>) -> &'d mut Draft<'a> {
    job.entry_at(&POD)
}

pub(super) fn container<'d, 'a>(job: &'d Draft<'a>, wanted: &str) -> Option<&'d Draft<'a>> {
    job.get(&POD)?.get(&["containers"])?.children().iter().find(|container| name(container) == wanted)
}

pub(super) fn container_mut<'d, 'a>(job: &'d mut Draft<'a>, wanted: &str) -> Option<&'d mut Draft<'a>> {
    named_mut(job.get_mut(&POD)?.get_mut(&["containers"])?.children_mut(), wanted)
}

pub(super) fn init_container_mut<'d, 'a>(job: &'d mut Draft<'a>, wanted: &str) -> Option<&'d mut Draft<'a>> {
    named_mut(job.get_mut(&POD)?.get_mut(&["initContainers"])?.children_mut(), wanted)
}

pub(super) fn count(job: &Draft<'_>) -> i64 {
    job.get(&["template", "spec", "parallelism"]).and_then(Draft::as_integer).unwrap_or(1)
}

/// Sets the number of Pods of `job`. Trainer overwrites both `parallelism` and `completions`, in every job.
pub(super) fn set_count<'a>(job: &mut Draft<'a>, count: i64, source: Source<'a>) {
    let spec = job.entry_at(&["template", "spec"]);
    spec.set("parallelism", Draft::integer(count, source));
    spec.set("completions", Draft::integer(count, source));
}

/// Replaces the first item of `list` whose field `key` equals the new item's, or else appends it.
pub(super) fn upsert<'a>(list: &mut Draft<'a>, key: &str, item: Draft<'a>) {
    let items = list.items();
    match items.iter().position(|old| old.text_at(&[key]) == item.text_at(&[key])) {
        Some(position) => items[position] = item,
        None => items.push(item),
    }
}

pub(super) fn variable<'a>(name: &'a str, value: Draft<'a>, source: Source<'a>) -> Draft<'a> {
    Draft::object([("name", Draft::text(name, source)), ("value", value)], source)
}

/// Copies a TrainJob's `variables` into `container`. Trainer copies them field by field, and so drops `fileKeyRef`, and
/// drops `value` if `valueFrom` is set.
pub(super) fn upsert_written_variables<'a>(container: &mut Draft<'a>, variables: List<'a, EnvVar<'a>>) {
    for written in variables.iter().take(MAX_VARIABLES) {
        let mut copy = Draft::copy(written.node());
        if written.value_from().is_set() {
            copy.remove("value");
        }
        if written.value_from().file_key_ref().is_set() {
            let value_from = copy.entry("valueFrom");
            value_from.remove("fileKeyRef");
            value_from.source = Source::Placeholder;
        }
        upsert(container.entry("env"), "name", copy);
    }
}
