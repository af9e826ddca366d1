//! An administrator's additions to Pod templates.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::addition::{self, Addition, MapField};
use super::submitter;
use crate::model::kinds::PodSpec;
use crate::model::values::pattern::Pattern;
use crate::workload::PodGroup;

/// One entry of the configuration's `defaults`. Nothing that the user wrote is overridden, and earlier entries win.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TemplateDefaults {
    /// Absent for every namespace.
    pub namespaces: Option<Vec<Pattern>>,
    /// Only Pods with a container that asks for some of this resource.
    pub when_requests: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub node_selector: BTreeMap<String, String>,
    pub tolerations: Vec<Toleration>,
    pub priority_class_name: Option<String>,
    pub image_pull_secrets: Vec<SecretName>,
    /// Gives a Ray worker group that leaves `replicas` at 0 its `minReplicas`, since Kueue reserves quota by `replicas`.
    pub replicas_from_minimum: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Toleration {
    key: String,
    operator: String,
    value: String,
    effect: String,
    toleration_seconds: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretName {
    name: String,
}

/// What the entries that select `group` would add to it, if it had nothing of its own.
pub(super) fn additions<'a>(configured: &[&'a TemplateDefaults], group: &PodGroup<'_>) -> Vec<Addition<'a>> {
    configured.iter().filter(|entry| entry.selects(group)).flat_map(|entry| entry.additions()).collect()
}

/// The same without what an earlier entry has set. One entry may tolerate several values of a taint.
pub(super) fn winning<'a>(configured: &[&'a TemplateDefaults], group: &PodGroup<'_>) -> Vec<Addition<'a>> {
    let (mut winning, mut taken) = (Vec::new(), HashSet::new());
    for &entry in configured.iter().filter(|entry| entry.selects(group)) {
        let before = winning.len();
        winning.extend(entry.additions().filter(|addition| !taken.contains(&addition.id())));
        taken.extend(winning[before..].iter().map(|addition: &Addition<'a>| addition.id()));
    }
    winning
}

impl TemplateDefaults {
    fn selects(&self, group: &PodGroup<'_>) -> bool {
        self.when_requests.as_ref().is_none_or(|resource| {
            if submitter::is_built_in(group) { submitter::requests(resource) } else { requests(group.spec, resource) }
        })
    }

    fn additions(&self) -> impl Iterator<Item = Addition<'_>> {
        let maps = MapField::ALL.into_iter().zip([&self.labels, &self.annotations, &self.node_selector]);
        let entries = maps.flat_map(|(map, all)| all.iter().map(move |(key, value)| Addition::Entry(map, key, value)));
        let tolerations =
            self.tolerations.iter().map(|Toleration { key, operator, value, effect, toleration_seconds }| {
                Addition::Toleration(addition::Toleration {
                    key,
                    operator,
                    value,
                    effect,
                    toleration_seconds: *toleration_seconds,
                })
            });
        entries
            .chain(tolerations)
            .chain(self.image_pull_secrets.iter().map(|secret| Addition::PullSecret(&secret.name)))
            .chain(self.priority_class_name.as_deref().filter(|class| !class.is_empty()).map(Addition::PriorityClass))
            .chain(self.replicas_from_minimum.then_some(Addition::Replicas))
    }
}

fn requests(pod: PodSpec<'_>, resource: &str) -> bool {
    let blocks = pod.containers().iter().chain(pod.init_containers()).map(|container| container.resources());
    let mut amounts = blocks.flat_map(|block| [block.requests(), block.limits()]).filter_map(|list| list.get(resource));
    amounts.any(|amount| amount.get().is_some_and(|quantity| quantity.is_positive()))
}
