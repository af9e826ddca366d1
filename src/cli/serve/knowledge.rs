//! The flags with which `serve` learns about its cluster.

use std::collections::BTreeSet;

use clap::builder::BoolishValueParser;
use kube::Client;
use prometheus_client::registry::Registry;
use tokio::sync::watch;

use crate::cluster::knowledge::{Source, SourceMetrics, discovery, follow};
use crate::cluster::rbac::Permission;
use crate::engine::SharedEngine;

#[derive(clap::Args)]
#[group(id = "knowledge")]
pub struct Args {
    /// Follow the versions of Kubernetes and the operators, and the operators' feature gates; explicit flags win
    #[arg(long, env = "ANTEROOM_DISCOVER", value_parser = BoolishValueParser::new())]
    discover: bool,

    /// Watch these resources, for the rules that need them
    #[arg(long, env = "ANTEROOM_FACTS", value_name = "SOURCE,...", value_delimiter = ',')]
    facts: Vec<Source>,
}

impl Args {
    fn sources(&self) -> BTreeSet<Source> {
        self.facts.iter().copied().collect()
    }

    /// Returns the permissions that these flags need, which are none if no flag is set.
    pub fn permissions(&self) -> Vec<Permission> {
        let for_discovery = self.discover.then(discovery::permissions).into_iter().flatten();
        for_discovery.chain(self.sources().into_iter().flat_map(Source::permissions)).collect()
    }
}

/// Returns the operators that discovery finds, as JSON.
pub fn start(
    args: &Args,
    client: &Client,
    engine: &SharedEngine,
    registry: &mut Registry,
) -> watch::Receiver<Option<String>> {
    let (report, operators) = watch::channel(None);
    let metrics = SourceMetrics::register(registry);
    if args.discover {
        follow::target(client, engine, &metrics, report);
    }
    for source in args.sources() {
        follow::facts(source, client, engine, &metrics);
    }
    operators
}
