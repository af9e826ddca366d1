//! Trainer builds one JobSet from a TrainJob and its runtime. If that fails, only an Event says so.

use super::job_set;
use crate::model::Kind;
use crate::model::wording::quoted;
use crate::why::answer::Cause;
use crate::why::causes::{CRASHED, DEADLINE, MISSING_REFERENCE};
use crate::why::inquiry::Inquiry;
use crate::why::objects::{Condition, StoredWorkload};
use crate::why::outcome::Outcome;
use crate::why::pods::KEEP_EVIDENCE;
use crate::why::{creation, operator, queue};
use crate::workload::trainer::Runtime;

pub fn examine<'a>(inquiry: &'a Inquiry<'a>) -> Outcome {
    let job = inquiry.subject;
    let set = inquiry.snapshot.workloads_of(&job.meta).pop();
    if let Some(complete) = job.condition_if_true("Complete") {
        return Outcome::at_rest("it has succeeded", Some(complete.last_transition_time));
    }
    if let Some(failure) = job.condition_if_true("Failed") {
        return Outcome::failed(causes_of_failure(inquiry, set, failure), Some(failure.last_transition_time));
    }
    if let Some(outcome) = queue::examine(inquiry, job, job.is_suspended) {
        return outcome;
    }
    if inquiry.manifest.is_managed_elsewhere() {
        return operator::managed_elsewhere(inquiry, job);
    }
    match set {
        Some(set) => examine_set(inquiry, set),
        None => not_built(inquiry),
    }
}

/// Examines a TrainJob's JobSet. If the runtime is unknown, the JobSet's fields cannot be traced to the TrainJob's, and
/// are reported as they are.
fn examine_set<'a>(inquiry: &'a Inquiry<'a>, set: &'a StoredWorkload) -> Outcome {
    // The runtime may also have been edited since Trainer took its copy.
    let names = || inquiry.manifest.groups.iter().map(|group| group.name);
    let is_as_built = inquiry.with_manifest_of(set, |built| built.groups.iter().map(|group| group.name).eq(names()));
    if is_as_built && !inquiry.manifest.is_partial {
        return job_set::examine(inquiry, set);
    }
    Kind::RUNTIMES.iter().for_each(|kind| _ = inquiry.could_read(kind.name()));
    inquiry.about_other(set, None, |own| job_set::examine(own, own.subject))
}

fn not_built(inquiry: &Inquiry<'_>) -> Outcome {
    let job = inquiry.subject;
    if inquiry.manifest.training.is_some_and(|training| matches!(training.runtime, Runtime::Missing)) {
        return missing_runtime(inquiry).into();
    }
    match creation::refusal(inquiry, &job.meta) {
        Some(event)
            if event.message.to_lowercase().contains("trainingruntime") && event.message.contains("not found") =>
        {
            missing_runtime(inquiry).shown_by_event(event).into()
        }
        Some(event) => creation::explain_event(inquiry, None, event).into(),
        None => operator::overdue(inquiry, Kind::TrainJob, "created its JobSet", job.meta.creation_timestamp),
    }
}

fn missing_runtime(inquiry: &Inquiry<'_>) -> Cause {
    let name = inquiry.manifest.training.map(|training| training.job.runtime_ref().name());
    let message = format!("Trainer cannot find its runtime {}", quoted(name.map_or("", |name| name.as_str())));
    let hint = "name one from `kubectl get clustertrainingruntimes,trainingruntimes`, with its kind";
    Cause::new(&MISSING_REFERENCE, message, hint).at(name.and_then(|name| inquiry.path(name)))
}

fn causes_of_failure<'a>(inquiry: &'a Inquiry<'a>, set: Option<&'a StoredWorkload>, failure: &Condition) -> Vec<Cause> {
    let job = &inquiry.subject.meta;
    let mut causes = set.map(|set| examine_set(inquiry, set).causes).unwrap_or_default();
    match failure.reason.as_str() {
        "TrainingRuntimeNotSupported" => vec![missing_runtime(inquiry).shown_by(job, failure)],
        // Trainer deletes the JobSet at the deadline.
        "DeadlineExceeded" => {
            let mut causes = job_set::causes_before_timeout(inquiry, &job.name);
            let cause = Cause::new(&DEADLINE, "it was stopped at its deadline", "raise or remove the deadline");
            causes.push(cause.at(inquiry.spec_path("activeDeadlineSeconds")).shown_by(job, failure));
            causes
        }
        _ => {
            if causes.is_empty() {
                let message = "its JobSet failed, and the Pods that would show why are gone";
                causes.push(Cause::new(&CRASHED, message, KEEP_EVIDENCE).shown_by(job, failure));
            }
            causes
        }
    }
}
