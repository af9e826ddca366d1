//! A JSON object decoded into one flat vector that borrows its strings.
//!
//! Every value knows its parent, so rules pass values around without tracking where they are, and a field path is
//! built only for a finding. Nothing is dropped for being unknown, and nothing is ever serialised again.

mod build;
mod built;
mod draft;

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::fmt;
use std::ops::Range;

use self::built::Provenance;
pub use self::built::{Built, Referenced, ReferencedKind, Traced};
pub use self::draft::{Draft, Source};

/// The most values that a document keeps. Real objects stay below it: they take over 12 bytes per value, and the API
/// server accepts none over 3 MiB.
pub const MAX_VALUES: usize = 250_000;
/// How deeply lists and objects may be nested. The deepest real review has 27 levels, in its `managedFields`.
pub const MAX_DEPTH: usize = 120;

/// One object, in document order: each list or object is followed by all that it contains.
#[derive(Debug)]
pub struct Document<'a> {
    entries: Vec<Entry<'a>>,
    is_truncated: bool,
    mistyped: Cell<Option<u32>>,
    steps: Cell<u64>,
    /// Set if this document was built from a [`Draft`].
    provenance: Option<Provenance>,
    /// The first document that was built from this one. It owns the next, and so on.
    built: OnceCell<Box<Document<'static>>>,
}

#[derive(Debug)]
struct Entry<'a> {
    /// Empty for a list item.
    key: Cow<'a, str>,
    value: Value<'a>,
    /// The index of the parent. A root is its own parent.
    parent: u32,
    /// The place among its siblings.
    position: u32,
    /// The index after its last descendant, which is that of its next sibling.
    end: u32,
}

#[derive(Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    String(Cow<'a, str>),
    List { len: u32 },
    Object { len: u32, keys: KeyFilter },
}

/// A 64-bit Bloom filter of an object's keys. Most fields that rules ask for are absent, and it saves searching for
/// them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KeyFilter(u64);

impl KeyFilter {
    #[inline]
    fn bit(key: &str) -> u64 {
        let first = key.bytes().next().unwrap_or(0);
        1 << ((key.len() * 7 + usize::from(first)) % 64)
    }
}

impl<'a> Document<'a> {
    fn with_entries(entries: Vec<Entry<'a>>) -> Self {
        Self {
            entries,
            is_truncated: false,
            mistyped: Cell::new(None),
            steps: Cell::new(0),
            provenance: None,
            built: OnceCell::new(),
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0, missing: None }
    }

    /// Every value, in document order.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.entries.len() as u32).map(|index| Node { document: self, index, missing: None })
    }

    /// Whether values were left out for being more than [`MAX_VALUES`].
    pub fn is_truncated(&self) -> bool {
        self.is_truncated
    }

    /// How many times a reader has moved from one value to the next. Tests check that this grows linearly with the
    /// size.
    pub fn steps(&self) -> u64 {
        self.steps.get() + self.built.get().map_or(0, |built| built.steps())
    }

    /// The first value that was read as the wrong type. The reader saw it as absent.
    pub fn mistyped(&self) -> Option<Node<'_>> {
        let own = self.mistyped.get().map(|index| Node { document: self, index, missing: None }.trace().field);
        own.or_else(|| self.built.get()?.mistyped())
    }
}

/// A place in a document: a value, or a key that its object lacks.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    /// The index of the value or, if it is missing, of its nearest existing ancestor.
    index: u32,
    /// For a missing value, the first key on its path that the document lacks.
    missing: Option<&'a str>,
}

impl<'a> Node<'a> {
    #[inline]
    fn entry(self) -> &'a Entry<'a> {
        &self.document.entries[self.index as usize]
    }

    /// A missing value is null, as it is to the API server.
    #[inline]
    pub fn value(self) -> &'a Value<'a> {
        if self.missing.is_some() { &Value::Null } else { &self.entry().value }
    }

    /// The value of `key`, unless this is no object or has no such key.
    #[inline]
    pub fn find(self, key: &str) -> Option<Self> {
        match self.value() {
            Value::Object { keys, .. } if keys.0 & KeyFilter::bit(key) == 0 => None,
            Value::Object { .. } => self.children().find(|child| child.key() == key),
            _ => self.mismatch(),
        }
    }

    /// The place of `key`, whether or not there is a value in it.
    #[inline]
    pub fn child(self, key: &'a str) -> Self {
        self.find(key).unwrap_or(Self { missing: self.missing.or(Some(key)), ..self })
    }

    /// The node that this field would be if it were missing from its object.
    pub fn as_missing(self) -> Self {
        match self.parent() {
            Some(parent) => Self { missing: Some(self.key()), ..parent },
            None => self,
        }
    }

    /// A list's items, or an object's values.
    #[inline]
    pub fn children(self) -> Children<'a> {
        let remaining = match self.value() {
            Value::List { len } | Value::Object { len, .. } => *len,
            _ => 0,
        };
        Children { document: self.document, next: self.index + 1, remaining }
    }

    /// This value and all that it contains, in document order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.extent().map(move |index| Self { index, ..self })
    }

    /// The key in its object; empty for a list item and for the root.
    #[inline]
    pub fn key(self) -> &'a str {
        self.missing.unwrap_or_else(|| &self.entry().key)
    }

    /// The index in its list.
    pub fn position(self) -> usize {
        self.entry().position as usize
    }

    /// Whether the key is not there at all, as opposed to being null.
    pub fn is_missing(self) -> bool {
        self.missing.is_some()
    }

    pub fn parent(self) -> Option<Self> {
        match self.missing {
            Some(_) => Some(Self { missing: None, ..self }),
            None => (self.entry().parent != self.index).then(|| Self { index: self.entry().parent, ..self }),
        }
    }

    /// The range of indexes that this value and its descendants occupy. For a missing value, an empty range at its
    /// parent.
    pub fn extent(self) -> Range<u32> {
        self.index..if self.is_missing() { self.index } else { self.entry().end }
    }

    /// Returns `None` for a value of the wrong type. The document records the first such value that is not null.
    #[inline]
    pub(super) fn mismatch<T>(self) -> Option<T> {
        if !matches!(self.value(), Value::Null) && self.document.mistyped.get().is_none() {
            self.document.mistyped.set(Some(self.index));
        }
        None
    }
}

/// Two nodes are equal if they are at the same place. They must belong to the same document.
impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.index, self.missing) == (other.index, other.missing)
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {:?}", self.key(), self.value())
    }
}

#[derive(Clone)]
pub struct Children<'a> {
    document: &'a Document<'a>,
    next: u32,
    remaining: u32,
}

impl Children<'_> {
    pub(super) fn none(self) -> Self {
        Self { remaining: 0, ..self }
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        let node = Node { document: self.document, index: self.next, missing: None };
        self.next = node.entry().end;
        self.document.steps.update(|steps| steps + 1);
        Some(node)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining as usize, Some(self.remaining as usize))
    }
}

impl ExactSizeIterator for Children<'_> {}
