//! The `rayStartParams` that KubeRay itself refuses.

use super::subjects::AnyGroup;
use super::{refuse, refuse_since};
use crate::rules::prelude::*;

const WORKER: Example = Example::at(example::WORKER);

rule! {
    /// A group states its Ray resources both in `resources` and in `rayStartParams`.
    ///
    /// `num-cpus`, `num-gpus`, `memory` and `resources` each exclude the group's `resources`, even for another resource.
    Deny "ray/resources-conflict",
    checks: [AnyGroup => resources_conflict],
    example: WORKER
        .bad("resources: {CPU: \"2\"}\nrayStartParams: {num-gpus: \"0\"}")
        .good("resources: {CPU: \"2\", GPU: \"0\"}").finds(".rayStartParams[num-gpus]"),
    since: Behaviour::GroupResources,
}

fn resources_conflict(&AnyGroup { group, .. }: &AnyGroup, report: &mut Report) {
    if group.resources.is_empty() {
        return;
    }
    for (key, entry) in
        [("num-cpus", "CPU"), ("num-gpus", "GPU"), ("memory", "memory"), ("resources", "separate entries")]
    {
        if let Some(param) = group.param(key) {
            let problem = "this start parameter cannot be combined with the group's resources field";
            refuse(param, problem, format_args!("move it to the group's resources, as {entry}"), report);
        }
    }
}

rule! {
    /// `rayStartParams` has `labels`.
    ///
    /// KubeRay writes that flag from the group's `labels`.
    Deny "ray/start-param-labels",
    checks: [AnyGroup => labels],
    example: WORKER.bad("rayStartParams: {labels: zone=a}").good("labels: {zone: a}").finds(".rayStartParams[labels]"),
    denies_since: Behaviour::GroupLabels,
}

fn labels(&AnyGroup { group, .. }: &AnyGroup, report: &mut Report) {
    let Some(param) = group.params.get("labels") else { return };
    let hint = if report.target().has(Behaviour::GroupLabels) {
        "move them to the group's labels field"
    } else {
        "when you upgrade KubeRay, move them to the group's labels field"
    };
    refuse_since(Behaviour::GroupLabels, param, "labels are set in rayStartParams", hint, report);
}
