//! Requests and limits, and what the containers of a Pod take together, counted as the API server counts it.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::facts::Bounds;
use crate::model::kinds::{Container, PodSpec, ResourceRequirements};
use crate::model::values::quantity::MEBIBYTE;
use crate::model::{Amount, Map, Quantity};

/// The first minor version of Kubernetes that enables Pod-level `resources` by default.
pub const POD_LEVEL: u16 = 34;

/// Quantities by resource name.
pub type Amounts<'a> = BTreeMap<&'a str, Quantity>;

#[derive(Clone, Debug, Default)]
pub struct Size<'a> {
    pub requests: Amounts<'a>,
    pub limits: Amounts<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Init,
    /// Starts among the init containers, and keeps running.
    Sidecar,
    Main,
}

impl Phase {
    pub fn of_init(container: Container<'_>) -> Self {
        if container.restart_policy() == "Always" { Self::Sidecar } else { Self::Init }
    }
}

impl<'a> Size<'a> {
    pub fn of(resources: ResourceRequirements<'a>) -> Self {
        Self { requests: amounts(resources.requests()), limits: amounts(resources.limits()) }
    }

    pub(super) fn fixed(millicpus: i64, mebibytes: i64) -> Self {
        Self { requests: cpu_and_memory(millicpus, mebibytes), limits: cpu_and_memory(millicpus, mebibytes) }
    }

    /// Sets each missing request to its limit, as Kubernetes does.
    pub fn requesting_its_limits(mut self) -> Self {
        fill(&mut self.requests, self.limits.iter().map(|(name, limit)| (*name, *limit)));
        self
    }

    /// Fills what is missing from a LimitRange.
    pub fn take_defaults(&mut self, bounds: &'a Bounds) {
        fill(&mut self.limits, bounds.default.iter());
        fill(&mut self.requests, bounds.default_request.iter());
    }
}

pub fn cpu_and_memory(millicpus: i64, mebibytes: i64) -> Amounts<'static> {
    Amounts::from([("cpu", Quantity::from_millis(millicpus)), ("memory", Quantity::from(mebibytes * MEBIBYTE))])
}

pub(super) fn fill<'a>(amounts: &mut Amounts<'a>, defaults: impl IntoIterator<Item = (&'a str, Quantity)>) {
    for (name, amount) in defaults {
        amounts.entry(name).or_insert(amount);
    }
}

/// An amount in the unit that suits its resource.
pub fn shown(resource: &str, amount: Quantity) -> impl Display + use<> {
    let is_bytes = is_bytes(resource);
    fmt::from_fn(move |formatter| if is_bytes { amount.in_bytes().fmt(formatter) } else { amount.fmt(formatter) })
}

/// Like [`shown`], but for a node's capacity. The kubelet reports bytes in `Ki`, so a long figure is rounded down to a
/// tenth of a `Gi`.
pub fn shown_rounded_down(resource: &str, amount: Quantity) -> String {
    let exact = shown(resource, amount).to_string();
    let tenths = amount.units().saturating_mul(10) >> 30;
    if !is_bytes(resource) || tenths < 10 || exact.len() <= "1024Gi".len() {
        return exact;
    }
    match (tenths / 10, tenths % 10) {
        (whole, 0) => format!("{whole}Gi"),
        (whole, tenth) => format!("{whole}.{tenth}Gi"),
    }
}

fn is_bytes(resource: &str) -> bool {
    ["memory", "storage", "hugepages-"].iter().any(|word| resource.contains(word))
}

/// Each name, amount and field, without the amounts that are malformed or negative.
pub fn entries<'a>(map: Map<'a, Amount<'a>>) -> impl Iterator<Item = (&'a str, Quantity, Amount<'a>)> {
    let valid = |field: Amount| field.get().filter(|amount| !amount.is_negative());
    map.iter().filter_map(move |(name, field)| Some((name, valid(field)?.rounded_to_millis(), field)))
}

pub fn amounts<'a>(map: Map<'a, Amount<'a>>) -> Amounts<'a> {
    entries(map).map(|(name, amount, _)| (name, amount)).collect()
}

/// The most of each resource that a Pod holds at once, given its containers in the order in which they start.
///
/// That is either the regular containers with all sidecars, or one init container with the sidecars before it.
pub fn peak<'a>(containers: impl Iterator<Item = (Phase, impl Borrow<Amounts<'a>>)>) -> Amounts<'a> {
    let mut running = Amounts::new();
    let mut peak = Amounts::new();
    for (phase, amounts) in containers {
        for (name, amount) in amounts.borrow() {
            let total = running.get(name).copied().unwrap_or_default() + *amount;
            if phase != Phase::Init {
                running.insert(name, total);
            }
            peak.entry(name).and_modify(|most| *most = total.max(*most)).or_insert(total);
        }
    }
    peak
}

/// The [`peak`] of the template's own requests. A missing request is taken from the limit.
pub fn requests<'a>(spec: PodSpec<'a>) -> Amounts<'a> {
    let init = spec.init_containers().iter().map(|container| (Phase::of_init(container), container));
    let main = spec.containers().iter().map(|container| (Phase::Main, container));
    let request = |container: Container<'a>| Size::of(container.resources()).requesting_its_limits().requests;
    peak(init.chain(main).map(|(phase, container)| (phase, request(container))))
}
