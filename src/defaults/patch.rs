//! Builds a JSON Patch that is sure to apply. If a patch fails, the API server rejects the request, even with
//! `failurePolicy: Ignore`.

use std::collections::HashSet;

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::json;

use crate::model::document::Value;
use crate::model::{Field, FieldPath, Kind, Node};

/// The most bytes of paths and values in one patch. By default etcd takes 1.5 MiB for the whole object.
pub const MAX_PATCH_BYTES: usize = 1 << 20;

pub struct Patch<'a> {
    kind: Kind,
    pub operations: Vec<PatchOperation>,
    /// The mistakes that the patch mends. Each gets a warning.
    pub repairs: Vec<Repair<'a>>,
    written: HashSet<PointerBuf>,
    bytes: usize,
}

pub struct Repair<'a> {
    pub kind: RepairKind,
    pub field: Node<'a>,
    pub value: String,
}

#[derive(Clone, Copy, Debug)]
pub enum RepairKind {
    FractionalQuantity,
    WorkerImage,
    EmbeddedWorkerImage,
    SubmitterRestartPolicy,

    /// The defaults were left out because they exceed [`MAX_PATCH_BYTES`].
    TooLarge,
}

impl<'a> Patch<'a> {
    pub(super) fn new(kind: Kind) -> Self {
        Self { kind, operations: Vec::new(), repairs: Vec::new(), written: HashSet::new(), bytes: 0 }
    }

    pub(super) fn is_too_large(&self) -> bool {
        self.bytes > MAX_PATCH_BYTES
    }

    /// Runs `build`, and discards its operations if they make the patch too large.
    pub(super) fn within_limit(&mut self, spec: Node<'a>, build: impl FnOnce(&mut Self)) {
        let before = self.operations.len();
        build(self);
        if self.is_too_large() {
            self.operations.truncate(before);
            self.repairs.clear();
            self.repaired(RepairKind::TooLarge, spec, "");
        }
    }

    /// Sets the field at `keys` below `base` unless it is set or has been written. Returns whether it did.
    pub(super) fn fill(&mut self, base: impl Field<'a>, keys: &[&'a str], value: impl Into<serde_json::Value>) -> bool {
        let is_vacant = matches!(descend(base.node(), keys).value(), Value::Null);
        is_vacant && self.write(base.node(), keys, value)
    }

    /// Like [`fill`](Self::fill), but also replaces an empty string, which Go cannot tell from an absent one.
    pub(super) fn fill_empty(&mut self, base: impl Field<'a>, keys: &[&'a str], value: &str) -> bool {
        match descend(base.node(), keys).value() {
            Value::String(text) if text.is_empty() => self.write(base.node(), keys, value),
            _ => self.fill(base, keys, value),
        }
    }

    /// Adds the items or entries of `more` to the list or map at `keys` below `base`, which is created if it is absent.
    pub(super) fn extend(&mut self, base: impl Field<'a>, keys: &[&'a str], more: serde_json::Value) {
        let members: Vec<_> = match (descend(base.node(), keys).value(), more) {
            (Value::List { .. }, serde_json::Value::Array(items)) => {
                items.into_iter().map(|item| ("-".to_owned(), item)).collect()
            }
            (Value::Object { .. }, serde_json::Value::Object(entries)) => entries.into_iter().collect(),
            (_, more) => {
                self.fill(base, keys, more);
                return;
            }
        };
        let path = self.pointer(base.node(), keys);
        for (key, value) in members {
            self.add(path.with_trailing_token(key), value);
        }
    }

    pub(super) fn replace(&mut self, node: Node<'a>, value: serde_json::Value) {
        let path = self.pointer(node, &[]);
        if self.has_room(&path, &value) {
            self.operations.push(PatchOperation::Replace(ReplaceOperation { path, value }));
        }
    }

    pub(super) fn remove(&mut self, node: Node<'a>) {
        self.operations.push(PatchOperation::Remove(RemoveOperation { path: self.pointer(node, &[]) }));
    }

    pub(super) fn repaired(&mut self, kind: RepairKind, field: Node<'a>, value: impl Into<String>) {
        self.repairs.push(Repair { kind, field, value: value.into() });
    }

    /// Sets the value, whatever was there, and creates any missing parent objects. Returns whether it did.
    pub(super) fn write(&mut self, base: Node<'a>, keys: &[&'a str], value: impl Into<serde_json::Value>) -> bool {
        let Some((_, parent_keys)) = keys.split_last() else { return false };
        if self.is_too_large() {
            return false;
        }
        let has_parent = match descend(base, parent_keys).value() {
            Value::Object { .. } => true,
            Value::Null => {
                self.written.contains(&self.pointer(base, parent_keys)) || self.write(base, parent_keys, json!({}))
            }
            _ => false,
        };
        let path = self.pointer(base, keys);
        let writes = has_parent && self.written.insert(path.clone());
        if writes {
            self.add(path, value.into());
        }
        writes
    }

    fn add(&mut self, path: PointerBuf, value: serde_json::Value) {
        if self.has_room(&path, &value) {
            self.operations.push(PatchOperation::Add(AddOperation { path, value }));
        }
    }

    fn has_room(&mut self, path: &PointerBuf, value: &serde_json::Value) -> bool {
        self.bytes += path.as_str().len() + value.to_string().len();
        !self.is_too_large()
    }

    pub(super) fn pointer(&self, base: Node<'a>, keys: &[&str]) -> PointerBuf {
        let mut pointer = FieldPath::of(base, self.kind.schema()).pointer();
        for key in keys {
            pointer.push_back(*key);
        }
        pointer
    }
}

fn descend<'a>(base: Node<'a>, keys: &[&'a str]) -> Node<'a> {
    keys.iter().fold(base, |node, key| node.child(key))
}
