//! Typed views of a document's values.
//!
//! A view exists whether or not its value does, so `spec.network().subdomain()` needs no `?`, and a finding can point
//! at a field that is missing. Null reads as absent.

use std::fmt;
use std::marker::PhantomData;

use super::schema::Schema;
use crate::model::document::{Children, Node, Value};
use crate::model::values::quantity::{InvalidQuantity, Quantity};
use crate::model::wording::quoted;

/// A typed place in a document.
pub trait Field<'a>: Copy {
    const SCHEMA: &'static Schema;

    /// Views `node` as this type. Two types that share keys can view one value.
    fn view(node: Node<'a>) -> Self;

    fn node(self) -> Node<'a>;

    /// Present and not null: `{}`, `""`, `0` and `false` are set.
    #[inline]
    fn is_set(self) -> bool {
        !matches!(self.node().value(), Value::Null)
    }

    #[inline]
    fn if_set(self) -> Option<Self> {
        self.is_set().then_some(self)
    }
}

macro_rules! scalars {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'a>(Node<'a>);

        impl<'a> Field<'a> for $name<'a> {
            const SCHEMA: &'static Schema = &Schema::$name;

            #[inline]
            fn view(node: Node<'a>) -> Self {
                Self(node)
            }

            #[inline]
            fn node(self) -> Node<'a> {
                self.0
            }
        }
    )*};
}

scalars! {
    /// A string. It displays quoted, escaped and shortened, ready for a message.
    Text,
    /// A boolean.
    Flag,
    /// A 32-bit integer, read as 64 bits so that sums and products of two cannot overflow.
    Int,
    /// A 64-bit integer.
    Long,
    /// Any number.
    Decimal,
    /// A resource quantity, as a string or a number. It displays as it was written.
    Amount,
    /// A port's number or name.
    IntOrText,
    /// A value that no rule looks into.
    Opaque,
}

impl<'a> Text<'a> {
    #[inline]
    pub fn get(self) -> Option<&'a str> {
        match self.0.value() {
            Value::String(text) => Some(text),
            _ => self.0.mismatch(),
        }
    }

    /// Empty if absent, as in Go.
    #[inline]
    pub fn as_str(self) -> &'a str {
        self.get().unwrap_or_default()
    }

    #[inline]
    pub fn non_empty(self) -> Option<&'a str> {
        self.get().filter(|text| !text.is_empty())
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.as_str().is_empty()
    }
}

impl PartialEq<&str> for Text<'_> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        quoted(self.as_str()).fmt(formatter)
    }
}

impl Flag<'_> {
    #[inline]
    pub fn get(self) -> Option<bool> {
        match self.0.value() {
            Value::Bool(flag) => Some(*flag),
            _ => self.0.mismatch(),
        }
    }

    #[inline]
    pub fn is_true(self) -> bool {
        self.get() == Some(true)
    }

    /// Set to false, which is not the same as absent.
    #[inline]
    pub fn is_false(self) -> bool {
        self.get() == Some(false)
    }
}

impl Int<'_> {
    /// A number past 32 bits reads as the nearest that fits. `operator/number-too-large` denies it.
    #[inline]
    pub fn get(self) -> Option<i64> {
        match self.0.value() {
            Value::Integer(number) => Some((*number).clamp(i32::MIN.into(), i32::MAX.into())),
            _ => self.0.mismatch(),
        }
    }

    #[inline]
    pub fn or(self, default: i64) -> i64 {
        self.get().unwrap_or(default)
    }
}

impl Long<'_> {
    #[inline]
    pub fn get(self) -> Option<i64> {
        match self.0.value() {
            Value::Integer(number) => Some(*number),
            _ => self.0.mismatch(),
        }
    }

    #[inline]
    pub fn or(self, default: i64) -> i64 {
        self.get().unwrap_or(default)
    }
}

