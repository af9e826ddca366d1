//! A certificate and key that have been shown to work.

use std::net::Ipv4Addr;
use std::sync::Arc;

use jiff::Timestamp;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{PrivateKeyDer, ServerName};
use rustls::sign::CertifiedKey;
use rustls::{ClientConfig, ClientConnection, Connection, ServerConnection};

use super::acceptor::server_config;
use super::certificate::pem_error;
use super::{Certificate, Error, Material, Trust, Validity, provider};

#[derive(Debug)]
pub struct Identity {
    /// The leaf, then any intermediates.
    chain: Vec<Certificate>,
    ca_validity: Option<Validity>,
    pub(super) key: Arc<CertifiedKey>,
    client: Arc<ClientConfig>,
    name: Option<ServerName<'static>>,
}

impl Identity {
    /// Parses `material`, verifies it against its own CA and for `name`, and completes a handshake with it.
    pub fn load(material: &Material, name: Option<&ServerName<'static>>, now: Timestamp) -> Result<Self, Error> {
        let identity = Self::verify(material, name, now)?;
        identity.shake_hands_in_memory()?;
        Ok(identity)
    }

    /// Like [`Self::load`], but without the handshake, which would use this machine's clock instead of `now`.
    pub fn verify(material: &Material, name: Option<&ServerName<'static>>, now: Timestamp) -> Result<Self, Error> {
        let chain = Certificate::parse_all("tls.crt", &material.certificate)?;
        let key = certified_key(&chain, &material.key)?;
        let trust = match material.ca.as_deref().filter(|ca| !ca.trim_ascii().is_empty()) {
            Some(ca) => Trust::from_pem(ca)?,
            None => Trust::new(vec![chain[0].clone()]),
        };
        trust.verify(&chain, name, now)?;
        let client = Arc::new(trust.client_config(name.cloned())?);
        let ca_validity = trust.signer_validity(&chain, now);
        Ok(Self { chain, ca_validity, key: Arc::new(key), client, name: name.cloned() })
    }

    pub fn leaf(&self) -> &Certificate {
        &self.chain[0]
    }

    pub fn chain(&self) -> &[Certificate] {
        &self.chain
    }

    /// The dates of the leaf's CA in `ca.crt`.
    pub fn ca_validity(&self) -> Option<Validity> {
        self.ca_validity
    }

    /// Returns a client configuration that verifies a server with this identity, and the server name to connect with.
    pub fn client(&self) -> (Arc<ClientConfig>, ServerName<'static>) {
        (Arc::clone(&self.client), self.name.clone().unwrap_or_else(|| Ipv4Addr::LOCALHOST.into()))
    }

    fn shake_hands_in_memory(&self) -> Result<(), rustls::Error> {
        let (config, name) = self.client();
        let mut client = Connection::from(ClientConnection::new(config, name)?);
        let mut server = Connection::from(ServerConnection::new(server_config(self, None)?)?);
        while client.is_handshaking() || server.is_handshaking() {
            if deliver(&mut client, &mut server)? + deliver(&mut server, &mut client)? == 0 {
                return Err(rustls::Error::HandshakeNotComplete);
            }
        }
        Ok(())
    }
}

fn certified_key(chain: &[Certificate], key: &[u8]) -> Result<CertifiedKey, Error> {
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|error| pem_error("tls.key", &error))?;
    let chain = chain.iter().map(|certificate| certificate.der.clone()).collect();
    CertifiedKey::from_der(chain, key, &provider()).map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => Error::KeyMismatch,
        rustls::Error::InvalidCertificate(problem) => Error::malformed("tls.crt", problem),
        _ => Error::malformed("tls.key", "it is not RSA of 2048 to 8192 bits, ECDSA P-256, P-384 or P-521, or Ed25519"),
    })
}

/// Passes all pending TLS data from `sender` to `receiver`, and returns the number of bytes.
fn deliver(sender: &mut Connection, receiver: &mut Connection) -> Result<usize, rustls::Error> {
    let broken = |error: std::io::Error| rustls::Error::General(error.to_string());
    let mut flight = Vec::new();
    while sender.wants_write() {
        sender.write_tls(&mut flight).map_err(broken)?;
    }
    let mut unread = flight.as_slice();
    while !unread.is_empty() && receiver.read_tls(&mut unread).map_err(broken)? > 0 {
        receiver.process_new_packets()?;
    }
    Ok(flight.len())
}
