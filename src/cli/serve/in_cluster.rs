//! The flags with which `serve` talks to its cluster. With none of them, it does not.

use std::time::Duration;

use anyhow::ensure;
use clap::builder::BoolishValueParser;
use clap::{Args as _, FromArgMatches as _};
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::knowledge;
use crate::cli::connection::{InstallationArgs, duration};
use crate::cluster::arming::Arming;
use crate::cluster::installation::Installation;
use crate::cluster::rbac::{self, Permission};
use crate::cluster::webhooks::Webhooks;
use crate::cluster::{canary, pki};
use crate::engine::SharedEngine;
use crate::tls::{CaBundles, Offer};

/// Below this, a leaf could expire between two looks at it.
const SHORTEST_LEAF: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[group(id = "in_cluster")]
#[command(next_help_heading = "Cluster")]
pub struct Args {
    #[command(flatten)]
    installation: InstallationArgs,

    /// Add the rules to the webhook configurations once a canary has come back through the API server
    #[arg(long, env = "ANTEROOM_ARM", value_parser = BoolishValueParser::new())]
    arm: bool,

    /// Keep a CA and a certificate in the Secret NAME-tls and publish the CA, instead of reading --cert-dir
    #[arg(long, env = "ANTEROOM_SELF_MANAGED_TLS", value_parser = BoolishValueParser::new())]
    self_managed_tls: bool,

    /// Lifetime of a self-managed certificate, which is renewed with a third left
    #[arg(long, env = "ANTEROOM_LEAF_LIFETIME", value_name = "DURATION", default_value = "2160h", value_parser = duration)]
    leaf_lifetime: Duration,

    /// Lifetime of a self-managed CA, which is rolled over with a third left
    #[arg(long, env = "ANTEROOM_CA_LIFETIME", value_name = "DURATION", default_value = "87600h", value_parser = duration)]
    ca_lifetime: Duration,

    /// How long a new CA is published before it signs the served certificate
    #[arg(long, env = "ANTEROOM_CA_OVERLAP", value_name = "DURATION", default_value = "5m", value_parser = duration)]
    ca_overlap: Duration,

    #[command(flatten)]
    knowledge: knowledge::Args,
}

impl Args {
    fn uses_webhooks(&self) -> bool {
        self.arm || self.self_managed_tls
    }

    fn installation(&self, namespace: &str) -> Installation {
        let InstallationArgs { name, connection } = &self.installation;
        Installation { name: name.clone(), namespace: connection.namespace.as_deref().unwrap_or(namespace).to_owned() }
    }

    fn permissions(&self, installation: &Installation) -> Vec<Permission> {
        let needed = [
            self.uses_webhooks().then(|| Webhooks::permissions(installation)),
            self.arm.then(|| canary::permissions(installation)),
            self.self_managed_tls.then(|| pki::permissions(installation)),
        ];
        needed.into_iter().flatten().flatten().chain(self.knowledge.permissions()).collect()
    }

    fn settings(&self, installation: &Installation) -> anyhow::Result<pki::IssueSettings> {
        let Self { leaf_lifetime, ca_lifetime, ca_overlap, .. } = *self;
        ensure!(leaf_lifetime >= SHORTEST_LEAF, "--leaf-lifetime must be {SHORTEST_LEAF:?} or more");
        ensure!(leaf_lifetime <= ca_lifetime / 3, "--ca-lifetime must be at least three times --leaf-lifetime");
        ensure!(ca_overlap < ca_lifetime / 3, "--ca-lifetime must be more than three times --ca-overlap");
        Ok(pki::IssueSettings { dns_name: installation.dns_name(), leaf_lifetime, ca_lifetime })
    }
}

/// The permissions that a container needs which runs in `namespace` with `args`, each flag one `--name[=value]`.
pub fn permissions_of(args: &[String], namespace: &str) -> Result<Vec<Permission>, clap::Error> {
    // The environment is that of whoever asks, not the container's.
    let command = Args::augment_args(clap::Command::new("serve").no_binary_name(true)).mut_args(|arg| arg.env(None));
    let flags: Vec<_> =
        command.get_arguments().filter_map(clap::Arg::get_long).map(|name| format!("--{name}")).collect();
    let ours = args.iter().filter(|arg| flags.iter().any(|flag| arg.split('=').next() == Some(flag)));
    let args = Args::from_arg_matches(&command.try_get_matches_from(ours)?)?;
    Ok(args.permissions(&args.installation(namespace)))
}

pub struct Context<'a> {
    pub engine: SharedEngine,
    /// Names gain the prefix `anteroom_`.
    pub registry: &'a mut Registry,
    pub ready: watch::Receiver<bool>,
    pub draining: CancellationToken,
}

#[derive(Default)]
pub struct Started {
    /// Takes the place of `--cert-dir`.
    pub certificates: Option<watch::Receiver<Offer>>,
    /// Stands in for `--server-name`.
    pub server_name: Option<String>,
    pub ca_bundles: CaBundles,
}

/// Starts the tasks that the flags ask for, and returns without waiting for the API server.
pub async fn start(args: Args, context: Context<'_>) -> anyhow::Result<Started> {
    if !args.uses_webhooks() && args.knowledge.permissions().is_empty() {
        return Ok(Started::default());
    }
    let client = args.installation.client().await?;
    let installation = args.installation(client.default_namespace());
    tokio::spawn(rbac::check_at_start(client.clone(), args.permissions(&installation)));

    let mut started = Started::default();
    if args.uses_webhooks() {
        let webhooks = Webhooks::follow(&client, &installation);
        tokio::spawn(webhooks.clone().share_ca_bundles(started.ca_bundles.clone()));
        if args.self_managed_tls {
            let settings = args.settings(&installation)?;
            let rotator =
                pki::CertificateRotator::new(&client, &installation, webhooks.clone(), settings, args.ca_overlap);
            started.certificates = Some(rotator.start(context.draining.clone()));
            started.server_name = Some(installation.dns_name());
        }
        if args.arm {
            let armed: Gauge = Gauge::default();
            context.registry.register("armed", "1 while both webhook configurations have their rules", armed.clone());
            let arming = Arming { client: client.clone(), installation, webhooks }.run(move |is_armed| {
                armed.set(is_armed.into());
            });
            let mut ready = context.ready;
            tokio::spawn(context.draining.run_until_cancelled_owned(async move {
                // A replica that cannot serve has no business asking for requests.
                if ready.wait_for(|&is_ready| is_ready).await.is_ok() {
                    arming.await;
                }
            }));
        }
    }
    knowledge::start(&args.knowledge, client, context.engine, context.registry);
    Ok(started)
}
