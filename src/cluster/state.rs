//! The ConfigMap in which the replicas keep what must outlive them: the last good configuration, and the operators
//! that they have discovered. The manifests ship it empty.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;
use tokio::sync::watch;

use super::cache::{self, Cached, ObjectWatch};
use super::client::{bounded, describe};
use super::installation::Installation;
use super::rbac::{Permission, Verb};
use crate::engine::config::{CONFIG_MAP_KEY, parse_installed};

pub const OPERATORS_KEY: &str = "operators.json";

const FIELD_MANAGER: &str = "anteroom-state";
/// Lets every replica's watches catch up with one write before the next is considered.
const PAUSE_AFTER_WRITE: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_secs(5);

pub fn permissions(installation: &Installation) -> Vec<Permission> {
    let on_source = Verb::CACHE.map(|verb| permission(verb, installation, &installation.name));
    let on_state =
        [Verb::List, Verb::Watch, Verb::Patch].map(|verb| permission(verb, installation, &installation.state()));
    on_source.into_iter().chain(on_state).collect()
}

fn permission(verb: Verb, installation: &Installation, name: &str) -> Permission {
    Permission::on::<ConfigMap>(verb).within(&installation.namespace).named(name)
}

/// The value of `key` in a ConfigMap's data.
pub fn entry<'a>(config_map: &'a ConfigMap, key: &str) -> Option<&'a str> {
    config_map.data.as_ref()?.get(key).map(String::as_str)
}

fn watched_entry(config_map: &ObjectWatch<ConfigMap>, key: &str) -> Option<String> {
    match &*config_map.borrow() {
        Cached::Present(config_map) => entry(config_map, key).map(str::to_owned),
        Cached::Unsynced | Cached::Absent => None,
    }
}

pub struct StateKeeper {
    api: Api<ConfigMap>,
    name: String,
    state: ObjectWatch<ConfigMap>,
    /// The ConfigMap that the configuration file is mounted from. It is watched, since each replica's volume lags by
    /// a different time, and the slowest would write an older configuration over a newer one.
    source: ObjectWatch<ConfigMap>,
    /// The last good configuration. It restores the state ConfigMap if that is emptied while the source is invalid.
    last_good: Option<String>,
    /// The operators as this replica last wrote them. It writes them again only if they change or are missing, so
    /// replicas of two versions do not take turns.
    written_operators: Option<String>,
}

impl StateKeeper {
    pub fn new(client: &Client, installation: &Installation) -> Self {
        let api = Api::namespaced(client.clone(), &installation.namespace);
        let follow = |name: &str| cache::follow(api.clone(), permission(Verb::Watch, installation, name));
        Self {
            state: follow(&installation.state()),
            source: follow(&installation.name),
            name: installation.state(),
            api,
            last_good: None,
            written_operators: None,
        }
    }

    /// Gives the last good configuration, once that has been read.
    pub fn last_good_config(&self) -> impl Fn() -> Option<String> + Send + use<> {
        let state = self.state.clone();
        move || watched_entry(&state, CONFIG_MAP_KEY)
    }

    /// Keeps the state current. Never returns.
    pub async fn run(mut self, mut operators: watch::Receiver<Option<String>>) {
        loop {
            let discovered = operators.borrow_and_update().clone();
            if let Err(error) = self.update(discovered).await {
                tracing::warn!(error = %describe(&error), config_map = self.name, "cannot save the state");
                tokio::time::sleep(RETRY).await;
                continue;
            }
            tokio::select! {
                Ok(()) = self.state.changed() => {}
                Ok(()) = self.source.changed() => {}
                Ok(()) = operators.changed() => {}
                else => std::future::pending().await,
            }
        }
    }

    async fn update(&mut self, operators: Option<String>) -> kube::Result<()> {
        if matches!(*self.state.borrow(), Cached::Unsynced) {
            return Ok(());
        }
        let mut changes = BTreeMap::new();

        let saved_config = watched_entry(&self.state, CONFIG_MAP_KEY);
        let good_source = watched_entry(&self.source, CONFIG_MAP_KEY).filter(|text| parse_installed(text).is_ok());
        self.last_good = good_source.or_else(|| saved_config.clone()).or(self.last_good.take());
        if self.last_good != saved_config {
            changes.insert(CONFIG_MAP_KEY, &self.last_good);
        }

        let saved_operators = watched_entry(&self.state, OPERATORS_KEY);
        let is_due = saved_operators.is_none() || operators != self.written_operators;
        if is_due && operators.is_some() && operators != saved_operators {
            changes.insert(OPERATORS_KEY, &operators);
        }

        if !changes.is_empty() {
            let params = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
            bounded(self.api.patch(&self.name, &params, &Patch::Merge(json!({"data": changes})))).await?;
            tracing::info!(config_map = self.name, keys = Vec::from_iter(changes.into_keys()).join(","), "saved");
            tokio::time::sleep(PAUSE_AFTER_WRITE).await;
        }
        self.written_operators = operators;
        Ok(())
    }
}
