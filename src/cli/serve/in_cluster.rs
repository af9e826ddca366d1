//! What `serve` does with the API server, when a flag asks for it.

use prometheus_client::registry::Registry;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::engine::SharedEngine;
use crate::tls::Offer;

#[derive(clap::Args)]
#[group(id = "in_cluster")]
pub struct Args {}

#[expect(dead_code, reason = "no flag asks for the API server yet")]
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
}

/// Spawns its work and returns at once: nothing is served before it does.
pub async fn start(_args: Args, _context: Context<'_>) -> anyhow::Result<Started> {
    Ok(Started::default())
}
