//! The flags with which `serve` learns about its cluster.

use kube::Client;
use prometheus_client::registry::Registry;

use crate::cluster::rbac::Permission;
use crate::engine::SharedEngine;

#[derive(clap::Args)]
#[group(id = "knowledge")]
pub struct Args {}

impl Args {
    /// Empty if the flags ask for nothing.
    pub fn permissions(&self) -> Vec<Permission> {
        Vec::new()
    }
}

pub fn start(_args: &Args, _client: Client, _engine: SharedEngine, _registry: &mut Registry) {}
