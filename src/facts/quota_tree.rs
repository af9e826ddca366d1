//! Kueue's ClusterQueues in their cohorts, and the most that each can ever get by borrowing.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;

use super::kueue::{ClusterQueue, Cohort, ResourceGroup, ResourceQuota};
use super::{CLUSTER_WIDE, Table};
use crate::model::Quantity;

/// The ClusterQueues and their cohorts. Totals are recomputed when a queue changes, so that a review only walks from
/// its queue up to the root. An unreadable object is stored as `None`: it exists, and may lend any amount.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Tables")]
pub struct QuotaTree {
    cluster_queues: Table<Option<ClusterQueue>>,
    cohorts: Table<Option<Cohort>>,
    /// The totals of each cohort, except cohorts in a cycle. `None` unless every queue and cohort is known.
    totals: Option<Arc<HashMap<Box<str>, Totals>>>,
}

/// A cohort's own quota and all that its members lend it, by flavor and resource.
type Totals = HashMap<Box<str>, HashMap<Box<str>, Quantity>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Tables {
    cluster_queues: Table<Option<ClusterQueue>>,
    cohorts: Table<Option<Cohort>>,
}

impl From<Tables> for QuotaTree {
    fn from(tables: Tables) -> Self {
        Self::new(tables.cluster_queues, tables.cohorts)
    }
}

impl QuotaTree {
    pub fn new(cluster_queues: Table<Option<ClusterQueue>>, cohorts: Table<Option<Cohort>>) -> Self {
        let totals = readable(&cluster_queues).zip(readable(&cohorts));
        let totals = totals.map(|(queues, cohorts)| Arc::new(sum_cohorts(&queues, &cohorts)));
        Self { cluster_queues, cohorts, totals }
    }

    pub fn cluster_queues(&self) -> &Table<Option<ClusterQueue>> {
        &self.cluster_queues
    }

    pub fn cohorts(&self) -> &Table<Option<Cohort>> {
        &self.cohorts
    }

    /// What `queue` can draw on.
    pub fn supply<'t>(&'t self, queue: &'t ClusterQueue) -> Result<Supply<'t>, NoSupply<'t>> {
        let (mut ancestors, mut name) = (Vec::new(), &*queue.cohort_name);
        while !name.is_empty() {
            let totals = self.totals.as_ref().ok_or(NoSupply::Unknown)?.get(name).ok_or(NoSupply::Cycle(name))?;
            let cohort = self.cohorts.get(CLUSTER_WIDE, name).and_then(Option::as_ref);
            ancestors.push(Ancestor { groups: cohort.map_or(&[], |cohort| &cohort.resource_groups), totals });
            name = cohort.map_or("", |cohort| &cohort.parent_name);
        }
        Ok(Supply { queue, ancestors })
    }
}

#[derive(Debug, PartialEq)]
pub enum NoSupply<'t> {
    Unknown,
    /// This cohort is its own ancestor.
    Cycle(&'t str),
}

/// A ClusterQueue and its cohorts.
pub struct Supply<'t> {
    queue: &'t ClusterQueue,
    /// The queue's cohort and that cohort's ancestors, ending with the root.
    ancestors: Vec<Ancestor<'t>>,
}

struct Ancestor<'t> {
    groups: &'t [ResourceGroup],
    totals: &'t Totals,
}

impl Supply<'_> {
    /// The queue's own quota.
    pub fn nominal(&self, flavor: &str, resource: &str) -> Quantity {
        quota(&self.queue.resource_groups, flavor, resource).map_or(Quantity::ZERO, |quota| quota.nominal_quota)
    }

    /// What the queue gets while every other queue is idle.
    pub fn most(&self, flavor: &str, resource: &str) -> Quantity {
        let cohorts = self.ancestors.iter().rev().map(|Ancestor { groups, totals }| {
            let total = totals.get(flavor).and_then(|amounts| amounts.get(resource));
            (*groups, total.copied().unwrap_or_default())
        });
        let mut from_root = cohorts.chain([(&*self.queue.resource_groups, self.nominal(flavor, resource))]);
        let root = from_root.next().map_or(Quantity::ZERO, |(_, total)| total);
        from_root.fold(root, |above, (groups, total)| {
            let quota = quota(groups, flavor, resource);
            let most = total.saturating_sub(lent(total, quota)) + above;
            quota.and_then(|quota| quota.borrowing_limit).map_or(most, |limit| most.min(total + limit))
        })
    }
}

fn quota<'g>(groups: &'g [ResourceGroup], flavor: &str, resource: &str) -> Option<&'g ResourceQuota> {
    let flavor = groups.iter().flat_map(|group| &group.flavors).find(|quotas| *quotas.name == *flavor)?;
    flavor.resources.iter().find(|quota| *quota.name == *resource)
}

fn quotas(groups: &[ResourceGroup]) -> impl Iterator<Item = (&str, &ResourceQuota)> {
    let flavors = groups.iter().flat_map(|group| &group.flavors);
    flavors.flat_map(|flavor| flavor.resources.iter().map(|quota| (&*flavor.name, quota)))
}

/// The part of `total` that its owner shares with its cohort.
fn lent(total: Quantity, quota: Option<&ResourceQuota>) -> Quantity {
    quota.and_then(|quota| quota.lending_limit).map_or(total, |limit| limit.min(total))
}

fn add(totals: &mut Totals, flavor: &str, resource: &str, amount: Quantity) {
    let total = totals.entry(flavor.into()).or_default().entry(resource.into()).or_default();
    *total = *total + amount;
}

