//! Watches a workload's Pods, and keeps what those that fail have shown. Their controller may delete them within a second.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::convert::Infallible;

use futures::StreamExt;
use kube::Client;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::Event;
use serde::Deserialize;
use serde_json::Value;

use super::listing::{PODS, with_type};
use super::{Collector, logs};
use crate::cluster::knowledge::drop_nulls;
use crate::why::objects::Pod;
use crate::why::{LogId, MAX_LOGS};

/// Every operator starts a Pod's name with at least this many characters of its workload's name.
const KEPT_OF_NAME: usize = 40;

#[derive(Default)]
pub struct Witness {
    /// The failed Pods, keyed by name without the random suffix, so that a later attempt replaces an earlier one.
    failures: RefCell<BTreeMap<String, Failure>>,
    logs_since_last_look: Cell<usize>,
}

struct Failure {
    name: String,
    /// The Pod as it was before its deletion began.
    pod: Value,
    /// The file name and the text.
    log: Option<(String, String)>,
    /// Whether the last listing included the Pod, with no `deletionTimestamp`.
    is_listed: bool,
}

fn slot(pod_name: &str) -> &str {
    pod_name.rsplit_once('-').map_or(pod_name, |(stem, _)| stem)
}

impl Witness {
    /// Follows the Pods of the workload called `name` until it is dropped.
    ///
    /// Without the right to watch, it sees nothing, and the answer rests on the listings alone.
    pub async fn watch(&self, client: &Client, namespace: &str, name: &str) -> Infallible {
        let prefix = &name[..name.floor_char_boundary(KEPT_OF_NAME)];
        let mut events = PODS.watch_within(client, Some(namespace)).default_backoff().boxed();
        while let Some(event) = events.next().await {
            if let Ok(Event::InitApply(raw) | Event::Apply(raw) | Event::Delete(raw)) = event
                && raw.name().starts_with(prefix)
                && let Ok(object) = with_type("Pod", PODS, &raw)
            {
                self.observe(client, object).await;
            }
        }
        std::future::pending().await
    }

    async fn observe(&self, client: &Client, mut object: Value) {
        drop_nulls(&mut object);
        let Ok(pod) = Pod::deserialize(&object) else { return };
        let name = &pod.meta.name;
        let failed = pod.failed_container();
        let is_disrupted = !pod.status.reason.is_empty() || pod.status.conditions.is_true("DisruptionTarget");
        if (failed.is_none() && !is_disrupted) || (pod.meta.deletion_timestamp.is_some() && self.has_seen(name)) {
            return;
        }
        let log_id = failed.map(|status| LogId::of_last_exit(&pod, status));
        let earlier = self.failures.borrow_mut().remove(slot(name)).filter(|earlier| earlier.name == *name);
        let is_listed = earlier.as_ref().is_some_and(|earlier| earlier.is_listed);
        // Reuse the log that was read earlier under the current file name, which changes when the container restarts.
        let log = log_id.as_ref().zip(earlier.and_then(|it| it.log)).map(|(id, (_, text))| (id.file_name(), text));
        let failure = Failure { name: name.clone(), pod: object, log, is_listed };
        self.failures.borrow_mut().insert(slot(name).to_owned(), failure);

        let Some(id) = log_id else { return };
        if self.logs_since_last_look.replace(self.logs_since_last_look.get() + 1) < MAX_LOGS
            && let Ok(text) = logs::read(client, &id).await
            && !text.is_empty()
            && let Some(failure) = self.failures.borrow_mut().get_mut(slot(name))
        {
            failure.log = Some((id.file_name(), text));
        }
    }

    fn has_seen(&self, pod_name: &str) -> bool {
        self.failures.borrow().get(slot(pod_name)).is_some_and(|failure| failure.name == pod_name)
    }

    /// Whether `pod`, from a listing, is being deleted and was seen to fail before that.
    pub(super) fn knows_better(&self, pod: &Value) -> bool {
        let name = pod["metadata"]["name"].as_str().unwrap_or_default();
        let mut failures = self.failures.borrow_mut();
        let Some(failure) = failures.get_mut(slot(name)).filter(|failure| failure.name == name) else { return false };
        failure.is_listed = pod["metadata"]["deletionTimestamp"].is_null();
        !failure.is_listed
    }

    /// Adds the failed Pods that the listing lacked, marked as being deleted, and their logs.
    pub(super) fn testify(&self, collector: &mut Collector) {
        self.logs_since_last_look.set(0);
        for failure in self.failures.borrow_mut().values_mut() {
            if std::mem::take(&mut failure.is_listed) {
                continue;
            }
            let mut pod = failure.pod.clone();
            pod["metadata"]["deletionTimestamp"] = collector.snapshot.now.to_string().into();
            pod["metadata"]["deletionGracePeriodSeconds"] = 0.into();
            if collector.add(pod).is_ok() {
                collector.snapshot.logs.extend(failure.log.clone());
            }
        }
    }
}
