//! The layer that counts and logs what became of each request.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use tracing::{debug, info, warn};

use super::metrics::Metrics;
use super::refusal::Reason;
use super::throttle::Throttle;
use crate::admission::{About, Outcome, Route, Summary};

/// An extension of each response that carries a verdict on a workload.
pub struct Reviewed {
    pub route: Route,
    pub summary: Summary,
}

struct Observer {
    metrics: Arc<Metrics>,
    refusal_warnings: Throttle,
}

pub fn observed(router: Router, metrics: Arc<Metrics>) -> Router {
    router.layer(from_fn_with_state(Arc::new(Observer { metrics, refusal_warnings: Throttle::default() }), observe))
}

async fn observe(observer: State<Arc<Observer>>, request: Request, next: Next) -> Response {
    let (started, uri) = (Instant::now(), request.uri().clone());
    let mut response = next.run(request).await;
    if let Some(reviewed) = response.extensions_mut().remove::<Arc<Reviewed>>() {
        observer.metrics.record_review(reviewed.route, &reviewed.summary, started.elapsed());
        log_review(&reviewed);
    } else if let Some(&Reason(reason)) = response.extensions().get() {
        observer.metrics.record_refusal(reason);
        let (path, status) = (uri.path(), response.status().as_u16());
        if observer.refusal_warnings.permits() {
            warn!(path, status, reason, "request refused");
        } else {
            debug!(path, status, reason, "request refused");
        }
    }
    response
}

fn log_review(Reviewed { route, summary }: &Reviewed) {
    let Summary { namespace, dry_run, patched, .. } = summary;
    let kind = route.kind.name();
    let operation = summary.operation.name();
    let log = |message: &str, About { uid, name, user, rules, fields }: &About, is_routine: bool| {
        let rules = Vec::from_iter(rules.iter().copied()).join(",");
        let fields = fields.join(",");
        if is_routine {
            debug!(uid, user, kind, namespace, name, operation, dry_run, rules, fields, "{message}");
        } else {
            info!(uid, user, kind, namespace, name, operation, dry_run, rules, fields, "{message}");
        }
    };
    match (&summary.about, summary.outcome) {
        (None, _) => debug!(phase = route.phase.name(), kind, operation, patched, "admitted"),
        (Some(about), Outcome::Denied) => log("denied", about, false),
        (Some(about), Outcome::WouldDeny) => log("would deny", about, false),
        (Some(about), Outcome::Warned | Outcome::Allowed) => log("admitted with warnings", about, true),
    }
    if let Some(about) = &summary.policy_warnings {
        log("policy warned", about, false);
    }
}
