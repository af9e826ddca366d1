//! What the restart strategy `InPlaceRestart` demands.

use super::{JobEntry, JobSet};
use crate::rules::prelude::*;

const IN_PLACE: Example = Example::at(example::JOB).gates("InPlaceRestart=true").given(
    "
    spec:
      failurePolicy: {restartStrategy: InPlaceRestart}
      replicatedJobs:
        - name: driver
          replicas: 1
          template: &job
            spec:
              parallelism: 2
              completions: 2
              backoffLimit: 2147483647
              podReplacementPolicy: Failed
              template: {spec: {containers: [{name: main, image: 'example.com/train:1'}]}}
        - {name: workers, replicas: 1, template: *job}
    ",
);

fn asks_for_in_place_restart(set: &JobSet) -> bool {
    set.spec.failure_policy().restart_strategy() == "InPlaceRestart"
}

fn is_in_use(entry: &JobEntry, report: &Report) -> bool {
    asks_for_in_place_restart(entry.set) && report.target().is_on(Gate::InPlaceRestart)
}

rule! {
    /// The restart strategy is `InPlaceRestart`, and JobSet's feature gate of that name is off.
    Deny "jobset/in-place-gate",
    checks: [JobSet => gate],
    example: Example::at(example::JOBSET_SPEC)
        .bad("failurePolicy: {restartStrategy: InPlaceRestart}")
        .good("failurePolicy: {restartStrategy: Recreate}").finds(".failurePolicy.restartStrategy"),
    since: Behaviour::InPlaceRestart,
    gate: Gate::InPlaceRestart,
}

fn gate(set: &JobSet, report: &mut Report) {
    if asks_for_in_place_restart(set) && !report.target().is_on(Gate::InPlaceRestart) {
        let is_off = report.target().which_is_off(Gate::InPlaceRestart);
        let message = format_args!("InPlaceRestart needs JobSet's feature gate of that name, {is_off}");
        report.problem(
            set.spec.failure_policy().restart_strategy(),
            message,
            "use Recreate, or have the gate turned on",
        );
    }
}

rule! {
    /// With in-place restarts, a Job's `backoffLimit` is not 2147483647.
    ///
    /// Each restart in place counts as a failure of the Job, which must therefore never give up by itself.
    Deny "jobset/in-place-backoff-limit",
    checks: [JobEntry => backoff_limit],
    example: IN_PLACE.bad("backoffLimit: 3").good("backoffLimit: 2147483647").finds(".backoffLimit"),
    since: Behaviour::InPlaceRestart,
    gate: Gate::InPlaceRestart,
}

fn backoff_limit(entry: &JobEntry, report: &mut Report) {
    if is_in_use(entry, report) && entry.job.backoff_limit().get() != Some(i32::MAX.into()) {
        let message = "InPlaceRestart needs the highest backoffLimit, since each restart counts as a failure, so JobSet rejects this";
        report.problem(
            entry.job.backoff_limit(),
            message,
            format!("set backoffLimit to {}", i32::MAX).unsafe_fix(Edit::set(i32::MAX)),
        );
    }
}

rule! {
    /// With in-place restarts, a Job's `podReplacementPolicy` is not `Failed`.
    Deny "jobset/in-place-replacement-policy",
    checks: [JobEntry => replacement_policy],
    example: IN_PLACE.bad("podReplacementPolicy: TerminatingOrFailed").good("podReplacementPolicy: Failed")
        .finds(".podReplacementPolicy"),
    since: Behaviour::InPlaceRestart,
    gate: Gate::InPlaceRestart,
}

fn replacement_policy(entry: &JobEntry, report: &mut Report) {
    if is_in_use(entry, report) && entry.job.pod_replacement_policy() != "Failed" {
        let message = "InPlaceRestart needs podReplacementPolicy: Failed, so JobSet rejects this";
        report.problem(
            entry.job.pod_replacement_policy(),
            message,
            "set podReplacementPolicy to Failed".unsafe_fix(Edit::set("Failed")),
        );
    }
}

rule! {
    /// With in-place restarts, a Job's `completions` and `parallelism` are not both set and equal.
    Deny "jobset/in-place-completions",
    checks: [JobEntry => completions],
    example: IN_PLACE.bad("parallelism: 2\ncompletions: 4").good("parallelism: 4\ncompletions: 4")
        .finds(".completions"),
    since: Behaviour::InPlaceRestart,
    gate: Gate::InPlaceRestart,
}

fn completions(entry: &JobEntry, report: &mut Report) {
    let completions = entry.job.completions();
    if is_in_use(entry, report) && (!completions.is_set() || completions.get() != entry.job.parallelism().get()) {
        let message = "InPlaceRestart needs completions to be set and equal to parallelism, so JobSet rejects this";
        report.problem(completions, message, "set completions and parallelism to the same number");
    }
}
