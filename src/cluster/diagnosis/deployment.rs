//! The Deployment, and why its Pods are not ready.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};
use kube::api::ListParams;
use kube::core::Selector;
use kube::{Api, Client, ResourceExt as _};

use super::{Fault, Outcome, fetch};
use crate::cluster::client::bounded;
use crate::cluster::installation::Installation;

/// The Deployment of the server.
pub struct Server {
    deployment: Deployment,
    pod: PodSpec,
    container: Container,
}

impl Server {
    pub async fn fetch(client: &Client, installation: &Installation) -> Result<Self, Fault> {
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
        let folder = self.flag("--cert-dir")?;
        let mount = self.container.volume_mounts.iter().flatten().find(|mount| mount.mount_path == folder)?;
        let volume = self.pod.volumes.iter().flatten().find(|volume| volume.name == mount.name)?;
        volume.secret.as_ref()?.secret_name.as_deref()
    }

    fn listens_on(&self, flag: &str) -> Option<i32> {
        self.flag(flag)?.rsplit(':').next()?.parse().ok()
    }

    /// Passes when every replica that is wanted is available.
    pub async fn availability(&self, client: &Client) -> Outcome {
        let (name, namespace) = (self.deployment.name_any(), self.deployment.namespace().unwrap_or_default());
        let spec = self.deployment.spec.clone();
        let status = self.deployment.status.clone().unwrap_or_default();
        let (wanted, available) = (spec.replicas.unwrap_or(1), status.available_replicas.unwrap_or(0));
        let count = format!("{available} of {wanted} replicas are available");
        if wanted == 0 {
            let fix = format!("kubectl -n {namespace} scale deployment/{name} --replicas=2");
            return Err(Fault::new("the Deployment is scaled to 0", fix));
        }
        if status.observed_generation < self.deployment.metadata.generation {
            return Err(Fault::new("the Deployment's last change has not been acted on", "give it a moment"));
        }
        if available >= wanted {
            return Ok(count);
        }

        let refusal = status
            .conditions
            .into_iter()
            .flatten()
            .find(|condition| condition.type_.as_deref() == Some("ReplicaFailure"));
        let cause = match refusal.and_then(|condition| condition.message) {
            Some(message) => Some(Fault::new(message, "change the values, or the policy that refuses the Pods")),
            None => self.stuck_pod(client, &namespace, Selector::try_from(spec.selector).unwrap_or_default()).await,
        };
        Err(match cause {
            Some(Fault { problem, fix }) => Fault::new(format!("{count}: {problem}"), fix),
            None => Fault::new(count, "give it a moment: a replica counts once it has been Ready for minReadySeconds"),
        })
    }

    async fn stuck_pod(&self, client: &Client, namespace: &str, selector: Selector) -> Option<Fault> {
        let api = Api::<Pod>::namespaced(client.clone(), namespace);
        let pods = bounded(api.list(&ListParams::default().labels_from(&selector))).await.ok()?;
        let pod = pods.iter().find(|pod| pod.metadata.deletion_timestamp.is_none() && !is_ready(pod))?;
        let name = pod.name_any();
        Some(match obstacle(pod) {
            Some(why) => {
                Fault::new(format!("Pod {name}: {why}"), format!("see kubectl -n {namespace} describe pod {name}"))
            }
            None => {
                let why = self.failed_checks(client, namespace, &name).await.map(|checks| format!(": {checks}"));
                let problem = format!("Pod {name} is not ready{}", why.unwrap_or_default());
                Fault::new(problem, format!("see kubectl -n {namespace} logs {name}"))
            }
        })
    }

    /// What the Pod's own `/readyz` complains of, asked through the API server.
    async fn failed_checks(&self, client: &Client, namespace: &str, pod: &str) -> Option<String> {
        let port = self.listens_on("--health-probe-bind-address").unwrap_or(8081);
        let path = format!("/api/v1/namespaces/{namespace}/pods/{pod}:{port}/proxy/readyz?verbose");
        let request = hyper::Request::get(path).body(kube::client::Body::empty()).ok()?;
        let body = bounded(async { client.send(request).await?.into_body().collect_bytes().await }).await.ok()?;
        String::from_utf8_lossy(&body).lines().find_map(|line| line.strip_prefix("[-]")).map(str::to_owned)
    }
}

fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

/// What keeps the container from running.
fn obstacle(pod: &Pod) -> Option<String> {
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
        // The message of an exit is the end of the log.
        let line =
            message.and_then(|text| text.lines().rfind(|line| line.starts_with("error")).or(text.lines().last()));
        Some(reason.into_iter().chain(line).collect::<Vec<_>>().join(": "))
    })
}
