//! Keeps the listener's certificate current, and probes the listener to set readiness. One task does both, so the
//! certificate never changes during a probe.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::sleep;
use tracing::{info, warn};

use super::listener::Listener;
use super::metrics::Metrics;
use super::probe::{Probe, ProbeHistory};
use super::readiness::Readiness;
use crate::tls::{
    self, Acceptors, BundlesInUse, CaBundles, Change, ClientAuthority, Offer, ServerName, Staging, Unavailable,
};

const TICK: Duration = Duration::from_secs(1);
const PROBE_INTERVAL: Duration = Duration::from_secs(5);

/// The certificates that the listener serves, and the clients that it accepts.
pub struct Credentials {
    pub certificates: watch::Receiver<Offer>,
    /// The name for which a certificate must be valid.
    pub server_name: Option<ServerName<'static>>,
    pub ca_bundles: CaBundles,
    /// `None` if the webhook configurations are not watched.
    pub bundles_in_use: Option<watch::Receiver<BundlesInUse>>,
    pub client_ca: Option<ClientCa>,
}

/// A file of client CAs, of which the last good version is in force.
pub struct ClientCa {
    authority: ClientAuthority,
    file: watch::Receiver<Result<Vec<u8>, Unavailable>>,
}

impl ClientCa {
    /// Fails if the file is not usable now, since no client could be let in.
    pub fn new(mut file: watch::Receiver<Result<Vec<u8>, Unavailable>>) -> Result<Self, tls::Error> {
        Ok(Self { authority: Self::parse(&mut file)?, file })
    }

    fn parse(file: &mut watch::Receiver<Result<Vec<u8>, Unavailable>>) -> Result<ClientAuthority, tls::Error> {
        ClientAuthority::from_pem(&file.borrow_and_update().clone()?)
    }

    fn reload(&mut self) -> Result<bool, tls::Error> {
        let changed = self.file.has_changed().unwrap_or(false);
        if changed {
            self.authority = Self::parse(&mut self.file)?;
        }
        Ok(changed)
    }
}

pub struct Supervisor {
    certificates: watch::Receiver<Offer>,
    client_ca: Option<ClientCa>,
    staging: Staging,
    /// The `caBundle`s that must trust the certificate before the server becomes ready. `None` once it has been ready.
    bundles_in_use: Option<watch::Receiver<BundlesInUse>>,
    listener: Arc<Listener>,
    probe: Probe,
    history: ProbeHistory,
    next_probe: Instant,
    readiness: Arc<Readiness>,
    metrics: Arc<Metrics>,
}

impl Supervisor {
    pub fn new(
        credentials: Credentials,
        listener: Arc<Listener>,
        probe: Probe,
        readiness: Arc<Readiness>,
        metrics: Arc<Metrics>,
    ) -> Self {
        Self {
            certificates: credentials.certificates,
            client_ca: credentials.client_ca,
            staging: Staging::new(credentials.server_name, credentials.ca_bundles),
            bundles_in_use: credentials.bundles_in_use,
            listener,
            probe,
            history: ProbeHistory::default(),
            next_probe: Instant::now(),
            readiness,
            metrics,
        }
    }

    pub async fn run(mut self) {
        loop {
            let (new_certificate, new_client_ca) = (self.stage_certificate(), self.reload_client_ca());
            if new_certificate || new_client_ca {
                self.present();
            }
            self.check_ca_bundles();
            if new_certificate || Instant::now() >= self.next_probe {
                self.probe().await;
            }
            tokio::select! {
                Ok(()) = self.certificates.changed() => {}
                () = sleep(TICK) => {}
            }
        }
    }

    /// Considers the latest offered certificate, and returns whether it became the active one.
    fn stage_certificate(&mut self) -> bool {
        let offer = self.certificates.borrow_and_update().clone();
        match self.staging.consider(&offer, Timestamp::now()) {
            Some(Change::Activated(identity)) => {
                let leaf = identity.leaf();
                info!(serial = leaf.serial, names = leaf.names.join(","), expires = %leaf.validity.not_after, "certificate loaded");
                match identity.ca_validity().map(|validity| validity.check(Timestamp::now())) {
                    Some(Err(tls::Error::Expired(expired))) => {
                        warn!(%expired, "ca.crt has expired; calls will fail unless the caBundle holds a renewed copy");
                    }
                    Some(Err(tls::Error::NotYetValid(starts))) => {
                        warn!(%starts, "ca.crt is not valid yet; calls will fail unless the caBundle holds an older copy");
                    }
                    _ => {}
                }
                self.metrics.record_certificate(leaf.validity.not_after);
                return true;
            }
            Some(Change::Refused(reason @ tls::Error::Unavailable(_))) if self.staging.active().is_none() => {
                info!(%reason, "waiting for a certificate");
            }
            Some(Change::Refused(reason)) => {
                warn!(%reason, keeping_previous = self.staging.active().is_some(), "certificate refused");
                self.metrics.certificate_reload_errors.inc();
            }
            None => {}
        }
        self.publish_certificate();
        false
    }

