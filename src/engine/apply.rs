//! What `kubectl apply` and the API server carry over from the stored object into an update.

use serde_json::Value;

use crate::workload::LAST_APPLIED;

pub(super) fn merge_with_stored(manifest: &mut Value, stored: Option<&Value>) {
    // Status is written apart from the object, so an update keeps the stored one and a new object has none.
    if let Some(fields) = manifest.as_object_mut() {
        fields.shift_remove("status");
        if let Some(status) = stored.and_then(|stored| stored.get("status")) {
            fields.insert("status".to_owned(), status.clone());
        }
    }
    if let Some(stored) = stored {
        keep_fields_of_others(manifest, stored);
    }
}

/// Adds to `manifest` the fields of `stored` that other clients have set, which are those that the last applied
/// manifest lacks. Without a last-applied annotation nothing is added, and `manifest` counts as the whole object.
fn keep_fields_of_others(manifest: &mut Value, stored: &Value) {
    let last_applied = stored["metadata"]["annotations"][LAST_APPLIED].as_str();
    let Some(last_applied) = last_applied.and_then(|text| serde_json::from_str::<Value>(text).ok()) else { return };

    let mut kept = serde_json::json!({"metadata": {}, "spec": stored["spec"]});
    for key in ["labels", "annotations", "finalizers", "ownerReferences"] {
        if let Some(value) = stored["metadata"].get(key) {
            kept["metadata"][key] = value.clone();
        }
    }
    if let Some(annotations) = kept["metadata"]["annotations"].as_object_mut() {
        annotations.shift_remove(LAST_APPLIED);
    }
    // kubectl writes an annotation into every manifest, so it never removes the whole map.
    if let Some(metadata) = manifest.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.entry("annotations").or_insert_with(|| serde_json::json!({}));
    }
    merge(manifest, &kept, &last_applied);
}

/// Copies into `written` the keys of `stored` that neither `written` nor `last_applied` has. As in kubectl's patch of a
/// custom resource, maps are merged key by key and lists are not merged.
fn merge(written: &mut Value, stored: &Value, last_applied: &Value) {
    let (Value::Object(written), Value::Object(stored)) = (written, stored) else { return };
    for (key, value) in stored {
        match written.get_mut(key) {
            Some(own) => merge(own, value, &last_applied[key]),
            None if last_applied.get(key).is_none() => drop(written.insert(key.clone(), value.clone())),
            None => {}
        }
    }
}
