//! `anteroom serve`: the webhook server.

mod dev;
pub mod in_cluster;
mod knowledge;

use std::num::{NonZeroU8, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, anyhow, ensure};
use arc_swap::ArcSwap;
use clap::builder::BoolishValueParser;

use super::connection::duration;
use super::judging::JudgingArgs;
use super::logging::{Log, LoggingArgs};
use crate::server::{BindAddress, ClientCa, ConfigFile, Credentials, Limits, MetricsSplit, Server, Settings, Shutdown};
use crate::tls::{ServerName, files};

const DEFAULT_CERT_DIR: &str = "/tmp/k8s-webhook-server/serving-certs";
const DEFAULT_SHUTDOWN_DELAY: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Args {
    /// Listen on loopback only, with a throwaway CA, and print a request to try
    #[arg(long, env = "ANTEROOM_DEV", value_parser = BoolishValueParser::new())]
    dev: bool,

    /// Where to serve reviews, over HTTPS
    #[arg(long, env = "ANTEROOM_WEBHOOK_BIND_ADDRESS", value_name = "ADDRESS", default_value = ":9443")]
    webhook_bind_address: BindAddress,

    /// Where to serve /readyz and /healthz
    #[arg(long, env = "ANTEROOM_HEALTH_PROBE_BIND_ADDRESS", value_name = "ADDRESS", default_value = ":8081")]
    health_probe_bind_address: BindAddress,

    /// Where to serve /metrics; 0 turns it off
    #[arg(long, env = "ANTEROOM_METRICS_BIND_ADDRESS", value_name = "ADDRESS", default_value = ":8080")]
    metrics_bind_address: OptionalAddress,

    /// The directory of tls.crt, tls.key and, if there is one, ca.crt
    #[arg(
        long,
        env = "ANTEROOM_CERT_DIR",
        value_name = "DIR",
        default_value = DEFAULT_CERT_DIR
    )]
    cert_dir: PathBuf,

    /// Use a certificate only if it is valid for this name, such as anteroom.anteroom-system.svc
    #[arg(long, env = "ANTEROOM_SERVER_NAME", value_name = "NAME", value_parser = server_name)]
    server_name: Option<ServerName<'static>>,

    /// Accept only clients that a CA in this file signed
    #[arg(long, env = "ANTEROOM_CLIENT_CA_FILE", value_name = "FILE")]
    client_ca_file: Option<PathBuf>,

    /// How long to go on accepting connections after SIGTERM [default: 15s, or 0s with --dev]
    #[arg(long, env = "ANTEROOM_SHUTDOWN_DELAY", value_name = "DURATION", value_parser = duration)]
    shutdown_delay: Option<Duration>,

    /// When to exit after SIGTERM even if connections are open; keep it under the Pod's grace period
    #[arg(long, env = "ANTEROOM_SHUTDOWN_TIMEOUT", value_name = "DURATION", value_parser = duration, default_value = "110s")]
    shutdown_timeout: Duration,

    /// Start even if --config is missing or invalid, and stay unready until there is a good one; --keep-state implies it
    #[arg(long, env = "ANTEROOM_TOLERATE_BAD_CONFIG", value_parser = BoolishValueParser::new())]
    tolerate_bad_config: bool,

    /// The image that this replica runs; a ConfigMap that is meant for another is warned about, never refused
    #[arg(long, env = "ANTEROOM_IMAGE", value_name = "IMAGE")]
    image: Option<String>,

    #[command(flatten)]
    limits: LimitArgs,

    #[command(flatten)]
    metrics: MetricsArgs,

    #[command(flatten)]
    judging: JudgingArgs,

    #[command(flatten)]
    logging: LoggingArgs,

    #[command(flatten)]
    in_cluster: in_cluster::Args,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitArgs {
    /// Past this many connections, each new one closes the quietest
    #[arg(long, env = "ANTEROOM_MAX_CONNECTIONS", value_name = "COUNT", default_value = "1024")]
    max_connections: NonZeroUsize,

    /// The memory that request bodies may hold together; past it the answer is 429
    #[arg(long, env = "ANTEROOM_MAX_IN_FLIGHT_MIB", value_name = "MIB", default_value = "64")]
    #[arg(value_parser = clap::value_parser!(u16).range(12..))]
    max_in_flight_mib: u16,

    /// How long a TLS handshake, or a request's body, may take
    #[arg(long, env = "ANTEROOM_READ_TIMEOUT", value_name = "DURATION", value_parser = duration, default_value = "10s")]
    read_timeout: Duration,

    /// Threads that serve connections, and again that judge reviews of up to 256 KiB
    #[arg(long, env = "ANTEROOM_WORKER_THREADS", value_name = "COUNT", default_value = "1")]
    worker_threads: NonZeroU8,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Metrics")]
struct MetricsArgs {
    /// Split the counts of verdicts and denials by the workload's namespace
    #[arg(long, env = "ANTEROOM_METRICS_BY_NAMESPACE", value_parser = BoolishValueParser::new())]
    metrics_by_namespace: bool,

    /// Split them by whether the request was a dry run
    #[arg(long, env = "ANTEROOM_METRICS_BY_DRY_RUN", value_parser = BoolishValueParser::new())]
    metrics_by_dry_run: bool,

    /// Series of one counter that may name a namespace; further counts go to the namespace _other
    #[arg(long, env = "ANTEROOM_METRICS_MAX_SERIES", value_name = "COUNT", default_value = "2000")]
    metrics_max_series: usize,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let log = args.logging.install()?;
    let runtime = super::runtime()?;
    let outcome = runtime.block_on(serve(args, &log));
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}

async fn serve(args: Args, log: &Log) -> anyhow::Result<()> {
    let engine = Arc::new(ArcSwap::from_pointee(args.judging.unconfigured_engine()));
    let tolerates_bad_config = args.tolerate_bad_config || args.in_cluster.keeps_state();
    let mut config = ConfigFile::open(args.judging.config.clone(), Arc::clone(&engine), tolerates_bad_config)
        .map_err(anyhow::Error::msg)?;
    let client_ca = match &args.client_ca_file {
        Some(path) => Some(ClientCa::new(files::follow_file(path.clone())?).context("--client-ca-file")?),
        None => None,
    };
    let mut server = Server::bind(args.settings()?)?;

    server.registry().register("dropped_log_lines", "Log lines that found the queue full", log.dropped_lines());

    let (ready, draining) = (server.ready(), server.draining());
    let context = in_cluster::Context { engine: Arc::clone(&engine), registry: server.registry(), ready, draining };
    let started = in_cluster::start(args.in_cluster, context).await?;
    if let Some(last_good) = started.last_good_config {
        config.fall_back_on(last_good);
    }
    if let Some(sink) = started.warning_sink {
        server.send_warnings_to(sink);
    }

    let dev = args.dev.then(|| dev::Setup::start(&server)).transpose()?;
    let certificates = match (started.certificates, &dev) {
        (Some(_), Some(_)) => anyhow::bail!("--dev makes its own certificate, so it cannot take one from the cluster"),
        (Some(certificates), None) => certificates,
        (None, Some(dev)) => dev.certificates(),
        (None, None) => files::follow_directory(args.cert_dir)?,
    };
    let known_name = started.server_name.as_deref().map(server_name).transpose()?;
    let server_name = args.server_name.or(known_name);
    let credentials = Credentials {
        certificates,
        server_name,
        ca_bundles: started.ca_bundles,
        bundles_in_use: started.bundles_in_use,
        client_ca,
    };
    Ok(server.run(engine, config, credentials).await?)
}

impl Args {
    fn settings(&self) -> anyhow::Result<Settings> {
        let (timeout, limits) = (self.shutdown_timeout, &self.limits);
        let delay = self.shutdown_delay.unwrap_or(if self.dev { Duration::ZERO } else { DEFAULT_SHUTDOWN_DELAY });
        let own_tls = self.cert_dir.as_os_str() != DEFAULT_CERT_DIR
            || self.client_ca_file.is_some()
            || self.server_name.is_some();
        ensure!(
            !(self.dev && own_tls),
            "--dev makes its own certificate; leave out --cert-dir, --client-ca-file and --server-name"
        );
        ensure!(delay <= timeout, "--shutdown-delay {delay:?} is longer than --shutdown-timeout {timeout:?}");
        ensure!(!limits.read_timeout.is_zero(), "--read-timeout must be more than 0");
        let place = |address: BindAddress| match self.dev {
            true => address.on_loopback().with_context(|| format!("--dev listens on loopback only, not on {address}")),
            false => Ok(address),
        };
        Ok(Settings {
            webhook_address: place(self.webhook_bind_address)?,
            health_address: place(self.health_probe_bind_address)?,
            metrics_address: self.metrics_bind_address.0.map(place).transpose()?,
            metrics_split: MetricsSplit {
                by_namespace: self.metrics.metrics_by_namespace,
                by_dry_run: self.metrics.metrics_by_dry_run,
                max_series: self.metrics.metrics_max_series,
            },
            worker_threads: limits.worker_threads,
            limits: Limits {
                connections: limits.max_connections,
                bytes_in_flight: usize::from(limits.max_in_flight_mib) << 20,
                read_timeout: limits.read_timeout,
            },
            shutdown: Shutdown { delay, timeout },
            image: self.image.clone(),
        })
    }
}

#[derive(Clone)]
struct OptionalAddress(Option<BindAddress>);

impl FromStr for OptionalAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (text != "0").then(|| text.parse()).transpose().map(Self)
    }
}

fn server_name(text: &str) -> anyhow::Result<ServerName<'static>> {
    text.to_owned().try_into().map_err(|_| anyhow!("{text:?} is neither a DNS name nor an IP address"))
}
