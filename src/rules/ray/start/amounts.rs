//! The resources that `ray start` is given for its node.

use serde_json::Value;

use super::{Start, WORKER};
use crate::model::values::python::{self, Json};
use crate::rules::prelude::*;
use crate::workload::ray_resources::FLAGGED;
use crate::workload::ray_start::Source;

pub const VISIBLE_GPUS: &str = "CUDA_VISIBLE_DEVICES";
const MAX_AMOUNT: f64 = 1e14;

rule! {
    /// A Ray node is given an amount or a resource that Ray refuses.
    ///
    /// Amounts are whole numbers from 0 to 1e14. `CPU`, `GPU`, `memory` and `object_store_memory` cannot be custom
    /// resources, and `node:__internal_head__` is Ray's own.
    Deny "ray/node-resources",
    checks: [Start => amounts],
    example: WORKER.bad("resources: {disk: 1500m}").good("resources: {disk: \"2\"}").finds(".resources[disk]"),
}

fn amounts(start: &Start, report: &mut Report) {
    // `RAY_OVERRIDE_RESOURCES` replaces the amounts before Ray checks them.
    let is_certain = start.node.variable("RAY_OVERRIDE_RESOURCES").is_none();
    for (_, flag) in FLAGGED {
        if let Some(setting) = start.get(flag)
            && let Some(flaw) = setting.int().and_then(|amount| flaw(amount as f64))
        {
            let problem = format_args!("the amount for --{flag} is {flaw}");
            start.exits(is_certain, setting.source, problem, "use a whole number from 0 to 1e14", report);
        }
    }
    let Some(setting) = start.get("resources") else { return };
    let Some(Json::Value(Value::Object(custom))) = setting.text().map(python::json) else { return };
    let entries: std::collections::BTreeMap<_, _> = start.node.group.resources.iter().collect();
    for (name, amount) in &custom {
        let entry = entries.get(name.as_str()).map(|entry| Opaque::view(entry.node()));
        let source = Source { field: entry.unwrap_or(setting.source.field), ..setting.source };
        let flag =
            FLAGGED.into_iter().chain([("object_store_memory", "object-store-memory")]).find(|(own, _)| own == name);
        let flaw = match amount {
            Value::Bool(_) => None,
            amount => amount.as_f64().map_or(Some("not a number"), flaw),
        };
        if let Some((_, flag)) = flag {
            let hint = format_args!("set {flag} in rayStartParams instead");
            start.exits(true, source, format_args!("{name} cannot be a custom resource"), hint, report);
        } else if name == "node:__internal_head__" {
            start.exits(
                true,
                source,
                format_args!("the resource name {name} is reserved for Ray"),
                "rename it",
                report,
            );
        } else if let Some(flaw) = flaw {
            let problem = format_args!("the amount of {} is {flaw}", quoted(name));
            start.exits(is_certain, source, problem, "use a whole number from 0 to 1e14", report);
        }
    }
}

fn flaw(amount: f64) -> Option<&'static str> {
    if amount < 0.0 {
        Some("negative")
    } else if amount.fract() != 0.0 {
        Some("not a whole number")
    } else if amount > MAX_AMOUNT {
        Some("above 1e14")
    } else {
        None
    }
}

rule! {
    /// Ray is configured with more GPUs than `CUDA_VISIBLE_DEVICES` lists.
    ///
    /// `ray start` compares the two, and exits. Kubernetes shows a container only its own GPUs, so the variable is seldom
    /// needed.
    Warn "ray/gpus-not-visible",
    checks: [Start => visible_gpus],
    example: Example::at(example::WORKER_CONTAINER)
        .given("spec: {rayVersion: 2.56.0}")
        .bad("resources: {limits: {nvidia.com/gpu: 2}}\nenv: [{name: CUDA_VISIBLE_DEVICES, value: \"0\"}]")
        .good("resources: {limits: {nvidia.com/gpu: 2}}")
        .finds(".env[0]"),
}

fn visible_gpus(start: &Start, report: &mut Report) {
    let Some(variable) = start.node.variable(VISIBLE_GPUS).filter(|variable| !variable.value_from().is_set()) else {
        return;
    };
    let listed = match variable.value().as_str() {
        "" | "NoDevFiles" => 0,
        list if list.contains('$') => return,
        list => list.split(',').count() as i64,
    };
    let has_other_vendor = start
        .node
        .ray
        .resources()
        .limits()
        .iter()
        .any(|(name, _)| name.contains("amd.com") || name.contains("intel.com"));
    if start.get("num-gpus").and_then(|gpus| gpus.int()).is_some_and(|gpus| gpus > listed) && !has_other_vendor {
        let message = format_args!("{VISIBLE_GPUS} lists fewer GPUs than Ray's num-gpus, so ray start exits");
        report.problem(variable, message, "remove the variable, or list every GPU of the container in it");
    }
}
