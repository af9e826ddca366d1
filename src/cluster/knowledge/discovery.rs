//! Finding the versions of Kubernetes and the operators, and the operators' feature gates.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use kube::Client;
use serde::Deserialize;

use super::deployment::ConfigMapKey;
pub use super::deployment::OperatorDeployment;
use super::resource::Resource;
use crate::cluster::client::{bounded, describe};
use crate::cluster::rbac::{Permission, Verb};
use crate::facts::Discovered;
use crate::model::Operator;
use crate::model::wording::all_of;
use crate::yaml;

pub(super) const DEPLOYMENTS: Resource = Resource::new("apps", "v1", "deployments").with_large_objects();
const CONFIG_MAPS: Resource = Resource::new("", "v1", "configmaps");
/// What JobSet's manifests and its chart call its configuration. Another name is tried too, but needs its own grant.
const USUAL_CONFIG_MAPS: [&str; 2] = ["jobset-manager-config", "jobset-controller-config"];
const USUAL_NAMESPACES: [&str; 5] = ["ray-system", "kuberay-system", "kuberay-operator", "kuberay", "jobset-system"];
/// Anybody may create Deployments that look like an operator, and each may cost a request.
const MAX_CONFIGURATIONS: usize = 8;

/// What following the operators takes.
pub fn permissions() -> Vec<Permission> {
    let reads =
        USUAL_CONFIG_MAPS.map(|name| Permission::new(Verb::Get, CONFIG_MAPS.group, CONFIG_MAPS.plural).named(name));
    DEPLOYMENTS.cache_permissions().into_iter().chain(reads).collect()
}

/// The operators that are installed now.
pub async fn operators(client: &Client) -> kube::Result<Vec<OperatorDeployment>> {
    let mut found = deployed(client).await?;
    read_configurations(client, &mut found).await;
    Ok(found)
}

