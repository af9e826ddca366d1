//! What Ray is told that a node has, against what its container is given.

use super::start::Start;
use super::subjects::RayNode;
use crate::rules::prelude::*;
use crate::workload::devices::may_give_gpus;
use crate::workload::ray::mount_at;
use crate::workload::ray_start::Source;

const WORKER: Example = Example::at(example::WORKER);
const SMALLEST_OBJECT_STORE: i64 = 75 << 20;

impl<'a> RayNode<'a> {
    /// An entry of the group's `resources`, if it is a quantity.
    fn stated(&self, resource: &str) -> Option<(Opaque<'a>, Quantity)> {
        let field = self.group.resource(resource)?;
        Some((Opaque::view(field.node()), field.as_str().parse().ok()?))
    }

    /// The size of `/dev/shm`, if it is an `emptyDir` in memory that has one.
    fn shared_memory(&self) -> Option<Quantity> {
        let mount = mount_at(self.ray.volume_mounts(), "/dev/shm");
        let name = mount.map_or("shared-mem", |mount| mount.name().as_str());
        let size = match self.group.pod.volumes().iter().find(|volume| volume.name() == name) {
            Some(volume) if volume.empty_dir().medium() == "Memory" => volume.empty_dir().size_limit().get(),
            // KubeRay adds the volume, and sizes it by the container's memory.
            None if mount.is_none() => self.limit("memory").or(self.ray.resources().requests().at("memory").get()),
            _ => None,
        };
        size.filter(|size| size.is_positive())
    }

    /// How many GPUs the container is given. `None` if it may get them in a way that cannot be counted.
    fn gpus(&self) -> Option<Quantity> {
        let resources = self.ray.resources();
        let sees_all = self.ray.security_context().privileged().is_true()
            || self.ray.env().iter().any(|variable| variable.name().as_str().ends_with("_VISIBLE_DEVICES"));
        if sees_all || !resources.claims().is_empty() {
            return None;
        }
        let count = |amounts: Map<'a, Amount<'a>>| {
            let gpus = amounts.iter().filter(|(name, _)| may_give_gpus(name));
            gpus.map(|(_, amount)| amount.get()).sum::<Option<Quantity>>()
        };
        Some(count(resources.limits())?.max(count(resources.requests())?))
    }
}

/// A flag that the user wrote as a parameter or in a command, and not in the group's `resources`.
fn param<'a>(start: &Start<'a>, flag: &str) -> Option<(Opaque<'a>, Quantity)> {
    let is_stated = |field: &Opaque| field.node().parent().is_some_and(|parent| parent.key() == "resources");
    start.number(flag).filter(|(field, _)| !is_stated(field)).map(|(field, number)| (field, number.into()))
}

rule! {
    /// An entry of a group's `resources` is not a valid quantity, or its memory is in thousandths of a byte.
    ///
    /// KubeRay drops what it cannot read, so Ray never learns of that resource. `512m` of memory reads as one byte.
    Warn "ray/group-resource-quantity",
    checks: [RayNode => quantities],
    example: WORKER.bad("resources: {memory: 8GB}").good("resources: {memory: 8Gi}").finds(".resources[memory]"),
    since: Behaviour::GroupResources,
}

fn quantities(node: &RayNode, report: &mut Report) {
    if let Some(field) = node.group.resource("memory")
        && let Ok(amount) = field.as_str().parse::<Quantity>()
        && let Some(number) = field.as_str().strip_suffix('m')
        && amount.is_positive()
        && amount < (1 << 20).into()
    {
        let message = format_args!("{field} means thousandths of a byte, so Ray sees a node with no memory");
        report.problem(field, message, write_value(Safety::Unsafe, &format!("{number}Mi")));
    }
    let also = if node.cluster.autoscaling { " and the autoscaler may exit" } else { "" };
    for (_, amount) in node.group.resources.iter() {
        if amount.as_str().parse::<Quantity>().is_err() {
            let message = format_args!("{amount} is not a valid quantity, so KubeRay drops this resource{also}");
            report.problem(amount, message, "write a number, with a suffix such as Gi if it needs one");
        }
    }
}

rule! {
    /// `object-store-memory` does not fit the container, or is below Ray's minimum of 75Mi.
    ///
    /// The object store lives in `/dev/shm` and counts towards the memory limit. Ray exits if it is larger than the
    /// limit. If it is larger only than `/dev/shm`, Ray exits above 10 GB, and otherwise keeps it on disk.
    /// Only a size below the minimum is denied.
    Deny "ray/object-store-memory",
    checks: [Start => object_store],
    example: WORKER
        .bad("rayStartParams: {object-store-memory: \"2048\"}")
        .good("rayStartParams: {object-store-memory: \"2000000000\"}").finds(".rayStartParams[object-store-memory]"),
}

