//! The operators that a server has discovered, as JSON, for commands whose user may not discover them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::deployment::OperatorDeployment;
use crate::facts::Gates;
use crate::model::{Operator, Version};

/// One published operator. Names are plain strings, so that a command can skip a newer server's operators and gates.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    operator: String,
    namespace: String,
    name: String,
    service_account: String,
    version: Option<String>,
    gates: BTreeMap<String, bool>,
    unread: Option<String>,
    stopped: bool,
}

pub(super) fn encode(deployments: &[OperatorDeployment]) -> String {
    let entries: Vec<Entry> = deployments.iter().map(Entry::of).collect();
    serde_json::json!(entries).to_string()
}

pub(super) fn decode(json: &str) -> serde_json::Result<Vec<OperatorDeployment>> {
    let entries: Vec<Entry> = serde_json::from_str(json)?;
    Ok(entries.into_iter().filter_map(Entry::into_deployment).collect())
}

impl Entry {
    fn of(deployment: &OperatorDeployment) -> Self {
        Self {
            operator: deployment.operator.to_string(),
            namespace: deployment.namespace.clone(),
            name: deployment.name.clone(),
            service_account: deployment.service_account.clone(),
            version: deployment.version.map(spelt_out),
            gates: deployment.gates.0.iter().map(|(gate, is_on)| (gate.to_string(), *is_on)).collect(),
            unread: deployment.unread.clone(),
            stopped: deployment.is_stopped,
        }
    }

    fn into_deployment(self) -> Option<OperatorDeployment> {
        let known_gates = self.gates.iter().filter_map(|(name, is_on)| Some((name.parse().ok()?, *is_on)));
        Some(OperatorDeployment {
            operator: Operator::ALL.into_iter().find(|known| known.to_string() == self.operator)?,
            gates: Gates(known_gates.collect()),
            namespace: self.namespace,
            name: self.name,
            created: None,
            service_account: self.service_account,
            version: self.version.and_then(|text| text.parse().ok()),
            unread: self.unread,
            is_stopped: self.stopped,
            kueue_configuration: None,
            configuration: None,
        })
    }
}

/// Formats `version` with its patch number even if that is 0, since `1.5` would be read as the newest patch.
fn spelt_out(version: Version) -> String {
    if version == Version::new(version.major, version.minor) { format!("{version}.0") } else { version.to_string() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_deployment_is_read_back_as_it_was_published() {
        for tag in ["v1.5.0", "v1.5.1", "v1.5", "nightly"] {
            let container =
                json!({"image": format!("kuberay/operator:{tag}"), "args": ["--feature-gates=RayCronJob=true"]});
            let template = json!({"metadata": {}, "spec": {"containers": [container]}});
            let found = [OperatorDeployment::recognise(&json!({"spec": {"template": template}}).to_string()).unwrap()];
            assert_eq!(decode(&encode(&found)).unwrap(), found);
            assert_eq!(decode(&encode(&found).replace("KubeRay", "FromTheFuture")).unwrap(), []);
        }
    }
}
