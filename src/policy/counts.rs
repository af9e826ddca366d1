//! Counts the Pods that a group can get, even if its numbers were chosen to look small.

use crate::workload::ray::Replicas;
use crate::workload::{PodCount, PodGroup, Workload};

/// The count of `group`, allowing for two ways in which KubeRay makes more Pods than a worker group seems to ask for.
///
/// - KubeRay leaves a `numOfHosts` of 0 out when it next writes the object, and the API server then makes it 1.
/// - KubeRay multiplies the replicas by `numOfHosts` in 32 bits, so a negative one can give any number of Pods.
pub fn pod_count(workload: &Workload<'_>, group: &PodGroup<'_>) -> PodCount {
    let Some(worker) = group.ray_worker() else { return group.count };
    let hosts = match worker.num_of_hosts().or(1) {
        0 => 1,
        hosts => hosts,
    };
    let Replicas { min, max, .. } = Replicas::of(worker);
    let replicas = worker.replicas().or(0);
    let replicas = if replicas < min { min } else { replicas.min(max) };
    let pods = |replicas: i64| match replicas * hosts {
        product if product < i32::MIN.into() => i32::MAX.into(),
        product => product.max(0),
    };

    let asked = if worker.suspend().is_true() { 0 } else { pods(replicas) };
    if workload.ray_cluster.as_ref().is_some_and(|cluster| cluster.autoscaling) {
        PodCount { fewest: pods(min).min(asked), asked, most: pods(min).max(pods(max)) }
    } else {
        PodCount { fewest: asked, asked, most: pods(replicas) }
    }
}
