//! A RayService that is not admitted at once.

use super::{IN_QUEUE, Pending, Queued, is_stored};
use crate::model::kinds::RayService;
use crate::rules::prelude::*;

rule! {
    /// A RayService has to wait in its queue, and then does not start.
    ///
    /// KubeRay creates the service's RayCluster while it is suspended, and does not resume that cluster when Kueue
    /// admits the service. Delete the RayCluster after admission, and KubeRay creates one that runs.
    ///
    /// This is reported when the service is created while the ClusterQueue's quota is in use, and again when Kueue
    /// admits a service that has such a cluster.
    Warn "kueue/ray-service-waits",
    checks: [Pending => would_wait, Queued => has_waited],
    example: Example::at(example::Place::new(Kind::RayService, ""))
        .facts("
            localQueues: {ml/research: {clusterQueue: shared}}
            queues:
              clusterQueues:
                shared:
                  namespaceSelector: {}
                  resourceGroups:
                    - coveredResources: [cpu, memory]
                      flavors: [{name: any, resources: [{name: cpu, nominalQuota: 8}, {name: memory, nominalQuota: 1Ti}]}]
                  reserved: [{name: any, resources: [{name: cpu, total: 6}]}]")
        .bad(IN_QUEUE)
        .finds("metadata.labels[kueue.x-k8s.io/queue-name]"),
}

fn would_wait(pending: &Pending, report: &mut Report) {
    let workload = pending.queued.workload;
    if workload.kind != Kind::RayService || is_stored(workload) {
        return;
    }
    let Some(resource) = resource_in_use(pending, report.facts()) else { return };
    let queue = quoted(pending.name);
    report.problem(
        pending.queued.label(),
        format_args!(
            "ClusterQueue {queue} has too little {} free, and a RayService that has to wait does not start by itself",
            escaped(resource)
        ),
        "create it when the quota is free, or delete its RayCluster once Kueue has admitted it",
    );
}

/// Returns a resource for which the workload fits the queue's quota, but not alongside the workloads already admitted.
fn resource_in_use<'a>(pending: &Pending<'a>, facts: &Facts) -> Option<&'a str> {
    let supply = facts.queues.supply(pending.queue).ok()?;
    for group in &pending.queue.resource_groups {
        for resource in &group.covered_resources {
            let needed: Quantity = pending.pod_sets.iter().map(|pod_set| pod_set.total(resource)).sum();
            let most: Quantity = group.flavors.iter().map(|flavor| supply.most(&flavor.name, resource)).sum();
            if needed <= most && needed > most.saturating_sub(pending.queue.reserved_of(resource)) {
                return Some(resource);
            }
        }
    }
    None
}

fn has_waited(queued: &Queued, report: &mut Report) {
    let workload = queued.workload;
    if workload.kind != Kind::RayService || workload.is_suspended {
        return;
    }
    let Some(stored) = workload.old::<RayService>() else { return };
    let cluster = Text::view(stored.status().node().child("pendingServiceStatus").child("rayClusterName"));
    if stored.spec().ray_cluster_config().suspend().is_true() && !cluster.is_empty() {
        report.problem(
            queued.label(),
            format_args!("KubeRay created RayCluster {cluster} while this waited in its queue, and will not resume it"),
            "if that RayCluster stays suspended, delete it, and KubeRay creates one that runs",
        );
    }
}
