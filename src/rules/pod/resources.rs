//! Requests and limits, of a container or of a whole Pod.

use std::fmt::{self, Display};

use arrayvec::ArrayVec;

use super::subjects::VolumeSource;
use super::{NO_POD, repairable};
use crate::model::values::quantity::{InvalidQuantity, MEBIBYTE};
use crate::rules::checks::{well_formed, written};
use crate::rules::prelude::*;
use crate::workload::size::POD_LEVEL;

/// The number of requests and limits that can be sorted without allocating. It is enough for a real container.
const FEW: usize = 16;
const REWRITTEN: &str = "a Pod webhook rewrites it";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Container,
    Pod,
}

/// What one `resources` block says about one resource.
pub struct Resource<'a> {
    name: &'a str,
    class: Class,
    request: Option<Stated<'a>>,
    limit: Option<Stated<'a>>,
    /// The limit, or else the request: where to point when the name is wrong.
    field: Amount<'a>,
    level: Level,
    /// Whether the block has CPU or memory.
    beside_compute: bool,
    is_final: bool,
}

#[derive(Clone, Copy)]
struct Stated<'a> {
    field: Amount<'a>,
    /// The parsed amount, rounded to thousandths as the API server does before it validates.
    parsed: Result<Quantity, InvalidQuantity>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Cpu,
    Memory,
    Storage,
    HugePages,
    /// A name under `kubernetes.io` that has no validation rules of its own.
    Reserved,
    /// A device, or anything else that a node advertises under a domain.
    Extended,
    Invalid,
}

subject!(Resource);

pub fn check<'a>(
    limits: Map<'a, Amount<'a>>,
    requests: Option<Map<'a, Amount<'a>>>,
    level: Level,
    is_final: bool,
    report: &mut Report,
) {
    let sides = [(false, limits)].into_iter().chain(requests.map(|requests| (true, requests)));
    let stated = sides.flat_map(|(is_request, map)| map.iter().map(move |(name, amount)| (name, is_request, amount)));
    let stated = stated.filter(|(.., amount)| amount.is_set());
    let (mut few, mut many) = (ArrayVec::<_, FEW>::new(), Vec::new());
    let entries = if limits.len() + requests.map_or(0, |requests| requests.len()) <= FEW {
        stated.for_each(|entry| few.push(entry));
        &mut few[..]
    } else {
        many.extend(stated);
        &mut many[..]
    };
    // Sorting pairs each limit with its request, where searching would be quadratic. Lengths settle most comparisons.
    entries.sort_unstable_by_key(|(name, is_request, _)| (name.len(), *name, *is_request));
    let beside_compute = entries.iter().any(|(name, ..)| matches!(*name, "cpu" | "memory"));
    for pair in entries.chunk_by(|one, next| one.0 == next.0) {
        let (name, _, field) = pair[0];
        let side = |request| pair.iter().find(|entry| entry.1 == request).and_then(|entry| Stated::read(entry.2));
        let class = Class::of(name);
        let request = side(true);
        let limit = side(false);
        report.examine(&Resource { name, class, request, limit, field, level, beside_compute, is_final });
    }
}

impl Class {
    fn of(name: &str) -> Self {
        match name {
            "cpu" => Self::Cpu,
            "memory" => Self::Memory,
            "nvidia.com/gpu" => Self::Extended,
            "ephemeral-storage" => Self::Storage,
            _ if !Format::QualifiedName.accepts(name) => Self::Invalid,
            _ if name.starts_with("hugepages-") && !name.contains('/') => Self::HugePages,
            _ if name.contains("kubernetes.io/") => Self::Reserved,
            // A ResourceQuota must be able to name it as `requests.<name>`.
            _ if name.starts_with("requests.") => Self::Invalid,
            _ if name.find('/').is_some_and(|domain| "requests.".len() + domain <= 253) => Self::Extended,
            _ => Self::Invalid,
        }
    }
}

impl<'a> Stated<'a> {
    fn read(field: Amount<'a>) -> Option<Self> {
        Some(Self { field, parsed: field.parse()?.map(Quantity::rounded_to_millis) })
    }

    /// The amount, unless `pod/quantity` refuses it.
    fn valid(self) -> Option<Quantity> {
        self.parsed.ok().filter(|quantity| !quantity.is_negative())
    }
}

