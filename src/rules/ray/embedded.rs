//! Fields of a cluster spec that mean something else inside a RayJob, a RayCronJob or a RayService.

use crate::rules::prelude::*;
use crate::workload::QUEUE_LABEL;

rule! {
    /// An embedded cluster spec has `suspend`, or a `managedBy` that is not KubeRay.
    ///
    /// KubeRay copies both to the RayCluster that it makes, and then waits for Pods that nobody starts. A RayJob has both
    /// fields in its own spec.
    Warn "ray/embedded-cluster-idle",
    checks: [Workload => idle],
    example: Example::at(example::RAY_JOB_SPEC)
        .bad("rayClusterSpec: {suspend: true}")
        .good("suspend: true\nshutdownAfterJobFinishes: true")
        .finds(".rayClusterSpec.suspend"),
}

fn idle(workload: &Workload, report: &mut Report) {
    let Some(cluster) = &workload.ray_cluster else { return };
    if !cluster.is_embedded() || !cluster.is_created {
        return;
    }
    let spec = cluster.spec;
    let is_service = workload.kind == Kind::RayService;
    // Kueue suspends a queued RayService by setting `suspend` in the embedded cluster spec, and resumes the
    // RayService on admission.
    let is_queued = is_service && workload.metadata.labels().get(QUEUE_LABEL).is_some();
    if spec.suspend().is_true() && !is_queued {
        let message = "KubeRay creates the RayCluster suspended, and then waits for Pods that never start";
        let hint = if is_service {
            "remove it, or set spec.suspend on the RayService instead"
        } else {
            "remove it, or set suspend and shutdownAfterJobFinishes beside rayClusterSpec instead"
        };
        report.problem(spec.suspend(), message, hint);
    }
    if !matches!(spec.managed_by().as_str(), "" | "ray.io/kuberay-operator") && !workload.is_managed_elsewhere() {
        let message = "KubeRay creates the RayCluster with this managedBy, and then neither runs it nor stops waiting";
        report.problem(spec.managed_by(), message, "remove it, or move it one level up, out of the cluster's spec");
    }
}
