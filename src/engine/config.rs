//! The configuration file.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::defaults::TemplateDefaults;
use crate::model::pattern::Pattern;
use crate::model::wording::{closest, quoted};
use crate::rules::{Finding, Severity, registry};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    mode: Mode,
    rules: Levels,
    /// Every entry that matches applies, and a later one wins.
    namespaces: Vec<Override>,
    defaults: Vec<TemplateDefaults>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Enforce,
    /// Every denial becomes a warning.
    Warn,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Deny,
    Warn,
    Off,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Override {
    names: Vec<Pattern>,
    mode: Option<Mode>,
    #[serde(default)]
    rules: Levels,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct Levels(BTreeMap<RulePattern, Level>);

impl Levels {
    fn of(&self, rule: &str) -> Option<Level> {
        let matching = self.0.iter().filter(|(pattern, _)| pattern.0.matches(rule));
        matching.max_by_key(|(pattern, _)| pattern.0.specificity()).map(|(_, level)| *level)
    }
}

/// A pattern that matches at least one rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "Pattern")]
struct RulePattern(Pattern);

impl TryFrom<Pattern> for RulePattern {
    type Error = String;

    fn try_from(pattern: Pattern) -> Result<Self, String> {
        if registry::ids().any(|id| pattern.matches(id)) {
            Ok(Self(pattern))
        } else {
            Err(no_such_rule(&pattern.to_string()))
        }
    }
}

/// Says that `id` names no rule, and what may have been meant.
pub fn no_such_rule(id: &str) -> String {
    let families: Vec<_> = registry::all().iter().map(|rule| format!("{}/*", rule.family())).collect();
    let in_another_family = || registry::ids().find(|known| known.split('/').next_back() == id.split('/').next_back());
    match closest(id, registry::ids())
        .or_else(|| closest(id, families.iter().map(String::as_str)))
        .or_else(in_another_family)
    {
        Some(near) => format!("{} matches no rule; did you mean {}?", quoted(id), quoted(near)),
        None => format!("{} matches no rule; `anteroom rules` lists them", quoted(id)),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct InvalidConfig {
    pub line: u64,
    pub reason: String,
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, InvalidConfig> {
        serde_saphyr::from_str::<Option<Self>>(text)
            .map(Option::unwrap_or_default)
            .map_err(|error| InvalidConfig { line: 1, reason: error.to_string() })
    }

    fn overrides(&self, namespace: Option<&str>) -> impl Iterator<Item = &Override> {
        self.namespaces.iter().rev().filter(move |entry| any_matches(&entry.names, namespace))
    }

    pub fn mode(&self, namespace: Option<&str>) -> Mode {
        self.overrides(namespace).find_map(|entry| entry.mode).unwrap_or(self.mode)
    }

    /// `None` if the finding's rule is off.
    pub fn severity(&self, finding: &Finding, namespace: Option<&str>) -> Option<Severity> {
        let mut levels = self.overrides(namespace).map(|entry| &entry.rules).chain([&self.rules]);
        match levels.find_map(|levels| levels.of(finding.rule.id)) {
            None => Some(finding.severity),
            Some(Level::Deny) => Some(Severity::Deny),
            Some(Level::Warn) => Some(Severity::Warn),
            Some(Level::Off) => None,
        }
    }

    pub fn template_defaults(&self, namespace: Option<&str>) -> Vec<&TemplateDefaults> {
        let applies =
            |entry: &&TemplateDefaults| entry.namespaces.as_ref().is_none_or(|names| any_matches(names, namespace));
        self.defaults.iter().filter(applies).collect()
    }
}

/// Only `*` matches a namespace that is unknown.
fn any_matches(patterns: &[Pattern], namespace: Option<&str>) -> bool {
    patterns.iter().any(|pattern| pattern.matches(namespace.unwrap_or_default()))
}
