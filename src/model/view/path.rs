//! Field paths: `spec.workerGroupSpecs[1].template.metadata.labels[team]`.

use std::fmt::{self, Write};

use json_patch::jsonptr::{PointerBuf, Token};

use super::schema::Schema;
use crate::model::document::{Node, Value};
use crate::model::wording::escaped;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldPath(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A field of an object.
    Field(String),
    /// A key of a map, which may hold dots and slashes.
    Key(String),
    Index(usize),
}

impl FieldPath {
    /// The path of `node` in a document whose root has the type `root`.
    pub fn of(node: Node<'_>, root: &'static Schema) -> Self {
        let steps = descent(node, root).map(|hop| match hop.from {
            _ if hop.is_item() => Step::Index(hop.node.position()),
            Schema::Map(_) => Step::Key(hop.node.key().to_owned()),
            _ => Step::Field(hop.node.key().to_owned()),
        });
        Self(steps.collect())
    }

    /// The path as an RFC 6901 JSON pointer.
    pub fn pointer(&self) -> PointerBuf {
        PointerBuf::from_tokens(self.0.iter().map(|step| match step {
            Step::Field(key) | Step::Key(key) => Token::from(key),
            Step::Index(index) => Token::from(*index),
        }))
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(depth, step)| match step {
            Step::Field(key) if depth == 0 => escaped(key).fmt(formatter),
            Step::Field(key) => write!(formatter, ".{}", escaped(key)),
            Step::Key(key) => write!(formatter, "[{}]", escaped(key)),
            Step::Index(index) => write!(formatter, "[{index}]"),
        })
    }
}

/// A field path that survives the reordering of lists. Items are identified by name; unnamed items share one identity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity(String);

impl Identity {
    pub fn of(node: Node<'_>, root: &'static Schema) -> Self {
        let mut identity = String::new();
        let mut item_keys: &[&str] = &[];
        for hop in descent(node, root) {
            let _ = write!(identity, "/{}", escaped(hop.node.key()));
            if hop.is_item() {
                for key in hop.node.children().filter(|field| item_keys.contains(&field.key())) {
                    let _ = match key.value() {
                        Value::String(name) => write!(identity, "[{}]", escaped(name)),
                        other => write!(identity, "[{other:?}]"),
                    };
                }
            }
            item_keys = hop.from.property(hop.node.key()).map_or(&[], |property| property.identity);
        }
        Self(identity)
    }
}

/// The type of `node` in a document whose root has the type `root`.
pub fn schema_of(node: Node<'_>, root: &'static Schema) -> &'static Schema {
    descent(node, root).last().map_or(root, |hop| hop.from.child(hop.node.key()))
}

/// One step down from a parent of the type `from`.
struct Hop<'a> {
    from: &'static Schema,
    node: Node<'a>,
}

impl Hop<'_> {
    fn is_item(&self) -> bool {
        !self.node.is_missing() && self.node.parent().is_some_and(|list| matches!(list.value(), Value::List { .. }))
    }
}

fn descent<'a>(node: Node<'a>, root: &'static Schema) -> impl Iterator<Item = Hop<'a>> {
    let ancestry: Vec<_> = std::iter::successors(Some(node), |node| node.parent()).collect();
    ancestry.into_iter().rev().skip(1).scan(root, |schema, node| {
        let from = std::mem::replace(schema, schema.child(node.key()));
        Some(Hop { from, node })
    })
}
