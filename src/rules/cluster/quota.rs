//! ResourceQuotas that would reject a workload's Pods.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};

use super::{InCluster, SizedPod};
use crate::facts::{CLUSTER_WIDE, Quota, Scope};
use crate::model::kinds::PodAffinityTerm;
use crate::model::values::selector::SelectorOperator;
use crate::rules::prelude::*;
use crate::workload::size::shown;

/// The most terms of a sum that a message spells out.
const MAX_TERMS: usize = 5;

/// What one entry of `hard` counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Measure<'a> {
    Pods,
    Requests(&'a str),
    Limits(&'a str),
}

impl<'a> Measure<'a> {
    /// Parses a key of `hard`. Returns `None` for a resource that Pods do not consume.
    fn of(entry: &'a str) -> Option<Self> {
        let is_plain = |name| matches!(name, "cpu" | "memory" | "ephemeral-storage");
        match entry.split_once('.') {
            Some(("requests", resource)) => Some(Self::Requests(resource)),
            Some(("limits", resource)) => is_plain(resource).then_some(Self::Limits(resource)),
            _ if matches!(entry, "pods" | "count/pods") => Some(Self::Pods),
            _ => (is_plain(entry) || entry.starts_with("hugepages-")).then_some(Self::Requests(entry)),
        }
    }

    fn of_one(self, pod: &SizedPod) -> Quantity {
        match self {
            Self::Pods => 1.into(),
            Self::Requests(resource) => pod.request(resource),
            Self::Limits(resource) => pod.limit(resource),
        }
    }
}

/// Whether the quota's scopes are known to match `pod`.
fn covers(quota: &Quota, pod: &SizedPod, facts: &Facts) -> bool {
    let holds = |scope, operator: SelectorOperator, values: &[String]| match scope {
        Scope::Terminating => pod.spec.active_deadline_seconds().is_set(),
        Scope::NotTerminating => !pod.spec.active_deadline_seconds().is_set(),
        Scope::BestEffort => is_best_effort(pod),
        Scope::NotBestEffort => !is_best_effort(pod),
        Scope::CrossNamespacePodAffinity => looks_at_other_namespaces(pod),
        Scope::PriorityClass => priority_class(pod, facts).is_some_and(|class| {
            let label = if class.is_empty() { None } else { Some(class) };
            operator.accepts(label, values.iter().map(String::as_str))
        }),
        Scope::Other => false,
    };
    let selected = &quota.scope_selector.match_expressions;
    quota.scopes.iter().all(|scope| holds(*scope, SelectorOperator::Exists, &[]))
        && selected.iter().all(|wanted| holds(wanted.scope_name, wanted.operator, &wanted.values))
}

fn is_best_effort(pod: &SizedPod) -> bool {
    let amounts = ["cpu", "memory"].map(|name| [pod.size.requests.get(name), pod.size.limits.get(name)]);
    !amounts.into_iter().flatten().flatten().any(|amount| amount.is_positive())
}

/// Returns the name of the Pod's PriorityClass, or an empty string if it has none. Returns `None` if the Pod names no
/// class and the cluster's default is unknown.
fn priority_class<'a>(pod: &SizedPod<'a>, facts: &'a Facts) -> Option<&'a str> {
    pod.spec.priority_class_name().non_empty().or_else(|| {
        let defaults = facts.priority_classes.within(CLUSTER_WIDE)?.iter().filter(|(_, class)| class.global_default);
        Some(defaults.min_by_key(|(_, class)| class.value).map_or("", |(name, _)| name))
    })
}

fn looks_at_other_namespaces(pod: &SizedPod) -> bool {
    let crosses = |term: PodAffinityTerm| !term.namespaces().is_empty() || term.namespace_selector().is_set();
    let affinity = pod.spec.affinity();
    [affinity.pod_affinity(), Field::view(affinity.pod_anti_affinity().node())].into_iter().any(|terms| {
        let preferred = terms.preferred_during_scheduling_ignored_during_execution().iter();
        terms.required_during_scheduling_ignored_during_execution().iter().any(crosses)
            || preferred.map(|weighted| weighted.pod_affinity_term()).any(crosses)
    })
}

rule! {
    /// At its smallest, the workload needs more than a ResourceQuota allows in all.
    ///
    /// Some of its Pods would be refused even in an otherwise empty namespace. The sum counts replicas, hosts,
    /// sidecars, KubeRay's own containers, LimitRange defaults and the runtime's overhead. What others use at the
    /// moment is not counted, since waiting cures that.
    Warn "cluster/quota-exceeded",
    checks: [InCluster => exceeded],
    example: Example::at(example::JOBSET_SPEC)
        .facts("quotas: {ml/compute: {hard: {requests.cpu: 16}}}")
        .bad("
            replicatedJobs:
              - name: workers
                replicas: 5
                template:
                  spec:
                    template:
                      spec:
                        containers: [{name: main, image: 'example.com/train:1', resources: {limits: {cpu: 4}}}]")
        .good("
            replicatedJobs:
              - name: workers
                replicas: 4
                template:
                  spec:
                    template:
                      spec:
                        containers: [{name: main, image: 'example.com/train:1', resources: {limits: {cpu: 4}}}]"),
}

fn exceeded(in_cluster: &InCluster, report: &mut Report) {
    let (facts, Some(namespace)) = (report.facts(), in_cluster.namespace) else { return };
    for (name, quota) in facts.quotas.each(namespace) {
        let mut stages = stages(in_cluster.pods);
        stages.values_mut().for_each(|pods| pods.retain(|pod| pod.group.count.fewest > 0 && covers(quota, pod, facts)));
        for (entry, allowed) in quota.hard.iter() {
            let Some(measure) = Measure::of(entry) else { continue };
            let total = |pods: &[&SizedPod]| {
                pods.iter().map(|pod| measure.of_one(pod) * pod.group.count.fewest).sum::<Quantity>()
            };
            let Some(pods) = stages.values().max_by_key(|pods| total(pods)).filter(|pods| total(pods) > allowed) else {
                continue;
            };
            report.problem(
                in_cluster.workload.spec::<Opaque>(),
                format_args!(
                    "{entry} adds up to at least {} ({}), but ResourceQuota {} allows {}, so some Pods would be refused",
                    shown(entry, total(pods)),
                    sum(entry, measure, pods),
                    quoted(name),
                    shown(entry, allowed),
                ),
                "request less, or ask the administrator to raise the quota",
            );
        }
    }
}

/// Groups the Pods into stages that run at the same time. A replicated job that waits for another to complete is in a
/// later stage.
pub(super) fn stages<'p, 'a>(pods: &'p [SizedPod<'a>]) -> BTreeMap<usize, Vec<&'p SizedPod<'a>>> {
    let mut stage_of: HashMap<&str, usize> = HashMap::new();
    let mut stages: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for pod in pods {
        let after =
            pod.group.waits_for.iter().filter_map(|on| Some(stage_of.get(on.group)? + usize::from(on.until_complete)));
        let stage = after.max().unwrap_or(0);
        stage_of.insert(pod.group.name, stage);
        stages.entry(stage).or_default().push(pod);
    }
    stages
}

/// Spells out how the Pods' usage adds up, as in `head 2 + workers 6 x 4`.
fn sum(entry: &str, measure: Measure, pods: &[&SizedPod]) -> impl Display {
    fmt::from_fn(move |formatter| {
        let mut users = pods.iter().filter(|pod| measure.of_one(pod).is_positive());
        for (index, pod) in users.by_ref().take(MAX_TERMS).enumerate() {
            write!(formatter, "{}{} ", if index == 0 { "" } else { " + " }, one_line(pod.group.name, 30))?;
            match (measure, pod.group.count.fewest) {
                (Measure::Pods, count) => write!(formatter, "{count}")?,
                (_, 1) => write!(formatter, "{}", shown(entry, measure.of_one(pod)))?,
                (_, count) => write!(formatter, "{count} x {}", shown(entry, measure.of_one(pod)))?,
            }
        }
        match users.count() {
            0 => Ok(()),
            more => write!(formatter, " + {more} more"),
        }
    })
}

rule! {
    /// A container lacks a request or a limit that a ResourceQuota demands.
    ///
    /// Where a quota counts CPU or memory, the API server refuses a Pod unless each of its containers, init containers
    /// too, says how much it takes, or gets a default from a LimitRange.
    Warn "cluster/quota-needs-resources",
    checks: [SizedPod => unspecified],
    example: Example::at(example::CONTAINER)
        .facts("{quotas: {ml/compute: {hard: {requests.memory: 1Ti}}}, limitRanges: []}")
        .bad("resources: {limits: {cpu: 2, memory: null}}")
        .good("resources: {limits: {cpu: 2, memory: 8Gi}}").finds(".resources"),
}

fn unspecified(pod: &SizedPod, report: &mut Report) {
    let (facts, Some(namespace)) = (report.facts(), pod.workload.namespace) else { return };
    // While the LimitRanges are unknown, one of them may supply the missing requests and limits.
    if pod.is_sized_whole || facts.limit_ranges.within(namespace).is_none() {
        return;
    }
    let mut demanded_by = BTreeMap::new();
    for (name, quota) in facts.quotas.each(namespace).filter(|(_, quota)| covers(quota, pod, facts)) {
        for measure in quota.hard.iter().filter_map(|(entry, _)| Measure::of(entry)) {
            demanded_by.entry(measure).or_insert(name);
        }
    }
    for sized in &pod.containers {
        let lacking = demanded_by.iter().filter_map(|(measure, quota)| {
            let (side, amounts, resource) = match *measure {
                Measure::Requests(resource @ ("cpu" | "memory")) => ("requests", &sized.size.requests, resource),
                Measure::Limits(resource @ ("cpu" | "memory")) => ("limits", &sized.size.limits, resource),
                _ => return None,
            };
            (!amounts.contains_key(resource)).then(|| (format!("{side}.{resource}"), *quota))
        });
        let (lacking, mut quotas): (Vec<_>, Vec<_>) = lacking.unzip();
        quotas.sort_unstable();
        quotas.dedup();
        if !lacking.is_empty() {
            report.problem(
                pod.resources_of(sized),
                format_args!(
                    "{sized} has no {}, which ResourceQuota {} requires of every container, so no Pod can be created",
                    alternatives(&lacking),
                    all_of(quotas.into_iter().map(quoted)),
                ),
                format_args!("set {}", all_of(&lacking)),
            );
        }
    }
}
