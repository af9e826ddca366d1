//! The language in which Ray's schemas are written down.

use std::fmt;

use super::Reader;
use crate::rules::ray::yaml_text::Setting;
use crate::workload::ray_release::RayRelease;

#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    Text,
    Flag,
    Integer(Bounds),
    Number(Bounds),
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    /// Any keys, whose values have one shape.
    Map(&'static Shape),
    Model(&'static Model),
    /// Ray knows the key only to refuse it. The text is the hint.
    Refused(&'static str),
    Custom(fn(&mut Reader, Setting)),
}

/// A mapping with known keys.
pub struct Model {
    /// The name of the class in Ray's source. The table of releases lists under this name which releases have each key.
    pub class: Option<&'static str>,
    pub keys: &'static [Key],
    pub unknown: Unknown,
    /// Checks of several keys together.
    pub relations: &'static [fn(&mut Reader, Setting)],
}

/// What Ray does with a key that a model lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    Ignored,
    Refused,
}

#[derive(Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub is_required: bool,
    pub is_nullable: bool,
}

/// A key that may be left out, but not left empty.
pub const fn key(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, is_required: false, is_nullable: false }
}

impl Key {
    pub const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub const fn or_null(self) -> Self {
        Self { is_nullable: true, ..self }
    }
}

impl Model {
    /// A model that ignores unknown keys.
    pub const fn open(class: &'static str, keys: &'static [Key]) -> Self {
        Self { class: Some(class), keys, unknown: Unknown::Ignored, relations: &[] }
    }

    /// A model that refuses unknown keys.
    pub const fn closed(class: &'static str, keys: &'static [Key]) -> Self {
        Self { class: Some(class), keys, unknown: Unknown::Refused, relations: &[] }
    }

    /// A model whose keys are the same in every release.
    pub const fn unchanging(unknown: Unknown, keys: &'static [Key]) -> Self {
        Self { class: None, keys, unknown, relations: &[] }
    }

    pub const fn with(self, relations: &'static [fn(&mut Reader, Setting)]) -> Self {
        Self { relations, ..self }
    }

    pub fn key(&self, name: &str) -> Option<&Key> {
        self.keys.iter().find(|key| key.name == name)
    }

    /// Whether `ray` knows the key.
    pub fn has(&self, name: &str, ray: RayRelease) -> bool {
        self.class.map_or_else(|| self.key(name).is_some(), |class| ray.has(&format!("{class}.{name}")))
    }

    /// The entry `name` of `mapping`, if it is set and `ray` knows it.
    pub fn given<'t>(&self, mapping: Setting<'t>, name: &str, ray: RayRelease) -> Option<Setting<'t>> {
        let entry = mapping.given(name)?;
        if self.has(name, ray) { Some(entry) } else { None }
    }

    /// The keys that a user may write.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.keys.iter().filter(|key| !matches!(key.shape, Shape::Refused(_))).map(|key| key.name)
    }
}

#[derive(Clone, Copy)]
pub struct Bounds {
    low: f64,
    excludes_low: bool,
    high: f64,
}

pub const ANY_NUMBER: Bounds = Bounds::between(f64::NEG_INFINITY, f64::INFINITY);
pub const NOT_NEGATIVE: Bounds = Bounds::between(0.0, f64::INFINITY);
pub const POSITIVE: Bounds = NOT_NEGATIVE.without_low();

impl Bounds {
    pub const fn between(low: f64, high: f64) -> Self {
        Self { low, excludes_low: false, high }
    }

    pub const fn without_low(self) -> Self {
        Self { excludes_low: true, ..self }
    }

    pub fn excludes(self, number: f64) -> bool {
        number < self.low || (self.excludes_low && number == self.low) || number > self.high
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { low, high, .. } = self;
        match (self.excludes_low, high.is_finite()) {
            (false, false) => write!(formatter, "{low} or more"),
            (true, false) => write!(formatter, "more than {low}"),
            (false, true) => write!(formatter, "{low} to {high}"),
            (true, true) => write!(formatter, "more than {low}, up to {high}"),
        }
    }
}
