//! Flags, and `--dev`.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use crate::support::https::{self, Connection, client_config};
use crate::support::server::{Server, binary, poll};

#[track_caller]
fn assert_cannot_start(flags: &[&str], cause: &str) {
    let mut command = Command::new(binary());
    for port in ["WEBHOOK", "HEALTH_PROBE", "METRICS"] {
        command.env(format!("ANTEROOM_{port}_BIND_ADDRESS"), "127.0.0.1:0");
    }
    let output = command.arg("serve").args(flags).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{message}");
    assert!(message.starts_with("error: ") && message.contains(cause) && message.lines().count() == 1, "{message}");
}

#[test]
fn a_taken_port_is_one_line() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    for (flag, purpose) in [("webhook", "the webhook"), ("health-probe", "health probes"), ("metrics", "metrics")] {
        let cause = format!("cannot listen on {address} for {purpose}: Address already in use");
        assert_cannot_start(&[&format!("--{flag}-bind-address={address}")], &cause);
    }
}

#[test]
fn a_bad_flag_names_the_cause() {
    assert_cannot_start(&["--webhook-bind-address=9443"], "expected HOST:PORT");
    assert_cannot_start(&["--metrics-bind-address=:99999"], "not a port");
    assert_cannot_start(&["--shutdown-delay=15"], "expected a duration such as");
    assert_cannot_start(&["--shutdown-delay=3m"], "longer than --shutdown-timeout");
    assert_cannot_start(&["--server-name=a b"], "neither a DNS name nor an IP address");
    assert_cannot_start(&["--client-ca-file=/no/such/file"], "--client-ca-file: /no/such/file does not exist");
    assert_cannot_start(&["--client-ca-file=/dev/null"], "holds no PEM certificate");
    assert_cannot_start(&["--dev", "--webhook-bind-address=0.0.0.0:0"], "loopback only");
    assert_cannot_start(&["--config=/no/such/file"], "cannot read the configuration /no/such/file");
    assert_cannot_start(&["--config=manifests/chart/Chart.yaml"], r#"Chart.yaml: line 1: "apiVersion" is no key"#);
    assert_cannot_start(&["--dev", "--cert-dir=/certs"], "--dev makes its own certificate");
}

#[test]
fn the_dev_variable_takes_the_usual_words_for_yes_and_no() {
    for (value, cause) in [("1", "--dev makes its own"), ("false", "longer than"), ("0", "longer than")] {
        let flags = ["serve", "--cert-dir=/certs", "--shutdown-delay=3m"];
        let output = Command::new(binary()).args(flags).env("ANTEROOM_DEV", value).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{value}: {output:?}");
    }
}

#[test]
fn an_address_without_a_host_serves_and_is_probed_on_loopback() {
    let server = Server::spawn(&["--webhook-bind-address=:0"], |ca| {
        ca.issue(&crate::support::server::NAMES, crate::support::server::a_day()).ok()
    });
    server.wait_until_ready();
    assert!(server.webhook.ip().is_unspecified());
    Connection::open(([127, 0, 0, 1], server.webhook.port()).into(), &server.client).unwrap();
    assert!(!server.scrape().contains("anteroom_reviews_total{"), "the probe was taken for a client");
}

#[test]
fn dev_prints_a_request_that_works_and_cleans_up() {
    let mut server = Server::spawn(&["--dev", "--webhook-bind-address=:0", "--metrics-bind-address=0"], |_| None);
    assert!(server.webhook.ip().is_loopback());
    let printed = poll("the request is printed", || Some(server.stdout()).filter(|text| text.ends_with("\n\n")));
    assert_eq!(https::get(server.health, "/metrics").unwrap().status, 404);
    let between = |start: &str, end| printed.split_once(start).unwrap().1.split_once(end).unwrap().0;
    let (ca, review) = (between("--cacert '", '\''), between("-d '@", '\''));
    let path = between(&format!("https://{}", server.webhook), '\n');

    let config = Arc::new(client_config(&fs::read(ca).unwrap(), None));
    let response = Connection::open(server.webhook, &config).unwrap().post(path, &fs::read(review).unwrap()).unwrap();
    let cause = &response.review("try-it")["status"]["details"]["causes"][0];
    assert_eq!(cause["field"], "spec.workerGroupSpecs[0].minReplicas");
    assert!(cause["message"].as_str().unwrap().ends_with("[ray/min-above-max]"));

    server.terminate();
    assert!(server.wait_for_exit().success());
    assert!(!Path::new(ca).exists());
}
