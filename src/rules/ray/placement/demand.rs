//! Amounts of Ray's resources.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::rules::prelude::{all_of, one_line};

/// What one actor or bundle takes. It displays as `1 CPU and 2 GPU`.
#[derive(Clone, Default, PartialEq)]
pub struct Demand(BTreeMap<String, f64>);

impl Demand {
    /// An amount that is not above 0 adds nothing.
    pub fn add(&mut self, name: &str, amount: f64) {
        if amount > 0.0 {
            *self.0.entry(name.to_owned()).or_default() += amount;
        }
    }

    pub fn of(&self, name: &str) -> f64 {
        self.0.get(name).copied().unwrap_or_default()
    }

    pub fn amounts(&self) -> impl ExactSizeIterator<Item = (&str, f64)> {
        self.0.iter().map(|(name, amount)| (name.as_str(), *amount))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The sum of each demand times its count.
    pub fn total<'d>(demands: impl IntoIterator<Item = (&'d Self, f64)>) -> Self {
        let each =
            |(demand, count): (&'d Self, f64)| demand.amounts().map(move |(name, amount)| (name, amount * count));
        demands.into_iter().flat_map(each).collect()
    }
}

impl<'n> FromIterator<(&'n str, f64)> for Demand {
    fn from_iter<I: IntoIterator<Item = (&'n str, f64)>>(amounts: I) -> Self {
        let mut demand = Self::default();
        amounts.into_iter().for_each(|(name, amount)| demand.add(name, amount));
        demand
    }
}

impl Display for Demand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&all_of(self.amounts().map(|(name, amount)| amount_of(name, amount))))
    }
}

/// `2 GPU`, to the four decimals that Ray counts in.
pub fn amount_of(name: &str, amount: f64) -> impl Display {
    fmt::from_fn(move |formatter| {
        let amount = (amount * 1e4).round() / 1e4;
        let unit = if name == "memory" { " bytes of" } else { "" };
        write!(formatter, "{amount}{unit} {}", one_line(name, 63))
    })
}
