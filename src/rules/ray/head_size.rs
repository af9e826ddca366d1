//! Containers that are too small for Ray's own processes. docs/measurements.md has what those take.

use super::start::Start;
use super::subjects::RayNode;
use crate::model::values::quantity::MEBIBYTE;
use crate::rules::prelude::*;
use crate::workload::ray::StartCommand;
use crate::workload::ray_start::Line;

const LEAST_HEAD_MEMORY: i64 = 2048 * MEBIBYTE;
/// Ray gives the object store 30% of the memory that is free, and refuses a store below 75Mi.
const LEAST_NODE_MEMORY: i64 = 250 * MEBIBYTE;

rule! {
    /// A Ray container's limits are too low for Ray's own processes.
    ///
    /// Below 250Mi `ray start` exits, since 30% of it is less than the smallest object store. A head also runs the GCS and
    /// the dashboard's processes: below 2Gi little is left for jobs and the object store, and below 1 CPU the dashboard can
    /// time out while it starts.
    Warn "ray/container-too-small",
    checks: [RayNode => too_small, Start => in_own_line],
    example: Example::at(example::HEAD_CONTAINER)
        .bad("resources: {limits: {cpu: 1, memory: 1Gi}}")
        .good("resources: {limits: {cpu: 1, memory: 4Gi}}")
        .finds(".resources.limits[memory]"),
}

/// Whether the memory limit is below `least`. A limit under 1Mi does not count: the Pod rules report it as a missing
/// unit.
fn has_memory_below(node: &RayNode, least: i64) -> bool {
    node.limit("memory").is_some_and(|limit| limit >= MEBIBYTE.into() && limit < least.into())
}

fn no_object_store(node: &RayNode, report: &mut Report) {
    let limit = node.ray.resources().limits().at("memory");
    let message = format_args!("{limit} leaves no room for Ray's smallest object store, so ray start exits");
    report.problem(
        limit,
        message,
        if node.group.is_head { "raise the limit to 4Gi or more" } else { "raise the limit to 1Gi or more" },
    );
}

/// Checks the memory of a worker that has its own `ray start`. [`too_small`] reports a head of this size whatever its
/// command.
fn in_own_line(&Start { node, ref line, .. }: &Start, report: &mut Report) {
    if line.launch.line == Line::Own
        && !node.group.is_head
        && has_memory_below(node, LEAST_NODE_MEMORY)
        && line.lacks("object-store-memory")
    {
        no_object_store(node, report);
    }
}

fn too_small(node: &RayNode, report: &mut Report) {
    let limits = node.ray.resources().limits();
    let params = node.group.params;
    if has_memory_below(node, LEAST_NODE_MEMORY)
        && params.get("object-store-memory").is_none()
        && node.start_command() != StartCommand::Custom
    {
        no_object_store(node, report);
    } else if node.group.is_head && has_memory_below(node, LEAST_HEAD_MEMORY) {
        let limit = limits.at("memory");
        let message = format_args!("an idle head uses about 1Gi, so with a limit of {limit} it may be OOMKilled");
        report.problem(limit, message, "raise the limit to 4Gi or more");
    }
    if node.group.is_head
        && node.limit("cpu").is_some_and(|limit| limit < 1.into())
        && params.at("include-dashboard") != "false"
    {
        let message =
            format_args!("with a CPU limit of {}, the dashboard may time out while it starts", limits.at("cpu"));
        report.problem(limits.at("cpu"), message, "raise the limit to 1 or more");
    }
}
