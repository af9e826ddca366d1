//! A JobSet makes Jobs, which make Pods. It may start them in order, and restart them all when one fails.

use jiff::Timestamp;

use super::job;
use crate::model::Kind;
use crate::model::wording::{all_of, counted, quoted};
use crate::why::answer::{Cause, State};
use crate::why::causes::{CRASHED, DEADLINE, DEPENDS_ON};
use crate::why::inquiry::Inquiry;
use crate::why::objects::{Condition, Event, Job, StoredWorkload};
use crate::why::outcome::Outcome;
use crate::why::pods::{Fate, Gang, KEEP_EVIDENCE, is_loop, keep_evidence_of};
use crate::why::{creation, operator, queue};
use crate::workload::{PodGroup, Role};

const SET_LABEL: &str = "jobset.sigs.k8s.io/jobset-name";
const GROUP_LABEL: &str = "jobset.sigs.k8s.io/replicatedjob-name";

pub fn examine<'a>(inquiry: &'a Inquiry<'a>, set: &'a StoredWorkload) -> Outcome {
    if let Some(completed) = set.condition_if_true("Completed") {
        return Outcome::at_rest("it has succeeded", Some(completed.last_transition_time));
    }
    let set = JobSet { inquiry, stored: set, jobs: inquiry.snapshot.jobs_of(&set.meta) };
    if let Some(failure) = set.stored.condition_if_true("Failed") {
        return Outcome::failed(set.causes_of_failure(failure), Some(failure.last_transition_time));
    }
    if let Some(outcome) = queue::examine(inquiry, inquiry.subject, inquiry.manifest.is_suspended) {
        return outcome;
    }
    if inquiry.manifest.is_managed_elsewhere() {
        return operator::managed_elsewhere(inquiry, set.stored);
    }
    set.running()
}

pub fn causes_before_timeout<'a>(inquiry: &'a Inquiry<'a>, set: &str) -> Vec<Cause> {
    let since = inquiry.subject.meta.creation_timestamp;
    let mut causes = gang(inquiry, set, Fate::TimedOut, since).causes();
    for group in &inquiry.manifest.groups {
        let prefix = format!("{set}-{}-", group.name);
        let mut jobs = inquiry.snapshot.events_by_name(inquiry.namespace(), "Job", &prefix);
        let refusal = jobs.find_map(|(_, events)| {
            let refusal = creation::latest_refusal(&events).filter(|event| event.last_time() >= since)?;
            let is_overcome =
                |event: &&Event| event.reason == "SuccessfulCreate" && event.last_time() > refusal.last_time();
            (!events.iter().any(is_overcome)).then_some(refusal)
        });
        causes.extend(refusal.map(|event| creation::explain_event(inquiry, Some(group), event)));
    }
    causes
}

/// Collects the JobSet's Pods. They are found by label, because a JobSet deletes its Jobs before their Pods are gone.
fn gang<'a>(inquiry: &'a Inquiry<'a>, set: &str, fate: Fate, since: Timestamp) -> Gang<'a> {
    let mut gang = Gang::new(inquiry, fate, since);
    for group in &inquiry.manifest.groups {
        let prefix = format!("{set}-{}-", group.name);
        let pods = inquiry.snapshot.pods_of_jobs_named(inquiry.namespace(), &prefix).filter(|pod| {
            let is_of_this_set = pod.meta.creation_timestamp >= inquiry.subject.meta.creation_timestamp;
            is_of_this_set && pod.meta.label(SET_LABEL) == set && pod.meta.label(GROUP_LABEL) == group.name
        });
        gang.add(group, pods.collect(), &prefix);
    }
    gang
}

struct JobSet<'a> {
    inquiry: &'a Inquiry<'a>,
    stored: &'a StoredWorkload,
    jobs: Vec<&'a Job>,
}

