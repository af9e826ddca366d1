//! How each source is doing, for the metrics and the log. None of it touches readiness.

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::cluster::client::{describe, status_code};

type Gauges = Family<Vec<(&'static str, String)>, Gauge>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SourceState {
    Syncing,
    Synced,
    /// The cluster does not serve the resource.
    Absent,
    Forbidden,
    Failing,
}

impl SourceState {
    const ALL: [Self; 5] = [Self::Syncing, Self::Synced, Self::Absent, Self::Forbidden, Self::Failing];

    const fn name(self) -> &'static str {
        match self {
            Self::Syncing => "syncing",
            Self::Synced => "synced",
            Self::Absent => "absent",
            Self::Forbidden => "forbidden",
            Self::Failing => "failing",
        }
    }
}

/// Why a source could not be read.
#[derive(Debug)]
pub(super) struct Outage {
    pub state: SourceState,
    pub reason: String,
}

impl From<&kube::Error> for Outage {
    fn from(error: &kube::Error) -> Self {
        let state = match status_code(error) {
            Some(404) => SourceState::Absent,
            Some(403) => SourceState::Forbidden,
            _ => SourceState::Failing,
        };
        Self { state, reason: describe(error) }
    }
}

/// The metrics of all sources.
#[derive(Clone, Default)]
pub struct SourceMetrics {
    states: Gauges,
    objects: Gauges,
    versions: Gauges,
}

impl SourceMetrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        registry.register("source_state", "1 for the state that a source of knowledge is in", metrics.states.clone());
        registry.register("source_objects", "Objects that are cached from a source", metrics.objects.clone());
        registry.register("discovered_version", "1 for each version that discovery found", metrics.versions.clone());
        metrics
    }

    pub(super) fn of(&self, source: String) -> SourceHealth {
        let health = SourceHealth { metrics: self.clone(), source, state: SourceState::Syncing };
        health.export(0);
        health
    }

    pub(super) fn set_versions(&self, versions: impl IntoIterator<Item = (&'static str, String)>) {
        self.versions.clear();
        for (component, version) in versions {
            self.versions.get_or_create(&vec![("component", component.to_owned()), ("version", version)]).set(1);
        }
    }
}

/// The state of one source. It logs only changes, so a cluster without Kueue is reported once.
pub(super) struct SourceHealth {
    metrics: SourceMetrics,
    source: String,
    state: SourceState,
}

impl SourceHealth {
    pub fn synced(&mut self, objects: usize) {
        if std::mem::replace(&mut self.state, SourceState::Synced) != SourceState::Synced {
            tracing::info!(source = self.source, objects, "source synced");
        }
        self.export(objects);
    }

    pub fn lost(&mut self, Outage { state, reason }: &Outage) {
        let source = self.source.as_str();
        match (std::mem::replace(&mut self.state, *state) == *state, state) {
            (true, _) => tracing::debug!(source, reason, "source still unavailable"),
            (false, SourceState::Absent) => {
                tracing::info!(source, "the cluster has no such resource, so its rules are off")
            }
            (false, _) => tracing::warn!(source, reason, "cannot read a source, so nothing is concluded from it"),
        }
        self.export(0);
    }

    fn export(&self, objects: usize) {
        let source = || ("source", self.source.clone());
        for state in SourceState::ALL {
            let labels = vec![source(), ("state", state.name().to_owned())];
            self.metrics.states.get_or_create(&labels).set((state == self.state).into());
        }
        self.metrics.objects.get_or_create(&vec![source()]).set(objects.try_into().unwrap_or(i64::MAX));
    }
}
