//! The Pods of a JobSet that can find each other, and those that run at the same time.

use std::collections::BTreeMap;

use super::devices::gpus;
use crate::model::kinds::JobSetSpec;
use crate::rules::prelude::*;

/// A set of groups, with one bit for each of the first 64. Later groups are assumed to run at the same time as all
/// others.
type Groups = u64;

pub struct Set<'a> {
    pub workload: &'a Workload<'a>,
    pub spec: JobSetSpec<'a>,
    /// The names that templates give their Pods themselves.
    pub own_hostnames: Seen<&'a str>,
    /// The Pods that ever run, leaving restarts aside.
    pub pods_in_all: i64,
    places: BTreeMap<&'a str, usize>,
    /// For each group, those that are complete before it starts.
    completed_before: Vec<Groups>,
    sizes: Vec<Peers>,
    total: Peers,
}

/// The most Pods and ranks that may take part in one training run.
#[derive(Clone, Copy, Default)]
pub struct Peers {
    pub pods: i64,
    /// The number of ranks: one for each GPU, and one for each Pod without a GPU.
    pub ranks: i64,
}

impl<'a> Set<'a> {
    pub fn of(workload: &'a Workload<'a>) -> Self {
        let (groups, mut places, mut completed_before) = (&workload.groups, BTreeMap::new(), Vec::<Groups>::new());
        for (place, group) in groups.iter().enumerate() {
            let awaited = group.waits_for.iter().filter_map(|on| {
                let earlier: usize = *places.get(on.group)?;
                Some(completed_before[earlier] | if on.until_complete { bit(earlier) } else { 0 })
            });
            completed_before.push(awaited.fold(0, |all, more| all | more));
            places.insert(group.name, place);
        }
        let sizes: Vec<_> = groups.iter().map(Peers::of).collect();
        Self {
            workload,
            spec: workload.jobset.map_or_else(|| workload.spec(), |jobset| jobset.spec()),
            own_hostnames: groups.iter().filter_map(|group| group.spec.hostname().non_empty()).collect(),
            pods_in_all: groups.iter().map(pods_in_all).fold(0, i64::saturating_add),
            total: sizes.iter().fold(Peers::default(), |total, size| total.plus(*size, 1)),
            places,
            completed_before,
            sizes,
        }
    }

    pub fn subdomain(&self) -> &str {
        self.spec.network().subdomain().non_empty().unwrap_or(&self.workload.name)
    }

    pub fn group(&self, name: &str) -> Option<&'a PodGroup<'a>> {
        self.places.get(name).map(|place| &self.workload.groups[*place])
    }

    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        self.places.keys().copied()
    }

    /// What follows the JobSet's name in `host`, if it starts with that.
    pub fn after_name<'h>(&self, host: &'h str) -> Option<&'h str> {
        host.strip_prefix(&*self.workload.name)?.strip_prefix('-')
    }

    /// Counts the Pods and ranks that may run at the same time as the group at index `place`. Groups that end before it
    /// starts, or start after it ends, are left out.
    pub fn peers_of(&self, place: usize) -> Peers {
        let follows = |later: usize, earlier: usize| self.completed_before[later] & bit(earlier) != 0;
        let others = self.sizes.iter().enumerate().take(Groups::BITS as usize);
        let apart = others.filter(|(other, _)| follows(place, *other) || follows(*other, place));
        apart.fold(self.total, |peers, (_, size)| peers.plus(*size, -1))
    }
}

impl Peers {
    fn of(group: &PodGroup) -> Self {
        let gpus = group.spec.containers().iter().map(gpus).fold(0, i64::saturating_add);
        Self { pods: group.count.asked, ranks: group.count.asked.saturating_mul(gpus.max(1)) }
    }

    fn plus(self, other: Self, sign: i64) -> Self {
        Self { pods: self.pods.saturating_add(sign * other.pods), ranks: self.ranks.saturating_add(sign * other.ranks) }
    }
}

fn bit(place: usize) -> Groups {
    if place < Groups::BITS as usize { 1 << place } else { 0 }
}

fn pods_in_all(group: &PodGroup) -> i64 {
    let Some(jobs) = group.jobs else { return 0 };
    let completions = jobs.spec().completions().get();
    completions.map_or(group.count.asked, |completions| jobs.count * completions.max(0))
}
