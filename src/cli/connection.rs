//! The flags that say which cluster to talk to.

use std::path::PathBuf;

use kube::Client;

use crate::cluster::client::{self, ConnectError};

/// `--kubeconfig`, `--context` and `-n`, as kubectl takes them.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ConnectionArgs {
    /// Kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the Pod's service account]
    #[arg(long, env = "ANTEROOM_KUBECONFIG", value_name = "FILE", help_heading = "Cluster")]
    pub kubeconfig: Option<PathBuf>,

    /// Kubeconfig context [default: the current one]
    #[arg(long, env = "ANTEROOM_CONTEXT", value_name = "NAME", help_heading = "Cluster")]
    pub context: Option<String>,

    /// Namespace
    #[arg(short, long, env = "ANTEROOM_NAMESPACE", value_name = "NAME", help_heading = "Cluster")]
    pub namespace: Option<String>,
}

impl ConnectionArgs {
    /// A client whose `default_namespace()` is `-n`, or else the context's. Nothing is sent yet.
    pub async fn client(&self) -> Result<Client, ConnectError> {
        client::connect(self.kubeconfig.as_deref(), self.context.as_deref(), self.namespace.as_deref()).await
    }
}
