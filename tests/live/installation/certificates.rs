//! No certificate is served before the API server can verify it.

use std::time::Duration;

use anteroom::cluster::client::api_server_time;
use anteroom::tls::issue::Authority;
use anteroom::tls::{Certificate, Material, Validity};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::json;

use crate::live::installation::fixtures::*;
use crate::support::apiserver::{ApiServer, Reach, SERVICE_HOST, eventually};
use crate::support::server::{NAMES, Server, a_day, poll};

fn pem(authority: &Authority) -> Vec<u8> {
    authority.certificate().to_pem().into_bytes()
}

fn publish(cluster: &ApiServer, server: &Server, material: &Material) {
    let Material { certificate, key, ca } = material;
    write_secret(cluster, "serving", &[("tls.crt", certificate), ("tls.key", key), ("ca.crt", ca.as_ref().unwrap())]);
    server.volume.publish(material);
}

/// Says that cainjector writes the `caBundle`, from the Secret `ca`.
fn inject_from_cert_manager(cluster: &ApiServer) {
    cluster.apply(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: certificates.cert-manager.io},
          spec: {group: cert-manager.io, scope: Namespaced, names: {kind: Certificate, plural: certificates}, versions: [
            {name: v1, served: true, storage: true,
             schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}",
    );
    eventually("Certificates are served", || cluster.kubectl(&["get", "certificates"]).succeeded);
    cluster
        .apply("{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: root}, spec: {secretName: ca}}");
    let annotation = "cert-manager.io/inject-ca-from=default/root";
    cluster.kubectl(&["annotate", "validatingwebhookconfiguration/anteroom", annotation]).success();
}

#[test]
fn a_leaf_from_a_new_ca_waits_for_the_ca_bundle_and_doctor_and_wait_say_so() {
    let cluster = ApiServer::start();
    cluster.install_crds();
    install_deployment(&cluster);
    let server = serve(&cluster, &["--arm"]);
    // Each registration makes the API server connect anew, and fails the test if it cannot.
    let register =
        |bundle: &[Vec<u8>]| cluster.register_webhooks(server.webhook.port(), &bundle.concat(), Reach::Service);
    let [other, new] = [(); 2].map(|()| Authority::generate("test CA", a_day()).unwrap());
    register(&[server.ca_pem(), pem(&other)]);
    publish(&cluster, &server, &server.authority.issue(&NAMES, a_day()).unwrap());
    poll("the renewed leaf is active", || (server.events("certificate loaded").len() == 2).then_some(()));
    inject_from_cert_manager(&cluster);
    assert!(doctor(&cluster, "certificate").contains("there is no Secret ca"));
    write_secret(&cluster, "ca", &[("ca.crt", &server.ca_pem())]);
    assert!(doctor(&cluster, "certificate").starts_with("passed"));

    // The CA gets a new key while cainjector is down. The bundle has two CAs of its name, but not this one.
    write_secret(&cluster, "ca", &[("ca.crt", &pem(&new))]);
    let said = doctor(&cluster, "certificate");
    assert!(said.contains("does not hold the CA in the Secret ca") && said.contains("cainjector"), "{said}");

    publish(&cluster, &server, &new.issue(&NAMES, a_day()).unwrap());
    let untrusted = "does not hold the CA that signed the certificate";
    assert_eq!(server.wait_for_readyz(untrusted).status, 200);
    register(&[pem(&other), server.ca_pem()]);
    assert_requests_get_through(&cluster);
    assert_eq!(server.events("certificate loaded").len(), 2);
    let said = doctor(&cluster, "certificate");
    assert!(said.starts_with("FAILED") && said.contains(untrusted) && said.contains("keeps its previous"), "{said}");
    let (status, said) = anteroom(&cluster, &["wait", "--timeout=10s"]);
    assert!(status == 1 && said.contains("stuck at the certificate") && said.contains(untrusted), "{said}");

    register(&[server.ca_pem(), pem(&new)]);
    poll("the new leaf is active", || (server.events("certificate loaded").len() == 3).then_some(()));
    register(&[pem(&new)]);
    assert_requests_get_through(&cluster);
    assert!(doctor(&cluster, "certificate").starts_with("passed"));
}

#[test]
fn a_new_replica_is_not_ready_while_the_ca_bundle_refuses_its_certificate() {
    let cluster = ApiServer::start();
    cluster.install_crds();
    // A first install has no bundle to satisfy.
    let old = serve(&cluster, &["--check-ca-bundle"]);
    let register = |bundle: &[Vec<u8>]| cluster.register_webhooks(old.webhook.port(), &bundle.concat(), Reach::Service);
    let hour = Duration::from_hours(1);
    let early = Authority::generate("early", Validity::starting(Timestamp::now() + hour, hour)).unwrap();
    register(&[old.ca_pem(), pem(&early)]);

    let kubeconfig = cluster.kubeconfig();
    let flags = ["--check-ca-bundle", "--kubeconfig", kubeconfig.to_str().unwrap()];
    let unknown = Server::spawn(&flags, |authority| authority.issue(&NAMES, a_day()).ok());
    let too_early = Server::spawn(&flags, |_| early.issue(&NAMES, a_day()).ok());
    for (server, reason) in [(&unknown, "does not hold the CA"), (&too_early, "is valid only from")] {
        server.wait_for_readyz("[+]self-probe ok");
        assert_eq!(server.wait_for_readyz(reason).status, 503);
        assert!(server.events("ready").is_empty());
    }

    register(&[old.ca_pem(), unknown.ca_pem()]);
    unknown.wait_until_ready();

    // Once a third replica has seen the CA go, the second has too, and stays ready.
    register(&[old.ca_pem()]);
    too_early.volume.publish(&unknown.authority.issue(&NAMES, a_day()).unwrap());
    poll("the third has the same CA", || (too_early.events("certificate loaded").len() == 2).then_some(()));
    too_early.wait_for_readyz("does not hold the CA");
    assert_eq!(unknown.readyz().status, 200);
}

#[test]
fn doctor_explains_each_x509_error_of_the_api_server() {
    let cluster = ApiServer::start();
    let hour = Duration::from_hours(1);
    let (current, future) = (a_day(), Validity::starting(Timestamp::now() + hour, hour));
    for (ca_validity, name, is_trusted, fix) in [
        (current, "127.0.0.1", false, "put its CA in every caBundle"),
        (future, "127.0.0.1", true, "compare the clocks"),
        (current, "10.0.0.1", true, "a certificate for another name"),
    ] {
        let authority = Authority::generate("ca", ca_validity).unwrap();
        let server = Server::spawn(&[], |_| authority.issue(&[name], a_day()).ok());
        server.wait_until_ready();
        let bundle = STANDARD.encode(if is_trusted { pem(&authority) } else { server.ca_pem() });
        for kind in ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"] {
            let canary = json!({"name": "canary.test.anteroom.dev", "admissionReviewVersions": ["v1"], "sideEffects": "None",
                "clientConfig": {"url": format!("https://{}/", server.webhook), "caBundle": bundle},
                "objectSelector": {"matchLabels": {"anteroom.dev/canary": "anteroom"}},
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}]});
            let configuration = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind,
                "metadata": {"name": "anteroom"}, "webhooks": [canary]});
            cluster.apply(&configuration.to_string());
        }
        let said = poll("the API server calls this server", || {
            Some(doctor(&cluster, "canary")).filter(|said| said.contains(&server.webhook.to_string()))
        });
        assert!(said.contains("x509") && said.contains(fix) && !said.contains("firewall"), "{said}");
    }
}

