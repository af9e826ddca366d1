//! The self-probe: a real connection to the listener, a verified handshake, and reviews with known verdicts.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use bytes::Bytes;
use http_body_util::{BodyExt as _, Full};
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{CONTENT_TYPE, HOST};
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpSocket;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use super::connections::is_out_of_descriptors;
use crate::admission::probe as script;
use crate::tls::Identity;

const TIMEOUT: Duration = Duration::from_secs(5);
/// How many probes in a row a working listener may leave unanswered.
const TOLERATED_SILENCES: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the listener did not answer within {0:?}")]
    Timeout(Duration),
    #[error("cannot talk to the listener: {0}")]
    Connection(#[from] io::Error),
    #[error("the TLS handshake failed: {0}")]
    Handshake(io::Error),
    #[error("{path}: {problem}")]
    WrongAnswer { path: String, problem: String },
}

impl From<hyper::Error> for Failure {
    fn from(error: hyper::Error) -> Self {
        Self::Connection(io::Error::other(error))
    }
}

/// The address of the self-probe's socket, by which the listener recognises it. Nobody else can bind that address while
/// the probe holds it.
#[derive(Clone, Default)]
pub struct ProbeAddress(Arc<ArcSwapOption<SocketAddr>>);

/// Keeps the probe's address registered while it lives, and holds the port for at least as long.
struct Reservation<'a> {
    address: &'a ProbeAddress,
    _port: socket2::Socket,
}

impl ProbeAddress {
    pub fn is(&self, peer: SocketAddr) -> bool {
        self.0.load().as_deref().is_some_and(|own| (own.ip(), own.port()) == (peer.ip().to_canonical(), peer.port()))
    }

    fn reserve(&self, socket: &TcpSocket) -> io::Result<Reservation<'_>> {
        let port = socket2::SockRef::from(socket).try_clone()?;
        self.0.store(Some(Arc::new(socket.local_addr()?)));
        Ok(Reservation { address: self, _port: port })
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.address.0.store(None);
    }
}

pub struct Probe {
    target: SocketAddr,
    source: ProbeAddress,
    reviews: Vec<script::Probe>,
}

impl Probe {
    pub fn new(mut listener: SocketAddr, source: ProbeAddress) -> Self {
        // A listener on every interface serves IPv4 too, and a host may have IPv6 sockets without `::1`.
        listener.set_ip(if listener.ip().is_unspecified() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            listener.ip().to_canonical()
        });
        Self { target: listener, source, reviews: script::reviews() }
    }

    pub async fn run(&self, identity: &Identity) -> Result<(), Failure> {
        timeout(TIMEOUT, self.converse(identity)).await.map_err(|_| Failure::Timeout(TIMEOUT))?
    }

    async fn converse(&self, identity: &Identity) -> Result<(), Failure> {
        let socket = if self.target.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        let mut source = self.target;
        source.set_port(0);
        socket.bind(source)?;
        socket.set_nodelay(true)?;
        let _reservation = self.source.reserve(&socket)?;
        let stream = socket.connect(self.target).await?;

        let (config, name) = identity.client();
        let stream = TlsConnector::from(config).connect(name, stream).await.map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => Failure::Handshake(error),
            _ => Failure::Connection(error),
        })?;
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        // The connection ends when the sender is dropped, and its errors reach the sender.
        tokio::join!(self.send_reviews(sender), connection).0
    }

    async fn send_reviews(&self, mut sender: SendRequest<Full<Bytes>>) -> Result<(), Failure> {
        for review in &self.reviews {
            let path = review.route.path();
            let request = Request::post(&path).header(HOST, "localhost").header(CONTENT_TYPE, "application/json");
            let request = request.body(Full::from(review.body.clone())).map_err(io::Error::other)?;
            sender.ready().await?;
            let (head, body) = sender.send_request(request).await?.into_parts();
            let body = body.collect().await?.to_bytes();
            match head.status {
                StatusCode::OK => review.verify(&body),
                status => Err(format!("the status is {status}")),
            }
            .map_err(|problem| Failure::WrongAnswer { path, problem })?;
        }
        Ok(())
    }
}

/// Decides what a probe's outcome means for readiness. Overload does not count, as it would make all replicas unready.
#[derive(Default)]
pub struct ProbeHistory {
    passing: bool,
    failures: u32,
    silences: u32,
}

impl ProbeHistory {
    pub fn is_first_failure(&self) -> bool {
        self.failures == 0
    }

    /// The check's new state, or `None` if it stays as it is. `busy` says that the listener served others meanwhile.
    pub fn weigh(&mut self, outcome: Result<(), Failure>, busy: bool) -> Option<Result<(), Failure>> {
        let Err(failure) = &outcome else {
            *self = Self { passing: true, failures: 0, silences: 0 };
            return Some(outcome);
        };
        self.failures = self.failures.saturating_add(1);
        self.passing &= match failure {
            Failure::Connection(error) if is_out_of_descriptors(error) => true,
            Failure::Connection(_) | Failure::Timeout(_) => {
                self.silences = if busy { 0 } else { self.silences.saturating_add(1) };
                self.silences <= TOLERATED_SILENCES
            }
            Failure::Handshake(_) | Failure::WrongAnswer { .. } => false,
        };
        (!self.passing).then_some(outcome)
    }
}

#[cfg(test)]
mod tests {
    use rustix::io::Errno;

    use super::*;

    fn passing() -> ProbeHistory {
        let mut history = ProbeHistory::default();
        history.weigh(Ok(()), false);
        history
    }

    #[test]
    fn overload_never_makes_a_replica_unready_and_never_makes_it_ready() {
        let overloads = || [(Failure::Timeout(TIMEOUT), true), (Failure::Connection(Errno::MFILE.into()), false)];
        let (mut ready, mut starting) = (passing(), ProbeHistory::default());
        for _ in 0..10 {
            assert!(overloads().into_iter().all(|(failure, busy)| ready.weigh(Err(failure), busy).is_none()));
        }
        assert!(
            overloads().into_iter().all(|(failure, busy)| matches!(starting.weigh(Err(failure), busy), Some(Err(_))))
        );
    }

    #[test]
    fn a_listener_that_answers_nobody_is_unready_at_the_third_probe() {
        let mut history = passing();
        let unready = [(); 3].map(|()| history.weigh(Err(Failure::Timeout(TIMEOUT)), false).is_some());
        assert_eq!(unready, [false, false, true]);
    }

    #[test]
    fn a_wrong_verdict_counts_at_once() {
        let wrong = Failure::WrongAnswer { path: "/validate".into(), problem: "admitted".into() };
        assert!(matches!(passing().weigh(Err(wrong), true), Some(Err(Failure::WrongAnswer { .. }))));
    }
}
