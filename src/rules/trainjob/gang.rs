//! A runtime's `podGroupPolicy`.

use super::examples::{AS_MPI_RUNTIME, RUNTIME_SPEC, SPEC, VOLCANO};
use super::{Merged, REFUSED};
use crate::rules::prelude::*;

const VOLCANO_QUEUE: &str = "scheduling.volcano.sh/queue-name";

rule! {
    /// The gang counts Pods that are made only after others of the gang have started.
    ///
    /// Trainer's PodGroup needs the Pods of all replicated jobs at once. A job that waits for another, such as a
    /// trainer after its initializers, has no Pods until then. So no Pod is ever scheduled.
    Warn "trainjob/gang-never-complete",
    checks: [Merged => never_complete],
    example: RUNTIME_SPEC.given(AS_MPI_RUNTIME)
        .bad("{podGroupPolicy: {coscheduling: {}}, template: {spec: {startupPolicy: {startupPolicyOrder: InOrder}}}}")
        .good("podGroupPolicy: {coscheduling: {}}")
        .finds(".podGroupPolicy"),
}

fn never_complete(merged: &Merged, report: &mut Report) {
    let policy = merged.runtime.pod_group_policy();
    if !policy.coscheduling().is_set() && !policy.volcano().is_set() {
        return;
    }
    let waiting = merged.workload.groups.iter().find_map(|group| Some((group, group.waits_for.first()?)));
    if let Some((group, dependency)) = waiting {
        let message = format_args!(
            "the gang includes the Pods of {}, which are made only after those of {} have started, so it is never complete",
            quoted(group.name),
            quoted(dependency.group)
        );
        report.problem(policy, message, "remove podGroupPolicy from the runtime, or let all its jobs start together");
    }
}

rule! {
    /// The annotation that names Volcano's queue is empty, or is where Trainer does not read it.
    ///
    /// Trainer reads it from the JobSet, which gets none of the TrainJob's own annotations. That is a warning. An empty
    /// name is refused by Trainer's webhook.
    Deny "trainjob/volcano-queue",
    checks: [Merged => volcano_queue],
    example: SPEC.facts(VOLCANO).bad("
        runtimePatches:
          - manager: example.com/me
            trainingRuntimeSpec: {template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: ''}}}}")
        .good("
        runtimePatches:
          - manager: example.com/me
            trainingRuntimeSpec: {template: {metadata: {annotations: {scheduling.volcano.sh/queue-name: research}}}}")
        .finds(".runtimePatches[0].trainingRuntimeSpec.template.metadata.annotations[scheduling.volcano.sh/queue-name]"),
}

fn volcano_queue(merged: &Merged, report: &mut Report) {
    if !merged.runtime.pod_group_policy().volcano().is_set() || !merged.has_job() {
        return;
    }
    let used = merged.jobset.metadata().annotations().at(VOLCANO_QUEUE);
    if used.get() == Some("") {
        report.problem(used, format_args!("Volcano's queue has no name, so {REFUSED}"), "name a queue, or remove this");
    }
    if let Some(own) = merged.workload.metadata.annotations().get(VOLCANO_QUEUE)
        && own != used.as_str()
    {
        let message = "Trainer does not pass the TrainJob's annotations on, so the PodGroup is not put in this queue";
        let hint = "move it to trainingRuntimeSpec.template.metadata.annotations of an entry in spec.runtimePatches";
        report.warning(own, message, hint);
    }
}
