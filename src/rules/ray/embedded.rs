//! Fields of a cluster spec that mean something else inside a RayJob, a RayCronJob or a RayService.

use crate::rules::prelude::*;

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
    let embedded = workload.ray_cluster.as_ref().filter(|cluster| cluster.is_embedded() && cluster.is_created);
    let Some(spec) = embedded.map(|cluster| cluster.spec) else { return };
    // Kueue suspends a RayService this way, and resumes it when it is admitted.
    let is_queued =
        workload.kind == Kind::RayService && workload.metadata.labels().get("kueue.x-k8s.io/queue-name").is_some();
    if spec.suspend().is_true() && !is_queued {
        let message = "this is copied to the RayCluster, which then gets no Pods while KubeRay waits for it";
        report.problem(spec.suspend(), message, "remove it, or set suspend beside this spec");
    }
    if !matches!(spec.managed_by().as_str(), "" | "ray.io/kuberay-operator") && !workload.is_managed_elsewhere() {
        let message = "this is copied to the RayCluster, so KubeRay ignores the cluster that it made and waits for it";
        report.problem(spec.managed_by(), message, "remove it, or set managedBy beside this spec");
    }
}
