//! What a real kube-apiserver makes of overload and of a drain.

use std::thread;

use crate::support::apiserver::{ApiServer, Outcome, Reach};
use serde_json::Value;

use crate::live::server::samples::{self, MAX_BODY, PATH, RULE};
use crate::support::https::post_head;
use crate::support::server::{NAMES, Server, a_day, poll};

fn dry_run(cluster: &ApiServer, mut object: Value) -> Outcome {
    object["metadata"]["namespace"] = "default".into();
    cluster.kubectl_with_input(&["create", "--dry-run=server", "--validate=false", "-f", "-"], object.to_string())
}

fn assert_overload_is_retried(cluster: &ApiServer, server: &Server) {
    let mut hog = server.connect();
    hog.send(post_head(PATH, MAX_BODY) + &" ".repeat(MAX_BODY - 1)).unwrap();
    poll("the budget is taken", || server.metric("anteroom_bytes_in_flight").filter(|&held| held >= MAX_BODY as f64));
    let large = serde_json::from_slice::<Value>(&samples::review_of_size(1 << 20)).unwrap()["request"]["object"].take();

    thread::scope(|scope| {
        let request = scope.spawn(|| dry_run(cluster, large));
        let refusals = || server.metric(r#"anteroom_refused_requests_total{reason="overloaded"}"#);
        poll("the review is refused", || refusals().filter(|&count| count > 0.0));
        drop(hog);
        let denial = request.join().unwrap().failure();
        assert!(denial.contains(samples::FIELD) && denial.contains(RULE), "{denial}");
    });
}

#[test]
fn overload_a_new_certificate_and_a_drain_fail_no_request_in_either_protocol() {
    let cluster = ApiServer::start();
    cluster.install_crds();
    for reach in [Reach::Service, Reach::Url] {
        let server = Server::start(&["--max-in-flight-mib=12", "--read-timeout=60s", "--shutdown-delay=100s"]);
        cluster.register_webhooks(server.webhook.port(), &server.ca_pem(), reach);
        assert_overload_is_retried(&cluster, &server);

        server.volume.publish(&server.authority.issue(&NAMES, a_day()).unwrap());
        poll("the new certificate is active", || {
            dry_run(&cluster, samples::valid()).success();
            (server.events("certificate loaded").len() == 2).then_some(())
        });

        server.terminate();
        // The API server has a pool for each webhook, and gives a connection up once it has been told to.
        poll("the API server has left", || {
            dry_run(&cluster, samples::valid()).success();
            server.metric("anteroom_connections").filter(|&open| open == 0.0)
        });
        dry_run(&cluster, samples::valid()).success();
    }
}
