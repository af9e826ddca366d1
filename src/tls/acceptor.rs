//! The server's side of a handshake.

use std::sync::Arc;

use rustls::server::danger::ClientCertVerifier;
use rustls::server::{NoServerSessionStorage, WebPkiClientVerifier};
use rustls::sign::SingleCertAndKey;
use rustls::{RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;

use super::{Certificate, Error, Identity, provider};

/// The CAs for client authentication. One of them must have signed a client's certificate.
#[derive(Clone, Debug)]
pub struct ClientAuthority(Arc<dyn ClientCertVerifier>);

impl ClientAuthority {
    pub fn from_pem(bundle: &[u8]) -> Result<Self, Error> {
        const ENTRY: &str = "the client CA file";
        let mut roots = RootCertStore::empty();
        for certificate in Certificate::parse_all(ENTRY, bundle)? {
            roots.add(certificate.der).map_err(|error| Error::malformed(ENTRY, error))?;
        }
        let verifier = WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider()).build();
        verifier.map(Self).map_err(|error| Error::malformed(ENTRY, error))
    }
}

/// Two TLS acceptors that present the same certificate: one for clients, and one for the server's self-probe.
pub struct Acceptors {
    pub clients: TlsAcceptor,
    /// The acceptor for the self-probe. It asks for no client certificate, since the server has none from the client
    /// CA.
    pub self_probe: TlsAcceptor,
}

impl Acceptors {
    pub fn new(identity: &Identity, clients: Option<&ClientAuthority>) -> Result<Self, Error> {
        Ok(Self {
            clients: server_config(identity, clients)?.into(),
            self_probe: server_config(identity, None)?.into(),
        })
    }
}

pub(super) fn server_config(
    identity: &Identity,
    clients: Option<&ClientAuthority>,
) -> Result<Arc<ServerConfig>, rustls::Error> {
    let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| Arc::clone(&authority.0));
    let mut config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(verifier)
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(Arc::clone(&identity.key))));
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    // kube-apiserver keeps its connections and resumes no sessions.
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    Ok(Arc::new(config))
}
