//! The names of an installation's objects, as the chart gives them.

/// What the Kustomize bases and the documented commands call an installation, and where they put it.
pub const USUAL_NAME: &str = "anteroom";
pub const USUAL_NAMESPACE: &str = "anteroom-system";

/// One installation. Its Deployment, Service, ConfigMap and webhook configurations all go by `name`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installation {
    pub name: String,
    pub namespace: String,
}

impl Installation {
    /// The name that the API server expects in the serving certificate.
    pub fn dns_name(&self) -> String {
        format!("{}.{}.svc", self.name, self.namespace)
    }

    /// The Secret of self-managed certificates.
    pub fn secret(&self) -> String {
        format!("{}-tls", self.name)
    }

    /// The ConfigMap that the replicas keep their state in.
    pub fn state(&self) -> String {
        format!("{}-state", self.name)
    }

    /// The ConfigMap that is only ever created in a dry run.
    pub fn canary(&self) -> String {
        format!("{}-canary", self.name)
    }
}
