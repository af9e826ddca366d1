//! Which kinds every replica can judge. During an upgrade the older ones answer a new kind's route with 404.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::api::ListParams;
use kube::core::Selector;
use kube::{Api, Client, ResourceExt as _};

use super::client::bounded;
use super::installation::Installation;
use super::rbac::{Permission, Verb};
use crate::model::Kind;

/// The Pod annotation that lists the kinds that a replica's release judges, in lower case and separated by commas.
pub const KINDS_ANNOTATION: &str = "anteroom.dev/kinds";

pub fn permissions(installation: &Installation) -> Vec<Permission> {
    let Installation { name, namespace } = installation;
    vec![
        Permission::on::<Service>(Verb::Get).within(namespace).named(name),
        Permission::on::<Pod>(Verb::List).within(namespace),
    ]
}

/// Those of this release's kinds that every Pod behind the Service can judge. The caller is one of those Pods.
pub async fn kinds_served_by_all(client: &Client, installation: &Installation) -> kube::Result<Vec<Kind>> {
    let services = Api::<Service>::namespaced(client.clone(), &installation.namespace);
    let service = bounded(services.get_opt(&installation.name)).await?;
    let Some(labels) = service.and_then(|service| service.spec?.selector) else {
        // The server runs outside the cluster.
        return Ok(Kind::ALL.into());
    };
    let pods = Api::<Pod>::namespaced(client.clone(), &installation.namespace);
    let selected = ListParams::default().labels_from(&Selector::from_iter(labels));
    Ok(common_kinds(bounded(pods.list(&selected)).await?.items, Timestamp::now()))
}

fn common_kinds(mut pods: Vec<Pod>, now: Timestamp) -> Vec<Kind> {
    pods.retain(|pod| may_answer(pod, now));
    let mut kinds = Vec::from(Kind::ALL);
    // If all Pods run the same release, it is the caller's own, so their annotations do not matter.
    if !pods.iter().all(|pod| is_same_release(pod, &pods[0])) {
        kinds.retain(|&kind| pods.iter().all(|pod| declares(pod, kind)));
    }
    kinds
}

/// Whether `pod` may still answer requests. A terminating Pod does until its `deletionTimestamp`.
fn may_answer(pod: &Pod, now: Timestamp) -> bool {
    let is_overdue = pod.metadata.deletion_timestamp.as_ref().is_some_and(|deadline| deadline.0 < now);
    !is_overdue && !has_ended(pod)
}

/// Whether `pod` has succeeded or failed. An evicted Pod stays listed for a long time.
pub fn has_ended(pod: &Pod) -> bool {
    let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
    matches!(phase, Some("Succeeded" | "Failed"))
}

fn is_same_release(one: &Pod, other: &Pod) -> bool {
    images(one).eq(images(other)) && declaration(one) == declaration(other)
}

fn images(pod: &Pod) -> impl Iterator<Item = &Option<String>> {
    pod.spec.iter().flat_map(|spec| &spec.containers).map(|container| &container.image)
}

fn declaration(pod: &Pod) -> &str {
    pod.annotations().get(KINDS_ANNOTATION).map_or("", String::as_str)
}

fn declares(pod: &Pod, kind: Kind) -> bool {
    declaration(pod).split(',').any(|declared| declared.eq_ignore_ascii_case(kind.name()))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
    use serde_json::json;

    use super::*;

    fn pod(image: &str, kinds: &str) -> Pod {
        let metadata = json!({"annotations": {KINDS_ANNOTATION: kinds}});
        serde_json::from_value(json!({"metadata": metadata, "spec": {"containers": [{"image": image}]}})).unwrap()
    }

    #[test]
    fn a_kind_waits_for_the_pods_of_a_release_that_does_not_declare_it() {
        let now = Timestamp::now();
        let new = || pod("anteroom:2", "rayjob,jobset");
        assert_eq!(common_kinds(vec![new(), pod("anteroom:1", "jobset")], now), [Kind::JobSet]);
        assert_eq!(common_kinds(vec![new(), pod("anteroom:2", "")], now), []);
        assert_eq!(common_kinds(vec![pod("anteroom:2", ""), pod("anteroom:2", "")], now), Kind::ALL);
    }

    #[test]
    fn a_pod_that_is_being_deleted_counts_until_its_grace_period_ends() {
        let now = Timestamp::now();
        let mut draining = pod("anteroom:1", "");
        draining.metadata.deletion_timestamp = Some(Time(now));
        let pods = vec![pod("anteroom:2", "jobset"), draining];
        assert_eq!(common_kinds(pods.clone(), now - Duration::from_secs(1)), []);
        assert_eq!(common_kinds(pods, now + Duration::from_secs(1)), Kind::ALL);
    }
}
