//! Queues that admit nothing from this namespace.

use std::fmt::Display;

use super::{IN_QUEUE, NEVER_ADMITTED, Pending, Queued};
use crate::facts::kueue::{ClusterQueue, StopPolicy};
use crate::facts::{CLUSTER_WIDE, NoSupply, Table};
use crate::model::values::selector::Selector;
use crate::rules::prelude::*;

/// The one label that every namespace is known to have.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

rule! {
    /// The workload's queue admits nothing.
    ///
    /// That is so while the LocalQueue or its ClusterQueue is stopped; while the ClusterQueue, any of its flavors or
    /// one of its admission checks is missing; while it has no resource group; and while its cohorts form a cycle.
    Warn "kueue/queue-inactive",
    checks: [Queued => inactive],
    example: Example::at(example::JOBSET)
        .facts("localQueues: {ml/old: {stopPolicy: Hold}, ml/research: {}}")
        .bad("metadata: {labels: {kueue.x-k8s.io/queue-name: old}}")
        .good(IN_QUEUE)
        .finds("metadata.labels[kueue.x-k8s.io/queue-name]"),
}

fn inactive(queued: &Queued, report: &mut Report) {
    let facts = report.facts();
    let local = queued.workload.namespace.and_then(|namespace| facts.local_queues.get(namespace, queued.queue));
    let Some(local) = local.filter(|_| !queued.is_admitted) else { return };
    let mut wait = |kind: &str, name: &str, defect: &dyn Display| {
        let message = format_args!("{kind} {} {defect}, so Kueue admits nothing from it", quoted(name));
        report.problem(queued.label(), message, "use another queue, or ask the administrator of this one");
    };
    if local.stop_policy != StopPolicy::None {
        wait("LocalQueue", queued.queue, &"is stopped");
    }
    let name = &*local.cluster_queue;
    if !name.is_empty() && lacks(facts.queues.cluster_queues(), name) {
        wait("LocalQueue", queued.queue, &format_args!("feeds ClusterQueue {}, which does not exist", quoted(name)));
    }
    if let Some((name, queue)) = queued.cluster_queue(facts) {
        defects(queue, facts).iter().for_each(|defect| wait("ClusterQueue", name, defect));
    }
}

fn lacks<T>(table: &Table<T>, name: &str) -> bool {
    table.within(CLUSTER_WIDE).is_some_and(|objects| !objects.contains_key(name))
}

fn defects(queue: &ClusterQueue, facts: &Facts) -> Vec<String> {
    let mut defects = Vec::new();
    if queue.stop_policy != StopPolicy::None {
        defects.push("is stopped".to_owned());
    }
    if queue.resource_groups.is_empty() {
        defects.push("has no resourceGroups".to_owned());
    }
    let flavors = all_of(queue.flavors().filter(|name| lacks(&facts.resource_flavors, name)).map(quoted));
    let checks = all_of(queue.admission_checks().filter(|name| lacks(&facts.admission_checks, name)).map(quoted));
    for (kind, names) in [("ResourceFlavor", flavors), ("AdmissionCheck", checks)] {
        defects.extend((!names.is_empty()).then(|| format!("needs the missing {kind} {names}")));
    }
    if let Err(NoSupply::Cycle(cohort)) = facts.queues.supply(queue) {
        defects.push(format!("is below Cohort {}, which is its own ancestor", quoted(cohort)));
    }
    defects
}

rule! {
    /// The ClusterQueue's `namespaceSelector` does not match the workload's namespace.
    ///
    /// A ClusterQueue that has none selects no namespace; `{}` selects all.
    Warn "kueue/namespace-not-selected",
    checks: [Pending => namespace],
    example: Example::at(example::JOBSET).facts("
        namespaces: {ml: {team: research}}
        localQueues: {ml/ads: {clusterQueue: ads}, ml/research: {}}
        queues:
          clusterQueues:
            ads:
              namespaceSelector: {matchLabels: {team: ads}}
              resourceGroups:
                - coveredResources: [cpu, memory]
                  flavors: [{name: any, resources: [{name: cpu, nominalQuota: 64}, {name: memory, nominalQuota: 1Ti}]}]")
        .bad("metadata: {labels: {kueue.x-k8s.io/queue-name: ads}}")
        .good(IN_QUEUE)
        .finds("metadata.labels[kueue.x-k8s.io/queue-name]"),
}

fn namespace(&Pending { queued, name, queue, .. }: &Pending, report: &mut Report) {
    let Some(namespace) = queued.workload.namespace else { return };
    let (problem, hint) = match &queue.namespace_selector {
        None => {
            ("has no namespaceSelector, which selects no namespace".to_owned(), "have it given one; {} selects all")
        }
        Some(selector) => {
            let Some(key) = unmet_key(selector, namespace, report.facts()) else { return };
            let problem = format!("does not select namespace {}, by the label {}", quoted(namespace), escaped(key));
            (problem, "use another queue, or have the namespace labelled to match")
        }
    };
    report.problem(queued.label(), format_args!("ClusterQueue {} {problem}, so {NEVER_ADMITTED}", quoted(name)), hint);
}

/// A label by which `selector` is known to leave `namespace` out.
fn unmet_key<'s>(selector: &'s Selector, namespace: &str, facts: &Facts) -> Option<&'s str> {
    let labels = facts.namespaces.get(CLUSTER_WIDE, namespace).map(|namespace| &namespace.labels);
    let label = |key: &str| if key == NAME_LABEL { Some(namespace) } else { labels?.get(key).map(Box::as_ref) };
    selector.unmet_keys(label).find(|key| labels.is_some() || *key == NAME_LABEL)
}
