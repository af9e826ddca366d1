//! Shutting down without failing a request.

use std::io;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::connections::Connections;
use super::readiness::Readiness;

/// The timing of a graceful shutdown. Both periods are counted from the signal.
#[derive(Clone, Copy, Debug)]
pub struct Shutdown {
    /// How long new connections are still accepted, since routes to a Pod outlive its readiness.
    pub delay: Duration,
    /// When to exit even though connections are open.
    pub timeout: Duration,
}

#[derive(Clone, Default)]
pub struct Drain {
    pub begun: CancellationToken,
    pub delay_over: CancellationToken,
}

pub struct Signals {
    terminate: Signal,
    interrupt: Signal,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self { terminate: signal(SignalKind::terminate())?, interrupt: signal(SignalKind::interrupt())? })
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}

impl Drain {
    /// Waits for a signal, and returns when the process should exit. `accepting` is the task that adds to `open`.
    pub async fn run(
        &self,
        mut signals: Signals,
        shutdown: Shutdown,
        readiness: &Readiness,
        accepting: JoinHandle<()>,
        open: &Connections,
    ) {
        signals.next().await;
        self.begun.cancel();
        readiness.set_draining();
        info!(delay = ?shutdown.delay, connections = open.count(), "draining; a second signal exits at once");
        tokio::select! {
            outcome = timeout(shutdown.timeout, self.wait_for_clients(shutdown.delay, accepting, open)) => match outcome {
                Ok(()) => info!("drained"),
                Err(_) => warn!(connections = open.count(), "the shutdown timeout has passed; exiting"),
            },
            () = signals.next() => warn!(connections = open.count(), "second signal; exiting"),
        }
    }

    async fn wait_for_clients(&self, delay: Duration, accepting: JoinHandle<()>, open: &Connections) {
        const POLL_INTERVAL: Duration = Duration::from_millis(50);
        sleep(delay).await;
        self.delay_over.cancel();
        // Wait for the accept task first: it may hold a connection that is waiting for room and is not counted yet.
        let _ = accepting.await;
        while open.count() > 0 {
            sleep(POLL_INTERVAL).await;
        }
    }
}