impl<'a> Resource<'a> {
    fn sides(&self) -> impl Iterator<Item = &Stated<'a>> {
        self.limit.iter().chain(&self.request)
    }

    /// The valid amounts, without a request that only repeats the limit.
    fn amounts(&self) -> impl Iterator<Item = (Amount<'a>, Quantity)> {
        let [limit, request] = [self.limit, self.request].map(|side| side.and_then(|it| Some((it.field, it.valid()?))));
        limit.into_iter().chain(request.filter(|request| limit.is_none_or(|limit| limit.1 != request.1)))
    }

    fn request_and_limit(&self) -> Option<(Quantity, Quantity)> {
        Some((self.request?.valid()?, self.limit?.valid()?))
    }

    /// Whether it cannot be overcommitted, so that its request must equal its limit.
    fn is_exclusive(&self) -> bool {
        matches!(self.class, Class::Extended | Class::HugePages)
    }

    fn shown(&self) -> impl Display {
        escaped(self.name)
    }
}

rule! {
    /// A request or a limit is negative, or is not a valid quantity.
    ///
    /// Suffixes are case-sensitive and have no `B`: `Gi` is 2^30, `G` is 10^9 and `k` is 1000.
    Deny "pod/quantity",
    checks: [
        Resource => |resource, report| resource.sides().for_each(|side| quantity(side.field, side.parsed, report)),
        PodGroup => pod_level_syntax,
    ],
    example: Example::at(example::CONTAINER).bad("resources: {limits: {cpu: '-1'}}").good("resources: {limits: {cpu: '1'}}")
        .finds(".resources.limits[cpu]"),
}

/// Checks the syntax of Pod-level quantities. From 1.32 on, even a Kubernetes that drops the Pod's own `resources`
/// decodes them first.
fn pod_level_syntax(pod: &PodGroup, report: &mut Report) {
    let Some(own) = pod.spec.resources().if_set() else { return };
    if report.target().kubernetes().is_some_and(|version| (32..POD_LEVEL).contains(&version.minor)) {
        for (_, field) in own.limits().iter().chain(own.requests().iter()) {
            well_formed(field, NO_POD, report);
        }
    }
}

#[inline]
pub(super) fn quantity(field: Amount, parsed: Result<Quantity, InvalidQuantity>, report: &mut Report) {
    match parsed {
        Ok(quantity) if quantity.is_negative() => {
            report.problem(field, format_args!("{field} is negative, so {NO_POD}"), "use 0 or more, or leave it out");
        }
        Ok(_) => {}
        Err(_) => well_formed(field, NO_POD, report),
    }
}

rule! {
    /// An amount of memory or storage ends in `m`, which means thousandths of a byte, or a memory limit is below 1Mi.
    ///
    /// Kubernetes accepts `512m`, and takes it for half a byte. With that as its limit a container cannot start, and
    /// with that as its request it is scheduled as if it needed nothing.
    Warn "pod/millibytes",
    checks: [Resource => tiny_resource, VolumeSource => tiny_volume],
    example: Example::at(example::CONTAINER)
        .bad("resources: {limits: {memory: 512m}}")
        .good("resources: {limits: {memory: 512Mi}}").finds(".resources.limits[memory]"),
}

fn tiny_resource(resource: &Resource, report: &mut Report) {
    if !matches!(resource.class, Class::Memory | Class::Storage) {
        return;
    }
    if let Some(Stated { field, parsed: Ok(bytes) }) = resource.request {
        millibytes(field, bytes, "the scheduler reserves almost nothing for the container", report);
    }
    if let Some(Stated { field, parsed: Ok(bytes) }) = resource.limit {
        let is_memory = resource.class == Class::Memory;
        let outcome = if is_memory { "the container cannot start" } else { "the Pod is evicted when it writes" };
        millibytes(field, bytes, outcome, report);
        if is_memory && is_tiny(bytes) && !written(field).ends_with(char::is_alphabetic) {
            let hint = format_args!("add a unit, as in {field}Mi or {field}Gi");
            report.problem(field, format_args!("{field} without a unit is a number of bytes, so {outcome}"), hint);
        } else if is_memory && is_tiny(bytes) && !written(field).ends_with('m') {
            report.problem(field, format_args!("{field} is less than 1Mi, so {outcome}"), "use the unit Mi or Gi");
        }
    }
}

