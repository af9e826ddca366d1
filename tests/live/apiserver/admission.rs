//! What a user of kubectl sees. Each scenario runs over both versions of HTTP.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;

use serde_json::json;

use crate::support::apiserver::{ApiServer, Outcome, Reach};
use crate::support::check::{KINDS, edited, example};

#[test]
fn over_http2_by_url() {
    scenarios(Reach::Url, true);
}

#[test]
fn over_http1_behind_a_service() {
    scenarios(Reach::Service, false);
}

fn scenarios(reach: Reach, is_http2: bool) {
    let (cluster, anteroom) = crate::live::apiserver::start();
    let invalid = [edited("raycluster", "minReplicas: 1", "minReplicas: 8"), edited("jobset", "[workers]", "[nobody]")];
    for manifest in
        invalid.map(|text| text.replacen("name: train", "name: stored\n  finalizers: [example.com/hold]", 1))
    {
        cluster.kubectl_with_input(&["create", "-f", "-"], manifest).success();
    }
    let (port, offers_http2) = relay(anteroom.webhook);
    cluster.register_webhooks(port, &anteroom.ca_pem(), reach);
    assert_eq!(offers_http2.recv(), Ok(is_http2));

    a_valid_object_comes_back_defaulted(&cluster);
    three_faults_are_all_shown(&cluster);
    a_repair_is_shown_as_a_warning(&cluster);
    generate_name_works(&cluster);
    an_unknown_field_is_no_finding(&cluster);
    a_manifest_can_be_applied_again(&cluster);
    for kind in ["raycluster", "jobset"] {
        a_stored_invalid_object_can_be_suspended_and_deleted(&cluster, kind);
    }
}

/// Passes connections on to `target`, and tells for each whether its TLS greeting offered HTTP/2.
fn relay(target: SocketAddr) -> (u16, mpsc::Receiver<bool>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, (sender, receiver)) = (listener.local_addr().unwrap().port(), mpsc::channel());
    thread::spawn(move || -> io::Result<()> {
        for client in listener.incoming() {
            let (mut client, mut server) = (client?, TcpStream::connect(target)?);
            let mut header = [0; 5];
            client.read_exact(&mut header)?;
            let mut hello = vec![0; u16::from_be_bytes([header[3], header[4]]).into()];
            client.read_exact(&mut hello)?;
            let _ = sender.send(hello.windows(12).any(|protocols| protocols == b"\x02h2\x08http/1.1"));
            server.write_all(&[&header, &hello[..]].concat())?;
            for (mut from, mut to) in [(client.try_clone()?, server.try_clone()?), (server, client)] {
                thread::spawn(move || io::copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Write)));
            }
        }
        Ok(())
    });
    (port, receiver)
}

fn dry_run(cluster: &ApiServer, verb: &str, manifest: &str) -> Outcome {
    cluster.kubectl_with_input(&[verb, "--dry-run=server", "-o", "json", "-f", "-"], manifest)
}

fn a_valid_object_comes_back_defaulted(cluster: &ApiServer) {
    let [jobset, ray_cluster, ray_job, ray_service] = KINDS.map(|kind| {
        let outcome = dry_run(cluster, "apply", &example(&format!("good/{kind}")));
        assert_eq!(outcome.stderr, "");
        outcome.json()["spec"].take()
    });
    assert_eq!(jobset["network"], json!({"enableDNSHostnames": true, "publishNotReadyAddresses": true}));
    assert_eq!(jobset["replicatedJobs"][1]["template"]["spec"]["completionMode"], "Indexed");
    assert_eq!(ray_cluster["workerGroupSpecs"][0]["rayStartParams"], json!({}));
    for embedded in [&ray_job["rayClusterSpec"], &ray_service["rayClusterConfig"]] {
        assert_eq!(embedded["workerGroupSpecs"][0]["rayStartParams"], json!({}));
    }
}

