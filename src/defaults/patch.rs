//! Building a JSON Patch that is sure to apply. One that does not would reject the request, even under `Ignore`.

use std::collections::HashSet;

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, ReplaceOperation};
use serde_json::json;

use crate::model::document::Value;
use crate::model::{Field, FieldPath, Kind, Node};

pub struct Patch<'a> {
    kind: Kind,
    pub operations: Vec<PatchOperation>,
    /// The operations that mend a mistake, which the user must hear of.
    pub repairs: Vec<Repair<'a>>,
    written: HashSet<PointerBuf>,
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
    SubmitterRestartPolicy,
}

impl<'a> Patch<'a> {
    pub(super) fn new(kind: Kind) -> Self {
        Self { kind, operations: Vec::new(), repairs: Vec::new(), written: HashSet::new() }
    }

    /// Sets the field at `keys` below `base` unless it is set or has been written. Returns whether it did.
    pub(super) fn fill(&mut self, base: impl Field<'a>, keys: &[&'a str], value: impl Into<serde_json::Value>) -> bool {
        let is_vacant = matches!(descend(base.node(), keys).value(), Value::Null);
        is_vacant && self.write(base.node(), keys, value.into())
    }

    /// Like [`fill`](Self::fill), for a string of which Go cannot tell whether it is empty or absent.
    pub(super) fn fill_empty(&mut self, base: impl Field<'a>, keys: &[&'a str], value: &str) -> bool {
        match descend(base.node(), keys).value() {
            Value::String(text) if text.is_empty() => self.write(base.node(), keys, value.into()),
            _ => self.fill(base, keys, value),
        }
    }

    /// Adds an item to the end of the list at `keys` below `base`.
    pub(super) fn append(&mut self, base: impl Field<'a>, keys: &[&'a str], item: serde_json::Value) {
        self.fill(base, keys, json!([]));
        let path = self.pointer(base.node(), keys);
        if self.written.contains(&path) || matches!(descend(base.node(), keys).value(), Value::List { .. }) {
            self.operations
                .push(PatchOperation::Add(AddOperation { path: path.with_trailing_token("-"), value: item }));
        }
    }

    pub(super) fn replace(&mut self, node: Node<'a>, value: serde_json::Value) {
        self.operations.push(PatchOperation::Replace(ReplaceOperation { path: self.pointer(node, &[]), value }));
    }

    pub(super) fn repaired(&mut self, kind: RepairKind, field: Node<'a>, value: impl Into<String>) {
        self.repairs.push(Repair { kind, field, value: value.into() });
    }

    /// Makes the objects on the way, then sets the value, whatever was there.
    pub(super) fn write(&mut self, base: Node<'a>, keys: &[&'a str], value: serde_json::Value) -> bool {
        let Some((_, parent_keys)) = keys.split_last() else { return false };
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
            self.operations.push(PatchOperation::Add(AddOperation { path, value }));
        }
        writes
    }

    fn pointer(&self, base: Node<'a>, keys: &[&str]) -> PointerBuf {
        let mut pointer = FieldPath::of(base, self.kind.schema()).pointer();
        keys.iter().for_each(|key| pointer.push_back(*key));
        pointer
    }
}

fn descend<'a>(base: Node<'a>, keys: &[&'a str]) -> Node<'a> {
    keys.iter().fold(base, |node, key| node.child(key))
}
