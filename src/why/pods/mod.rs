//! What a workload's Pods show, from scheduling to the end of the program.
//!
//! Each Pod gives [`Sign`]s: by its status if it exists, and by its Events if it is gone. The signs that are history,
//! or that only follow from another, are dropped. Those that are left become one cause for all the Pods that share it.

mod containers;
mod crash;
mod disruption;
mod errors;
mod gone;
mod history;
mod node_fit;
mod placement;
mod room;
mod signs;
mod start;
mod status;
mod volumes;

use std::collections::HashSet;
use std::fmt::Display;

use jiff::Timestamp;

pub use self::errors::{cause_of_error, quoting_log};
pub use self::history::is_loop;
use self::signs::{Sign, Symptom};
use super::answer::Cause;
use super::inquiry::Inquiry;
use super::objects::{Event, Pod};
use super::outcome::Outcome;
use crate::model::wording::{all_of, counted, quoted};
use crate::rules::Rule;
use crate::workload::ray::SUBMITTER;
use crate::workload::{PodGroup, Role};

/// The hint for a failure whose evidence went with its Pod.
pub const KEEP_EVIDENCE: &str = "run it again under `anteroom why --wait`, which keeps what deleted Pods showed";

/// Like [`KEEP_EVIDENCE`], for a failed Job. A Job that restarts containers in place deletes its Pods when it fails.
pub fn keep_evidence_of(group: &PodGroup<'_>) -> String {
    if group.role == Role::Job && group.spec.restart_policy() != "Never" {
        format!("{KEEP_EVIDENCE}; or set restartPolicy to Never, with which a Job keeps its failed Pods")
    } else {
        KEEP_EVIDENCE.to_owned()
    }
}

/// The state of the attempt that the Pods belong to. It decides which of their past failures still matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The attempt is still running, so a failure matters only if it keeps recurring.
    Running,
    /// It has failed or keeps restarting, so every failure matters.
    Failing,
    /// It was stopped from outside, so only what kept the Pods from running matters.
    TimedOut,
}

/// The Pods of one Ray cluster, one JobSet or one Job.
pub struct Gang<'a> {
    inquiry: &'a Inquiry<'a>,
    fate: Fate,
    /// When the current attempt began. Anything that ended before then belongs to an earlier attempt.
    since: Timestamp,
    members: Vec<Member<'a>>,
    gone: Vec<GonePod<'a>>,
    ignored_container: Option<&'static str>,
}

#[derive(Clone, Copy)]
struct Member<'a> {
    pod: &'a Pod,
    group: &'a PodGroup<'a>,
}

/// A Pod of which only Events are left.
struct GonePod<'a> {
    name: &'a str,
    group: &'a PodGroup<'a>,
    /// The Pod's Events, newest first.
    events: Vec<&'a Event>,
}

impl<'a> Gang<'a> {
    pub fn new(inquiry: &'a Inquiry<'a>, fate: Fate, since: Timestamp) -> Self {
        Self { inquiry, fate, since, members: Vec::new(), gone: Vec::new(), ignored_container: None }
    }

    /// Adds the `pods` of `group`, and its deleted Pods. Those are known by their names, which start with `prefix`.
    pub fn add(&mut self, group: &'a PodGroup<'a>, mut pods: Vec<&'a Pod>, prefix: &str) {
        pods.sort_by_key(|pod| &pod.meta.name);
        let existing: HashSet<&str> = pods.iter().map(|pod| pod.meta.name.as_str()).collect();
        for (name, mut events) in self.inquiry.snapshot.events_by_name(self.inquiry.namespace(), "Pod", prefix) {
            events.retain(|event| event.last_time() >= self.since);
            if is_generated_suffix(&name[prefix.len()..]) && !existing.contains(name) && !events.is_empty() {
                self.gone.push(GonePod { name, group, events });
            }
        }
        self.members.extend(pods.into_iter().map(|pod| Member { pod, group }));
    }

    /// Ignores the container `name`. Use this for a container that only passes on another program's failure.
    pub fn ignore_container(&mut self, name: &'static str) {
        self.ignored_container = Some(name);
    }

