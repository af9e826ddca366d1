//! The TLS listener: from an accepted socket to requests.

use std::convert::Infallible;
use std::error::Error;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use axum::Router;
use axum::response::Response;
use hyper::body::Incoming;
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::{http1, http2};
use hyper::service::{Service as _, service_fn};
use hyper::{Request, Version};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::service::TowerToHyperService;
use prometheus_client::metrics::gauge::Gauge;
use tokio::io::BufReader;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_rustls::server::TlsStream;
use tracing::{debug, warn};

use super::body::BodyLimits;
use super::budget::MemoryBudget;
use super::connections::{Activity, Connections, Progress};
use super::drain::Drain;
use super::limits::{GRACE, Limits, MAX_BODY, MAX_HEAD, MAX_STREAMS, MAX_UNREAD};
use super::metrics::Metrics;
use super::observe::observed;
use super::probe::ProbeAddress;
use super::routes::{Webhook, router};
use super::throttle::Throttle;
use crate::tls::Acceptors;

/// The size of a connection's read buffer. Without one, rustls would read only 4 KiB at a time.
const READ_BUFFER: usize = 32 * 1024;

type Stream = TokioIo<TlsStream<BufReader<TcpStream>>>;

pub struct Listener {
    pub connections: Arc<Connections>,
    pub probe_address: ProbeAddress,
    client_routes: TowerToHyperService<Router>,
    /// The routes for the self-probe. A self-probe has its own memory budget and the default configuration, waits in
    /// no queue, and shows in no log or metric.
    probe_routes: TowerToHyperService<Router>,
    acceptors: ArcSwapOption<Acceptors>,
    handshake_timeout: Duration,
    handshake_warnings: Throttle,
    responses: AtomicU64,
    drain: Drain,
    metrics: Arc<Metrics>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    Client,
    SelfProbe,
}

struct Connection {
    listener: Arc<Listener>,
    caller: Caller,
    activity: Arc<Activity>,
    answered_while_draining: Notify,
}

impl Listener {
    pub fn new(webhook: Webhook, limits: Limits, drain: Drain, metrics: Arc<Metrics>) -> Arc<Self> {
        let routes = |webhook, budget| router(webhook, BodyLimits { budget, read_timeout: limits.read_timeout });
        let client_routes = routes(webhook, MemoryBudget::new(limits.bytes_in_flight, metrics.bytes_in_flight.clone()));
        Arc::new(Self {
            connections: Connections::new(limits.connections.get(), GRACE, metrics.connections.clone()),
            probe_address: ProbeAddress::default(),
            client_routes: TowerToHyperService::new(observed(client_routes, Arc::clone(&metrics))),
            probe_routes: TowerToHyperService::new(routes(
                Webhook::default(),
                MemoryBudget::new(MAX_BODY, Gauge::default()),
            )),
            acceptors: ArcSwapOption::empty(),
            handshake_timeout: limits.read_timeout,
            handshake_warnings: Throttle::default(),
            responses: AtomicU64::new(0),
            drain,
            metrics,
        })
    }

    /// Sets the TLS configuration for new connections. Open connections keep the one from their handshake.
    pub fn present(&self, acceptors: Acceptors) {
        self.acceptors.store(Some(Arc::new(acceptors)));
    }

    /// A count of responses and evictions. It tells a busy listener, whose count grows, from a dead one.
    pub fn work_done(&self) -> u64 {
        self.responses.load(Relaxed) + self.connections.evictions()
    }

    /// Accepts connections until the drain's delay is over.
    pub async fn accept(self: Arc<Self>, listener: TcpListener) {
        let next = || self.drain.delay_over.run_until_cancelled(self.connections.accept(&listener));
        while let Some((socket, peer)) = next().await {
            let serve = |caller, activity| {
                let listener = Arc::clone(&self);
                Connection { listener, caller, activity, answered_while_draining: Notify::new() }.run(socket, peer)
            };
            if self.probe_address.is(peer) {
                tokio::spawn(serve(Caller::SelfProbe, Arc::default()));
            } else {
                self.connections.admit(|activity| serve(Caller::Client, activity)).await;
            }
        }
    }

