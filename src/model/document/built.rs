//! Turning a [`Draft`] into a document that views can read, and tracing its values back to what a user wrote.
//!
//! The new document has up to three roots, one after the other: a copy of the object under review, a copy of the other
//! object that went into the draft, and the built object. So each of its nodes can be traced without further context.

use std::borrow::Cow;
use std::ptr;

use super::draft::{Content, Draft, Source};
use super::{Document, Entry, KeyFilter, Node, Value};
use crate::model::kinds::AnyObject;
use crate::model::view::schema::Schema;
use crate::model::{Field, Kind};

/// The other object that a draft is built from, such as a TrainJob's runtime.
#[derive(Clone, Copy)]
pub struct Referenced<'a> {
    pub kind: ReferencedKind,
    pub name: &'a str,
    pub object: Node<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum ReferencedKind {
    Runtime(Kind),
    AppWrapper,
}

impl ReferencedKind {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Runtime(kind) => kind.name(),
            Self::AppWrapper => "AppWrapper",
        }
    }

    pub const fn schema(self) -> &'static Schema {
        match self {
            Self::Runtime(kind) => kind.schema(),
            Self::AppWrapper => AnyObject::SCHEMA,
        }
    }
}

/// The roots of a built document.
pub struct Built<'a> {
    pub object: Node<'a>,
    /// The copy of the [`Referenced`] object.
    pub referenced: Option<Node<'a>>,
}

/// Where a finding about a value belongs.
#[derive(Clone, Copy)]
pub struct Traced<'a> {
    /// In the object under review.
    pub field: Node<'a>,
    /// The value's field in the referenced object, if it comes from there.
    pub related: Option<(Referenced<'a>, Node<'a>)>,
    /// Whether `field` is the value itself, so that a fix can edit it there.
    pub is_editable: bool,
    /// Whether the value is a [placeholder](Source::Placeholder). `field` is then only the nearest field that
    /// contributes to it.
    pub is_placeholder: bool,
}

#[derive(Debug)]
pub(super) struct Provenance {
    referenced: Option<(ReferencedKind, String)>,
    /// The indexes of the second and the third root.
    referenced_root: u32,
    built_root: u32,
    /// The source of each value of the built object, in document order. `None` for a placeholder.
    links: Vec<Option<Link>>,
}

/// A [`Source`], as a place in one of the two copies.
#[derive(Debug)]
struct Link {
    index: u32,
    missing: Option<Box<str>>,
    is_copy: bool,
}

impl<'a> Node<'a> {
    /// Makes a document of `draft`, which lives as long as this node's own document.
    ///
    /// This node must be the root of the object under review. The draft's root must have a source in that object:
    /// findings that only the referenced object causes are put there.
    pub fn build(self, draft: &Draft<'_>, referenced: Option<Referenced<'_>>) -> Built<'a> {
        let mut builder = Builder { reviewed: self.document, entries: Vec::new(), links: Vec::new() };
        builder.append_copy(self.document);
        let referenced_root = builder.next_index();
        if let Some(referenced) = referenced {
            builder.append_copy(referenced.object.document);
        }
        let built_root = builder.next_index();
        builder.append_draft(draft, built_root, 0);

        let mut document = Document::with_entries(builder.entries);
        document.provenance = Some(Provenance {
            referenced: referenced.map(|referenced| (referenced.kind, referenced.name.to_owned())),
            referenced_root,
            built_root,
            links: builder.links,
        });
        let document = self.document.keep(document);
        let root = |index| Node { document, index, missing: None };
        Built { object: root(built_root), referenced: referenced.map(|_| root(referenced_root)) }
    }

    /// Finds the field that a user wrote for this value. A value that no controller built traces to itself.
    pub fn trace(self) -> Traced<'a> {
        let own = |field, is_editable| Traced { field, related: None, is_editable, is_placeholder: false };
        let Some(provenance) = &self.document.provenance else { return own(self, true) };
        match provenance.source_of(self) {
            Some((source, is_copy)) if provenance.is_under_review(source) => own(source, is_copy),
            source => Traced {
                field: provenance.block_around(self),
                related: source.and_then(|(source, _)| Some((provenance.referenced(source)?, source))),
                is_editable: false,
                is_placeholder: source.is_none(),
            },
        }
    }

    pub fn is_placeholder(self) -> bool {
        self.document.provenance.as_ref().is_some_and(|provenance| provenance.source_of(self).is_none())
    }
}

