//! Workloads that are too large for their queue, even while the whole cohort is idle.

use std::collections::BTreeSet;

use super::assignment::{Demand, is_impossible};
use super::flavors::{Matcher, draws_on};
use super::pod_set::PodSet;
use super::{IN_QUEUE, NEVER_ADMITTED, Pending};
use crate::facts::Supply;
use crate::facts::kueue::ResourceGroup;
use crate::rules::prelude::*;
use crate::workload::size::shown;

pub const EIGHT_CPUS: &str = "
    localQueues: {ml/research: {clusterQueue: shared}}
    queues:
      clusterQueues:
        shared:
          namespaceSelector: {}
          resourceGroups:
            - coveredResources: [cpu, memory]
              flavors: [{name: any, resources: [{name: cpu, nominalQuota: 8}, {name: memory, nominalQuota: 1Ti}]}]";

rule! {
    /// No assignment of flavors fits the workload into the most that its ClusterQueue can ever get.
    ///
    /// That is the queue's own quota, and all that it may borrow through its cohorts. Kueue admits all Pod sets at
    /// once, `dependsOn` or not, and gives each of them one flavor for all the resources of a resource group. It counts
    /// a Ray worker group by `replicas` times `numOfHosts`, whatever its bounds.
    Warn "kueue/quota-exceeded",
    checks: [Pending => quota],
    example: Example::at(example::REPLICATED_JOB)
        .given(IN_QUEUE)
        .facts(EIGHT_CPUS)
        .bad("replicas: 2")
        .good("replicas: 1")
        .finds("spec"),
}

fn quota(pending: &Pending, report: &mut Report) {
    let Ok(supply) = report.facts().queues.supply(pending.queue) else { return };
    let matcher = Matcher::new(pending, report.facts());
    for group in &pending.queue.resource_groups {
        let fit = Fit::new(pending, group, &supply, &matcher);
        let mut problems: Vec<_> =
            (0..fit.resources.len()).filter_map(|resource| fit.sum_too_large(resource)).collect();
        let mut hint = "request less, or ask the administrator to raise the quota";
        if problems.is_empty() {
            problems.extend(fit.pod_set_too_large().or_else(|| fit.no_assignment()));
            hint = "request less, split the Pods into groups that each fit one flavor, or ask for more quota";
        }
        for problem in problems {
            report.problem(
                pending.queued.workload.spec::<Opaque>(),
                format_args!("{problem}, so {NEVER_ADMITTED}"),
                hint,
            );
        }
    }
}

/// One resource group, and the Pod sets that draw on it.
struct Fit<'a> {
    queue: &'a str,
    group: &'a ResourceGroup,
    supply: &'a Supply<'a>,
    /// The resources of the group that at least one Pod set requests.
    resources: Vec<&'a str>,
    /// The most that the queue can get, indexed by flavor and then by resource.
    capacity: Vec<Vec<Quantity>>,
    pod_sets: Vec<&'a PodSet<'a>>,
    /// One for each Pod set.
    demands: Vec<Demand>,
}

