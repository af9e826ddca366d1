//! A JSON object decoded into one flat vector that borrows its strings.
//!
//! Every value knows its parent, so rules pass values around without tracking where they are, and a field path is
//! built only for a finding. Nothing is dropped for being unknown, and nothing is ever serialised again.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// The deepest real field is 17 levels down.
pub const MAX_DEPTH: usize = 64;
/// Real manifests spend over 12 bytes a value, and the API server accepts no object over 3 MiB.
pub const MAX_VALUES: usize = 250_000;

/// One object, in document order: each list or object is followed by all that it contains.
#[derive(Debug)]
pub struct Document<'a> {
    entries: Vec<Entry<'a>>,
    exceeded: Option<Limit>,
    mistyped: Cell<Option<u32>>,
}

#[derive(Debug)]
struct Entry<'a> {
    /// Empty for a list item.
    key: Cow<'a, str>,
    value: Value<'a>,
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

/// A one-word Bloom filter. Most fields that rules ask for are absent, and this says so without a search.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KeyFilter(u64);

impl KeyFilter {
    #[inline]
    fn bit(key: &str) -> u64 {
        let first = key.bytes().next().unwrap_or(0);
        1 << ((key.len() * 7 + usize::from(first)) % 64)
    }
}

/// Why part of a document was passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("it is nested more than {MAX_DEPTH} levels deep")]
    Depth,
    #[error("it holds more than {MAX_VALUES} values")]
    Values,
}

impl<'a> Document<'a> {
    /// Borrows the strings of `value`.
    pub fn from_value(value: &'a serde_json::Value) -> Self {
        Self::deserialize(value).expect("every JSON value is a document")
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0, missing: None }
    }

    /// Every value, in document order.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.entries.len() as u32).map(|index| Node { document: self, index, missing: None })
    }

    /// The limit that kept part of the input out of this document.
    pub fn exceeded(&self) -> Option<Limit> {
        self.exceeded
    }

    /// The first value that was read as a type that it does not have. It read as absent.
    pub fn mistyped(&self) -> Option<Node<'_>> {
        self.mistyped.get().map(|index| Node { document: self, index, missing: None })
    }
}

/// A place in a document: a value, or a key that its object lacks.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    /// The value or, if it is missing, its nearest ancestor.
    index: u32,
    /// The first key on the way here that the document lacks.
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

    /// A list's items, or an object's values.
    #[inline]
    pub fn children(self) -> Children<'a> {
        let remaining = match self.value() {
            Value::List { len } | Value::Object { len, .. } => *len,
            _ => 0,
        };
        Children { document: self.document, next: self.index + 1, remaining }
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
            None => (self.index > 0).then(|| Self { index: self.entry().parent, ..self }),
        }
    }

    /// The places in document order that this value and its descendants take. A missing value has its parent's first.
    pub fn extent(self) -> Range<u32> {
        self.index..if self.is_missing() { self.index } else { self.entry().end }
    }

    /// What a reader returns for a value of another type than it wants. Unless that is null, the document remembers.
    #[inline]
    pub(super) fn mismatch<T>(self) -> Option<T> {
        if !matches!(self.value(), Value::Null) && self.document.mistyped.get().is_none() {
            self.document.mistyped.set(Some(self.index));
        }
        None
    }
}

/// The same place, given the same document.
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
        Some(node)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining as usize, Some(self.remaining as usize))
    }
}

impl ExactSizeIterator for Children<'_> {}

impl<'de: 'a, 'a> Deserialize<'de> for Document<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut document = Document { entries: Vec::with_capacity(256), exceeded: None, mistyped: Cell::new(None) };
        Slot { document: &mut document, key: Cow::Borrowed(""), parent: 0, position: 0, depth: 0 }
            .deserialize(deserializer)?;
        Ok(document)
    }
}

struct Slot<'d, 'a> {
    document: &'d mut Document<'a>,
    key: Cow<'a, str>,
    parent: u32,
    position: u32,
    depth: usize,
}

impl<'d, 'a> Slot<'d, 'a> {
    #[inline]
    fn fill(self, value: Value<'a>) -> (&'d mut Document<'a>, u32) {
        let index = self.document.entries.len() as u32;
        self.document.entries.push(Entry {
            key: self.key,
            value,
            parent: self.parent,
            position: self.position,
            end: index + 1,
        });
        (self.document, index)
    }

    #[inline]
    fn scalar<E>(self, value: Value<'a>) -> Result<bool, E> {
        self.fill(value);
        Ok(true)
    }
}

impl<'a> Document<'a> {
    fn close(&mut self, index: u32, value: Value<'a>) {
        let end = self.entries.len() as u32;
        let entry = &mut self.entries[index as usize];
        (entry.value, entry.end) = (value, end);
    }
}

impl<'de: 'a, 'a> DeserializeSeed<'de> for Slot<'_, 'a> {
    type Value = bool;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        if self.depth > MAX_DEPTH {
            self.document.exceeded = Some(Limit::Depth);
        } else if self.document.entries.len() >= MAX_VALUES {
            self.document.exceeded = Some(Limit::Values);
        } else if self.depth != 2 || self.key != "managedFields" {
            return deserializer.deserialize_any(self);
        }
        IgnoredAny::deserialize(deserializer).map(|_| false)
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Slot<'_, 'a> {
    type Value = bool;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<bool, E> {
        self.scalar(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<bool, E> {
        self.scalar(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<bool, E> {
        self.scalar(Value::Integer(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<bool, E> {
        self.scalar(i64::try_from(value).map_or(Value::Float(value as f64), Value::Integer))
    }

    fn visit_f64<E>(self, value: f64) -> Result<bool, E> {
        // The API server reads `2.0` as the integer 2.
        let whole = value.fract() == 0.0 && value.abs() < i64::MAX as f64;
        self.scalar(if whole { Value::Integer(value as i64) } else { Value::Float(value) })
    }

    fn visit_borrowed_str<E>(self, value: &'de str) -> Result<bool, E> {
        self.scalar(Value::String(Cow::Borrowed(value)))
    }

    fn visit_str<E>(self, value: &str) -> Result<bool, E> {
        self.scalar(Value::String(Cow::Owned(value.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<bool, A::Error> {
        let depth = self.depth + 1;
        let (document, parent) = self.fill(Value::Null);
        let mut len = 0;
        while let Some(kept) =
            items.next_element_seed(Slot { document, key: Cow::Borrowed(""), parent, position: len, depth })?
        {
            len += u32::from(kept);
        }
        document.close(parent, Value::List { len });
        Ok(true)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<bool, A::Error> {
        #[derive(serde::Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

        let depth = self.depth + 1;
        let (document, parent) = self.fill(Value::Null);
        let (mut len, mut keys) = (0, KeyFilter::default());
        while let Some(Key(key)) = members.next_key()? {
            keys.0 |= KeyFilter::bit(&key);
            len += u32::from(members.next_value_seed(Slot { document, key, parent, position: len, depth })?);
        }
        document.close(parent, Value::Object { len, keys });
        Ok(true)
    }
}