fn tiny_volume(source: &VolumeSource, report: &mut Report) {
    if source.kind == "emptyDir"
        && let field = source.volume.empty_dir().size_limit()
        && let Some(bytes) = field.get()
    {
        millibytes(field, bytes, "nothing fits in the volume", report);
    }
}

/// Whether `bytes` is positive but below 1Mi. The suffix `m` alone is no mistake: Kubernetes itself writes 1.1Gi with
/// it.
fn is_tiny(bytes: Quantity) -> bool {
    bytes.is_positive() && bytes < Quantity::from(MEBIBYTE)
}

fn millibytes(field: Amount, bytes: Quantity, outcome: &str, report: &mut Report) {
    if is_tiny(bytes) && written(field).ends_with('m') {
        let message = format_args!("the m in {field} means thousandths of a byte, not megabytes, so {outcome}");
        report.problem(
            field,
            message,
            format!("write {}Mi", bytes.millis()).unsafe_fix(Edit::set(format!("{}Mi", bytes.millis()))),
        );
    }
}

rule! {
    /// A request or a limit is for a resource that cannot exist.
    ///
    /// Only `cpu`, `memory`, `ephemeral-storage` and `hugepages-<size>` need no domain. A device goes by the name that
    /// its plugin advertises, such as `nvidia.com/gpu`.
    Deny "pod/resource-name",
    checks: [Resource => name],
    example: Example::at(example::CONTAINER)
        .bad("resources: {limits: {gpu: 1}}")
        .good("resources: {limits: {nvidia.com/gpu: 1}}").finds(".resources.limits[gpu]"),
}

fn name(resource: &Resource, report: &mut Report) {
    let Resource { name, field, .. } = *resource;
    if resource.class == Class::Invalid {
        let problem = fmt::from_fn(|formatter| match Format::QualifiedName.check(name) {
            Ok(()) => write!(formatter, "{} is not a resource that a container can ask for", quoted(name)),
            Err(flaw) => write!(formatter, "the resource name {} {flaw}", quoted(name)),
        });
        report.problem(field, format_args!("{problem}, so {NO_POD}"), name_advice(name));
    } else if resource.level == Level::Pod && !matches!(resource.class, Class::Cpu | Class::Memory | Class::HugePages) {
        let message = format_args!("Pod-level resources can only be cpu, memory and huge pages, so {NO_POD}");
        report.problem(field, message, format_args!("move {} to a container", resource.shown()));
    }
}

fn name_advice(name: &str) -> Advice {
    let common = ["cpu", "memory", "ephemeral-storage", "nvidia.com/gpu", "amd.com/gpu", "google.com/tpu"];
    let near = match name.to_ascii_lowercase().as_str() {
        "gpu" | "gpus" => Some("nvidia.com/gpu"),
        "tpu" | "tpus" => Some("google.com/tpu"),
        "mem" | "ram" => Some("memory"),
        "storage" | "disk" => Some("ephemeral-storage"),
        _ => name.strip_prefix("requests.").or_else(|| closest(name, common)),
    };
    suggest_key(near, "use cpu, memory, ephemeral-storage, hugepages-<size> or a name such as nvidia.com/gpu")
}

rule! {
    /// A request is higher than its limit.
    ///
    /// Mind the units: `8Gi` is more than `8G`.
    Deny "pod/request-above-limit",
    checks: [Resource => request_above_limit],
    example: Example::at(example::CONTAINER)
        .bad("resources: {requests: {memory: 8Gi}, limits: {memory: 8G}}")
        .good("resources: {requests: {memory: 8Gi}, limits: {memory: 8Gi}}").finds(".resources.requests[memory]"),
}

fn request_above_limit(resource: &Resource, report: &mut Report) {
    if resource.request_and_limit().is_some_and(|(request, limit)| request > limit)
        && !resource.is_exclusive()
        && resource.class != Class::Invalid
        && let (Some(Stated { field: request, .. }), Some(Stated { field: limit, .. })) =
            (resource.request, resource.limit)
    {
        let message =
            format_args!("the {} request {request} is above its limit {limit}, so {NO_POD}", resource.shown());
        let hint = if written(request).strip_suffix('i') == Some(written(limit)) {
            "use the same unit for both: 1Gi is more than 1G, and 1Mi more than 1M"
        } else {
            "lower the request, or raise the limit"
        };
        report.problem(request, message, hint);
    }
}

