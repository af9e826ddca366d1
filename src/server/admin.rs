//! The plain HTTP ports: health probes and metrics.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tracing::debug;

use super::connections::Connections;
use super::limits::{ADMIN_GRACE, MAX_ADMIN_CONNECTIONS, MAX_HEAD};
use super::metrics::{ConnectionMetrics, Metrics};
use super::readiness::Readiness;
use crate::engine::SharedEngine;
use crate::engine::config::ConfigStatus;

pub fn health_routes(readiness: Arc<Readiness>) -> Router {
    Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(readyz)).with_state(readiness)
}

pub fn config_routes(status: watch::Receiver<ConfigStatus>) -> Router {
    let json =
        async move || ([(CONTENT_TYPE, "application/json")], format!("{}\n", serde_json::json!(*status.borrow())));
    Router::new().route(ConfigStatus::PATH, get(json))
}

pub fn metrics_routes(registry: Registry, metrics: Arc<Metrics>, engine: SharedEngine) -> Router {
    let registry = Arc::new(registry);
    let handler = async move || {
        metrics.record_config(&engine.load().config);
        exposition(&registry)
    };
    Router::new().route("/metrics", get(handler))
}

/// Serves `routes`, one request per connection. If file descriptors run out, `webhook_connections` are closed to free
/// some.
pub async fn serve(listener: TcpListener, routes: Router, webhook_connections: Arc<Connections>) {
    let connections = Connections::new(MAX_ADMIN_CONNECTIONS, ADMIN_GRACE, ConnectionMetrics::default());
    loop {
        let (socket, peer) = webhook_connections.accept(&listener).await;
        let service = TowerToHyperService::new(routes.clone());
        let connection = http1::Builder::new()
            .keep_alive(false)
            .max_buf_size(MAX_HEAD)
            .serve_connection(TokioIo::new(socket), service);
        let serve = |_| async move {
            if let Err(error) = connection.await {
                debug!(%peer, %error, "health or metrics connection failed");
            }
        };
        connections.admit(serve).await;
    }
}

async fn readyz(State(readiness): State<Arc<Readiness>>, uri: Uri) -> (StatusCode, String) {
    let checks = readiness.checks();
    let verbose = uri.query().unwrap_or_default().split('&').any(|pair| pair.split('=').next() == Some("verbose"));
    match (checks.is_ready(), verbose) {
        (true, false) => (StatusCode::OK, "ok\n".into()),
        (true, true) => (StatusCode::OK, checks.listing()),
        (false, _) => (StatusCode::SERVICE_UNAVAILABLE, checks.listing()),
    }
}

fn exposition(registry: &Registry) -> Result<Response, StatusCode> {
    let mut text = String::new();
    encode(&mut text, registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text).into_response())
}
