//! Finding the versions of Kubernetes and the operators, and the operators' feature gates.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::TryStreamExt;
use kube::Client;
use serde::Deserialize;
use serde_json::Value;

use super::deployment::ConfigMapKey;
pub use super::deployment::OperatorDeployment;
use super::resource::Resource;
pub use super::vetting::Vetted;
use super::vetting::{self, Vetting};
use crate::cluster::client::{bounded, describe};
use crate::cluster::rbac::{Permission, Verb};
use crate::engine::Engine;
use crate::facts::{Discovered, KueueConfiguration};
use crate::model::wording::all_of;
use crate::model::{Operator, Version};
use crate::yaml;

pub(super) const DEPLOYMENTS: Resource = Resource::new("apps", "v1", "deployments").with_large_objects();
const CONFIG_MAPS: Resource = Resource::new("", "v1", "configmaps");
/// The usual names of the operators' ConfigMaps. A ConfigMap with another name is read too, but needs its own RBAC
/// rule.
const USUAL_CONFIG_MAPS: [&str; 3] = ["jobset-manager-config", "jobset-controller-config", "kueue-manager-config"];
const KUEUE_CONFIGURATION_GROUP: &str = "config.kueue.x-k8s.io/";

/// The permissions needed to discover and watch the operators.
pub fn permissions() -> Vec<Permission> {
    let reads =
        USUAL_CONFIG_MAPS.map(|name| Permission::new(Verb::Get, CONFIG_MAPS.group, CONFIG_MAPS.plural).named(name));
    DEPLOYMENTS.cache_permissions().into_iter().chain(reads).chain([vetting::permission()]).collect()
}

/// The operators that are installed now. It fails if the caller may not list Deployments or ask about their accounts.
pub async fn operators(client: &Client) -> kube::Result<Vetted> {
    let mut found = Vec::new();
    let mut pages = DEPLOYMENTS.pages(client, None);
    while let Some(page) = pages.try_next().await? {
        found.extend(page.objects.iter().filter_map(|deployment| OperatorDeployment::recognise(deployment.json())));
    }
    let mut vetted = examine(client, &mut Vetting::default(), found).await;
    vetted.failure.take().map_or(Ok(vetted), Err)
}

