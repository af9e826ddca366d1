//! A dry run that proves the whole path: API server, Service, certificate and both webhooks.

use std::time::Duration;

use hyper::header::{CONNECTION, HeaderValue};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Patch, PatchParams, Request};
use kube::{Client, Resource as _};
use serde_json::json;

use super::client::{bounded, describe};
use super::installation::Installation;
use super::rbac::{Permission, Verb};
use super::webhooks::Hook;

/// Selects the canary for the webhooks of the installation that is its value.
const LABEL: &str = "anteroom.dev/canary";

// The replies of `admission::canary`. They must never change, since a replica of another version may answer.
const MARK: &str = "mutated";
const REACHED_BOTH: &str = "the canary reached both webhooks";
const REACHED_VALIDATING: &str = "the canary reached only the validating webhook";

/// How many canaries must succeed in a row. One success may test only one node's routes, or one API server's cache.
const STREAK: usize = 5;
const INTERVAL: Duration = Duration::from_millis(200);

#[derive(Debug, thiserror::Error)]
pub enum CanaryError {
    #[error("{}", describe(.0))]
    Request(Box<kube::Error>),
    #[error("the API server does not send the canary to the {}", .0.kind())]
    NotCalled(Hook),
}

pub fn permissions(installation: &Installation) -> Vec<Permission> {
    let on_canary =
        |verb| Permission::on::<ConfigMap>(verb).within(&installation.namespace).named(&installation.canary());
    [Verb::Create, Verb::Patch].map(on_canary).into()
}

/// Succeeds if each of `hooks` answers several canaries in a row, and stops at the first that one does not.
pub async fn prove(client: &Client, installation: &Installation, hooks: &[Hook]) -> Result<(), CanaryError> {
    for sent in 0..STREAK {
        if sent > 0 {
            tokio::time::sleep(INTERVAL).await;
        }
        let answered = send(client, installation).await.map_err(|error| CanaryError::Request(Box::new(error)))?;
        if let Some(&silent) = hooks.iter().find(|hook| !answered.contains(hook)) {
            return Err(CanaryError::NotCalled(silent));
        }
    }
    Ok(())
}

/// Sends one canary and returns the webhooks that answered. The mutating webhook marks it; the validating webhook
/// denies it and says whether it saw the mark.
async fn send(client: &Client, installation: &Installation) -> kube::Result<&'static [Hook]> {
    let name = installation.canary();
    let canary = Patch::Apply(json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, "labels": {LABEL: installation.name}},
    }));
    let mut request = Request::new(ConfigMap::url_path(&(), Some(&installation.namespace)))
        .patch(&name, &PatchParams::apply("anteroom").dry_run(), &canary)
        .map_err(kube::Error::BuildRequest)?;
    // A new connection each time spreads the streak over the API servers behind a load balancer.
    request.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));

    match bounded(client.request::<ConfigMap>(request)).await {
        Ok(admitted) if admitted.data.as_ref().is_some_and(|data| data.contains_key(MARK)) => Ok(&[Hook::Mutating]),
        Ok(_) => Ok(&[]),
        Err(kube::Error::Api(status)) if status.message.ends_with(REACHED_BOTH) => Ok(&Hook::BOTH),
        Err(kube::Error::Api(status)) if status.message.ends_with(REACHED_VALIDATING) => Ok(&[Hook::Validating]),
        Err(error) => Err(error),
    }
}
