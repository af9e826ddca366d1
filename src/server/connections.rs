//! A bounded set of open connections. When it is full, the least useful one makes room for the newcomer.
//!
//! Refusing newcomers instead would let idle sockets lock the API server out. Making room at any speed would let a flood
//! displace a connection before its client could use it, so each has a grace period, and newcomers wait for that.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::io::Errno;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until};
use tracing::debug;

use super::limits::{IDLE_TIMEOUT, descriptors_for_connections};
use super::metrics::ConnectionMetrics;

const RETRY_PAUSE: Duration = Duration::from_millis(2);

pub struct Connections {
    limit: usize,
    grace: Duration,
    open: Mutex<Vec<Arc<Activity>>>,
    evictions: AtomicU64,
    metrics: ConnectionMetrics,
}

/// A connection's progress, and when it last made any.
pub struct Activity {
    opened: Instant,
    latest: Mutex<(Progress, Instant)>,
    evicted: Notify,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Silent,
    Spoke,
    Answered,
}

/// Takes a connection out of the set however its task ends.
struct Membership(Arc<Connections>, Arc<Activity>);

impl Connections {
    pub fn new(limit: usize, grace: Duration, metrics: ConnectionMetrics) -> Arc<Self> {
        Arc::new(Self { limit, grace, open: Mutex::default(), evictions: AtomicU64::new(0), metrics })
    }

    pub fn count(&self) -> usize {
        lock(&self.open).len()
    }

    pub fn evictions(&self) -> u64 {
        self.evictions.load(Relaxed)
    }

    /// Accepts a connection on `listener`. If file descriptors run out, it evicts connections of this set to free some.
    pub async fn accept(&self, listener: &TcpListener) -> (TcpStream, SocketAddr) {
        // Lets the previous connection start, and an evicted one close, before a flood brings the next.
        tokio::task::yield_now().await;
        loop {
            match listener.accept().await {
                Ok(accepted) => return accepted,
                Err(error) if is_out_of_descriptors(&error) => _ = self.evict(),
                Err(error) => debug!(%error, "cannot accept a connection"),
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    /// Waits for room, and runs a new connection as a task until it ends, idles or is evicted.
    pub async fn admit<F>(self: &Arc<Self>, serve: impl FnOnce(Arc<Activity>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        while self.count() >= self.limit.min(descriptors_for_connections()).max(1) {
            if self.evict().is_none() {
                sleep(RETRY_PAUSE).await;
            }
        }
        let activity = Arc::new(Activity::default());
        lock(&self.open).push(Arc::clone(&activity));
        self.metrics.open.inc();
        let membership = Membership(Arc::clone(self), Arc::clone(&activity));
        // Box the future, or the task would reserve space for two copies of it.
        let connection = Box::pin(serve(Arc::clone(&activity)));
        tokio::spawn(async move {
            let _membership = membership;
            tokio::select! {
                () = connection => {}
                () = activity.idled() => {}
                () = activity.evicted.notified() => {}
            }
        });
    }

    /// Closes the connection that has been quiet for longest, unless it is in its grace period. If over a quarter of
    /// the connections have sent nothing, only those are candidates; failing that, the same goes for those that have
    /// had no answer. This keeps a flood from evicting a client's handshake or the API server's pooled connections.
    fn evict(&self) -> Option<()> {
        let mut open = lock(&self.open);
        let at_most = |progress| open.iter().enumerate().filter(move |(_, activity)| activity.latest().0 <= progress);
        let flood = [Progress::Silent, Progress::Spoke].into_iter().find(|&it| at_most(it).count() > open.len() / 4);
        let quietest = at_most(flood.unwrap_or(Progress::Answered)).min_by_key(|(_, activity)| activity.latest().1);
        let (index, _) = quietest.filter(|(_, activity)| activity.opened.elapsed() >= self.grace)?;
        open.remove(index).evicted.notify_one();
        self.evictions.fetch_add(1, Relaxed);
        self.metrics.evicted.inc();
        Some(())
    }
}

impl Default for Activity {
    fn default() -> Self {
        let opened = Instant::now();
        Self { opened, latest: Mutex::new((Progress::Silent, opened)), evicted: Notify::new() }
    }
}

impl Activity {
    pub fn record(&self, progress: Progress) {
        let mut latest = lock(&self.latest);
        *latest = (progress.max(latest.0), Instant::now());
    }

    fn latest(&self) -> (Progress, Instant) {
        *lock(&self.latest)
    }

    async fn idled(&self) {
        while self.latest().1.elapsed() < IDLE_TIMEOUT {
            sleep_until(self.latest().1 + IDLE_TIMEOUT).await;
        }
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        lock(&self.0.open).retain(|activity| !Arc::ptr_eq(activity, &self.1));
        self.0.metrics.open.dec();
    }
}

pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt as _;

    use super::*;

    async fn admit(connections: &Arc<Connections>, progress: Progress) {
        let serve = |activity: Arc<Activity>| {
            activity.record(progress);
            std::future::pending()
        };
        connections.admit(serve).await;
    }

    #[tokio::test]
    async fn a_flood_of_silent_connections_spares_one_that_has_begun_its_handshake() {
        let connections = Connections::new(8, Duration::ZERO, ConnectionMetrics::default());
        admit(&connections, Progress::Spoke).await;
        for _ in 0..100 {
            admit(&connections, Progress::Silent).await;
        }
        assert_eq!((connections.count(), connections.evictions()), (8, 93));
        assert!(lock(&connections.open)[0].latest().0 == Progress::Spoke);
    }

    #[tokio::test]
    async fn a_newcomer_waits_until_a_connection_ends_or_its_grace_period_does() {
        let connections = Connections::new(1, Duration::from_hours(1), ConnectionMetrics::default());
        connections.admit(|_| tokio::task::yield_now()).await;
        tokio::time::timeout(Duration::from_mins(1), admit(&connections, Progress::Silent)).await.unwrap();
        assert_eq!(admit(&connections, Progress::Silent).now_or_never(), None);
        assert_eq!((connections.count(), connections.evictions()), (1, 0));
    }

    #[tokio::test]
    async fn only_a_connection_that_has_been_quiet_for_the_idle_timeout_is_idle() {
        let activity = Activity::default();
        lock(&activity.latest).1 -= IDLE_TIMEOUT;
        assert_eq!(activity.idled().now_or_never(), Some(()));
        activity.record(Progress::Spoke);
        assert_eq!(activity.idled().now_or_never(), None);
    }
}