impl<'a> JobSet<'a> {
    fn gang(&self, fate: Fate, since: Timestamp) -> Gang<'a> {
        gang(self.inquiry, &self.stored.meta.name, fate, since)
    }

    fn group_of(&self, job: &Job) -> Option<&'a PodGroup<'a>> {
        self.inquiry.group(Role::Job, job.meta.label(GROUP_LABEL))
    }

    fn jobs_of(&self, group: &str) -> impl Iterator<Item = &'a Job> {
        self.jobs.iter().copied().filter(move |job| job.meta.label(GROUP_LABEL) == group)
    }

    fn restarts(&self) -> i64 {
        self.stored.status.as_ref().map_or(0, |status| status.restarts)
    }

    /// When the Jobs of the current attempt were created, or last resumed.
    fn attempt_start(&self) -> Timestamp {
        let starts = self.jobs.iter().map(|job| job.status.start_time.unwrap_or(job.meta.creation_timestamp));
        starts.min().unwrap_or(self.stored.meta.creation_timestamp)
    }

    fn causes_of_failure(&self, failure: &Condition) -> Vec<Cause> {
        let failed = self.jobs.iter().filter_map(|job| Some((*job, job.failure()?)));
        let first = failed.min_by_key(|(_, condition)| condition.last_transition_time);
        let mut causes = match first {
            Some((job, condition)) if condition.reason == "DeadlineExceeded" => {
                let mut causes = causes_before_timeout(self.inquiry, &self.stored.meta.name);
                causes.push(self.deadline(job, condition));
                causes
            }
            _ => self.gang(Fate::Failing, self.attempt_start()).causes(),
        };
        if causes.is_empty() {
            let (object, condition) =
                first.map_or((&self.stored.meta, failure), |(job, condition)| (&job.meta, condition));
            causes.push(self.without_evidence(format!("{object} failed")).shown_by(object, condition));
        }
        if self.restarts() > 0 {
            let attempts = self.restarts().saturating_add(1);
            causes[0].message = format!("in the last of {attempts} attempts, {}", causes[0].message);
        }
        causes
    }

    fn deadline(&self, job: &Job, condition: &Condition) -> Cause {
        let deadline =
            self.group_of(job).and_then(|group| group.jobs).map(|jobs| jobs.spec().active_deadline_seconds());
        let seconds = deadline.and_then(|it| it.get()).map(|it| format!(" of {it} s")).unwrap_or_default();
        let cause = Cause::new(
            &DEADLINE,
            format!("{} was stopped at its deadline{seconds}", job.meta),
            "raise or remove the deadline",
        );
        cause.at(deadline.and_then(|field| self.inquiry.path(field))).shown_by(&job.meta, condition)
    }

    fn without_evidence(&self, what_happened: String) -> Cause {
        self.inquiry.note_unread("the Pods that failed: they were deleted, and their logs with them".to_owned());
        let failed = self.jobs.iter().find(|job| job.failure().is_some()).and_then(|job| self.group_of(job));
        let hint = failed.map_or(KEEP_EVIDENCE.to_owned(), keep_evidence_of);
        Cause::new(&CRASHED, format!("{what_happened}, and the Pods that would show why are gone"), hint)
    }

    fn running(&self) -> Outcome {
        let has_failed_job = self.jobs.iter().any(|job| job.failure().is_some());
        // A Job with a failed index fails only once its other indexes have ended, which a gang's ranks may never do.
        let has_failed_index =
            self.jobs.iter().any(|job| job.failure().is_none() && !job.status.failed_indexes.is_empty());
        let max_restarts =
            self.inquiry.manifest.jobset.map_or(0, |set| set.spec().failure_policy().max_restarts().or(0));
        let is_final = has_failed_job && self.restarts() >= max_restarts;
        let fate = if is_final || has_failed_index { Fate::Failing } else { Fate::Running };
        let gang = self.gang(fate, self.attempt_start());
        let mut outcome = Outcome::caused_by(gang.causes());
        for group in &self.inquiry.manifest.groups {
            outcome = outcome.and(self.missing_children(group));
        }
        if !outcome.causes.is_empty() {
            return outcome;
        }
        if let Some(looping) = self.restart_loop() {
            return looping;
        }
        if has_failed_job {
            return Outcome::starting("a Job has failed, and JobSet has not acted on that yet");
        }
        let outcome = outcome.and(gang.progress(self.jobs.iter().map(|job| job.wanted_pods()).sum()));
        if outcome.state > State::Healthy {
            return outcome;
        }
        match self.dependency() {
            Some(cause) => {
                Outcome { busy: self.jobs.iter().map(|job| job.meta.name.clone()).collect(), ..cause.into() }
            }
            None => gang.progress(0),
        }
    }

    /// Why `group` lacks Jobs, or its Jobs lack Pods.
    fn missing_children(&self, group: &'a PodGroup<'a>) -> Outcome {
        let wanted = group.jobs.map_or(0, |jobs| jobs.count);
        if self.jobs_of(group.name).count() as i64 >= wanted {
            return self
                .jobs_of(group.name)
                .find_map(|it| job::missing_pods(self.inquiry, it, group))
                .unwrap_or_default();
        }
        if !self.awaited_by(group).is_empty() {
            return Outcome::default();
        }
        // One Event covers the whole JobSet. Attribute it to the group that it names, or else to the first group.
        let events = self.inquiry.snapshot.events_of(&self.stored.meta);
        let names = |group: &PodGroup<'_>, event: &Event| {
            event.message.contains(&format!("\"{}-{}-", self.stored.meta.name, group.name))
        };
        let groups = &self.inquiry.manifest.groups;
        let first_incomplete =
            groups.iter().find(|it| (self.jobs_of(it.name).count() as i64) < it.jobs.map_or(0, |jobs| jobs.count));
        let is_first = first_incomplete.is_some_and(|first| std::ptr::eq(first, group));
        match creation::latest_refusal(&events) {
            Some(event) if names(group, event) => creation::explain_event(self.inquiry, Some(group), event).into(),
            Some(event) if is_first && !groups.iter().any(|other| names(other, event)) => {
                creation::explain_event(self.inquiry, None, event).into()
            }
            None if is_first => self.unexplained(group, &events),
            _ => Outcome::default(),
        }
    }

    fn unexplained(&self, group: &'a PodGroup<'a>, events: &[&Event]) -> Outcome {
        let changes =
            self.jobs.iter().filter_map(|job| Some(job.status.conditions.if_true("Complete")?.last_transition_time));
        let pods = self.inquiry.snapshot.pods_below(&self.stored.meta, &[]);
        let changes =
            changes.chain(pods.iter().filter_map(|pod| Some(pod.status.conditions.get("Ready")?.last_transition_time)));
        let due = changes
            .chain(events.iter().map(|event| event.last_time()))
            .max()
            .unwrap_or(self.stored.meta.creation_timestamp);
        let outcome =
            operator::overdue(self.inquiry, Kind::JobSet, &format!("created the Jobs of {}", quoted(group.name)), due);
        match outcome.state {
            State::Stuck if !self.jobs.is_empty() || self.inquiry.age(due).as_hours() > 0 => {
                creation::predicted(self.inquiry, group).map_or(outcome, Outcome::from)
            }
            _ => outcome,
        }
    }

    /// The groups that `group` depends on, and that have not got far enough.
    fn awaited_by(&self, group: &PodGroup<'a>) -> Vec<String> {
        let mut awaited = Vec::new();
        for dependency in &group.waits_for {
            let is_far_enough = |job: &Job| {
                let ready = self.inquiry.snapshot.pods_of(&job.meta).iter().filter(|pod| pod.is_ready()).count();
                job.has_succeeded() || (!dependency.until_complete && ready as i64 >= job.wanted_pods())
            };
            let wanted =
                self.inquiry.group(Role::Job, dependency.group).and_then(|it| it.jobs).map_or(0, |jobs| jobs.count);
            if (self.jobs_of(dependency.group).filter(|job| is_far_enough(job)).count() as i64) < wanted {
                let goal = if dependency.until_complete { "complete" } else { "get ready" };
                awaited.push(format!("{} to {goal}", quoted(dependency.group)));
            }
        }
        awaited
    }

    fn dependency(&self) -> Option<Cause> {
        let waiting = self.inquiry.manifest.groups.iter().filter(|group| self.jobs_of(group.name).next().is_none());
        let (group, awaited) = waiting.map(|group| (group, self.awaited_by(group))).find(|(_, it)| !it.is_empty())?;
        let message = format!("{} waits for {}", quoted(group.name), all_of(awaited));
        Some(
            Cause::new(&DEPENDS_ON, message, "wait; what it depends on is running")
                .since(self.attempt_start())
                .waiting(),
        )
    }

    /// Detects a JobSet that keeps restarting. Each attempt looks healthy until it fails, and is then deleted at once.
    fn restart_loop(&self) -> Option<Outcome> {
        let restarts = i32::try_from(self.restarts()).ok().filter(|restarts| *restarts >= 2)?;
        let mut events = self.inquiry.snapshot.events_of(&self.stored.meta);
        events.retain(|event| event.is_warning() && event.reason.starts_with("Restart"));
        let started = events.first().map_or(self.attempt_start(), |event| event.last_time().max(self.attempt_start()));
        let lasted = match events[..] {
            [last, before, ..] if last.count() == 1 => last.last_time().duration_since(before.last_time()),
            _ => started.duration_since(self.stored.meta.creation_timestamp) / restarts,
        };
        if !is_loop(lasted, self.inquiry.age(started)) {
            return None;
        }
        let restarted = format!("it has been restarted {}", counted(restarts as usize, "time"));
        let last_attempt = started.checked_sub(lasted).unwrap_or(started);
        let causes = self.gang(Fate::Failing, last_attempt).causes();
        let mut outcome = if causes.is_empty() {
            let cause = self.without_evidence(format!("{restarted}, after about {} s each", lasted.as_secs()));
            Outcome::from(events.iter().take(1).fold(cause, |cause, event| cause.shown_by_event(event)))
        } else {
            Outcome::caused_by(causes).within(format_args!("{restarted}; before the last restart"))
        };
        outcome.state = State::Stuck;
        outcome.causes[0].since = events.last().map(|event| event.first_time());
        Some(outcome)
    }
}
