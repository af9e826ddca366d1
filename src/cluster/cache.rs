//! A watch cache of one named object.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt as _;
use kube::runtime::utils::Backoff as _;
use kube::runtime::watcher::{self, DefaultBackoff, Event};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use super::client::{back_off, describe, status_code};
use super::rbac::{self, Permission, Verb};

/// How long one watch lasts. It is short because only a new watch notices a dead connection or a revoked permission.
const WATCH_SECONDS: u32 = 15;
const LONGEST_RETRY: Duration = Duration::from_secs(10);

/// What is known of an object. An outage leaves it as it was last seen.
#[derive(Clone, Debug)]
pub enum Cached<K> {
    Unsynced,
    Absent,
    Present(Arc<K>),
}

pub type ObjectWatch<K> = watch::Receiver<Cached<K>>;

/// Follows the object that `permission` names, for as long as the cache has a reader.
pub fn follow<K>(api: Api<K>, permission: Permission) -> ObjectWatch<K>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
{
    let (sender, cache) = watch::channel(Cached::Unsynced);
    // RBAC reads the name from this selector, which lets `list` and `watch` be granted for one object.
    let selector = format!("metadata.name={}", permission.name.as_deref().unwrap_or_default());
    let mut events = watcher::watcher(api, watcher::Config::default().fields(&selector).timeout(WATCH_SECONDS)).boxed();
    tokio::spawn(async move {
        let mut listed = Cached::Absent;
        let mut backoff = DefaultBackoff::default();
        while let Some(event) = events.next().await {
            let state = match event {
                Ok(Event::Init) => continue,
                Ok(Event::InitApply(object)) => {
                    listed = Cached::Present(Arc::new(object));
                    continue;
                }
                Ok(Event::InitDone) => std::mem::replace(&mut listed, Cached::Absent),
                Ok(Event::Apply(object)) => Cached::Present(Arc::new(object)),
                Ok(Event::Delete(_)) => Cached::Absent,
                Err(error) => {
                    log(&error, &permission);
                    back_off(&mut backoff, LONGEST_RETRY).await;
                    continue;
                }
            };
            backoff.reset();
            if sender.send(state).is_err() {
                return;
            }
        }
    });
    cache
}

fn log(error: &watcher::Error, permission: &Permission) {
    let (verb, cause) = match error {
        watcher::Error::InitialListFailed(cause) => (Verb::List, cause),
        watcher::Error::WatchStartFailed(cause) | watcher::Error::WatchFailed(cause) => (Verb::Watch, cause),
        // The watch has fallen behind etcd's history and starts afresh: routine.
        watcher::Error::WatchError(status) if status.code == 410 => return,
        _ => return tracing::warn!(%error, "cannot {permission}"),
    };
    let attempt = Permission { verb, ..permission.clone() };
    match status_code(cause) {
        Some(403) => rbac::log_missing(&attempt),
        _ => tracing::warn!(error = %describe(cause), "cannot {attempt}"),
    }
}