fn three_faults_are_all_shown(cluster: &ApiServer) {
    let ray_cluster = edited("raycluster", "minReplicas: 1", "minReplicas: 8\n      idleTimeoutSeconds: 60")
        .replace("name: train", "name: 1train");
    let jobset = edited("jobset", "[workers]", "[worker]\n  network: {subdomain: Bad_Name}")
        .replace("        - name: prepare", "        - name: prepar");
    for (manifest, fields) in [
        (
            ray_cluster,
            ["metadata.name", "spec.workerGroupSpecs[0].minReplicas", "spec.workerGroupSpecs[0].idleTimeoutSeconds"],
        ),
        (
            jobset,
            [
                "spec.successPolicy.targetReplicatedJobs[0]",
                "spec.network.subdomain",
                "spec.replicatedJobs[1].dependsOn[0].name",
            ],
        ),
    ] {
        let shown = dry_run(cluster, "apply", &manifest).failure();
        let offline = crate::support::check::report(&[], &manifest);
        let denials: Vec<_> =
            crate::support::check::findings(&offline).filter(|finding| finding["severity"] == "deny").collect();
        assert_eq!(denials.iter().map(|finding| &finding["field"]).collect::<Vec<_>>(), fields, "{shown}");
        for finding in denials {
            let [field, message, hint, rule] =
                ["field", "message", "hint", "rule"].map(|key| finding[key].as_str().unwrap());
            assert!(
                shown.lines().any(|line| line == format!("* {field}: {message}; {hint} [{rule}]")),
                "{rule}: {shown}"
            );
        }
    }
}

fn a_repair_is_shown_as_a_warning(cluster: &ApiServer) {
    let outcome = dry_run(cluster, "create", &edited("raycluster", "cpu: 4", "cpu: 4.5"));
    let field = "spec.workerGroupSpecs[0].template.spec.containers[0].resources.limits[cpu]";
    let is_warning =
        |line: &str| line.starts_with(&format!("Warning: {field}: ")) && line.ends_with("[ray/quantity-quoted]");
    assert!(outcome.stderr.lines().any(is_warning), "{outcome:?}");
    let stored = outcome.json();
    assert_eq!(
        stored["spec"]["workerGroupSpecs"][0]["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"],
        "4.5"
    );
}

fn generate_name_works(cluster: &ApiServer) {
    for (kind, rule) in [("raycluster", "[ray/name-length]"), ("jobset", "[jobset/pod-name]")] {
        let generated =
            |prefix: &str| dry_run(cluster, "create", &edited(kind, "name: train", &format!("generateName: {prefix}")));
        let name = generated("train-").json()["metadata"]["name"].as_str().unwrap().to_owned();
        assert!(name.starts_with("train-") && name.len() == 11, "{name}");
        let shown = generated(&"a".repeat(if kind == "jobset" { 44 } else { 49 })).failure();
        assert!(shown.contains(rule), "{shown}");
    }
}

fn an_unknown_field_is_no_finding(cluster: &ApiServer) {
    let manifest = edited("raycluster", "rayVersion", "fromTheFuture: {a: 1}\n  rayVersion");
    let outcome = cluster.kubectl_with_input(&["create", "--dry-run=server", "--validate=false", "-f", "-"], manifest);
    assert!(outcome.succeeded && outcome.stderr.is_empty(), "{outcome:?}");
}

fn a_manifest_can_be_applied_again(cluster: &ApiServer) {
    let all = KINDS.map(|kind| example(&format!("good/{kind}"))).join("---\n");
    let apply = || cluster.kubectl_with_input(&["apply", "-o", "json", "-f", "-"], &all).json();
    assert_eq!(apply(), apply());
}

fn a_stored_invalid_object_can_be_suspended_and_deleted(cluster: &ApiServer, kind: &str) {
    let patch = |patch: &str| cluster.kubectl(&["patch", kind, "stored", "--type=merge", "-o", "json", "-p", patch]);
    let suspended = patch(r#"{"spec": {"suspend": true}}"#);
    assert!(suspended.stderr.contains("as in the stored object"), "{suspended:?}");
    assert_eq!(suspended.json()["spec"]["suspend"], true);

    cluster.kubectl(&["delete", kind, "stored", "--wait=false"]).success();
    assert!(
        cluster.kubectl(&["get", kind, "stored", "-o", "json"]).json()["metadata"]["deletionTimestamp"].is_string()
    );
    patch(r#"{"metadata": {"finalizers": null}}"#).success();
    assert!(cluster.kubectl(&["get", kind, "stored"]).failure().contains("NotFound"));
}
