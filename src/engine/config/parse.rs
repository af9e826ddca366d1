//! Reading the configuration, and saying where it is wrong.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_saphyr::{Error, Spanned};

use super::Config;
use crate::defaults::TemplateDefaults;
use crate::engine::Engine;
use crate::model::Kind;
use crate::model::view::path::Step;
use crate::model::wording::{escaped, pick_one, quoted};
use crate::rules::Severity;
use crate::rules::example::healthy;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct InvalidConfig {
    pub line: u64,
    pub reason: String,
}

impl From<Error> for InvalidConfig {
    fn from(error: Error) -> Self {
        let reason = match error.without_snippet() {
            Error::SerdeUnknownField { field, expected, .. } => {
                format!("{} is no key here; {}", quoted(field), pick_one(field, expected.iter().copied()))
            }
            Error::SerdeUnknownVariant { variant, expected, .. } => {
                let documented = expected.iter().copied().filter(|value| *value != "false");
                format!("{} is not allowed here; {}", quoted(variant), pick_one(variant, documented))
            }
            other => {
                let text = other.render_with_formatter(&serde_saphyr::UserMessageFormatter);
                escaped(text.rsplit_once(" at line ").map_or(&text, |(reason, _)| reason)).to_string()
            }
        };
        Self { line: error.location().map_or(1, |location| location.line()), reason }
    }
}

impl Config {
    /// An empty text is the default configuration.
    pub fn parse(text: &str) -> Result<Self, InvalidConfig> {
        let config = serde_saphyr::from_str::<Option<Self>>(text)?.unwrap_or_default();
        match config.defaults.iter().enumerate().find_map(|(index, entry)| Some((index, refusal(entry)?))) {
            Some((index, reason)) => Err(InvalidConfig { line: line_of_defaults(text, index), reason }),
            None => Ok(config),
        }
    }
}

/// Why a Pod with these additions would be refused. One such entry would make every workload invalid.
fn refusal(entry: &TemplateDefaults) -> Option<String> {
    let defaults = vec![TemplateDefaults { namespaces: None, when_requests: None, ..entry.clone() }];
    let engine = Engine { config: Arc::new(Config { defaults, ..Config::default() }), ..Engine::default() };
    let verdict = engine.admit(Kind::JobSet, None, &mut healthy(Kind::JobSet), None);
    let mut finding = verdict.with_severity(Severity::Deny).next()?.clone();
    let pod_template =
        finding.field.0.iter().rposition(|step| matches!(step, Step::Field(key) if key == "template"))?;
    finding.field.0.drain(..=pod_template + 1);
    Some(format!("these defaults would break every Pod: {finding}"))
}

fn line_of_defaults(text: &str, index: usize) -> u64 {
    #[derive(Deserialize)]
    struct Outline {
        defaults: Vec<Spanned<IgnoredAny>>,
    }

    let outline = serde_saphyr::from_str::<Outline>(text).ok();
    outline.and_then(|outline| Some(outline.defaults.get(index)?.referenced.line())).unwrap_or(1)
}
