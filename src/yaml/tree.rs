//! The loaded form of a document.

use std::rc::Rc;

use serde_json::{Number, Value};

/// A range of bytes in the text that was loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn range(self) -> std::ops::Range<usize> {
        self.start..self.end
    }
}

#[derive(Clone, Debug)]
pub struct YamlDocument {
    pub root: YamlNode,
    pub overridden: Vec<Overridden>,
}

/// A key that was written out but has no effect, because the same key or a `<<` comes later in its mapping.
#[derive(Clone, Debug)]
pub struct Overridden {
    pub key: Rc<str>,
    pub lost: Span,
    pub lost_value: YamlNode,
    pub winner: Span,
    pub kept_value: YamlNode,
    /// The winner is a `<<`.
    pub by_merge: bool,
}

impl Overridden {
    /// Whether the winning value differs from the overridden one.
    pub fn changes_value(&self) -> bool {
        self.lost_value.to_value() != self.kept_value.to_value()
    }
}

/// A value. Cloning is cheap: an alias shares the contents of its anchor.
#[derive(Clone, Debug)]
pub struct YamlNode {
    pub data: Data,
    /// Where the value is written. For an alias, this is the span of the anchored value.
    pub span: Span,
    /// The `*alias` that brought the value here, directly or by a merge.
    pub alias: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum Data {
    Null,
    Bool(bool),
    Number(Number),
    String(Rc<str>),
    List(Rc<[YamlNode]>),
    /// Keys are unique, and merges are already applied.
    Map(Rc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Rc<str>,
    pub key_span: Span,
    pub value: YamlNode,
}

impl YamlNode {
    pub fn to_value(&self) -> Value {
        match &self.data {
            Data::Null => Value::Null,
            Data::Bool(value) => Value::Bool(*value),
            Data::Number(value) => Value::Number(value.clone()),
            Data::String(value) => Value::String(value.to_string()),
            Data::List(items) => items.iter().map(YamlNode::to_value).collect(),
            Data::Map(entries) => entries.iter().map(|entry| (&*entry.key, entry.value.to_value())).collect(),
        }
    }

    /// Where the value is used. For an alias, this is the span of the alias itself.
    pub fn place(&self) -> Span {
        self.alias.unwrap_or(self.span)
    }

    /// Empty unless this is a mapping.
    pub fn entries(&self) -> &[Entry] {
        if let Data::Map(entries) = &self.data { entries } else { &[] }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[YamlNode] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| &*entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&YamlNode> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }
}
