//! Looking at an installation from outside, link by link, for `wait` and `doctor`. It changes nothing.

pub mod certificate;
pub mod cluster;
pub mod configuration;
pub mod deployment;
pub mod registration;
pub mod service;

use std::fmt::Debug;

use k8s_openapi::api::apps::v1::Deployment;
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;

use super::client::{bounded, describe, status_code};
use super::installation::{Installation, USUAL_NAMESPACE};
use super::webhooks::Hook;

/// What was found to be in order, or what is wrong.
pub type Outcome = Result<String, Defect>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Defect {
    pub cause: String,
    pub fix: String,
}

impl Defect {
    fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into() }
    }
}

impl From<kube::Error> for Defect {
    fn from(error: kube::Error) -> Self {
        let fix = match status_code(&error) {
            Some(401 | 403) => "run this as a user who may do that",
            _ => "check the kubeconfig and the connection to the cluster",
        };
        Self::new(describe(&error), fix)
    }
}

/// The installation called `name`, in `namespace` if one is given.
pub async fn locate(client: &Client, name: &str, namespace: Option<&str>) -> Installation {
    let namespace = match namespace {
        Some(namespace) => namespace.to_owned(),
        None => find_namespace(client, name).await.unwrap_or_else(|| client.default_namespace().to_owned()),
    };
    Installation { name: name.to_owned(), namespace }
}

/// The namespace of the webhooks' Service. If the webhooks have been deleted, as in an emergency, the first likely
/// namespace that has the Deployment.
async fn find_namespace(client: &Client, name: &str) -> Option<String> {
    if let Ok(configuration) = bounded(Hook::Validating.api(client).get(name)).await
        && let Some(namespace) = configuration.service_namespace()
    {
        return Some(namespace.to_owned());
    }
    for namespace in [client.default_namespace(), USUAL_NAMESPACE] {
        if bounded(Api::<Deployment>::namespaced(client.clone(), namespace).get(name)).await.is_ok() {
            return Some(namespace.to_owned());
        }
    }
    None
}

async fn fetch<K>(client: &Client, namespace: &str, name: &str, fix_if_absent: &str) -> Result<K, Defect>
where
    K: Resource<DynamicType = (), Scope = k8s_openapi::NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
{
    let found = bounded(Api::<K>::namespaced(client.clone(), namespace).get_opt(name)).await?;
    found.ok_or_else(|| Defect::new(format!("there is no {} {name} in {namespace}", K::kind(&())), fix_if_absent))
}

const REAPPLY: &str = "apply the manifests again (helm upgrade, kubectl apply)";
