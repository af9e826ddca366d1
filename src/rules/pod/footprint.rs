//! What the containers of a Pod request together, counted as the API server counts it.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use crate::model::kinds::{Container, PodSpec};
use crate::model::{Amount, Map, Quantity};

/// By resource name.
pub type Amounts<'a> = BTreeMap<&'a str, Quantity>;

#[derive(Clone, Copy, PartialEq, Eq)]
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

/// Each name, amount and field, without the amounts that are malformed or negative.
pub fn entries<'a>(map: Map<'a, Amount<'a>>) -> impl Iterator<Item = (&'a str, Quantity, Amount<'a>)> {
    let valid = |field: Amount| field.get().filter(|amount| !amount.is_negative());
    map.iter().filter_map(move |(name, field)| Some((name, valid(field)?.rounded_to_millis(), field)))
}

pub fn amounts<'a>(map: Map<'a, Amount<'a>>) -> Amounts<'a> {
    entries(map).map(|(name, amount, _)| (name, amount)).collect()
}

/// The most that is held at once by containers that start in this order: by the regular ones and all sidecars, or by an
/// init container and the sidecars before it.
pub fn peak<'a>(containers: impl Iterator<Item = (Phase, impl Borrow<Amounts<'a>>)>) -> Amounts<'a> {
    let (mut running, mut peak) = (Amounts::new(), Amounts::new());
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
pub fn requests(spec: PodSpec<'_>) -> Amounts<'_> {
    let init = spec.init_containers().iter().map(|container| (Phase::of_init(container), container));
    let main = spec.containers().iter().map(|container| (Phase::Main, container));
    peak(init.chain(main).map(|(phase, container)| {
        let mut requests = amounts(container.resources().limits());
        requests.extend(amounts(container.resources().requests()));
        (phase, requests)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Document, Field};
    use crate::rules::example::parse;

    #[test]
    fn an_init_container_runs_beside_only_the_sidecars_before_it() {
        let spec = parse(
            "
            initContainers:
              - {restartPolicy: Always, resources: {requests: {cpu: 1, memory: 1}}}
              - {resources: {requests: {cpu: 8, memory: 1}}}
              - {restartPolicy: Always, resources: {requests: {cpu: 2, memory: 2}}}
            containers: [{resources: {limits: {cpu: 4, memory: 4}}}]",
        );
        let document = Document::from_value(&spec);
        let total = requests(PodSpec::view(document.root()));
        assert_eq!([total["cpu"], total["memory"]], [9.into(), 7.into()]);
    }
}
