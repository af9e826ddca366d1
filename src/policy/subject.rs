//! A workload as policies measure it.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use super::claims::{PodClaim, Uncounted};
use super::counts::pod_count;
use super::resource::Resource;
use super::runtime_envs::RuntimeEnvs;
use super::unjudged::Unreadable;
use super::violation::fingerprint;
use crate::facts::{Facts, Target};
use crate::model::{Field as _, Quantity};
use crate::workload::ray::COLLECTOR;
use crate::workload::size::{Amounts, peak};
use crate::workload::{PodContainer, PodCount, PodGroup, Role, SizedPod, Workload};

/// The most resource names that the history collector's requests may have. They are written once but added to every
/// group, so a long list would be costly.
const MAX_COLLECTOR_RESOURCES: usize = 16;

/// A workload with the Pod counts and requests of its groups. LimitRanges and RuntimeClasses are not applied, so that
/// every command reaches the same verdict.
pub struct Subject<'a> {
    pub workload: &'a Workload<'a>,
    pub groups: Vec<Measured<'a>>,
    /// False if the sizes are incomplete, since adding them up would cost too much.
    pub is_measured: bool,
    runtime_envs: OnceCell<RuntimeEnvs>,
}

pub struct Measured<'a> {
    pub pod: SizedPod<'a>,
    pub count: PodCount,
    /// The resource requests of one Pod.
    pub requests: Amounts<'a>,
    claims: Vec<PodClaim<'a>>,
    facts: &'a Facts,
}

/// How much of a resource some Pods take.
#[derive(Default)]
pub struct Usage<'a> {
    pub counted: Quantity,
    pub uncounted: Vec<UncountedClaim<'a>>,
}

pub struct UncountedClaim<'a> {
    pub claim: PodClaim<'a>,
    pub reason: Uncounted,
    /// How many copies of the claim will exist: one if it is shared, and otherwise one for each Pod.
    pub copies: i64,
}

impl<'a> Subject<'a> {
    pub fn new(workload: &'a Workload<'a>, facts: &'a Facts, target: &Target) -> Self {
        static NO_FACTS: LazyLock<Facts> = LazyLock::new(Facts::default);
        let collector = collector_requests(workload);
        let is_measured = collector.len() <= MAX_COLLECTOR_RESOURCES;
        let namespace = workload.namespace.unwrap_or("default");

        let mut shared_claims = HashSet::new();
        let mut groups = Vec::with_capacity(workload.groups.len());
        for pod in SizedPod::all(workload, &NO_FACTS, target) {
            let count = pod_count(workload, pod.group);
            let has_uncounted_collector = is_measured && pod.group.role == Role::Worker;
            let requests = pod_requests(&pod, has_uncounted_collector.then_some(&collector));
            let entries = pod.spec.resource_claims().iter();
            let mut claims: Vec<_> = entries.flat_map(|entry| PodClaim::of(entry, namespace, facts)).collect();
            for claim in claims.iter_mut().filter(|claim| claim.is_shared && count.most > 0) {
                claim.is_repeat = !shared_claims.insert(claim.source.as_str());
            }
            groups.push(Measured { pod, count, requests, claims, facts });
        }
        Self { workload, groups, is_measured, runtime_envs: OnceCell::new() }
    }

    /// What all groups take, each with the number of Pods that `pods` picks.
    pub fn usage(&self, resource: Resource<'_>, pods: fn(&PodCount) -> i64) -> Usage<'a> {
        let mut total = Usage::default();
        for measured in &self.groups {
            let share = measured.share_of_total(resource, pods(&measured.count));
            total.counted = total.counted + share.counted;
            total.uncounted.extend(share.uncounted);
        }
        total
    }

    pub fn runtime_envs(&self) -> &RuntimeEnvs {
        self.runtime_envs.get_or_init(|| RuntimeEnvs::of(self.workload))
    }
}

/// The requests that the user gives the history collector. The lowered workload has them only in the head group,
/// although every Ray Pod gets them.
fn collector_requests<'a>(workload: &Workload<'a>) -> Amounts<'a> {
    let mut added = workload.groups.first().into_iter().flat_map(PodGroup::added_containers);
    let collector = added.find(|container| container.name == COLLECTOR);
    let collector = collector.filter(|container| container.written.is_some_and(|options| options.resources().is_set()));
    collector.and_then(PodContainer::size).unwrap_or_default().requests
}

