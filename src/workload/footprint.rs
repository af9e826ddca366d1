//! How much a workload requests, at its fewest Pods and at its most.

use std::collections::BTreeMap;

use super::devices::is_accelerator;
use super::{SizedPod, Workload};
use crate::facts::{Facts, Target};
use crate::model::Quantity;

pub struct Footprint {
    pub groups: Vec<GroupFootprint>,
    /// The sum over all groups, as if they ran at once. A queue reserves the same amount.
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
    /// The requests by resource name, without those that are 0.
    pub requests: BTreeMap<String, Extent>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    pub fewest: Quantity,
    /// The amount at the most Pods, or `None` if the autoscaler has no maximum.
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
        let group = pod.group;
        let extent = |each: Quantity| Extent {
            fewest: each * group.count.fewest,
            most: (!group.is_unbounded).then(|| each * group.count.most),
        };
        let each = pod.size.requests.keys().map(|name| (name, pod.request(name))).filter(|(_, it)| it.is_positive());
        let requests = each.map(|(name, each)| ((*name).to_owned(), extent(each))).collect();
        Self {
            name: group.name.to_owned(),
            role: group.role.name(),
            demand: Demand { pods: extent(1.into()), requests },
        }
    }
}

impl Demand {
    pub fn request(&self, resource: &str) -> Extent {
        self.requests.get(resource).copied().unwrap_or_default()
    }

    pub fn accelerators(&self) -> impl Iterator<Item = (&str, Extent)> {
        let requests = self.requests.iter().map(|(name, extent)| (name.as_str(), *extent));
        requests.filter(|(name, _)| is_accelerator(name))
    }
}
