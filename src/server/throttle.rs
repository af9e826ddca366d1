//! Keeps a client from flooding the log.

use std::sync::Mutex;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(10);

/// Permits one event in each interval.
#[derive(Default)]
pub struct Throttle {
    latest: Mutex<Option<Instant>>,
}

impl Throttle {
    pub fn permits(&self) -> bool {
        let Ok(mut latest) = self.latest.lock() else { return false };
        let due = latest.is_none_or(|latest| latest.elapsed() >= INTERVAL);
        if due {
            *latest = Some(Instant::now());
        }
        due
    }
}
