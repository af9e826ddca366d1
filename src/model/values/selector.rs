//! A label selector that a configuration or another object holds.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    pub fn matches<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        self.unmet_keys(label).next().is_none()
    }

    /// The keys whose `label` keeps this from matching.
    pub fn unmet_keys<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> impl Iterator<Item = &str> {
        let equalities = self.match_labels.iter().map(|(key, value)| (key, Operator::In, std::slice::from_ref(value)));
        let expressions = self.match_expressions.iter().map(|it| (&it.key, it.operator, it.values.as_slice()));
        let unmet = equalities.chain(expressions).filter(move |(key, operator, values)| {
            let label = label(key);
            let is_listed = label.is_some_and(|label| values.iter().any(|value| value == label));
            match operator {
                Operator::In => !is_listed,
                Operator::NotIn => is_listed,
                Operator::Exists => label.is_none(),
                Operator::DoesNotExist => label.is_some(),
            }
        });
        unmet.map(|(key, ..)| key.as_str())
    }
}

/// As `kubectl --selector` takes it.
impl Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
        let expressions = self.match_expressions.iter().map(|Requirement { key, operator, values }| match operator {
            Operator::In => format!("{key} in ({})", values.join(",")),
            Operator::NotIn => format!("{key} notin ({})", values.join(",")),
            Operator::Exists => key.clone(),
            Operator::DoesNotExist => format!("!{key}"),
        });
        formatter.write_str(&labels.chain(expressions).collect::<Vec<_>>().join(","))
    }
}
