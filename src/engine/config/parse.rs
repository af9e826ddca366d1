//! Reading the configuration.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::outline::{Outline, line};
use super::{Config, InvalidConfig, dead_entries, extends};
use crate::defaults::TemplateDefaults;
use crate::engine::{Engine, Stage, Submission};
use crate::model::Kind;
use crate::model::view::path::Step;
use crate::policy::Policy;
use crate::rules::Severity;
use crate::rules::example::healthy;
use crate::rules::registry::{RETIRED, UnknownRule};

impl Config {
    /// Parses a configuration that does not use `extends`. An empty text gives the default configuration.
    pub fn parse(text: &str) -> Result<Self, InvalidConfig> {
        // To follow `extends`, the server would have to watch two files, but its ConfigMap holds only one.
        if let Some(path) = extends::written_in(text)? {
            let reason = "the server does not follow extends; give it the whole configuration in one file".to_owned();
            return Err(InvalidConfig { line: line(&path), reason });
        }
        Self::parse_on_top_of(text, Self::default())
    }

    /// Parses `text` and merges it over `base`, the configuration that `text` extends.
    pub fn parse_on_top_of(text: &str, base: Self) -> Result<Self, InvalidConfig> {
        let config = read::<Option<Self>>(text)?.unwrap_or_default();
        let outline = read::<Option<Outline>>(text)?.unwrap_or_default();
        match config.mistakes(&outline, &base).into_iter().min_by_key(|mistake| mistake.line) {
            Some(first) => Err(first),
            None => Ok(config.on_top_of(base)),
        }
    }

    /// What is wrong with a configuration that is well formed.
    fn mistakes(&self, outline: &Outline, base: &Self) -> Vec<InvalidConfig> {
        let mut mistakes = dead_entries::find(outline);

        let mut rules = self.rules();
        rules.extend(base.policies.iter().map(Policy::rule));
        for (pattern, line) in outline.rule_patterns() {
            let mut ids = rules.iter().map(|rule| rule.id).chain(RETIRED.iter().copied());
            if !ids.any(|id| pattern.matches(id)) {
                mistakes
                    .push(InvalidConfig { line, reason: UnknownRule::among(&rules, &pattern.to_string()).to_string() });
            }
        }

        let mut ids: HashSet<_> = base.policies.iter().map(|policy| policy.id.as_str()).collect();
        for (policy, entry) in self.policies.iter().zip(&outline.policies) {
            if !ids.insert(policy.id.as_str()) {
                mistakes.push(InvalidConfig { line: line(entry), reason: format!("{} is defined twice", policy.id) });
            }
        }

        for (defaults, entry) in self.defaults.iter().zip(&outline.defaults) {
            if let Some(reason) = refusal(defaults) {
                mistakes.push(InvalidConfig { line: line(entry), reason });
            }
        }
        mistakes
    }
}

pub(super) fn read<T: DeserializeOwned>(text: &str) -> Result<T, InvalidConfig> {
    // The limit on aliases per anchor is off, so that many entries can share one. Total expansion is still bounded.
    let options = serde_saphyr::options! { budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false } };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| InvalidConfig::explain(text, &error))
}

/// Explains why a Pod with the defaults of `entry` would be refused, or returns `None` if it would be accepted. One
/// such entry would make every workload that it applies to invalid.
fn refusal(entry: &TemplateDefaults) -> Option<String> {
    let defaults = vec![TemplateDefaults { namespaces: None, when_requests: None, ..entry.clone() }];
    let engine = Engine { config: Arc::new(Config { defaults, ..Config::default() }), ..Engine::default() };
    let creation = Submission::create(Kind::JobSet, Timestamp::UNIX_EPOCH);
    let verdict = engine.run(Stage::WEBHOOKS, &creation, &mut healthy(Kind::JobSet));
    let mut finding = verdict.with_severity(Severity::Deny).next()?.clone();
    let pod_template =
        finding.field.0.iter().rposition(|step| matches!(step, Step::Field(key) if key == "template"))?;
    finding.field.0.drain(..=pod_template + 1);
    Some(format!("these defaults would break every Pod: {finding}"))
}
