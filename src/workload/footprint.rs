//! How much a workload requests, at its fewest Pods and at its most.

use std::collections::BTreeMap;

use super::{Role, SizedPod, Workload};
use crate::facts::{Facts, Target};
use crate::model::Quantity;

pub struct Footprint {
    pub groups: Vec<GroupFootprint>,
    /// As if all groups ran at once, which is also what a queue reserves.
    pub total: Demand,
}

pub struct GroupFootprint {
    pub name: String,
    pub role: &'static str,
    pub demand: Demand,
}

#[derive(Default)]
pub struct Demand {
    pub pods: Extent,
    /// By resource name, without those that are 0.
    pub requests: BTreeMap<String, Extent>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    pub fewest: Quantity,
    /// `None` if the autoscaler has no maximum.
    pub most: Option<Quantity>,
}

impl Default for Extent {
    fn default() -> Self {
        Self { fewest: Quantity::ZERO, most: Some(Quantity::ZERO) }
    }
}

impl Extent {
    fn add(&mut self, other: Self) {
        self.fewest = self.fewest + other.fewest;
        self.most = self.most.zip(other.most).map(|(own, other)| own + other);
    }
}

impl Footprint {
    pub fn of(workload: &Workload<'_>, facts: &Facts, target: &Target) -> Self {
        let groups: Vec<_> = SizedPod::all(workload, facts, target).iter().map(GroupFootprint::of).collect();
        let mut total = Demand::default();
        for GroupFootprint { demand, .. } in &groups {
            total.pods.add(demand.pods);
            for (name, extent) in &demand.requests {
                total.requests.entry(name.clone()).or_default().add(*extent);
            }
        }
        Self { groups, total }
    }
}

impl GroupFootprint {
    fn of(pod: &SizedPod<'_>) -> Self {
        let (group, count) = (pod.group, pod.group.count);
        let autoscales = pod.workload.ray_cluster.as_ref().is_some_and(|cluster| cluster.autoscaling);
        let (role, is_bounded) = match group.role {
            Role::Head(_) => ("head", true),
            Role::Worker(worker) => {
                ("worker", !autoscales || worker.max_replicas().get().is_some_and(|max| max < i64::from(i32::MAX)))
            }
            Role::Submitter => ("submitter", true),
            Role::Job(_) => ("job", true),
        };
        let extent =
            |each: Quantity| Extent { fewest: each * count.fewest, most: is_bounded.then(|| each * count.most) };
        let each = pod.size.requests.keys().map(|name| (name, pod.request(name))).filter(|(_, it)| it.is_positive());
        let requests = each.map(|(name, each)| ((*name).to_owned(), extent(each))).collect();
        Self { name: group.name.to_owned(), role, demand: Demand { pods: extent(1.into()), requests } }
    }
}

impl Demand {
    pub fn request(&self, resource: &str) -> Extent {
        self.requests.get(resource).copied().unwrap_or_default()
    }

    /// Other devices, such as network cards, are left out.
    pub fn accelerators(&self) -> impl Iterator<Item = (&str, Extent)> {
        const WORDS: [&str; 7] = ["gpu", "tpu", "npu", "mig-", "neuron", "gaudi", "ascend"];
        let is_accelerator = |name: &str| {
            name.split_once('/')
                .is_some_and(|(_, device)| WORDS.iter().any(|word| device.to_lowercase().contains(word)))
        };
        self.requests
            .iter()
            .map(|(name, extent)| (name.as_str(), *extent))
            .filter(move |(name, _)| is_accelerator(name))
    }
}
