//! What is kept of the specs of Kueue's objects, in v1beta2 or v1beta1.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::Quantity;
use crate::model::values::selector::Selector;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LocalQueue {
    pub cluster_queue: Box<str>,
    pub stop_policy: StopPolicy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum StopPolicy {
    Hold,
    HoldAndDrain,
    #[default]
    #[serde(other)]
    None,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterQueue {
    /// Empty outside a cohort.
    #[serde(alias = "cohort")]
    pub cohort_name: Box<str>,
    /// The namespaces that may use the queue. If it is absent, none may.
    pub namespace_selector: Option<Selector>,
    pub resource_groups: Box<[ResourceGroup]>,
    pub stop_policy: StopPolicy,
    /// Only in v1beta1.
    admission_checks: Box<[Box<str>]>,
    admission_checks_strategy: AdmissionChecksStrategy,
    /// From `status.flavorsReservation`: what the workloads that it has admitted hold now.
    pub reserved: Box<[FlavorUsage]>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct FlavorUsage {
    resources: Box<[ResourceUsage]>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct ResourceUsage {
    name: Box<str>,
    total: Quantity,
}

impl ClusterQueue {
    pub fn flavors(&self) -> impl Iterator<Item = &str> {
        self.resource_groups.iter().flat_map(|group| &group.flavors).map(|flavor| &*flavor.name)
    }

    /// What its admitted workloads hold of `resource`, in all flavors.
    pub fn reserved_of(&self, resource: &str) -> Quantity {
        let usages = self.reserved.iter().flat_map(|flavor| &flavor.resources);
        usages.filter(|usage| *usage.name == *resource).map(|usage| usage.total).sum()
    }

    pub fn admission_checks(&self) -> impl Iterator<Item = &str> {
        let by_flavor = self.admission_checks_strategy.admission_checks.iter().map(|check| &check.name);
        self.admission_checks.iter().chain(by_flavor).map(Box::as_ref)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AdmissionChecksStrategy {
    admission_checks: Box<[AdmissionCheckRule]>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct AdmissionCheckRule {
    name: Box<str>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cohort {
    /// The name of the parent cohort. Empty for a root cohort.
    pub parent_name: Box<str>,
    pub resource_groups: Box<[ResourceGroup]>,
}

/// A set of resources that a Pod set must get from the same flavor.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceGroup {
    pub covered_resources: Box<[Box<str>]>,
    pub flavors: Box<[FlavorQuotas]>,
}

impl ResourceGroup {
    pub fn covers(&self, resource: &str) -> bool {
        self.covered_resources.iter().any(|covered| **covered == *resource)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct FlavorQuotas {
    pub name: Box<str>,
    pub resources: Box<[ResourceQuota]>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceQuota {
    pub name: Box<str>,
    #[serde(default)]
    pub nominal_quota: Quantity,
    pub borrowing_limit: Option<Quantity>,
    pub lending_limit: Option<Quantity>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResourceFlavor {
    pub node_labels: BTreeMap<Box<str>, Box<str>>,
    pub node_taints: Box<[Taint]>,
    /// Kueue adds these to the Pods that it admits.
    pub tolerations: Box<[Toleration]>,
    pub topology_name: Option<Box<str>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Topology {
    levels: Box<[TopologyLevel]>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TopologyLevel {
    node_label: Box<str>,
}

impl Topology {
    /// The node label of each level, from the highest level to the lowest.
    pub fn labels(&self) -> impl Iterator<Item = &str> + Clone {
        self.levels.iter().map(|level| &*level.node_label)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: Box<str>,
    pub value: Box<str>,
    pub effect: Box<str>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Toleration {
    pub key: Box<str>,
    pub operator: Box<str>,
    pub value: Box<str>,
    pub effect: Box<str>,
}
