//! From a snapshot of a cluster to the root cause of a workload's trouble. Nothing here does I/O or reads the clock.
//!
//! A workload starts by a chain of steps, and the first that is broken is the cause:
//!
//! | Step | Module |
//! |---|---|
//! | The operator accepts the object | [`operator`] |
//! | Kueue, or the user, lets it run | [`queue`] |
//! | The operator makes its children, which differ by kind | [`kinds`] |
//! | The API server accepts them and their Pods | [`creation`] |
//! | The Pods are scheduled, start, get ready and keep running | [`pods`] |
//!
//! The snapshot says *which* step is broken. The admission rules then often know *where* in the manifest.

mod answer;
mod causes;
mod creation;
mod inquiry;
mod kinds;
mod last_words;
pub mod objects;
mod operator;
mod outcome;
mod pods;
mod queue;
mod redaction;
mod snapshot;

pub use answer::{Cause, Diagnosis, Evidence, State};
pub use kinds::child_kinds;
pub use redaction::Secrets;
pub use snapshot::{LogId, MAX_LOGS, Snapshot};

use self::inquiry::{Inquiry, Notes};
use self::objects::StoredWorkload;
use self::outcome::Outcome;
use crate::engine::Engine;

/// Says how `workload` is doing, and why. `engine` must know the facts of the same snapshot.
///
/// If the answer has [`wanted_logs`](Diagnosis::wanted_logs), add them to the snapshot and ask again.
pub fn diagnose(snapshot: &Snapshot, engine: &Engine, workload: &StoredWorkload) -> Diagnosis {
    let notes = Notes::default();
    let mut outcome = Inquiry::open(snapshot, engine, workload, &notes, kinds::examine);
    outcome.causes.iter_mut().for_each(|cause| cause.make_presentable(&snapshot.secrets));
    let since = outcome.causes.first().and_then(|cause| cause.since).or(outcome.since);
    Diagnosis {
        kind: workload.kind.name(),
        namespace: workload.meta.namespace.clone(),
        name: workload.meta.name.clone(),
        state: outcome.state,
        since: since.unwrap_or(workload.meta.creation_timestamp),
        holds: idle_accelerators(snapshot, workload, &outcome),
        summary: outcome.summary,
        causes: outcome.causes,
        unread: notes.unread.into_inner().into_iter().collect(),
        is_running: outcome.is_running,
        wanted_logs: notes.wanted_logs.into_inner(),
    }
}

fn idle_accelerators(snapshot: &Snapshot, workload: &StoredWorkload, outcome: &Outcome) -> answer::Accelerators {
    let mut held = answer::Accelerators::default();
    if outcome.is_running {
        return held;
    }
    for pod in snapshot.pods_below(&workload.meta, &outcome.busy) {
        if pod.holds_resources() {
            pod.accelerators().for_each(|(resource, amount)| held.add(resource, amount));
        }
    }
    held
}
