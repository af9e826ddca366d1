//! `rayStartParams` are pasted unquoted into a line of bash, as `--key=value`.

use super::{Start, WORKER};
use crate::model::values::python::{self, Json};
use crate::rules::checks::shell_error;
use crate::rules::prelude::*;
use crate::shell::{Unknown, Unreadable};
use crate::workload::ray_start::{Damage, Given, Line, Setting, Source};

const QUOTE_IT: &str = "put quotes for bash inside those for YAML, as in \"'a b'\"";
const USE_EVAL: &str = "run KubeRay's line as eval \"$KUBERAY_GEN_RAY_START_CMD\"";

rule! {
    /// A parameter would not reach `ray start` as one flag.
    ///
    /// KubeRay adds the two hyphens itself, and adds no quotes, so a space, a bracket, a quote or an operator in a value
    /// is bash's to read. What only cuts the line short is a warning.
    Deny "ray/start-param-syntax",
    checks: [Start => syntax],
    example: WORKER
        .bad("rayStartParams: {--num-cpus: \"2\"}")
        .good("rayStartParams: {num-cpus: \"2\"}")
        .finds(".rayStartParams[--num-cpus]"),
}

fn syntax(start: &Start, report: &mut Report) {
    // `ray/group-labels` reports a label that would break the bash line.
    let is_label = |source: &Source| source.field.node().key() == "labels" && !start.node.group.labels.is_empty();
    match start.line.damage.filter(|(source, _)| !is_label(source)) {
        Some((source, Damage::Syntax(error))) => {
            let is_certain = start.line.launch.is_decisive() && start.node.pod.count.most > 0;
            let message =
                format_args!("this has {}, so bash refuses the line and Ray never starts", shell_error(error));
            report.problem_if(is_certain, source.field, message, quoting_hint(start, source));
        }
        Some((source, Damage::Cut)) => {
            let message =
                "an operator, a line break, a comment or a quote here ends ray start's line early, so flags are lost";
            report.warning(source.field, message, format_args!("remove it, or {QUOTE_IT}"));
        }
        Some((source, Damage::Redirection)) => {
            report.warning(
                source.field,
                "bash reads the < or > here as a redirection, so the value is cut short",
                QUOTE_IT,
            );
        }
        None => {}
    }
    for setting in start.line.settings.iter().filter(|setting| setting.flag.starts_with('-')) {
        let key = setting.source.field.node().key().trim_start_matches('-');
        let hint = if !key.is_empty() && setting.flag.ends_with(key) {
            format!("write {}", quoted(key)).unsafe_fix(Edit::rename(key))
        } else {
            "write two".no_fix()
        };
        start.exits(true, setting.source, "the key starts with a hyphen and KubeRay adds two more", hint, report);
    }
    if start.line.strays.is_empty() {
        return;
    }
    // Broken JSON is skipped here, because another rule reports it.
    let broken = ["resources", "system-config"].map(|flag| {
        start.get(flag).filter(|setting| is_broken_json(setting)).map(|setting| setting.source.field.node().extent())
    });
    let is_json = |source: &Source| broken.contains(&Some(source.field.node().extent()));
    for source in start.line.strays.iter().filter(|source| !is_json(source) && !is_label(source)) {
        let problem = "bash splits this into several arguments and one of them is not part of any flag";
        start.exits(true, *source, problem, quoting_hint(start, *source), report);
    }
}

fn quoting_hint(start: &Start, source: Source) -> String {
    let is_parameter = source.field.node().parent().is_some_and(|parent| parent.key() == "rayStartParams");
    let has_open_quote = matches!(start.line.damage, Some((_, Damage::Syntax(Unreadable::Unclosed("'")))));
    match start.line.launch.line {
        Line::Split if is_parameter => with_eval(QUOTE_IT, source),
        Line::Own => "put the value in quotes".to_owned(),
        _ if is_parameter && has_open_quote => "close it, or put a backslash before it".to_owned(),
        _ if is_parameter => QUOTE_IT.to_owned(),
        _ => "use only letters, digits and punctuation such as - _ . /".to_owned(),
    }
}

/// Returns the hint to use `eval`, without which bash ignores quotes in KubeRay's variable. If the value is not quoted
/// yet, the hint starts with `quoting`.
fn with_eval(quoting: &str, source: Source) -> String {
    let written = Text::view(source.field.node()).as_str().trim();
    let is_in = |quote: char| {
        let inside = written.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote));
        inside.is_some_and(|inside| !inside.replace("\\\"", "").contains(quote))
    };
    if is_in('\'') || is_in('"') { USE_EVAL.to_owned() } else { format!("{quoting}, and {USE_EVAL}") }
}

rule! {
    /// The `resources` parameter is no JSON object by the time that bash has read it.
    ///
    /// The value needs a layer of quotes for bash inside those for YAML. Single quotes are best: with escaped double
    /// quotes KubeRay cannot read the value, and tells Ray of none of the container's devices. Quotes inside a variable are
    /// not read at all, so a command of the user's own runs KubeRay's with `eval`.
    Deny "ray/start-param-resources",
    checks: [Start => |start, report| json(start, "resources", report)],
    example: WORKER
        .bad(r#"rayStartParams: {resources: '{"disk": 1}'}"#)
        .good(r#"rayStartParams: {resources: "'{\"disk\": 1}'"}"#)
        .finds(".rayStartParams[resources]"),
}

fn is_broken_json(setting: &Setting) -> bool {
    match &setting.value {
        Given::Text(text) => match python::json(text) {
            Json::Value(value) => !value.is_object() && setting.flag == "resources",
            Json::Invalid => true,
            Json::Unknown => false,
        },
        value => *value == Given::Unknown(Unknown::Braces),
    }
}

/// Reports the setting of `flag` if Ray cannot read it as JSON.
pub fn json(start: &Start, flag: &str, report: &mut Report) {
    let Some(setting) = start.get(flag).filter(|setting| is_broken_json(setting)) else { return };
    let bare = start.node.group.params.get(flag).map_or("", |written| written.as_str().trim());
    let bare = bare.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(bare);
    let was_json = matches!(python::json(&bare.replace("\\\"", "\"")), Json::Value(value) if value.is_object());
    let example = r#"write JSON in single quotes for bash, as in "'{\"name\": 1}'""#;
    let (problem, hint) = match start.line.launch.line {
        Line::Split => {
            ("bash ignores quotes inside a variable and splits this JSON", with_eval(example, setting.source))
        }
        Line::Own => (
            "after bash removes its quotes, this flag's value is not a JSON object",
            "put the JSON in single quotes".to_owned(),
        ),
        _ if was_json => ("bash strips the quotes from this JSON or splits it", example.to_owned()),
        _ => ("after bash removes its quotes, this is not a JSON object", example.to_owned()),
    };
    start.exits(true, setting.source, problem, hint, report);
}
