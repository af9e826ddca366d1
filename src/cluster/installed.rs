//! What a command can read of the installed webhook, so that it judges as the webhook does.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::{Api, Client};

use super::client::{bounded, describe, status_code};
use super::installation::{Installation, USUAL_NAME, USUAL_NAMESPACE};
use super::state::{OPERATORS_KEY, entry};
use super::webhooks::{Hook, WebhookConfiguration};
use crate::engine::Config;
use crate::engine::config::{CONFIG_MAP_KEY, parse_installed};

const CHART_LABEL: &str = "app.kubernetes.io/name=anteroom";

/// An installation's two ConfigMaps, or why they could not be read.
pub struct Installed {
    pub installation: Installation,
    source: kube::Result<ConfigMap>,
    state: kube::Result<ConfigMap>,
}

/// Why there is no installed configuration to use.
#[derive(Debug, thiserror::Error)]
pub enum NoConfig {
    #[error("no installation of anteroom was found")]
    NotInstalled,
    #[error("you may not read it")]
    Forbidden,
    #[error("{0}")]
    Unusable(String),
}

impl Installed {
    pub async fn read(client: &Client) -> Self {
        let usual = || Installation { name: USUAL_NAME.to_owned(), namespace: USUAL_NAMESPACE.to_owned() };
        Self::read_from(client, registered(client).await.unwrap_or_else(usual)).await
    }

    pub async fn read_from(client: &Client, installation: Installation) -> Self {
        let api = Api::<ConfigMap>::namespaced(client.clone(), &installation.namespace);
        let source = bounded(api.get(&installation.name)).await;
        let state = bounded(api.get(&installation.state())).await;
        Self { installation, source, state }
    }

    /// The configuration that the replicas run, and a description of where it came from.
    pub fn config(&self) -> Result<(Config, String), NoConfig> {
        let Installation { name, namespace } = &self.installation;
        let problem = match &self.source {
            Ok(source) => match parse_installed(entry(source, CONFIG_MAP_KEY).unwrap_or_default()) {
                Ok(config) => return Ok((config, format!("the installed configuration, {namespace}/{name}"))),
                Err(mistake) => NoConfig::Unusable(format!("{namespace}/{name}: {mistake}")),
            },
            Err(error) => match status_code(error) {
                Some(403) => return Err(NoConfig::Forbidden),
                Some(404) => NoConfig::NotInstalled,
                _ => return Err(NoConfig::Unusable(describe(error))),
            },
        };
        let Some(Ok(last_good)) = self.saved(CONFIG_MAP_KEY).map(parse_installed) else { return Err(problem) };
        let state = self.installation.state();
        Ok((last_good, format!("the last good configuration, {namespace}/{state}, since {name} is missing or invalid")))
    }

    /// The operators that the replicas have discovered, as they publish them.
    pub fn operators(&self) -> Option<&str> {
        self.saved(OPERATORS_KEY)
    }

    fn saved(&self, key: &str) -> Option<&str> {
        entry(self.state.as_ref().ok()?, key)
    }
}

/// The installation that the API server calls: the one with the usual name, or else the only one.
async fn registered(client: &Client) -> Option<Installation> {
    let api = Hook::Validating.api(client);
    let configuration = match bounded(api.get(USUAL_NAME)).await {
        Ok(configuration) => configuration,
        Err(_) => {
            let labelled = bounded(api.list(&ListParams::default().labels(CHART_LABEL))).await.ok()?;
            let [only] = <[WebhookConfiguration; 1]>::try_from(labelled.items).ok()?;
            only
        }
    };
    let name = configuration.metadata.name.clone()?;
    Some(Installation { name, namespace: configuration.service_namespace()?.to_owned() })
}
