//! The Service: the ports from webhook to container, and the endpoints behind it.

use k8s_openapi::api::core::v1::Service;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::api::ListParams;
use kube::{Api, Client};

use super::deployment::ServerDeployment;
use super::registration::Registration;
use super::{Defect, Outcome, REAPPLY, fetch};
use crate::cluster::client::bounded;
use crate::cluster::installation::Installation;

/// Passes if every webhook calls a port of the Service that leads to where the server listens.
pub async fn ports(
    client: &Client,
    installation: &Installation,
    server: &ServerDeployment,
    registration: &Registration,
) -> Outcome {
    let Installation { name, namespace } = installation;
    let service: Service = fetch(client, namespace, name, REAPPLY).await?;
    let ports = service.spec.and_then(|spec| spec.ports).unwrap_or_default();
    let listening = server.webhook_port();
    for entry in registration.entries() {
        let webhook = &entry.name;
        let called = entry.client_config.service.as_ref();
        let Some(called) = called.filter(|called| called.name == *name && called.namespace == *namespace) else {
            return Err(Defect::new(
                format!("the webhook {webhook} does not call the Service {namespace}/{name}"),
                REAPPLY,
            ));
        };
        let called = called.port.unwrap_or(443);
        let Some(port) = ports.iter().find(|port| port.port == called) else {
            let offered: Vec<_> = ports.iter().map(|port| port.port.to_string()).collect();
            return Err(Defect::new(
                format!("the webhook {webhook} calls port {called}, but the Service has only {}", offered.join(", ")),
                format!("give the Service a port {called} with targetPort {listening}, or {REAPPLY}"),
            ));
        };
        let (target, written) = match &port.target_port {
            Some(IntOrString::String(name)) => (server.named_port(name), name.clone()),
            Some(IntOrString::Int(number)) => (Some(*number), number.to_string()),
            None => (Some(called), called.to_string()),
        };
        if target != Some(listening) {
            return Err(Defect::new(
                format!(
                    "the Service's port {called} leads to targetPort {written}, but the server listens on {listening}"
                ),
                format!("set that targetPort to {listening}, or {REAPPLY}"),
            ));
        }
    }
    Ok(format!("the webhooks call {}, which leads to port {listening}", installation.dns_name()))
}

/// Passes if the Service has a ready endpoint.
pub async fn endpoints(client: &Client, installation: &Installation) -> Outcome {
    let Installation { name, namespace } = installation;
    let params = ListParams::default().labels(&format!("kubernetes.io/service-name={name}"));
    let slices = bounded(Api::<EndpointSlice>::namespaced(client.clone(), namespace).list(&params)).await?;
    let endpoints: Vec<_> = slices.into_iter().flat_map(|slice| slice.endpoints).flatten().collect();
    let is_ready = |ready: Option<bool>| ready != Some(false);
    match endpoints.iter().filter(|each| is_ready(each.conditions.as_ref().and_then(|state| state.ready))).count() {
        0 if endpoints.is_empty() => Err(Defect::new(
            "the Service has no endpoints: its selector matches no running Pod",
            format!(
                "if the Deployment has Pods, compare their labels with the selector in kubectl -n {namespace} describe service {name}"
            ),
        )),
        0 => Err(Defect::new(
            "the Service has no endpoints that are ready",
            format!("see why the Pods are not: kubectl -n {namespace} logs deployment/{name}"),
        )),
        ready => Ok(format!("{ready} ready")),
    }
}
