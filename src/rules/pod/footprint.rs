//! What the containers of a Pod request together, counted as the API server counts it.

use std::collections::BTreeMap;
use std::ops::Add;

use crate::model::kinds::{Container, PodSpec};
use crate::model::{Amount, Map, Quantity};

/// Amounts by resource name.
#[derive(Debug, Default)]
pub struct Resources<'a>(BTreeMap<&'a str, Quantity>);

/// Each name, amount and field, without the amounts that are malformed or negative.
pub fn amounts<'a>(map: Map<'a, Amount<'a>>) -> impl Iterator<Item = (&'a str, Quantity, Amount<'a>)> {
    let valid = |field: Amount| field.get().filter(|amount| !amount.is_negative());
    map.iter().filter_map(move |(name, field)| Some((name, valid(field)?.rounded_to_millis(), field)))
}

impl<'a> Resources<'a> {
    pub fn read(map: Map<'a, Amount<'a>>) -> Self {
        Self(amounts(map).map(|(name, amount, _)| (name, amount)).collect())
    }

    pub fn get(&self, name: &str) -> Option<Quantity> {
        self.0.get(name).copied()
    }

    pub fn raise_to(&mut self, other: Self) {
        self.merge(other, Quantity::max);
    }

    fn merge(&mut self, other: Self, both: impl Fn(Quantity, Quantity) -> Quantity) {
        for (name, theirs) in other.0 {
            self.0.entry(name).and_modify(|mine| *mine = both(*mine, theirs)).or_insert(theirs);
        }
    }

    /// A missing request is taken from the limit.
    fn requested_by(container: Container<'a>) -> Self {
        let mut requests = Self::read(container.resources().requests());
        requests.merge(Self::read(container.resources().limits()), |request, _| request);
        requests
    }
}

/// The most that is requested at once: by the regular containers and all sidecars, or by an init container and the
/// sidecars before it.
pub fn requests(spec: PodSpec<'_>) -> Resources<'_> {
    let (mut running, mut starting) = (Resources::default(), Resources::default());
    for container in spec.init_containers() {
        let mut own = Resources::requested_by(container);
        if container.restart_policy() == "Always" {
            running.merge(own, Add::add);
        } else {
            own.0.iter_mut().for_each(|(name, amount)| *amount = *amount + running.get(name).unwrap_or_default());
            starting.raise_to(own);
        }
    }
    spec.containers().iter().for_each(|container| running.merge(Resources::requested_by(container), Add::add));
    running.raise_to(starting);
    running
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
        assert_eq!([total.get("cpu"), total.get("memory")], [Some(9.into()), Some(7.into())]);
    }
}