fn readable<T>(table: &Table<Option<T>>) -> Option<HashMap<&str, &T>> {
    table.within(CLUSTER_WIDE)?.iter().map(|(name, object)| Some((&**name, object.as_ref()?))).collect()
}

/// Computes each cohort's totals, children first. Cohorts in a cycle are left out.
fn sum_cohorts(queues: &HashMap<&str, &ClusterQueue>, cohorts: &HashMap<&str, &Cohort>) -> HashMap<Box<str>, Totals> {
    #[derive(Default)]
    struct Partial {
        totals: Totals,
        children_left: usize,
    }

    // A cohort exists as soon as something names it, even without a Cohort object.
    let mut partial: HashMap<&str, Partial> = HashMap::new();
    for queue in queues.values().filter(|queue| !queue.cohort_name.is_empty()) {
        let totals = &mut partial.entry(&queue.cohort_name).or_default().totals;
        for (flavor, quota) in quotas(&queue.resource_groups) {
            add(totals, flavor, &quota.name, lent(quota.nominal_quota, Some(quota)));
        }
    }
    for (name, cohort) in cohorts {
        let totals = &mut partial.entry(name).or_default().totals;
        for (flavor, quota) in quotas(&cohort.resource_groups) {
            add(totals, flavor, &quota.name, quota.nominal_quota);
        }
        if !cohort.parent_name.is_empty() {
            partial.entry(&cohort.parent_name).or_default().children_left += 1;
        }
    }

    let mut ready: Vec<_> = partial.iter().filter(|(_, sum)| sum.children_left == 0).map(|(name, _)| *name).collect();
    let mut summed = HashMap::new();
    while let Some((name, Partial { totals, .. })) = ready.pop().and_then(|name| partial.remove_entry(name)) {
        if let Some(cohort) = cohorts.get(name)
            && let Some(parent) = partial.get_mut(&*cohort.parent_name)
        {
            for (flavor, amounts) in &totals {
                for (resource, total) in amounts {
                    let amount = lent(*total, quota(&cohort.resource_groups, flavor, resource));
                    add(&mut parent.totals, flavor, resource, amount);
                }
            }
            parent.children_left -= 1;
            ready.extend((parent.children_left == 0).then_some(&*cohort.parent_name));
        }
        summed.insert(name.into(), totals);
    }
    summed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    /// The most CPUs that the queue `own` can get. `CPU<...>` stands for resource groups with that one quota.
    fn most(tree: &str) -> Result<i128, String> {
        let groups = "resourceGroups: [{coveredResources: [cpu], flavors: [{name: a, resources: [{name: cpu, ";
        let text = tree.replace("CPU<", &format!("{groups}nominalQuota: ")).replace('>', "}]}]}]");
        let tree: QuotaTree = serde_json::from_value(yaml::first_value(&text).unwrap()).unwrap();
        let own = tree.cluster_queues.get(CLUSTER_WIDE, "own").unwrap().as_ref().unwrap();
        tree.supply(own).map(|supply| supply.most("a", "cpu").units()).map_err(|error| format!("{error:?}"))
    }

    #[test]
    fn a_queue_borrows_what_its_peers_lend_up_to_its_limit() {
        for (own, peer, expected) in [
            ("2", "4", 6),
            ("2, borrowingLimit: 1", "4", 3),
            ("2, borrowingLimit: 9", "4, lendingLimit: 1", 3),
            ("2, lendingLimit: 0", "4", 6),
            ("0", "4, lendingLimit: 9", 4),
        ] {
            let queues =
                format!("own: {{cohortName: c, CPU<{own}>}}, peer: {{cohort: c, CPU<{peer}>}}, far: {{CPU<9>}}");
            assert_eq!(most(&format!("{{cohorts: [], clusterQueues: {{{queues}}}}}")), Ok(expected), "{queues}");
        }
    }

    #[test]
    fn limits_hold_at_every_level_of_nested_cohorts() {
        for (left, right, expected) in [
            ("0", "0", 7),
            ("3", "5", 15),
            ("0, borrowingLimit: 1", "0", 3),
            ("0", "0, lendingLimit: 2", 5),
            ("0, lendingLimit: 0", "1, lendingLimit: 0", 3),
        ] {
            let tree = format!(
                "{{clusterQueues: {{own: {{cohortName: left, CPU<2>}}, cousin: {{cohortName: right, CPU<4>}}}},
                  cohorts: {{left: {{parentName: root, CPU<{left}>}}, right: {{parentName: root, CPU<{right}>}},
                    root: {{CPU<1>}}}}}}"
            );
            assert_eq!(most(&tree), Ok(expected), "{tree}");
        }
    }

    #[test]
    fn a_cycle_spoils_only_the_queues_below_it() {
        let cohorts = "cohorts: {leaf: {parentName: a}, a: {parentName: b}, b: {parentName: a}, fine: {CPU<1>}}";
        let within = |cohort| most(&format!("{{{cohorts}, clusterQueues: {{own: {{cohortName: {cohort}, CPU<2>}}}}}}"));
        assert_eq!([within("leaf"), within("fine")], [Err("Cycle(\"a\")".to_owned()), Ok(3)]);
    }

    #[test]
    fn borrowing_is_unknown_unless_every_lender_is_known() {
        let unknown = Err("Unknown".to_owned());
        assert_eq!(most("clusterQueues: {own: {cohortName: c, CPU<2>}}"), unknown);
        assert_eq!(most("{cohorts: [], clusterQueues: {own: {cohortName: c, CPU<2>}, unread: null}}"), unknown);
        assert_eq!(most("clusterQueues: {own: {CPU<2>}}"), Ok(2));
    }
}
