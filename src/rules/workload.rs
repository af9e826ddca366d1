//! The object under review.

use std::borrow::Cow;

use super::registry::subject;
use crate::model::kinds::{AnyObject, ObjectMeta};
use crate::model::{Field, Kind, Node};

/// The API server keeps this much of a `generateName`, and adds five characters.
const MAX_NAME_PREFIX: usize = 58;

pub struct Workload<'a> {
    pub kind: Kind,
    pub metadata: ObjectMeta<'a>,
    /// The name; for an object that is yet to get one from `generateName`, one of the same length.
    pub name: Cow<'a, str>,
    /// Unknown for a manifest that leaves it to kubectl.
    pub namespace: Option<&'a str>,
    root: Node<'a>,
    old_root: Option<Node<'a>>,
}

subject!(Workload);

impl<'a> Workload<'a> {
    pub fn new(kind: Kind, namespace: Option<&'a str>, root: Node<'a>, old_root: Option<Node<'a>>) -> Self {
        let metadata = AnyObject::view(root).metadata();
        let name = match (metadata.name().non_empty(), metadata.generate_name().non_empty()) {
            (None, Some(prefix)) => format!("{}xxxxx", &prefix[..prefix.floor_char_boundary(MAX_NAME_PREFIX)]).into(),
            (name, _) => name.unwrap_or_default().into(),
        };
        Self { kind, metadata, name, namespace: metadata.namespace().non_empty().or(namespace), root, old_root }
    }

    /// The object, as the type of its kind.
    pub fn object<T: Field<'a>>(&self) -> T {
        T::view(self.root)
    }

    /// On UPDATE, the stored object.
    pub fn old<T: Field<'a>>(&self) -> Option<T> {
        self.old_root.map(T::view)
    }
}
