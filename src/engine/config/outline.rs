//! The lines of a configuration's entries, for the mistakes that show only once all of it has been read.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_saphyr::Spanned;

use super::or_empty;
use crate::model::values::pattern::Pattern;

type Entry = Spanned<IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Outline {
    #[serde(deserialize_with = "or_empty")]
    rules: BTreeMap<Pattern, Entry>,
    #[serde(deserialize_with = "or_empty")]
    namespaces: Vec<Self>,
    #[serde(deserialize_with = "or_empty")]
    defaults: Vec<Entry>,
    #[serde(deserialize_with = "or_empty")]
    policies: Vec<Entry>,
    #[serde(deserialize_with = "or_empty")]
    exceptions: Vec<Exception>,
}

#[derive(Deserialize)]
struct Exception {
    rules: Vec<Spanned<Pattern>>,
}

impl Outline {
    /// Each pattern of rule ids, with its line.
    pub fn rule_patterns(&self) -> impl Iterator<Item = (&Pattern, u64)> {
        let levels = std::iter::once(self).chain(&self.namespaces).flat_map(|outline| &outline.rules);
        let excepted = self.exceptions.iter().flat_map(|exception| &exception.rules);
        levels.map(|(pattern, level)| (pattern, line(level))).chain(excepted.map(|rule| (&rule.value, line(rule))))
    }

    pub fn lines_of_defaults(&self) -> impl Iterator<Item = u64> {
        self.defaults.iter().map(line)
    }

    pub fn lines_of_policies(&self) -> impl Iterator<Item = u64> {
        self.policies.iter().map(line)
    }
}

fn line<T>(entry: &Spanned<T>) -> u64 {
    entry.referenced.line()
}
