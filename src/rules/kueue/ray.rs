//! What Kueue asks of the Ray kinds.

use super::labels::ELASTIC;
use super::scope::Unmanaged;
use super::{IN_QUEUE, NO_WORKLOAD, Queued, REFUSED, is_out_of_scope, is_stored, way_out};
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;

const MULTI_KUEUE: &str = "kueue.x-k8s.io/multikueue";

/// A queued object without anteroom's own defaults.
struct AsWritten<'a>(Queued<'a>);

subject!(AsWritten);

/// Runs the rules for mistakes that anteroom's defaults would otherwise fix without a warning.
pub fn check_as_written(workload: &Workload<'_>, report: &mut Report<'_>) {
    if is_out_of_scope(workload) || Unmanaged::of(workload, report).is_some() {
        return;
    }
    if let Some(queued) = Queued::new(workload, report.facts()) {
        report.examine(&AsWritten(queued));
    }
}

fn created_cluster<'a>(queued: &Queued<'a>) -> Option<&'a Cluster<'a>> {
    queued.workload.ray_cluster.as_ref().filter(|cluster| cluster.is_created)
}

pub fn is_elastic(cluster: &Cluster) -> bool {
    cluster.annotation(ELASTIC).is_some_and(|value| value == "true")
}

rule! {
    /// A queued RayJob does not shut its cluster down.
    ///
    /// Kueue gives the quota back when the job ends, so the cluster must end with it.
    Warn "kueue/needs-shutdown",
    checks: [Queued => shutdown],
    example: Example::at(example::RAY_JOB_SPEC)
        .given(IN_QUEUE)
        .bad("shutdownAfterJobFinishes: false")
        .good("shutdownAfterJobFinishes: true")
        .finds(".shutdownAfterJobFinishes"),
}

fn shutdown(queued: &Queued, report: &mut Report) {
    // A suspended RayJob is skipped, because `rayjob/suspend-needs-shutdown` reports the same problem.
    if let Some(job) = queued.workload.ray_job.filter(|job| !job.selects_cluster && !job.spec.suspend().is_true())
        && !job.spec.shutdown_after_job_finishes().is_true()
    {
        report.problem(
            job.spec.shutdown_after_job_finishes(),
            format_args!(
                "a RayJob in queue {} needs shutdownAfterJobFinishes: true, so {REFUSED}",
                quoted(queued.queue)
            ),
            "set shutdownAfterJobFinishes to true",
        );
    }
}

rule! {
    /// A queued RayJob runs on an existing cluster.
    ///
    /// Kueue suspends it, and makes no Workload, since it has no Pods to count. The job is otherwise valid, so this is
    /// reported only where Kueue is known to be installed.
    Warn "kueue/cluster-selector",
    checks: [Queued => cluster_selector],
    example: Example::at(example::RAY_JOB)
        .given("spec: {rayClusterSpec: null, clusterSelector: {ray.io/cluster: shared}}")
        .facts("localQueues: [ml/research]")
        .bad(IN_QUEUE)
        .finds("spec.clusterSelector"),
}

fn cluster_selector(queued: &Queued, report: &mut Report) {
    // A suspended RayJob is skipped, because `rayjob/selector-suspend` reports the same problem.
    if let Some(job) = queued.workload.ray_job.filter(|job| job.selects_cluster && !job.spec.suspend().is_true()) {
        let outcome = match job.spec.ray_cluster_spec().is_set() {
            true => REFUSED,
            false if report.facts().has_kueue() => NO_WORKLOAD,
            false => return,
        };
        report.problem(
            job.spec.cluster_selector(),
            format_args!("a RayJob with clusterSelector cannot wait in queue {}, so {outcome}", quoted(queued.queue)),
            format_args!("{}, or give the job a rayClusterSpec in place of clusterSelector", way_out(queued.queue)),
        );
    }
}

rule! {
    /// A queued Ray cluster autoscales, and is not an elastic job.
    ///
    /// Kueue then needs the annotation `kueue.x-k8s.io/elastic-job: "true"`, and its feature gate
    /// `ElasticJobsViaWorkloadSlices`, which is off by default before 0.18. A RayCluster that MultiKueue runs cannot
    /// autoscale at all.
    Warn "kueue/autoscaling",
    checks: [Queued => autoscaling],
    example: Example::at(example::RAY_CLUSTER)
        .given(IN_QUEUE)
        .bad("spec: {enableInTreeAutoscaling: true}")
        .good("metadata: {annotations: {kueue.x-k8s.io/elastic-job: \"true\"}}\nspec: {enableInTreeAutoscaling: true}")
        .finds("spec.enableInTreeAutoscaling"),
}

fn autoscaling(queued: &Queued, report: &mut Report) {
    let Some(cluster) = created_cluster(queued).filter(|cluster| cluster.autoscaling) else { return };
    let gate = Gate::ElasticJobsViaWorkloadSlices;
    let is_gate_off = !report.target().is_on(gate) && !report.target().doubts_gate(gate);
    let (problem, hint) = if cluster.owner == Kind::RayCluster && cluster.spec.managed_by() == MULTI_KUEUE {
        ("a cluster that MultiKueue runs cannot autoscale", "use a queue that runs it in this cluster")
    } else if is_gate_off {
        (
            "autoscaling needs Kueue's feature gate ElasticJobsViaWorkloadSlices, which is off",
            "have the gate turned on and annotate this with kueue.x-k8s.io/elastic-job: \"true\"",
        )
    } else if is_elastic(cluster) {
        return;
    } else if cluster.owner == Kind::RayCronJob {
        ("the jobs of a RayCronJob cannot be marked as elastic", way_out(queued.queue))
    } else {
        (
            "a queued cluster may autoscale only as an elastic job",
            "add the annotation kueue.x-k8s.io/elastic-job: \"true\"",
        )
    };
    let field = cluster.spec.enable_in_tree_autoscaling();
    report.problem(field, format_args!("{problem}, so {REFUSED}"), format_args!("{hint}, or turn autoscaling off"));
}

rule! {
    /// A group of a new, queued Ray cluster has no `rayStartParams`.
    ///
    /// When Kueue's webhook changes the object, as it does to suspend it, it writes null there, and the API server
    /// refuses that. Anteroom's mutating webhook fills the field in, so only `anteroom check` reports this.
    Warn "kueue/start-params-missing",
    checks: [AsWritten => start_params],
    example: Example::at(example::WORKER)
        .given(IN_QUEUE)
        .bad("rayStartParams: null")
        .good("rayStartParams: {}")
        .finds(".rayStartParams"),
}

fn start_params(AsWritten(queued): &AsWritten, report: &mut Report) {
    let workload = queued.workload;
    let Some(cluster) = created_cluster(queued) else { return };
    let gets_gates = is_elastic(cluster) && workload.kind != Kind::RayJob;
    let gets_label = workload.kind == Kind::RayCronJob || queued.label().is_empty();
    if is_stored(workload) || (workload.is_suspended && !gets_gates && !gets_label) {
        return;
    }
    let params = workload.groups.iter().filter_map(|group| Some(group.ray?.params));
    for field in params.filter(|params| !params.is_set()) {
        let message = "Kueue's webhook turns missing rayStartParams into null, so the API server refuses this unless anteroom's webhook is installed";
        report.problem(field, message, "write rayStartParams: {}".safe_fix(Edit::Set(serde_json::json!({}))));
    }
}