    fn report_failed_handshake(&self, peer: SocketAddr, error: &std::io::Error) {
        self.metrics.failed_handshakes.inc();
        // A TCP health check hangs up without a word. A TLS alert, such as "unknown CA", is worth a warning.
        if error.kind() == std::io::ErrorKind::InvalidData && self.handshake_warnings.permits() {
            warn!(%peer, %error, "TLS handshake failed");
        } else {
            debug!(%peer, %error, "TLS handshake failed");
        }
    }
}

impl Connection {
    async fn run(self, socket: TcpStream, peer: SocketAddr) {
        let stream = match Box::pin(self.shake_hands(socket)).await {
            Ok(stream) => stream,
            Err(error) => return self.listener.report_failed_handshake(peer, &error),
        };
        let connection = Arc::new(self);
        let outcome = if stream.inner().get_ref().1.alpn_protocol() == Some(b"h2") {
            Box::pin(connection.serve_http2(stream)).await
        } else {
            Box::pin(connection.serve_http1(stream)).await
        };
        if let Err(error) = outcome {
            debug!(%peer, error = &error as &dyn Error, "connection failed");
        }
    }

    async fn shake_hands(&self, socket: TcpStream) -> std::io::Result<Stream> {
        socket.set_nodelay(true)?;
        let acceptors = self.listener.acceptors.load_full();
        let acceptors = acceptors.ok_or_else(|| std::io::Error::other("no certificate is loaded"))?;
        let acceptor = match self.caller {
            Caller::Client => &acceptors.clients,
            Caller::SelfProbe => &acceptors.self_probe,
        };
        let handshake = async {
            socket.readable().await?;
            self.activity.record(Progress::Spoke);
            acceptor.accept(BufReader::with_capacity(READ_BUFFER, socket)).await
        };
        Ok(TokioIo::new(timeout(self.listener.handshake_timeout, handshake).await??))
    }

    /// Serves an HTTP/1.1 connection. A drain never closes it while it is idle, because a request racing the close is
    /// lost.
    async fn serve_http1(self: Arc<Self>, stream: Stream) -> hyper::Result<()> {
        let service = service_fn(|request| Arc::clone(&self).respond(request));
        http1::Builder::new().max_buf_size(MAX_HEAD).serve_connection(stream, service).await
    }

    /// Serves an HTTP/2 connection. A drain sends GOAWAY instead of `Connection: close`. GOAWAY names the last request
    /// that will be answered, so it is safe on an idle connection too.
    async fn serve_http2(self: Arc<Self>, stream: Stream) -> hyper::Result<()> {
        let service = service_fn(|request| Arc::clone(&self).respond(request));
        let mut connection = pin!(
            http2::Builder::new(TokioExecutor::new())
                .max_concurrent_streams(MAX_STREAMS)
                .initial_connection_window_size(MAX_UNREAD)
                .initial_stream_window_size(MAX_UNREAD)
                .serve_connection(stream, service)
        );
        tokio::select! {
            outcome = connection.as_mut() => return outcome,
            () = self.answered_while_draining.notified() => {}
            () = self.listener.drain.delay_over.cancelled() => {}
        }
        connection.as_mut().graceful_shutdown();
        connection.await
    }

    async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Result<Response, Infallible> {
        let (listener, version) = (&self.listener, request.version());
        if self.caller == Caller::SelfProbe {
            return listener.probe_routes.call(request).await;
        }
        self.activity.record(Progress::Spoke);
        let mut reply = listener.client_routes.call(request).await?;
        listener.responses.fetch_add(1, Relaxed);
        if reply.status().is_success() {
            self.activity.record(Progress::Answered);
        }
        if listener.drain.begun.is_cancelled() {
            if version == Version::HTTP_2 {
                self.answered_while_draining.notify_one();
            } else {
                reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
        }
        Ok(reply)
    }
}
