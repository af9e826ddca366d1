//! Restores the stored form of a value when an update writes the same value in another form.
//!
//! JobSet's CRD compares its immutable blocks as JSON. A Go client that changes nothing still adds `status: {}`, drops
//! `maxRestarts: 0` and turns `1024Mi` into `1Gi`, and the API server would refuse the write for that.

use serde_json::{Value, json};

use super::Patch;
use crate::model::kinds::{JobSet, JobSetSpec};
use crate::model::view::schema::Schema;
use crate::model::{Document, Field, Node, Opaque, document, equality};
use crate::workload::Workload;

const IMMUTABLE: [&str; 5] = ["network", "successPolicy", "failurePolicy", "startupPolicy", "volumeClaimPolicies"];

pub(super) fn restore<'a>(workload: &Workload<'a>, patch: &mut Patch<'a>) {
    let Some(stored) = workload.old::<JobSet>() else { return };
    for key in IMMUTABLE {
        let old = stored.spec().node().child(key);
        let new = workload.spec::<JobSetSpec>().node().child(key);
        if !Opaque::view(old).is_set() || !Opaque::view(new).is_set() {
            continue;
        }
        // The API server compares the block after the patch has added its defaults.
        let place = patch.pointer(new, &[]);
        let edits: Vec<_> = patch.operations.iter().filter(|edit| edit.path().starts_with(&place)).cloned().collect();
        let mut before = json!({"spec": {key: to_json(old)}});
        let mut after = json!({"spec": {key: to_json(new)}});
        if json_patch::patch(&mut after, &edits).is_ok() && before != after && are_equal(&before, &after) {
            patch.replace(new, before["spec"][key].take());
        }
    }
}

fn are_equal(stored: &Value, written: &Value) -> bool {
    let old = Document::from_value(stored);
    let new = Document::from_value(written);
    equality::same(JobSet::view(old.root()), JobSet::view(new.root()))
        && !changes_unknown_field(JobSet::SCHEMA, stored, written)
}

/// Whether `written` changes a field that anteroom does not know. `equality::same` skips such fields, and restoring the
/// stored block must not undo a real change.
fn changes_unknown_field(schema: &Schema, stored: &Value, written: &Value) -> bool {
    match (schema, written) {
        (Schema::Opaque, _) => stored != written,
        (_, Value::Object(fields)) => {
            fields.iter().any(|(key, field)| changes_unknown_field(schema.child(key), &stored[key], field))
        }
        (_, Value::Array(items)) => {
            items.iter().enumerate().any(|(at, item)| changes_unknown_field(schema.child(""), &stored[at], item))
        }
        _ => false,
    }
}

fn to_json(node: Node<'_>) -> Value {
    match node.value() {
        document::Value::Null => Value::Null,
        document::Value::Bool(flag) => (*flag).into(),
        document::Value::Integer(number) => (*number).into(),
        document::Value::Float(number) => (*number).into(),
        document::Value::String(text) => text.as_ref().into(),
        document::Value::List { .. } => node.children().map(to_json).collect(),
        document::Value::Object { .. } => node.children().map(|field| (field.key(), to_json(field))).collect(),
    }
}
