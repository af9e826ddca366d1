//! Certificates change under traffic, and clients may need one of their own.

use std::fs;
use std::sync::Arc;

use anteroom::tls::issue::Authority;
use anteroom::tls::{Certificate, Material};

use crate::live::server::samples::{self, PATH, UID, assert_denied, invalid};
use crate::live::server::traffic::Traffic;
use crate::support::https::{Connection, client_config};
use crate::support::server::{NAMES, Server, a_day, poll};

fn serves(server: &Server, material: &Material) -> bool {
    server.connect().served_certificate() == Certificate::parse_first("tls.crt", &material.certificate).unwrap().der
}

#[test]
fn no_request_fails_through_good_half_written_and_garbage_certificates_and_a_drain() {
    let mut server = Server::start(&["--shutdown-delay=10m", "--shutdown-timeout=10m"]);
    let traffic = Traffic::start(&server);
    let [good, next] = [(); 2].map(|()| server.authority.issue(&NAMES, a_day()).unwrap());

    server.volume.publish(&good);
    poll("the new certificate is served", || serves(&server, &good).then_some(()));

    let garbage = Material { certificate: b"\xff\0junk".into(), key: b"junk".into(), ca: None };
    let bad_ones = [
        (Material { certificate: next.certificate[..300].into(), ..next.clone() }, "ends in the middle of a PEM block"),
        (Material { key: good.key.clone(), ..next.clone() }, "tls.key does not match"),
        (garbage, "holds no PEM certificate"),
    ];
    for (material, reason) in &bad_ones {
        server.volume.publish(material);
        assert_eq!(server.wait_for_readyz(reason).status, 200);
        traffic.wait_for_more_answers();
        assert!(serves(&server, &good));
    }
    assert_eq!(server.metric("anteroom_certificate_reload_errors_total"), Some(3.0));

    server.volume.publish(&next);
    poll("the next certificate is served", || serves(&server, &next).then_some(()));
    assert!(server.events("no longer ready").is_empty());

    server.terminate();
    assert_eq!(server.wait_for_readyz("draining").status, 503);
    traffic.finish();
    server.terminate();
    assert!(server.wait_for_exit().success());
}

#[test]
fn plain_files_are_followed_too_and_outlive_their_removal() {
    let server = Server::start(&[]);
    let next = server.authority.issue(&NAMES, a_day()).unwrap();
    let [certificate, key, ca] = ["tls.crt", "tls.key", "ca.crt"].map(|name| server.volume.path().join(name));
    for link in [&certificate, &key, &ca] {
        fs::remove_file(link).unwrap();
    }
    assert_eq!(server.wait_for_readyz("tls.crt does not exist").status, 200);
    assert_denied(&server.validate(&invalid()));

    fs::write(certificate, &next.certificate).unwrap();
    fs::write(key, &next.key).unwrap();
    poll("the new certificate is served", || serves(&server, &next).then_some(()));
}

#[test]
fn with_a_client_ca_only_its_clients_are_answered_and_the_server_is_still_ready() {
    let [first, second] = ["first", "second"].map(|name| Authority::generate(name, a_day()).unwrap());
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, first.certificate().to_pem()).unwrap();
    let server = Server::start(&["--client-ca-file", file.path().to_str().unwrap()]);
    let ask = |signer: Option<&Authority>| {
        let identity = signer.map(|signer| signer.issue_client("kube-apiserver", a_day()).unwrap());
        let config = Arc::new(client_config(&server.ca_pem(), identity.as_ref()));
        Connection::open(server.webhook, &config)?.post(PATH, &samples::review())
    };

    assert_denied(&ask(Some(&first)).unwrap().review(UID));
    assert!(ask(None).is_err());
    assert!(ask(Some(&second)).is_err());
    let warning = server.event("TLS handshake failed");
    assert_eq!(warning["error"], "peer sent no certificates");

    fs::write(&file, second.certificate().to_pem()).unwrap();
    poll("the new CA's clients are answered", || ask(Some(&second)).ok());
    assert!(ask(Some(&first)).is_err());

    let refusals = server.events("client CA refused").len();
    fs::write(&file, "junk").unwrap();
    poll("the bad file is noticed", || (server.events("client CA refused").len() > refusals).then_some(()));
    assert_denied(&ask(Some(&second)).unwrap().review(UID));
    assert!(ask(None).is_err());
    assert_eq!(server.readyz().status, 200);
}

#[test]
fn an_expired_ca_is_a_warning() {
    let past = anteroom::tls::Validity { not_after: a_day().not_before, ..a_day() };
    let server = Server::spawn(&[], |_| Authority::generate("stale", past).unwrap().issue(&NAMES, a_day()).ok());
    server.event("ready");
    assert_eq!(server.log().matches("ca.crt has expired").count(), 1);
}
