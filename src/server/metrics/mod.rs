//! The server's Prometheus metrics.
//!
//! Prometheus sees no increase in a series that first appears at 1, so those that can be foreseen start at 0.

mod verdicts;

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::{Metric, Registry};
pub use verdicts::MetricsSplit;

use self::verdicts::VerdictMetrics;
use super::refusal::Reason;
use crate::admission::{Outcome, Phase, Route, Summary};
use crate::engine::Config;
use crate::model::values::pattern::Pattern;
use crate::rules::Severity;

const DURATION_BUCKETS: [f64; 13] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0];

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub struct Metrics {
    reviews: Family<Labels<4>, Counter>,
    durations: Family<Labels<2>, Histogram>,
    findings: Family<Labels<2>, Counter>,
    verdicts: VerdictMetrics,
    exception_ends: Family<[(&'static str, String); 2], Gauge>,
    faults: Counter,
    refusals: Family<Labels<1>, Counter>,
    pub bytes_in_flight: Gauge,
    pub ready: Gauge,
    pub self_probe_failures: Counter,
    certificate_expiry: Family<Labels<0>, Gauge>,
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
    pub fn register(registry: &mut Registry, split: MetricsSplit) -> Self {
        registry.register("build", "The running version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        let durations = Family::<_, Histogram>::new_with_constructor(|| Histogram::new(DURATION_BUCKETS));
        registry.register("review_duration_seconds", "From a review's headers to its verdict", durations.clone());
        let refusals: Family<_, Counter> =
            add(registry, "refused_requests", "Requests that got an HTTP error instead of a verdict");
        for reason in Reason::ALL {
            refusals.get_or_create_owned(&[("reason", reason)]);
        }
        Self {
            durations,
            refusals,
            reviews: add(registry, "reviews", "Reviews that got a verdict"),
            findings: add(registry, "findings", "Denials and warnings, by rule"),
            verdicts: VerdictMetrics::register(registry, split),
            exception_ends: add(registry, "exception_end_timestamp_seconds", "When an exception ends"),
            faults: add(registry, "review_faults", "Objects admitted unchecked because anteroom failed"),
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
        let (phase, kind) = (("phase", route.phase.name()), ("kind", route.kind.name()));
        let labels = [phase, kind, ("operation", summary.operation.name()), ("verdict", verdict(summary))];
        self.reviews.get_or_create(&labels).inc();
        self.durations.get_or_create(&[phase, kind]).observe(duration.as_secs_f64());
        for (rule, severity) in &summary.findings {
            self.findings.get_or_create(&[("rule", rule.id), ("severity", severity.name())]).inc();
        }
        if route.phase == Phase::Validate {
            self.verdicts.record(summary);
        }
        if summary.faulted {
            self.faults.inc();
        }
    }

    /// Brings up to date the series that depend on the configuration.
    pub fn record_config(&self, config: &Config) {
        for rule in config.rules() {
            for severity in [Severity::Deny, Severity::Warn] {
                self.findings.get_or_create_owned(&[("rule", rule.id), ("severity", severity.name())]);
            }
        }
        let list = |patterns: &[Pattern]| Vec::from_iter(patterns.iter().map(Pattern::to_string)).join(",");
        self.exception_ends.clear();
        for exception in config.exceptions() {
            let namespaces = exception.namespaces.as_deref().map_or("*".to_owned(), list);
            let end =
                self.exception_ends.get_or_create(&[("rules", list(&exception.rules)), ("namespaces", namespaces)]);
            // If an exception has been renewed, report the later end.
            end.set(end.get().max(exception.ends().as_second()));
        }
    }

    pub fn record_refusal(&self, reason: &'static str) {
        self.refusals.get_or_create(&[("reason", reason)]).inc();
    }

    /// Records a newly loaded certificate. Until then the expiry series is absent, since zero would mean "expired in
    /// 1970".
    pub fn record_certificate(&self, expiry: jiff::Timestamp) {
        self.certificate_expiry.get_or_create(&[]).set(expiry.as_second());
        self.certificate_reloads.inc();
    }
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

fn verdict(summary: &Summary) -> &'static str {
    match summary {
        Summary { outcome: Outcome::Denied, .. } => "denied",
        Summary { findings, .. } if !findings.is_empty() => "warned",
        Summary { patched: true, .. } => "patched",
        _ => "allowed",
    }
}
