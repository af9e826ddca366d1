//! Whether Ray takes what a job asks for its entrypoint, on any cluster.

use serde_json::{Map, Value};

use super::{Job, Mode, SPEC};
use crate::model::document;
use crate::model::values::python::{self, Json};
use crate::rules::prelude::*;

const FAILS: &str = "so the submission fails";

rule! {
    /// `entrypointResources`, `entrypointNumCpus` or `entrypointNumGpus` holds what Ray refuses.
    ///
    /// `entrypointResources` is a JSON object of numbers, with no `CPU` or `GPU`. Except in `HTTPMode`, it is on one
    /// line. No amount is negative or below 0.0001, and more than one GPU is a whole number.
    Deny "rayjob/entrypoint-resources",
    checks: [Job => resources],
    example: SPEC
        .bad("entrypointResources: disk=1")
        .good(r#"entrypointResources: '{"disk": 0}'"#)
        .finds(".entrypointResources"),
}

fn resources(job: &Job, report: &mut Report) {
    if !job.is_submitted_from_spec() {
        return;
    }
    let is_http = job.mode == Some(Mode::Http);
    for (name, field) in [("CPU", job.spec.entrypoint_num_cpus()), ("GPU", job.spec.entrypoint_num_gpus())] {
        let amount = match field.node().value() {
            document::Value::Integer(amount) => *amount as f64,
            document::Value::Float(amount) => *amount,
            _ => continue,
        };
        // For the submitter, KubeRay writes only what is positive, and with six decimals.
        let reaches_ray = is_http || amount >= 5e-7;
        if reaches_ray && let Some(flaw) = flaw(name, amount) {
            report.problem(
                field,
                format_args!("the amount is {flaw}, {FAILS}"),
                "use a whole number of 0 or more, or a fraction from 0.0001 to 1",
            );
        }
    }

    let field = job.spec.entrypoint_resources();
    let Some(text) = field.non_empty().filter(|text| is_http || !text.contains(['$', '`'])) else { return };
    match python::json(text) {
        Json::Value(_) if !is_http && text.contains(['\n', '\t', '\r']) => {
            let message =
                format_args!("KubeRay turns the line break or tab here into a backslash and a letter, {FAILS}");
            report.problem(field, message, "write it on one line, with |- or quotes in place of |");
        }
        Json::Value(Value::Object(amounts)) if amounts.values().all(|amount| is_amount(amount, is_http)) => {
            custom(field, &amounts, report)
        }
        Json::Value(Value::Null) if is_http => {}
        Json::Unknown => {}
        _ => report.problem(
            field,
            format_args!("this is not a JSON object of numbers, {FAILS}"),
            r#"write it as '{"name": 1}'"#,
        ),
    }
}

/// Whether `value` is accepted as an amount. In HTTPMode Go reads null as 0; otherwise Python reads a boolean as a
/// number.
fn is_amount(value: &Value, is_http: bool) -> bool {
    value.is_number() || if is_http { value.is_null() } else { value.is_boolean() }
}

fn custom(field: Text, amounts: &Map<String, Value>, report: &mut Report) {
    for (name, amount) in amounts {
        let amount = amount.as_f64().unwrap_or_default();
        if let "CPU" | "GPU" = name.as_str() {
            let hint = if name == "CPU" { "use entrypointNumCpus" } else { "use entrypointNumGpus" };
            report.problem(field, format_args!("{name} is not allowed in entrypointResources, {FAILS}"), hint);
        } else if let Some(flaw) = flaw(name, amount) {
            let message = format_args!("the amount of {} is {flaw}, {FAILS}", quoted(name));
            report.problem(field, message, "use a whole number of 0 or more, or a fraction from 0.0001 to 1");
        } else if name == "TPU" && ![0.0, 1.0, 2.0, 4.0, 8.0].contains(&amount) {
            report.warning(
                field,
                format_args!("Ray hands out only 1, 2, 4 or 8 TPU chips, {FAILS}"),
                "ask for 1, 2, 4 or 8",
            );
        }
    }
}

fn flaw(name: &str, amount: f64) -> Option<&'static str> {
    let is_device = matches!(name, "GPU" | "neuron_cores");
    if amount < 0.0 {
        Some("negative")
    } else if amount > 0.0 && amount < 0.000_099 {
        Some("below Ray's smallest step of 0.0001")
    } else if is_device && amount > 1.0 && amount.fract() > 0.000_1 {
        Some("above 1 and not whole")
    } else {
        None
    }
}
