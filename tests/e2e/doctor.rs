//! `doctor` and `wait` on an installation with its own Secret, where no replica mends what the test breaks.

use std::time::Duration;

use anteroom::tls::Validity;
use anteroom::tls::issue::Authority;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::cluster::*;

const DAY: Duration = Duration::from_hours(24);

/// Waits until doctor fails and blames `step` for `cause`, then checks that it offers `fix`.
fn assert_blames(step: &str, cause: &str, fix: &str) {
    let mut last = (0, String::new());
    eventually(&format!("doctor blames {step} for {cause:?}"), || {
        let answer = anteroom("doctor");
        if answer != last {
            println!("{}", answer.1);
        }
        last = answer;
        let conclusion = last.1.lines().last().unwrap();
        conclusion.starts_with(&format!("Start with the {step} step")) && conclusion.contains(cause)
    });
    let (status, report) = last;
    assert_eq!(status, 1);
    assert!(report.lines().any(|line| line.trim_start().starts_with("fix:") && line.contains(fix)), "{report}");
}

fn assert_healthy() {
    eventually("every step passes", || anteroom("doctor").0 == 0);
}

/// Sets one field for the time of `check`.
fn staged(object: &str, path: &str, value: Value, check: impl FnOnce()) {
    let original = get(object).pointer(path).unwrap().clone();
    patch(object, json!({"op": "replace", "path": path, "value": value}));
    check();
    patch(object, json!({"op": "replace", "path": path, "value": original}));
    assert_healthy();
}

#[test]
#[ignore = "needs a cluster"]
fn doctor_names_the_cause_of_each_fault() {
    let _cluster = Cluster::take();
    assert_blames("Deployment", "there is no Deployment anteroom", "install anteroom");

    let [authority, stranger] =
        ["ours", "theirs"].map(|name| Authority::generate(name, Validity::from_now(DAY)).unwrap());
    let bundle = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&bundle, authority.certificate().to_pem()).unwrap();
    kubectl(&format!("create namespace {NAMESPACE}"));
    write_secret("own", &authority.issue(&[DNS_NAME], Validity::from_now(DAY)).unwrap());
    let own_secret = format!(
        "--set tls.source=secret,tls.secret.name=own --set-file tls.secret.caBundle={}",
        bundle.path().display()
    );
    helm("install", &format!("--set minReadySeconds=1 {own_secret}"));
    wait_until_judging();
    assert_healthy();

    let wrong_bundle = json!(STANDARD.encode(stranger.certificate().to_pem()));
    staged(CONFIGURATIONS[1], "/webhooks/1/clientConfig/caBundle", wrong_bundle, || {
        assert_blames(
            "certificate",
            "the caBundle of raycluster.validate.anteroom.dev does not hold the CA",
            "tls.secret.caBundle",
        );
        let (status, said) = anteroom("wait --timeout 5s");
        assert_eq!(status, 1, "{said}");
    });
    staged("service/anteroom", "/spec/selector", json!({"app": "other"}), || {
        assert_blames("endpoints", "no endpoints", "selector");
    });
    staged("service/anteroom", "/spec/ports/0/port", json!(8443), || {
        assert_blames("Service", "calls port 443, but the Service has only 8443", "a port 443");
    });
    staged("service/anteroom", "/spec/ports/0/targetPort", json!(9444), || {
        assert_blames("Service", "targetPort 9444, but the server listens on 9443", "targetPort to 9443");
    });
    staged("clusterrole/anteroom", "/rules/0/verbs", json!(["list", "patch"]), || {
        assert_blames("RBAC", "may not watch mutatingwebhookconfigurations", "verbs: [watch]");
    });

    write_secret("own", &authority.issue(&["anteroom.elsewhere.svc"], Validity::from_now(DAY)).unwrap());
    assert_blames("certificate", "not valid for anteroom.anteroom-system.svc", "Secret own");

    // With replicas that never had a good certificate, so that the steps before it fail as well.
    let past = Validity { not_before: Timestamp::now() - DAY * 2, not_after: Timestamp::now() - DAY };
    write_secret("own", &authority.issue(&[DNS_NAME], past).unwrap());
    kubectl("delete pods --all --force --grace-period=0");
    eventually("wait says why it is stuck", || {
        let (status, said) = anteroom("wait --timeout 3s");
        status == 1 && said.lines().any(|line| line.contains("stuck at the Deployment") && line.contains("expired"))
    });
    assert_blames("certificate", "the certificate expired", "Secret own");
}
