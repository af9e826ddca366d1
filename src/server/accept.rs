//! The TLS listener: from an accepted socket to requests.

use std::convert::Infallible;
use std::error::Error;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use hyper::body::Incoming;
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper::{Request, Version};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_rustls::server::TlsStream;
use tracing::{debug, warn};

use super::connections::{Activity, Connections};
use super::drain::Drain;
use super::eager::eagerly;
use super::limits::{MAX_HEAD, MAX_STREAMS, MAX_UNREAD};
use super::probe::Pass;
use super::read_ahead::ReadAhead;
use super::throttle::Throttle;
use super::webhook::{Caller, Reply, Webhook};
use crate::tls::Acceptors;

type Stream = TokioIo<TlsStream<ReadAhead>>;

pub struct Entrance {
    webhook: Webhook,
    connections: Arc<Connections>,
    drain: Drain,
    acceptors: ArcSwapOption<Acceptors>,
    probe_pass: Pass,
    handshake_warnings: Throttle,
}

/// One connection's state.
struct Session {
    entrance: Arc<Entrance>,
    caller: Caller,
    activity: Arc<Activity>,
    answered_while_draining: Notify,
}

impl Entrance {
    pub fn new(webhook: Webhook, connections: Arc<Connections>, drain: Drain) -> Self {
        Self {
            webhook,
            connections,
            drain,
            acceptors: ArcSwapOption::empty(),
            probe_pass: Pass::default(),
            handshake_warnings: Throttle::default(),
        }
    }

    pub fn probe_pass(&self) -> Pass {
        self.probe_pass.clone()
    }

    /// Applies to new connections; open ones keep what they shook hands with.
    pub fn present(&self, acceptors: Acceptors) {
        self.acceptors.store(Some(Arc::new(acceptors)));
    }

    /// Accepts connections until the drain's delay is over.
    pub async fn accept(self: Arc<Self>, listener: TcpListener) {
        let next = || self.drain.delay_over.run_until_cancelled(self.connections.accept(&listener));
        while let Some((socket, peer)) = next().await {
            let session = |caller, activity| {
                let entrance = Arc::clone(&self);
                Session { entrance, caller, activity, answered_while_draining: Notify::new() }.run(socket, peer)
            };
            if self.probe_pass.admits(peer) {
                tokio::spawn(session(Caller::SelfProbe, self.connections.untracked()));
            } else {
                self.connections.admit(|activity| session(Caller::Client, activity)).await;
            }
        }
    }

    fn report_failed_handshake(&self, peer: SocketAddr, error: &std::io::Error) {
        self.webhook.metrics.failed_handshakes.inc();
        // A TCP health check hangs up without a word. A TLS alert, such as "unknown CA", is worth a warning.
        if error.kind() == std::io::ErrorKind::InvalidData && self.handshake_warnings.permits() {
            warn!(%peer, %error, "TLS handshake failed");
        } else {
            debug!(%peer, %error, "TLS handshake failed");
        }
    }
}

impl Session {
    async fn run(self, socket: TcpStream, peer: SocketAddr) {
        let stream = match Box::pin(self.shake_hands(socket)).await {
            Ok(stream) => stream,
            Err(error) => return self.entrance.report_failed_handshake(peer, &error),
        };
        let session = Arc::new(self);
        let outcome = if stream.inner().get_ref().1.alpn_protocol() == Some(b"h2") {
            Box::pin(session.serve_http2(stream)).await
        } else {
            Box::pin(session.serve_http1(stream)).await
        };
        if let Err(error) = outcome {
            debug!(%peer, error = &error as &dyn Error, "connection failed");
        }
    }

    async fn shake_hands(&self, socket: TcpStream) -> std::io::Result<Stream> {
        socket.set_nodelay(true)?;
        let acceptors = self.entrance.acceptors.load_full();
        let acceptors = acceptors.ok_or_else(|| std::io::Error::other("no certificate is loaded"))?;
        let acceptor = match self.caller {
            Caller::Client => &acceptors.clients,
            Caller::SelfProbe => &acceptors.self_probe,
        };
        let handshake = async {
            socket.readable().await?;
            self.activity.record_first_bytes();
            acceptor.accept(ReadAhead::new(socket)).await
        };
        Ok(TokioIo::new(timeout(self.entrance.webhook.limits.read_timeout, handshake).await??))
    }

    /// Never closes an idle connection for the drain, because a request that races the close is lost.
    async fn serve_http1(self: Arc<Self>, stream: Stream) -> hyper::Result<()> {
        let service = service_fn(|request| Arc::clone(&self).respond(request));
        eagerly(http1::Builder::new().max_buf_size(MAX_HEAD).serve_connection(stream, service)).await
    }

    /// GOAWAY takes the place of `Connection: close`. It names the last request that will be answered, so it is safe on
    /// an idle connection too.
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
            () = self.entrance.drain.delay_over.cancelled() => {}
        }
        connection.as_mut().graceful_shutdown();
        connection.await
    }

    async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, Infallible> {
        let version = request.version();
        let mut reply = self.entrance.webhook.respond(request, self.caller, &self.activity).await;
        if self.caller == Caller::Client && self.entrance.drain.begun.is_cancelled() {
            if version == Version::HTTP_2 {
                self.answered_while_draining.notify_one();
            } else {
                reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
        }
        Ok(reply)
    }
}
