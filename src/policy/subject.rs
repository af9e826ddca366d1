//! A workload as policies measure it.

use std::sync::LazyLock;

use crate::facts::{Facts, Target};
use crate::model::Quantity;
use crate::workload::ray::COLLECTOR;
use crate::workload::size::{Amounts, peak};
use crate::workload::{PodGroup, Role, SizedPod, Workload};

/// The history collector's resources are written once and counted for every group.
const MAX_COLLECTOR_RESOURCES: usize = 16;

/// Sizes are those that the user wrote, with no LimitRange or RuntimeClass, so that every command judges alike.
pub struct Subject<'a> {
    pub workload: &'a Workload<'a>,
    pub groups: Vec<Measured<'a>>,
    /// False if the sizes are incomplete, since adding them up would cost too much.
    pub is_measured: bool,
}

pub struct Measured<'a> {
    pub pod: SizedPod<'a>,
    /// Of one Pod.
    pub requests: Amounts<'a>,
}

impl<'a> Subject<'a> {
    pub fn new(workload: &'a Workload<'a>, target: &Target) -> Self {
        static NO_FACTS: LazyLock<Facts> = LazyLock::new(Facts::default);
        let mut of_head = workload.groups.first().into_iter().flat_map(PodGroup::added_containers);
        let collector =
            of_head.find(|added| added.name == COLLECTOR).and_then(|added| added.size()).unwrap_or_default();
        let is_measured = collector.requests.len() <= MAX_COLLECTOR_RESOURCES;
        let measure = |pod: SizedPod<'a>| {
            // A Kubernetes that drops the Pod's own resources goes by its containers, so the larger counts.
            let mut requests = peak(pod.containers.iter().map(|sized| (sized.container.phase, &sized.size.requests)));
            if is_measured && pod.group.role == Role::Worker {
                for (name, added) in &collector.requests {
                    requests.entry(name).and_modify(|amount| *amount = *amount + *added).or_insert(*added);
                }
            }
            for (name, whole) in &pod.size.requests {
                requests.entry(name).and_modify(|amount| *amount = (*amount).max(*whole)).or_insert(*whole);
            }
            Measured { pod, requests }
        };
        let groups = SizedPod::all(workload, &NO_FACTS, target).into_iter().map(measure).collect();
        Self { workload, groups, is_measured }
    }
}

impl<'a> Measured<'a> {
    pub fn group(&self) -> &'a PodGroup<'a> {
        self.pod.group
    }

    /// What the group takes of all the resources that `counts`, at the most Pods that it can scale to.
    pub fn total(&self, counts: impl Fn(&str) -> bool) -> Quantity {
        amount_of(&self.requests, counts) * self.group().count.most
    }
}

pub fn amount_of(amounts: &Amounts<'_>, counts: impl Fn(&str) -> bool) -> Quantity {
    amounts.iter().filter(|(name, _)| counts(name)).map(|(_, amount)| *amount).sum()
}
