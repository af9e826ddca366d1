//! Amounts by resource name.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::model::Quantity;
use crate::model::values::quantity::InvalidQuantity;

/// A `ResourceList`, sorted by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "BTreeMap<Box<str>, Value>")]
pub struct Resources(Box<[(Box<str>, Quantity)]>);

impl Resources {
    pub fn get(&self, resource: &str) -> Option<Quantity> {
        self.0.binary_search_by(|(name, _)| (**name).cmp(resource)).ok().map(|index| self.0[index].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Quantity)> {
        self.0.iter().map(|(name, amount)| (&**name, *amount))
    }
}

impl TryFrom<BTreeMap<Box<str>, Value>> for Resources {
    type Error = InvalidQuantity;

    fn try_from(written: BTreeMap<Box<str>, Value>) -> Result<Self, InvalidQuantity> {
        let parse = |amount: Value| amount.as_str().map_or_else(|| amount.to_string().parse(), str::parse);
        written.into_iter().map(|(name, amount)| Ok((name, parse(amount)?))).collect::<Result<_, _>>().map(Self)
    }
}