impl<'a> Fit<'a> {
    fn new(pending: &Pending<'a>, group: &'a ResourceGroup, supply: &'a Supply<'a>, matcher: &Matcher<'a>) -> Self {
        let is_taken = |resource: &&str| pending.pod_sets.iter().any(|pod_set| pod_set.total(resource).is_positive());
        let resources: Vec<_> = group.covered_resources.iter().map(Box::as_ref).filter(is_taken).collect();
        let flavors = || group.flavors.iter().map(|flavor| &*flavor.name);
        let capacity = flavors().map(|flavor| resources.iter().map(|it| supply.most(flavor, it)).collect()).collect();
        let demand = |pod_set: &PodSet<'a>| Demand {
            amounts: resources.iter().map(|resource| pod_set.total(resource)).collect(),
            flavors: (0..)
                .zip(flavors())
                .filter(|(_, name)| matcher.allows(pod_set, group, name))
                .map(|(index, _)| index)
                .collect(),
        };
        // A Pod set that may have no flavor is another rule's finding.
        let (pod_sets, demands) = (pending.pod_sets.iter().filter(|pod_set| draws_on(pod_set, group)))
            .map(|pod_set| (pod_set, demand(pod_set)))
            .filter(|(_, demand)| !demand.flavors.is_empty())
            .unzip();
        Self { queue: pending.name, group, supply, resources, capacity, pod_sets, demands }
    }

    fn takers(&self, resource: usize) -> impl Iterator<Item = (&'a PodSet<'a>, &Demand)> {
        let all = self.pod_sets.iter().copied().zip(&self.demands);
        all.filter(move |(_, demand)| demand.amounts[resource].is_positive())
    }

    fn total(&self, resource: usize) -> Quantity {
        self.demands.iter().map(|demand| demand.amounts[resource]).sum()
    }

    /// Formats the total of a resource with its terms, as in `18 (head 2 + workers 8 x 2)`.
    fn sum(&self, resource: usize) -> String {
        let name = self.resources[resource];
        let terms: Vec<_> = self.takers(resource).map(|(pod_set, _)| pod_set.term(name).to_string()).collect();
        format!("{} ({})", shown(name, self.total(resource)), one_line(&terms.join(" + "), 120))
    }

    /// The flavors that a Pod set with a use for `resource` may have.
    fn flavors_for(&self, resource: usize) -> BTreeSet<usize> {
        self.takers(resource).flat_map(|(_, demand)| demand.flavors.iter().copied()).collect()
    }

    /// Formats what one flavor offers of a resource, as in `6 of flavor "spot" (borrowing 4)`.
    fn offer(&self, flavor: usize, resource: usize) -> String {
        let most = self.capacity[flavor][resource];
        let flavor = &self.group.flavors[flavor].name;
        let name = self.resources[resource];
        let offer = format!("{} of flavor {}", shown(name, most), quoted(flavor));
        match most.saturating_sub(self.supply.nominal(flavor, name)) {
            Quantity::ZERO => offer,
            borrowed => format!("{offer} (borrowing {})", shown(name, borrowed)),
        }
    }

    fn offers(&self, resource: usize) -> String {
        all_of(self.flavors_for(resource).into_iter().map(|flavor| self.offer(flavor, resource)))
    }

    /// Words the most that the ClusterQueue can get. `usable` is how many of the group's flavors the Pods may use.
    fn limit(&self, usable: usize, offers: &str) -> String {
        let aside = if usable < self.capacity.len() { ", and its other flavors do not match" } else { "" };
        format!("ClusterQueue {} can get at most {offers}{aside}", quoted(self.queue))
    }

    fn sum_too_large(&self, resource: usize) -> Option<String> {
        let flavors = self.flavors_for(resource);
        (self.total(resource) > flavors.iter().map(|flavor| self.capacity[*flavor][resource]).sum()).then(|| {
            let limit = self.limit(flavors.len(), &self.offers(resource));
            format!("{} adds up to {}, but {limit}", self.resources[resource], self.sum(resource))
        })
    }

    fn pod_set_too_large(&self) -> Option<String> {
        self.pod_sets.iter().zip(&self.demands).find_map(|(pod_set, demand)| {
            let shortages =
                demand.flavors.iter().map(|flavor| Some((*flavor, demand.shortage(&self.capacity[*flavor])?)));
            let shortages: Vec<_> = shortages.collect::<Option<_>>()?;
            let short: BTreeSet<_> = shortages.iter().map(|(_, resource)| self.resources[*resource]).collect();
            let needs = all_of(
                short
                    .iter()
                    .map(|name| format!("{name} {} ({})", shown(name, pod_set.total(name)), pod_set.term(name))),
            );
            let offer = |&(flavor, resource): &(usize, usize)| {
                format!("{} {}", self.resources[resource], self.offer(flavor, resource))
            };
            let limit = self.limit(shortages.len(), &all_of(shortages.iter().map(offer)));
            Some(format!("one flavor must hold {needs}, but {limit}"))
        })
    }

    fn no_assignment(&self) -> Option<String> {
        is_impossible(&self.demands, &self.capacity).then(|| {
            let is_scarce = |resource: &usize| {
                self.flavors_for(*resource)
                    .iter()
                    .any(|flavor| self.capacity[*flavor][*resource] < self.total(*resource))
            };
            let scarce = (0..self.resources.len()).filter(is_scarce);
            let sums =
                all_of(scarce.map(|it| format!("{} {} into {}", self.resources[it], self.sum(it), self.offers(it))));
            format!("each Pod set must fit in one flavor, and ClusterQueue {} cannot fit {sums}", quoted(self.queue))
        })
    }
}
