//! How each operator's Deployment is recognised, and what proves that it is genuine.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Container, PodSpec};

use crate::cluster::rbac::{Permission, Verb};
use crate::model::Operator;

/// The last parts of the repositories that an operator's releases are published under.
fn repositories(operator: Operator) -> &'static [&'static str] {
    match operator {
        Operator::KubeRay => &["kuberay/operator", "kuberay-operator"],
        Operator::JobSet => &["jobset"],
        Operator::Kueue => &["kueue"],
        Operator::Trainer => &["trainer-controller-manager"],
    }
}

/// A quick test that spares parsing nearly every Deployment of a cluster.
pub(super) fn may_name_an_operator(json: &str) -> bool {
    ["kuberay", "jobset", "kueue", "trainer"].iter().any(|word| json.contains(word))
}

/// The operator whose releases are published as `repository`, in any registry.
pub(super) fn operator_published_as(repository: &str) -> Option<Operator> {
    let is_named =
        |name: &&str| repository.strip_suffix(name).is_some_and(|path| path.is_empty() || path.ends_with('/'));
    Operator::ALL.into_iter().find(|&operator| repositories(operator).iter().any(is_named))
}

/// Recognises a renamed image by the other names that upstream's charts and manifests give.
pub(super) fn operator_named_in(
    container: &Container,
    pod: &PodSpec,
    labels: &BTreeMap<String, String>,
) -> Option<Operator> {
    let application = labels.get("app.kubernetes.io/name").map(String::as_str);
    match (container.name.as_str(), application, pod.service_account_name.as_deref()) {
        ("kuberay-operator", _, _) => Some(Operator::KubeRay),
        ("manager" | "controller", Some("jobset"), _) => Some(Operator::JobSet),
        ("manager", Some("kueue"), _) | ("manager", _, Some("kueue-controller-manager")) => Some(Operator::Kueue),
        ("manager", Some("trainer" | "kubeflow-trainer"), _) => Some(Operator::Trainer),
        _ => None,
    }
}

/// The permission that proves that an account is the operator's. The operator cannot work without it, and only a
/// ClusterRoleBinding, which no tenant can create, grants it in all namespaces.
pub(super) fn proof(operator: Operator) -> Permission {
    let (group, resource) = match operator {
        Operator::KubeRay => ("ray.io", "rayclusters/status"),
        Operator::JobSet => ("jobset.x-k8s.io", "jobsets/status"),
        Operator::Kueue => ("kueue.x-k8s.io", "workloads/status"),
        Operator::Trainer => ("trainer.kubeflow.org", "trainjobs/status"),
    };
    Permission::new(Verb::Update, group, resource)
}
