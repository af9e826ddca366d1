//! The serving certificate, held against what the API server will demand of it.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client, ResourceExt as _};
use serde_json::Value;

use super::deployment::ServerDeployment;
use super::registration::Registration;
use super::{Defect, Outcome, fetch};
use crate::cluster::client::bounded;
use crate::cluster::installation::Installation;
use crate::cluster::knowledge::resource::Resource;
use crate::tls::{Certificate, Error, Identity, Material, ServerName};

const CERTIFICATES: Resource = Resource::new("cert-manager.io", "v1", "certificates");
/// The prefix of the line in `/readyz?verbose` about a certificate that the replica is not using yet.
const PENDING: &str = "[!]pending certificate not in use: ";

/// Who keeps the certificate and the `caBundle` in order, and so whom to ask when they are not.
#[derive(Clone, Copy)]
enum Maintainer {
    Anteroom,
    CertManager,
    Administrator,
}

pub struct CertificateCheck<'a> {
    client: &'a Client,
    installation: &'a Installation,
    server: &'a ServerDeployment,
    registration: &'a Registration,
    maintainer: Maintainer,
    secret: String,
}

impl<'a> CertificateCheck<'a> {
    pub fn new(
        client: &'a Client,
        installation: &'a Installation,
        server: &'a ServerDeployment,
        registration: &'a Registration,
    ) -> Self {
        let (maintainer, secret) = match server.mounted_secret() {
            Some(secret) if registration.is_injected() => (Maintainer::CertManager, secret.to_owned()),
            Some(secret) => (Maintainer::Administrator, secret.to_owned()),
            None => (Maintainer::Anteroom, installation.secret()),
        };
        Self { client, installation, server, registration, maintainer, secret }
    }

    /// Passes if the Secret's certificate is current, has the Service's name, and verifies against every `caBundle`,
    /// as the next one from cert-manager will.
    pub async fn all(&self) -> Outcome {
        let identity = self.stored().await?;
        let mut bundles = self.registration.ca_bundles().into_iter();
        self.explain(bundles.find_map(|bundle| bundle.verify(identity.chain(), Timestamp::now()).err())).await?;
        self.injected_ca().await?;
        let expiry = identity.leaf().validity.not_after;
        Ok(format!("valid for {} until {expiry}, and trusted by every caBundle", self.installation.dns_name()))
    }

    /// Passes unless a new certificate is waiting for a `caBundle` to trust it. It also passes if the user may read
    /// neither the Secret nor the Pods.
    pub async fn none_held_back(&self) -> Result<(), Defect> {
        // With no caBundle the API server trusts its system's CAs, which cannot be seen from here.
        let mut bundles = self.registration.ca_bundles().into_iter().filter(|bundle| !bundle.pem.is_empty());
        let untrusted =
            self.stored().await.ok().and_then(|identity| {
                bundles.find_map(|bundle| bundle.verify(identity.chain(), Timestamp::now()).err())
            });
        self.explain(untrusted).await
    }

    async fn stored(&self) -> Result<Identity, Defect> {
        let fix = self.certificate_fix();
        let secret: Secret = fetch(self.client, &self.installation.namespace, &self.secret, &fix).await?;
        let material = Material {
            certificate: entry(&secret, "tls.crt").unwrap_or_default(),
            key: entry(&secret, "tls.key").unwrap_or_default(),
            ca: entry(&secret, "ca.crt"),
        };
        let name = ServerName::try_from(self.installation.dns_name()).ok();
        Identity::load(&material, name.as_ref(), Timestamp::now())
            .map_err(|error| Defect::new(format!("in the Secret {}, {error}", self.secret), &fix))
    }

