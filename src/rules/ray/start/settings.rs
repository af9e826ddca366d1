//! What `ray start` asks of single settings, beyond their types.

use serde_json::{Map, Value};

use super::{HEAD, Start, WORKER, quoting};
use crate::model::values::python::{self, Json};
use crate::rules::prelude::*;
use crate::workload::ray_release::Feature;
use crate::workload::ray_start::{Line, Source};

const CRASHES_ON_NO_REDIRECT: &str = "node crashes on no-redirect-output";
const IGNORES_TEMP_DIR: &str = "node ignores a worker's temp-dir";
const READS_PAIRS: &str = "node reads labels as pairs";
const COUNTS_ZERO: &str = "node counts a reservation of 0";
const LEAST_RESERVED_MEMORY: i64 = 500 << 20;

/// Runs the checks of `ray/start-param-value` that go beyond the type of a value.
pub fn check(start: &Start, report: &mut Report) {
    let release = start.line.release;
    if let Some(setting) = start.get("no-redirect-output")
        && release.has(CRASHES_ON_NO_REDIRECT)
    {
        let problem = format_args!("--no-redirect-output is broken in {release}");
        let hint = "set the variable RAY_LOG_TO_STDERR to \"1\" instead";
        start.exits(release.is_sure_of(CRASHES_ON_NO_REDIRECT), setting.source, problem, hint, report);
    }
    if let Some(setting) = start.get("temp-dir")
        && let Some(path) = setting.text().filter(|path| !path.starts_with('/'))
        && (start.is_head() || path.is_empty() || !release.has(IGNORES_TEMP_DIR))
    {
        let is_certain = start.is_head() || release.is_sure_of(IGNORES_TEMP_DIR);
        let hint = "start it with /; bash does not expand ~ there";
        start.exits(is_certain, setting.source, "--temp-dir is not an absolute path", hint, report);
    }
    if start.line.lacks("head") {
        address(start, report);
    }
    labels(start, report);
}

fn address(start: &Start, report: &mut Report) {
    let Some(setting) = start.get("address") else {
        let source = Source { field: start.line.launch.field, is_written: true };
        let hint = if start.node.group.is_head { "add --head" } else { "add --address=$RAY_ADDRESS" };
        if start.line.launch.line == Line::Own {
            start.exits(true, source, "there is neither --head nor --address", hint, report);
        }
        return;
    };
    let has_port = |address: &str| address.rsplit_once(':').is_some_and(|(_, port)| python::int(port).is_some());
    let hint = match start.line.launch.line {
        Line::Own => "write --address=$RAY_ADDRESS",
        _ => "write host:port, or remove the parameter so that KubeRay fills in the head's address",
    };
    if setting.text().is_some_and(|address| address.contains("://")) {
        start.exits(false, setting.source, "--address is a URL but must be the host and port of the GCS", hint, report);
    } else if setting.text().is_some_and(|address| address != "auto" && !has_port(address)) {
        start.exits(start.line.release.is_certain(), setting.source, "--address has no port", hint, report);
    }
}

/// Checks `--labels` as a whole. `ray/group-labels` checks the syntax of each label.
fn labels(start: &Start, report: &mut Report) {
    let Some(setting) = start.get("labels") else { return };
    let Some(text) = setting.text().filter(|text| !text.is_empty() && !text.starts_with('{')) else { return };
    let release = start.line.release;
    if let Some(feature) = Feature::named(READS_PAIRS)
        && !release.has(READS_PAIRS)
    {
        let problem = format_args!("labels written as key=value need {feature} but this is {release}");
        start.exits(release.is_certain(), setting.source, problem, "remove the labels, or use a newer Ray", report);
    } else if start.node.group.labels.is_empty() && text.split(',').any(|pair| pair.matches('=').count() != 1) {
        start.exits(
            true,
            setting.source,
            "--labels is not a list of key=value pairs",
            "write key=value,key=value",
            report,
        );
    }
}

rule! {
    /// The settings for resource isolation do not go together.
    ///
    /// `system-reserved-cpu`, `system-reserved-memory` and `cgroup-path` need `enable-resource-isolation`. Ray then
    /// reserves at least 1 CPU and 500Mi for itself, and the container must have more than that.
    Deny "ray/resource-isolation",
    checks: [Start => isolation],
    example: WORKER
        .bad("rayStartParams: {system-reserved-cpu: \"1\"}")
        .good("rayStartParams: {system-reserved-cpu: \"1\", enable-resource-isolation: \"true\"}")
        .finds(".rayStartParams[system-reserved-cpu]"),
}