    fn reload_client_ca(&mut self) -> bool {
        match self.client_ca.as_mut().map_or(Ok(false), ClientCa::reload) {
            Ok(false) => false,
            Ok(true) => {
                info!("client CA loaded");
                true
            }
            Err(reason) => {
                warn!(%reason, keeping_previous = true, "client CA refused");
                self.metrics.certificate_reload_errors.inc();
                false
            }
        }
    }

    fn present(&self) {
        let Some(identity) = self.staging.active() else { return };
        match Acceptors::new(identity, self.client_ca.as_ref().map(|ca| &ca.authority)) {
            Ok(acceptors) => self.listener.present(acceptors),
            Err(error) => warn!(%error, "cannot configure TLS"),
        }
        self.publish_certificate();
    }

    fn publish_certificate(&self) {
        let validity = self.staging.active().map(|identity| identity.leaf().validity);
        self.readiness.set_certificate(validity, self.staging.refusal().map(ToString::to_string));
    }

    /// Keeps a new replica unready while the API server would reject its certificate, so that a rollout stalls instead
    /// of failing calls. A replica that has been ready is not checked again, since a wrong bundle would make all
    /// replicas unready at once.
    fn check_ca_bundles(&mut self) {
        if self.readiness.checks().is_ready() {
            self.bundles_in_use = None;
        }
        let (Some(in_use), Some(identity)) = (&self.bundles_in_use, self.staging.active()) else { return };
        let outcome = match &*in_use.borrow() {
            BundlesInUse::NotReadYet => Err("the webhook configurations have not been read yet".to_owned()),
            BundlesInUse::Known(bundles) => bundles
                .iter()
                .try_for_each(|bundle| bundle.verify(identity.chain(), Timestamp::now()))
                .map_err(|error| error.to_string()),
        };
        self.readiness.set_ca_bundle(outcome);
    }

    async fn probe(&mut self) {
        let Some(identity) = self.staging.active() else { return };
        let work_before = self.listener.work_done();
        let outcome = self.probe.run(identity).await;
        match &outcome {
            Ok(()) => self.next_probe = Instant::now() + PROBE_INTERVAL,
            Err(reason) => {
                self.metrics.self_probe_failures.inc();
                if self.history.is_first_failure() {
                    warn!(%reason, "self-probe failed");
                }
            }
        }
        if let Some(verdict) = self.history.weigh(outcome, self.listener.work_done() != work_before) {
            self.readiness.set_self_probe(verdict.map_err(|failure| failure.to_string()));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;

    use axum::body::{Body, to_bytes};
    use axum::http::{Request, StatusCode};
    use prometheus_client::registry::Registry;
    use tokio::net::TcpListener;
    use tower::ServiceExt as _;

    use super::*;
    use crate::server::{Limits, admin};
    use crate::tls::issue::Authority;
    use crate::tls::{Identity, Validity};

    /// Supervises a listener that accepts, perhaps shakes hands, and then says nothing.
    async fn assert_unready_behind_a_silent_listener(shakes_hands: bool) {
        let validity = Validity::from_now(Duration::from_hours(1));
        let material = Authority::generate("ca", validity).unwrap().issue(&["localhost"], validity).unwrap();
        let acceptors = Acceptors::new(&Identity::load(&material, None, Timestamp::now()).unwrap(), None).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            let (mut socket, _) = listener.accept().await.unwrap();
            if shakes_hands {
                acceptors.clients.accept(&mut socket).await.unwrap();
            }
            std::future::pending::<()>().await;
        });

        let metrics = Arc::new(Metrics::register(&mut Registry::default(), Default::default()));
        let readiness = Arc::new(Readiness::new(metrics.ready.clone()));
        readiness.set_listening();
        let limits = Limits { connections: NonZeroUsize::MIN, bytes_in_flight: 0, read_timeout: TICK };
        let listener = Listener::new(Default::default(), limits, Default::default(), Arc::clone(&metrics));
        let probe = Probe::new(address, listener.probe_address.clone());
        let credentials = Credentials {
            certificates: watch::channel(Ok(material)).1,
            server_name: None,
            ca_bundles: CaBundles::default(),
            bundles_in_use: None,
            client_ca: None,
        };
        tokio::spawn(Supervisor::new(credentials, listener, probe, Arc::clone(&readiness), metrics).run());

        let routes = admin::health_routes(readiness);
        let probe_gave_up = async {
            loop {
                let reply = routes.clone().oneshot(Request::get("/readyz").body(Body::empty()).unwrap()).await.unwrap();
                assert_eq!(reply.status(), StatusCode::SERVICE_UNAVAILABLE);
                let listing = to_bytes(reply.into_body(), usize::MAX).await.unwrap();
                let expected = "[+]certificate ok\n[+]listener ok\n[-]self-probe failed: the listener did not answer";
                if listing.starts_with(expected.as_bytes()) {
                    break;
                }
                sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(60), probe_gave_up).await.unwrap();
    }

    #[tokio::test]
    async fn a_listener_that_accepts_but_does_not_answer_is_not_ready() {
        tokio::join!(assert_unready_behind_a_silent_listener(false), assert_unready_behind_a_silent_listener(true));
    }
}
