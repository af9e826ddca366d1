//! Whether Ray can ever place what a job or an application asks for.
//!
//! Nothing is packed or searched. Only conditions that any placement must meet are checked, so a shortage is real, and
//! a request that passes may still not fit.

mod demand;
mod group;
mod labels;

pub use demand::{Demand, amount_of};
use group::{NodeGroup, ROUNDING};
pub use labels::NodeLabels;

use crate::model::budget;
use crate::rules::prelude::*;

/// What it takes from the review's budget to compare one amount with one group.
const STEPS_PER_COMPARISON: usize = 40;
const GROW: &str = "ask for less, or raise a group's replicas, or its maxReplicas under the autoscaler";

/// Replicas that must all run at once.
pub struct Request {
    /// What one replica takes, each with how many times.
    pub bundles: Vec<(Demand, f64)>,
    pub strategy: Strategy,
    /// With none, one must still be able to start.
    pub replicas: f64,
    pub per_node: Option<f64>,
}

/// Where the bundles of one replica may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Anywhere,
    OneNode,
    NodeEach,
}

pub struct Shortage {
    /// "needs this, and the cluster has that".
    pub sums: String,
    pub hint: String,
    /// The resource that is short, if it is one.
    pub resource: Option<String>,
}

/// The cluster at its largest.
pub struct Nodes<'a> {
    groups: Vec<NodeGroup<'a>>,
}

impl Request {
    fn demands(&self) -> impl Iterator<Item = (&Demand, f64)> + Clone {
        self.bundles.iter().map(|(demand, count)| (demand, count * self.replicas))
    }
}

impl<'a> Nodes<'a> {
    /// `None` unless the workload makes a cluster.
    pub fn of(workload: &Workload<'a>, target: &Target) -> Option<Self> {
        let cluster = workload.ray_cluster.as_ref().filter(|cluster| cluster.is_created)?;
        let groups = workload.groups.iter().filter_map(|pods| NodeGroup::of(workload, cluster, pods, target));
        Some(Self { groups: groups.collect() })
    }

    /// Why no Pod can ever hold `demand`.
    pub fn shortage_of_one(&self, demand: &Demand) -> Option<Shortage> {
        if !self.can_afford([demand]) || self.groups.iter().any(|group| group.serves(demand)) {
            return None;
        }
        let mut large_enough = self.groups.iter().filter(|group| group.room_for(demand) >= 1.0);
        let hiding =
            large_enough.clone().filter(|group| group.pods > 0.0).find_map(|group| Some((group, group.hides(demand)?)));
        let most = |name: &str| {
            let running = self.groups.iter().filter(|group| group.pods > 0.0);
            running.map(|group| group.offers(name)).fold(0.0, f64::max)
        };
        let short = demand.amounts().find(|(name, amount)| most(name) < *amount).map(|(name, _)| name);
        let (lack, hint, resource) = if let Some((group, name)) = hiding {
            let (group, shown) = (quoted(group.name), quoted(name));
            let lack = format!("the autoscaler cannot see that {group}, which starts with no Pod, would have it");
            (lack, format!("state {shown} in that group's resources, or set its minReplicas to 1"), Some(name))
        } else if let Some(group) = large_enough.next() {
            let hint = "raise that group's replicas, or its maxReplicas under the autoscaler, and do not suspend it";
            (format!("the group that has it, {}, can have no Pod", quoted(group.name)), hint.to_owned(), short)
        } else if let Some(name) = short {
            let hint = match name {
                "CPU" | "GPU" | "memory" => "ask for less, or give a group's Ray container more",
                _ => "use a name from a group's resources, in the same case, or add it there",
            };
            (format!("the most that one Pod has is {}", amount_of(name, most(name))), hint.to_owned(), short)
        } else {
            ("no one Pod has all of it".to_owned(), "ask for less, or give one group all of it".to_owned(), None)
        };
        let sums = format!("needs {demand} in one Pod, and {lack}");
        Some(Shortage { sums, hint, resource: resource.map(str::to_owned) })
    }

