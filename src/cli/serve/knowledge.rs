//! The flags with which `serve` learns about its cluster.

use std::collections::BTreeSet;

use clap::builder::BoolishValueParser;
use kube::Client;
use prometheus_client::registry::Registry;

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

    /// More of the same. The chart names newer sources in this variable, which an older image does not read
    #[arg(long, env = "ANTEROOM_MORE_FACTS", hide = true, value_delimiter = ',')]
    more_facts: Vec<Source>,
}

impl Args {
    fn sources(&self) -> BTreeSet<Source> {
        self.facts.iter().chain(&self.more_facts).copied().collect()
    }

    /// Empty if the flags ask for nothing.
    pub fn permissions(&self) -> Vec<Permission> {
        let for_discovery = self.discover.then(discovery::permissions).into_iter().flatten();
        for_discovery.chain(self.sources().into_iter().flat_map(Source::permissions)).collect()
    }
}

pub fn start(args: &Args, client: Client, engine: SharedEngine, registry: &mut Registry) {
    let metrics = SourceMetrics::register(registry);
    if args.discover {
        follow::target(&client, &engine, &metrics);
    }
    for source in args.sources() {
        follow::facts(source, &client, &engine, &metrics);
    }
}
