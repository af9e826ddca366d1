//! Records warnings as Events on their workloads, for those who never see the answer to the request.
//!
//! A review only puts them in a queue. Whatever does not fit, or cannot be written, is counted and lost.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;
use tokio::sync::mpsc;
use tokio::time::MissedTickBehavior;

use super::client::{bounded, describe};
use super::rbac::{Permission, Verb};

/// How many Events may wait to be written: twenty seconds' worth at the highest rate, in under 2 MiB.
const QUEUE_LENGTH: usize = 1_000;
/// At most 50 Events a second.
const INTERVAL: Duration = Duration::from_millis(20);
/// The longest message that the `events.k8s.io` API allows.
const MAX_MESSAGE_BYTES: usize = 1_024;
const COMPONENT: &str = "anteroom";
const REASON: &str = "AdmissionWarning";

pub fn permission() -> Permission {
    Permission::on::<Event>(Verb::Create)
}

struct Warning {
    workload: ObjectReference,
    message: String,
    time: Timestamp,
}

pub struct EventRecorder {
    queue: mpsc::Sender<Warning>,
    dropped: Counter,
}

impl EventRecorder {
    /// Starts the task that writes the Events.
    pub fn start(client: Client, registry: &mut Registry) -> Self {
        let outcomes = Family::<[(&str, &str); 1], Counter>::default();
        registry.register("events", "Warnings that were to be recorded as Events, by outcome", outcomes.clone());
        let counter = |outcome| outcomes.get_or_create_owned(&[("outcome", outcome)]);
        let (queue, warnings) = mpsc::channel(QUEUE_LENGTH);
        let writer = Writer { client, recorded: counter("recorded"), failed: counter("failed") };
        tokio::spawn(writer.run(warnings));
        Self { queue, dropped: counter("dropped") }
    }

    /// Queues an Event without blocking. The Event is dropped if the queue is full.
    pub fn record(&self, workload: &ObjectReference, message: &str) {
        let Ok(place) = self.queue.try_reserve() else {
            self.dropped.inc();
            return;
        };
        let message = message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned();
        place.send(Warning { workload: workload.clone(), message, time: Timestamp::now() });
    }
}

struct Writer {
    client: Client,
    recorded: Counter,
    failed: Counter,
}

impl Writer {
    async fn run(self, mut warnings: mpsc::Receiver<Warning>) {
        let mut pace = tokio::time::interval(INTERVAL);
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut last_complaint = None::<tokio::time::Instant>;
        while let Some(warning) = warnings.recv().await {
            let now = pace.tick().await;
            let Err(error) = self.write(warning).await else {
                self.recorded.inc();
                continue;
            };
            self.failed.inc();
            if last_complaint.is_none_or(|last| now - last >= Duration::from_mins(1)) {
                tracing::warn!(error = %describe(&error), "cannot record Events");
                last_complaint = Some(now);
            }
        }
    }

    async fn write(&self, Warning { workload, message, time }: Warning) -> kube::Result<Event> {
        let api = Api::namespaced(self.client.clone(), workload.namespace.as_deref().unwrap_or_default());
        let event = Event {
            metadata: ObjectMeta { generate_name: Some(format!("{COMPONENT}-")), ..ObjectMeta::default() },
            involved_object: workload,
            type_: Some("Warning".to_owned()),
            reason: Some(REASON.to_owned()),
            message: Some(message),
            source: Some(EventSource { component: Some(COMPONENT.to_owned()), host: None }),
            count: Some(1),
            first_timestamp: Some(Time(time)),
            last_timestamp: Some(Time(time)),
            ..Event::default()
        };
        bounded(api.create(&PostParams::default(), &event)).await
    }
}
