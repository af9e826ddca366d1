//! The shape of each kind, as data: what its CRD enforces, and how Go decodes it.

use crate::model::release::Behaviour;

/// The type of a value. Each variant is named after the view in [`field`](super::field) that reads it.
#[derive(Debug)]
pub enum Schema {
    Text,
    Flag,
    Int,
    Long,
    Decimal,
    Amount,
    IntOrText,
    Opaque,
    List(&'static Schema),
    Map(&'static Schema),
    Object(&'static [Property]),
}

impl Schema {
    /// The fields of an object; none for any other type.
    pub fn properties(&self) -> &'static [Property] {
        match self {
            Self::Object(properties) => properties,
            _ => &[],
        }
    }

    pub fn property(&self, key: &str) -> Option<&'static Property> {
        self.properties().iter().find(|property| property.key == key)
    }

    /// The type of a list's items, a map's values or an object's field `key`; opaque where there is none.
    pub fn child(&self, key: &str) -> &'static Schema {
        match self {
            Self::List(item) | Self::Map(item) => item,
            _ => self.property(key).map_or(&Self::Opaque, |property| property.schema),
        }
    }
}

/// A field of an object.
#[derive(Debug)]
pub struct Property {
    pub key: &'static str,
    pub schema: &'static Schema,
    pub required: bool,
    /// What the CRD fills in when the field is absent or null.
    pub default: Option<Literal>,
    /// The CRD's enum; empty if it has none.
    pub one_of: &'static [&'static str],
    /// The lower bound of a number, or of a string's or list's length.
    pub at_least: Option<i64>,
    pub at_most: Option<i64>,
    /// The keys that tell a list's items apart.
    pub identity: &'static [&'static str],
    /// Whether the CRD refuses two items of one identity or, without an identity, two equal items.
    pub unique: bool,
    /// Whether Go cannot tell the zero value (`0`, `""`, `{}`) from an absent field. True unless the field is a
    /// pointer.
    pub zero_is_absent: bool,
    /// Whether the text must be a time in RFC 3339.
    pub timestamp: bool,
    /// The behaviour that introduced the field, if the oldest supported release lacks it.
    pub since: Option<Behaviour>,
    pub v1alpha1: InV1alpha1,
}

/// How a field of `ray.io/v1` differs in the deprecated `ray.io/v1alpha1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InV1alpha1 {
    Same,
    Absent,
    Required,
    Optional,
}

/// Which of its CRD's versions a manifest is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Served {
    Stored,
    V1alpha1,
}

impl Served {
    pub fn of(api_version: &str) -> Self {
        if api_version == "ray.io/v1alpha1" { Self::V1alpha1 } else { Self::Stored }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    Text(&'static str),
    Int(i64),
    Flag(bool),
}

impl From<Literal> for serde_json::Value {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Text(text) => text.into(),
            Literal::Int(number) => number.into(),
            Literal::Flag(flag) => flag.into(),
        }
    }
}

impl Property {
    pub fn exists_in(&self, version: Served) -> bool {
        (version, self.v1alpha1) != (Served::V1alpha1, InV1alpha1::Absent)
    }

    pub fn is_required_in(&self, version: Served) -> bool {
        match (version, self.v1alpha1) {
            (Served::Stored, _) | (_, InV1alpha1::Same) => self.required,
            (Served::V1alpha1, difference) => difference == InV1alpha1::Required,
        }
    }

    pub const fn new(key: &'static str, schema: &'static Schema) -> Self {
        Self {
            key,
            schema,
            required: false,
            default: None,
            one_of: &[],
            at_least: None,
            at_most: None,
            identity: &[],
            unique: false,
            zero_is_absent: matches!(schema, Schema::Text | Schema::List(_) | Schema::Map(_)),
            timestamp: false,
            since: None,
            v1alpha1: InV1alpha1::Same,
        }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub const fn default_text(self, text: &'static str) -> Self {
        Self { default: Some(Literal::Text(text)), ..self }
    }

    pub const fn default_int(self, number: i64) -> Self {
        Self { default: Some(Literal::Int(number)), ..self }
    }

    pub const fn default_flag(self, flag: bool) -> Self {
        Self { default: Some(Literal::Flag(flag)), ..self }
    }

    pub const fn one_of(self, one_of: &'static [&'static str]) -> Self {
        Self { one_of, ..self }
    }

    pub const fn at_least(self, bound: i64) -> Self {
        Self { at_least: Some(bound), ..self }
    }

    pub const fn at_most(self, bound: i64) -> Self {
        Self { at_most: Some(bound), ..self }
    }

    pub const fn identified_by(self, identity: &'static [&'static str]) -> Self {
        Self { identity, ..self }
    }

    pub const fn unique(self) -> Self {
        Self { unique: true, ..self }
    }

    pub const fn unique_by(self, identity: &'static [&'static str]) -> Self {
        self.identified_by(identity).unique()
    }

    pub const fn zero_is_absent(self) -> Self {
        Self { zero_is_absent: true, ..self }
    }

    pub const fn empty_is_set(self) -> Self {
        Self { zero_is_absent: false, ..self }
    }

    pub const fn timestamp(self) -> Self {
        Self { timestamp: true, ..self }
    }

    pub const fn since(self, behaviour: Behaviour) -> Self {
        Self { since: Some(behaviour), ..self }
    }

    pub const fn v1_only(self) -> Self {
        Self { v1alpha1: InV1alpha1::Absent, ..self }
    }

    pub const fn required_in_v1alpha1(self) -> Self {
        Self { v1alpha1: InV1alpha1::Required, ..self }
    }

    pub const fn optional_in_v1alpha1(self) -> Self {
        Self { v1alpha1: InV1alpha1::Optional, ..self }
    }
}
