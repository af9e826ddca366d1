//! The parts of Kueue's own configuration file that decide what it queues and how it counts.

use serde::Deserialize;

use super::Resources;
use crate::model::values::selector::Selector;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KueueConfiguration {
    /// If true, Kueue also suspends workloads that name no queue, and never admits them.
    pub manage_jobs_without_queue_name: bool,
    /// The namespaces that Kueue manages. If it is absent, Kueue manages all but `kube-system` and its own.
    pub managed_jobs_namespace_selector: Option<Selector>,
    /// The namespace that Kueue runs in.
    pub namespace: Option<Box<str>>,
    integrations: Integrations,
    pub resources: ResourceAccounting,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Integrations {
    frameworks: Vec<Box<str>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResourceAccounting {
    exclude_resource_prefixes: Vec<Box<str>>,
    transformations: Vec<Transformation>,
    quota_check_strategy: Box<str>,
}

/// A resource transformation, which makes Kueue count other resources for each request of `input`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Transformation {
    input: Box<str>,
    strategy: Box<str>,
    /// A second resource whose request multiplies that of the input.
    pub multiply_by: Box<str>,
    /// The resources that are counted for one unit of `input`.
    pub outputs: Resources,
}

impl KueueConfiguration {
    /// Whether Kueue's integration for a kind is on.
    pub fn integrates(&self, group: &str, kind: &str) -> bool {
        self.integrations.frameworks.iter().any(|framework| {
            framework.split_once('/').is_some_and(|listed| listed.0 == group && listed.1.eq_ignore_ascii_case(kind))
        })
    }
}

impl ResourceAccounting {
    pub fn excludes(&self, resource: &str) -> bool {
        self.exclude_resource_prefixes.iter().any(|prefix| resource.starts_with(&**prefix))
    }

    pub fn transformation_of(&self, resource: &str) -> Option<&Transformation> {
        self.transformations.iter().find(|transformation| *transformation.input == *resource)
    }

    /// Whether Kueue admits requests for resources that the ClusterQueue has no quota for.
    pub fn ignores_uncovered(&self) -> bool {
        &*self.quota_check_strategy == "IgnoreUndeclared"
    }
}

impl Transformation {
    pub fn keeps_input(&self) -> bool {
        &*self.strategy != "Replace"
    }
}
