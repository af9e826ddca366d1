//! A bounded set of open connections. When it is full, the least useful one makes room for the newcomer.
//!
//! Refusing newcomers instead would let idle sockets lock the API server out. Making room at any speed would let a flood
//! displace a connection before its client could use it, so each has a grace period, and newcomers wait for that.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout_at};
use tracing::debug;

use super::limits::{IDLE_TIMEOUT, descriptors_for_connections};
use super::metrics::ConnectionMetrics;

pub struct Connections {
    limit: usize,
    grace: Duration,
    epoch: Instant,
    table: Mutex<Table>,
    freed: Notify,
    metrics: ConnectionMetrics,
}

#[derive(Default)]
struct Table {
    next_id: u64,
    open: HashMap<u64, Entry>,
}

struct Entry {
    grace_ends: Instant,
    activity: Arc<Activity>,
    task: AbortHandle,
}

/// What a connection has done lately. Updating it takes no lock and sets no timer.
pub struct Activity {
    epoch: Instant,
    /// Microseconds from `epoch` to the connection's start, or its latest request.
    latest: AtomicU64,
    progress: AtomicU8,
}

/// How far a connection has come.
#[derive(Clone, Copy)]
enum Progress {
    Silent,
    Spoke,
    Answered,
}

impl Activity {
    pub fn record_request(&self, now: Instant) {
        self.latest.store(micros(now - self.epoch), Relaxed);
    }

    pub fn record_first_bytes(&self) {
        self.progress.store(Progress::Spoke as u8, Relaxed);
    }

    pub fn record_answer(&self) {
        self.progress.store(Progress::Answered as u8, Relaxed);
    }

    fn is_at_most(&self, progress: Progress) -> bool {
        self.progress.load(Relaxed) <= progress as u8
    }
}

/// The connection that should go next is still in its grace period.
#[derive(Debug)]
struct TooYoung {
    until: Instant,
}

/// Takes a connection out of the table however its task ends.
struct Membership {
    connections: Arc<Connections>,
    id: u64,
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.connections.table().open.remove(&self.id);
        self.connections.metrics.open.dec();
        self.connections.freed.notify_one();
    }
}

impl Connections {
    /// Also starts the task that closes idle connections.
    pub fn new(limit: usize, grace: Duration, metrics: ConnectionMetrics) -> Arc<Self> {
        let (epoch, table, freed) = (Instant::now(), Mutex::default(), Notify::new());
        let connections = Arc::new(Self { limit, grace, epoch, table, freed, metrics });
        let swept = Arc::clone(&connections);
        tokio::spawn(async move {
            loop {
                sleep(IDLE_TIMEOUT / 24).await;
                swept.close_idle(Instant::now());
            }
        });
        connections
    }

    pub fn count(&self) -> usize {
        self.table().open.len()
    }

    /// Waits for room, and runs a new connection as a task, which is aborted if the connection has to go.
    pub async fn admit<F>(self: &Arc<Self>, serve: impl FnOnce(Arc<Activity>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        while let Err(TooYoung { until }) = self.make_room(Instant::now()) {
            let _ = timeout_at(until.into(), self.freed.notified()).await;
        }
        let activity = self.untracked();
        // Boxed, or the task below would hold room for two copies of it.
        let connection = Box::pin(serve(Arc::clone(&activity)));
        let mut table = self.table();
        let id = table.next_id;
        table.next_id += 1;
        let connections = Arc::clone(self);
        let task = tokio::spawn(async move {
            connections.metrics.open.inc();
            let _membership = Membership { connections, id };
            connection.await;
        });
        table.open.insert(id, Entry { grace_ends: Instant::now() + self.grace, activity, task: task.abort_handle() });
    }

    /// The activity of a connection that is not in the table.
    pub fn untracked(&self) -> Arc<Activity> {
        let latest = AtomicU64::new(micros(self.epoch.elapsed()));
        Arc::new(Activity { epoch: self.epoch, latest, progress: AtomicU8::new(Progress::Silent as u8) })
    }

    /// Accepts on any listener. If the process is out of descriptors, connections of this set give theirs up.
    pub async fn accept(&self, listener: &TcpListener) -> (TcpStream, SocketAddr) {
        const PAUSE: Duration = Duration::from_millis(5);
        // Lets the previous connection start, and an evicted one close, before a flood brings the next.
        tokio::task::yield_now().await;
        loop {
            match listener.accept().await {
                Ok(accepted) => return accepted,
                Err(error) => {
                    debug!(%error, "cannot accept a connection");
                    if is_out_of_descriptors(&error) {
                        // One that is too young is tried again after the pause.
                        let _ = self.evict(Instant::now());
                    }
                    sleep(PAUSE).await;
                }
            }
        }
    }

    fn make_room(&self, now: Instant) -> Result<(), TooYoung> {
        let limit = self.limit.min(descriptors_for_connections()).max(1);
        while self.count() >= limit {
            self.evict(now)?;
        }
        Ok(())
    }

    /// Closes the connection that has been quiet for longest. While more than a quarter have sent nothing, or else have
    /// never had an answer, it is one of those: a flood then displaces itself, not a client in mid-handshake or the
    /// API server's pool.
    fn evict(&self, now: Instant) -> Result<(), TooYoung> {
        let mut table = self.table();
        let at_most = |progress| table.open.iter().filter(move |(_, entry)| entry.activity.is_at_most(progress));
        let is_flood = |&progress: &Progress| at_most(progress).count() > table.open.len() / 4;
        let candidates =
            at_most([Progress::Silent, Progress::Spoke].into_iter().find(is_flood).unwrap_or(Progress::Answered));
        let Some((&id, entry)) = candidates.min_by_key(|(_, entry)| entry.activity.latest.load(Relaxed)) else {
            return Ok(());
        };
        if now < entry.grace_ends {
            return Err(TooYoung { until: entry.grace_ends });
        }
        let task = entry.task.clone();
        table.open.remove(&id);
        drop(table);
        task.abort();
        self.metrics.evicted.inc();
        Ok(())
    }

    fn close_idle(&self, now: Instant) {
        let cutoff = micros((now - self.epoch).saturating_sub(IDLE_TIMEOUT));
        let idle: Vec<_> =
            self.table().open.extract_if(|_, entry| entry.activity.latest.load(Relaxed) < cutoff).collect();
        for (_, entry) in idle {
            entry.task.abort();
        }
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE))
}

