//! The last good configuration outlives the replicas, and the commands use it as the webhook does.

use std::fs;

use anteroom::cluster::installation::Installation;
use anteroom::cluster::state;
use anteroom::model::Kind;
use serde_json::{Value, json};

use crate::live::facts::fixtures::{account, workload};
use crate::live::installation::fixtures::*;
use crate::support::apiserver::{ApiServer, Reach, eventually};
use crate::support::check;
use crate::support::server::{NAMES, Server, a_day};

const GOOD: &str = "policies: [{id: site/labels, requireLabels: [team]}]\n";
const MISSPELT: &str = "polices: [{id: site/labels, requireLabels: [team]}]\n";

/// Sets `config.yaml` in a ConfigMap, or else empties the ConfigMap.
fn store(cluster: &ApiServer, name: &str, text: Option<&str>) {
    let data = text.map(|text| json!({"config.yaml": text}));
    let patch = json!({"data": data}).to_string();
    cluster.kubectl(&["patch", "configmap", name, "--type=merge", "-p", &patch]).success();
}

fn saved(cluster: &ApiServer) -> Value {
    cluster.kubectl(&["get", "configmap/anteroom-state", "-o", "json"]).json()["data"]["config.yaml"].take()
}

fn start_cluster() -> ApiServer {
    let cluster = ApiServer::start();
    for name in ["anteroom", "anteroom-state"] {
        cluster.kubectl(&["create", "configmap", name]).success();
    }
    cluster
}

#[track_caller]
fn assert_enforces(server: &Server) {
    let response = server.validate(&workload(Kind::JobSet, "default", "{}"));
    let cause = &response["status"]["details"]["causes"][0];
    assert_eq!(cause["field"], "metadata.labels", "{response}");
    assert!(cause["message"].as_str().unwrap().ends_with("[site/labels]"), "{response}");
}

#[test]
fn a_replica_with_a_bad_file_runs_the_last_good_configuration_or_is_not_ready() {
    let cluster = start_cluster();
    let installation = Installation { name: "anteroom".into(), namespace: "default".into() };
    let kubeconfig = account(&cluster, "replica", &state::permissions(&installation));
    let file = check::file("");
    let publish = |text: &str| {
        store(&cluster, "anteroom", Some(text));
        fs::write(&file, text).unwrap();
    };
    let flags =
        ["--keep-state", "--kubeconfig", kubeconfig.to_str().unwrap(), "--config", file.path().to_str().unwrap()];
    let spawn = || Server::spawn(&flags, |authority| authority.issue(&NAMES, a_day()).ok());

    publish(MISSPELT);
    let first = spawn();
    let listing = first.wait_for_readyz("[+]self-probe ok");
    assert!(listing.status == 503 && listing.body.contains("[-]configuration failed"), "{}", listing.body);

    publish(GOOD);
    first.wait_until_ready();
    eventually("it is saved", || saved(&cluster) == GOOD);
    drop(first);

    for bad in [MISSPELT, "", "# nothing\n"] {
        publish(bad);
        let restarted = spawn();
        restarted.wait_until_ready();
        assert_enforces(&restarted);
        assert_eq!(restarted.metric("anteroom_config_current"), Some(0.0));
        store(&cluster, "anteroom-state", None);
        eventually("the emptied copy is restored", || saved(&cluster) == GOOD);
    }

    // As if another version had accepted it.
    store(&cluster, "anteroom-state", Some(MISSPELT));
    let of_another_version = spawn();
    of_another_version.event("this version refuses the last good configuration too");
    assert_eq!(of_another_version.readyz().status, 503);
}

#[test]
fn the_commands_judge_by_the_installed_configuration_and_say_so() {
    let cluster = start_cluster();
    cluster.install_crds();
    let unlabelled = workload(Kind::JobSet, "default", "{}").to_string();
    cluster.apply(&unlabelled);
    let manifest = check::file(&unlabelled);
    let manifest = manifest.path().to_str().unwrap();
    let assert_both = |flags: &[&str], status: i32, note: &str| {
        for command in [&["audit"][..], &["check", "--cluster", manifest]] {
            let (exit, said) = anteroom(&cluster, &[command, flags].concat());
            assert!(exit == status && said.contains(note), "{said}");
            assert_eq!(said.contains("[site/labels]") && said.contains("metadata.labels"), status == 1, "{said}");
        }
    };
    assert_both(&[], 0, "not using the installed configuration: no installation of anteroom was found");

    let server = Server::start(&[]);
    cluster.register_webhooks(server.webhook.port(), &server.ca_pem(), Reach::Service);
    store(&cluster, "anteroom", Some(GOOD));
    assert_both(&[], 1, "using the installed configuration, default/anteroom");
    let lenient = check::file("mode: enforce");
    assert_both(&["--config", lenient.path().to_str().unwrap()], 0, "using the configuration in /");

    store(&cluster, "anteroom", Some(MISSPELT));
    assert_both(&[], 0, "not using the installed configuration: default/anteroom: line 1");
    store(&cluster, "anteroom-state", Some(GOOD));
    assert_both(&[], 1, "using the last good configuration, default/anteroom-state");

    let stranger = account(&cluster, "stranger", &[]);
    let run = check::check(&["--cluster", "--kubeconfig", stranger.to_str().unwrap(), manifest], "");
    let [note] = run.stderr.lines().collect::<Vec<_>>()[..] else { panic!("not one line: {}", run.stderr) };
    for left_out in ["the installed configuration", "the operators' versions", "nodes", "anteroom-reader"] {
        assert!(note.contains(left_out), "{note}");
    }
}
