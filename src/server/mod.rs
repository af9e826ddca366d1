//! The webhook server: accept loop, routes, self-probe, readiness, drain and metrics.
//!
//! Reviews are served on a runtime of their own. Probes, metrics and certificates run on the caller's runtime, so no
//! amount of review traffic can starve them.

mod address;
mod admin;
mod body;
mod budget;
mod config_file;
mod connections;
mod drain;
mod limits;
mod listener;
mod metrics;
mod observe;
mod probe;
mod readiness;
mod refusal;
mod review_threads;
mod routes;
mod supervisor;
#[cfg(test)]
mod tests;
mod throttle;

use std::io;
use std::net::SocketAddr;
use std::num::NonZeroU8;
use std::sync::Arc;

use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tokio::runtime;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::info;

pub use address::{BindAddress, BindError};
pub use config_file::{ConfigFile, LastGoodConfig};
pub use drain::Shutdown;
pub use limits::Limits;
pub use metrics::MetricsSplit;
pub use routes::WarningSink;
pub use supervisor::{ClientCa, Credentials};

use self::drain::Drain;
use self::listener::Listener;
use self::metrics::Metrics;
use self::probe::Probe;
use self::readiness::Readiness;
use self::review_threads::ReviewThreads;
use self::routes::Webhook;
use self::supervisor::Supervisor;
use crate::engine::SharedEngine;

pub struct Settings {
    pub webhook_address: BindAddress,
    pub health_address: BindAddress,
    pub metrics_address: Option<BindAddress>,
    pub metrics_split: MetricsSplit,
    pub worker_threads: NonZeroU8,
    pub limits: Limits,
    pub shutdown: Shutdown,
    /// The image that this replica runs.
    pub image: Option<String>,
}

/// A server whose ports are bound, and which answers nothing until it is run.
pub struct Server {
    settings: Settings,
    webhook_listener: std::net::TcpListener,
    health_listener: std::net::TcpListener,
    metrics_listener: Option<std::net::TcpListener>,
    registry: Registry,
    metrics: Arc<Metrics>,
    readiness: Arc<Readiness>,
    drain: Drain,
    warning_sink: Option<WarningSink>,
}

impl Server {
    pub fn bind(settings: Settings) -> Result<Self, BindError> {
        let mut registry = Registry::with_prefix("anteroom");
        let metrics = Arc::new(Metrics::register(&mut registry, settings.metrics_split));
        Ok(Self {
            webhook_listener: settings.webhook_address.bind("the webhook")?,
            health_listener: settings.health_address.bind("health probes")?,
            metrics_listener: settings.metrics_address.as_ref().map(|address| address.bind("metrics")).transpose()?,
            readiness: Arc::new(Readiness::new(metrics.ready.clone())),
            drain: Drain::default(),
            warning_sink: None,
            settings,
            registry,
            metrics,
        })
    }

    pub fn webhook_address(&self) -> io::Result<SocketAddr> {
        self.webhook_listener.local_addr()
    }

    /// What `/metrics` exports. Names gain the prefix `anteroom_`.
    pub fn registry(&mut self) -> &mut Registry {
        &mut self.registry
    }

    /// Whether `/readyz` answers 200.
    pub fn ready(&self) -> watch::Receiver<bool> {
        self.readiness.subscribe()
    }

    /// Cancelled when the drain begins.
    pub fn draining(&self) -> CancellationToken {
        self.drain.begun.clone()
    }

    pub fn send_warnings_to(&mut self, sink: WarningSink) {
        self.warning_sink = Some(sink);
    }

    /// Serves until a signal has come and the drain is over.
    pub async fn run(mut self, engine: SharedEngine, config: ConfigFile, credentials: Credentials) -> io::Result<()> {
        let config_status = config.follow(&mut self.registry, Arc::clone(&self.readiness))?;
        let Self {
            settings,
            webhook_listener,
            health_listener,
            metrics_listener,
            registry,
            metrics,
            readiness,
            drain,
            warning_sink,
        } = self;
        let signals = drain::Signals::listen()?;
        limits::raise_descriptor_limit();
        let address = webhook_listener.local_addr()?;
        info!(
            version = env!("CARGO_PKG_VERSION"),
            webhook = %address,
            health = %health_listener.local_addr()?,
            metrics = metrics_listener.as_ref().map(|listener| listener.local_addr()).transpose()?.map(tracing::field::display),
            "listening"
        );

        let metrics_routes = admin::metrics_routes(registry, Arc::clone(&metrics), Arc::clone(&engine));
        let review_threads = ReviewThreads::start(settings.worker_threads)?;
        let webhook = Webhook { engine, review_threads, image: settings.image, warning_sink };
        let listener = Listener::new(webhook, settings.limits, drain.clone(), Arc::clone(&metrics));
        let connections = Arc::clone(&listener.connections);
        let probe = Probe::new(address, listener.probe_address.clone());
        let supervisor = Supervisor::new(credentials, Arc::clone(&listener), probe, Arc::clone(&readiness), metrics);

        let health = admin::health_routes(Arc::clone(&readiness)).merge(admin::config_routes(config_status));
        tokio::spawn(admin::serve(TcpListener::from_std(health_listener)?, health, Arc::clone(&connections)));
        if let Some(listener) = metrics_listener {
            tokio::spawn(admin::serve(TcpListener::from_std(listener)?, metrics_routes, Arc::clone(&connections)));
        }

        let reviews = runtime::Builder::new_multi_thread()
            .worker_threads(settings.worker_threads.get().into())
            .thread_name("reviews")
            .enable_all()
            .build()?;
        let socket = {
            let _context = reviews.enter();
            TcpListener::from_std(webhook_listener)
        };
        let outcome = async {
            let accepting = reviews.spawn(listener.accept(socket?));
            readiness.set_listening();
            tokio::spawn(drain.delay_over.clone().run_until_cancelled_owned(supervisor.run()));
            drain.run(signals, settings.shutdown, &readiness, accepting, &connections).await;
            Ok(())
        }
        .await;
        reviews.shutdown_background();
        outcome
    }
}
