//! The verdict on a workload, or on one part of it, as the steps of the chain hand it to each other.

use std::fmt::Display;

use jiff::Timestamp;

use super::answer::{Cause, State};

#[derive(Debug, Default)]
pub struct Outcome {
    pub state: State,
    pub causes: Vec<Cause>,
    pub summary: String,
    pub since: Option<Timestamp>,
    pub is_running: bool,
    /// The names of the children that are at work, even if the workload as a whole is not healthy.
    pub busy: Vec<String>,
}

impl Outcome {
    pub fn running(summary: impl Display, since: Option<Timestamp>) -> Self {
        Self { is_running: true, ..Self::at_rest(summary, since) }
    }

    /// A healthy outcome for a workload that has succeeded, or is not due to run yet.
    pub fn at_rest(summary: impl Display, since: Option<Timestamp>) -> Self {
        Self { summary: summary.to_string(), since, ..Self::default() }
    }

    pub fn starting(summary: impl Display) -> Self {
        Self { state: State::Starting, summary: summary.to_string(), ..Self::default() }
    }

    pub fn caused_by(causes: Vec<Cause>) -> Self {
        let state = causes.iter().map(|cause| cause.state).max().unwrap_or_default();
        Self { state, causes, ..Self::default() }
    }

    pub fn failed(mut causes: Vec<Cause>, time: Option<Timestamp>) -> Self {
        causes.iter_mut().for_each(|cause| cause.since = time.or(cause.since));
        Self { state: State::Failed, causes, since: time, ..Self::default() }
    }

    pub fn is_healthy(&self) -> bool {
        self.state == State::Healthy
    }

    /// The verdict on two parts together. The causes of this one come first.
    pub fn and(mut self, mut other: Self) -> Self {
        if other.state > self.state {
            self.state = other.state;
            self.summary = other.summary;
            self.since = other.since;
        }
        self.is_running = self.is_healthy() && (self.is_running || other.is_running);
        self.causes.append(&mut other.causes);
        self.busy.append(&mut other.busy);
        self
    }

    /// Starts each message with the part of the workload that it is about.
    pub fn within(mut self, part: impl Display) -> Self {
        self.causes.iter_mut().for_each(|cause| cause.message = format!("{part}: {}", cause.message));
        self
    }
}

impl From<Cause> for Outcome {
    fn from(cause: Cause) -> Self {
        Self::caused_by(vec![cause])
    }
}