/// Picks out the genuine operators, and reads the gates that their configuration files set.
pub(super) async fn examine(client: &Client, vetting: &mut Vetting, found: Vec<OperatorDeployment>) -> Vetted {
    let mut vetted = vetting.vet(client, found).await;
    for deployment in &mut vetted.genuine {
        let Some(place) = deployment.configuration.take() else { continue };
        let config_map = get_config_map(client, &deployment.namespace, &place.name).await;
        configure(deployment, &place, config_map.as_ref().map_err(String::clone));
    }
    vetted
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Discovery {
    pub discovered: Discovered,
    pub kueue_configuration: Option<Arc<KueueConfiguration>>,
    /// What could not be learned, and why.
    pub doubts: Vec<String>,
}

/// Asks for the API server's version, and adds what the genuine `operators` say. They are `None` if unknown.
pub(super) async fn discover(client: &Client, operators: Option<&[OperatorDeployment]>) -> Discovery {
    let mut learned = Discovery::default();
    let version = bounded(client.apiserver_version()).await.map_err(|error| describe(&error));
    match version.and_then(|info| info.git_version.parse().map_err(|error| format!("{error}"))) {
        Ok(version) => learned.discovered.profile.kubernetes = Some(version),
        Err(reason) => learned.doubts.push(format!("cannot learn the version of Kubernetes: {reason}")),
    }
    if let Some(deployments) = operators {
        for operator in Operator::ALL {
            learned.add(operator, deployments);
        }
    }
    learned
}

impl Discovery {
    pub fn install(&self, engine: &mut Engine) {
        engine.target.discovered = Some(self.discovered.clone());
        Arc::make_mut(&mut engine.facts).kueue_configuration = self.kueue_configuration.clone();
    }

    /// Takes an operator to be the newest known release with its default gates, as it is without discovery.
    pub fn assume_newest(&mut self, operator: Operator) {
        self.set_version(operator, Some(operator.newest()));
        self.discovered.gates_read.push(operator);
    }

    fn set_version(&mut self, operator: Operator, version: Option<Version>) {
        let profile = &mut self.discovered.profile;
        match operator {
            Operator::KubeRay => profile.kuberay = version,
            Operator::JobSet => profile.jobset = version,
            Operator::Kueue => profile.kueue = version,
            Operator::Trainer => profile.trainer = version,
        }
    }

    /// Records what `deployments` say about `operator`. If it has several, only what they all agree on is used, since
    /// any of them may be the one in charge.
    pub fn add(&mut self, operator: Operator, deployments: &[OperatorDeployment]) {
        let mut found: Vec<_> = deployments.iter().filter(|found| found.operator == operator).collect();
        self.discovered.accounts.extend(found.iter().map(|found| (operator, found.user())));
        if found.iter().any(|found| !found.is_stopped) {
            found.retain(|found| !found.is_stopped);
        }
        let in_doubt =
            |reason: String| format!("rules that depend on the version or gates of {operator} may only warn: {reason}");
        let Some(first) = found.first() else {
            if !is_optional(operator) {
                self.doubts.push(in_doubt("no Deployment of it was found".into()));
            }
            return;
        };

        let all_run_it = found.iter().all(|other| !other.is_stopped && other.version == first.version);
        let version = if all_run_it { first.version } else { None };
        self.set_version(operator, version);
        if operator == Operator::Kueue
            && found.iter().all(|other| other.kueue_configuration == first.kueue_configuration)
        {
            self.kueue_configuration = first.kueue_configuration.clone();
        }
        if let Some((unknown, reason)) = found.iter().find_map(|found| Some((found, found.why_unknown()?))) {
            self.discovered.unknown.push(operator);
            return self
                .doubts
                .push(format!("the rules of {operator} only warn: Deployment {}: {reason}", unknown.place()));
        }

        let mut gates = first.gates.0.clone();
        gates.retain(|gate, is_on| found.iter().all(|other| other.gates.0.get(gate) == Some(is_on)));
        self.discovered.profile.gates.0.extend(gates);
        if let Some((unsure, reason)) = found.iter().find_map(|found| Some((found, found.unread.as_ref()?))) {
            self.doubts.push(in_doubt(format!("Deployment {}: {reason}", unsure.place())));
        } else if version.is_none() || found.iter().any(|other| other.gates != first.gates) {
            let places = all_of(found.iter().map(|found| found.place()));
            self.doubts.push(in_doubt(format!("the Deployments {places} differ")));
        } else {
            self.discovered.gates_read.push(operator);
        }
    }
}

/// Whether a cluster without the operator is nothing to remark on.
fn is_optional(operator: Operator) -> bool {
    match operator {
        Operator::KubeRay | Operator::JobSet => false,
        Operator::Kueue | Operator::Trainer => true,
    }
}

#[derive(Deserialize)]
pub(super) struct ConfigMap {
    #[serde(default)]
    data: BTreeMap<String, String>,
}

impl ConfigMap {
    /// Kueue's settings, if one of the entries is its configuration file.
    pub fn kueue_configuration(&self, namespace: &str) -> Option<KueueConfiguration> {
        let text = self.data.values().find(|text| text.contains(KUEUE_CONFIGURATION_GROUP))?;
        let file = yaml::first_value(text).ok()?;
        if !file["apiVersion"].as_str()?.starts_with(KUEUE_CONFIGURATION_GROUP) {
            return None;
        }
        kueue_settings(&file, namespace).ok()
    }
}

async fn get_config_map(client: &Client, namespace: &str, name: &str) -> Result<ConfigMap, String> {
    let object = CONFIG_MAPS.get(client, Some(namespace), name).await.map_err(|error| describe(&error))?;
    serde_json::from_str(object.json()).map_err(|error| error.to_string())
}

/// Gives `deployment` the settings of its configuration file, or else the reason why they are unknown.
pub(super) fn configure(
    deployment: &mut OperatorDeployment,
    place: &ConfigMapKey,
    config_map: Result<&ConfigMap, String>,
) {
    if let Err(reason) = config_map.and_then(|config_map| read_configuration(deployment, config_map, &place.key)) {
        deployment.unread.get_or_insert(format!("its ConfigMap {} cannot be read: {reason}", place.name));
    }
}

fn read_configuration(deployment: &mut OperatorDeployment, config_map: &ConfigMap, key: &str) -> Result<(), String> {
    let text = config_map.data.get(key).ok_or_else(|| format!("it has no key {key}"))?;
    let file = yaml::first_value(text).map_err(|error| error.to_string())?;
    if deployment.operator == Operator::Kueue {
        deployment.kueue_configuration = Some(Arc::new(kueue_settings(&file, &deployment.namespace)?));
    }
    let gates: Option<BTreeMap<String, bool>> =
        Option::deserialize(&file["featureGates"]).map_err(|_| "featureGates is not a map of booleans")?;
    for (name, is_on) in gates.unwrap_or_default() {
        deployment.set_gate(&name, is_on)?;
    }
    Ok(())
}

fn kueue_settings(file: &Value, namespace: &str) -> Result<KueueConfiguration, String> {
    let mut configuration = KueueConfiguration::deserialize(file).map_err(|error| error.to_string())?;
    configuration.namespace.get_or_insert_with(|| namespace.into());
    Ok(configuration)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::facts::{Gate, Target};

    fn target(deployments: &[(&str, &str, i32)]) -> Target {
        let deployments = deployments.iter().filter_map(|(tag, gates, replicas)| {
            let container = json!({"image": format!("kuberay/operator:{tag}"), "args": ["--feature-gates", gates]});
            let template = json!({"metadata": {}, "spec": {"containers": [container]}});
            OperatorDeployment::recognise(&json!({"spec": {"replicas": replicas, "template": template}}).to_string())
        });
        let mut learned = Discovery::default();
        learned.add(Operator::KubeRay, &deployments.collect::<Vec<_>>());
        Target { discovered: Some(learned.discovered), ..Target::default() }
    }

    #[test]
    fn only_what_all_running_operators_agree_on_is_believed() {
        let (on, off) = (("v1.7.0", "RayCronJob=true", 1), ("v1.7.0", "", 1));
        assert!(target(&[on, on]).is_on(Gate::RayCronJob));
        assert!(!target(&[off, off]).doubts_gate(Gate::RayCronJob));
        assert!(target(&[on, off]).doubts_gate(Gate::RayCronJob) && target(&[off, on]).doubts_gate(Gate::RayCronJob));
        assert!(target(&[off, ("v1.6.0", "", 1)]).doubts_version(Operator::KubeRay));
        assert!(target(&[("v1.4.0", "", 0), on]).is_on(Gate::RayCronJob));
        assert!(target(&[]).doubts_gate(Gate::RayCronJob));
    }

    #[test]
    fn nothing_is_believed_of_an_operator_that_is_no_known_and_running_release() {
        let known = ("v1.7.0", "RayCronJob=false", 1);
        assert!(!target(&[known]).is_unknown(Operator::KubeRay));
        for (tag, replicas) in [("v1.3.2", 1), ("v1.8.0", 1), ("nightly", 1), ("v1.4.2", 0)] {
            let target = target(&[(tag, "RayCronJob=false", replicas)]);
            assert!(target.is_unknown(Operator::KubeRay) && target.doubts_gate(Gate::RayCronJob), "{tag}");
            assert!(!target.is_unknown(Operator::JobSet));
        }
        assert!(target(&[known, ("v1.3.2", "", 1)]).is_unknown(Operator::KubeRay));
    }
}
