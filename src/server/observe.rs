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
    let (kind, operation) = (route.kind.name(), summary.operation.name());
    let Some(About { uid, name, user, rules, fields }) = &summary.about else {
        return debug!(phase = route.phase.name(), kind, operation, patched, "admitted");
    };
    let (rules, fields) = (Vec::from_iter(rules.iter().copied()).join(","), fields.join(","));
    let message = match summary.outcome {
        Outcome::Denied => "denied",
        Outcome::WouldDeny => "would deny",
        Outcome::Warned | Outcome::Allowed => {
            return debug!(
                uid,
                user, kind, namespace, name, operation, dry_run, rules, fields, "admitted with warnings"
            );
        }
    };
    info!(uid, user, kind, namespace, name, operation, dry_run, rules, fields, "{message}");
}