#[test]
fn a_next_ca_that_is_not_valid_yet_signs_nothing_until_it_is() {
    let cluster = ApiServer::start();
    cluster.install_crds();
    write_secret(&cluster, "anteroom-tls", &[]);
    let server = serve(&cluster, &["--self-managed-tls", "--ca-overlap=1s"]);
    let entry = |key| secret_entry(&cluster, "anteroom-tls", key);
    cluster.register_webhooks(server.webhook.port(), &entry("ca.crt"), Reach::Service);

    let not_before = Timestamp::now() + Duration::from_secs(15);
    let validity = Validity { not_before, not_after: not_before + Duration::from_hours(87_600) };
    let next = Authority::generate("from a fast clock", validity).unwrap();
    write_secret(&cluster, "anteroom-tls", &[("next.crt", &pem(&next)), ("next.key", next.key_pem().as_bytes())]);
    eventually("the next CA signs", || {
        assert_requests_get_through(&cluster);
        entry("signer.crt") == pem(&next)
    });
    assert!(Timestamp::now() >= next.certificate().validity.not_before);

    let leaf = Certificate::parse_first("tls.crt", &entry("tls.crt")).unwrap();
    assert!(leaf.is_signed_by(next.certificate()) && leaf.names == [SERVICE_HOST]);
    poll("its leaf is active", || server.log().contains(&leaf.serial).then_some(()));
    // Makes the API server connect anew. The replica owns part of the old entries, so they cannot be applied away.
    cluster.kubectl(&["delete", "mutatingwebhookconfiguration,validatingwebhookconfiguration", "anteroom"]).success();
    cluster.register_webhooks(server.webhook.port(), &entry("ca.crt"), Reach::Service);
    assert_requests_get_through(&cluster);

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let before = Timestamp::now().as_second();
    let theirs = runtime.block_on(async { api_server_time(&cluster.client().await).await }).unwrap().unwrap();
    assert!((before..=Timestamp::now().as_second()).contains(&theirs.as_second()), "the rotation reads this clock");
}

#[test]
fn a_future_ca_crt_is_a_warning() {
    let future = Validity { not_before: a_day().not_after - Duration::from_hours(1), ..a_day() };
    let server = Server::spawn(&[], |_| Authority::generate("early", future).unwrap().issue(&NAMES, a_day()).ok());
    server.event("ready");
    assert_eq!(server.log().matches("ca.crt is not valid yet").count(), 1);
}
