//! The labels of a cluster's Ray nodes, which label selectors choose by.

use std::collections::{BTreeMap, BTreeSet};

use crate::rules::prelude::*;
use crate::workload::ray_start::RayStart;

/// Each label, as a key and a value, that at least one node has.
pub struct NodeLabels(BTreeSet<(String, String)>);

impl NodeLabels {
    /// `None` if a node may be given labels that the spec does not show.
    pub fn of(workload: &Workload<'_>, target: &Target) -> Option<Self> {
        let mut labels = BTreeSet::new();
        for pods in workload.groups.iter().filter(|pods| pods.count.most > 0) {
            let Some(group) = pods.ray else { continue };
            let is_overridden = group.ray?.env().iter().any(|variable| variable.name() == "RAY_OVERRIDE_LABELS");
            let start =
                RayStart::of(workload, pods, target).filter(|start| start.lacks("labels-file") && !is_overridden)?;
            let Some(setting) = start.get("labels") else { continue };
            let text = setting.text()?;
            if text.starts_with('{') {
                labels.extend(serde_json::from_str::<BTreeMap<String, String>>(text).ok()?);
            } else {
                let pairs = text.split(',').filter_map(|pair| pair.split_once('='));
                labels.extend(pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())));
            }
        }
        Some(Self(labels))
    }

    /// Whether no node can have the label `key` with one of `values`. False for keys under `ray.io/`, which Ray sets
    /// itself.
    pub fn lack<'v>(&self, key: &str, mut values: impl Iterator<Item = &'v str>) -> bool {
        !key.starts_with("ray.io/") && !values.any(|value| self.0.contains(&(key.to_owned(), value.to_owned())))
    }
}
