//! Reading the configuration.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::outline::Outline;
use super::{Config, InvalidConfig};
use crate::defaults::TemplateDefaults;
use crate::engine::{Engine, Stage, Submission};
use crate::model::Kind;
use crate::model::view::path::Step;
use crate::rules::Severity;
use crate::rules::example::healthy;
use crate::rules::registry::UnknownRule;

impl Config {
    /// An empty text is the default configuration.
    pub fn parse(text: &str) -> Result<Self, InvalidConfig> {
        let config = read::<Option<Self>>(text)?.unwrap_or_default();
        let outline = read::<Option<Outline>>(text)?.unwrap_or_default();
        let first = config.mistakes(&outline).min_by_key(|(line, _)| *line);
        first.map_or(Ok(config), |(line, reason)| Err(InvalidConfig { line, reason }))
    }

    /// What is wrong though it is well formed, with its line.
    fn mistakes(&self, outline: &Outline) -> impl Iterator<Item = (u64, String)> {
        let (rules, mut ids) = (self.rules(), HashSet::new());
        let unknown = outline.rule_patterns().filter_map(move |(pattern, line)| {
            let is_known = rules.iter().any(|rule| pattern.matches(rule.id));
            (!is_known).then(|| (line, UnknownRule::among(&rules, &pattern.to_string()).to_string()))
        });
        let policies = outline.lines_of_policies().zip(&self.policies);
        let repeated = policies.filter(move |(_, policy)| !ids.insert(policy.id.as_str()));
        let repeated = repeated.map(|(line, policy)| (line, format!("{} is defined twice", policy.id)));
        let defaults = outline.lines_of_defaults().zip(&self.defaults);
        unknown.chain(repeated).chain(defaults.filter_map(|(line, entry)| Some((line, refusal(entry)?))))
    }
}

fn read<T: DeserializeOwned>(text: &str) -> Result<T, InvalidConfig> {
    // One anchor may serve any number of entries. How far aliases expand is still bounded.
    let options = serde_saphyr::options! { budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false } };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| InvalidConfig::explain(text, &error))
}

/// Why a Pod with these additions would be refused. One such entry would make every workload invalid.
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
