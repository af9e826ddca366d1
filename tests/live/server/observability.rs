//! Logs and metrics.

use std::fs;

use anteroom::admission::Phase;
use anteroom::tls::Certificate;
use serde_json::{Value, json};

use crate::live::server::samples::{self, PATH, RULE, UID, assert_denied, invalid, valid};
use crate::support::server::{Server, poll};

#[test]
fn a_denial_is_one_line_and_an_admission_is_none() {
    let server = Server::start(&[]);
    let before = poll("readiness is logged", || Some(server.log()).filter(|log| log.contains(r#""ready""#)));
    server.validate(&valid());
    server.validate(&invalid());
    server.event("denied");

    let mut line: Value = serde_json::from_str(&server.log()[before.len()..]).unwrap();
    line.as_object_mut().unwrap().remove("timestamp").unwrap();
    let expected = json!({
        "level": "INFO", "message": "denied", "uid": "test", "kind": "JobSet", "namespace": "ml", "name": "train",
        "operation": "CREATE", "dry_run": false, "rules": RULE, "user": "", "fields": samples::FIELD,
    });
    assert_eq!(line, expected);
    assert_eq!(server.events("denied").len(), 1, "the self-probe's denials are not logged");
}

#[test]
fn even_at_debug_level_a_request_can_neither_leak_a_value_nor_forge_a_line() {
    let server = Server::start(&["--log-level=debug"]);
    let mut object = invalid();
    object["metadata"]["name"] = "x\nforged".into();
    let container = object.pointer_mut("/spec/replicatedJobs/0/template/spec/template/spec/containers/0").unwrap();
    container["env"] = json!([{"name": "TOKEN", "value": "hunter2"}]);
    assert_eq!(server.validate(&object)["allowed"], false);
    assert_eq!(server.connect().post(PATH, br#"{"request": "hunter2"}"#).unwrap().status, 400);

    assert_eq!(server.event("denied")["name"], "x\nforged");
    assert_eq!(server.event("request refused")["reason"], "bad_review");
    assert!(!server.log().contains("hunter2") && !server.log().contains("\nforged"));
}

#[test]
fn a_name_of_any_length_makes_a_short_line() {
    let server = Server::start(&[]);
    let mut object = invalid();
    object["metadata"]["name"] = "é".repeat(1 << 20).into();
    assert_eq!(server.validate(&object)["allowed"], false);
    assert_eq!(server.event("denied")["name"], "é".repeat(126));
}

#[test]
fn a_log_that_nobody_reads_loses_lines_and_no_review() {
    let mut server = Server::start_with_a_stuck_log(&["--log-level=debug", "--shutdown-delay=0"]);
    let mut connection = server.connect();
    poll("lines are dropped", || {
        let nowhere = "/long".repeat(1000);
        (0..100).for_each(|_| assert_eq!(connection.post(&nowhere, b"").unwrap().status, 404));
        server.metric("anteroom_dropped_log_lines_total").filter(|&dropped| dropped > 0.0)
    });
    assert_denied(&connection.post(PATH, &samples::review()).unwrap().review(UID));
    assert_eq!(server.readyz().status, 200);

    drop(connection);
    server.terminate();
    assert!(server.wait_for_exit().success());
}

#[test]
fn metrics_count_what_clients_did_and_nothing_that_the_probe_did() {
    let server = Server::start(&[]);
    let mut connection = server.connect();
    connection.review(Phase::Mutate, &valid(), None);
    connection.review(Phase::Validate, &valid(), Some(&valid()));
    for _ in 0..2 {
        assert_denied(&connection.post(PATH, &samples::review()).unwrap().review(UID));
    }

    let expiry = Certificate::from_der("tls.crt", connection.served_certificate()).unwrap().validity.not_after;
    let expected = [
        (r#"reviews_total{phase="mutate",kind="JobSet",operation="CREATE",verdict="patched"}"#, 1),
        (r#"reviews_total{phase="validate",kind="JobSet",operation="UPDATE",verdict="allowed"}"#, 1),
        (r#"reviews_total{phase="validate",kind="JobSet",operation="CREATE",verdict="denied"}"#, 2),
        (r#"review_duration_seconds_count{phase="validate",kind="JobSet"}"#, 3),
        (r#"findings_total{rule="jobset/subdomain",severity="deny"}"#, 2),
        ("ready", 1),
        ("connections", 1),
        ("certificate_expiry_timestamp_seconds", expiry.as_second()),
        ("certificate_reloads_total", 1),
        ("certificate_reload_errors_total", 0),
    ];
    let scrape = server.scrape();
    for (series, value) in expected {
        assert!(scrape.contains(&format!("\nanteroom_{series} {value}\n")), "{series} is not {value} in\n{scrape}");
    }
    assert_eq!(scrape.matches("anteroom_reviews_total{").count(), 3);
}

#[test]
fn every_metric_is_documented() {
    let manual = include_str!("../../../docs/metrics.md");
    for line in Server::start(&[]).scrape().lines().filter_map(|line| line.strip_prefix("# TYPE ")) {
        let name = line.split(' ').next().unwrap();
        assert!(manual.contains(&format!("`{name}")), "docs/metrics.md lacks {name}");
    }
}

#[test]
fn a_bad_configuration_is_counted_and_the_last_good_one_stays() {
    let config = tempfile::NamedTempFile::new().unwrap();
    fs::write(&config, "mode: enforce").unwrap();
    let server = Server::start(&["--config", config.path().to_str().unwrap()]);
    fs::write(&config, "mode: warn").unwrap();
    poll("denials become warnings", || (server.validate(&invalid())["allowed"] == true).then_some(()));
    fs::write(&config, "mood: warn").unwrap();
    poll("the error is counted", || server.metric("anteroom_config_reload_errors_total").filter(|&count| count > 0.0));
    assert_eq!(server.validate(&invalid())["allowed"], true);
}
