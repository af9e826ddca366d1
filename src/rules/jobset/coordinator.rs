//! The coordinator: the one Pod whose address every other is given.

use super::{JobSet, is_indexed};
use crate::model::kinds::{Coordinator, ReplicatedJob};
use crate::rules::prelude::*;
use crate::workload::jobset::coordinator_address;

const COORDINATOR: Example = Example::at(example::Place::new(Kind::JobSet, "spec.coordinator"));

/// Returns the coordinator and the replicated job that it names, or `None` if either is missing.
fn resolve<'a>(set: &JobSet<'a>) -> Option<(Coordinator<'a>, ReplicatedJob<'a>)> {
    let coordinator = set.spec.coordinator().if_set()?;
    let name = coordinator.replicated_job().as_str();
    Some((coordinator, set.spec.replicated_jobs().iter().find(|entry| entry.name() == name)?))
}

/// The number of Pods in each Job, if they have indexes.
fn indexed_pods(entry: ReplicatedJob<'_>) -> Option<i64> {
    let job = entry.template().spec();
    job.completions().get().filter(|_| is_indexed(job))
}

fn require_index(index: Int, count: i64, noun: &str, owner: Text, report: &mut Report) {
    if (0..count).contains(&index.or(0)) {
        return;
    }
    let message = format_args!("{owner} has no {noun} with index {}, so there would be no coordinator", index.or(0));
    match count {
        ..=0 => report.problem(index, message, format_args!("give it at least one {noun}")),
        1 => report.problem(index, message, "use 0"),
        _ => report.problem(index, message, format_args!("use 0 to {}", count - 1)),
    }
}

rule! {
    /// The coordinator names a replicated job that does not exist.
    Deny "jobset/coordinator-job",
    checks: [JobSet => job],
    example: COORDINATOR.bad("replicatedJob: leader").good("replicatedJob: driver").finds(".replicatedJob"),
}

fn job(set: &JobSet, report: &mut Report) {
    if let Some(coordinator) = set.spec.coordinator().if_set() {
        set.require_entry(coordinator.replicated_job(), "there would be no coordinator", report);
    }
}

rule! {
    /// The coordinator's `jobIndex` is not that of one of its replicated job's replicas.
    Deny "jobset/coordinator-job-index",
    checks: [JobSet => job_index],
    example: COORDINATOR.bad("replicatedJob: driver\njobIndex: 1").good("replicatedJob: driver\njobIndex: 0")
        .finds(".jobIndex"),
}

fn job_index(set: &JobSet, report: &mut Report) {
    if let Some((coordinator, entry)) = resolve(set) {
        require_index(coordinator.job_index(), entry.replicas().or(1), "Job", entry.name(), report);
    }
}

rule! {
    /// The coordinator's Job is not Indexed, or has no `completions`.
    ///
    /// Only then do its Pods have indexes and stable host names.
    Deny "jobset/coordinator-indexed",
    checks: [JobSet => indexed],
    example: Example::at(example::JOB)
        .given("spec: {coordinator: {replicatedJob: workers}}")
        .bad("completionMode: NonIndexed")
        .good("completionMode: Indexed").finds("spec.coordinator"),
}

fn indexed(set: &JobSet, report: &mut Report) {
    if let Some((coordinator, entry)) = resolve(set).filter(|(_, entry)| indexed_pods(*entry).is_none()) {
        let message = format_args!(
            "{} is not an Indexed Job with completions, so the coordinator would have no stable host name",
            entry.name()
        );
        report.problem(coordinator, message, "set completionMode: Indexed and completions on that replicated job");
    }
}

rule! {
    /// The coordinator's `podIndex` is not that of one of its Job's Pods.
    Deny "jobset/coordinator-pod-index",
    checks: [JobSet => pod_index],
    example: COORDINATOR.bad("replicatedJob: workers\npodIndex: 2").good("replicatedJob: workers\npodIndex: 1")
        .finds(".podIndex"),
}

fn pod_index(set: &JobSet, report: &mut Report) {
    if let Some((coordinator, entry)) = resolve(set)
        && let Some(pods) = indexed_pods(entry)
    {
        require_index(coordinator.pod_index(), pods, "Pod", entry.name(), report);
    }
}

rule! {
    /// The coordinator's address is too long for a label.
    ///
    /// Every Job and Pod is labelled with `<JobSet>-<replicated job>-<jobIndex>-<podIndex>.<subdomain>`, which may be
    /// at most 63 characters long. The subdomain is the JobSet's name unless `network.subdomain` is set.
    Deny "jobset/coordinator-label",
    checks: [JobSet => label],
    example: Example::at(example::JOBSET_SPEC)
        .given("metadata: {name: language-model-tuning-stage-two}")
        .bad("coordinator: {replicatedJob: driver}")
        .good("coordinator: {replicatedJob: driver}\nnetwork: {subdomain: tuning}").finds(".coordinator"),
}

fn label(set: &JobSet, report: &mut Report) {
    let Some((coordinator, _)) = resolve(set) else { return };
    let address = coordinator_address(set.name, set.spec);
    // Any other flaw comes from one of the names, which has a finding of its own.
    if let Err(flaw @ values::format::Flaw::TooLong { .. }) = Format::LabelValue.check(&address) {
        let message = format_args!(
            "the coordinator's address {} {flaw}, and JobSet puts it in a label, so no Job can be created",
            quoted(&address)
        );
        report.problem(coordinator, message, "set a short network.subdomain, or shorten the names");
    }
}

rule! {
    /// There is a coordinator, but Pods have no host names.
    Warn "jobset/coordinator-dns",
    checks: [JobSet => dns],
    example: Example::at(example::JOBSET_SPEC)
        .bad("coordinator: {replicatedJob: driver}\nnetwork: {enableDNSHostnames: false}")
        .good("coordinator: {replicatedJob: driver}").finds(".network.enableDNSHostnames"),
}

fn dns(set: &JobSet, report: &mut Report) {
    if set.spec.coordinator().is_set() && !set.has_hostnames() {
        let message = "enableDNSHostnames is false, so the coordinator's address does not resolve unless you create a headless Service";
        report.problem(set.spec.network().enable_dns_hostnames(), message, "set it to true, or remove the coordinator");
    }
}