    pub fn pods(&self) -> impl Iterator<Item = &'a Pod> {
        self.members.iter().map(|member| member.pod)
    }

    pub fn pods_of(&self, group: &PodGroup<'a>) -> impl Iterator<Item = &'a Pod> {
        self.members.iter().filter(move |member| std::ptr::eq(member.group, group)).map(|member| member.pod)
    }

    /// The root causes, the likeliest first.
    pub fn causes(&self) -> Vec<Cause> {
        let mut signs = self.signs();
        drop_victims_of_head(&mut signs);
        let (exits, mut others): (Vec<_>, Vec<_>) = signs.into_iter().partition(|sign| sign.symptom == Symptom::Exited);
        if others.iter().any(|sign| sign.symptom != Symptom::NotReady) || !exits.is_empty() {
            // Drop failed readiness probes, since any other sign would explain them.
            others.retain(|sign| sign.symptom != Symptom::NotReady);
        }
        others.sort_by_cached_key(|sign| (sign.symptom, sign.shared_part().to_owned()));
        let shared =
            others.chunk_by(|one, other| (one.symptom, one.shared_part()) == (other.symptom, other.shared_part()));
        let mut causes: Vec<Cause> = shared.filter_map(|signs| self.explain(&Alike(signs))).collect();

        match crash::explain(self, exits) {
            // The crash ended the attempt, so it comes first, whatever else was wrong.
            Some(crash) if crash.is_own_error && self.fate == Fate::Failing => causes.insert(0, crash.cause),
            Some(crash) if crash.is_own_error || causes.is_empty() => causes.push(crash.cause),
            _ => {}
        }
        causes
    }

    /// The verdict on Pods that show no cause, of which there should be `wanted`.
    pub fn progress(&self, wanted: i64) -> Outcome {
        let active: Vec<_> = self.pods().filter(|pod| pod.is_active()).collect();
        let ready = active.iter().filter(|pod| pod.is_ready()).count();
        let all = active.len().max(usize::try_from(wanted).unwrap_or(0));
        if ready == all {
            let since = active.iter().filter_map(|pod| pod.running_since()).max();
            return Outcome::running(format_args!("{} ready", counted(ready, "Pod")), since);
        }
        let step = active.iter().find(|pod| !pod.is_ready()).map(|pod| format!("; {}", start::step_of(pod)));
        Outcome::starting(format_args!("{ready} of {} ready{}", counted(all, "Pod"), step.unwrap_or_default()))
    }

    fn signs(&self) -> Vec<Sign<'a>> {
        let existing = self.members.iter().flat_map(|member| status::signs(self, *member));
        let mut signs: Vec<_> = existing.chain(gone::signs(self)).collect();
        signs.retain(|sign| Some(sign.container) != self.ignored_container);
        history::drop_what_is_past(self, &mut signs);
        signs
    }

    /// The cause for Pods that share one symptom. `None` if the signs turn out to be part of a healthy start.
    fn explain(&self, alike: &Alike<'_, 'a>) -> Option<Cause> {
        let inquiry = self.inquiry;
        Some(match alike.first().symptom {
            Symptom::NodeLost => disruption::node_lost(inquiry, alike),
            Symptom::Preempted => disruption::preempted(alike),
            Symptom::Evicted => disruption::evicted(inquiry, alike),
            Symptom::PastDeadline => disruption::past_deadline(inquiry, alike),
            Symptom::Gated => placement::gated(inquiry, alike),
            Symptom::NoScheduler => placement::no_scheduler(inquiry, alike),
            Symptom::Unschedulable => placement::unschedulable(self, alike)?,
            Symptom::RejectedByKubelet => placement::rejected(alike),
            Symptom::Volume => volumes::not_mounted(inquiry, alike),
            Symptom::Sandbox => start::no_sandbox(inquiry, alike),
            Symptom::Image => start::no_image(inquiry, alike),
            Symptom::Configuration => start::not_configured(inquiry, alike),
            Symptom::StartFailed => start::not_started(inquiry, alike),
            Symptom::OutOfMemory => containers::out_of_memory(inquiry, alike),
            Symptom::KilledByProbe => containers::killed_by_probe(inquiry, alike),
            Symptom::NotReady => containers::not_ready(inquiry, alike),
            Symptom::CutOffFromHead => containers::cut_off_from_head(inquiry, alike),
            Symptom::Exited => return None,
        })
    }
}

/// Whether `suffix` is what a controller appends to a Pod's name: any number of indexes, and then random letters.
fn is_generated_suffix(suffix: &str) -> bool {
    suffix.rsplit('-').skip(1).all(|index| index.parse::<u32>().is_ok())
}

/// Drops workers' signs that a failing head would explain. Workers cannot run without their head.
fn drop_victims_of_head(signs: &mut Vec<Sign<'_>>) {
    if signs.iter().any(|sign| sign.group.role == Role::Head) {
        signs.retain(|sign| sign.group.role != Role::Worker || !sign.symptom.may_follow_from_peer());
    }
}

/// The signs of all the Pods that share one trouble. There is at least one.
struct Alike<'s, 'a>(&'s [Sign<'a>]);

impl<'s, 'a> Alike<'s, 'a> {
    /// The sign of the first Pod of the first group, which stands for all.
    fn first(&self) -> &'s Sign<'a> {
        &self.0[0]
    }

    fn pod_count(&self) -> usize {
        self.0.iter().map(|sign| &sign.pod_name).collect::<HashSet<_>>().len()
    }

    /// Describes the affected Pods, as in `the head` or `2 of the 6 Pods of "workers"`.
    fn pods(&self) -> String {
        let mut groups: Vec<_> = self.0.iter().map(|sign| sign.group).collect();
        groups.dedup_by(|one, other| std::ptr::eq(*one, *other));
        let count = self.pod_count();
        match groups[..] {
            [group] if matches!(group.role, Role::Head | Role::Submitter) => format!("the {}", group.role.name()),
            [group] if count == 1 && group.count.asked <= 1 => format!("the Pod of {}", quoted(group.name)),
            [group] if (count as i64) < group.count.asked => {
                format!("{count} of the {} Pods of {}", group.count.asked, quoted(group.name))
            }
            [group] => format!("the {count} Pods of {}", quoted(group.name)),
            _ => format!("{count} Pods of {}", all_of(groups.iter().map(|group| quoted(group.name)))),
        }
    }

    /// Describes the affected containers, as in `container "main" of the head`.
    fn containers(&self) -> String {
        let sign = self.first();
        match sign.container {
            SUBMITTER => "the submitter".to_owned(),
            _ if sign.is_in_main_container() && matches!(sign.group.role, Role::Head | Role::Submitter) => self.pods(),
            "" => format!("a container of {}", self.pods()),
            name => format!("container {} of {}", quoted(name), self.pods()),
        }
    }

    /// A cause that quotes the first sign.
    fn cause(&self, rule: &'static Rule, message: impl Display, hint: impl Display) -> Cause {
        let first = self.first();
        let since = self.0.iter().map(Sign::since).min().unwrap_or(first.time);
        Cause::new(rule, message, hint).since(since).quoting(first.object(), &first.text)
    }
}

/// The text between the first pair of double quotes after `start`.
pub fn quoted_after<'t>(text: &'t str, start: &str) -> Option<&'t str> {
    text.split_once(start)?.1.split('"').nth(1)
}
