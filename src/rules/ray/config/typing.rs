//! Which values pass for a number, a string or a boolean. That depends on what checks them.

use crate::rules::ray::yaml_text::Setting;
use crate::workload::ray_release::RayRelease;
use crate::yaml::Data;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// Converts whatever Python can: `1.5` is the integer 1, and `1` is a string.
    Pydantic1,
    /// Converts only what loses nothing, and makes no strings.
    Pydantic2,
    /// `isinstance`, for which a boolean is still an integer.
    Python,
}

impl Typing {
    pub fn of_serve(ray: RayRelease) -> Self {
        if ray.has("serve pydantic 2") { Self::Pydantic2 } else { Self::Pydantic1 }
    }

    pub fn number(self, value: Setting) -> Option<f64> {
        match &value.node.data {
            Data::Number(number) => number.as_f64(),
            Data::Bool(value) => Some(f64::from(*value)),
            Data::String(text) if self != Self::Python => text.trim().replace('_', "").parse().ok(),
            _ => None,
        }
    }

    pub fn integer(self, value: Setting) -> Option<f64> {
        let number = self.number(value)?;
        match (self, value.as_str()) {
            (Self::Pydantic1, None) => Some(number.trunc()),
            (Self::Pydantic1, Some(text)) if text.contains('.') => None,
            (_, Some(text)) if text.contains(char::is_alphabetic) => None,
            _ => (number.fract() == 0.0).then_some(number),
        }
    }

    pub fn flag(self, value: Setting) -> Option<bool> {
        let is_among = |text: &str, words: [&str; 6]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        match &value.node.data {
            Data::Bool(value) => Some(*value),
            _ if self == Self::Python => None,
            Data::Number(number) => number.as_u64().filter(|number| *number <= 1).map(|number| number == 1),
            Data::String(text) if is_among(text, ["1", "on", "t", "true", "y", "yes"]) => Some(true),
            Data::String(text) if is_among(text, ["0", "off", "f", "false", "n", "no"]) => Some(false),
            _ => None,
        }
    }

    /// Whether `value` is an empty list or string of which Python's `dict` makes a mapping.
    pub fn is_empty_mapping(self, value: Setting) -> bool {
        self == Self::Pydantic1 && (value.is_list() || value.as_str().is_some()) && value.is_falsy()
    }

    pub fn is_text(self, value: Setting) -> bool {
        match value.node.data {
            Data::String(_) => true,
            Data::Number(_) | Data::Bool(_) => self == Self::Pydantic1,
            _ => false,
        }
    }
}
