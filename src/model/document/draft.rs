//! An object that a controller will build from two others, as a tree that can be edited.
//!
//! Every value remembers its [`Source`], so that a finding about the built object can point at what a user wrote.

use std::borrow::Cow;

use json_patch::jsonptr::Pointer;

use super::{Node, Value};

/// Where a value of a [`Draft`] comes from.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// The value is a copy of this node, or a merge in which this node came last. Its fields have the same names.
    Copied(Node<'a>),
    /// The controller computes the value from this field.
    Derived(Node<'a>),
    /// The value stands in for something that is unknown, or that a rule reports in other terms. The built-in rules
    /// report nothing about it.
    Placeholder,
}

#[derive(Clone, Debug)]
pub struct Draft<'a> {
    /// Empty for a list item.
    pub(super) key: Cow<'a, str>,
    pub(super) content: Content<'a>,
    pub source: Source<'a>,
}

#[derive(Clone, Debug)]
pub(super) enum Content<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    String(Cow<'a, str>),
    List(Vec<Draft<'a>>),
    Object(Vec<Draft<'a>>),
}

impl<'a> Draft<'a> {
    fn new(content: Content<'a>, source: Source<'a>) -> Self {
        Self { key: Cow::Borrowed(""), content, source }
    }

    /// A deep copy, without the fields that are null.
    pub fn copy(node: Node<'a>) -> Self {
        let is_set = |field: &Node<'_>| *field.value() != Value::Null;
        let content = match node.value() {
            Value::Null => Content::Null,
            Value::Bool(flag) => Content::Bool(*flag),
            Value::Integer(number) => Content::Integer(*number),
            Value::Float(number) => Content::Float(*number),
            Value::String(text) => Content::String(Cow::Borrowed(text)),
            Value::List { .. } => Content::List(node.children().map(Self::copy).collect()),
            Value::Object { .. } => Content::Object(node.children().filter(is_set).map(Self::copy).collect()),
        };
        Self { key: Cow::Borrowed(node.key()), content, source: Source::Copied(node) }
    }

    pub fn from_json(value: serde_json::Value, source: Source<'a>) -> Self {
        use serde_json::Value as Json;
        let field = |(key, value): (String, Json)| Self { key: key.into(), ..Self::from_json(value, source) };
        let content = match value {
            Json::Null => Content::Null,
            Json::Bool(flag) => Content::Bool(flag),
            Json::Number(number) => match number.as_i64() {
                Some(integer) => Content::Integer(integer),
                None => Content::Float(number.as_f64().unwrap_or_default()),
            },
            Json::String(text) => Content::String(text.into()),
            Json::Array(items) => Content::List(items.into_iter().map(|item| Self::from_json(item, source)).collect()),
            Json::Object(fields) => Content::Object(fields.into_iter().map(field).collect()),
        };
        Self::new(content, source)
    }

    pub fn null(source: Source<'a>) -> Self {
        Self::new(Content::Null, source)
    }

    pub fn text(text: impl Into<Cow<'a, str>>, source: Source<'a>) -> Self {
        Self::new(Content::String(text.into()), source)
    }

    pub fn integer(number: i64, source: Source<'a>) -> Self {
        Self::new(Content::Integer(number), source)
    }

    pub fn list(items: Vec<Self>, source: Source<'a>) -> Self {
        Self::new(Content::List(items), source)
    }

    pub fn object<const N: usize>(fields: [(&'a str, Self); N], source: Source<'a>) -> Self {
        Self::new(Content::Object(fields.map(|(key, field)| field.named(key)).into()), source)
    }

    fn named(self, key: &'a str) -> Self {
        Self { key: key.into(), ..self }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn is_placeholder(&self) -> bool {
        matches!(self.source, Source::Placeholder)
    }

    /// The field at the end of `path`, if it is there.
    pub fn get(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |object, key| object.children().iter().find(|field| field.key == *key))
    }

    pub fn get_mut(&mut self, path: &[&str]) -> Option<&mut Self> {
        path.iter().try_fold(self, |object, key| object.children_mut().iter_mut().find(|field| field.key == *key))
    }

    /// The string at the end of `path`, or an empty one.
    pub fn text_at(&self, path: &[&str]) -> &str {
        match self.get(path).map(|field| &field.content) {
            Some(Content::String(text)) => text,
            _ => "",
        }
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self.content {
            Content::Integer(number) => Some(number),
            _ => None,
        }
    }

    /// A list's items, or an object's fields.
    pub fn children(&self) -> &[Self] {
        match &self.content {
            Content::List(children) | Content::Object(children) => children,
            _ => &[],
        }
    }

    pub fn children_mut(&mut self) -> &mut [Self] {
        match &mut self.content {
            Content::List(children) | Content::Object(children) => children,
            _ => &mut [],
        }
    }

    /// The fields of this value, which becomes an empty object if it is no object.
    pub fn fields(&mut self) -> &mut Vec<Self> {
        if !matches!(self.content, Content::Object(_)) {
            self.content = Content::Object(Vec::new());
        }
        let Content::Object(fields) = &mut self.content else { unreachable!("it was just made an object") };
        fields
    }

    /// The items of this value, which becomes an empty list if it is no list.
    pub fn items(&mut self) -> &mut Vec<Self> {
        if !matches!(self.content, Content::List(_)) {
            self.content = Content::List(Vec::new());
        }
        let Content::List(items) = &mut self.content else { unreachable!("it was just made a list") };
        items
    }

    /// The field `key`. A missing field is added as null, and traces to the same field of this object's source.
    pub fn entry(&mut self, key: &'a str) -> &mut Self {
        let source = match self.source {
            Source::Copied(node) => Source::Copied(node.child(key)),
            other => other,
        };
        let fields = self.fields();
        let position = fields.iter().position(|field| field.key == key).unwrap_or(fields.len());
        if position == fields.len() {
            fields.push(Self::null(source).named(key));
        }
        &mut fields[position]
    }

    /// Like [`entry`](Self::entry), for each key of `path` in turn.
    pub fn entry_at(&mut self, path: &[&'a str]) -> &mut Self {
        path.iter().fold(self, |object, key| object.entry(key))
    }

    pub fn set(&mut self, key: &'a str, value: Self) {
        *self.entry(key) = value.named(key);
    }

    /// Carries out a JSON Patch `add` or `replace`. Does nothing if the parent of `path` is not there.
    pub fn add_at(&mut self, path: &Pointer, value: Self) {
        let Some((parent_path, last)) = path.split_back() else { return };
        let parent = parent_path.tokens().try_fold(self, |parent, token| match &mut parent.content {
            Content::List(items) => items.get_mut(token.decoded().parse::<usize>().ok()?),
            Content::Object(fields) => fields.iter_mut().find(|field| field.key == token.decoded()),
            _ => None,
        });
        match parent.map(|parent| &mut parent.content) {
            Some(Content::List(items)) => {
                let position = last.decoded().parse().unwrap_or(items.len()).min(items.len());
                items.insert(position, value);
            }
            Some(Content::Object(fields)) => {
                let key = last.decoded().into_owned();
                fields.retain(|field| field.key != key);
                fields.push(Self { key: key.into(), ..value });
            }
            _ => {}
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.fields().retain(|field| field.key != key);
    }
}