fn object_store(start: &Start, report: &mut Report) {
    let Some((field, size)) = param(start, "object-store-memory") else { return };
    let node = start.node;
    let shown = size.in_bytes();
    if size < SMALLEST_OBJECT_STORE.into() {
        let is_certain = node.variable("RAY_OVERRIDE_RESOURCES").is_none();
        let source = Source { field, is_written: true };
        let hint = format_args!("use {SMALLEST_OBJECT_STORE} or more");
        start.exits(is_certain, source, "the size is in bytes and is below Ray's minimum of 75Mi", hint, report);
    } else if !start.line.lacks("plasma-directory") {
        // The store is then a file, of any size.
    } else if let Some(limit) = node.limit("memory").filter(|limit| size > *limit) {
        let message = format_args!(
            "an object store of {shown} exceeds the memory limit of {}, so ray start exits",
            limit.in_bytes()
        );
        report.warning(field, message, "raise the limit, or remove the parameter so that Ray uses 30% of the limit");
    } else if let Some(room) = node.shared_memory().filter(|room| size > *room) {
        let message = format_args!(
            "an object store of {shown} exceeds the {} of /dev/shm, so ray start exits or keeps it on slow disk",
            room.in_bytes()
        );
        report.warning(
            field,
            message,
            "lower it, or enlarge /dev/shm through a memory limit or its volume's sizeLimit",
        );
    }
}

rule! {
    /// Ray is configured with more memory than its container may use.
    ///
    /// It then admits tasks until the container is killed.
    Warn "ray/memory-above-limit",
    checks: [
        Start => |start, report| memory(start.node, param(start, "memory"), report),
        RayNode => |node, report| memory(node, node.stated("memory"), report),
    ],
    example: WORKER.bad("resources: {memory: 16Gi}").good("resources: {memory: 8Gi}").finds(".resources[memory]"),
}

fn memory(node: &RayNode, configured: Option<(Opaque, Quantity)>, report: &mut Report) {
    if let Some((field, configured)) = configured
        && let Some(limit) = node.limit("memory").filter(|limit| configured > *limit)
    {
        let configured = configured.in_bytes();
        let limit = limit.in_bytes();
        let message = format_args!(
            "Ray schedules for {configured} of memory but the container's limit is {limit}, so it may be OOMKilled"
        );
        report.problem(field, message, "raise the limit, or remove this setting so that Ray uses the limit");
    }
}

rule! {
    /// Ray is configured with more CPUs than its container may use.
    ///
    /// The tasks that it admits are then throttled. That can be meant, for tasks that mostly wait.
    Warn "ray/cpus-above-limit",
    checks: [
        Start => |start, report| cpus(start.node, param(start, "num-cpus"), report),
        RayNode => |node, report| cpus(node, node.stated("CPU"), report),
    ],
    example: WORKER.bad("rayStartParams: {num-cpus: \"16\"}").good("rayStartParams: {num-cpus: \"2\"}")
        .finds(".rayStartParams[num-cpus]"),
}

fn cpus(node: &RayNode, configured: Option<(Opaque, Quantity)>, report: &mut Report) {
    if let Some((field, configured)) = configured
        && let Some(limit) = node.limit("cpu").filter(|limit| configured.units() > limit.units())
    {
        let message = format_args!(
            "Ray schedules for {configured} CPUs but the container's limit is {limit}, so its tasks are throttled"
        );
        report.problem(field, message, "raise the limit, or remove this setting so that Ray uses the limit");
    }
}

rule! {
    /// Ray is configured with more GPUs than its container is given.
    ///
    /// It then assigns devices that are not there. MIG slices and every vendor's GPUs count. Nothing is said of a
    /// container that is privileged, has a device claim, or chooses its devices by a variable.
    Warn "ray/gpus-above-limit",
    checks: [
        Start => |start, report| gpus(start.node, param(start, "num-gpus"), report),
        RayNode => |node, report| gpus(node, node.stated("GPU"), report),
    ],
    example: WORKER.bad("rayStartParams: {num-gpus: \"4\"}").good("rayStartParams: {num-gpus: \"0\"}")
        .finds(".rayStartParams[num-gpus]"),
}

fn gpus(node: &RayNode, configured: Option<(Opaque, Quantity)>, report: &mut Report) {
    if let Some((field, configured)) = configured.filter(|(_, configured)| configured.is_positive())
        && let Some(given) = node.gpus().filter(|given| configured > *given)
    {
        let message = format_args!(
            "Ray's GPU count is {configured} but the container gets {given}, so tasks are given GPUs that do not exist"
        );
        report.problem(
            field,
            message,
            "add the GPUs to the container's limits, or remove this setting so that Ray uses the limit",
        );
    }
}
