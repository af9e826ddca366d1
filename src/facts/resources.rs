//! Amounts by resource name.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::model::Quantity;
use crate::model::wording::quoted;

/// A `ResourceList`, sorted by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "BTreeMap<Box<str>, Quantity>")]
pub struct Resources(Box<[(Box<str>, Quantity)]>);

impl Resources {
    pub fn get(&self, resource: &str) -> Option<Quantity> {
        self.0.binary_search_by(|(name, _)| (**name).cmp(resource)).ok().map(|index| self.0[index].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Quantity)> {
        self.0.iter().map(|(name, amount)| (&**name, *amount))
    }
}

impl From<BTreeMap<Box<str>, Quantity>> for Resources {
    fn from(amounts: BTreeMap<Box<str>, Quantity>) -> Self {
        Self(amounts.into_iter().collect())
    }
}

/// From a string or a number.
impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map_err(|flaw| D::Error::custom(format_args!("{} is not a valid quantity: {flaw}", quoted(&text))))
    }
}
