//! The operators and functions that take views of the object, or that most policies use. The CEL library implements the
//! rest.

use std::cmp::Ordering;

use cel::common::ast::operators;
use jiff::SignedDuration;

use super::cost;
use super::library::LibraryFunction;
use super::patterns::Matcher;
use super::value::{Outcome, Str, Value};
use crate::model::Quantity;
use crate::model::values::duration;
use crate::policy::unjudged::Unjudged;

#[derive(Debug)]
pub enum Function {
    Equals,
    NotEquals,
    Compare(Comparison),
    Arithmetic(Arithmetic),
    Negate,
    In,
    Size,
    Contains,
    StartsWith,
    EndsWith,
    Matches,
    OptionalOf,
    OptionalNone,
    HasValue,
    Value,
    Or,
    OrValue,
    Quantity,
    Duration,
    GetHours,
    GetMinutes,
    GetSeconds,
    Type,
    Dyn,
    Library(LibraryFunction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Function {
    /// Looks up a function by its name and its number of `operands`, which includes the target of a method.
    pub fn find(name: &str, is_method: bool, operands: usize) -> Option<Self> {
        Some(match (name, is_method, operands) {
            (operators::EQUALS, ..) => Self::Equals,
            (operators::NOT_EQUALS, ..) => Self::NotEquals,
            (operators::LESS, ..) => Self::Compare(Comparison::Less),
            (operators::LESS_EQUALS, ..) => Self::Compare(Comparison::AtMost),
            (operators::GREATER, ..) => Self::Compare(Comparison::Greater),
            (operators::GREATER_EQUALS, ..) => Self::Compare(Comparison::AtLeast),
            (operators::ADD, ..) => Self::Arithmetic(Arithmetic::Add),
            (operators::SUBSTRACT, ..) => Self::Arithmetic(Arithmetic::Subtract),
            (operators::MULTIPLY, ..) => Self::Arithmetic(Arithmetic::Multiply),
            (operators::DIVIDE, ..) => Self::Arithmetic(Arithmetic::Divide),
            (operators::MODULO, ..) => Self::Arithmetic(Arithmetic::Remainder),
            (operators::NEGATE, ..) => Self::Negate,
            (operators::IN, ..) => Self::In,
            ("size", _, 1) => Self::Size,
            ("contains", true, 2) => Self::Contains,
            ("startsWith", true, 2) => Self::StartsWith,
            ("endsWith", true, 2) => Self::EndsWith,
            ("matches", _, 2) => Self::Matches,
            ("optional.of", false, 1) => Self::OptionalOf,
            ("optional.none", false, 0) => Self::OptionalNone,
            ("hasValue", true, 1) => Self::HasValue,
            ("value", true, 1) => Self::Value,
            ("or", true, 2) => Self::Or,
            ("orValue", true, 2) => Self::OrValue,
            ("quantity", false, 1) => Self::Quantity,
            ("duration", false, 1) => Self::Duration,
            ("getHours", true, 1) => Self::GetHours,
            ("getMinutes", true, 1) => Self::GetMinutes,
            ("getSeconds", true, 1) => Self::GetSeconds,
            ("type", false, 1) => Self::Type,
            ("dyn", false, 1) => Self::Dyn,
            _ => Self::Library(LibraryFunction::find(name, is_method, operands)?),
        })
    }

    /// Returns the name of the function or operator as a CEL expression spells it, such as `==`.
    pub fn name(&self) -> &str {
        match self {
            Self::Equals => "==",
            Self::NotEquals => "!=",
            Self::Compare(Comparison::Less) => "<",
            Self::Compare(Comparison::AtMost) => "<=",
            Self::Compare(Comparison::Greater) => ">",
            Self::Compare(Comparison::AtLeast) => ">=",
            Self::Arithmetic(Arithmetic::Add) => "+",
            Self::Arithmetic(Arithmetic::Subtract) | Self::Negate => "-",
            Self::Arithmetic(Arithmetic::Multiply) => "*",
            Self::Arithmetic(Arithmetic::Divide) => "/",
            Self::Arithmetic(Arithmetic::Remainder) => "%",
            Self::In => "in",
            Self::Size => "size",
            Self::Contains => "contains",
            Self::StartsWith => "startsWith",
            Self::EndsWith => "endsWith",
            Self::Matches => "matches",
            Self::OptionalOf => "optional.of",
            Self::OptionalNone => "optional.none",
            Self::HasValue => "hasValue",
            Self::Value => "value",
            Self::Or => "or",
            Self::OrValue => "orValue",
            Self::Quantity => "quantity",
            Self::Duration => "duration",
            Self::GetHours => "getHours",
            Self::GetMinutes => "getMinutes",
            Self::GetSeconds => "getSeconds",
            Self::Type => "type",
            Self::Dyn => "dyn",
            Self::Library(function) => &function.name,
        }
    }

    pub fn call<'a>(&self, operands: &[Value<'a>], matcher: &Matcher<'_>) -> Outcome<'a> {
        Ok(match (self, operands) {
            (Self::Equals, [left, right]) => Value::Bool(left.equals(right)?),
            (Self::NotEquals, [left, right]) => Value::Bool(!left.equals(right)?),
            (Self::Compare(comparison), [left, right]) => {
                Value::Bool(comparison.holds(left.compare(right)?.ok_or(Unjudged::WrongType)?))
            }
            (Self::Arithmetic(operation), [left, right]) => operation.apply(left, right)?,
            (Self::Negate, [Value::Int(number)]) => Value::Int(number.checked_neg().ok_or(Unjudged::Failed)?),
            (Self::Negate, [Value::Double(number)]) => Value::Double(-number),
            (Self::In, [wanted, collection]) => Value::Bool(is_in(wanted, collection)?),
            (Self::Size, [value]) => Value::Int(size(value)? as i64),

            (Self::Contains, [Value::String(text), Value::String(part)]) => {
                cost::scan(text.len() + part.len())?;
                Value::Bool(text.contains(&**part))
            }
            (Self::StartsWith, [Value::String(text), Value::String(part)]) => {
                cost::read_text(part.len())?;
                Value::Bool(text.starts_with(&**part))
            }
            (Self::EndsWith, [Value::String(text), Value::String(part)]) => {
                cost::read_text(part.len())?;
                Value::Bool(text.ends_with(&**part))
            }
            (Self::Matches, [Value::String(text), Value::String(pattern)]) => {
                Value::Bool(matcher.matches(text, pattern)?)
            }

            (Self::OptionalOf, [value]) => Value::optional(Some(value.clone())),
            (Self::OptionalNone, []) => Value::Optional(None),
            (Self::HasValue, [Value::Optional(value)]) => Value::Bool(value.is_some()),
            (Self::Value, [Value::Optional(value)]) => value.as_deref().ok_or(Unjudged::Failed)?.clone(),
            (Self::Or, [Value::Optional(first), Value::Optional(second)]) => {
                Value::Optional(first.as_ref().or(second.as_ref()).cloned())
            }
            (Self::OrValue, [Value::Optional(value), fallback]) => value.as_deref().unwrap_or(fallback).clone(),

            (Self::Quantity, [Value::String(text)]) => {
                cost::scan(text.len())?;
                Value::Double(as_double(text.parse().map_err(|_| Unjudged::Failed)?))
            }
            // A manifest may write a quantity as a bare number.
            (Self::Quantity, [number]) => Value::Double(number.as_double().ok_or(Unjudged::WrongType)?),
            (Self::Duration, [Value::String(text)]) => {
                cost::scan(text.len())?;
                Value::Duration(SignedDuration::from_nanos(duration::nanoseconds(text).map_err(|_| Unjudged::Failed)?))
            }
            (Self::GetHours, [Value::Duration(duration)]) => Value::Int(duration.as_hours()),
            (Self::GetMinutes, [Value::Duration(duration)]) => Value::Int(duration.as_mins()),
            (Self::GetSeconds, [Value::Duration(duration)]) => Value::Int(duration.as_secs()),

            (Self::Type, [value]) => Value::Type(value.type_name()),
            (Self::Dyn, [value]) => value.clone(),
            (Self::Library(function), _) => function.call(operands)?,
            _ => return Err(Unjudged::WrongType),
        })
    }
}

pub fn as_double(amount: Quantity) -> f64 {
    if amount.is_whole() { amount.units() as f64 } else { amount.millis() as f64 / 1000.0 }
}

fn is_in<'a>(wanted: &Value<'a>, collection: &Value<'a>) -> Result<bool, Unjudged> {
    if collection.is_map() {
        return Ok(collection.get(wanted)?.is_some());
    }
    for item in collection.items()? {
        cost::term()?;
        if item.equals(wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn size(value: &Value<'_>) -> Result<usize, Unjudged> {
    match value {
        Value::String(text) => cost::read_text(text.len()).map(|()| text.chars().count()),
        Value::Bytes(bytes) => Ok(bytes.len()),
        _ => Ok(value.items()?.len()),
    }
}

impl Comparison {
    fn holds(self, ordering: Ordering) -> bool {
        match self {
            Self::Less => ordering.is_lt(),
            Self::AtMost => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::AtLeast => ordering.is_ge(),
        }
    }
}

impl Arithmetic {
    fn apply<'a>(self, left: &Value<'a>, right: &Value<'a>) -> Outcome<'a> {
        let result = match (self, left, right) {
            (_, Value::Int(left), Value::Int(right)) => self.of_integers(*left, *right).map(Value::Int),
            (_, Value::UInt(left), Value::UInt(right)) => self.of_integers(*left, *right).map(Value::UInt),
            (Self::Add, Value::Duration(left), Value::Duration(right)) => left.checked_add(*right).map(Value::Duration),
            (Self::Subtract, Value::Duration(left), Value::Duration(right)) => {
                left.checked_sub(*right).map(Value::Duration)
            }
            (Self::Add, Value::String(left), Value::String(right)) => {
                cost::new_text(left.len() + right.len())?;
                Some(Value::String(Str::Shared([&**left, &**right].concat().into())))
            }
            (Self::Add, Value::Bytes(left), Value::Bytes(right)) => {
                cost::new_text(left.len() + right.len())?;
                Some(Value::Bytes([&**left, &**right].concat().into()))
            }
            (Self::Add, _, _) if left.is_list() => Some(Value::list(left.items()?.chain(right.items()?).map(Ok))?),
            // Mixed numbers are computed as doubles, so that a quantity can be combined with an int. The type check
            // refuses any other mix of an int and a double.
            _ => {
                let (left, right) = left.as_double().zip(right.as_double()).ok_or(Unjudged::WrongType)?;
                Some(Value::Double(self.of_doubles(left, right)?))
            }
        };
        result.ok_or(Unjudged::Failed)
    }

    /// `None` on overflow and on division by zero.
    fn of_integers<T: Into<i128> + TryFrom<i128>>(self, left: T, right: T) -> Option<T> {
        let operation = match self {
            Self::Add => i128::checked_add,
            Self::Subtract => i128::checked_sub,
            Self::Multiply => i128::checked_mul,
            Self::Divide => i128::checked_div,
            Self::Remainder => i128::checked_rem,
        };
        operation(left.into(), right.into())?.try_into().ok()
    }

    fn of_doubles(self, left: f64, right: f64) -> Result<f64, Unjudged> {
        match self {
            Self::Add => Ok(left + right),
            Self::Subtract => Ok(left - right),
            Self::Multiply => Ok(left * right),
            Self::Divide => Ok(left / right),
            Self::Remainder => Err(Unjudged::WrongType),
        }
    }
}