    /// Why the replicas of `request` can never all run.
    pub fn shortage(&self, request: &Request) -> Option<Shortage> {
        let mut bundles = request.bundles.clone();
        bundles.dedup_by(|(next, more), (kept, count)| (next == kept).then(|| *count += *more).is_some());
        if request.strategy == Strategy::OneNode {
            bundles = vec![(Demand::total(bundles.iter().map(|(demand, count)| (demand, *count))), 1.0)];
        }
        let request = &Request { bundles, ..*request };
        (request.bundles.iter().find_map(|(demand, _)| self.shortage_of_one(demand)))
            .or_else(|| self.shortage_in_all(request.demands()))
            .or_else(|| self.shortage_of_room(request))
            .or_else(|| self.shortage_of_pods(request))
    }

    /// Why `requests`, each of which fits alone, can never run together.
    pub fn shortage_together(&self, requests: &[Request]) -> Option<Shortage> {
        self.shortage_in_all(requests.iter().flat_map(Request::demands))
    }

    fn shortage_in_all<'d>(&self, demands: impl Iterator<Item = (&'d Demand, f64)> + Clone) -> Option<Shortage> {
        let useful = self.serving(demands.clone().map(|(demand, _)| demand))?;
        Demand::total(demands).amounts().find_map(|(name, needed)| {
            let offered: f64 = useful.iter().map(|group| group.offers(name) * group.pods).sum();
            (needed > offered + ROUNDING).then(|| {
                let (needed, offered) = (amount_of(name, needed), amount_of(name, offered));
                Shortage::of_pods(format!("needs {needed} in all, and the Pods that suit it have at most {offered}"))
            })
        })
    }

    fn shortage_of_room(&self, request: &Request) -> Option<Shortage> {
        let per_node = request.per_node.unwrap_or(f64::INFINITY);
        request.demands().find_map(|(demand, count)| {
            let useful = self.serving([demand])?;
            let room: f64 = useful.iter().map(|group| group.room_for(demand).min(per_node) * group.pods).sum();
            (count > room).then(|| {
                let what = match request.per_node {
                    Some(most) => format!("{count} replicas, at most {most} a Pod"),
                    None => format!("{count} times {demand}"),
                };
                Shortage::of_pods(format!("needs {what}, and at its largest the cluster has room for {room}"))
            })
        })
    }

    fn shortage_of_pods(&self, request: &Request) -> Option<Shortage> {
        if request.strategy != Strategy::NodeEach {
            return None;
        }
        let alone = request.bundles.chunks(1);
        alone.chain([&request.bundles[..]]).find_map(|bundles| {
            let needed: f64 = bundles.iter().map(|(_, count)| count).sum();
            let pods: f64 =
                self.serving(bundles.iter().map(|(demand, _)| demand))?.iter().map(|group| group.pods).sum();
            let sums = || format!("needs a Pod for each of {needed} bundles, and at most {pods} can hold one");
            (needed > pods).then(|| Shortage::of_pods(sums()))
        })
    }

    /// The groups that can hold any of `demands`. `None` if that costs too much to find out.
    fn serving<'d>(
        &self,
        demands: impl IntoIterator<Item = &'d Demand, IntoIter: Clone>,
    ) -> Option<Vec<&NodeGroup<'a>>> {
        let demands = demands.into_iter();
        let useful = self.groups.iter().filter(|group| demands.clone().any(|demand| group.serves(demand)));
        self.can_afford(demands.clone()).then(|| useful.collect())
    }

    fn can_afford<'d>(&self, demands: impl IntoIterator<Item = &'d Demand>) -> bool {
        let amounts: usize = demands.into_iter().map(|demand| demand.amounts().len().max(1)).sum();
        budget::spend(amounts.saturating_mul(self.groups.len() * STEPS_PER_COMPARISON))
    }
}

impl Shortage {
    fn of_pods(sums: String) -> Self {
        Self { sums, hint: GROW.to_owned(), resource: None }
    }
}
