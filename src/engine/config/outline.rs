//! A second reading of the configuration that keeps line numbers, for the mistakes that are found after parsing.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_saphyr::Spanned;

use super::or_empty;
use crate::model::values::pattern::Pattern;

/// A list of patterns, unless its key is absent or null.
pub(super) type Patterns = Option<Spanned<Vec<Spanned<Pattern>>>>;
type Levels = BTreeMap<Pattern, Spanned<IgnoredAny>>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Outline {
    #[serde(deserialize_with = "or_empty")]
    rules: Levels,
    #[serde(deserialize_with = "or_empty")]
    pub namespaces: Vec<OverrideOutline>,
    #[serde(deserialize_with = "or_empty")]
    pub defaults: Vec<Spanned<DefaultsOutline>>,
    #[serde(deserialize_with = "or_empty")]
    pub policies: Vec<Spanned<PolicyOutline>>,
    #[serde(deserialize_with = "or_empty")]
    pub exceptions: Vec<ExceptionOutline>,
    pub controllers: Patterns,
}

#[derive(Deserialize)]
pub(super) struct OverrideOutline {
    pub names: Patterns,
    #[serde(default, deserialize_with = "or_empty")]
    rules: Levels,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DefaultsOutline {
    pub namespaces: Patterns,
    pub when_requests: Option<Spanned<String>>,
}

#[derive(Deserialize)]
pub(super) struct PolicyOutline {
    #[serde(default, rename = "match")]
    pub scope: ScopeOutline,
}

#[derive(Default, Deserialize)]
pub(super) struct ScopeOutline {
    pub namespaces: Patterns,
}

#[derive(Deserialize)]
pub(super) struct ExceptionOutline {
    rules: Vec<Spanned<Pattern>>,
    pub namespaces: Patterns,
    pub names: Patterns,
}

impl Outline {
    /// Each pattern of rule ids, with its line.
    pub fn rule_patterns(&self) -> Vec<(&Pattern, u64)> {
        let mut patterns = Vec::new();
        for levels in std::iter::once(&self.rules).chain(self.namespaces.iter().map(|entry| &entry.rules)) {
            patterns.extend(levels.iter().map(|(pattern, level)| (pattern, line(level))));
        }
        for exception in &self.exceptions {
            patterns.extend(exception.rules.iter().map(|pattern| (&pattern.value, line(pattern))));
        }
        patterns
    }
}

pub(super) fn line<T>(entry: &Spanned<T>) -> u64 {
    entry.referenced.line()
}
