//! Keeps a mirror of a resource current, through relists and outages.

use std::time::Duration;

use futures::StreamExt;
use kube::Client;
use kube::runtime::watcher::{DefaultBackoff, Error, Event};
use tokio::time::{Instant, sleep, sleep_until};

use super::metrics::{Outage, SourceHealth, SourceState};
use super::resource::{Raw, Resource};
use crate::cluster::client::back_off;

/// Changes that come within this time of the first are published together.
const DEBOUNCE: Duration = Duration::from_millis(100);
/// After publishing, wait this many times as long as it took. That bounds its share of the thread under any churn.
const REST_FACTOR: u32 = 20;
const LONGEST_RETRY: Duration = Duration::from_secs(30);

/// A local copy of what matters about a resource's objects.
pub(super) trait Mirror: Send + Sync {
    /// An empty mirror, to be filled by a new list.
    fn blank(&self) -> Self;

    /// Adds or replaces `object`, and returns whether the mirror changed.
    fn put(&mut self, object: &Raw) -> bool;

    /// Removes `object`, and returns whether the mirror changed.
    fn remove(&mut self, object: &Raw) -> bool;

    /// Hands over the content, which is complete, and returns the number of objects.
    fn publish(&mut self) -> usize;

    /// Takes back what was published, which may be stale by now.
    fn withdraw(&self);
}

/// Runs for ever. The first of `resources` that the cluster serves is used.
pub(super) async fn sync(client: Client, resources: Vec<Resource>, mirror: impl Mirror, mut health: SourceHealth) {
    let mut backoff = DefaultBackoff::default();
    loop {
        for (index, resource) in resources.iter().enumerate() {
            let outage = follow(&client, *resource, mirror.blank(), &mut health).await;
            mirror.withdraw();
            if outage.state != SourceState::Absent || index + 1 == resources.len() {
                health.lost(&outage);
                break;
            }
        }
        back_off(&mut backoff, LONGEST_RETRY).await;
    }
}

/// Follows one list and the watches after it, until they cannot be resumed.
async fn follow(client: &Client, resource: Resource, mut mirror: impl Mirror, health: &mut SourceHealth) -> Outage {
    let mut events = resource.watch(client);
    let (mut due, mut rest) = (None, DEBOUNCE);
    loop {
        if due.is_some_and(|due| due <= Instant::now()) {
            let started = Instant::now();
            health.synced(mirror.publish());
            (due, rest) = (None, DEBOUNCE.max(started.elapsed() * REST_FACTOR));
        }
        let event = tokio::select! {
            Some(event) = events.next() => event,
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => continue,
            else => return Outage { state: SourceState::Failing, reason: "the watch ended".to_owned() },
        };
        let mut changed = false;
        match event {
            // What was published stays in force until the new list is complete.
            Ok(Event::Init) => (mirror, due) = (mirror.blank(), None),
            Ok(Event::InitApply(object)) => {
                mirror.put(&object);
                tokio::task::coop::consume_budget().await;
            }
            Ok(Event::InitDone) => changed = true,
            Ok(Event::Apply(object)) => changed = mirror.put(&object),
            Ok(Event::Delete(object)) => changed = mirror.remove(&object),
            Err(error) => match outage(error) {
                Some(outage) => return outage,
                None => sleep(DEBOUNCE).await,
            },
        }
        if changed {
            due.get_or_insert_with(|| Instant::now() + rest);
        }
    }
}

/// The outage that `error` indicates. `None` for errors from which the watcher recovers without missing an event: a
/// broken connection, or an expired resource version.
fn outage(error: Error) -> Option<Outage> {
    match error {
        Error::WatchError(status) if status.code == 410 => None,
        Error::WatchFailed(kube::Error::ReadEvents(_)) => None,
        Error::WatchError(status) => Some(Outage::from(&kube::Error::Api(status))),
        Error::InitialListFailed(error) | Error::WatchStartFailed(error) | Error::WatchFailed(error) => {
            Some(Outage::from(&error))
        }
        Error::NoResourceVersion => Some(Outage { state: SourceState::Failing, reason: error.to_string() }),
    }
}
