//! Label selectors: what each operator accepts, and a selector that a configuration or another object holds.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Deserialize;

use crate::model::Format;
use crate::model::wording::quoted;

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
    operator: SelectorOperator,
    #[serde(default)]
    values: Vec<String>,
}

/// The operator of a requirement in a label selector, a node selector term or a quota's scope selector.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum SelectorOperator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    /// Only for node selector terms and tolerations, like `Lt`.
    #[serde(skip_deserializing)]
    Gt,
    #[serde(skip_deserializing)]
    Lt,
}

impl SelectorOperator {
    pub fn parse(name: &str) -> Option<Self> {
        match name {
            "In" => Some(Self::In),
            "NotIn" => Some(Self::NotIn),
            "Exists" => Some(Self::Exists),
            "DoesNotExist" => Some(Self::DoesNotExist),
            "Gt" => Some(Self::Gt),
            "Lt" => Some(Self::Lt),
            _ => None,
        }
    }

    /// Whether a label, which may be absent, meets a requirement with this operator and these `values`.
    ///
    /// A bound that is not a number accepts any label, since another rule reports it.
    pub fn accepts<'v>(self, label: Option<&str>, values: impl IntoIterator<Item = &'v str>) -> bool {
        let mut values = values.into_iter();
        match self {
            Self::In => values.any(|value| Some(value) == label),
            Self::NotIn => values.all(|value| Some(value) != label),
            Self::Exists => label.is_some(),
            Self::DoesNotExist => label.is_none(),
            Self::Gt | Self::Lt => {
                let Some(bound) = number(values.next()) else { return true };
                let Some(label) = number(label) else { return false };
                if self == Self::Gt { label > bound } else { label < bound }
            }
        }
    }
}

fn number(text: Option<&str>) -> Option<i64> {
    text?.parse().ok()
}

/// [`SelectorOperator::accepts`] for an operator as a workload spells it. An unknown operator accepts any label.
pub fn meets<'v>(label: Option<&str>, operator: &str, values: impl IntoIterator<Item = &'v str>) -> bool {
    SelectorOperator::parse(operator).is_none_or(|operator| operator.accepts(label, values))
}

impl Selector {
    /// The label keys that it looks at.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let of_expressions = self.match_expressions.iter().map(|requirement| &requirement.key);
        self.match_labels.keys().chain(of_expressions).map(String::as_str)
    }

    pub fn matches<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        self.unmet_keys(label).next().is_none()
    }

    /// An error if it names a label that no object can have, or if no labels could meet it.
    pub fn check(&self) -> Result<(), String> {
        let mut values_by_key: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (key, value) in &self.match_labels {
            values_by_key.entry(key).or_default().push(value);
        }
        for Requirement { key, values, .. } in &self.match_expressions {
            values_by_key.entry(key).or_default().extend(values.iter().map(String::as_str));
        }
        for (key, values) in values_by_key {
            Format::QualifiedName.check(key).map_err(|flaw| format!("the label key {} {flaw}", quoted(key)))?;
            for value in &values {
                Format::LabelValue.check(value).map_err(|flaw| format!("the label value {} {flaw}", quoted(value)))?;
            }
            // Try every case: the label is absent, has a value that the selector names, or has any other value ("*").
            let mut candidates = [None, Some("*")].into_iter().chain(values.into_iter().map(Some));
            if candidates.all(|candidate| self.unmet_keys(|_| candidate).any(|unmet| unmet == key)) {
                return Err(format!("no value of the label {} meets the selector", quoted(key)));
            }
        }
        Ok(())
    }

    /// The keys of the requirements that the labels do not meet.
    pub fn unmet_keys<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> impl Iterator<Item = &str> {
        let mut unmet = Vec::new();
        for (key, value) in &self.match_labels {
            if label(key) != Some(value) {
                unmet.push(key.as_str());
            }
        }
        for Requirement { key, operator, values } in &self.match_expressions {
            if !operator.accepts(label(key), values.iter().map(String::as_str)) {
                unmet.push(key);
            }
        }
        unmet.into_iter()
    }
}

/// Formats the selector in the syntax of `kubectl --selector`.
impl Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
        let expressions = self.match_expressions.iter().map(|Requirement { key, operator, values }| match operator {
            SelectorOperator::In => format!("{key} in ({})", values.join(",")),
            SelectorOperator::NotIn => format!("{key} notin ({})", values.join(",")),
            SelectorOperator::Exists => key.clone(),
            SelectorOperator::DoesNotExist => format!("!{key}"),
            SelectorOperator::Gt => format!("{key}>{}", values.concat()),
            SelectorOperator::Lt => format!("{key}<{}", values.concat()),
        });
        formatter.write_str(&labels.chain(expressions).collect::<Vec<_>>().join(","))
    }
}
