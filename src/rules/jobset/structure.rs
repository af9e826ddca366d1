//! How many Jobs there are, in what order they start, and which of them must succeed.

use super::{JobEntry, JobSet};
use crate::model::kinds::ReplicatedJob;
use crate::rules::prelude::*;

rule! {
    /// A replicated job has a negative number of replicas.
    ///
    /// It makes no Jobs, and the totals that the other Jobs are told are wrong.
    Deny "jobset/replicas-negative",
    checks: [JobEntry => replicas_negative],
    example: Example::at(example::REPLICATED_JOB).bad("replicas: -1").good("replicas: 1").finds(".replicas"),
}

fn replicas_negative(entry: &JobEntry, report: &mut Report) {
    if entry.replicas < 0 {
        let message = format_args!(
            "replicas is {}, so no Job would be made and the JobSet's totals would be wrong",
            entry.replicas
        );
        report.problem(entry.written.replicas(), message, "use 0 or more");
    }
}

rule! {
    /// A replicated job would have more Pods than JobSet can count.
    Deny "jobset/pod-count-overflow",
    checks: [JobEntry => pod_count],
    example: Example::at(example::REPLICATED_JOB).bad("replicas: 2000000000").good("replicas: 20").finds(".replicas"),
}

fn pod_count(entry: &JobEntry, report: &mut Report) {
    let parallelism = entry.job.parallelism().or(1);
    if entry.replicas * parallelism > i64::from(i32::MAX) {
        let message = format_args!(
            "{} replicas of {parallelism} Pods exceed the limit of {} Pods, so JobSet rejects it",
            entry.replicas,
            i32::MAX
        );
        report.problem(entry.written.replicas(), message, "lower replicas or parallelism");
    }
}

rule! {
    /// The JobSet has no Job that could succeed.
    ///
    /// It has no replicated jobs, or those that its success policy looks at have no replicas.
    Warn "jobset/no-jobs",
    checks: [JobSet => no_jobs],
    example: Example::at(example::JOBSET_SPEC).bad("replicatedJobs: []").good("suspend: false")
        .finds(".replicatedJobs"),
}

fn no_jobs(set: &JobSet, report: &mut Report) {
    let entries = set.spec.replicated_jobs();
    let targets = set.spec.success_policy().target_replicated_jobs();
    if entries.is_empty() {
        return report.problem(entries, "there are no replicated jobs, so nothing will run", "add one");
    }
    let targeted: Seen<_> = targets.iter().map(Text::as_str).collect();
    let mut counted = entries.iter().filter(|entry| targets.is_empty() || targeted.contains(&entry.name().as_str()));
    let Some(first) = counted.clone().next() else { return };
    if counted.all(|entry| entry.replicas().or(1) == 0) {
        let message = "every replicated job that the successPolicy targets has 0 replicas, so the JobSet's success does not depend on any Job";
        report.problem(first.replicas(), message, "set replicas to 1 or more");
    }
}

rule! {
    /// A Job template sets `ttlSecondsAfterFinished`.
    ///
    /// A finished Job is then deleted while the JobSet still runs, and the controller makes and runs it again. Nothing
    /// is said of a Job whose success ends the JobSet.
    Warn "jobset/job-ttl",
    checks: [JobSet => job_ttl],
    example: Example::at(example::JOB).bad("ttlSecondsAfterFinished: 60").good("ttlSecondsAfterFinished: null")
        .finds(".ttlSecondsAfterFinished"),
}

fn job_ttl(set: &JobSet, report: &mut Report) {
    let entries = set.spec.replicated_jobs();
    let policy = set.spec.success_policy();
    let has_ttl = |entry: &ReplicatedJob| entry.template().spec().ttl_seconds_after_finished().or(-1) >= 0;
    if !entries.iter().any(|entry| has_ttl(&entry)) {
        return;
    }
    let targeted: Seen<_> = policy.target_replicated_jobs().iter().map(Text::as_str).collect();
    let counts = |name: &str| policy.target_replicated_jobs().is_empty() || targeted.contains(&name);
    let counted = entries.iter().filter(|entry| counts(entry.name().as_str()));
    let one_is_enough = policy.operator() == "Any" || counted.map(|entry| entry.replicas().or(1)).sum::<i64>() <= 1;
    for entry in entries.iter().filter(has_ttl).filter(|entry| !(one_is_enough && counts(entry.name().as_str()))) {
        let message = "a Job that finishes before the others is deleted after this time, and then run again";
        let ttl = entry.template().spec().ttl_seconds_after_finished();
        let to_jobset = Edit::Move { up: 4, down: Vec::new() };
        report.problem(ttl, message, "move it to the JobSet's spec.ttlSecondsAfterFinished".unsafe_fix(to_jobset));
    }
}

