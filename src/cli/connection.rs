//! The flags that say which cluster to talk to, and which installation in it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context as _;
use kube::Client;

use crate::cluster::client::{self, ConnectError, Retries};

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
        self.connect(Retries::WhenBusy).await
    }

    async fn connect(&self, retries: Retries) -> Result<Client, ConnectError> {
        client::connect(self.kubeconfig.as_deref(), self.context.as_deref(), self.namespace.as_deref(), retries).await
    }
}

/// One installation of anteroom in a cluster.
#[derive(Clone, Debug, clap::Args)]
pub struct InstallationArgs {
    #[command(flatten)]
    pub connection: ConnectionArgs,

    /// The name of the installation's Deployment, Service and webhook configurations
    #[arg(long, env = "ANTEROOM_NAME", value_name = "NAME", default_value = "anteroom", help_heading = "Cluster")]
    pub name: String,
}

impl InstallationArgs {
    /// A client that hides no failure by trying again.
    pub async fn client(&self) -> Result<Client, ConnectError> {
        self.connection.connect(Retries::Never).await
    }
}

/// Parses a timeout or a lifetime.
pub fn duration(text: &str) -> anyhow::Result<Duration> {
    const CENTURY: Duration = Duration::from_hours(100 * 365 * 24);
    let signed = if text == "0" { Ok(jiff::SignedDuration::ZERO) } else { text.parse() };
    let duration = signed.ok().and_then(|signed| signed.try_into().ok());
    duration.filter(|&duration| duration <= CENTURY).context("expected a duration such as 90s, 5m or 2160h")
}
