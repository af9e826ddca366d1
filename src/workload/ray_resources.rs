//! The resources of a Ray node: as `ray start` is told them, and as the autoscaler reads them from the RayCluster.

use std::collections::BTreeMap;

use super::devices::{is_gpu, may_give_gpus};
use super::ray::Group;
use super::ray_start::{RayStart, approximate};
use super::{PodGroup, Workload};
use crate::facts::Target;
use crate::model::kinds::Container;
use crate::model::values::python::{self, Json};
use crate::model::{Map, Quantity, Text};
use crate::workload::ray_release::RayRelease;

/// The resources that have a `ray start` flag of their own: Ray's name for each, and the flag.
pub const FLAGGED: [(&str, &str); 3] = [("CPU", "num-cpus"), ("GPU", "num-gpus"), ("memory", "memory")];
pub const READS_GROUP_RESOURCES: &str = "autoscaler reads a group's resources";
pub const READS_REQUESTS: &str = "autoscaler reads requests";

#[derive(Debug, Default)]
pub struct NodeResources {
    /// The amount of each resource by Ray's name for it, or `None` where the amount is unknown.
    amounts: BTreeMap<String, Option<f64>>,
    /// Whether the node may have custom resources that are not in `amounts`.
    is_open: bool,
}

impl NodeResources {
    /// The resources that `ray start` gives a running node of `pod`. Those that Ray detects itself, such as
    /// `accelerator_type:A100`, are not included.
    pub fn started(workload: &Workload<'_>, pod: &PodGroup<'_>, target: &Target) -> Self {
        let unknown = Self { amounts: BTreeMap::new(), is_open: true };
        let Some(ray) = pod.ray.and_then(|group| group.ray) else { return unknown };
        let is_overridden = ray.env().iter().any(|variable| variable.name() == "RAY_OVERRIDE_RESOURCES");
        let Some(start) = RayStart::of(workload, pod, target).filter(|start| start.is_complete && !is_overridden)
        else {
            return unknown;
        };
        let mut resources = match start.get("resources") {
            Some(setting) => setting.text().map_or(unknown, Self::custom),
            None => Self::default(),
        };
        // Without a flag, Ray detects the amount itself. Only the number of GPUs can be predicted.
        for (name, flag) in FLAGGED {
            let untold = if name == "GPU" { visible_gpus(ray, pod) } else { None };
            let amount = start.get(flag).map_or(untold, |setting| Some(setting.int()? as f64));
            resources.amounts.insert(name.to_owned(), amount);
        }
        resources
    }

    /// What the autoscaler of `release` expects of a node that it has yet to start.
    pub fn declared(group: &Group<'_>, release: RayRelease) -> Self {
        let stated = Some(group.resources).filter(|stated| !stated.is_empty() && release.has(READS_GROUP_RESOURCES));
        let mut resources = match (stated, group.params.get("resources")) {
            (Some(stated), _) => Self::stated(stated),
            (None, Some(param)) => Self::custom(&as_the_autoscaler_unquotes(param.as_str())),
            (None, None) => Self::default(),
        };
        let sizes = group.ray.map(|ray| ray.resources());
        let requests = if release.has(READS_REQUESTS) { sizes.map(|sizes| sizes.requests()) } else { None };
        let of_container = |wanted: &dyn Fn(&str) -> bool| {
            let entries = sizes.map(|sizes| sizes.limits()).into_iter().chain(requests).flat_map(Map::iter);
            let mut amounts = entries.filter(|(name, _)| wanted(name)).filter_map(|(_, amount)| amount.get());
            amounts.find(|amount| amount.is_positive()).map_or(0.0, |amount| amount.units() as f64)
        };
        for ((name, flag), suffix) in FLAGGED.into_iter().zip(["cpu", "gpu", "memory"]) {
            let amount = match group.params.get(flag) {
                Some(param) => python::int(param.as_str()).map(|amount| amount as f64),
                None => Some(of_container(&|key| key == suffix || (suffix == "gpu" && key.ends_with(suffix)))),
            };
            resources.amounts.entry(name.to_owned()).or_insert(amount);
        }
        resources.amounts.entry("TPU".to_owned()).or_insert(Some(of_container(&|key| key == "google.com/tpu")));
        resources
    }

    /// The amount of the resource that Ray calls `name`: 0 if the node has none, and `None` if that is unknown.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.amounts.get(name).copied().unwrap_or((!self.is_open).then_some(0.0))
    }

    /// The resources that the node is known to have, or may have.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.amounts.iter().filter(|(_, amount)| **amount != Some(0.0)).map(|(name, _)| name.as_str())
    }

    fn custom(json: &str) -> Self {
        match python::json(json) {
            Json::Value(serde_json::Value::Object(entries)) => Self {
                amounts: entries.into_iter().map(|(name, amount)| (name, amount.as_f64())).collect(),
                is_open: false,
            },
            _ => Self { amounts: BTreeMap::new(), is_open: true },
        }
    }

    fn stated<'a>(stated: Map<'a, Text<'a>>) -> Self {
        let whole = |amount: Text| amount.as_str().parse::<Quantity>().ok().map(|amount| approximate(amount).ceil());
        Self { amounts: stated.iter().map(|(name, amount)| (name.to_owned(), whole(amount))).collect(), is_open: false }
    }
}

/// The most GPUs that the container `ray` sees, if that is known.
fn visible_gpus(ray: Container<'_>, pod: &PodGroup<'_>) -> Option<f64> {
    if ray.security_context().privileged().is_true()
        || !ray.resources().claims().is_empty()
        || ray.env().iter().any(|variable| variable.name().as_str().ends_with("_VISIBLE_DEVICES"))
    {
        return None;
    }
    let mut gpus = 0.0;
    for (name, limit) in ray.resources().limits().iter().filter(|(name, _)| may_give_gpus(name)) {
        match limit.get() {
            Some(limit) if is_gpu(name) && limit.is_positive() => gpus += limit.units() as f64,
            _ => return None,
        }
    }
    // NVIDIA's runtime shows all of the node's GPUs to a container that asks for none.
    let may_see_all = gpus == 0.0 && pod.spec.runtime_class_name().as_str().contains("nvidia");
    if may_see_all { None } else { Some(gpus) }
}

/// Unquotes the `resources` parameter as the autoscaler does. It drops every backslash, and the first and the last
/// character whatever they are.
pub fn as_the_autoscaler_unquotes(param: &str) -> String {
    let mut characters = param.chars();
    characters.next();
    characters.next_back();
    characters.as_str().replace('\\', "")
}