impl Provenance {
    fn is_under_review(&self, source: Node<'_>) -> bool {
        source.index < self.referenced_root
    }

    /// The source of the innermost ancestor of `node` that comes from the object under review.
    fn block_around<'a>(&'a self, node: Node<'a>) -> Node<'a> {
        let root = |index| Node { index, missing: None, ..node };
        let ancestors = std::iter::successors(node.parent(), |node| node.parent()).chain([root(self.built_root)]);
        let mut sources = ancestors.filter_map(|ancestor| Some(self.source_of(ancestor)?.0));
        sources.find(|source| self.is_under_review(*source)).unwrap_or(root(0))
    }

    /// The copy of the referenced object, in the document of `node`.
    fn referenced<'a>(&'a self, node: Node<'a>) -> Option<Referenced<'a>> {
        let (kind, name) = self.referenced.as_ref()?;
        Some(Referenced { kind: *kind, name, object: Node { index: self.referenced_root, missing: None, ..node } })
    }

    /// Returns the node that `node` was built from, in the object under review or in the referenced object.
    /// The flag is true if `node` is a plain copy of that source node.
    fn source_of<'a>(&'a self, node: Node<'a>) -> Option<(Node<'a>, bool)> {
        let Some(position) = node.index.checked_sub(self.built_root) else { return Some((node, true)) };
        let link = self.links[position as usize].as_ref()?;
        let source = Node { index: link.index, missing: link.missing.as_deref(), ..node };
        Some(match node.missing {
            Some(key) if link.is_copy => (source.child(key), true),
            _ => (source, link.is_copy),
        })
    }
}

impl Document<'_> {
    /// Appends `built` to the chain of documents that this one owns.
    fn keep(&self, built: Document<'static>) -> &Document<'static> {
        match self.built.get() {
            Some(next) => next.keep(built),
            None => self.built.get_or_init(|| Box::new(built)),
        }
    }
}

struct Builder<'r> {
    reviewed: &'r Document<'r>,
    entries: Vec<Entry<'static>>,
    links: Vec<Option<Link>>,
}

impl Builder<'_> {
    fn next_index(&self) -> u32 {
        self.entries.len() as u32
    }

    fn append_copy(&mut self, document: &Document<'_>) {
        let offset = self.next_index();
        self.entries.extend(document.entries.iter().map(|entry| Entry {
            key: owned(&entry.key),
            value: match entry.value {
                Value::Null => Value::Null,
                Value::Bool(flag) => Value::Bool(flag),
                Value::Integer(number) => Value::Integer(number),
                Value::Float(number) => Value::Float(number),
                Value::String(ref text) => Value::String(owned(text)),
                Value::List { len } => Value::List { len },
                Value::Object { len, keys } => Value::Object { len, keys },
            },
            parent: entry.parent + offset,
            position: entry.position,
            end: entry.end + offset,
        }));
    }

    fn append_draft(&mut self, draft: &Draft<'_>, parent: u32, position: u32) {
        let value = match &draft.content {
            Content::Null => Value::Null,
            Content::Bool(flag) => Value::Bool(*flag),
            Content::Integer(number) => Value::Integer(*number),
            Content::Float(number) => Value::Float(*number),
            Content::String(text) => Value::String(owned(text)),
            Content::List(items) => Value::List { len: items.len() as u32 },
            Content::Object(fields) => {
                let keys = fields.iter().fold(0, |bits, field| bits | KeyFilter::bit(&field.key));
                Value::Object { len: fields.len() as u32, keys: KeyFilter(keys) }
            }
        };
        let index = self.next_index();
        self.entries.push(Entry { key: owned(&draft.key), value, parent, position, end: index });
        self.links.push(self.link(draft.source));
        for (position, child) in (0..).zip(draft.children()) {
            self.append_draft(child, index, position);
        }
        self.entries[index as usize].end = self.next_index();
    }

    fn link(&self, source: Source<'_>) -> Option<Link> {
        let (node, is_copy) = match source {
            Source::Copied(node) => (node, true),
            Source::Derived(node) => (node, false),
            Source::Placeholder => return None,
        };
        let offset = if ptr::addr_eq(node.document, self.reviewed) { 0 } else { self.reviewed.entries.len() as u32 };
        Some(Link { index: node.index + offset, missing: node.missing.map(Box::from), is_copy })
    }
}

fn owned(text: &str) -> Cow<'static, str> {
    Cow::Owned(text.to_owned())
}
