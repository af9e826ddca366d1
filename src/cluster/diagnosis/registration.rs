//! The webhook configurations: whether they are armed, and whether the API server gets through.

use kube::{Client, ResourceExt as _};

use super::{Defect, Outcome, REAPPLY};
use crate::cluster::canary::{self, CanaryError};
use crate::cluster::client::{bounded, status_code};
use crate::cluster::installation::Installation;
use crate::cluster::webhooks::{Hook, WebhookConfiguration, WebhookEntry};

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

    /// Whether cert-manager is asked to write the `caBundle`.
    pub fn is_injected(&self) -> bool {
        let mut annotations = self.0.iter().flat_map(|configuration| configuration.annotations().keys());
        annotations.any(|key| key.starts_with("cert-manager.io/inject-ca-from"))
    }

    /// Passes if every webhook takes the canary's path, for only then does the canary speak for them.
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
                    "the replicas add them once the canary passes; see kubectl -n {namespace} logs deployment/{name}"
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
        Err(failure @ CanaryError::Request(_)) => Err(Defect::new(
            failure.to_string(),
            "if all else is in order, let the control plane reach the Pods' webhook port (firewall, NetworkPolicy), \
             or set hostNetwork",
        )),
        Err(failure @ CanaryError::NotCalled(_)) => Err(Defect::new(failure.to_string(), REAPPLY)),
    }
}
