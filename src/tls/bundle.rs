//! The CAs that the API server trusts for a webhook.

use std::sync::Arc;

use arc_swap::ArcSwap;
use jiff::Timestamp;

use super::{Certificate, Error, Trust};

/// Each distinct `caBundle` of an installation. Empty while they are not known.
pub type CaBundles = Arc<ArcSwap<Vec<CaBundle>>>;

/// The `caBundle`s of the webhooks that the API server sends workloads to.
#[derive(Clone, Debug, Default)]
pub enum BundlesInUse {
    #[default]
    NotReadYet,
    /// The bundles that were read. The list is empty on a first install, or if the webhook configurations cannot be
    /// read.
    Known(Vec<CaBundle>),
}

#[derive(Clone, Debug)]
pub struct CaBundle {
    /// The name of a webhook that uses this `caBundle`.
    pub webhook: String,
    pub pem: Vec<u8>,
}

impl CaBundle {
    /// Checks that the API server would accept `chain`. Unlike [`Trust::verify`], this also checks the CA's own
    /// validity period.
    pub fn verify(&self, chain: &[Certificate], now: Timestamp) -> Result<(), Error> {
        let untrusted = |reason| Error::Untrusted { webhook: self.webhook.clone(), reason };
        let anchors =
            Certificate::parse_all("caBundle", &self.pem).map_err(|_| untrusted("holds no certificate".to_owned()))?;
        let (current, others): (Vec<_>, Vec<_>) = anchors.into_iter().partition(|ca| ca.validity.check(now).is_ok());
        let against = |anchors| Trust::new(anchors).verify(chain, None, now);
        let Err(error) = against(current) else { return Ok(()) };
        Err(untrusted(match (others.into_iter().find(|ca| against(vec![ca.clone()]).is_ok()), error) {
            (Some(Certificate { validity, .. }), _) => {
                format!(
                    "holds the right CA, but that is valid only from {} to {}",
                    validity.not_before, validity.not_after
                )
            }
            (None, Error::UnknownIssuer) => "does not hold the CA that signed the certificate".to_owned(),
            (None, error) => format!("does not verify the certificate: {error}"),
        }))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::tls::Validity;
    use crate::tls::issue::Authority;

    #[test]
    fn a_leaf_is_trusted_only_while_its_ca_is_valid() {
        let (now, hour) = (Timestamp::now(), Duration::from_hours(1));
        let authority = Authority::generate("ca", Validity::starting(now + hour, hour)).unwrap();
        let leaf = authority.issue(&["a.b.svc"], Validity::starting(now, hour * 4)).unwrap();
        let chain = Certificate::parse_all("tls.crt", &leaf.certificate).unwrap();
        let bundle = CaBundle { webhook: "hook".into(), pem: leaf.ca.unwrap() };
        assert_eq!(bundle.verify(&chain, now + hour), Ok(()));
        for time in [now, now + hour * 3] {
            let reason = bundle.verify(&chain, time).unwrap_err().to_string();
            assert!(reason.ends_with(&format!("to {}", authority.certificate().validity.not_after)), "{reason}");
        }
    }
}