fn pod_requests<'a>(pod: &SizedPod<'a>, collector: Option<&Amounts<'a>>) -> Amounts<'a> {
    let mut requests = peak(pod.containers.iter().map(|sized| (sized.container.phase, &sized.size.requests)));
    for (name, added) in collector.into_iter().flatten() {
        let amount = requests.entry(name).or_default();
        *amount = *amount + *added;
    }
    // Some Kubernetes versions drop Pod-level resources and use the containers' sum, so the larger of the two counts.
    for (name, of_whole_pod) in &pod.size.requests {
        let amount = requests.entry(name).or_default();
        *amount = (*amount).max(*of_whole_pod);
    }
    requests
}

impl<'a> Measured<'a> {
    pub fn group(&self) -> &'a PodGroup<'a> {
        self.pod.group
    }

    /// How much of `resource` the given number of the group's Pods take.
    pub fn usage(&self, resource: Resource<'_>, pods: i64) -> Usage<'a> {
        self.usage_of(resource, &self.requests, self.claims.iter(), pods)
    }

    /// Like [`usage`](Self::usage), without the claims that an earlier group has too.
    pub fn share_of_total(&self, resource: Resource<'_>, pods: i64) -> Usage<'a> {
        self.usage_of(resource, &self.requests, self.claims.iter().filter(|claim| !claim.is_repeat), pods)
    }

    pub fn usage_of_container(&self, resource: Resource<'_>, container: &PodContainer<'a>) -> Usage<'a> {
        let named = container.written.into_iter().flat_map(|written| written.resources().claims());
        let names: HashSet<_> = named.map(|claim| claim.name().as_str()).collect();
        let claims = self.claims.iter().filter(|claim| names.contains(claim.name));
        self.usage_of(resource, &container.size().unwrap_or_default().requests, claims, 1)
    }

    /// The first claim that supplies some of `resource`.
    pub fn claim_of(&self, resource: Resource<'_>) -> Option<&PodClaim<'a>> {
        self.claims.iter().find(|claim| claim.devices(resource, self.facts).is_ok_and(|devices| devices > 0))
    }

    /// The number of requests and claims that [`usage`](Self::usage) goes through.
    pub fn entries(&self) -> usize {
        self.requests.len() + self.claims.len()
    }

    fn usage_of<'s>(
        &'s self,
        resource: Resource<'_>,
        requests: &Amounts<'_>,
        claims: impl Iterator<Item = &'s PodClaim<'a>>,
        pods: i64,
    ) -> Usage<'a> {
        let mut usage = Usage { counted: resource.amount_in(requests, self.facts) * pods, uncounted: Vec::new() };
        if !resource.is_device() || pods == 0 {
            return usage;
        }
        for claim in claims {
            let copies = if claim.is_shared { 1 } else { pods };
            match claim.devices(resource, self.facts) {
                Ok(devices) => usage.counted = usage.counted + Quantity::from(devices) * copies,
                Err(reason) => usage.uncounted.push(UncountedClaim { claim: *claim, reason, copies }),
            }
        }
        usage
    }
}

impl Usage<'_> {
    pub fn may_be_positive(&self) -> bool {
        self.counted.is_positive() || !self.uncounted.is_empty()
    }

    /// The amount, unless a claim cannot be counted.
    pub fn exact(&self, resource: Resource<'_>) -> Result<Quantity, Unreadable> {
        let Some(first) = self.uncounted.first() else { return Ok(self.counted) };
        let claims: Vec<_> = self.uncounted.iter().map(|each| (each.claim.source.as_str(), each.copies)).collect();
        Err(Unreadable {
            cause: first.claim.explain(first.reason, resource),
            hint: first.reason.hint(),
            fingerprint: fingerprint((self.counted.millis(), claims)),
        })
    }
}
