//! Kueue's labels and annotations on the object itself.

use super::{DEFAULT_QUEUE, IN_QUEUE, Inspected, NO_WORKLOAD, QUEUE_LABEL, Queued, REFUSED, Unqueued};
use crate::facts::CLUSTER_WIDE;
use crate::rules::prelude::*;
use crate::workload::Jobs;
use crate::workload::kueue::PREBUILT_WORKLOAD;

pub const ELASTIC: &str = "kueue.x-k8s.io/elastic-job";

const PRIORITY_CLASS: &str = "kueue.x-k8s.io/priority-class";
const MAX_TIME: &str = "kueue.x-k8s.io/max-exec-time-seconds";

rule! {
    /// The queue is named where Kueue does not look.
    ///
    /// Only the label `kueue.x-k8s.io/queue-name` on the object itself counts: not one on a template, not an
    /// annotation, and not one on a RayCronJob, which hands no label to its RayJobs. The workload is not queued as a
    /// whole.
    Warn "kueue/label-misplaced",
    checks: [Unqueued => misplaced],
    example: Example::at(example::JOBSET)
        .bad("metadata: {annotations: {kueue.x-k8s.io/queue-name: research}}")
        .good(IN_QUEUE)
        .finds("metadata.annotations[kueue.x-k8s.io/queue-name]"),
}

fn misplaced(&Unqueued { workload }: &Unqueued, report: &mut Report) {
    let templates =
        workload.groups.iter().flat_map(|group| [group.jobs.map(Jobs::metadata), Some(group.template.metadata())]);
    let of_templates = templates.flatten().flat_map(|metadata| [metadata.labels(), metadata.annotations()]);
    let maps = [workload.metadata.labels(), workload.metadata.annotations()].into_iter().chain(of_templates);
    let elsewhere = maps.filter_map(|map| map.get(QUEUE_LABEL)).find(|queue| !queue.is_empty());
    let is_misspelt = |key: &str| key.starts_with("kueue") && closest(key, [QUEUE_LABEL]).is_some();
    let misspelt = || workload.metadata.labels().iter().find(|(key, _)| is_misspelt(key)).map(|(_, queue)| queue);
    let Some(field) = elsewhere.or_else(misspelt) else { return };

    let kind = workload.kind;
    if kind == Kind::RayCronJob {
        let hint = format_args!("run it in a namespace that has a LocalQueue named \"{DEFAULT_QUEUE}\"");
        report.problem(field, "a RayCronJob gives its RayJobs no queue label, so Kueue would not queue them", hint);
    } else {
        let message = format_args!("Kueue does not read the queue's name from here, so it would not queue the {kind}");
        report.problem(field, message, format_args!("write {QUEUE_LABEL} in the {kind}'s own metadata.labels"));
    }
}

rule! {
    /// One of Kueue's labels has a value that Kueue refuses.
    ///
    /// `queue-name` and `prebuilt-workload-name` must be names of objects, and `max-exec-time-seconds` a whole number
    /// of 1 or more.
    Warn "kueue/label-value",
    checks: [Inspected => values],
    example: Example::at(example::JOBSET)
        .bad("metadata: {labels: {kueue.x-k8s.io/queue-name: Research}}")
        .good(IN_QUEUE)
        .finds("metadata.labels[kueue.x-k8s.io/queue-name]"),
}

fn values(&Inspected { workload, is_queued }: &Inspected, report: &mut Report) {
    // Kueue fills an empty label with the default queue, if there is one.
    let may_get_default = is_queued || !report.facts().local_queues.is_known();
    let queue = workload.kueue_label(QUEUE_LABEL).filter(|queue| !(queue.is_empty() && may_get_default));
    for (field, what) in [(queue, "the queue's name"), (workload.kueue_label(PREBUILT_WORKLOAD), "the Workload's name")]
    {
        if let Some(field) = field {
            report.require_format(field, what, field.as_str(), Format::Subdomain, REFUSED);
        }
    }
    if let Some(time) =
        workload.kueue_label(MAX_TIME).filter(|time| !time.as_str().parse::<i64>().is_ok_and(|time| time > 0))
    {
        let message = format_args!("{time} is not a positive number of seconds, so {REFUSED}");
        report.problem(time, message, "write one such as \"3600\", or remove the label for no limit");
    }
}

rule! {
    /// A JobSet is marked as an elastic job.
    ///
    /// Kueue resizes only Jobs and the Ray kinds.
    Warn "kueue/elastic-jobset",
    checks: [Inspected => elastic_jobset],
    example: Example::at(example::JOBSET)
        .given(IN_QUEUE)
        .bad("metadata: {annotations: {kueue.x-k8s.io/elastic-job: \"true\"}}")
        .finds("metadata.annotations[kueue.x-k8s.io/elastic-job]"),
}

fn elastic_jobset(&Inspected { workload, .. }: &Inspected, report: &mut Report) {
    let annotation = workload.metadata.annotations().at(ELASTIC);
    if workload.kind == Kind::JobSet && annotation == "true" {
        report.problem(annotation, format_args!("a JobSet cannot be elastic, so {REFUSED}"), "remove the annotation");
    }
}

rule! {
    /// The label `kueue.x-k8s.io/priority-class` names a WorkloadPriorityClass that does not exist.
    ///
    /// A PriorityClass for Pods does not count.
    Warn "kueue/priority-class-missing",
    checks: [Queued => priority_class],
    example: Example::at(example::JOBSET)
        .given(IN_QUEUE)
        .facts("workloadPriorityClasses: [urgent]")
        .bad("metadata: {labels: {kueue.x-k8s.io/priority-class: urgnet}}")
        .good("metadata: {labels: {kueue.x-k8s.io/priority-class: urgent}}")
        .finds("metadata.labels[kueue.x-k8s.io/priority-class]"),
}

fn priority_class(queued: &Queued, report: &mut Report) {
    let facts = report.facts();
    if let Some(field) = queued.workload.kueue_label(PRIORITY_CLASS).filter(|field| !field.is_empty())
        && let Some(classes) = facts.workload_priority_classes.within(CLUSTER_WIDE)
        && !classes.contains_key(field.as_str())
        && !queued.is_admitted
    {
        let hint = match facts.priority_classes.get(CLUSTER_WIDE, field.as_str()) {
            Some(_) => {
                "that is the name of a PriorityClass: remove this label, and set priorityClassName in the Pod templates"
                    .no_fix()
            }
            None => suggest_value(
                closest(field.as_str(), classes.keys().map(Box::as_ref)),
                "create it, or name one that exists",
            ),
        };
        report.problem(
            field,
            format_args!("this cluster has no WorkloadPriorityClass {field}, so {NO_WORKLOAD}"),
            hint,
        );
    }
}
