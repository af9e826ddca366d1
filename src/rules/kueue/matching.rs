//! Whether a toleration tolerates a taint.

use crate::facts::kueue::{self, Taint};
use crate::model::kinds;
use crate::model::values::selector::meets;

/// A toleration of a Pod or of a ResourceFlavor.
pub struct Toleration<'a> {
    key: &'a str,
    operator: &'a str,
    value: &'a str,
    effect: &'a str,
}

impl Toleration<'_> {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        let covers = |own: &str, wanted: &str| own.is_empty() || own == wanted;
        covers(self.key, &taint.key)
            && covers(self.effect, &taint.effect)
            && match self.operator {
                "" | "Equal" => *self.value == *taint.value,
                operator => meets(Some(&taint.value), operator, std::iter::once(self.value)),
            }
    }
}

impl<'a> From<kinds::Toleration<'a>> for Toleration<'a> {
    fn from(written: kinds::Toleration<'a>) -> Self {
        let [key, operator, value, effect] =
            [written.key(), written.operator(), written.value(), written.effect()].map(|text| text.as_str());
        Self { key, operator, value, effect }
    }
}

impl<'a> From<&'a kueue::Toleration> for Toleration<'a> {
    fn from(kueue::Toleration { key, operator, value, effect }: &'a kueue::Toleration) -> Self {
        Self { key, operator, value, effect }
    }
}
