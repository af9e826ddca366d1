//! Queues that admit nothing from this namespace.

use std::fmt::Display;

use super::scope::unmet_key;
use super::{IN_QUEUE, NEVER_ADMITTED, Pending, Queued};
use crate::facts::kueue::{ClusterQueue, StopPolicy};
use crate::facts::{CLUSTER_WIDE, NoSupply, Table};

use crate::rules::prelude::*;

rule! {
    /// The workload's queue admits nothing.
    ///
    /// That is so while the LocalQueue or its ClusterQueue is stopped; while the ClusterQueue, one of its flavors,
    /// their Topologies or its admission checks is missing; while it has no resource group; and while its cohorts form
    /// a cycle.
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
    let Some(local) = local else { return };
    if queued.is_admitted {
        return;
    }
    let mut wait = |kind: &str, name: &str, defect: &dyn Display| {
        let message = format_args!("{kind} {} {defect}, so Kueue admits nothing from it", quoted(name));
        report.problem(queued.label(), message, "use another queue, or ask the administrator to fix this one");
    };
    if local.stop_policy != StopPolicy::None {
        wait("LocalQueue", queued.queue, &"is stopped");
    }
    let name = &*local.cluster_queue;
    if !name.is_empty() && lacks(facts.queues.cluster_queues(), name) {
        wait(
            "LocalQueue",
            queued.queue,
            &format_args!("points to ClusterQueue {}, which does not exist", quoted(name)),
        );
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
    let known_flavors = queue.flavors().filter_map(|name| facts.resource_flavors.get(CLUSTER_WIDE, name));
    let topologies = known_flavors.filter_map(|flavor| flavor.topology_name.as_deref());
    let topologies = all_of(topologies.filter(|name| lacks(&facts.topologies, name)).map(quoted));
    for (kind, names) in [("ResourceFlavor", flavors), ("AdmissionCheck", checks), ("Topology", topologies)] {
        if !names.is_empty() {
            defects.push(format!("needs the missing {kind} {names}"));
        }
    }
    if let Err(NoSupply::Cycle(cohort)) = facts.queues.supply(queue) {
        defects.push(format!("belongs to Cohort {}, whose parents form a cycle", quoted(cohort)));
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
        None => (
            "has no namespaceSelector, which selects no namespace".to_owned(),
            "ask the administrator to add one; namespaceSelector: {} selects all",
        ),
        Some(selector) => {
            let Some(key) = unmet_key(selector, namespace, report.facts()) else { return };
            let problem =
                format!("does not select namespace {} because of its label {}", quoted(namespace), escaped(key));
            (problem, "use another queue, or ask the administrator to label the namespace")
        }
    };
    report.problem(queued.label(), format_args!("ClusterQueue {} {problem}, so {NEVER_ADMITTED}", quoted(name)), hint);
}
