//! The configuration file.

mod dead_entries;
mod extends;
mod flags;
mod mistakes;
mod outline;
mod parse;
mod status;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use mistakes::InvalidConfig;
use serde::{Deserialize, Deserializer};
pub use status::{ConfigStatus, Fingerprint, RefusedConfig, is_blank, parse_installed};

use self::flags::{Namespace, Parsed, Paths};
use crate::defaults::TemplateDefaults;
use crate::facts::Gate;
use crate::model::Version;
use crate::model::values::pattern::{Pattern, any_matches};
use crate::policy::{Exception, Policy};
use crate::rules::{Rule, Severity, registry};

/// The file's name in the chart's ConfigMap.
pub const CONFIG_MAP_KEY: &str = "config.yaml";
/// The label on the chart's ConfigMap that says which version of anteroom the file is written for.
pub const VERSION_LABEL: &str = "app.kubernetes.io/version";

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    /// The path of a base configuration. The caller loads that file, after getting the path from [`Config::base_path`].
    extends: Option<PathBuf>,
    #[serde(deserialize_with = "not_null")]
    mode: Option<Mode>,
    #[serde(deserialize_with = "or_empty")]
    rules: Levels,
    /// Overrides for some namespaces. Every matching entry applies, and a later entry wins over an earlier one.
    #[serde(deserialize_with = "or_empty")]
    namespaces: Vec<Override>,
    #[serde(deserialize_with = "or_empty")]
    defaults: Vec<TemplateDefaults>,
    #[serde(deserialize_with = "or_empty")]
    policies: Vec<Policy>,
    #[serde(deserialize_with = "or_empty")]
    exceptions: Vec<Exception>,
    /// The users that are exempt from site policies. If the key is absent, the discovered operators are exempt.
    controllers: Option<Vec<Pattern>>,

    kubernetes_version: Option<Parsed<Version>>,
    kuberay_version: Option<Parsed<Version>>,
    jobset_version: Option<Parsed<Version>>,
    kueue_version: Option<Parsed<Version>>,
    trainer_version: Option<Parsed<Version>>,
    #[serde(deserialize_with = "or_empty")]
    feature_gates: BTreeMap<Parsed<Gate>, bool>,
    namespace: Option<Parsed<Namespace>>,
    #[serde(deserialize_with = "or_empty")]
    exclude: Vec<String>,
    cluster_from: Option<Paths>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Enforce,
    /// Every denial becomes a warning.
    Warn,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Deny,
    Warn,
    /// Also accepts `false`, because Helm reads an unquoted `off` as a YAML 1.1 boolean and writes it back as `false`.
    #[serde(alias = "false")]
    Off,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Override {
    names: Vec<Pattern>,
    mode: Option<Mode>,
    #[serde(default, deserialize_with = "or_empty")]
    rules: Levels,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
struct Levels(BTreeMap<Pattern, Level>);

impl Levels {
    fn of(&self, rule: &str) -> Option<Level> {
        let matching = self.0.iter().filter(|(pattern, _)| pattern.matches(rule));
        matching.max_by_key(|(pattern, _)| pattern.specificity()).map(|(_, level)| *level)
    }
}

impl Config {
    fn overrides(&self, namespace: Option<&str>) -> impl Iterator<Item = &Override> {
        self.namespaces.iter().rev().filter(move |entry| any_matches(&entry.names, namespace))
    }

    pub fn mode(&self, namespace: Option<&str>) -> Mode {
        self.overrides(namespace).find_map(|entry| entry.mode).or(self.mode).unwrap_or_default()
    }

    /// The configured severity of `rule`, or `severity` if the file does not mention the rule. `None` if it is off.
    pub fn severity(&self, rule: &Rule, severity: Severity, namespace: Option<&str>) -> Option<Severity> {
        let mut levels = self.overrides(namespace).map(|entry| &entry.rules).chain([&self.rules]);
        match levels.find_map(|levels| levels.of(rule.id)) {
            None => Some(severity),
            Some(Level::Deny) => Some(Severity::Deny),
            Some(Level::Warn) => Some(Severity::Warn),
            Some(Level::Off) => None,
        }
    }

    pub fn policies(&self) -> &[Policy] {
        &self.policies
    }

    pub fn exceptions(&self) -> &[Exception] {
        &self.exceptions
    }

    pub fn controllers(&self) -> Option<&[Pattern]> {
        self.controllers.as_deref()
    }

    /// The built-in rules, then the site's own.
    pub fn rules(&self) -> Vec<&'static Rule> {
        registry::all().iter().copied().chain(self.policies.iter().map(Policy::rule)).collect()
    }

    pub fn template_defaults(&self, namespace: Option<&str>) -> Vec<&TemplateDefaults> {
        let applies =
            |entry: &&TemplateDefaults| entry.namespaces.as_ref().is_none_or(|names| any_matches(names, namespace));
        self.defaults.iter().filter(applies).collect()
    }
}

/// Reads null as empty. A key is null when all its entries are commented out.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// Deserializes a key that may be left out, but may not be null.
fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
