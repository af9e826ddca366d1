//! What the operators' manifests say of their versions, gates and configuration, read as discovery reads a cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::deployment::OperatorDeployment;
use super::discovery::{self, ConfigMap, Discovery};
use crate::model::Operator;

/// The operators' Deployments and ConfigMaps among the files. They are trusted without vetting, as the user chose them.
#[derive(Default)]
pub(super) struct OperatorFiles {
    deployments: BTreeMap<String, OperatorDeployment>,
    /// By namespace and name.
    config_maps: BTreeMap<(String, String), ConfigMap>,
}

impl OperatorFiles {
    /// Keeps `manifest` if it is an operator's Deployment, or a ConfigMap.
    pub fn add(&mut self, manifest: &Value, default_namespace: &str) {
        let namespace = manifest["metadata"]["namespace"].as_str().unwrap_or(default_namespace).to_owned();
        let Some(name) = manifest["metadata"]["name"].as_str() else { return };
        if manifest["kind"] == "Deployment"
            && let Some(deployment) = OperatorDeployment::recognise(&manifest.to_string())
        {
            let deployment = OperatorDeployment { namespace, ..deployment };
            self.deployments.insert(deployment.place(), deployment);
        } else if manifest["kind"] == "ConfigMap"
            && let Ok(config_map) = ConfigMap::deserialize(manifest)
        {
            self.config_maps.insert((namespace, name.to_owned()), config_map);
        }
    }

    /// `None` if the files hold nothing of any operator.
    pub fn discover(self) -> Option<Discovery> {
        let mut deployments: Vec<_> = self.deployments.into_values().collect();
        for deployment in &mut deployments {
            let Some(place) = deployment.configuration.take() else { continue };
            let config_map = self.config_maps.get(&(deployment.namespace.clone(), place.name.clone()));
            discovery::configure(deployment, &place, config_map.ok_or_else(|| "no file holds it".to_owned()));
        }

        let mut learned = Discovery::default();
        for operator in Operator::ALL {
            if deployments.iter().any(|deployment| deployment.operator == operator) {
                learned.add(operator, &deployments);
            } else {
                learned.assume_newest(operator);
            }
        }
        // Kueue's configuration file is recognisable by its `apiVersion`, so it is used even without the Deployment.
        if !deployments.iter().any(|deployment| deployment.operator == Operator::Kueue) {
            for ((namespace, _), config_map) in &self.config_maps {
                if let Some(configuration) = config_map.kueue_configuration(namespace) {
                    learned.kueue_configuration = Some(Arc::new(configuration));
                }
            }
        }
        (!deployments.is_empty() || learned.kueue_configuration.is_some()).then_some(learned)
    }
}
