//! A RayCronJob makes a RayJob at each tick, whether or not the last one has ended.

use jiff::Timestamp;

use super::ray_job;
use crate::model::Kind;
use crate::model::kinds::RayCronJobSpec;
use crate::model::values::cron;
use crate::why::answer::State;
use crate::why::inquiry::Inquiry;
use crate::why::objects::StoredWorkload;
use crate::why::outcome::Outcome;
use crate::why::{operator, queue};

pub fn examine<'a>(inquiry: &'a Inquiry<'a>) -> Outcome {
    let cron_job = inquiry.subject;
    let runs = inquiry.snapshot.workloads_of(&cron_job.meta);
    if let Some(cause) = operator::refused_by_event(inquiry, &cron_job.meta, cron_job.status.is_none()) {
        return cause.into();
    }
    let outcome = examine_runs(inquiry, &runs);
    if !outcome.causes.is_empty() {
        return outcome;
    }
    if cron_job.is_suspended {
        return queue::suspended_by_user(inquiry).into();
    }
    match next_run(inquiry) {
        Some(due) if due < inquiry.snapshot.now => {
            let mut overdue = operator::overdue(inquiry, Kind::RayCronJob, "started the run that is due", due);
            for cause in &mut overdue.causes {
                cause.hint += "; it also needs the feature gate RayCronJob";
            }
            overdue
        }
        _ if outcome.is_running || !outcome.is_healthy() => outcome,
        Some(due) => Outcome::at_rest(format_args!("its next run is due at {due}"), None),
        None => Outcome::at_rest("no run is due", None),
    }
}

/// Examines the unfinished runs and the latest finished run, and returns the worst verdict.
fn examine_runs<'a>(inquiry: &'a Inquiry<'a>, runs: &[&'a StoredWorkload]) -> Outcome {
    let unfinished = runs.iter().filter(|run| !ray_job::has_ended(run)).count();
    let last_ended = runs.iter().rposition(|run| ray_job::has_ended(run));
    let mut worst = Outcome::default();
    let mut busy = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        if ray_job::has_ended(run) && Some(index) != last_ended {
            continue;
        }
        let outcome = ray_job::examine(inquiry, run);
        if outcome.is_running {
            busy.push(run.meta.name.clone());
        }
        if outcome.state > worst.state || (outcome.is_running && worst.is_healthy()) {
            worst = match unfinished {
                2.. if outcome.state == State::Stuck => {
                    outcome.within(format_args!("{unfinished} runs have piled up; {}", run.meta))
                }
                _ => outcome.within(&run.meta),
            };
        }
    }
    Outcome { busy, ..worst }
}

fn next_run(inquiry: &Inquiry<'_>) -> Option<Timestamp> {
    let cron_job = inquiry.subject;
    let last = cron_job.status.as_ref().and_then(|status| status.last_schedule_time);
    let spec = inquiry.manifest.spec::<RayCronJobSpec<'_>>();
    // Without a `timeZone`, KubeRay uses its container's time zone, which is UTC in the official image.
    let after =
        last.unwrap_or(cron_job.meta.creation_timestamp).in_tz(spec.time_zone().non_empty().unwrap_or("UTC")).ok()?;
    cron::next(spec.schedule().as_str(), &after)
}
