//! The values that an expression works with. Values from the object and the workload are views, so nothing is copied
//! before it is read.

use std::cmp::Ordering;
use std::ops::Deref;
use std::rc::Rc;

use cel::common::ast::LiteralValue;
use jiff::SignedDuration;

use super::cost;
use super::cursor::Cursor;
use super::fields::Field;
use crate::model::{Node, document};
use crate::policy::unjudged::Unjudged;

/// The keys that name an item of a list.
const ITEM_NAMES: [&str; 2] = ["name", "groupName"];

pub type Outcome<'a> = Result<Value<'a>, Unjudged>;

#[derive(Clone)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    UInt(u64),
    Double(f64),
    Duration(SignedDuration),
    String(Str<'a>),
    Bytes(Rc<[u8]>),
    Type(&'static str),
    Optional(Option<Rc<Value<'a>>>),
    List(Rc<Vec<Value<'a>>>),
    /// Sorted by key, and no key is repeated.
    Map(Rc<Vec<(Key<'a>, Value<'a>)>>),
    JsonList(Node<'a>),
    JsonObject(Node<'a>),
    /// The workload, a group, a Pod or a container.
    Record(&'static [Field], Cursor<'a>),
}

/// A string that is cheap to clone.
#[derive(Clone)]
pub enum Str<'a> {
    Borrowed(&'a str),
    Shared(Rc<str>),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key<'a> {
    Bool(bool),
    Int(i64),
    String(Str<'a>),
}

impl<'a> Value<'a> {
    pub fn of_literal(literal: &'a LiteralValue) -> Self {
        match literal {
            LiteralValue::Null => Self::Null,
            LiteralValue::Boolean(flag) => Self::Bool(*flag.inner()),
            LiteralValue::Int(number) => Self::Int(*number.inner()),
            LiteralValue::UInt(number) => Self::UInt(*number.inner()),
            LiteralValue::Double(number) => Self::Double(*number.inner()),
            LiteralValue::String(text) => text.inner().into(),
            LiteralValue::Bytes(bytes) => Self::Bytes(bytes.inner().into()),
        }
    }

    pub fn of_json(node: Node<'a>) -> Self {
        match node.value() {
            document::Value::Null => Self::Null,
            document::Value::Bool(flag) => Self::Bool(*flag),
            document::Value::Integer(number) => Self::Int(*number),
            document::Value::Float(number) => Self::Double(*number),
            document::Value::String(text) => text.as_ref().into(),
            document::Value::List { .. } => Self::JsonList(node),
            document::Value::Object { .. } => Self::JsonObject(node),
        }
    }

    /// A copy of `text`, charged to the budget.
    pub fn copy_of(text: &str) -> Outcome<'a> {
        cost::new_text(text.len())?;
        Ok(Self::String(Str::Shared(text.into())))
    }

    pub fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Rc::new))
    }

    /// A new list, charged to the budget.
    pub fn list(items: impl IntoIterator<Item = Outcome<'a>>) -> Outcome<'a> {
        let mut list = Vec::new();
        for item in items {
            cost::new_item()?;
            list.push(item?);
        }
        Ok(Self::List(list.into()))
    }

    /// A new map, charged to the budget.
    pub fn map(entries: impl IntoIterator<Item = (&'a str, Outcome<'a>)>) -> Outcome<'a> {
        let entries = entries.into_iter();
        let mut map = Vec::with_capacity(entries.size_hint().1.unwrap_or_default());
        for (key, value) in entries {
            cost::new_entry()?;
            map.push((Key::String(Str::Borrowed(key)), value?));
        }
        Ok(Self::of_entries(map))
    }

    /// Builds a map from `entries`. If a key is repeated, the later entry wins.
    pub fn of_entries(mut entries: Vec<(Key<'a>, Self)>) -> Self {
        entries.sort_by(|(left, _), (right, _)| left.cmp(right));
        entries.dedup_by(|later, kept| {
            let is_repeat = later.0 == kept.0;
            if is_repeat {
                std::mem::swap(later, kept);
            }
            is_repeat
        });
        Self::Map(Rc::new(entries))
    }

    pub fn as_bool(&self) -> Result<bool, Unjudged> {
        if let Self::Bool(flag) = self { Ok(*flag) } else { Err(Unjudged::WrongType) }
    }

    pub fn as_double(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::UInt(number) => Some(*number as f64),
            Self::Double(number) => Some(*number),
            _ => None,
        }
    }

    /// The value as an `i64`, if it is an int, a uint or a double that holds a whole number.
    fn as_whole_number(&self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(*number),
            Self::UInt(number) => i64::try_from(*number).ok(),
            Self::Double(number) if number.fract() == 0.0 => Some(*number as i64),
            _ => None,
        }
    }

    pub fn as_key(&self) -> Option<Key<'a>> {
        match self {
            Self::Bool(flag) => Some(Key::Bool(*flag)),
            Self::String(text) => Some(Key::String(text.clone())),
            _ => self.as_whole_number().map(Key::Int),
        }
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Self::List(_) | Self::JsonList(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self, Self::Map(_) | Self::JsonObject(_) | Self::Record(..))
    }

    /// What a loop goes through: the items of a list, or the keys of a map.
    pub fn items(&self) -> Result<Box<dyn ExactSizeIterator<Item = Self> + '_>, Unjudged> {
        Ok(match self {
            Self::List(items) => Box::new(items.iter().cloned()),
            Self::JsonList(node) => Box::new(node.children().map(Self::of_json)),
            Self::Map(entries) => Box::new(entries.iter().map(|(key, _)| key.clone().into())),
            Self::JsonObject(node) => Box::new(node.children().map(|child| child.key().into())),
            Self::Record(fields, cursor) => {
                let mut names = Vec::new();
                for field in *fields {
                    if !matches!(cursor.read(field), Ok(None)) {
                        names.push(Self::from(field.name));
                    }
                }
                Box::new(names.into_iter())
            }
            _ => return Err(Unjudged::WrongType),
        })
    }

    /// The value of a map at the key `name`.
    pub fn field(&self, name: &'a str) -> Result<Option<Self>, Unjudged> {
        self.entry(Key::String(Str::Borrowed(name)))
    }

    /// The value of a map at `key`, or the item of a list at that index.
    pub fn get(&self, key: &Self) -> Result<Option<Self>, Unjudged> {
        let index = || key.as_whole_number().map(|index| usize::try_from(index).ok()).ok_or(Unjudged::WrongType);
        match self {
            Self::List(items) => Ok(index()?.and_then(|index| items.get(index).cloned())),
            Self::JsonList(node) => {
                cost::scan(node.children().len())?;
                Ok(index()?.and_then(|index| node.children().nth(index)).map(Self::of_json))
            }
            _ => self.entry(key.as_key().ok_or(Unjudged::WrongType)?),
        }
    }

    fn entry(&self, key: Key<'a>) -> Result<Option<Self>, Unjudged> {
        if let Key::String(name) = &key {
            cost::read_text(name.len())?;
        }
        match (self, &key) {
            (Self::Map(entries), _) => {
                let index = entries.binary_search_by(|(other, _)| other.cmp(&key)).ok();
                Ok(index.map(|index| entries[index].1.clone()))
            }
            (Self::JsonObject(node), Key::String(name)) => {
                cost::scan(node.children().len().saturating_mul(1 + name.len() / 32))?;
                Ok(node.find(name).map(Self::of_json))
            }
            (Self::Record(fields, cursor), Key::String(name)) => {
                match fields.iter().find(|field| field.name == &**name) {
                    Some(field) => cursor.read(field),
                    None => Ok(None),
                }
            }
            (Self::JsonObject(_) | Self::Record(..), _) => Ok(None),
            _ => Err(Unjudged::WrongType),
        }
    }

    /// The name that identifies a list item regardless of its index: a string itself, or an object's `name` or
    /// `groupName`.
    pub fn item_name(&self) -> Option<Str<'a>> {
        if let Self::String(text) = self {
            return Some(text.clone());
        }
        ITEM_NAMES.into_iter().find_map(|key| match self.field(key) {
            Ok(Some(Self::String(name))) => Some(name),
            _ => None,
        })
    }

    /// Implements CEL's `==`. Values of different types are unequal, except that numbers are compared by value.
    pub fn equals(&self, other: &Self) -> Result<bool, Unjudged> {
        match (self, other) {
            (Self::Null, Self::Null) | (Self::Optional(None), Self::Optional(None)) => Ok(true),
            (Self::Type(left), Self::Type(right)) => Ok(left == right),
            (Self::Optional(Some(left)), Self::Optional(Some(right))) => left.equals(right),
            _ if (self.is_list() && other.is_list()) || (self.is_map() && other.is_map()) => self.has_same_items(other),
            _ => Ok(self.compare(other)? == Some(Ordering::Equal)),
        }
    }

    fn has_same_items(&self, other: &Self) -> Result<bool, Unjudged> {
        let own_items = self.items()?;
        let other_items = other.items()?;
        if own_items.len() != other_items.len() {
            return Ok(false);
        }
        for (own, others) in own_items.zip(other_items) {
            cost::term()?;
            let is_same = if self.is_list() {
                own.equals(&others)?
            } else {
                Self::optional(self.get(&own)?).equals(&Self::optional(other.get(&own)?))?
            };
            if !is_same {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `None` if the two cannot be ordered.
    pub fn compare(&self, other: &Self) -> Result<Option<Ordering>, Unjudged> {
        Ok(match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => Some(left.cmp(right)),
            (Self::Int(left), Self::Int(right)) => Some(left.cmp(right)),
            (Self::UInt(left), Self::UInt(right)) => Some(left.cmp(right)),
            (Self::Duration(left), Self::Duration(right)) => Some(left.cmp(right)),
            (Self::String(left), Self::String(right)) => {
                cost::read_text(left.len().min(right.len()))?;
                Some(left.cmp(right))
            }
            (Self::Bytes(left), Self::Bytes(right)) => {
                cost::read_text(left.len().min(right.len()))?;
                Some(left.cmp(right))
            }
            _ => self.as_double().zip(other.as_double()).and_then(|(left, right)| left.partial_cmp(&right)),
        })
    }

    /// The name of the value's type, as CEL's `type()` returns it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::UInt(_) => "uint",
            Self::Double(_) => "double",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::String(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Type(_) => "type",
            Self::Optional(_) => "optional_type",
            Self::List(_) | Self::JsonList(_) => "list",
            Self::Map(_) | Self::JsonObject(_) | Self::Record(..) => "map",
        }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(Str::Borrowed(text))
    }
}

impl<'a> From<Key<'a>> for Value<'a> {
    fn from(key: Key<'a>) -> Self {
        match key {
            Key::Bool(flag) => Self::Bool(flag),
            Key::Int(number) => Self::Int(number),
            Key::String(text) => Self::String(text),
        }
    }
}

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => text,
        }
    }
}

impl PartialEq for Str<'_> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Str<'_> {}

impl PartialOrd for Str<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Str<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(&**other)
    }
}
