//! What is kept of each object. Fields are spelt as the API spells them.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use super::Resources;
use crate::model::values::selector::SelectorOperator;

/// A PersistentVolumeClaim.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Claim {
    /// The claim's spec as JSON text. It is seldom read, and text takes a tenth of the memory of a tree.
    #[serde(deserialize_with = "json_text")]
    pub spec: Box<str>,
    /// The name of the JobSet that owns it.
    pub job_set: Option<Box<str>>,
    pub terminating: bool,
}

fn json_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<str>, D::Error> {
    Ok(serde_json::Value::deserialize(deserializer)?.to_string().into())
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PriorityClass {
    /// Pods that name no class get this one.
    pub global_default: bool,
    pub value: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RuntimeClass {
    pub overhead: Overhead,
    pub scheduling: Scheduling,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Overhead {
    pub pod_fixed: Resources,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Scheduling {
    pub node_selector: BTreeMap<String, String>,
}

/// A ResourceQuota's spec. Its usage is left out: that changes by the second, and counts a workload's own Pods.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Quota {
    pub hard: Resources,
    pub scopes: Vec<Scope>,
    pub scope_selector: ScopeSelector,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScopeSelector {
    pub match_expressions: Vec<ScopeRequirement>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScopeRequirement {
    pub scope_name: Scope,
    pub operator: SelectorOperator,
    #[serde(default)]
    pub values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum Scope {
    Terminating,
    NotTerminating,
    BestEffort,
    NotBestEffort,
    PriorityClass,
    CrossNamespacePodAffinity,
    /// A scope that selects no Pods, or that is newer than anteroom.
    #[serde(other)]
    Other,
}

/// A LimitRange's spec, with the defaults that the API server gave it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct LimitRange {
    pub limits: Option<Vec<Bounds>>,
}

impl LimitRange {
    pub fn on(&self, what: Bounded) -> impl Iterator<Item = &Bounds> {
        self.limits.iter().flatten().filter(move |bounds| bounds.applies_to == what)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Bounds {
    #[serde(rename = "type")]
    pub applies_to: Bounded,
    pub min: Resources,
    pub max: Resources,
    pub default: Resources,
    pub default_request: Resources,
    pub max_limit_request_ratio: Resources,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum Bounded {
    Container,
    Pod,
    #[default]
    #[serde(other)]
    Other,
}

/// A Namespace's labels.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "BTreeMap<Box<str>, Box<str>>")]
pub struct Namespace {
    pub labels: BTreeMap<Box<str>, Box<str>>,
    /// What Pod Security enforces.
    pub level: SecurityLevel,
    /// The version of the enforced level: `latest`, or a Kubernetes version such as `v1.30`.
    pub version: Option<Box<str>>,
}

impl From<BTreeMap<Box<str>, Box<str>>> for Namespace {
    fn from(labels: BTreeMap<Box<str>, Box<str>>) -> Self {
        let level = match labels.get("pod-security.kubernetes.io/enforce").map(Box::as_ref) {
            None | Some("privileged") => SecurityLevel::Privileged,
            Some("baseline") => SecurityLevel::Baseline,
            // The API server treats an unknown level as `restricted`.
            Some(_) => SecurityLevel::Restricted,
        };
        Self { level, version: labels.get("pod-security.kubernetes.io/enforce-version").cloned(), labels }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SecurityLevel {
    #[default]
    Privileged,
    Baseline,
    Restricted,
}
