//! An administrator's additions to Pod templates.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::submitter;
use crate::model::kinds::PodSpec;
use crate::model::values::pattern::Pattern;
use crate::workload::PodGroup;
use crate::workload::defaulted::{self, Addition, MapField};

/// One entry of the configuration's `defaults`. Nothing that the user wrote is overridden, and earlier entries win.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TemplateDefaults {
    /// The namespaces that the entry applies to. If the key is absent, it applies to all.
    pub namespaces: Option<Vec<Pattern>>,
    /// Limits the entry to Pods with a container that has a positive request or limit for the named resource.
    pub when_requests: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub node_selector: BTreeMap<String, String>,
    pub tolerations: Vec<Toleration>,
    pub priority_class_name: Option<String>,
    pub image_pull_secrets: Vec<SecretName>,
    /// Whether to set `replicas` to `minReplicas` in a Ray worker group where `replicas` is 0 or absent. Kueue reserves
    /// quota by `replicas`.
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

/// The additions of every entry that selects `group`, including those that an earlier entry overrides.
pub(super) fn all_additions<'a>(configured: &[&'a TemplateDefaults], group: &PodGroup<'_>) -> HashSet<Addition<'a>> {
    configured.iter().filter(|entry| entry.selects(group)).flat_map(|entry| entry.additions()).collect()
}

/// What `group` would get if it had no values of its own. Of two entries that set the same field, the first wins.
pub(super) fn additions<'a>(configured: &[&'a TemplateDefaults], group: &PodGroup<'_>) -> Vec<Addition<'a>> {
    let mut additions = Vec::new();
    let mut set_by_earlier_entries = HashSet::new();
    for &entry in configured.iter().filter(|entry| entry.selects(group)) {
        // Within one entry an id may repeat: it can tolerate several values of one taint.
        let mut own = entry.additions();
        own.retain(|addition| !set_by_earlier_entries.contains(&addition.id()));
        set_by_earlier_entries.extend(own.iter().map(|addition| addition.id()));
        additions.append(&mut own);
    }
    additions
}

impl TemplateDefaults {
    fn selects(&self, group: &PodGroup<'_>) -> bool {
        self.when_requests.as_ref().is_none_or(|resource| {
            if submitter::is_built_in(group) { submitter::requests(resource) } else { requests(group.spec, resource) }
        })
    }

    fn additions(&self) -> Vec<Addition<'_>> {
        let mut additions = Vec::new();
        for (map, entries) in MapField::ALL.into_iter().zip([&self.labels, &self.annotations, &self.node_selector]) {
            additions.extend(entries.iter().map(|(key, value)| Addition::Entry(map, key, value)));
        }
        for Toleration { key, operator, value, effect, toleration_seconds } in &self.tolerations {
            let toleration_seconds = *toleration_seconds;
            additions.push(Addition::Toleration(defaulted::Toleration {
                key,
                operator,
                value,
                effect,
                toleration_seconds,
            }));
        }
        for secret in &self.image_pull_secrets {
            additions.push(Addition::PullSecret(&secret.name));
        }
        if let Some(class) = &self.priority_class_name
            && !class.is_empty()
        {
            additions.push(Addition::PriorityClass(class));
        }
        if self.replicas_from_minimum {
            additions.push(Addition::Replicas);
        }
        additions
    }
}

fn requests(pod: PodSpec<'_>, resource: &str) -> bool {
    for container in pod.containers().iter().chain(pod.init_containers()) {
        let resources = container.resources();
        for amount in [resources.requests().at(resource), resources.limits().at(resource)] {
            if amount.get().is_some_and(|quantity| quantity.is_positive()) {
                return true;
            }
        }
    }
    false
}
