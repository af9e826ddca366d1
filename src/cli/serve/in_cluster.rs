//! The flags with which `serve` talks to its cluster. With none of them, it does not.

use std::time::Duration;

use anyhow::ensure;
use clap::builder::BoolishValueParser;
use clap::{Args as _, FromArgMatches as _};
use k8s_openapi::api::core::v1::ObjectReference;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::knowledge;
use crate::admission::NewWarnings;
use crate::cli::connection::{InstallationArgs, duration};
use crate::cluster::arming::Arming;
use crate::cluster::events::{self, EventRecorder};
use crate::cluster::installation::Installation;
use crate::cluster::rbac::{self, Permission};
use crate::cluster::state::{self, StateKeeper};
use crate::cluster::webhooks::Webhooks;
use crate::cluster::{canary, pki, replicas};
use crate::engine::SharedEngine;
use crate::server::{LastGoodConfig, WarningSink};
use crate::tls::{BundlesInUse, CaBundles, Offer};

/// The shortest allowed lifetime of a serving certificate. A shorter one could expire between two renewal checks.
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

    /// Do not turn ready while the webhooks' caBundle refuses the certificate; --arm and --self-managed-tls imply it
    #[arg(long, env = "ANTEROOM_CHECK_CA_BUNDLE", value_parser = BoolishValueParser::new())]
    check_ca_bundle: bool,

    /// Copy each good configuration from the ConfigMap NAME to NAME-state, and start from that copy if --config is bad
    #[arg(long, env = "ANTEROOM_KEEP_STATE", value_parser = BoolishValueParser::new())]
    keep_state: bool,

    /// Record the warnings of an admitted write as Events on the workload
    #[arg(long, env = "ANTEROOM_EVENTS", value_parser = BoolishValueParser::new())]
    events: bool,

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
    /// Whether a replica whose file is bad can find the last good configuration.
    pub fn keeps_state(&self) -> bool {
        self.keep_state
    }

    fn writes_webhooks(&self) -> bool {
        self.arm || self.self_managed_tls
    }

    fn reads_webhooks(&self) -> bool {
        self.writes_webhooks() || self.check_ca_bundle
    }

    fn installation(&self, namespace: &str) -> Installation {
        let InstallationArgs { name, connection } = &self.installation;
        Installation { name: name.clone(), namespace: connection.namespace.as_deref().unwrap_or(namespace).to_owned() }
    }

    fn permissions(&self, installation: &Installation) -> Vec<Permission> {
        let needed = [
            self.reads_webhooks().then(|| Webhooks::permissions_to_follow(installation)),
            self.writes_webhooks().then(|| Webhooks::permissions_to_apply(installation)),
            self.arm.then(|| canary::permissions(installation)),
            self.arm.then(|| replicas::permissions(installation)),
            self.events.then(|| vec![events::permission()]),
            self.keep_state.then(|| state::permissions(installation)),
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

/// Returns the permissions that `serve` needs when it runs in `namespace` with `args`. Each flag must be a single
/// `--name[=value]` argument.
pub fn permissions_of(args: &[String], namespace: &str) -> Result<Vec<Permission>, clap::Error> {
    // Ignore environment variables, because they belong to this process rather than to the container.
    let command = Args::augment_args(clap::Command::new("serve").no_binary_name(true)).mut_args(|arg| arg.env(None));
    let flags: Vec<_> =
        command.get_arguments().filter_map(clap::Arg::get_long).map(|name| format!("--{name}")).collect();
    let ours = args.iter().filter(|arg| flags.iter().any(|flag| arg.split('=').next() == Some(flag)));
    let args = Args::from_arg_matches(&command.try_get_matches_from(ours)?)?;
    Ok(args.permissions(&args.installation(namespace)))
}

pub struct Context<'a> {
    pub engine: SharedEngine,
    /// The metrics registry. It adds the prefix `anteroom_` to each name.
    pub registry: &'a mut Registry,
    pub ready: watch::Receiver<bool>,
    pub draining: CancellationToken,
}

impl Context<'_> {
    /// Runs `task` from when the replica is first ready until it drains. A replica that cannot serve must not write to
    /// the cluster.
    fn spawn_while_serving(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut ready = self.ready.clone();
        tokio::spawn(self.draining.clone().run_until_cancelled_owned(async move {
            if ready.wait_for(|&is_ready| is_ready).await.is_ok() {
                task.await;
            }
        }));
    }
}

#[derive(Default)]
pub struct Started {
    /// The self-managed certificates, which are used instead of `--cert-dir`.
    pub certificates: Option<watch::Receiver<Offer>>,
    /// The server name to use in place of `--server-name`.
    pub server_name: Option<String>,
    pub ca_bundles: CaBundles,
    pub bundles_in_use: Option<watch::Receiver<BundlesInUse>>,
    pub last_good_config: Option<LastGoodConfig>,
    pub warning_sink: Option<WarningSink>,
}

/// Starts the tasks that the flags ask for, and returns without waiting for the API server.
pub async fn start(args: Args, context: Context<'_>) -> anyhow::Result<Started> {
    if args.permissions(&args.installation("")).is_empty() {
        return Ok(Started::default());
    }
    let client = args.installation.client().await?;
    let installation = args.installation(client.default_namespace());
    tokio::spawn(rbac::check_at_start(client.clone(), args.permissions(&installation)));

    let mut started = Started::default();
    if args.reads_webhooks() {
        let webhooks = Webhooks::follow(&client, &installation);
        let in_use = watch::Sender::default();
        started.bundles_in_use = Some(in_use.subscribe());
        tokio::spawn(webhooks.clone().share_ca_bundles(started.ca_bundles.clone(), in_use));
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
            let arming = Arming { client: client.clone(), installation: installation.clone(), webhooks };
            context.spawn_while_serving(arming.run(move |is_armed| _ = armed.set(is_armed.into())));
        }
    }
    let operators = knowledge::start(&args.knowledge, &client, &context.engine, context.registry);
    if args.keep_state {
        let keeper = StateKeeper::new(&client, &installation);
        started.last_good_config = Some(Box::new(keeper.last_good_config()));
        context.spawn_while_serving(keeper.run(operators));
    }
    if args.events {
        let recorder = EventRecorder::start(client, context.registry);
        started.warning_sink = Some(Box::new(move |warnings| record(&recorder, warnings)));
    }
    Ok(started)
}

fn record(recorder: &EventRecorder, NewWarnings { kind, namespace, name, uid, findings }: NewWarnings) {
    let workload = ObjectReference {
        api_version: Some(kind.api_version()),
        kind: Some(kind.name().to_owned()),
        namespace: Some(namespace),
        name: Some(name),
        uid: Some(uid),
        ..ObjectReference::default()
    };
    for finding in findings {
        recorder.record(&workload, &finding.to_string());
    }
}