fn micros(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt as _;

    use super::*;

    const HOUR: Duration = Duration::from_hours(1);

    async fn admit(connections: &Arc<Connections>, prepare: impl FnOnce(&Activity)) {
        let serve = |activity: Arc<Activity>| {
            prepare(&activity);
            std::future::pending()
        };
        connections.admit(serve).await;
    }

    #[tokio::test]
    async fn a_flood_of_silent_connections_spares_one_that_has_begun_its_handshake() {
        let connections = Connections::new(8, Duration::ZERO, ConnectionMetrics::default());
        admit(&connections, Activity::record_first_bytes).await;
        for _ in 0..100 {
            admit(&connections, |_| {}).await;
        }
        assert_eq!(connections.count(), 8);
        assert!(connections.table().open.contains_key(&0));
    }

    #[tokio::test]
    async fn a_newcomer_waits_out_the_grace_period_of_the_connection_that_it_displaces() {
        let connections = Connections::new(2, HOUR, ConnectionMetrics::default());
        admit(&connections, |_| {}).await;
        admit(&connections, |_| {}).await;
        assert_eq!(admit(&connections, |_| {}).now_or_never(), None);

        let TooYoung { until } = connections.make_room(Instant::now()).unwrap_err();
        assert_eq!(connections.count(), 2);
        connections.make_room(until).unwrap();
        assert_eq!((connections.count(), connections.metrics.evicted.get()), (1, 1));
    }

    #[tokio::test]
    async fn a_newcomer_takes_the_place_of_a_connection_that_ends_in_its_grace_period() {
        let connections = Connections::new(1, HOUR, ConnectionMetrics::default());
        connections.admit(|_| tokio::task::yield_now()).await;
        tokio::time::timeout(Duration::from_mins(1), admit(&connections, |_| {})).await.unwrap();
        assert_eq!((connections.count(), connections.metrics.evicted.get()), (1, 0));
    }

    #[tokio::test]
    async fn requests_do_not_prolong_the_grace_period() {
        let connections = Connections::new(1, HOUR, ConnectionMetrics::default());
        let later = Instant::now() + 2 * HOUR;
        admit(&connections, |activity| activity.record_request(later)).await;
        connections.make_room(later).unwrap();
        assert_eq!(connections.count(), 0);
    }

    #[tokio::test]
    async fn only_connections_that_have_been_quiet_for_the_idle_timeout_are_closed() {
        let connections = Connections::new(10, Duration::ZERO, ConnectionMetrics::default());
        let later = Instant::now() + Duration::from_secs(100);
        admit(&connections, |_| {}).await;
        admit(&connections, |activity| activity.record_request(later)).await;

        connections.close_idle(later);
        assert_eq!(connections.count(), 2);
        connections.close_idle(later + IDLE_TIMEOUT);
        assert_eq!(connections.count(), 1);
    }
}