rule! {
    /// A device or huge pages are requested without a limit.
    ///
    /// They cannot be overcommitted, so they need a limit, which alone is enough. For the Pods of a Ray cluster this
    /// only warns, since a LimitRange may supply it.
    Deny "pod/resource-limit-required",
    checks: [Resource => limit_required],
    example: Example::at(example::CONTAINER)
        .bad("resources: {requests: {nvidia.com/gpu: 1}}")
        .good("resources: {limits: {nvidia.com/gpu: 1}}").finds(".resources.requests[nvidia.com/gpu]"),
}

fn limit_required(resource: &Resource, report: &mut Report) {
    if resource.is_exclusive() && resource.limit.is_none() {
        let name = resource.shown();
        let field = resource.field;
        let problem = format_args!("{name} is requested without a limit");
        let hint = format_args!("add {name}: {field} to limits");
        repairable(resource.is_final, field, problem, "a LimitRange supplies one", hint, report);
    }
}

rule! {
    /// The request for a device or for huge pages differs from its limit.
    ///
    /// They cannot be overcommitted.
    Deny "pod/resource-limit-equal",
    checks: [Resource => limit_equal],
    example: Example::at(example::CONTAINER)
        .bad("resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 2}}")
        .good("resources: {requests: {nvidia.com/gpu: 2}, limits: {nvidia.com/gpu: 2}}")
        .finds(".resources.requests[nvidia.com/gpu]"),
}

fn limit_equal(resource: &Resource, report: &mut Report) {
    if resource.is_exclusive()
        && resource.request_and_limit().is_some_and(|(request, limit)| request != limit)
        && let (Some(Stated { field: request, .. }), limit) = (resource.request, resource.field)
    {
        let message =
            format_args!("the {} request {request} differs from its limit {limit}, so {NO_POD}", resource.shown());
        report.problem(request, message, "make them equal, or give only the limit");
    }
}

rule! {
    /// A fraction of a device is asked for.
    ///
    /// Kubernetes hands out whole devices. For the Pods of a Ray cluster this only warns, since a webhook that shares
    /// GPUs may rewrite the amount.
    Deny "pod/resource-integer",
    checks: [Resource => whole_devices],
    example: Example::at(example::CONTAINER)
        .bad("resources: {limits: {nvidia.com/gpu: '0.5'}}")
        .good("resources: {limits: {nvidia.com/gpu: '1'}}").finds(".resources.limits[nvidia.com/gpu]"),
}

fn whole_devices(resource: &Resource, report: &mut Report) {
    if resource.class == Class::Extended {
        for (field, amount) in resource.amounts().filter(|(_, amount)| !amount.is_whole()) {
            let problem = format_args!("{} must be a whole number, not {field}", resource.shown());
            let hint = format_args!("ask for {}, and share the device inside the container", amount.units());
            repairable(resource.is_final, field, problem, REWRITTEN, hint, report);
        }
    }
}

rule! {
    /// Huge pages have an invalid size, are not asked for in whole pages, or are requested without CPU or memory.
    ///
    /// The amount is in bytes, not in pages.
    Deny "pod/hugepages",
    checks: [Resource => huge_pages],
    example: Example::at(example::CONTAINER)
        .bad("resources: {limits: {hugepages-2Mi: 513}}")
        .good("resources: {limits: {hugepages-2Mi: 1026Mi}}").finds(".resources.limits[hugepages-2Mi]"),
}

fn huge_pages(resource: &Resource, report: &mut Report) {
    if resource.class != Class::HugePages {
        return;
    }
    let field = resource.field;
    let size = resource.name.strip_prefix("hugepages-").unwrap_or_default();
    let Some(page) =
        size.parse::<Quantity>().ok().filter(|page| page.is_positive() && page.rounded_to_millis().is_whole())
    else {
        let message = format_args!("{} is not a valid page size, so {NO_POD}", quoted(size));
        return report.problem(field, message, "use hugepages-2Mi or hugepages-1Gi");
    };
    for (field, _) in resource.amounts().filter(|(_, bytes)| bytes.units().checked_rem(page.units()) != Some(0)) {
        let message = format_args!("{field} is not a multiple of the page size {size}, so {NO_POD}");
        report.problem(field, message, format_args!("ask for a multiple of {size}"));
    }
    if !resource.beside_compute {
        let problem = "huge pages are requested without cpu or memory";
        let hint = "add a request or a limit for cpu or memory";
        repairable(resource.is_final, field, problem, "a LimitRange supplies one", hint, report);
    }
}
