//! Replicas at rest, cut off, short of a permission, and left to their timers.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::cluster::*;
use crate::traffic::Traffic;

const VALIDATING: &str = CONFIGURATIONS[1];

/// The writes, dry runs and refusals included, that the API server has seen to all that anteroom may write.
fn writes() -> f64 {
    let resources = [
        "secrets",
        "configmaps",
        "mutatingwebhookconfigurations",
        "validatingwebhookconfigurations",
        "selfsubjectaccessreviews",
    ];
    total(&kubectl("get --raw /metrics"), |line| {
        line.starts_with("apiserver_request_total")
            && resources.iter().any(|resource| line.contains(&format!("resource=\"{resource}\"")))
            && ["POST", "PUT", "PATCH", "APPLY", "DELETE"].iter().any(|verb| line.contains(&format!("verb=\"{verb}\"")))
    })
}

/// Changes if a replica is replaced or restarted, or is unready for a moment.
fn readiness_history() -> Vec<Value> {
    pods()
        .iter()
        .map(|pod| {
            json!([name(pod), pod["status"]["conditions"], pod["status"]["containerStatuses"][0]["restartCount"]])
        })
        .collect()
}

#[test]
#[ignore = "needs a cluster, and commands that cut its Pods off from the API server"]
fn replicas_write_nothing_at_rest_and_ride_out_an_outage() {
    let _cluster = Cluster::take();
    let (cut, mend) = (setting("E2E_CUT_API"), setting("E2E_MEND_API"));
    let at_first = writes();
    helm("install", "--set minReadySeconds=1");
    wait_until_judging();

    // The slower replica may still be sending its last canaries.
    sleep(Duration::from_secs(3));
    let before = writes();
    assert!(before > at_first, "the count misses the writes of the install");
    // Longer than the replicas' watches last.
    sleep(Duration::from_secs(20));
    assert_eq!(writes(), before);

    let (history, leaf) = (readiness_history(), secret_entry("anteroom-tls", "tls.crt"));
    let rayjobs = entries(VALIDATING).iter().position(|entry| entry["name"] == "rayjob.validate.anteroom.dev").unwrap();
    let is_armed = || entries(VALIDATING)[rayjobs]["rules"].is_array();
    let is_renewed = || secret_entry("anteroom-tls", "tls.crt") != leaf;
    let mut traffic = Traffic::start();
    traffic.phase("API server unreachable for a minute", || {
        run("sh", "", &cut);
        patch(VALIDATING, json!({"op": "remove", "path": format!("/webhooks/{rayjobs}/rules")}));
        kubectl("annotate secret/anteroom-tls anteroom.dev/rotate=leaf");
        sleep(Duration::from_mins(1));
        let got_through = is_armed() || is_renewed();
        run("sh", "", &mend);
        assert!(!got_through, "the replicas were not cut off");
    });
    traffic.phase("catching up", || {
        let took = eventually("they catch up", || is_armed() && is_renewed() && all_serve("anteroom-tls"));
        println!("caught up in {took:.1?}");
    });
    traffic.phase("the Secret is emptied", || {
        let before = get("secret/anteroom-tls")["data"].clone();
        patch("secret/anteroom-tls", json!({"op": "remove", "path": "/data"}));
        eventually("it is restored", || get("secret/anteroom-tls")["data"] == before);
    });
    traffic.finish();
    assert_eq!(readiness_history(), history);

    // The way out of an emergency holds.
    kubectl(&format!("delete {}", CONFIGURATIONS.join(" ")));
    sleep(Duration::from_secs(2));
    assert_eq!(kubectl(&format!("get {} --ignore-not-found -o name", CONFIGURATIONS.join(" "))), "");
}

#[test]
#[ignore = "needs a cluster"]
fn a_missing_watch_is_named_with_the_rule_to_add() {
    let _cluster = Cluster::take();
    helm("install", "--set minReadySeconds=1 --set replicas=1");
    wait_until_judging();
    let rules = get("role/anteroom")["rules"].as_array().unwrap().clone();
    let rule = rules.iter().position(|rule| rule["resources"] == json!(["secrets"])).unwrap();
    patch(
        "role/anteroom",
        json!({"op": "replace", "path": format!("/rules/{rule}/verbs"), "value": ["get", "list", "update"]}),
    );

    let complains = |pod: &str| {
        let log = String::from_utf8(output("kubectl", &format!("-n {NAMESPACE} logs {pod}"), "").stdout).unwrap();
        log.lines().any(|line| {
            line.contains("RBAC does not allow: watch secrets/anteroom-tls in anteroom-system")
                && line.contains("resources: [secrets], resourceNames: [anteroom-tls], verbs: [watch]")
        })
    };
    let running = name(&pods()[0]).to_owned();
    println!("a running replica named it after {:.1?}", eventually("it complains", || complains(&running)));

    kubectl("scale deployment/anteroom --replicas=2");
    let took =
        eventually("a new one complains", || pods().iter().map(name).any(|pod| pod != running && complains(pod)));
    println!("a new replica named it {took:.1?} after it was asked for");
}

#[test]
#[ignore = "needs a cluster"]
fn short_lived_certificates_are_replaced_unasked() {
    let _cluster = Cluster::take();
    helm(
        "install",
        "--set minReadySeconds=1 --set tls.selfManaged.leafLifetime=20s,tls.selfManaged.caLifetime=60s,tls.selfManaged.caOverlap=3s",
    );
    wait_until_judging();
    let first_ca = secret_entry("anteroom-tls", "signer.crt");
    let mut traffic = Traffic::start();
    traffic.phase("renewals and a rollover on their timers", || {
        eventually("the first CA is trusted no more", || {
            bundles().iter().all(|bundle| !bundle.windows(first_ca.len()).any(|part| part == first_ca))
        });
    });
    traffic.finish();
}
