//! `/readyz` is never 200 before a review can be answered.
//!
//! No flag makes the listener mute, so that case is a unit test of the supervisor.

use std::time::Duration;

use anteroom::tls::issue::Authority;
use anteroom::tls::{Material, Validity};
use jiff::Timestamp;

use crate::live::server::samples::{assert_denied, invalid};
use crate::support::https;
use crate::support::server::{NAMES, Server, a_day};

const HOUR: Duration = Duration::from_hours(1);

/// Starts with `material`, sees that the server stays unready for `reason`, and that a good certificate cures it.
#[track_caller]
fn assert_unready_until_cured(flags: &[&str], reason: &str, material: impl FnOnce(&Authority) -> Option<Material>) {
    let server = Server::spawn(flags, material);
    assert_eq!(server.readyz().status, 503);
    assert!(server.wait_for_readyz(reason).body.starts_with("[-]certificate failed: "));
    // Longer than one round of retries.
    for _ in 0..25 {
        let plain = https::get(server.health, "/readyz").unwrap();
        assert!(plain.status == 503 && plain.body.contains(reason), "{plain:?}");
        std::thread::sleep(Duration::from_millis(50));
    }
    assert_eq!(https::get(server.health, "/healthz").unwrap().status, 200);
    assert_eq!(server.metric("anteroom_ready"), Some(0.0));
    assert!(!server.scrape().contains("\nanteroom_certificate_expiry"));
    assert!(server.events("ready").is_empty());

    server.volume.publish(&server.authority.issue(&NAMES, a_day()).unwrap());
    server.wait_until_ready();
    assert_denied(&server.validate(&invalid()));
}

#[test]
fn the_first_request_after_ready_succeeds_in_100_cold_starts() {
    for _ in 0..100 {
        assert_denied(&Server::start(&[]).validate(&invalid()));
    }
}

#[test]
fn verbose_lists_each_check() {
    let server = Server::start(&[]);
    let listing = "[+]certificate ok\n[+]listener ok\n[+]self-probe ok\n[+]shutdown ok\nreadyz check passed\n";
    assert_eq!(server.readyz().body, listing);
    assert_eq!(https::get(server.health, "/readyz").unwrap().body, "ok\n");
}

#[test]
fn a_missing_certificate_is_waited_for() {
    assert_unready_until_cured(&[], "tls.crt does not exist", |_| None);
}

#[test]
fn an_expired_certificate_is_not_ready() {
    let past = Validity { not_before: Timestamp::now() - 2 * HOUR, not_after: Timestamp::now() - HOUR };
    assert_unready_until_cured(&[], "the certificate expired at", |ca| ca.issue(&NAMES, past).ok());
}

#[test]
fn a_certificate_from_the_future_is_not_ready() {
    let future = Validity { not_before: Timestamp::now() + HOUR, ..a_day() };
    assert_unready_until_cured(&[], "not valid before", |ca| ca.issue(&NAMES, future).ok());
}

#[test]
fn a_mismatched_key_is_not_ready() {
    assert_unready_until_cured(&[], "tls.key does not match", |ca| {
        let [one, other] = [(); 2].map(|()| ca.issue(&NAMES, a_day()).unwrap());
        Some(Material { key: other.key, ..one })
    });
}

#[test]
fn a_leaf_that_the_ca_did_not_sign_is_not_ready() {
    assert_unready_until_cured(&[], "not signed by ca.crt", |ca| {
        let stranger = Authority::generate("another CA", a_day()).unwrap().issue(&NAMES, a_day()).unwrap();
        Some(Material { ca: Some(ca.certificate().to_pem().into()), ..stranger })
    });
}

#[test]
fn a_certificate_for_another_service_is_not_ready() {
    let reason = "not valid for anteroom.default.svc; its names are [other.default.svc]";
    let flags = ["--server-name=anteroom.default.svc"];
    assert_unready_until_cured(&flags, reason, |ca| ca.issue(&["other.default.svc"], a_day()).ok());
}

#[test]
fn a_certificate_that_expires_while_it_is_served_ends_readiness() {
    let server = Server::start(&[]);
    server.volume.publish(&server.authority.issue(&NAMES, Validity::from_now(Duration::from_secs(4))).unwrap());
    // On a very slow machine it expires before it is read, and is then refused for the same reason.
    let response = server.wait_for_readyz("the certificate expired at");
    assert_eq!(response.status, if response.body.contains("[!]pending") { 200 } else { 503 });
}

#[test]
fn readiness_does_not_depend_on_the_configuration() {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, "mode: warn").unwrap();
    let server = Server::start(&["--config", config.path().to_str().unwrap()]);
    // Nobody else is judged as the probe is, even with its uid.
    for probe in anteroom::admission::probe::reviews() {
        let response = server.connect().post(&probe.route.path(), &probe.body).unwrap();
        assert_eq!(response.review("self-probe")["allowed"], true);
    }
}
