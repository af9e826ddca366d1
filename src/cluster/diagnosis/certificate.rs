//! The serving certificate, held against what the API server will demand of it.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use kube::Client;

use super::deployment::ServerDeployment;
use super::registration::Registration;
use super::{Defect, Outcome, fetch};
use crate::cluster::installation::Installation;
use crate::tls::{Certificate, Error, Identity, Material, ServerName, Trust};

/// Who keeps the certificate and the `caBundle` in order, and so whom to ask when they are not.
#[derive(Clone, Copy)]
enum Maintainer {
    Anteroom,
    CertManager,
    Administrator,
}

impl Maintainer {
    fn certificate_fix(self, installation: &Installation, secret: &str) -> String {
        let Installation { name, namespace } = installation;
        match self {
            Self::Anteroom => format!("the replicas issue it; see kubectl -n {namespace} logs deployment/{name}"),
            Self::CertManager => format!("cert-manager issues it; see kubectl -n {namespace} describe certificate"),
            Self::Administrator => {
                format!("put a current certificate for {} and its key in the Secret {secret}", installation.dns_name())
            }
        }
    }

    fn bundle_fix(self, Installation { name, namespace }: &Installation) -> String {
        match self {
            Self::Anteroom => format!("the replicas publish it; see kubectl -n {namespace} logs deployment/{name}"),
            Self::CertManager => "cert-manager's cainjector writes it; check that it is running".to_owned(),
            Self::Administrator => "set tls.secret.caBundle to the CA that signed the certificate".to_owned(),
        }
    }
}

/// Passes if the Secret's certificate is current, has the Service's name, and verifies against every `caBundle`.
pub async fn check(
    client: &Client,
    installation: &Installation,
    server: &ServerDeployment,
    registration: &Registration,
) -> Outcome {
    let (maintainer, secret) = match server.mounted_secret() {
        Some(secret) if registration.is_injected() => (Maintainer::CertManager, secret.to_owned()),
        Some(secret) => (Maintainer::Administrator, secret.to_owned()),
        None => (Maintainer::Anteroom, installation.secret()),
    };
    let fix = maintainer.certificate_fix(installation, &secret);
    let data = fetch::<Secret>(client, &installation.namespace, &secret, &fix).await?.data.unwrap_or_default();
    let entry = |key: &str| data.get(key).map(|value| value.0.clone());
    let material = Material {
        certificate: entry("tls.crt").unwrap_or_default(),
        key: entry("tls.key").unwrap_or_default(),
        ca: entry("ca.crt"),
    };

    let now = Timestamp::now();
    let name = ServerName::try_from(installation.dns_name()).ok();
    let unusable = |error: Error| Defect::new(format!("in the Secret {secret}, {error}"), &fix);
    let identity = Identity::load(&material, name.as_ref(), now).map_err(unusable)?;
    let chain = Certificate::parse_all("tls.crt", &material.certificate).map_err(unusable)?;

    for webhook in registration.entries() {
        let cause = |why| format!("the caBundle of {} {why}", webhook.name);
        verify(webhook.ca_bundle(), &chain, now)
            .map_err(|why| Defect::new(cause(why), maintainer.bundle_fix(installation)))?;
    }
    let expiry = identity.leaf().validity.not_after;
    Ok(format!("valid for {} until {expiry}, and trusted by every caBundle", installation.dns_name()))
}

/// Says what is wrong with `bundle`. Unlike the server's own check, the API server minds an anchor's dates.
fn verify(bundle: &[u8], chain: &[Certificate], now: Timestamp) -> Result<(), String> {
    let anchors = Certificate::parse_all("caBundle", bundle).map_err(|_| "holds no certificate")?;
    let (current, lapsed): (Vec<_>, Vec<_>) = anchors.into_iter().partition(|ca| ca.validity.check(now).is_ok());
    let against = |anchors| Trust::new(anchors).verify(chain, None, now);
    against(current).map_err(|error| match (lapsed.into_iter().find(|ca| against(vec![ca.clone()]).is_ok()), error) {
        (Some(Certificate { validity, .. }), _) => {
            format!("holds the right CA, but that is valid only from {} to {}", validity.not_before, validity.not_after)
        }
        (None, Error::UnknownIssuer) => "does not hold the CA that signed the certificate".to_owned(),
        (None, error) => format!("does not verify the certificate: {error}"),
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::tls::Validity;
    use crate::tls::issue::Authority;

    #[test]
    fn a_leaf_that_outlives_its_ca_is_not_trusted() {
        let (now, hour) = (Timestamp::now(), Duration::from_hours(1));
        let authority = Authority::generate("ca", Validity::starting(now, hour)).unwrap();
        let leaf = authority.issue(&["a.b.svc"], Validity::starting(now, hour * 3)).unwrap();
        let chain = Certificate::parse_all("tls.crt", &leaf.certificate).unwrap();
        let bundle = leaf.ca.unwrap();
        assert_eq!(verify(&bundle, &chain, now), Ok(()));
        let problem = verify(&bundle, &chain, now + hour * 2).unwrap_err();
        assert!(problem.ends_with(&format!("to {}", authority.certificate().validity.not_after)), "{problem}");
    }
}
