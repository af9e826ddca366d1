//! The server's Prometheus metrics. Every label has a small, fixed set of values.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use prometheus_client::encoding::{EncodeLabelSet, LabelSetEncoder};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::{Metric, Registry};

use super::budget::Usage;
use super::refusal::Refusal;
use crate::admission::{Operation, Route, Summary};

const DURATION_BUCKETS: [f64; 13] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0];

pub struct Metrics {
    reviews: Family<ReviewLabels, Counter>,
    durations: Family<RouteLabels, Histogram>,
    findings: Family<[(&'static str, &'static str); 2], Counter>,
    faults: Counter,
    refusals: Family<[(&'static str, &'static str); 1], Counter>,
    /// Not exported.
    answered: AtomicU64,
    pub bytes_in_flight: Usage,
    pub ready: Gauge,
    pub self_probe_failures: Counter,
    certificate_expiry: Family<[(&'static str, &'static str); 0], Gauge>,
    certificate_reloads: Counter,
    pub certificate_reload_errors: Counter,
    pub failed_handshakes: Counter,
    pub connections: ConnectionMetrics,
}

#[derive(Clone, Default)]
pub struct ConnectionMetrics {
    pub open: Gauge,
    pub evicted: Counter,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        registry.register("build", "The running version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        let durations = Family::<_, Histogram>::new_with_constructor(|| Histogram::new(DURATION_BUCKETS));
        registry.register("review_duration_seconds", "From a review's headers to its verdict", durations.clone());
        Self {
            durations,
            reviews: add(registry, "reviews", "Reviews that got a verdict"),
            findings: add(registry, "findings", "Denials and warnings, by rule"),
            faults: add(registry, "review_faults", "Objects admitted unchecked because anteroom failed"),
            refusals: add(registry, "refused_requests", "Requests that got an HTTP error instead of a verdict"),
            answered: AtomicU64::new(0),
            bytes_in_flight: add(registry, "bytes_in_flight", "The memory that reviews and unsent replies hold"),
            ready: add(registry, "ready", "Whether /readyz answers 200"),
            self_probe_failures: add(registry, "self_probe_failures", "Self-probes that failed"),
            certificate_expiry: add(
                registry,
                "certificate_expiry_timestamp_seconds",
                "When the served certificate expires",
            ),
            certificate_reloads: add(registry, "certificate_reloads", "Certificates that became active"),
            certificate_reload_errors: add(registry, "certificate_reload_errors", "Certificates that were refused"),
            failed_handshakes: add(registry, "tls_handshake_failures", "Connections that ended before TLS was set up"),
            connections: ConnectionMetrics {
                open: add(registry, "connections", "Open connections to the webhook port"),
                evicted: add(registry, "evicted_connections", "Connections closed to make room for others"),
            },
        }
    }

    pub fn record_review(&self, route: Route, summary: &Summary, duration: Duration) {
        let labels = ReviewLabels { route, operation: summary.operation, verdict: Verdict::of(summary) };
        self.reviews.get_or_create(&labels).inc();
        self.durations.get_or_create(&RouteLabels(route)).observe(duration.as_secs_f64());
        for (rule, severity) in &summary.findings {
            self.findings.get_or_create(&[("rule", rule.id), ("severity", severity.name())]).inc();
        }
        if summary.faulted {
            self.faults.inc();
        }
        self.answered.fetch_add(1, Relaxed);
    }

    pub fn record_refusal(&self, refusal: &Refusal) {
        self.refusals.get_or_create(&[("reason", refusal.classify().1)]).inc();
        self.answered.fetch_add(1, Relaxed);
    }

    /// The series is absent until there is a certificate, since a zero would read as "expired in 1970".
    pub fn record_certificate(&self, expiry: jiff::Timestamp) {
        self.certificate_expiry.get_or_create(&[]).set(expiry.as_second());
        self.certificate_reloads.inc();
    }

    /// Grows while the listener answers requests or works through a flood, which tells a busy one from a dead one.
    pub fn work_done(&self) -> u64 {
        self.answered.load(Relaxed) + self.connections.evicted.get()
    }
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Verdict {
    Allowed,
    Patched,
    Warned,
    Denied,
}

impl Verdict {
    fn of(summary: &Summary) -> Self {
        match summary {
            Summary { allowed: false, .. } => Self::Denied,
            Summary { findings, .. } if !findings.is_empty() => Self::Warned,
            Summary { patched: true, .. } => Self::Patched,
            _ => Self::Allowed,
        }
    }

    const fn name(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Patched => "patched",
            Self::Warned => "warned",
            Self::Denied => "denied",
        }
    }
}

/// Labels are enums until a scrape, so that counting a review hashes no strings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct ReviewLabels {
    route: Route,
    operation: Operation,
    verdict: Verdict,
}

impl EncodeLabelSet for ReviewLabels {
    fn encode(&self, encoder: &mut LabelSetEncoder<'_>) -> fmt::Result {
        RouteLabels(self.route).encode(encoder)?;
        [("operation", self.operation.name()), ("verdict", self.verdict.name())].encode(encoder)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct RouteLabels(Route);

impl EncodeLabelSet for RouteLabels {
    fn encode(&self, encoder: &mut LabelSetEncoder<'_>) -> fmt::Result {
        [("phase", self.0.phase.name()), ("kind", self.0.kind.name())].encode(encoder)
    }
}
