//! An administrator's additions to Pod templates.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Patch;
use crate::model::Field;
use crate::model::kinds::{self, PodSpec, PodTemplateSpec};
use crate::model::values::pattern::Pattern;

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

impl TemplateDefaults {
    pub(super) fn applies_to(&self, pod: PodSpec<'_>) -> bool {
        self.when_requests.as_ref().is_none_or(|resource| requests(pod, resource))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Toleration {
    #[serde(skip_serializing_if = "String::is_empty")]
    key: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    operator: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    value: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    effect: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    toleration_seconds: Option<i64>,
}

impl Toleration {
    /// Whether the user has already said something about these taints.
    fn is_addressed_by(&self, written: kinds::Toleration<'_>) -> bool {
        let overlaps = written.effect().is_empty() || self.effect.is_empty() || written.effect() == &*self.effect;
        written.key() == &*self.key && overlaps
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SecretName {
    name: String,
}

pub(super) fn apply<'a>(template: PodTemplateSpec<'a>, configured: &[&'a TemplateDefaults], patch: &mut Patch<'a>) {
    let Some(pod) = template.spec().if_set() else { return };
    let (mut added_tolerations, mut added_secrets) = (HashSet::new(), HashSet::new());
    for defaults in configured.iter().filter(|defaults| defaults.applies_to(pod)) {
        for (parent, map, entries) in [
            ("metadata", "labels", &defaults.labels),
            ("metadata", "annotations", &defaults.annotations),
            ("spec", "nodeSelector", &defaults.node_selector),
        ] {
            for (key, value) in entries {
                patch.fill(template, &[parent, map, key], value.as_str());
            }
        }
        for toleration in &defaults.tolerations {
            let is_written = pod.tolerations().iter().any(|written| toleration.is_addressed_by(written));
            if !is_written && added_tolerations.insert((&toleration.key, &toleration.effect)) {
                patch.append(pod, &["tolerations"], json!(toleration));
            }
        }
        // The API server refuses a Pod whose `priority` differs from that of its class.
        if let Some(class) = defaults.priority_class_name.as_ref().filter(|_| !pod.priority().is_set()) {
            patch.fill_empty(pod, &["priorityClassName"], class);
        }
        for secret in &defaults.image_pull_secrets {
            let is_written = pod.image_pull_secrets().iter().any(|written| written.name() == &*secret.name);
            if !is_written && added_secrets.insert(&secret.name) {
                patch.append(pod, &["imagePullSecrets"], json!(secret));
            }
        }
    }
}

fn requests(pod: PodSpec<'_>, resource: &str) -> bool {
    let blocks = pod.containers().iter().chain(pod.init_containers()).map(|container| container.resources());
    let mut amounts = blocks.flat_map(|block| [block.requests(), block.limits()]).filter_map(|list| list.get(resource));
    amounts.any(|amount| amount.get().is_some_and(|quantity| quantity.is_positive()))
}
