//! Counters of verdicts and denials. They can be split by namespace, and since clients choose namespaces, the number of
//! series is capped.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

use super::add;
use crate::admission::{Outcome, Summary};
use crate::model::values::format::Format;

/// The label value for namespaces that have no series of their own. It is not a valid namespace name.
const OTHER_NAMESPACES: &str = "_other";

/// The optional labels.
#[derive(Clone, Copy, Debug, Default)]
pub struct MetricsSplit {
    pub by_namespace: bool,
    pub by_dry_run: bool,
    /// How many series of one counter may name a namespace.
    pub max_series: usize,
}

pub struct VerdictMetrics {
    verdicts: SplitCounter,
    denials: SplitCounter,
    policy_warnings: SplitCounter,
}

type Labels = Vec<(&'static str, String)>;

struct SplitCounter {
    family: Family<Labels, Counter>,
    split: MetricsSplit,
    series_asked_for: AtomicUsize,
}

impl VerdictMetrics {
    pub fn register(registry: &mut Registry, split: MetricsSplit) -> Self {
        let mut counter =
            |name, help| SplitCounter { family: add(registry, name, help), split, series_asked_for: 0.into() };
        let verdicts = counter("verdicts", "Validating reviews, by what became of them");
        for outcome in Outcome::ALL {
            for dry_run in [false, true] {
                let labels = verdicts.labels(&[("verdict", outcome.name())], OTHER_NAMESPACES, dry_run);
                verdicts.family.get_or_create_owned(&labels);
            }
        }
        Self {
            verdicts,
            denials: counter("denials", "Reviews that a rule denied, or would have but for warn mode"),
            policy_warnings: counter("policy_warnings", "Reviews in which a site policy warned of something new"),
        }
    }

    pub fn record(&self, summary: &Summary) {
        let verdict = ("verdict", summary.outcome.name());
        self.verdicts.count(&[verdict], summary);
        if matches!(summary.outcome, Outcome::Denied | Outcome::WouldDeny) {
            for rule in summary.about.iter().flat_map(|about| &about.rules) {
                self.denials.count(&[("rule", rule), verdict], summary);
            }
        }
        for rule in summary.policy_warnings.iter().flat_map(|about| &about.rules) {
            self.policy_warnings.count(&[("rule", rule)], summary);
        }
    }
}

impl SplitCounter {
    fn count(&self, fixed: &[(&'static str, &str)], Summary { namespace, dry_run, .. }: &Summary) {
        let mut labels = self.labels(fixed, namespace, *dry_run);
        let is_new = self.split.by_namespace && self.family.get(&labels).is_none();
        let has_room = || self.series_asked_for.fetch_add(1, Relaxed) < self.split.max_series;
        if is_new && !(Format::Label.accepts(namespace) && has_room()) {
            labels = self.labels(fixed, OTHER_NAMESPACES, *dry_run);
        }
        self.family.get_or_create(&labels).inc();
    }

    fn labels(&self, fixed: &[(&'static str, &str)], namespace: &str, dry_run: bool) -> Labels {
        // The label is not called `namespace`, because Prometheus sets that one to anteroom's own namespace.
        let namespace = self.split.by_namespace.then_some(("workload_namespace", namespace));
        let dry_run = self.split.by_dry_run.then_some(("dry_run", if dry_run { "true" } else { "false" }));
        fixed.iter().copied().chain(namespace).chain(dry_run).map(|(name, value)| (name, value.to_owned())).collect()
    }
}