impl Amount<'_> {
    /// `None` if absent.
    pub fn parse(self) -> Option<Result<Quantity, InvalidQuantity>> {
        match self.0.value() {
            Value::String(text) => Some(text.parse()),
            Value::Integer(number) => Some(Ok(Quantity::from(*number))),
            Value::Float(number) => Some(number.to_string().parse()),
            _ => self.0.mismatch(),
        }
    }

    /// `None` if absent or malformed.
    #[inline]
    pub fn get(self) -> Option<Quantity> {
        self.parse()?.ok()
    }
}

impl fmt::Display for Amount<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.value() {
            Value::String(text) if text.len() <= 40 && self.get().is_some() => formatter.write_str(text),
            Value::String(text) => quoted(text).fmt(formatter),
            Value::Integer(number) => number.fmt(formatter),
            Value::Float(number) => number.fmt(formatter),
            _ => formatter.write_str("0"),
        }
    }
}

impl<'a> IntOrText<'a> {
    pub fn number(self) -> Option<i64> {
        match self.0.value() {
            Value::Integer(number) => Some(*number),
            Value::String(_) => None,
            _ => self.0.mismatch(),
        }
    }

    pub fn text(self) -> Option<&'a str> {
        match self.0.value() {
            Value::String(text) => Some(text),
            Value::Integer(_) => None,
            _ => self.0.mismatch(),
        }
    }
}

macro_rules! collections {
    ($($(#[$doc:meta])* $name:ident holds $variant:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'a, T>(Node<'a>, PhantomData<T>);

        impl<'a, T: Field<'a>> Field<'a> for $name<'a, T> {
            const SCHEMA: &'static Schema = &Schema::$name(T::SCHEMA);

            #[inline]
            fn view(node: Node<'a>) -> Self {
                Self(node, PhantomData)
            }

            #[inline]
            fn node(self) -> Node<'a> {
                self.0
            }
        }

        impl<'a, T: Field<'a>> $name<'a, T> {
            #[inline]
            fn children(self) -> Children<'a> {
                match self.0.value() {
                    Value::$variant { .. } => self.0.children(),
                    _ => self.0.mismatch().unwrap_or_else(|| self.0.children().none()),
                }
            }

            #[inline]
            pub fn len(self) -> usize {
                self.children().len()
            }

            /// Absent or without items.
            #[inline]
            pub fn is_empty(self) -> bool {
                self.len() == 0
            }
        }
    )*};
}

collections! {
    /// A list. An absent one is empty.
    List holds List,
    /// An object whose keys are the user's own, such as labels. An absent one is empty.
    Map holds Object,
}

impl<'a, T: Field<'a>> List<'a, T> {
    #[inline]
    pub fn iter(self) -> Items<'a, T> {
        Items(self.children(), PhantomData)
    }

    #[inline]
    pub fn first(self) -> Option<T> {
        self.iter().next()
    }
}

impl<'a, T: Field<'a>> IntoIterator for List<'a, T> {
    type Item = T;
    type IntoIter = Items<'a, T>;

    #[inline]
    fn into_iter(self) -> Items<'a, T> {
        self.iter()
    }
}

#[derive(Clone)]
pub struct Items<'a, T>(Children<'a>, PhantomData<T>);

impl<'a, T: Field<'a>> Iterator for Items<'a, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.next().map(T::view)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<'a, T: Field<'a>> ExactSizeIterator for Items<'a, T> {}

impl<'a, T: Field<'a>> Map<'a, T> {
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (&'a str, T)> + Clone {
        self.children().map(|node| (node.key(), T::view(node)))
    }

    /// The entry of `key`, if it is set. This is a linear search.
    #[inline]
    pub fn get(self, key: &str) -> Option<T> {
        T::view(self.0.find(key)?).if_set()
    }

    /// The place of `key`, whether or not it is set.
    #[inline]
    pub fn at(self, key: &'a str) -> T {
        T::view(self.0.child(key))
    }
}
