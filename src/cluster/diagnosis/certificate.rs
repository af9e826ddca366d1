//! The serving certificate, held against what the API server will demand of it.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use kube::Client;

use super::deployment::Server;
use super::registration::Registration;
use super::{Fault, Outcome, fetch};
use crate::cluster::installation::Installation;
use crate::tls::{Certificate, Error, Identity, Material, ServerName, Trust};

/// Who keeps the certificate and the `caBundle` in order, and so whom to ask when they are not.
#[derive(Clone, Copy)]
enum Keeper {
    Anteroom,
    CertManager,
    Administrator,
}

impl Keeper {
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
    server: &Server,
    registration: &Registration,
) -> Outcome {
    let (keeper, secret) = match server.mounted_secret() {
        Some(secret) if registration.is_injected() => (Keeper::CertManager, secret.to_owned()),
        Some(secret) => (Keeper::Administrator, secret.to_owned()),
        None => (Keeper::Anteroom, installation.secret()),
    };
    let fix = keeper.certificate_fix(installation, &secret);
    let data = fetch::<Secret>(client, &installation.namespace, &secret, &fix).await?.data.unwrap_or_default();
    let entry = |key: &str| data.get(key).map(|value| value.0.clone());
    let material = Material {
        certificate: entry("tls.crt").unwrap_or_default(),
        key: entry("tls.key").unwrap_or_default(),
        ca: entry("ca.crt"),
    };

    let now = Timestamp::now();
    let name = ServerName::try_from(installation.dns_name()).ok();
    let unusable = |error: Error| Fault::new(format!("in the Secret {secret}, {error}"), &fix);
    let identity = Identity::load(&material, name.as_ref(), now).map_err(unusable)?;
    let chain = Certificate::parse_all("tls.crt", &material.certificate).map_err(unusable)?;

    for webhook in registration.entries() {
        let problem = match Trust::from_pem(webhook.ca_bundle()).map(|trust| trust.verify(&chain, None, now)) {
            Ok(Ok(())) => continue,
            Ok(Err(Error::UnknownIssuer)) => {
                format!("does not hold the CA that signed the certificate in the Secret {secret}")
            }
            Ok(Err(error)) => format!("does not verify the certificate: {error}"),
            Err(_) => "holds no certificate".to_owned(),
        };
        return Err(Fault::new(format!("the caBundle of {} {problem}", webhook.name), keeper.bundle_fix(installation)));
    }
    let expiry = identity.leaf().validity.not_after;
    Ok(format!("valid for {} until {expiry}, and trusted by every caBundle", installation.dns_name()))
}
