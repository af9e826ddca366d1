//! Making a document from JSON text, or from a value that is already in memory.

use std::borrow::Cow;
use std::cell::Cell;

use super::{Document, Entry, KeyFilter, MAX_VALUES, Value};
use crate::model::json::{Error, Reader, Scalar, Token};

/// A guess, made to spare most documents a second allocation.
const BYTES_PER_VALUE: usize = 20;
const MAX_PREALLOCATED: usize = 8_192;

/// Where a value goes.
struct Slot<'a> {
    key: Cow<'a, str>,
    parent: u32,
    position: u32,
}

impl Slot<'_> {
    const ROOT: Self = Self::item(0, 0);

    const fn item(parent: u32, position: u32) -> Self {
        Self { key: Cow::Borrowed(""), parent, position }
    }
}

impl From<Scalar> for Value<'_> {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Null => Self::Null,
            Scalar::Bool(flag) => Self::Bool(flag),
            Scalar::Integer(number) => Self::Integer(number),
            Scalar::Float(number) => Self::Float(number),
        }
    }
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let mut reader = Reader::new(text);
        let document = Self::read(&mut reader)?;
        reader.finish().map(|()| document)
    }

    /// Reads the next value.
    pub fn read(reader: &mut Reader<'a>) -> Result<Self, Error> {
        let mut document = Self::with_capacity((reader.remaining() / BYTES_PER_VALUE).min(MAX_PREALLOCATED));
        document.read_value(reader, Slot::ROOT)?;
        Ok(document)
    }

    /// Borrows the strings of `value`.
    pub fn from_value(value: &'a serde_json::Value) -> Self {
        let mut document = Self::with_capacity(0);
        document.add_value(value, Slot::ROOT);
        document
    }

    fn with_capacity(capacity: usize) -> Self {
        Self { entries: Vec::with_capacity(capacity), is_truncated: false, mistyped: Cell::new(None) }
    }

    /// Inlined into the two loops below, so that only a list or an object costs a call.
    #[inline(always)]
    fn read_value(&mut self, reader: &mut Reader<'a>, slot: Slot<'a>) -> Result<(), Error> {
        match reader.peek() {
            Token::String => _ = self.push(slot, Value::String(reader.string()?)),
            Token::Scalar => _ = self.push(slot, reader.scalar()?.into()),
            Token::Object => {
                let index = self.push(slot, Value::Null);
                self.read_members(reader, index)?;
            }
            Token::List => {
                let index = self.push(slot, Value::Null);
                self.read_items(reader, index)?;
            }
        }
        Ok(())
    }

    fn read_members(&mut self, reader: &mut Reader<'a>, parent: u32) -> Result<(), Error> {
        let (mut len, mut keys) = (0, KeyFilter::default());
        reader.object(|reader, key| {
            if !self.keeps(&key, parent) {
                return reader.skip();
            }
            keys.0 |= KeyFilter::bit(&key);
            len += 1;
            self.read_value(reader, Slot { key, parent, position: len - 1 })
        })?;
        self.close(parent, Value::Object { len, keys });
        Ok(())
    }

    fn read_items(&mut self, reader: &mut Reader<'a>, parent: u32) -> Result<(), Error> {
        let mut len = 0;
        reader.list(|reader| {
            if !self.keeps("", parent) {
                return reader.skip();
            }
            len += 1;
            self.read_value(reader, Slot::item(parent, len - 1))
        })?;
        self.close(parent, Value::List { len });
        Ok(())
    }

    fn add_value(&mut self, value: &'a serde_json::Value, slot: Slot<'a>) {
        let parent = self.push(slot, Value::Null);
        let (mut len, mut keys) = (0, KeyFilter::default());
        let mut add_child = |key: &'a str, child| {
            if self.keeps(key, parent) {
                self.add_value(child, Slot { key: key.into(), parent, position: len });
                keys.0 |= KeyFilter::bit(key);
                len += 1;
            }
        };
        let value = match value {
            serde_json::Value::Null => Value::Null,
            serde_json::Value::Bool(flag) => Value::Bool(*flag),
            serde_json::Value::Number(number) => Scalar::from(number).into(),
            serde_json::Value::String(text) => Value::String(text.into()),
            serde_json::Value::Array(items) => {
                items.iter().for_each(|item| add_child("", item));
                Value::List { len }
            }
            serde_json::Value::Object(members) => {
                members.iter().for_each(|(key, member)| add_child(key, member));
                Value::Object { len, keys }
            }
        };
        self.close(parent, value);
    }

    /// No rule reads `metadata.managedFields`, which is half of a typical object.
    #[inline(always)]
    fn keeps(&mut self, key: &str, parent: u32) -> bool {
        if self.entries.len() >= MAX_VALUES {
            self.is_truncated = true;
            return false;
        }
        let is_own_metadata = |entry: &Entry<'_>| entry.parent == 0 && entry.key == "metadata";
        !(key == "managedFields" && is_own_metadata(&self.entries[parent as usize]))
    }

    #[inline(always)]
    fn push(&mut self, Slot { key, parent, position }: Slot<'a>, value: Value<'a>) -> u32 {
        let index = self.entries.len() as u32;
        self.entries.push(Entry { key, value, parent, position, end: index + 1 });
        index
    }

    #[inline(always)]
    fn close(&mut self, index: u32, value: Value<'a>) {
        let end = self.entries.len() as u32;
        let entry = &mut self.entries[index as usize];
        (entry.value, entry.end) = (value, end);
    }
}
