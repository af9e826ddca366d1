//! A batch Job, of a JobSet or as a RayJob's submitter.

use crate::why::answer::Cause;
use crate::why::causes::{NO_OPERATOR, PODS_REFUSED, SUSPENDED};
use crate::why::creation;
use crate::why::inquiry::Inquiry;
use crate::why::objects::Job;
use crate::why::operator::OPERATOR_PATIENCE;
use crate::why::outcome::Outcome;
use crate::workload::{PodGroup, QUEUE_LABEL};

/// Why `job` has fewer Pods than it wants. `None` if it has them all, or is about to.
pub fn missing_pods<'a>(inquiry: &Inquiry<'a>, job: &Job, group: &'a PodGroup<'a>) -> Option<Outcome> {
    let pods = inquiry.snapshot.pods_of(&job.meta);
    if pods.iter().filter(|pod| pod.is_active()).count() as i64 >= job.wanted_pods() {
        return None;
    }
    let is_overdue = inquiry.age(job.status.start_time.unwrap_or(job.meta.creation_timestamp)) > OPERATOR_PATIENCE;
    if job.spec.suspend {
        let is_queued_itself = !job.meta.label(QUEUE_LABEL).is_empty();
        return (is_overdue || is_queued_itself).then(|| suspended(inquiry, job, group).into());
    }
    if let Some(event) = creation::refusal(inquiry, &job.meta)
        && pods.iter().all(|pod| pod.meta.creation_timestamp <= event.last_time())
    {
        return Some(creation::explain_event(inquiry, Some(group), event).into());
    }
    // A Job that has had Pods is waiting out its backoff.
    if !is_overdue || !pods.is_empty() || job.status.failed > 0 || job.status.succeeded > 0 {
        return None;
    }
    let unexplained = || {
        inquiry.could_read("Event");
        let message = format!("{} has created no Pod, and no Event says why", job.meta);
        let field = group
            .jobs
            .and_then(|jobs| jobs.spec().managed_by().non_empty().and(inquiry.path(jobs.spec().managed_by())));
        if field.is_none() && job.status.start_time.is_some() {
            let hint = "its controller has started it, so check the ServiceAccount, PriorityClass, quotas and webhooks";
            return Cause::new(&PODS_REFUSED, message, hint);
        }
        Cause::new(&NO_OPERATOR, message, "check that the controller which manages the Job is running").at(field)
    };
    Some(creation::predicted(inquiry, group).unwrap_or_else(unexplained).since(job.meta.creation_timestamp).into())
}

fn suspended<'a>(inquiry: &Inquiry<'a>, job: &Job, group: &PodGroup<'a>) -> Cause {
    let message = format!("{} is suspended though its owner is not, and nothing resumes it", job.meta);
    let label = group.jobs.and_then(|jobs| jobs.metadata().labels().get(QUEUE_LABEL));
    let cause = match label {
        Some(label) => Cause::new(&SUSPENDED, message, "move the queue's label to the workload's own metadata")
            .at(inquiry.path(label)),
        None => Cause::new(
            &SUSPENDED,
            message,
            "check that the operator is running, and that nothing else suspends the Job",
        ),
    };
    cause.since(job.meta.creation_timestamp)
}