pub(super) async fn deployed(client: &Client) -> kube::Result<Vec<OperatorDeployment>> {
    let (mut pages, mut found) = (DEPLOYMENTS.pages(client, None), Vec::new());
    while let Some(page) = pages.try_next().await? {
        found.extend(page.objects.iter().filter_map(|deployment| OperatorDeployment::recognise(deployment.json())));
    }
    Ok(found)
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Discovery {
    pub discovered: Discovered,
    /// What could not be learned, and why.
    pub doubts: Vec<String>,
}

/// Asks for the API server's version and the operators' configurations. `deployments` is `None` if unknown.
pub(super) async fn discover(client: &Client, deployments: Option<Vec<OperatorDeployment>>) -> Discovery {
    let mut learned = Discovery::default();
    let version = bounded(client.apiserver_version()).await.map_err(|error| describe(&error));
    match version.and_then(|info| info.git_version.parse().map_err(|error| format!("{error}"))) {
        Ok(version) => learned.discovered.profile.kubernetes = Some(version),
        Err(reason) => learned.doubts.push(format!("cannot learn the version of Kubernetes: {reason}")),
    }
    if let Some(mut deployments) = deployments {
        read_configurations(client, &mut deployments).await;
        for operator in [Operator::KubeRay, Operator::JobSet] {
            learned.add(operator, &deployments);
        }
    }
    learned
}

impl Discovery {
    /// Of several deployments, only what all agree on is believed, since any of them may be the one in charge.
    fn add(&mut self, operator: Operator, deployments: &[OperatorDeployment]) {
        let mut found: Vec<_> = deployments.iter().filter(|found| found.operator == operator).collect();
        self.discovered.accounts.extend(likeliest_user(&found).map(|user| (operator, user)));
        if found.iter().any(|found| !found.is_stopped) {
            found.retain(|found| !found.is_stopped);
        }
        let in_doubt =
            |reason: String| format!("rules that depend on the version or gates of {operator} may only warn: {reason}");
        let Some(first) = found.first() else {
            return self.doubts.push(in_doubt("no Deployment of it was found".into()));
        };
        let place = |found: &&OperatorDeployment| format!("{}/{}", found.namespace, found.name);

        let all_run_it = found.iter().all(|other| !other.is_stopped && other.version == first.version);
        let version = first.version.filter(|_| all_run_it);
        let profile = &mut self.discovered.profile;
        match operator {
            Operator::KubeRay => profile.kuberay = version,
            Operator::JobSet => profile.jobset = version,
        }
        if let Some((unknown, reason)) = found.iter().find_map(|found| Some((found, found.why_unknown()?))) {
            self.discovered.unknown.push(operator);
            return self
                .doubts
                .push(format!("the rules of {operator} only warn: Deployment {}: {reason}", place(unknown)));
        }

        let mut gates = first.gates.0.clone();
        gates.retain(|gate, is_on| found.iter().all(|other| other.gates.0.get(gate) == Some(is_on)));
        profile.gates.0.extend(gates);
        if let Some((unsure, reason)) = found.iter().find_map(|found| Some((found, found.unread.as_ref()?))) {
            self.doubts.push(in_doubt(format!("Deployment {}: {reason}", place(unsure))));
        } else if version.is_none() || found.iter().any(|other| other.gates != first.gates) {
            self.doubts.push(in_doubt(format!("the Deployments {} differ", all_of(found.iter().map(place)))));
        } else {
            self.discovered.gates_read.push(operator);
        }
    }
}

/// Anybody can make a Deployment look like the operator, but hardly where it is usually installed, or earlier than it.
/// `None` if neither decides.
fn likeliest_user(found: &[&OperatorDeployment]) -> Option<String> {
    let rank = |found: &OperatorDeployment| (!USUAL_NAMESPACES.contains(&found.namespace.as_str()), found.created);
    let best = found.iter().map(|found| rank(found)).min()?;
    let mut users = found.iter().filter(|found| rank(found) == best).map(|found| found.user());
    users.next().filter(|first| users.all(|other| other == *first))
}

async fn read_configurations(client: &Client, deployments: &mut [OperatorDeployment]) {
    let mut reads = 0;
    for deployment in deployments {
        let Some(place) = deployment.configuration.take() else { continue };
        reads += 1;
        let gates = match reads {
            ..=MAX_CONFIGURATIONS => configured_gates(client, &deployment.namespace, &place).await,
            _ => Err("too many Deployments look like this operator".to_owned()),
        };
        let outcome = gates
            .map_err(|reason| format!("its ConfigMap {} cannot be read: {reason}", place.name))
            .and_then(|gates| gates.iter().try_for_each(|(name, is_on)| deployment.set_gate(name, *is_on)));
        deployment.unread = deployment.unread.take().or(outcome.err());
    }
}

async fn configured_gates(
    client: &Client,
    namespace: &str,
    place: &ConfigMapKey,
) -> Result<BTreeMap<String, bool>, String> {
    #[derive(Deserialize)]
    struct ConfigMap {
        #[serde(default)]
        data: BTreeMap<String, String>,
    }

    let object = CONFIG_MAPS.get(client, Some(namespace), &place.name).await.map_err(|error| describe(&error))?;
    let ConfigMap { data } = serde_json::from_str(object.json()).map_err(|error| error.to_string())?;
    let text = data.get(&place.key).ok_or_else(|| format!("it has no key {}", place.key))?;
    let configuration = yaml::first_value(text).map_err(|error| error.to_string())?;
    let gates = Option::deserialize(&configuration["featureGates"]);
    gates.map(Option::unwrap_or_default).map_err(|_| "featureGates is no map of booleans".to_owned())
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
    fn one_deployment_gives_the_operators_account_by_its_namespace_and_age() {
        let account = |deployments: &[(&str, u8)]| {
            let deployments = deployments.iter().filter_map(|(namespace, day)| {
                let metadata =
                    json!({"namespace": namespace, "creationTimestamp": format!("2026-01-0{day}T00:00:00Z")});
                let pod = json!({"serviceAccountName": "ray", "containers": [{"image": "kuberay/operator:nightly"}]});
                let spec = json!({"template": {"metadata": {}, "spec": pod}});
                OperatorDeployment::recognise(&json!({"metadata": metadata, "spec": spec}).to_string())
            });
            let mut learned = Discovery::default();
            learned.add(Operator::KubeRay, &deployments.collect::<Vec<_>>());
            learned.discovered.accounts.pop().map(|(_, user)| user)
        };
        assert_eq!(account(&[("a", 2), ("b", 1), ("c", 3)]).as_deref(), Some("system:serviceaccount:b:ray"));
        assert_eq!(account(&[("a", 1), ("kuberay", 2)]).as_deref(), Some("system:serviceaccount:kuberay:ray"));
        assert_eq!(account(&[("a", 1), ("b", 1)]), None);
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
