//! The types of terms, as far as they are known before there is an object.

use std::fmt::{self, Display};
use std::rc::Rc;

use jiff::SignedDuration;

use super::fields::Field;
use super::syntax::Term;
use super::value::Value;
use crate::model::view::schema::Schema;

#[derive(Clone, Debug)]
pub enum Type {
    /// Not known until evaluation.
    Dyn,
    Null,
    Bool,
    Int,
    UInt,
    Double,
    /// The result of `quantity()`, which can be combined with both ints and doubles.
    Number,
    Duration,
    String,
    /// A string that can have only the listed values.
    OneOf(Vec<&'static str>),
    Bytes,
    /// The type of a type, such as of `int` or of what `type(x)` gives.
    Meta,
    Optional(Box<Type>),
    List(Box<Type>),
    /// A map, with the type of its values.
    Map(Box<Type>),
    /// A map from resource names to doubles.
    Amounts,
    /// The workload, a group, a Pod or a container. Holds the record's name for messages, and its fields.
    Record(&'static str, &'static [Field]),
    /// A part of the Kubernetes object. There can be several schemas, since the part may differ from kind to kind.
    Object(Vec<&'static Schema>),
}

impl Type {
    pub fn list(item: Self) -> Self {
        Self::List(Box::new(item))
    }

    pub fn map(value: Self) -> Self {
        Self::Map(Box::new(value))
    }

    pub fn optional(value: Self) -> Self {
        Self::Optional(Box::new(value))
    }

    pub fn of_schema(schema: &'static Schema) -> Self {
        match schema {
            Schema::Text => Self::String,
            Schema::Flag => Self::Bool,
            Schema::Int | Schema::Long => Self::Int,
            Schema::Decimal | Schema::Amount | Schema::IntOrText | Schema::Opaque => Self::Dyn,
            Schema::List(item) => Self::list(Self::of_schema(item)),
            Schema::Map(value) => Self::map(Self::of_schema(value)),
            Schema::Object(_) => Self::Object(vec![schema]),
        }
    }

    pub fn of_value(value: &Value<'_>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Bool,
            Value::Int(_) => Self::Int,
            Value::UInt(_) => Self::UInt,
            Value::Double(_) => Self::Double,
            Value::Duration(_) => Self::Duration,
            Value::String(_) => Self::String,
            Value::Bytes(_) => Self::Bytes,
            Value::Type(_) => Self::Meta,
            Value::Optional(_) => Self::optional(Self::Dyn),
            Value::List(_) | Value::JsonList(_) => Self::list(Self::Dyn),
            Value::Map(_) | Value::JsonObject(_) | Value::Record(..) => Self::map(Self::Dyn),
        }
    }

    /// A value of this type, on which a function can be tried.
    pub fn sample(&self) -> Option<Value<'static>> {
        Some(match self {
            Self::Dyn => return None,
            Self::Null => Value::Null,
            Self::Bool => Value::Bool(true),
            Self::Int => Value::Int(1),
            Self::UInt => Value::UInt(1),
            Self::Double | Self::Number => Value::Double(1.0),
            Self::Duration => Value::Duration(SignedDuration::ZERO),
            Self::String | Self::OneOf(_) => "1".into(),
            Self::Bytes => Value::Bytes(Rc::default()),
            Self::Meta => Value::Type("type"),
            Self::Optional(_) => Value::Optional(None),
            Self::List(_) => Value::List(Rc::default()),
            Self::Map(_) | Self::Amounts | Self::Record(..) | Self::Object(_) => Value::Map(Rc::default()),
        })
    }

    /// The type of a value that may be of type `self` or of type `other`.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Optional(left), Self::Optional(right)) => Self::optional(left.or(*right)),
            (Self::List(left), Self::List(right)) => Self::list(left.or(*right)),
            (Self::Map(left), Self::Map(right)) => Self::map(left.or(*right)),
            (Self::Object(left), Self::Object(right)) => Self::Object([left, right].concat()),
            (Self::String | Self::OneOf(_), Self::String | Self::OneOf(_)) => Self::String,
            (Self::Amounts, Self::Map(_)) | (Self::Map(_), Self::Amounts) => Self::Dyn,
            (left, right) if left.to_string() == right.to_string() => left,
            _ => Self::Dyn,
        }
    }

    /// The type of a value that has any of `types`.
    pub fn any_of(types: impl IntoIterator<Item = Self>) -> Self {
        types.into_iter().reduce(Self::or).unwrap_or(Self::Dyn)
    }

    /// Whether a value of this type can ever equal one of the `other`.
    pub fn may_equal(&self, other: &Self) -> bool {
        let (Some(own), Some(other)) = (self.sample(), other.sample()) else { return true };
        let are_numbers = own.as_double().is_some() && other.as_double().is_some();
        are_numbers
            || own.type_name() == other.type_name()
            || matches!(own, Value::Null)
            || matches!(other, Value::Null)
    }

    /// The type's name with its article, such as `an int` or `a string`.
    pub fn with_article(&self) -> String {
        let name = self.to_string();
        format!("{} {name}", if name.starts_with(['i', 'o']) { "an" } else { "a" })
    }
}

impl Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dyn => formatter.write_str("dyn"),
            Self::Null => formatter.write_str("null"),
            Self::Bool => formatter.write_str("bool"),
            Self::Int => formatter.write_str("int"),
            Self::UInt => formatter.write_str("uint"),
            Self::Double => formatter.write_str("double"),
            Self::Number => formatter.write_str("number"),
            Self::Duration => formatter.write_str("duration"),
            Self::String | Self::OneOf(_) => formatter.write_str("string"),
            Self::Bytes => formatter.write_str("bytes"),
            Self::Meta => formatter.write_str("type"),
            Self::Optional(value) => write!(formatter, "optional({value})"),
            Self::List(item) => write!(formatter, "list({item})"),
            Self::Map(value) => write!(formatter, "map(string, {value})"),
            Self::Amounts => formatter.write_str("map(string, double)"),
            Self::Record(name, _) => formatter.write_str(name),
            Self::Object(_) => formatter.write_str("object"),
        }
    }
}

/// Describes the operands for an error message, for example `workload.memory is an int, and "64Gi" is a string`.
pub fn describe_operands(operands: &[Term], types: impl IntoIterator<Item = Type>) -> String {
    let described = operands.iter().zip(types).map(|(operand, of_it)| format!("{operand} is {}", of_it.with_article()));
    described.collect::<Vec<_>>().join(", and ")
}
