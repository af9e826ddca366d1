//! The two fields that hold YAML for Ray: `runtimeEnvYAML` and `serveConfigV2`.
//!
//! Either may hold secrets anywhere, so a finding gives a line number and quotes nothing.

use std::cell::OnceCell;
use std::fmt::Display;

use crate::model::yaml::{self, Data, Span};
use crate::rules::prelude::*;

pub struct YamlText<'a> {
    pub field: Text<'a>,
    parsed: Result<yaml::Node, yaml::Error>,
    line_ends: OnceCell<Vec<usize>>,
}

impl<'a> YamlText<'a> {
    pub fn parse(field: Text<'a>) -> Self {
        let parsed = yaml::first_document(field.as_str()).map(|document| document.root);
        Self { field, parsed, line_ends: OnceCell::new() }
    }

    /// `None` unless the text is a mapping, or empty.
    pub fn root(&self) -> Option<&yaml::Node> {
        self.parsed.as_ref().ok().filter(|root| matches!(root.data, Data::Map(_) | Data::Null))
    }

    /// Reports a text that has no [`root`](Self::root).
    pub fn require_mapping(&self, outcome: &str, example: &str, report: &mut Report) {
        match &self.parsed {
            Err(error) if error.cause.is_limit() => {
                report.warning(self.field, format_args!("the text was not checked ({error})"), "simplify it");
            }
            Err(error) => {
                let hint = error.cause.hint().unwrap_or("mend that line, counted from the start of this text");
                report.problem(self.field, format_args!("the text is not YAML ({error}), so {outcome}"), hint);
            }
            Ok(root) if self.root().is_none() => {
                let message = format_args!("the text is {} and not a mapping, so {outcome}", shape(root));
                report.problem(self.field, message, format_args!("write keys with values, such as \"{example}\""));
            }
            Ok(_) => {}
        }
    }

    /// The line of the text on which `span` starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        let ends = self.line_ends.get_or_init(|| self.field.as_str().match_indices('\n').map(|(at, _)| at).collect());
        1 + ends.partition_point(|end| *end < span.start)
    }

    pub fn problem(&self, at: Span, message: impl Display, hint: impl Display, report: &mut Report) {
        report.problem(self.field, format_args!("line {}: {message}", self.line(at)), hint);
    }

    /// Reports what Ray refuses in the runtime environment `environment`.
    pub fn check_runtime_env(&self, environment: &yaml::Node, outcome: &str, report: &mut Report) {
        if let Some(variables) = given(environment, "env_vars") {
            if !matches!(variables.value.data, Data::Map(_)) {
                let message = format_args!("env_vars is {} and not a mapping, so {outcome}", shape(&variables.value));
                self.problem(variables.key_span, message, "write each variable as NAME: \"value\"", report);
            }
            for variable in variables.value.entries().iter().filter(|variable| variable.value.as_str().is_none()) {
                let message =
                    format_args!("a value in env_vars is {} and not a string, so {outcome}", shape(&variable.value));
                self.problem(variable.key_span, message, "put it in quotes", report);
            }
        }
        let mut installers = ["conda", "pip", "uv"].into_iter().filter_map(|key| given(environment, key));
        if let (Some(one), Some(other)) = (installers.next(), installers.next()) {
            let message = format_args!("{} and {} exclude each other, so {outcome}", one.key, other.key);
            let hint =
                if &*one.key == "conda" { "list pip packages among conda's dependencies" } else { "keep only one" };
            self.problem(other.key_span, message, hint, report);
        }
        for entry in environment.entries().iter().filter(|entry| !RUNTIME_ENV_KEYS.contains(&&*entry.key)) {
            // Plugins add keys of their own, so only a near miss is a mistake.
            if let Some(near) = closest(&entry.key, RUNTIME_ENV_KEYS) {
                let hint = did_you_mean(near);
                self.problem(entry.key_span, "a runtime environment has no such key, so Ray ignores it", hint, report);
            }
        }
    }
}

const RUNTIME_ENV_KEYS: [&str; 14] = [
    "conda",
    "config",
    "container",
    "env_vars",
    "excludes",
    "image_uri",
    "java_jars",
    "pip",
    "preload_modules",
    "py_executable",
    "py_modules",
    "uv",
    "worker_process_setup_hook",
    "working_dir",
];

/// The entry of `key`, unless it is null.
pub fn given<'n>(mapping: &'n yaml::Node, key: &str) -> Option<&'n yaml::Entry> {
    mapping.entry(key).filter(|entry| !matches!(entry.value.data, Data::Null))
}

fn shape(node: &yaml::Node) -> &'static str {
    match node.data {
        Data::Null => "empty",
        Data::Bool(_) => "a boolean",
        Data::Number(_) => "a number",
        Data::String(_) => "a string",
        Data::List(_) => "a list",
        Data::Map(_) => "a mapping",
    }
}
