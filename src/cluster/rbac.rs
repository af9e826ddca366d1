//! The permissions that the code uses, and asking the API server whether they are granted.

use std::fmt;
use std::time::Duration;

use futures::future::try_join_all;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec, SubjectAccessReview,
    SubjectAccessReviewSpec,
};
use kube::api::PostParams;
use kube::{Api, Client, Resource};

use super::client::{bounded, describe};

/// An RBAC verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verb {
    Get,
    List,
    Watch,
    Create,
    Update,
    Patch,
}

impl Verb {
    /// The verbs that a watch cache needs.
    pub const CACHE: [Verb; 2] = [Verb::List, Verb::Watch];

    /// The verb as a role spells it.
    pub fn name(self) -> &'static str {
        match self {
            Verb::Get => "get",
            Verb::List => "list",
            Verb::Watch => "watch",
            Verb::Create => "create",
            Verb::Update => "update",
            Verb::Patch => "patch",
        }
    }
}

/// One verb on one resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Permission {
    /// Empty for the core group.
    pub group: String,
    /// Such as `pods`, or `pods/status`.
    pub resource: String,
    pub verb: Verb,
    /// The namespace, or `None` for the whole cluster.
    pub namespace: Option<String>,
    /// The object's name, or `None` for every object.
    pub name: Option<String>,
}

impl Permission {
    /// `verb` on every object of a resource, in the whole cluster.
    pub fn new(verb: Verb, group: &str, resource: &str) -> Self {
        Self { group: group.to_owned(), resource: resource.to_owned(), verb, namespace: None, name: None }
    }

    /// Like [`new`](Self::new), for a built-in type.
    pub fn on<K: Resource<DynamicType = ()>>(verb: Verb) -> Self {
        Self::new(verb, &K::group(&()), &K::plural(&()))
    }

    /// Narrows it to one namespace.
    pub fn within(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..self }
    }

    /// Narrows it to one object.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// A hint that gives the RBAC rule to add, and the role to add it to.
    pub fn fix(&self) -> String {
        let Self { group, resource, verb, namespace, name } = self;
        let names = name.as_ref().map(|name| format!(", resourceNames: [{name}]")).unwrap_or_default();
        let role = namespace.as_ref().map_or("ClusterRole".to_owned(), |namespace| format!("Role in {namespace}"));
        format!(
            "add {{apiGroups: ['{group}'], resources: [{resource}]{names}, verbs: [{}]}} to the {role}",
            verb.name()
        )
    }

    pub async fn is_granted(&self, client: &Client, subject: Subject<'_>) -> kube::Result<bool> {
        let (resource, subresource) = self.resource.split_once('/').unwrap_or((&self.resource, ""));
        let resource_attributes = Some(ResourceAttributes {
            group: Some(self.group.clone()),
            resource: Some(resource.to_owned()),
            subresource: Some(subresource.to_owned()),
            verb: Some(self.verb.name().to_owned()),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            ..ResourceAttributes::default()
        });
        let status = match subject {
            Subject::Myself => {
                let spec = SelfSubjectAccessReviewSpec { resource_attributes, ..Default::default() };
                let review = SelfSubjectAccessReview { spec, ..Default::default() };
                bounded(Api::all(client.clone()).create(&PostParams::default(), &review)).await?.status
            }
            Subject::ServiceAccount { namespace, name } | Subject::ServiceAccountAlone { namespace, name } => {
                let mut groups = vec![format!("system:serviceaccounts:{namespace}")];
                if matches!(subject, Subject::ServiceAccount { .. }) {
                    groups.extend(["system:authenticated", "system:serviceaccounts"].map(str::to_owned));
                }
                let spec = SubjectAccessReviewSpec {
                    resource_attributes,
                    user: Some(format!("system:serviceaccount:{namespace}:{name}")),
                    groups: Some(groups),
                    ..Default::default()
                };
                let review = SubjectAccessReview { spec, ..Default::default() };
                bounded(Api::all(client.clone()).create(&PostParams::default(), &review)).await?.status
            }
        };
        Ok(status.is_some_and(|status| status.allowed))
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb.name(), self.resource)?;
        if !self.group.is_empty() {
            write!(f, ".{}", self.group)?;
        }
        if let Some(name) = &self.name {
            write!(f, "/{name}")?;
        }
        match &self.namespace {
            Some(namespace) => write!(f, " in {namespace}"),
            None => Ok(()),
        }
    }
}

/// Whose permissions are in question.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    Myself,
    ServiceAccount {
        namespace: &'a str,
        name: &'a str,
    },
    /// A service account, not counting the permissions that every service account in the cluster has.
    ServiceAccountAlone {
        namespace: &'a str,
        name: &'a str,
    },
}

/// Those of `wanted` that `subject` lacks.
pub async fn missing(client: &Client, subject: Subject<'_>, wanted: &[Permission]) -> kube::Result<Vec<Permission>> {
    let granted = try_join_all(wanted.iter().map(|permission| permission.is_granted(client, subject))).await?;
    Ok(wanted.iter().zip(granted).filter(|(_, granted)| !granted).map(|(permission, _)| permission.clone()).collect())
}

/// Logs a permission that this process lacks, with the rule to add.
pub fn log_missing(permission: &Permission) {
    tracing::error!(fix = %permission.fix(), "RBAC does not allow: {permission}");
}

/// The check at start: logs each of `wanted` that this process lacks, as soon as the API server can be asked.
pub async fn check_at_start(client: Client, wanted: Vec<Permission>) {
    loop {
        match missing(&client, Subject::Myself, &wanted).await {
            Ok(missing) if missing.is_empty() => {
                return tracing::info!(permissions = wanted.len(), "RBAC grants all that is needed");
            }
            Ok(missing) => return missing.iter().for_each(log_missing),
            Err(error) => tracing::warn!(error = %describe(&error), "cannot check RBAC yet"),
        }
        tokio::time::sleep(Duration::from_secs(10)).await;
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::apps::v1::Deployment;
    use k8s_openapi::api::core::v1::Secret;

    use super::*;

    #[test]
    fn the_fix_is_a_rule_as_narrow_as_the_permission() {
        let narrow = Permission::on::<Secret>(Verb::Watch).within("ops").named("tls");
        assert_eq!(narrow.to_string(), "watch secrets/tls in ops");
        assert_eq!(
            narrow.fix(),
            "add {apiGroups: [''], resources: [secrets], resourceNames: [tls], verbs: [watch]} to the Role in ops"
        );

        let wide = Permission::on::<Deployment>(Verb::List);
        assert_eq!(wide.to_string(), "list deployments.apps");
        assert_eq!(wide.fix(), "add {apiGroups: ['apps'], resources: [deployments], verbs: [list]} to the ClusterRole");
    }
}