fn isolation(start: &Start, report: &mut Report) {
    let release = start.line.release;
    let switch = start.get("enable-resource-isolation");
    let limit = |resource| start.node.limit(resource).map(|limit| limit.millis() as f64 / 1000.0);
    let reservations = [
        ("system-reserved-cpu", 1.0, "1", limit("cpu")),
        ("system-reserved-memory", LEAST_RESERVED_MEMORY as f64, "524288000", limit("memory")),
        ("cgroup-path", 0.0, "", None),
    ];
    for (flag, least, shown, limit) in reservations {
        let Some(setting) = start.get(flag) else {
            if let Some(switch) = switch
                && limit.is_some_and(|limit| limit <= least)
            {
                let problem = format_args!("the container's limit is not above Ray's minimum --{flag} of {shown}");
                start.exits(false, switch.source, problem, "raise the limit", report);
            }
            continue;
        };
        let amount = if least > 0.0 { setting.text().and_then(python::float) } else { None };
        if setting.text() == Some("") || (amount == Some(0.0) && !release.has(COUNTS_ZERO)) {
            continue;
        }
        if switch.is_none() && start.line.is_complete && (amount.is_some() || least == 0.0) {
            let problem = format_args!("--{flag} is set without --enable-resource-isolation");
            start.exits(
                release.is_certain() && setting.text().is_some(),
                setting.source,
                problem,
                "add enable-resource-isolation, or remove this flag",
                report,
            );
        } else if amount.is_some_and(|amount| amount < least) {
            // A variable can lower the minimum.
            let problem = format_args!("--{flag} is below Ray's minimum");
            start.exits(false, setting.source, problem, format_args!("use {shown} or more"), report);
        } else if amount.zip(limit).is_some_and(|(amount, limit)| amount >= limit) {
            let problem = format_args!("--{flag} takes all of the container's limit");
            start.exits(false, setting.source, problem, "lower it, or raise the limit", report);
        }
    }
}

rule! {
    /// Ray cannot read the head's `system-config`.
    ///
    /// It is a JSON object, which needs quotes for bash. Its keys are settings of this release, numbers and booleans are
    /// not in quotes, and `object_spilling_config` is a string that holds JSON of its own.
    Deny "ray/system-config",
    checks: [Start => system_config],
    example: HEAD
        .bad(r#"rayStartParams: {system-config: '{"max_io_workers":4}'}"#)
        .good(r#"rayStartParams: {system-config: "'{\"max_io_workers\":4}'"}"#)
        .finds(".rayStartParams[system-config]"),
}

fn system_config(start: &Start, report: &mut Report) {
    quoting::json(start, "system-config", report);
    let Some(setting) = start.get("system-config") else { return };
    match setting.text().map(python::json) {
        Some(Json::Value(Value::Object(config))) if start.is_head() => settings(start, &config, setting.source, report),
        Some(Json::Value(Value::Object(_) | Value::Null)) => {}
        Some(Json::Value(_)) => start.exits(
            false,
            setting.source,
            "--system-config is not a JSON object",
            "write the settings as one JSON object",
            report,
        ),
        _ => {}
    }
}

/// Checks the entries of `--system-config`. Ray's wheels name the settings but not their types, so every finding only
/// warns.
fn settings(start: &Start, config: &Map<String, Value>, source: Source, report: &mut Report) {
    let release = start.line.release;
    for (key, value) in config.iter().filter(|(key, _)| key.starts_with(char::is_lowercase)).take(100) {
        let name = quoted(key);
        if !release.has(&format!("setting {key}")) {
            let known = Feature::under("setting ").filter(|(_, feature)| feature.kind_in(release).is_some());
            let near = closest(key, known.map(|(name, _)| name));
            let hint =
                suggest(near, "remove it").unsafe_fix(near.and_then(|near| Edit::substitute(source.field, key, near)));
            start.exits(false, source, format_args!("{release} has no setting {name}"), hint, report);
        } else if key == "object_spilling_config" {
            let inner = value.as_str().map(python::json);
            let is_sound = |inner: &Value| {
                inner["params"].is_object() && matches!(inner["type"].as_str(), Some("filesystem" | "smart_open"))
            };
            if value != "" && !matches!(&inner, Some(Json::Value(inner)) if is_sound(inner)) {
                let problem = format_args!("{name} is not a JSON string with a known type and params");
                start.exits(false, source, problem, "use the parameter object-spilling-directory instead", report);
            }
        } else if let Some(flaw) = mistyped(value) {
            start.exits(false, source, format_args!("{name} is {flaw}"), "write a bare number, true or false", report);
        }
    }
}

fn mistyped(value: &Value) -> Option<&'static str> {
    match value {
        Value::String(text)
            if text.parse::<Quantity>().is_ok() || matches!(&*text.to_lowercase(), "true" | "false") =>
        {
            Some("a string")
        }
        Value::Null => Some("null"),
        Value::Object(_) => Some("an object"),
        _ => None,
    }
}
