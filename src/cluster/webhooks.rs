//! The two webhook configurations. The manifests own them; the server adds single fields.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::ClusterResourceScope;
use k8s_openapi::api::admissionregistration::v1::{RuleWithOperations, WebhookClientConfig};
use kube::api::{ObjectMeta, Patch, PatchParams};
use kube::{Api, Client, Resource};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::cache::{self, Cached, ObjectWatch};
use super::client::bounded;
use super::installation::Installation;
use super::rbac::{Permission, Verb};
use crate::model::Kind;
use crate::tls::{BundlesInUse, CaBundle, CaBundles};

const GROUP: &str = "admissionregistration.k8s.io";

/// How long a starting replica waits to read the configurations. One that cannot must become ready all the same.
const FIRST_READ_TIME: Duration = Duration::from_secs(20);

/// Which of the two configurations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    Mutating,
    Validating,
}

impl Hook {
    pub const BOTH: [Self; 2] = [Self::Mutating, Self::Validating];

    pub fn kind(self) -> &'static str {
        match self {
            Self::Mutating => "MutatingWebhookConfiguration",
            Self::Validating => "ValidatingWebhookConfiguration",
        }
    }

    pub fn api(self, client: &Client) -> Api<WebhookConfiguration> {
        Api::all_with(client.clone(), &self)
    }

    fn permission(self, verb: Verb, installation: &Installation) -> Permission {
        Permission::new(verb, GROUP, &WebhookConfiguration::plural(&self)).named(&installation.name)
    }
}

/// What the two kinds of configuration have in common.
#[derive(Clone, Debug, Deserialize)]
pub struct WebhookConfiguration {
    pub metadata: ObjectMeta,
    #[serde(default)]
    pub webhooks: Vec<WebhookEntry>,
}

impl WebhookConfiguration {
    /// The namespace of the Service that it calls.
    pub fn service_namespace(&self) -> Option<&str> {
        let service = self.webhooks.iter().find_map(|entry| entry.client_config.service.as_ref())?;
        Some(&service.namespace)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WebhookEntry {
    pub name: String,
    pub client_config: WebhookClientConfig,
    #[serde(default)]
    pub rules: Vec<RuleWithOperations>,
}

impl WebhookEntry {
    pub fn is_canary(&self) -> bool {
        self.subject() == "canary"
    }

    pub fn is_for_workloads(&self) -> bool {
        !self.is_canary() && self.subject() != "configuration"
    }

    /// Whether the API server sends it workloads.
    pub fn is_armed(&self) -> bool {
        self.is_for_workloads() && !self.rules.is_empty()
    }

    /// The kind that this webhook is for. `None` if it is not for workloads, or if only a later version knows the kind.
    pub fn kind(&self) -> Option<Kind> {
        Kind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(self.subject()))
    }

    pub fn ca_bundle(&self) -> &[u8] {
        self.client_config.ca_bundle.as_ref().map_or(&[], |bundle| &bundle.0)
    }

    /// The chart names each entry `SUBJECT.PHASE.anteroom.dev`.
    fn subject(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }
}

/// Each distinct `caBundle` among `entries`, with the first webhook that has it.
pub fn ca_bundles<'a>(entries: impl IntoIterator<Item = &'a WebhookEntry>) -> Vec<CaBundle> {
    let mut bundles = Vec::<CaBundle>::new();
    for entry in entries {
        if bundles.iter().all(|bundle| bundle.pem != entry.ca_bundle()) {
            bundles.push(CaBundle { webhook: entry.name.clone(), pem: entry.ca_bundle().to_vec() });
        }
    }
    bundles
}

impl Resource for WebhookConfiguration {
    type DynamicType = Hook;
    type Scope = ClusterResourceScope;

    fn kind(hook: &Hook) -> Cow<'_, str> {
        hook.kind().into()
    }

    fn group(_: &Hook) -> Cow<'_, str> {
        GROUP.into()
    }

    fn version(_: &Hook) -> Cow<'_, str> {
        "v1".into()
    }

    fn plural(hook: &Hook) -> Cow<'_, str> {
        format!("{}s", hook.kind().to_lowercase()).into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

/// Both configurations of an installation, read from watches.
#[derive(Clone)]
pub struct Webhooks {
    client: Client,
    mutating: ObjectWatch<WebhookConfiguration>,
    validating: ObjectWatch<WebhookConfiguration>,
}

impl Webhooks {
    pub fn permissions_to_follow(installation: &Installation) -> Vec<Permission> {
        Hook::BOTH.iter().flat_map(|hook| Verb::CACHE.map(|verb| hook.permission(verb, installation))).collect()
    }

    pub fn permissions_to_apply(installation: &Installation) -> Vec<Permission> {
        Hook::BOTH.map(|hook| hook.permission(Verb::Patch, installation)).into()
    }

    pub fn follow(client: &Client, installation: &Installation) -> Self {
        let [mutating, validating] =
            Hook::BOTH.map(|hook| cache::follow(hook.api(client), hook.permission(Verb::Watch, installation)));
        Self { client: client.clone(), mutating, validating }
    }

    pub fn get(&self, hook: Hook) -> Cached<WebhookConfiguration> {
        match hook {
            Hook::Mutating => self.mutating.borrow().clone(),
            Hook::Validating => self.validating.borrow().clone(),
        }
    }

    /// Waits until either has changed since the last call.
    pub async fn changed(&mut self) {
        tokio::select! {
            Ok(()) = self.mutating.changed() => {}
            Ok(()) = self.validating.changed() => {}
            else => std::future::pending().await,
        }
    }

    /// Keeps `all` and `in_use` up to date with the `caBundle`s of the configurations. Never returns.
    pub async fn share_ca_bundles(mut self, all: CaBundles, in_use: watch::Sender<BundlesInUse>) {
        let deadline = Instant::now() + FIRST_READ_TIME;
        loop {
            let configurations = Hook::BOTH.map(|hook| self.get(hook));
            let mut entries = Vec::new();
            let mut is_waiting = false;
            for configuration in &configurations {
                match configuration {
                    Cached::Present(configuration) => entries.extend(&configuration.webhooks),
                    Cached::Unsynced => is_waiting = Instant::now() < deadline,
                    Cached::Absent => {}
                }
            }
            all.store(Arc::new(ca_bundles(entries.iter().copied())));
            if !is_waiting {
                entries.retain(|entry| entry.is_armed());
                in_use.send_replace(BundlesInUse::Known(ca_bundles(entries)));
            }
            tokio::select! {
                () = self.changed() => {}
                () = sleep_until(deadline), if is_waiting => {}
            }
        }
    }

    /// Makes `entries` the fields that `manager` owns, by server-side apply.
    ///
    /// The uid keeps this from creating a configuration that was just deleted, and the resource version from bringing
    /// back an entry that was just removed.
    pub async fn apply(
        &self,
        hook: Hook,
        seen: &WebhookConfiguration,
        manager: &str,
        entries: Vec<Value>,
    ) -> kube::Result<()> {
        let ObjectMeta { name, uid, resource_version, .. } = &seen.metadata;
        let patch = Patch::Apply(json!({
            "apiVersion": WebhookConfiguration::api_version(&hook),
            "kind": hook.kind(),
            "metadata": {"name": name, "uid": uid, "resourceVersion": resource_version},
            "webhooks": entries,
        }));
        let (api, params) = (hook.api(&self.client), PatchParams::apply(manager).force());
        bounded(api.patch(name.as_deref().unwrap_or_default(), &params, &patch)).await.map(drop)
    }
}
