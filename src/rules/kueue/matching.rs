//! Selectors and tolerations, held against labels and taints that are known in full.

use crate::facts::kueue::{self, Taint};
use crate::model::kinds;

/// Whether a label, which has `value` or is absent, meets a requirement. One that is malformed does.
pub fn meets<'v>(value: Option<&str>, operator: &str, mut values: impl Iterator<Item = &'v str>) -> bool {
    let number = |text: Option<&str>| text?.parse::<i64>().ok();
    match operator {
        "In" => values.any(|allowed| Some(allowed) == value),
        "NotIn" => values.all(|barred| Some(barred) != value),
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        "Gt" => number(values.next()).is_none_or(|bound| number(value).is_some_and(|value| value > bound)),
        "Lt" => number(values.next()).is_none_or(|bound| number(value).is_some_and(|value| value < bound)),
        _ => true,
    }
}

/// A Pod's or a flavor's.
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
