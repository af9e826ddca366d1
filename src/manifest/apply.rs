//! kubectl's part in an update: the object that a client-side `kubectl apply` sends.

use serde_json::Value;

use crate::defaults::RECORD_ANNOTATION;
use crate::workload::LAST_APPLIED;

/// Whether `object` has been through an API server or through anteroom, and so has all the defaults that it will get.
pub(super) fn is_stored_form(object: &Value) -> bool {
    let metadata = &object["metadata"];
    !metadata["uid"].is_null() || !metadata["annotations"][RECORD_ANNOTATION].is_null()
}

/// Adds to `manifest` what others have set in `stored`. Only the manifest that was applied last says what that is;
/// without one, `manifest` stands for the whole object.
pub(super) fn keep_fields_of_others(manifest: &mut Value, stored: &Value) {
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

/// A custom resource is merged key by key, and a list is replaced whole.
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