rule! {
    /// The first replicated job has `dependsOn`.
    ///
    /// A replicated job can only wait for earlier ones, so JobSet refuses even an empty list on the first.
    Deny "jobset/depends-on-first",
    checks: [JobSet => depends_on_first],
    example: Example::at(example::Place::new(Kind::JobSet, "spec.replicatedJobs[0]"))
        .bad("dependsOn: [{name: workers, status: Ready}]")
        .good("dependsOn: null").finds(".dependsOn"),
}

fn depends_on_first(set: &JobSet, report: &mut Report) {
    if let Some(dependencies) = set.spec.replicated_jobs().first().and_then(|entry| entry.depends_on().if_set()) {
        let message = "the first replicated job cannot have dependsOn, so JobSet rejects it";
        report.problem(dependencies, message, "remove dependsOn, or move this entry below those that it needs");
    }
}

rule! {
    /// A replicated job depends on one that does not come before it.
    Deny "jobset/depends-on-order",
    checks: [JobSet => depends_on_order],
    example: Example::at(example::REPLICATED_JOB)
        .bad("dependsOn: [{name: drivers, status: Ready}]")
        .good("dependsOn: [{name: driver, status: Ready}]").finds(".dependsOn[0].name"),
}

fn depends_on_order(set: &JobSet, report: &mut Report) {
    let mut so_far = Seen::default();
    for (index, entry) in set.spec.replicated_jobs().iter().enumerate() {
        so_far.insert(entry.name().as_str());
        let needed = entry.depends_on().iter().map(|dependency| dependency.name());
        for name in needed.filter(|name| index > 0 && !so_far.contains(&name.as_str())) {
            if set.entry_names.contains(&name.as_str()) {
                let message =
                    format_args!("{name} comes later in replicatedJobs, and JobSet can only wait for earlier ones");
                report.problem(name, message, format_args!("move {name} above {}", entry.name()));
            } else {
                set.require_entry(name, "this replicated job would never start", report);
            }
        }
    }
}

rule! {
    /// A replicated job depends on itself.
    Deny "jobset/depends-on-self",
    checks: [JobEntry => depends_on_self],
    example: Example::at(example::REPLICATED_JOB)
        .bad("dependsOn: [{name: workers, status: Ready}]")
        .good("dependsOn: [{name: driver, status: Ready}]").finds(".dependsOn[0].name"),
}

fn depends_on_self(entry: &JobEntry, report: &mut Report) {
    let is_first = entry.written.node().position() == 0;
    for name in entry.written.depends_on().iter().map(|dependency| dependency.name()) {
        if !is_first && name == entry.name.as_str() {
            let message = format_args!("{name} waits for itself, so it would never start");
            report.problem_if(
                entry.makes_jobs(),
                name,
                message,
                "name an earlier replicated job, or remove this entry",
            );
        }
    }
}

rule! {
    /// The success policy names a replicated job that does not exist.
    Deny "jobset/success-policy-target",
    checks: [JobSet => success_targets],
    example: Example::at(example::JOBSET_SPEC)
        .bad("successPolicy: {operator: All, targetReplicatedJobs: [worker]}")
        .good("successPolicy: {operator: All, targetReplicatedJobs: [workers]}")
        .finds(".successPolicy.targetReplicatedJobs[0]"),
}

fn success_targets(set: &JobSet, report: &mut Report) {
    for target in set.spec.success_policy().target_replicated_jobs() {
        set.require_entry(target, "the JobSet could never succeed", report);
    }
}
