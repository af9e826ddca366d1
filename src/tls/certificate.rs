//! The fields of an X.509 certificate that decide whether it can serve.

use std::net::IpAddr;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject as _};
use x509_parser::extensions::GeneralName;
use x509_parser::parse_x509_certificate;
use x509_parser::time::ASN1Time;

use super::Error;

/// The period in which a certificate is valid, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Validity {
    pub not_before: Timestamp,
    pub not_after: Timestamp,
}

impl Validity {
    /// Ends `lifetime` after `now`, and starts a little before it for the sake of peers whose clocks lag.
    pub fn starting(now: Timestamp, lifetime: Duration) -> Self {
        const CLOCK_SKEW: Duration = Duration::from_mins(5);
        Self { not_before: now - CLOCK_SKEW, not_after: now.checked_add(lifetime).unwrap_or(Timestamp::MAX) }
    }

    pub fn from_now(lifetime: Duration) -> Self {
        Self::starting(Timestamp::now(), lifetime)
    }

    pub fn check(self, now: Timestamp) -> Result<(), Error> {
        if now < self.not_before {
            Err(Error::NotYetValid(self.not_before))
        } else if now > self.not_after {
            Err(Error::Expired(self.not_after))
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    pub der: CertificateDer<'static>,
    pub subject: String,
    pub serial: String,
    pub validity: Validity,
    /// The DNS names and IP addresses among the subject alternative names.
    pub names: Vec<String>,
    pub is_ca: bool,
}

impl Certificate {
    /// Parses every certificate in a chain or bundle, and fails if there is none. `entry` names the input in error
    /// messages.
    pub fn parse_all(entry: &'static str, pem: &[u8]) -> Result<Vec<Self>, Error> {
        let certificates = CertificateDer::pem_slice_iter(pem)
            .map(|der| Self::from_der(entry, der.map_err(|error| pem_error(entry, &error))?))
            .collect::<Result<Vec<_>, _>>()?;
        if certificates.is_empty() {
            return Err(Error::malformed(entry, "it holds no PEM certificate"));
        }
        Ok(certificates)
    }

    /// The first certificate, which in a chain is the leaf.
    pub fn parse_first(entry: &'static str, pem: &[u8]) -> Result<Self, Error> {
        Ok(Self::parse_all(entry, pem)?.swap_remove(0))
    }

    pub fn from_der(entry: &'static str, der: CertificateDer<'static>) -> Result<Self, Error> {
        let (_, parsed) = parse_x509_certificate(&der).map_err(|error| Error::malformed(entry, error))?;
        let alternative_names = parsed.subject_alternative_name().map_err(|error| Error::malformed(entry, error))?;
        let validity = parsed.validity();
        Ok(Self {
            subject: parsed.subject().to_string(),
            serial: parsed.raw_serial_as_string(),
            validity: Validity { not_before: timestamp(validity.not_before), not_after: timestamp(validity.not_after) },
            names: alternative_names.iter().flat_map(|names| &names.value.general_names).filter_map(host).collect(),
            is_ca: parsed.is_ca(),
            der,
        })
    }

    pub fn to_pem(&self) -> String {
        const BYTES_PER_LINE: usize = 48;
        let lines: String = self.der.chunks(BYTES_PER_LINE).map(|line| STANDARD.encode(line) + "\n").collect();
        format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
    }

    pub fn is_signed_by(&self, issuer: &Self) -> bool {
        match (parse_x509_certificate(&self.der), parse_x509_certificate(&issuer.der)) {
            (Ok((_, own)), Ok((_, issuer))) => {
                own.issuer() == issuer.subject() && own.verify_signature(Some(issuer.public_key())).is_ok()
            }
            _ => false,
        }
    }
}

/// Converts a PEM error to a fixed message, because the library's own messages quote the input, which may be a private
/// key.
pub(super) fn pem_error(entry: &'static str, error: &pem::Error) -> Error {
    let problem = match error {
        pem::Error::MissingSectionEnd { .. } => "it ends in the middle of a PEM block",
        pem::Error::NoItemsFound => "it holds no unencrypted PEM key in PKCS#1, SEC1 or PKCS#8 form",
        _ => "it is not valid PEM",
    };
    Error::malformed(entry, problem)
}

/// Converts an X.509 time. "Never expires" is the last second of 9999, just past the range of a `Timestamp`, so it is
/// clamped.
fn timestamp(time: ASN1Time) -> Timestamp {
    Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX)
}

fn host(name: &GeneralName<'_>) -> Option<String> {
    match *name {
        GeneralName::DNSName(name) => Some(name.to_owned()),
        GeneralName::IPAddress(bytes) => {
            let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
            v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok().map(|address| address.to_string())
        }
        _ => None,
    }
}
