//! Which cluster a RayJob runs on.

use super::{Job, Mode, ON_EXISTING_CLUSTER, SPEC};
use crate::rules::kueue::way_out;
use crate::rules::prelude::*;
use crate::rules::ray::{refuse, refuse_since};
use crate::workload::QUEUE_LABEL;
use crate::workload::ray::CLUSTER_KEY;

const SELECTING: Example = SPEC.given(ON_EXISTING_CLUSTER);

rule! {
    /// A RayJob has neither `rayClusterSpec` nor `clusterSelector`.
    Deny "rayjob/no-cluster",
    checks: [Job => no_cluster],
    example: SPEC.bad("rayClusterSpec: null").good("rayClusterSpec: null\nclusterSelector: {ray.io/cluster: shared}")
        .finds(".rayClusterSpec"),
}

fn no_cluster(job: &Job, report: &mut Report) {
    if !job.selects_cluster && !job.spec.ray_cluster_spec().is_set() {
        let hint = "add rayClusterSpec for a cluster of its own, or clusterSelector for an existing one";
        refuse(job.spec.ray_cluster_spec(), "the job has no cluster to run on", hint, report);
    }
}

rule! {
    /// A RayJob has both `rayClusterSpec` and `clusterSelector`.
    ///
    /// The selector wins. KubeRay still validates the spec, and makes nothing from it.
    Warn "rayjob/cluster-spec-ignored",
    checks: [Job => both],
    example: SPEC
        .bad("clusterSelector: {ray.io/cluster: shared}")
        .good("clusterSelector: {ray.io/cluster: shared}\nrayClusterSpec: null").finds(".rayClusterSpec"),
}

fn both(job: &Job, report: &mut Report) {
    if job.selects_cluster && job.spec.ray_cluster_spec().is_set() {
        let message = "clusterSelector picks an existing cluster, so rayClusterSpec is ignored";
        report.problem(
            job.spec.ray_cluster_spec(),
            message,
            "remove rayClusterSpec, or remove clusterSelector to get a new cluster",
        );
    }
}

rule! {
    /// `clusterSelector` does not name a cluster under `ray.io/cluster`.
    ///
    /// It is not a label selector: KubeRay reads that one key, as the name of a RayCluster in the same namespace.
    Deny "rayjob/selector-cluster-name",
    checks: [Job => cluster_name],
    example: SPEC
        .given("spec: {rayClusterSpec: null}")
        .bad("clusterSelector: {cluster: shared}")
        .good("clusterSelector: {ray.io/cluster: shared}").finds(".clusterSelector"),
    denies_since: Behaviour::ValidatesSelectorKey,
}

fn cluster_name(job: &Job, report: &mut Report) {
    let selector = job.spec.cluster_selector();
    if job.selects_cluster && selector.at(CLUSTER_KEY).is_empty() {
        let problem = format_args!("clusterSelector has no value for the key {CLUSTER_KEY}");
        refuse_since(
            Behaviour::ValidatesSelectorKey,
            selector,
            problem,
            format_args!("write \"{CLUSTER_KEY}: NAME\", with the name of the RayCluster"),
            report,
        );
    }
}

rule! {
    /// A RayJob on an existing cluster is suspended.
    ///
    /// Suspending means deleting the cluster, which this job does not own.
    Deny "rayjob/selector-suspend",
    checks: [Job => suspend],
    example: SELECTING.bad("suspend: true").good("suspend: false").finds(".suspend"),
}

fn suspend(job: &Job, report: &mut Report) {
    if job.selects_cluster && job.spec.suspend().is_true() {
        // If the RayJob is in a queue, Kueue set `suspend`, so the hint says how to leave the queue.
        let way_out = job.workload.metadata.labels().at(QUEUE_LABEL).non_empty().map_or("remove suspend", way_out);
        let hint = format_args!("{way_out}, or give the job a rayClusterSpec in place of clusterSelector");
        refuse(job.spec.suspend(), "a job on an existing cluster cannot be suspended or queued", hint, report);
    }
}

rule! {
    /// A RayJob on an existing cluster is in `SidecarMode`.
    Deny "rayjob/selector-sidecar",
    checks: [Job => sidecar],
    example: SELECTING.bad("submissionMode: SidecarMode").good("submissionMode: K8sJobMode").finds(".submissionMode"),
    since: Behaviour::SidecarMode,
}

fn sidecar(job: &Job, report: &mut Report) {
    if job.selects_cluster && job.mode == Some(Mode::Sidecar) {
        let problem = "SidecarMode cannot be combined with clusterSelector";
        refuse(job.spec.submission_mode(), problem, "use K8sJobMode or HTTPMode", report);
    }
}

rule! {
    /// A RayJob on an existing cluster has a `backoffLimit`.
    ///
    /// Each retry replaces the cluster, which this job does not own.
    Deny "rayjob/selector-backoff",
    checks: [Job => backoff],
    example: SELECTING.bad("backoffLimit: 2").good("backoffLimit: 0").finds(".backoffLimit"),
    denies_since: Behaviour::ValidatesSelectorBackoff,
}

fn backoff(job: &Job, report: &mut Report) {
    if job.selects_cluster && job.spec.backoff_limit().or(0) > 0 {
        refuse_since(
            Behaviour::ValidatesSelectorBackoff,
            job.spec.backoff_limit(),
            "a job on an existing cluster cannot be retried",
            "remove backoffLimit",
            report,
        );
    }
}
