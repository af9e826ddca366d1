//! How a RayJob is suspended, retried, timed out and updated.

use super::{Job, Mode, SPEC, Update};
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::rules::ray::updates::first_change;
use crate::rules::ray::{REJECTED, refuse};

rule! {
    /// A RayJob is suspended, and `shutdownAfterJobFinishes` is not true.
    ///
    /// Kueue suspends every RayJob that it queues, so those need the setting too.
    Deny "rayjob/suspend-needs-shutdown",
    checks: [Job => suspend],
    example: SPEC.bad("suspend: true").good("suspend: true\nshutdownAfterJobFinishes: true").finds(".suspend"),
}

fn suspend(job: &Job, report: &mut Report) {
    if job.spec.suspend().is_true() && !job.shuts_down && !job.selects_cluster {
        let hint = if job.spec.deletion_strategy().deletion_rules().is_empty() {
            "set shutdownAfterJobFinishes to true"
        } else {
            "set shutdownAfterJobFinishes to true, and remove deletionStrategy, which cannot be combined with it"
        };
        let message = "a suspended or queued job needs shutdownAfterJobFinishes: true, or KubeRay rejects the job";
        report.problem(job.spec.suspend(), message, hint);
    }
}

rule! {
    /// `ttlSecondsAfterFinished` is negative.
    Deny "rayjob/ttl-negative",
    checks: [Job => |job, report| _ = checks::within(job.spec.ttl_seconds_after_finished(), 0.., REJECTED, report)],
    example: SPEC.bad("ttlSecondsAfterFinished: -1").good("ttlSecondsAfterFinished: 0")
        .finds(".ttlSecondsAfterFinished"),
}

rule! {
    /// `ttlSecondsAfterFinished` is set, and `shutdownAfterJobFinishes` is not true.
    ///
    /// The TTL only delays that shutdown.
    Deny "rayjob/ttl-needs-shutdown",
    checks: [Job => ttl],
    example: SPEC.bad("ttlSecondsAfterFinished: 60").good("ttlSecondsAfterFinished: 60\nshutdownAfterJobFinishes: true")
        .finds(".ttlSecondsAfterFinished"),
}

fn ttl(job: &Job, report: &mut Report) {
    let field = job.spec.ttl_seconds_after_finished();
    if field.or(0) > 0 && !job.shuts_down {
        let hint = if job.spec.deletion_strategy().deletion_rules().is_empty() {
            "set shutdownAfterJobFinishes to true, or remove the TTL"
        } else {
            "remove it, and give the deletion rules a ttlSeconds"
        };
        let message = "ttlSecondsAfterFinished needs shutdownAfterJobFinishes: true, or KubeRay rejects the job";
        report.problem(field, message, hint);
    }
}

rule! {
    /// `activeDeadlineSeconds` is not positive.
    ///
    /// Leave it out for no deadline.
    Deny "rayjob/active-deadline",
    checks: [Job => |job, report| deadline(job.spec.active_deadline_seconds(), report)],
    example: SPEC.bad("activeDeadlineSeconds: 0").good("activeDeadlineSeconds: 3600").finds(".activeDeadlineSeconds"),
}

rule! {
    /// `preRunningDeadlineSeconds` is not positive.
    ///
    /// Leave it out for no deadline.
    Deny "rayjob/pre-running-deadline",
    checks: [Job => |job, report| deadline(job.spec.pre_running_deadline_seconds(), report)],
    example: SPEC.bad("preRunningDeadlineSeconds: 0").good("preRunningDeadlineSeconds: 600")
        .finds(".preRunningDeadlineSeconds"),
    since: Behaviour::PreRunningDeadline,
}

fn deadline(field: Int, report: &mut Report) {
    if let Some(seconds @ ..=0) = field.get() {
        refuse(
            field,
            format_args!("the deadline of {seconds} seconds is not positive"),
            "use 1 or more, or leave it out for no deadline",
            report,
        );
    }
}

rule! {
    /// `backoffLimit` is negative.
    Deny "rayjob/backoff-negative",
    checks: [Job => |job, report| _ = checks::within(job.spec.backoff_limit(), 0.., REJECTED, report)],
    example: SPEC.bad("backoffLimit: -1").good("backoffLimit: 2").finds(".backoffLimit"),
}

rule! {
    /// A RayJob in `InteractiveMode` has a `backoffLimit`.
    ///
    /// A retry makes a new cluster, to which nobody would submit the job.
    Deny "rayjob/interactive-backoff",
    checks: [Job => interactive_backoff],
    example: SPEC.bad("submissionMode: InteractiveMode\nbackoffLimit: 2").good("submissionMode: InteractiveMode")
        .finds(".backoffLimit"),
}

fn interactive_backoff(job: &Job, report: &mut Report) {
    if job.mode == Some(Mode::Interactive) && job.spec.backoff_limit().or(0) > 0 {
        refuse(job.spec.backoff_limit(), "a job in InteractiveMode cannot be retried", "remove backoffLimit", report);
    }
}

rule! {
    /// An update takes a RayJob out of `InteractiveMode` while it waits for its submission.
    ///
    /// KubeRay then fails it for good.
    Deny "rayjob/waiting-mode",
    checks: [Update => waiting_mode],
    example: SPEC
        .given("status: {jobDeploymentStatus: Waiting}")
        .old("submissionMode: InteractiveMode")
        .bad("submissionMode: K8sJobMode")
        .good("submissionMode: InteractiveMode").finds(".submissionMode"),
}

fn waiting_mode(&Update { old, new }: &Update, report: &mut Report) {
    let mode = new.spec().submission_mode();
    let is_waiting = [old, new].iter().any(|job| job.status().job_deployment_status() == "Waiting");
    if is_waiting && old.spec().submission_mode() == "InteractiveMode" && mode != "InteractiveMode" {
        let message = "the job is waiting for an interactive submission, so KubeRay would fail it in any other mode";
        report.problem(mode, message, "keep InteractiveMode, or create a new RayJob");
    }
}

rule! {
    /// An update changes `rayClusterSpec` after the cluster was created.
    ///
    /// KubeRay only logs the difference. What Kueue adds to the templates does not raise this.
    Warn "rayjob/update-ignored",
    checks: [Update => ignored_update],
    example: SPEC
        .given("status: {jobDeploymentStatus: Running, rayClusterName: train-x7k2p}")
        .old("{}")
        .bad("rayClusterSpec: {enableInTreeAutoscaling: true}")
        .good("activeDeadlineSeconds: 3600").finds(".rayClusterSpec.enableInTreeAutoscaling"),
}

fn ignored_update(&Update { old, new }: &Update, report: &mut Report) {
    const SET_BY_KUEUE: [&str; 5] = ["labels", "annotations", "nodeSelector", "tolerations", "schedulingGates"];
    let status = old.status();
    let before = old.spec();
    let after = new.spec();
    let has_cluster = match status.job_deployment_status().as_str() {
        "" => !status.ray_cluster_name().is_empty(),
        phase => !matches!(phase, "Suspending" | "Suspended" | "Retrying" | "ValidationFailed"),
    };
    if has_cluster
        && !(before.suspend().is_true() || after.suspend().is_true())
        && before.cluster_selector().is_empty()
        && let Some(change) = first_change(before.ray_cluster_spec(), after.ray_cluster_spec(), &SET_BY_KUEUE)
    {
        let message = "the job's RayCluster already exists, so KubeRay ignores this change";
        report.problem(change, message, "create a new RayJob, or edit its RayCluster to scale it");
    }
}
