//! The Deployment, and why its Pods are not ready.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec, Volume};
use kube::api::ListParams;
use kube::core::Selector;
use kube::{Api, Client, ResourceExt as _};

use super::{Defect, Outcome, fetch};
use crate::cluster::client::bounded;
use crate::cluster::installation::Installation;
use crate::cluster::replicas::has_ended;
use crate::engine::config::CONFIG_MAP_KEY;

/// The Deployment of the server.
pub struct ServerDeployment {
    deployment: Deployment,
    pod: PodSpec,
    container: Container,
}

impl ServerDeployment {
    pub async fn fetch(client: &Client, installation: &Installation) -> Result<Self, Defect> {
        let fix = "install anteroom, or say where it is with -n and --name";
        let deployment: Deployment = fetch(client, &installation.namespace, &installation.name, fix).await?;
        let pod = deployment.spec.template.spec.clone().unwrap_or_default();
        let serves = |container: &&Container| container.args.iter().flatten().any(|arg| arg == "serve");
        let container = pod.containers.iter().find(serves).or(pod.containers.first()).cloned().unwrap_or_default();
        Ok(Self { deployment, pod, container })
    }

    pub fn args(&self) -> &[String] {
        self.container.args.as_deref().unwrap_or_default()
    }

    /// The value of `--name=value`, as the chart writes flags.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.args().iter().rev().find_map(|arg| arg.strip_prefix(name)?.strip_prefix('='))
    }

    /// Whether it has a flag that takes no value.
    pub fn has_switch(&self, name: &str) -> bool {
        self.args().iter().any(|arg| arg == name)
    }

    pub fn service_account(&self) -> &str {
        self.pod.service_account_name.as_deref().unwrap_or("default")
    }

    /// The port on which the server listens for reviews.
    pub fn webhook_port(&self) -> i32 {
        self.listens_on("--webhook-bind-address").unwrap_or(9443)
    }

    pub fn named_port(&self, name: &str) -> Option<i32> {
        let port = self.container.ports.iter().flatten().find(|port| port.name.as_deref() == Some(name))?;
        Some(port.container_port)
    }

    /// The Secret that is mounted as `--cert-dir`.
    pub fn mounted_secret(&self) -> Option<&str> {
        self.volume_at(self.flag("--cert-dir")?)?.secret.as_ref()?.secret_name.as_deref()
    }

    /// The ConfigMap that `--config` is read from, if it is mounted as the chart mounts it.
    pub fn mounted_config_map(&self) -> Option<&str> {
        let (folder, _) = self.flag("--config")?.rsplit_once('/').filter(|&(_, file)| file == CONFIG_MAP_KEY)?;
        Some(&self.volume_at(folder)?.config_map.as_ref()?.name)
    }

    fn volume_at(&self, folder: &str) -> Option<&Volume> {
        let mount = self.container.volume_mounts.iter().flatten().find(|mount| mount.mount_path == folder)?;
        self.pod.volumes.iter().flatten().find(|volume| volume.name == mount.name)
    }

    fn listens_on(&self, flag: &str) -> Option<i32> {
        self.flag(flag)?.rsplit(':').next()?.parse().ok()
    }

    /// Passes when every replica that is wanted is available.
    pub async fn availability(&self, client: &Client) -> Outcome {
        let (name, namespace) = (self.deployment.name_any(), self.deployment.namespace().unwrap_or_default());
        let status = self.deployment.status.clone().unwrap_or_default();
        let (wanted, available) = (self.deployment.spec.replicas.unwrap_or(1), status.available_replicas.unwrap_or(0));
        let count = format!("{available} of {wanted} replicas are available");
        if wanted == 0 {
            let fix = format!("kubectl -n {namespace} scale deployment/{name} --replicas=2");
            return Err(Defect::new("the Deployment is scaled to 0", fix));
        }
        if status.observed_generation < self.deployment.metadata.generation {
            return Err(Defect::new("the Deployment's last change has not been acted on", "give it a moment"));
        }
        if available >= wanted {
            return Ok(count);
        }

        Err(match self.failing_pod(client).await {
            Some(Defect { cause, fix }) => Defect::new(format!("{count}: {cause}"), fix),
            None => Defect::new(count, "give it a moment: a replica counts once it has been Ready for minReadySeconds"),
        })
    }

    /// Like [`availability`](Self::availability), but a rollout that is stuck fails it too, though the old replicas
    /// go on serving.
    pub async fn health(&self, client: &Client) -> Outcome {
        let available = self.availability(client).await?;
        if let Some(Defect { cause, fix }) = self.failing_pod(client).await {
            return Err(Defect::new(format!("{available}, but the rollout is held up: {cause}"), fix));
        }
        let updated = self.deployment.status.as_ref().and_then(|status| status.updated_replicas).unwrap_or(0);
        if updated < self.deployment.spec.replicas.unwrap_or(1) {
            return Ok(format!("{available}; a rollout is under way"));
        }
        Ok(available)
    }

    /// Why a Pod could not be created, or is not ready.
    async fn failing_pod(&self, client: &Client) -> Option<Defect> {
        let mut conditions = self.deployment.status.iter().flat_map(|status| status.conditions.iter().flatten());
        let refusal = conditions.find(|condition| condition.type_.as_deref() == Some("ReplicaFailure"));
        if let Some(message) = refusal.and_then(|condition| condition.message.as_deref()) {
            return Some(Defect::new(message, "change the values, or the policy that refuses the Pods"));
        }
        let namespace = self.deployment.namespace().unwrap_or_default();
        let pods = self.pods(client).await.ok()?;
        let pod = pods.iter().find(|pod| !is_ready(pod))?;
        let name = pod.name_any();
        if let Some(why) = why_not_running(pod) {
            let fix = format!("see kubectl -n {namespace} describe pod {name}");
            return Some(Defect::new(format!("Pod {name}: {why}"), fix));
        }
        let checks = self.get_from_pod(client, pod, "/readyz?verbose").await.unwrap_or_default();
        let why = checks.lines().find_map(|line| line.strip_prefix("[-]")).map(|check| format!(": {check}"));
        let cause = format!("Pod {name} is not ready{}", why.unwrap_or_default());
        Some(Defect::new(cause, format!("see kubectl -n {namespace} logs {name}")))
    }

    /// Its Pods, but for those that have ended or are being deleted.
    pub async fn pods(&self, client: &Client) -> kube::Result<Vec<Pod>> {
        let api = Api::<Pod>::namespaced(client.clone(), &self.deployment.namespace().unwrap_or_default());
        let selector = Selector::try_from(self.deployment.spec.selector.clone()).unwrap_or_default();
        let pods = bounded(api.list(&ListParams::default().labels_from(&selector))).await?;
        Ok(pods.into_iter().filter(|pod| pod.metadata.deletion_timestamp.is_none() && !has_ended(pod)).collect())
    }

    /// The body at `path` on a Pod's health port, whatever its status, asked through the API server.
    pub async fn get_from_pod(&self, client: &Client, pod: &Pod, path: &str) -> kube::Result<String> {
        let port = self.listens_on("--health-probe-bind-address").unwrap_or(8081);
        let (namespace, name) = (pod.namespace().unwrap_or_default(), pod.name_any());
        let url = format!("/api/v1/namespaces/{namespace}/pods/{name}:{port}/proxy{path}");
        let request = hyper::Request::get(url).body(kube::client::Body::empty()).map_err(kube::Error::HttpError)?;
        let body = bounded(async { client.send(request).await?.into_body().collect_bytes().await }).await?;
        Ok(String::from_utf8_lossy(&body).into_owned())
    }
}

fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

/// What keeps the container from running.
fn why_not_running(pod: &Pod) -> Option<String> {
    let status = pod.status.as_ref()?;
    let mut conditions = status.conditions.iter().flatten();
    if let Some(unplaced) = conditions.find(|each| each.type_ == "PodScheduled" && each.status == "False") {
        return unplaced.message.clone();
    }
    status.container_statuses.iter().flatten().find_map(|container| {
        let state = container.state.as_ref().filter(|state| state.running.is_none())?;
        let exit = state.terminated.as_ref().or_else(|| container.last_state.as_ref()?.terminated.as_ref());
        let (reason, message) = match (exit, &state.waiting) {
            (Some(exit), _) => (exit.reason.as_deref().filter(|&reason| reason != "Error"), exit.message.as_deref()),
            (None, waiting) => (waiting.as_ref()?.reason.as_deref(), waiting.as_ref()?.message.as_deref()),
        };
        // A terminated container's message holds the end of its log.
        let line =
            message.and_then(|text| text.lines().rfind(|line| line.starts_with("error")).or(text.lines().last()));
        Some(reason.into_iter().chain(line).collect::<Vec<_>>().join(": "))
    })
}
