//! Rollouts whose new replicas differ from the old ones in a way that could fail calls.

use std::time::Duration;

use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use anteroom::tls::Validity;
use anteroom::tls::issue::Authority;
use serde_json::json;

use crate::cluster::*;
use crate::traffic::Traffic;

/// Shorter waits than the defaults, which is quicker and can only be harder.
const QUICK: &str = "--set minReadySeconds=3,terminationGracePeriodSeconds=25";

#[test]
#[ignore = "needs a cluster"]
fn a_rollout_to_a_certificate_that_the_bundle_does_not_verify_stalls_and_fails_no_request() {
    let _cluster = Cluster::take();
    let validity = Validity::from_now(Duration::from_hours(24));
    let [old, new] = ["old", "new"].map(|name| Authority::generate(name, validity).unwrap());
    kubectl(&format!("create namespace {NAMESPACE}"));
    write_secret("old", &old.issue(&[DNS_NAME], validity).unwrap());
    write_secret("new", &new.issue(&[DNS_NAME], validity).unwrap());
    let deploy = |verb: &str, secret: &str, trusted: &[&Authority]| {
        let bundle = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&bundle, String::from_iter(trusted.iter().map(|ca| ca.certificate().to_pem()))).unwrap();
        // A static registration has its rules from the start, and its replicas may write no webhook configuration.
        let values = format!("registration=static,tls.source=secret,tls.secret.name={secret}");
        helm(verb, &format!("{QUICK} --set {values} --set-file tls.secret.caBundle={}", bundle.path().display()));
    };
    deploy("install", "old", &[&old]);
    wait_until_judging();

    let mut traffic = Traffic::start();
    traffic.phase("rollout to an untrusted certificate", || {
        deploy("upgrade", "new", &[&old]);
        eventually("doctor quotes the new Pod", || anteroom("doctor").1.contains("is not ready: ca-bundle failed"));
        // Long enough for a Pod that did turn ready to be given requests.
        std::thread::sleep(Duration::from_secs(6));
        assert_eq!(get("deployment/anteroom")["status"]["readyReplicas"], 2);
        assert_eq!(get("deployment/anteroom")["status"]["updatedReplicas"], 1);
    });
    traffic.phase("the bundle catches up", || {
        deploy("upgrade", "new", &[&old, &new]);
        finish_rollout();
    });
    traffic.finish();
}

/// Whether the API server refuses a dry run with a name that is too long for every kind.
fn is_judged(kind: Kind) -> bool {
    let mut object = healthy(kind);
    object["metadata"] = json!({"name": "x".repeat(64), "namespace": "default"});
    let refusal = String::from_utf8(output("kubectl", "create --dry-run=server -f -", &object.to_string()).stderr);
    refusal.unwrap().contains("is invalid: metadata.name")
}

#[test]
#[ignore = "needs a cluster, and the chart and image of the previous release"]
fn an_upgrade_from_the_previous_release_and_its_rollback_fail_no_request_of_any_kind() {
    let _cluster = Cluster::take();
    let previous = format!("{} {}", setting("E2E_PREVIOUS_CHART"), image_values(&setting("E2E_PREVIOUS_IMAGE")));
    run("helm", &format!("install anteroom {previous} -n {NAMESPACE} --create-namespace {QUICK}"), "");
    wait_until_judging();

    let mut traffic = Traffic::of_every_kind();
    traffic.phase("upgrade from the previous release", || {
        helm("upgrade", QUICK);
        finish_rollout();
        wait_until_judging();
    });
    assert_eq!(Kind::ALL.into_iter().find(|&kind| !is_judged(kind)), None);
    let (status, report) = anteroom("doctor");
    assert_eq!(status, 0, "{report}");

    traffic.phase("rollback", || {
        // The replicas own the entry's rules, so Helm's server-side apply cannot remove it.
        let removal = json!({"webhooks": [{"name": "trainjob.validate.anteroom.dev", "$patch": "delete"}]});
        kubectl(&format!("patch {} -p {removal}", CONFIGURATIONS[1]));
        run("helm", &format!("rollback anteroom -n {NAMESPACE}"), "");
        finish_rollout();
    });
    traffic.finish();
}