    /// Fails if the Secret's certificate is `untrusted` or a replica says so, and tells what the replicas do about it.
    async fn explain(&self, untrusted: Option<Error>) -> Result<(), Defect> {
        let cause = match (self.holding_replica().await, untrusted) {
            (Some((pod, reason)), _) => format!("{reason}, so Pod {pod} keeps serving its previous certificate"),
            (None, Some(error)) => {
                format!("{error}; a replica that sees this keeps its previous certificate, and calls to any other fail")
            }
            (None, None) => return Ok(()),
        };
        Err(Defect::new(cause, self.bundle_fix()))
    }

    /// A Pod that is not using its new certificate because a `caBundle` does not trust it, and the reason that it
    /// gives.
    async fn holding_replica(&self) -> Option<(String, String)> {
        for pod in self.server.pods(self.client).await.ok()? {
            let checks = self.server.get_from_pod(self.client, &pod, "/readyz?verbose").await.unwrap_or_default();
            let reason = checks.lines().find_map(|line| line.strip_prefix(PENDING));
            if let Some(reason) = reason.filter(|reason| reason.starts_with("the caBundle of")) {
                return Some((pod.name_any(), reason.to_owned()));
            }
        }
        None
    }

    /// Passes if every `caBundle` has the key of cert-manager's CA, or if the user may not read that. Counting the CAs
    /// in a bundle would not tell: a renewal with the same key adds one too.
    async fn injected_ca(&self) -> Result<(), Defect> {
        let Some((namespace, name)) = self.registration.injected_from() else { return Ok(()) };
        let Ok(certificate) = CERTIFICATES.get(self.client, Some(namespace), name).await else { return Ok(()) };
        let certificate: Value = serde_json::from_str(certificate.json()).unwrap_or_default();
        let secret = certificate["spec"]["secretName"].as_str().unwrap_or(name);
        let secrets = Api::<Secret>::namespaced(self.client.clone(), namespace);
        let Ok(stored) = bounded(secrets.get_opt(secret)).await else { return Ok(()) };
        let Some(stored) = stored else {
            let fix = format!("cert-manager issues it; see kubectl -n {namespace} describe certificate {name}");
            return Err(Defect::new(format!("there is no Secret {secret} in {namespace}"), fix));
        };
        let Ok(ca) = Certificate::parse_first("ca.crt", &entry(&stored, "ca.crt").unwrap_or_default()) else {
            return Ok(());
        };
        for bundle in self.registration.ca_bundles() {
            let anchors = Certificate::parse_all("caBundle", &bundle.pem).unwrap_or_default();
            if !anchors.iter().any(|anchor| *anchor == ca || ca.is_signed_by(anchor)) {
                let webhook = bundle.webhook;
                let cause = format!(
                    "the caBundle of {webhook} does not hold the CA in the Secret {secret}, which signs the next certificate"
                );
                return Err(Defect::new(cause, self.bundle_fix()));
            }
        }
        Ok(())
    }

    fn certificate_fix(&self) -> String {
        let Installation { name, namespace } = self.installation;
        match self.maintainer {
            Maintainer::Anteroom => format!("the replicas issue it; see kubectl -n {namespace} logs deployment/{name}"),
            Maintainer::CertManager => {
                format!("cert-manager issues it; see kubectl -n {namespace} describe certificate")
            }
            Maintainer::Administrator => {
                let (dns_name, secret) = (self.installation.dns_name(), &self.secret);
                format!("put a current certificate for {dns_name} and its key in the Secret {secret}")
            }
        }
    }

    fn bundle_fix(&self) -> String {
        let Installation { name, namespace } = self.installation;
        match self.maintainer {
            Maintainer::Anteroom => {
                format!("the replicas publish it; see kubectl -n {namespace} logs deployment/{name}")
            }
            Maintainer::CertManager => "cert-manager's cainjector writes it; check that it is running".to_owned(),
            Maintainer::Administrator => "add the CA that signed the certificate to tls.secret.caBundle".to_owned(),
        }
    }
}

fn entry(secret: &Secret, key: &str) -> Option<Vec<u8>> {
    Some(secret.data.as_ref()?.get(key)?.0.clone())
}
