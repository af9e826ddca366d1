//! Verifying a server's certificate as kube-apiserver would.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, OtherError, RootCertStore, SignatureScheme};

use super::{Certificate, Error, Validity, provider};

/// The certificates that a client trusts: a `caBundle`, or `ca.crt`.
#[derive(Clone, Debug)]
pub struct Trust {
    anchors: Vec<Certificate>,
}

impl Trust {
    pub fn new(anchors: Vec<Certificate>) -> Self {
        Self { anchors }
    }

    pub fn from_pem(bundle: &[u8]) -> Result<Self, Error> {
        Certificate::parse_all("ca.crt", bundle).map(Self::new)
    }

    /// Checks the dates and signatures of `chain`, which starts with the leaf, and the leaf's name if one is given.
    ///
    /// An anchor's own dates are not checked: cert-manager leaves `ca.crt` stale when it renews a CA with the same key.
    pub fn verify(&self, chain: &[Certificate], name: Option<&ServerName<'_>>, now: Timestamp) -> Result<(), Error> {
        let (leaf, intermediates) = chain.split_first().ok_or(rustls::Error::NoCertificatesPresented)?;
        leaf.validity.check(now)?;
        let parsed = ParsedCertificate::try_from(&leaf.der)?;
        // Go accepts a leaf that is itself trusted, or that is marked as a CA. webpki refuses both.
        if !self.anchors.contains(leaf) {
            if leaf.is_ca {
                self.verify_signatures(leaf, intermediates, now)?;
            } else {
                self.verify_path(&parsed, intermediates, now)?;
            }
        }
        match name {
            Some(name) if verify_server_name(&parsed, name).is_err() => {
                Err(Error::WrongName { wanted: name.to_str().into_owned(), names: leaf.names.clone() })
            }
            _ => Ok(()),
        }
    }

    /// Returns the validity period of the trusted CA that signed a certificate in `chain`. If several did, it prefers
    /// one that is valid now, and then the one that expires last.
    pub fn signer_validity(&self, chain: &[Certificate], now: Timestamp) -> Option<Validity> {
        let signers = self.anchors.iter().filter(|anchor| chain.iter().any(|link| link.is_signed_by(anchor)));
        signers.map(|anchor| anchor.validity).max_by_key(|validity| (validity.check(now).is_ok(), validity.not_after))
    }

    /// A client that applies [`Self::verify`] in every handshake, whichever address it dials.
    pub fn client_config(&self, name: Option<ServerName<'static>>) -> Result<ClientConfig, Error> {
        let mut config = ClientConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier { trust: self.clone(), name }))
            .with_no_client_auth();
        config.resumption = Resumption::disabled();
        Ok(config)
    }

    fn verify_path(&self, leaf: &ParsedCertificate<'_>, rest: &[Certificate], now: Timestamp) -> Result<(), Error> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.anchors.iter().map(|anchor| anchor.der.clone()));
        let rest: Vec<_> = rest.iter().map(|certificate| certificate.der.clone()).collect();
        let now = UnixTime::since_unix_epoch(Duration::from_secs(now.as_second().try_into().unwrap_or(0)));
        let algorithms = provider().signature_verification_algorithms.all;
        verify_server_cert_signed_by_trust_anchor(leaf, &roots, &rest, now, algorithms).map_err(|error| match error {
            // The last two errors come from a CA that has the right subject but a different key.
            rustls::Error::InvalidCertificate(
                CertificateError::UnknownIssuer
                | CertificateError::BadSignature
                | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. },
            ) => Error::UnknownIssuer,
            other => other.into(),
        })
    }

    fn verify_signatures(&self, certificate: &Certificate, rest: &[Certificate], now: Timestamp) -> Result<(), Error> {
        if self.anchors.iter().any(|anchor| certificate.is_signed_by(anchor)) {
            return Ok(());
        }
        match rest.split_first() {
            Some((issuer, rest)) if issuer.is_ca && certificate.is_signed_by(issuer) => {
                issuer.validity.check(now)?;
                self.verify_signatures(issuer, rest, now)
            }
            _ => Err(Error::UnknownIssuer),
        }
    }
}

#[derive(Debug)]
struct Verifier {
    trust: Trust,
    name: Option<ServerName<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _dialled: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        std::iter::once(leaf)
            .chain(intermediates)
            .map(|der| Certificate::from_der("tls.crt", der.clone().into_owned()))
            .collect::<Result<Vec<_>, _>>()
            .and_then(|chain| self.trust.verify(&chain, self.name.as_ref(), Timestamp::now()))
            .map(|()| ServerCertVerified::assertion())
            .map_err(|error| rustls::Error::Other(OtherError(Arc::new(error))))
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &provider().signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &provider().signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        provider().signature_verification_algorithms.supported_schemes()
    }
}
