//! The webhook configurations: whether they are armed, and whether the API server gets through.

use kube::{Client, ResourceExt as _};

use super::{Defect, Outcome, REAPPLY};
use crate::cluster::canary::{self, CanaryError};
use crate::cluster::client::{bounded, status_code};
use crate::cluster::installation::Installation;
use crate::cluster::webhooks::{self, Hook, WebhookConfiguration, WebhookEntry};
use crate::tls::CaBundle;

/// Both configurations, as they are now.
pub struct Registration(Vec<WebhookConfiguration>);

impl Registration {
    pub async fn fetch(client: &Client, installation: &Installation) -> Result<Self, Defect> {
        let mut configurations = Vec::new();
        for hook in Hook::BOTH {
            let found = bounded(hook.api(client).get_opt(&installation.name)).await?;
            let absent = || Defect::new(format!("there is no {} {}", hook.kind(), installation.name), REAPPLY);
            configurations.push(found.ok_or_else(absent)?);
        }
        Ok(Self(configurations))
    }

    pub fn entries(&self) -> impl Iterator<Item = &WebhookEntry> {
        self.0.iter().flat_map(|configuration| &configuration.webhooks)
    }

    pub fn ca_bundles(&self) -> Vec<CaBundle> {
        webhooks::ca_bundles(self.entries())
    }

    /// Whether cert-manager is asked to write the `caBundle`.
    pub fn is_injected(&self) -> bool {
        let mut annotations = self.0.iter().flat_map(|configuration| configuration.annotations().keys());
        annotations.any(|key| key.starts_with("cert-manager.io/inject-ca-from"))
    }

    /// The namespace and name of the Certificate that cert-manager takes the `caBundle` from.
    pub fn injected_from(&self) -> Option<(&str, &str)> {
        self.0.iter().find_map(|each| each.annotations().get("cert-manager.io/inject-ca-from"))?.split_once('/')
    }

    /// Passes if every webhook has the same Service and `caBundle` as the canary's. Only then does the canary test
    /// them.
    pub fn uniformity(&self) -> Result<(), Defect> {
        let path = |entry: &WebhookEntry| {
            let service = entry.client_config.service.clone().map(|to| (to.namespace, to.name, to.port));
            (service, entry.ca_bundle().to_vec())
        };
        for configuration in &self.0 {
            let Some(canary) = configuration.webhooks.iter().find(|entry| entry.is_canary()) else { continue };
            let differing = configuration.webhooks.iter().find(|entry| path(entry) != path(canary));
            if let Some(WebhookEntry { name, .. }) = differing {
                return Err(Defect::new(format!("the Service or caBundle of {name} is not the canary's"), REAPPLY));
            }
        }
        Ok(())
    }

    /// Passes if every webhook for workloads has rules. Which ones is up to the server's version.
    pub fn arming(&self, installation: &Installation) -> Outcome {
        let Installation { name, namespace } = installation;
        let (unarmed, armed): (Vec<_>, Vec<_>) =
            self.entries().filter(|entry| entry.is_for_workloads()).partition(|entry| entry.rules.is_empty());
        let total = unarmed.len() + armed.len();
        match unarmed.len() {
            0 if total == 0 => Err(Defect::new("the configurations have no webhook for workloads", REAPPLY)),
            0 => Ok(format!("all {total} webhooks for workloads have their rules")),
            lacking => Err(Defect::new(
                format!("{lacking} of {total} webhooks for workloads have no rules, so nothing is sent to them"),
                format!(
                    "the replicas add them once the canary passes and no Pod of an older release is left; see \
                     kubectl -n {namespace} logs deployment/{name}"
                ),
            )),
        }
    }
}

/// Passes if several dry runs in a row come back from both webhooks.
pub async fn canary(client: &Client, installation: &Installation) -> Outcome {
    match canary::prove(client, installation, &Hook::BOTH).await {
        Ok(()) => Ok("dry runs through the API server were answered by both webhooks".to_owned()),
        Err(CanaryError::Request(error)) if status_code(&error) != Some(500) => Err((*error).into()),
        Err(failure @ CanaryError::Request(_)) => {
            let cause = failure.to_string();
            Err(Defect { fix: fix_for_failed_call(&cause, installation), cause })
        }
        Err(failure @ CanaryError::NotCalled(_)) => Err(Defect::new(failure.to_string(), REAPPLY)),
    }
}

/// Suggests a fix for a failed webhook call. It matches on the text, because the API server passes on Go's error with
/// no code that distinguishes a rejected certificate from a closed port.
fn fix_for_failed_call(message: &str, installation: &Installation) -> String {
    let Installation { name, namespace } = installation;
    let logs = format!("kubectl -n {namespace} logs deployment/{name}");
    let says = |words| message.contains(words);
    if says("x509: certificate has expired or is not yet valid") {
        format!(
            "by the API server's clock the served certificate or its CA is not valid now; compare the clocks of the \
             control plane and the nodes, and renew what has expired (see {logs})"
        )
    } else if says("x509: certificate is valid for") || says("x509: certificate is not valid for any names") {
        format!("the replicas serve a certificate for another name; give them one for {}", installation.dns_name())
    } else if says("x509: ") || says("unable to load root certificates") {
        format!(
            "the caBundle does not verify the certificate that a replica serves, which may be older than the one in \
             the Secret; put its CA in every caBundle (see {logs})"
        )
    } else if says("remote error: tls: ") {
        format!(
            "a replica refused the handshake; the API server needs a certificate that --client-ca-file accepts (see {logs})"
        )
    } else {
        "if all else is in order, let the control plane reach the Pods' webhook port (firewall, NetworkPolicy), or set \
         hostNetwork"
            .to_owned()
    }
}
