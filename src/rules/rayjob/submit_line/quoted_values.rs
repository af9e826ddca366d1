//! The runtime env and the metadata, which KubeRay pastes into the submitter's line as JSON in double quotes.

use super::Submitter;
use crate::rules::prelude::*;
use crate::rules::ray::yaml_text::YamlText;
use crate::rules::rayjob::SPEC;
use crate::shell::{self, UNKNOWN, Unknown, Unreadable};

const HINT: &str =
    "it cannot be escaped: use HTTPMode or the containers' env, or fill it in before applying if it is a placeholder";

rule! {
    /// The submitter's bash changes a value in `runtimeEnvYAML` or `metadata`.
    ///
    /// Both pass through double quotes, so `pa$sword` arrives as `pa`, and `${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}` as nothing.
    /// One in the submitter's own `env` is taken as meant. `HTTPMode` passes both on unchanged.
    Warn "rayjob/shell-expansion",
    checks: [Submitter => expansion],
    example: SPEC.bad("metadata: {budget: $5}").good("metadata: {budget: USD 5}").finds(".metadata[budget]"),
}

fn expansion(submitter: &Submitter, report: &mut Report) {
    let spec = submitter.job.spec;
    for (key, value) in spec.metadata().iter() {
        for problem in [key, value.as_str()].into_iter().filter_map(|text| change_to(text, submitter)) {
            report.problem(value, problem, HINT);
        }
    }
    let field = spec.runtime_env_yaml();
    if !field.as_str().contains(['$', '`']) {
        return;
    }
    let text = YamlText::parse(field);
    let mut pending = Vec::from_iter(text.root());
    while let Some(setting) = pending.pop() {
        pending.extend(setting.items().chain(setting.entries()));
        if let Some(problem) = change_to(setting.as_str().unwrap_or_default(), submitter) {
            text.report(true, setting, format_args!("does not reach Ray as written: {problem}"), HINT, report);
        }
    }
}

/// What the kubelet or bash does to `text`, if anything.
fn change_to(text: &str, submitter: &Submitter) -> Option<&'static str> {
    if !text.contains(['$', '`']) {
        return None;
    }
    let escaped = submitter.expand(text).replace(UNKNOWN, "").replace('\\', "\\\\").replace('"', "\\\"");
    let script = format!("ray \"{escaped}\"");
    match shell::read(&script, &|name| submitter.has_variable(name).then_some("")) {
        Ok(commands) => match commands.iter().flat_map(|command| &command.words).find_map(|word| word.unknown) {
            Some(Unknown::Output) => {
                Some("the submitter's bash runs part of this as a command, and Ray gets its output")
            }
            Some(_) => {
                Some("the submitter's bash expands the $ here as one of its own variables, so the value changes")
            }
            None if text.contains("$$") => Some("the kubelet turns the $$ here into $, so the value changes"),
            None => None,
        },
        Err(Unreadable::Unclosed(_)) => {
            Some("the submitter's bash reads the ` or $ here as an unclosed expression, so the job is not submitted")
        }
        Err(_) => None,
    }
}
