//! `anteroom why --wait`: asks again and again, until the answer is one that a pipeline can act on.

use std::time::Duration;

use jiff::SignedDuration;
use tokio::time::{Instant, sleep_until};

use super::{Answer, Live};
use crate::cluster::why::{ReadError, Witness};
use crate::report::{self, inert};
use crate::why::State;

/// How long a workload must run to count as healthy. A container without a probe is ready as soon as it starts, even if
/// it is about to crash.
const MUST_RUN_FOR: SignedDuration = SignedDuration::from_secs(10);
/// How long a workload must stay stuck before the wait ends. It gives a cluster autoscaler time to notice a Pod, and
/// the rest of a manifest time to be applied.
const MUST_BE_STUCK_FOR: Duration = Duration::from_secs(15);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Polls until the workload settles or `timeout` passes, and returns the last answer. `first` must be about one
/// workload.
pub async fn until_settled(live: &Live<'_>, first: Answer, timeout: Duration) -> anyhow::Result<Answer> {
    let Some(workload) = first.diagnoses.first() else { return Ok(first) };
    let namespace = workload.namespace.clone();
    let name = workload.name.clone();
    // Follow the workload itself, because a child that the user named may be replaced during the wait.
    let selection = super::Selection::Named { kind: Some(workload.kind), name: name.clone() };
    let live = Live { selection: &selection, engine: live.engine.clone(), ..*live };
    let witness = Witness::default();
    tokio::select! {
        answer = poll(&live, &witness, first, timeout) => answer,
        never = witness.watch(live.client, &namespace, &name) => match never {},
    }
}

async fn poll(live: &Live<'_>, witness: &Witness, mut answer: Answer, timeout: Duration) -> anyhow::Result<Answer> {
    let started = Instant::now();
    let deadline = started + timeout;
    let mut stuck_since = None;
    let mut last_progress = String::new();
    let mut cost_of_look = Duration::ZERO;
    loop {
        let Some(diagnosis) = answer.diagnoses.first() else { return Ok(answer) };
        let age = answer.observation.snapshot.age(diagnosis.since);
        if diagnosis.state != State::Stuck {
            stuck_since = None;
        }
        let is_settled = match diagnosis.state {
            State::Failed => true,
            // At the first look, the operator may not have seen a change that was just applied.
            State::Healthy => !diagnosis.is_running || (age >= MUST_RUN_FOR && started.elapsed() >= SHORTEST_PAUSE),
            State::Stuck => stuck_since.get_or_insert_with(Instant::now).elapsed() >= MUST_BE_STUCK_FOR,
            State::Starting | State::Waiting => false,
        };
        if is_settled {
            return Ok(answer);
        }
        if Instant::now() >= deadline {
            if diagnosis.state != State::Healthy {
                anstream::eprintln!("the time is up");
            }
            return Ok(answer);
        }
        let progress = report::why::progress(diagnosis);
        if progress != last_progress {
            anstream::eprintln!("[{:>4}s] {}", started.elapsed().as_secs(), inert(&progress));
            last_progress = progress;
        }

        // The longer the wait and the larger the cluster, the less often the API server is asked.
        let pause = (started.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE) + 2 * cost_of_look;
        sleep_until(deadline.min(Instant::now() + pause)).await;
        let asked = Instant::now();
        match live.look(Some(witness)).await {
            Ok(next) => answer = next,
            // An API server that restarts should not fail a pipeline.
            Err(error) if error.is::<ReadError>() && Instant::now() < deadline => {
                anstream::eprintln!("note: {}", inert(&error.to_string()));
            }
            Err(error) => return Err(error),
        }
        cost_of_look = asked.elapsed().min(LONGEST_PAUSE);
    }
}
