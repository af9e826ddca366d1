//! Telling a failure that keeps coming back from one that the workload has got over.

use std::collections::HashMap;

use jiff::SignedDuration;

use super::signs::{Sign, Symptom};
use super::{Fate, Gang};
use crate::why::objects::ContainerStatus;
use crate::workload::PodGroup;

/// Failures that are further apart than this are separate mishaps.
const LONGEST_LOOP: SignedDuration = SignedDuration::from_hours(1);
const LOOP_MARGIN: SignedDuration = SignedDuration::from_secs(10);
/// How long an eviction stays relevant. A Pod that was evicted for filling its disk takes a while to fill it again.
const EVICTION_MEMORY: SignedDuration = SignedDuration::from_mins(10);

/// Whether a run that has lasted for `current` may yet end like the one before it, which lasted for `last`.
pub fn is_loop(last: SignedDuration, current: SignedDuration) -> bool {
    last.abs() < LONGEST_LOOP && current < last + last / 4 + LOOP_MARGIN
}

/// Whether the exit of a container matters, in a Pod that goes on.
pub fn keeps_failing(gang: &Gang<'_>, sign: &Sign<'_>, status: &ContainerStatus) -> bool {
    let (Some(exit), Some(pod)) = (sign.exit, sign.pod) else { return false };
    let Some(running) = &status.state.running else {
        let is_final = pod.spec.restart_policy == "Never";
        return is_final || status.restart_count >= 1 || sign.will_recur() || gang.fate == Fate::Failing;
    };
    let lasted = exit.finished_at.duration_since(exit.started_at);
    let is_recent = is_loop(lasted, gang.inquiry.age(running.started_at));
    match gang.fate {
        Fate::Failing => is_recent || exit.finished_at >= gang.since,
        Fate::Running | Fate::TimedOut => is_recent && (status.restart_count >= 2 || sign.will_recur()),
    }
}

/// Drops the signs of Pods that are over, unless they still explain something.
pub fn drop_what_is_past<'a>(gang: &Gang<'a>, signs: &mut Vec<Sign<'a>>) {
    match gang.fate {
        Fate::Failing => signs.retain(|sign| !sign.is_over() || sign.symptom.blocks_start() || sign.time >= gang.since),
        // Ignore the exits of finished Pods: the timeout stopped those that ran, which may have made others fail.
        Fate::TimedOut => signs.retain(|sign| !sign.is_over() || sign.symptom != Symptom::Exited || sign.pod.is_none()),
        Fate::Running => {
            let mut endings: HashMap<(&str, Symptom), Vec<Sign<'a>>> = HashMap::new();
            for sign in signs.extract_if(.., |sign| sign.is_over()) {
                endings.entry((sign.group.name, sign.symptom)).or_default().push(sign);
            }
            let mut endings: Vec<_> = endings.into_iter().collect();
            endings.sort_by_key(|(key, _)| *key);
            for (_, alike) in endings {
                if still_matters(gang, &alike, signs) {
                    signs.extend(alike);
                }
            }
        }
    }
}

/// Whether `endings`, which share one group and one symptom, still explain the workload's state. `current` holds the
/// signs of the Pods that are still active.
fn still_matters<'a>(gang: &Gang<'a>, endings: &[Sign<'a>], current: &[Sign<'a>]) -> bool {
    let Some(last) = endings.iter().max_by_key(|sign| sign.time) else { return false };
    if last.symptom.blocks_start() || last.symptom == Symptom::NotReady {
        return false;
    }
    let since_last = gang.inquiry.age(last.time);
    let has_recurred = endings.iter().any(|sign| sign.time <= last.pod_created && sign.pod_created < last.pod_created);
    if last.symptom.is_disruption() {
        let is_replacement_stuck = current.iter().any(|sign| sign.symptom == Symptom::Unschedulable);
        // A lost node cannot confirm that its Pods have stopped, so they are not replaced.
        let is_hanging = last.symptom == Symptom::NodeLost && last.pod.is_some_and(|pod| pod.status.phase != "Failed");
        let keeps_being_evicted = last.symptom == Symptom::Evicted && (has_recurred || last.will_recur());
        return is_replacement_stuck || is_hanging || (keeps_being_evicted && since_last < EVICTION_MEMORY);
    }
    (has_recurred || last.will_recur()) && !has_recovered(gang, last.group, last)
}

/// Whether the Pods that replaced `last` have outlived it.
fn has_recovered<'a>(gang: &Gang<'a>, group: &PodGroup<'a>, last: &Sign<'a>) -> bool {
    let lasted = last.time.duration_since(last.pod_created);
    let replacements = gang.pods_of(group).filter(|pod| !pod.is_over() && pod.meta.creation_timestamp >= last.time);
    match replacements.min_by_key(|pod| pod.meta.creation_timestamp) {
        Some(pod) => pod.has_succeeded() || !is_loop(lasted, gang.inquiry.age(pod.meta.creation_timestamp)),
        // A Job waits for up to six minutes before it tries again.
        None => gang.inquiry.age(last.time) > EVICTION_MEMORY,
    }
}
