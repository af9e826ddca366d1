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
const GROW: &str = "ask for less, or raise a worker group's replicas (maxReplicas, if it autoscales)";

/// Replicas that must all run at once.
pub struct Request {
    /// The bundles of one replica, each with its count.
    pub bundles: Vec<(Demand, f64)>,
    pub strategy: Strategy,
    /// The fewest replicas that run at once. Even if that is 0, one replica must be able to start.
    pub replicas: f64,
    /// The most that it may scale up to.
    pub most_replicas: f64,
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
    /// The comparison of need and supply, worded to follow the requester's name: "needs 2 GPU in one Pod, and ...".
    pub sums: String,
    pub hint: String,
    /// The resource that is lacking, if the shortage is of a single resource.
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
    /// Returns the Ray nodes of the workload's cluster, or `None` if the workload creates no cluster.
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
        let shortage = |reason: String, hint: &str, resource: Option<&str>| Shortage {
            sums: format!("needs {demand} in one Pod, and {reason}"),
            hint: hint.to_owned(),
            resource: resource.map(str::to_owned),
        };
        let large_enough: Vec<_> = self.groups.iter().filter(|group| group.room_for(demand) >= 1.0).collect();
        for group in large_enough.iter().filter(|group| group.pods > 0.0) {
            if let Some(name) = group.hidden_at_zero(demand) {
                let reason =
                    format!("the autoscaler cannot see that the empty group {} would have it", quoted(group.name));
                return Some(shortage(reason, &group.advise_declaring(name), Some(name)));
            }
        }
        let lacking = demand.amounts().find(|(name, amount)| self.largest_offer(name) < *amount).map(|(name, _)| name);
        if let Some(group) = large_enough.first() {
            let reason = format!("the group that has it, {}, can have no Pod", quoted(group.name));
            let hint = "raise that group's replicas (maxReplicas, if it autoscales), and do not suspend it";
            return Some(shortage(reason, hint, lacking));
        }
        let Some(name) = lacking else {
            let reason = "no single Pod has all of it".to_owned();
            return Some(shortage(reason, "ask for less, or give one group all of it", None));
        };
        let hint = match name {
            "CPU" | "GPU" | "memory" => "ask for less, or raise the limits of a group's Ray container",
            _ => "use a resource that a group declares (names are case-sensitive), or declare it in a group",
        };
        let reason = format!("no Pod has more than {}", amount_of(name, self.largest_offer(name)));
        Some(shortage(reason, hint, lacking))
    }

    /// The most of the resource `name` that any one Pod has.
    fn largest_offer(&self, name: &str) -> f64 {
        let with_pods = self.groups.iter().filter(|group| group.pods > 0.0);
        with_pods.map(|group| group.offers(name)).fold(0.0, f64::max)
    }

    /// Why the autoscaler would add no Pod for the replicas of `request` that the first Pods cannot hold.
    pub fn shortage_when_scaling(&self, request: &Request) -> Option<Shortage> {
        request.bundles.iter().find_map(|(demand, count)| self.unseen_demand(request, demand, *count))
    }

    fn unseen_demand(&self, request: &Request, demand: &Demand, per_replica: f64) -> Option<Shortage> {
        if !self.can_afford([demand]) {
            return None;
        }
        let mut room_at_start = 0.0;
        let mut hidden = None;
        for group in self.groups.iter().filter(|group| group.room_for(demand) >= 1.0) {
            if group.starting_pods > 0.0 {
                room_at_start += group.room_for(demand) * group.starting_pods;
            }
            if group.pods > group.starting_pods {
                // One group that the autoscaler can see is enough.
                hidden = Some((group, group.hidden_when_running(demand)?));
            }
        }
        let (group, name) = hidden?;
        let outgrows_start = request.most_replicas * per_replica > room_at_start;
        let may_outgrow_start = request.most_replicas > request.replicas.max(1.0) && group.has_uncounted(name);
        if !outgrows_start && !may_outgrow_start {
            return None;
        }
        Some(Shortage {
            sums: format!(
                "needs {}, which the autoscaler cannot see in the group {}",
                quoted(name),
                quoted(group.name)
            ),
            hint: group.advise_declaring(name),
            resource: Some(name.to_owned()),
        })
    }

    /// Why the replicas of `request` can never all run.
    pub fn shortage(&self, request: &Request) -> Option<Shortage> {
        let mut bundles: Vec<(Demand, f64)> = Vec::new();
        for (demand, count) in &request.bundles {
            match bundles.last_mut() {
                Some((previous, total)) if previous == demand => *total += count,
                _ => bundles.push((demand.clone(), *count)),
            }
        }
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
        for (name, needed) in Demand::total(demands).amounts() {
            let offered: f64 = useful.iter().map(|group| group.offers(name) * group.pods).sum();
            if needed > offered + ROUNDING {
                let needed = amount_of(name, needed);
                let offered = amount_of(name, offered);
                let sums = format!("needs {needed} in total, and the Pods that can run it have at most {offered}");
                return Some(Shortage::of_pods(sums));
            }
        }
        None
    }

    fn shortage_of_room(&self, request: &Request) -> Option<Shortage> {
        let per_node = request.per_node.unwrap_or(f64::INFINITY);
        request.demands().find_map(|(demand, count)| {
            let useful = self.serving([demand])?;
            let room: f64 = useful.iter().map(|group| group.room_for(demand).min(per_node) * group.pods).sum();
            (count > room).then(|| {
                let what = match request.per_node {
                    Some(most) => format!("{count} replicas, at most {most} in each Pod"),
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
            let sums = || format!("needs a Pod for each of {needed} bundles, and at most {pods} Pods are large enough");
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
