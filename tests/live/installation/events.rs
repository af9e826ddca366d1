//! Warnings as Events.

use std::net::TcpListener;
use std::time::Instant;

use anteroom::admission::{Phase, Route, probe};
use anteroom::cluster::events;
use anteroom::model::Kind;
use serde_json::{Value, json};

use crate::live::facts::fixtures::{account, grant, merged, workload};
use crate::support::apiserver::{ApiServer, Reach, eventually};
use crate::support::check;
use crate::support::server::{Server, poll};

const CONFIG: &str = "
policies:
  - {id: site/team, severity: warn, requireLabels: [team]}
  - {id: site/owner, severity: warn, requireLabels: [owner]}
";

fn serve(cluster: &ApiServer) -> (Server, tempfile::NamedTempFile) {
    let kubeconfig = account(cluster, "recorder", &[events::permission()]);
    let config = check::file(CONFIG);
    let flags = ["--events", "--kubeconfig", kubeconfig.to_str().unwrap(), "--config", config.path().to_str().unwrap()];
    (Server::start(&flags), config)
}

fn count(server: &Server, outcome: &str) -> f64 {
    server.metric(&format!("anteroom_events_total{{outcome=\"{outcome}\"}}")).unwrap()
}

/// `name rule` of each Event on a JobSet.
fn recorded(cluster: &ApiServer) -> Vec<String> {
    let events =
        cluster.kubectl(&["get", "events", "--field-selector=involvedObject.kind=JobSet", "-o", "json"]).json();
    let describe = |event: &Value| {
        let rule = event["message"].as_str().unwrap().rsplit(' ').next().unwrap();
        format!("{} {rule}", event["involvedObject"]["name"].as_str().unwrap())
    };
    let mut lines: Vec<_> = events["items"].as_array().unwrap().iter().map(describe).collect();
    lines.sort();
    lines
}

#[test]
fn only_what_an_admitted_write_brings_in_is_recorded() {
    let cluster = ApiServer::start();
    cluster.install_crds();
    let (server, _config) = serve(&cluster);
    cluster.register_webhooks(server.webhook.port(), &server.ca_pem(), Reach::Service);
    let create = |name: &str, spec: &str, flag: &str| {
        let patch = format!("{{metadata: {{name: {name}, labels: {{owner: ada}}}}, spec: {spec}}}");
        let manifest = workload(Kind::JobSet, "default", &patch).to_string();
        cluster.kubectl_with_input(&["create", flag, "--validate=false", "-f", "-"], manifest)
    };

    assert!(create("tried", "{}", "--dry-run=server").stderr.contains("[site/team]"));
    assert!(create("denied", "{network: {subdomain: a.b}}", "--dry-run=none").failure().contains("[site/team]"));
    create("train", "{}", "--dry-run=none").success();
    let created = Instant::now();
    eventually("kubectl describe shows the warning", || {
        let description = cluster.kubectl(&["describe", "jobset/train"]).success();
        description.lines().any(|line| line.contains("AdmissionWarning") && line.ends_with("[site/team]"))
    });
    println!("kubectl describe had shown it after {:.2?}", created.elapsed());

    assert!(cluster.kubectl(&["label", "jobset/train", "unrelated=yes"]).stderr.contains("[site/team]"));
    cluster.kubectl(&["label", "jobset/train", "owner-"]).success();
    // Events are written in order, so nothing earlier can still be on its way.
    eventually("the new warning is recorded", || recorded(&cluster).contains(&"train [site/owner]".to_owned()));
    assert_eq!(recorded(&cluster), ["train [site/owner]", "train [site/team]"]);
    poll("both are counted", || (count(&server, "recorded") == 2.0).then_some(()));
}

#[test]
fn an_events_api_that_refuses_or_hangs_fails_no_review_and_fills_no_memory() {
    const WRITES: usize = 5_000;
    let cluster = ApiServer::start();
    let (server, _config) = serve(&cluster);
    let mut connection = server.connect();
    let warned = merged(workload(Kind::JobSet, "default", "{}"), &json!({"metadata": {"uid": "1"}}));
    let path = Route { phase: Phase::Validate, kind: Kind::JobSet }.path();
    let mut send = |dry_run: bool| {
        let mut review = probe::review("1", &warned, None);
        review["request"]["dryRun"] = dry_run.into();
        let body = review.to_string();
        let started = Instant::now();
        let response = connection.post(&path, body.as_bytes()).unwrap().review("1");
        assert!(response["allowed"] == true && response["warnings"][1].is_string(), "{response}");
        started.elapsed()
    };

    grant(&cluster, "recorder", &[]);
    poll("Events are refused", || {
        send(false);
        (count(&server, "failed") > 10.0).then_some(())
    });
    assert_eq!(server.events("cannot record Events").len(), 1);

    // The API server waits for this webhook, which takes connections and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let webhook = json!({"name": "silent.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "timeoutSeconds": 30, "clientConfig": {"url": format!("https://{}/", silent.local_addr().unwrap())},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["events"], "operations": ["CREATE"]}]});
    let configuration = json!({"apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "silent"}, "webhooks": [webhook]});
    cluster.apply(&configuration.to_string());
    grant(&cluster, "recorder", &[events::permission()]);
    silent.set_nonblocking(true).unwrap();
    let _held = poll("an Event hangs", || {
        send(false);
        silent.accept().ok()
    });

    let before = server.memory_mib("VmHWM");
    let mut with_events = Vec::new();
    let mut dry_runs = Vec::new();
    for _ in 0..WRITES {
        with_events.push(send(false));
        dry_runs.push(send(true));
    }
    let growth = server.memory_mib("VmHWM") - before;
    let dropped = count(&server, "dropped");
    let [with_events, dry_run] = [with_events, dry_runs].map(|mut times| *times.select_nth_unstable(WRITES / 2).1);
    println!("median review: {with_events:?}, or {dry_run:?} as a dry run; peak memory grew by {growth:.1} MiB");
    assert!(dropped >= 8_900.0, "of {} warnings only {dropped} were dropped", WRITES * 2);
    assert!(growth < 4.0, "memory grew by {growth:.1} MiB");
    assert_eq!(server.readyz().status, 200);
}
