//! Two benchmarks that need the tests' API server and server harness. `docs/measurements.md` has their commands.

use std::time::{Duration, Instant};

use crate::support::apiserver::{ApiServer, Reach};
use crate::support::server::{NAMES, Server, a_day};
use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::Value;

fn print_spread(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let percentile = |share: usize| times[(times.len() - 1) * share / 100];
    println!("{what}: median {:.2?}, 99th percentile {:.2?}, of {}", percentile(50), percentile(99), times.len());
}

#[test]
#[ignore = "a benchmark"]
fn from_start_to_ready() {
    let start = |_| {
        let started = Instant::now();
        let server = Server::spawn(&[], |authority| authority.issue(&NAMES, a_day()).ok());
        server.wait_until_ready();
        let took = started.elapsed();
        assert_eq!(server.validate(&healthy(Kind::JobSet))["allowed"], true);
        took
    };
    print_spread("start to Ready", (0..50).map(start).collect());
}

async fn time_dry_runs(client: &kube::Client, label: &str) {
    const WARM_UP: usize = 50;
    for kind in [Kind::JobSet, Kind::RayCluster] {
        let mut object = healthy(kind);
        object["metadata"]["namespace"] = "default".into();
        let path = format!("/apis/{}/namespaces/default/{}?dryRun=All", kind.api_version(), kind.plural());
        let mut times = Vec::new();
        for _ in 0..WARM_UP + 1_000 {
            let request = hyper::Request::post(&path).header("Content-Type", "application/json");
            let request = request.body(object.to_string().into_bytes()).expect("a request");
            let started = Instant::now();
            let created: Value = client.request(request).await.expect("the object is admitted");
            times.push(started.elapsed());
            assert_eq!(created["kind"], kind.name());
        }
        print_spread(&format!("{kind} {label}"), times.split_off(WARM_UP));
    }
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn added_to_a_dry_run() {
    let (cluster, server) = (ApiServer::start(), Server::start(&[]));
    cluster.install_crds();
    let client = cluster.client().await;
    time_dry_runs(&client, "without webhooks").await;
    cluster.register_webhooks(server.webhook.port(), &server.ca_pem(), Reach::Service);
    time_dry_runs(&client, "through both webhooks").await;
}
