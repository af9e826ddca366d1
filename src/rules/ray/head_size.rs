//! Containers that are too small for Ray's own processes. docs/measurements.md has what those take.

use super::subjects::RayNode;
use crate::model::values::quantity::MEBIBYTE;
use crate::rules::prelude::*;
use crate::workload::ray::StartCommand;

const LEAST_HEAD_MEMORY: i64 = 2048 * MEBIBYTE;
/// Ray gives the object store 30% of the memory that is free, and refuses a store below 75Mi.
const LEAST_NODE_MEMORY: i64 = 250 * MEBIBYTE;

rule! {
    /// A Ray container's limits are too low for Ray's own processes.
    ///
    /// Below 250Mi `ray start` exits, since 30% of it is less than the smallest object store. A head also runs the GCS and
    /// the dashboard's processes: below 2Gi it is killed for memory at the first load, and below 1 CPU the dashboard can
    /// time out while it starts.
    Warn "ray/container-too-small",
    checks: [RayNode => too_small],
    example: Example::at(example::HEAD_CONTAINER)
        .bad("resources: {limits: {cpu: 1, memory: 1Gi}}")
        .good("resources: {limits: {cpu: 1, memory: 4Gi}}")
        .finds(".resources.limits[memory]"),
}

fn too_small(node: &RayNode, report: &mut Report) {
    let (limits, params) = (node.ray.resources().limits(), node.group.params);
    // Less than a mebibyte is a missing unit, which the Pod rules report.
    let memory = node.limit("memory").filter(|limit| *limit >= MEBIBYTE.into());
    let is_below = |least: i64| memory.is_some_and(|limit| limit < least.into());
    if is_below(LEAST_NODE_MEMORY)
        && params.get("object-store-memory").is_none()
        && node.start_command() != StartCommand::Custom
    {
        let message =
            format_args!("{} leaves no room for Ray's smallest object store, so ray start exits", limits.at("memory"));
        report.problem(
            limits.at("memory"),
            message,
            if node.group.is_head { "give the head 4Gi or more" } else { "give it 1Gi or more" },
        );
    } else if node.group.is_head && is_below(LEAST_HEAD_MEMORY) {
        let message = format_args!(
            "Ray's own processes take most of {} or more, so the head may be killed for memory",
            limits.at("memory")
        );
        report.problem(limits.at("memory"), message, "give the head 4Gi or more");
    }
    if node.group.is_head
        && node.limit("cpu").is_some_and(|limit| limit < 1.into())
        && params.at("include-dashboard") != "false"
    {
        let message =
            format_args!("with a CPU limit of {}, the dashboard may time out while it starts", limits.at("cpu"));
        report.problem(limits.at("cpu"), message, "give the head 1 CPU or more");
    }
}
