//! Filling a document from JSON text, or from a value that is already in memory.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Document, Entry, KeyFilter, MAX_DEPTH, MAX_VALUES, Value};

/// Room for the values of a usual object.
const INITIAL_CAPACITY: usize = 256;

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// Borrows the strings of `value`.
    pub fn from_value(value: &'a serde_json::Value) -> Self {
        Self::read(value, usize::MAX).expect("any JSON value is a document, given no limit on depth")
    }

    fn read<D: Deserializer<'a>>(deserializer: D, levels_left: usize) -> Result<Self, D::Error> {
        let mut document = Self::with_entries(Vec::with_capacity(INITIAL_CAPACITY));
        let root = Slot { document: &mut document, key: Cow::Borrowed(""), parent: 0, position: 0, levels_left };
        root.deserialize(deserializer)?;
        Ok(document)
    }

    /// Whether to keep the value of `key`. Values beyond `MAX_VALUES` are dropped. So is `metadata.managedFields`,
    /// which no rule reads and which is half of a typical object.
    #[inline]
    fn keeps(&mut self, key: &str, parent: u32) -> bool {
        self.is_truncated |= self.entries.len() >= MAX_VALUES;
        let is_own_metadata = |entry: &Entry<'_>| entry.parent == 0 && entry.key == "metadata";
        !(self.is_truncated || key == "managedFields" && is_own_metadata(&self.entries[parent as usize]))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Document<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Document::<'de>::read(deserializer, MAX_DEPTH)
    }
}

/// An object's key. It borrows from the input unless it contains escapes.
#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Where the next value goes.
struct Slot<'d, 'a> {
    document: &'d mut Document<'a>,
    key: Cow<'a, str>,
    parent: u32,
    position: u32,
    levels_left: usize,
}

/// A list or an object that is being filled.
struct Open<'d, 'a> {
    document: &'d mut Document<'a>,
    index: u32,
    len: u32,
    levels_left: usize,
}

impl<'d, 'a> Slot<'d, 'a> {
    #[inline]
    fn fill(self, value: Value<'a>) -> &'d mut Document<'a> {
        let Self { document, key, parent, position, .. } = self;
        let end = document.entries.len() as u32 + 1;
        document.entries.push(Entry { key, value, parent, position, end });
        document
    }

    #[inline]
    fn scalar<E>(self, value: Value<'a>) -> Result<(), E> {
        self.fill(value);
        Ok(())
    }

    #[inline]
    fn open<E: Error>(self) -> Result<Open<'d, 'a>, E> {
        let too_deep = || E::custom(format_args!("it is nested more than {MAX_DEPTH} levels deep"));
        let levels_left = self.levels_left.checked_sub(1).ok_or_else(too_deep)?;
        let index = self.document.entries.len() as u32;
        Ok(Open { document: self.fill(Value::Null), index, len: 0, levels_left })
    }
}

impl<'a> Open<'_, 'a> {
    #[inline]
    fn next(&mut self, key: Cow<'a, str>) -> Slot<'_, 'a> {
        Slot { document: self.document, key, parent: self.index, position: self.len, levels_left: self.levels_left }
    }

    #[inline]
    fn close(self, value: Value<'a>) {
        let end = self.document.entries.len() as u32;
        let entry = &mut self.document.entries[self.index as usize];
        (entry.value, entry.end) = (value, end);
    }
}

impl<'a> DeserializeSeed<'a> for Slot<'_, 'a> {
    /// Whether the value was kept.
    type Value = bool;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<bool, D::Error> {
        if self.document.keeps(&self.key, self.parent) {
            deserializer.deserialize_any(self).map(|()| true)
        } else {
            IgnoredAny::deserialize(deserializer).map(|_| false)
        }
    }
}

impl<'a> Visitor<'a> for Slot<'_, 'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.scalar(Value::Null)
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<(), E> {
        self.scalar(Value::Bool(flag))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<(), E> {
        self.scalar(Value::Integer(number))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<(), E> {
        self.scalar(number.try_into().map_or(Value::Float(number as f64), Value::Integer))
    }

    /// The API server reads `2.0` as the integer 2.
    fn visit_f64<E: Error>(self, number: f64) -> Result<(), E> {
        let is_integer = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        self.scalar(if is_integer { Value::Integer(number as i64) } else { Value::Float(number) })
    }

    #[inline]
    fn visit_borrowed_str<E: Error>(self, text: &'a str) -> Result<(), E> {
        self.scalar(Value::String(text.into()))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.scalar(Value::String(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        let mut list = self.open::<A::Error>()?;
        while let Some(is_kept) = items.next_element_seed(list.next(Cow::Borrowed("")))? {
            list.len += u32::from(is_kept);
        }
        let len = list.len;
        list.close(Value::List { len });
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        let mut object = self.open::<A::Error>()?;
        let mut keys = KeyFilter::default();
        while let Some(Key(key)) = members.next_key()? {
            let bit = KeyFilter::bit(&key);
            if members.next_value_seed(object.next(key))? {
                keys.0 |= bit;
                object.len += 1;
            }
        }
        let len = object.len;
        object.close(Value::Object { len, keys });
        Ok(())
    }
}
