//! A TrainJob's `runtimePatches`, which Trainer applies as strategic merge patches.

use std::collections::HashMap;

use super::jobs;
use crate::model::document::{Draft, Source, Value};
use crate::model::kinds::{JobSetSpecPatch, RuntimePatch};
use crate::model::view::schema::Schema;
use crate::model::{Field, List, Node, Text};

/// The most `runtimePatches` that the CRD allows.
const MAX_PATCHES: usize = 16;

pub(super) fn apply<'a>(patches: List<'a, RuntimePatch<'a>>, jobset: &mut Draft<'a>) {
    if patches.is_empty() {
        return;
    }
    let own_jobs = jobset.get(&["spec", "replicatedJobs"]).map(Draft::children).unwrap_or_default();
    let positions: HashMap<String, usize> = own_jobs.iter().map(|job| jobs::name(job).to_owned()).zip(0..).collect();

    for patch in patches.iter().take(MAX_PATCHES) {
        let template = patch.training_runtime_spec().template();
        for map in [template.metadata().labels(), template.metadata().annotations()] {
            if map.is_set() {
                merge_map(jobset.entry_at(&["metadata", map.node().key()]), map.node());
            }
        }
        merge_object(jobset.entry("spec"), template.spec().node(), JobSetSpecPatch::SCHEMA);
    }

    // Trainer restores the runtime's order of the jobs. A job that a patch added gets the first job's sort key.
    if let Some(jobs) = jobset.get_mut(&["spec", "replicatedJobs"]) {
        jobs.children_mut().sort_by_key(|job| positions.get(jobs::name(job)).copied().unwrap_or(0));
    }
}

/// Sets each entry of `patch` in `map`.
pub(super) fn merge_map<'a>(map: &mut Draft<'a>, patch: Node<'a>) {
    let mut added: HashMap<&str, Node<'a>> = patch.children().map(|entry| (entry.key(), entry)).collect();
    for entry in map.fields() {
        if let Some(replacement) = added.remove(entry.key()) {
            *entry = Draft::copy(replacement);
        }
    }
    map.fields().extend(patch.children().filter(|entry| added.contains_key(entry.key())).map(Draft::copy));
}

/// Makes findings about `block` point at `part`, the TrainJob's field that contributed to it. A block that is partly
/// unknown stays a placeholder.
pub(super) fn attribute<'a>(block: &mut Draft<'a>, part: Node<'a>) {
    if !block.is_placeholder() {
        block.source = Source::Copied(part);
    }
}

fn merge_object<'a>(object: &mut Draft<'a>, patch: Node<'a>, schema: &'static Schema) {
    for field in patch.children().filter(|field| *field.value() != Value::Null) {
        let Some(property) = schema.property(field.key()) else { continue };
        let key = property.key;
        let is_new = object.get(&[key]).is_none();
        match (property.schema, merge_key(key)) {
            (Schema::List(item_schema), Some(merge_key)) => {
                merge_list(object.entry(key), field, item_schema, merge_key);
            }
            (Schema::Map(_), _) => merge_map(object.entry(key), field),
            (Schema::Object(_), _) => merge_object(object.entry(key), field, property.schema),
            _ => {
                object.set(key, Draft::copy(field));
                continue;
            }
        }
        // An empty object or list in the patch still sets the field.
        let merged = object.entry(key);
        if matches!(property.schema, Schema::Object(_)) {
            merged.fields();
        }
        if matches!(key, "securityContext" | "affinity") || (is_new && !matches!(key, "template" | "spec")) {
            attribute(merged, field);
        }
    }
}

/// The field by which the items of the list `key` are merged. Every other list is replaced.
fn merge_key(key: &str) -> Option<&'static str> {
    match key {
        "replicatedJobs" | "containers" | "initContainers" | "env" | "volumes" | "imagePullSecrets"
        | "schedulingGates" => Some("name"),
        "volumeMounts" => Some("mountPath"),
        _ => None,
    }
}

fn merge_list<'a>(list: &mut Draft<'a>, patch: Node<'a>, item_schema: &'static Schema, merge_key: &'static str) {
    // A patch is only meant to change the runtime's jobs and containers. One that it adds is incomplete, and so becomes
    // a placeholder.
    let holds_parts_of_runtime = matches!(patch.key(), "replicatedJobs" | "containers" | "initContainers");
    let mut items = std::mem::take(list.items());
    let own_count = items.len();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for (position, item) in items.iter().enumerate() {
        positions.entry(item.text_at(&[merge_key]).to_owned()).or_insert(position);
    }

    let mut patched = Vec::new();
    for patch_item in patch.children() {
        let identity = Text::view(patch_item.child(merge_key));
        let position = *positions.entry(identity.as_str().to_owned()).or_insert(items.len());
        if position == items.len() {
            let source = if holds_parts_of_runtime { Source::Placeholder } else { Source::Copied(patch_item) };
            items.push(Draft::object([(merge_key, Draft::copy(identity.node()))], source));
        }
        let item = &mut items[position];
        let own_identity = item.entry(merge_key).clone();
        merge_object(item, patch_item, item_schema);
        if holds_parts_of_runtime {
            item.set(merge_key, own_identity);
        } else {
            attribute(item, patch_item);
        }
        patched.push(position);
    }
    *list.items() = reorder(items, own_count, &patched);
}

/// Orders a merged list as a strategic merge patch does. The `patched` items come in the patch's order, and the
/// untouched items keep their own. Where the two sequences interleave, an item that the patch added goes first.
/// Otherwise the item that came first in the original list does.
fn reorder<'a>(items: Vec<Draft<'a>>, own_count: usize, patched: &[usize]) -> Vec<Draft<'a>> {
    let mut slots: Vec<_> = items.into_iter().map(Some).collect();
    let patched: Vec<_> = patched.iter().filter_map(|&position| Some((position, slots[position].take()?))).collect();
    let mut untouched = slots.into_iter().enumerate().filter_map(|(position, slot)| Some((position, slot?))).peekable();

    let mut ordered = Vec::new();
    for (position, item) in patched {
        while let Some((_, earlier)) = untouched.next_if(|(other, _)| position < own_count && *other < position) {
            ordered.push(earlier);
        }
        ordered.push(item);
    }
    ordered.extend(untouched.map(|(_, item)| item));
    ordered
}
