//! The `kueue/` rules follow the queues of a real API server, and `check --cluster-from` agrees with them.

use std::process::Command;

use anteroom::cluster::knowledge::Source;
use anteroom::model::Kind;
use anteroom::rules::example::parse;
use serde_json::{Value, json};

use crate::live::facts::fixtures::*;
use crate::support::apiserver::{ApiServer, Options, Reach};
use crate::support::server::{binary, poll};

const SOURCES: [&str; 7] = [
    "namespaces",
    "local-queues",
    "cluster-queues",
    "cohorts",
    "resource-flavors",
    "admission-checks",
    "workload-priority-classes",
];

/// One resource group whose flavors are alike. `quotas` maps each resource to its other fields.
pub fn resource_groups(flavors: &[&str], quotas: &str) -> Value {
    let quotas = parse(quotas);
    let quotas = quotas.as_object().unwrap();
    let resources: Vec<_> = quotas.iter().map(|(name, quota)| merged(json!({"name": name}), quota)).collect();
    let flavors: Vec<_> = flavors.iter().map(|name| json!({"name": name, "resources": resources})).collect();
    json!([{"coveredResources": Vec::from_iter(quotas.keys()), "flavors": flavors}])
}

/// Each change to the cluster, with the rule that fires afterwards and some of its words.
fn changes(version: &str) -> Vec<(Value, &'static str, &'static str)> {
    let kueue = |kind, path, rest| object(&format!("kueue.x-k8s.io/{version}"), kind, path, rest);
    let spec = |kind, path, spec: &str| kueue(kind, path, json!({"spec": parse(spec)}));
    let of_version = |cohort: &str| match version {
        "v1beta1" => json!({"cohort": cohort, "admissionChecks": ["budget"]}),
        _ => json!({"cohortName": cohort, "admissionChecksStrategy": {"admissionChecks": [{"name": "budget"}]}}),
    };
    let queue = |name, cohort, quotas: &str| {
        let own = json!({"namespaceSelector": {"matchLabels": {"team": "ml"}}, "resourceGroups": resource_groups(&["pool"], quotas)});
        kueue("ClusterQueue", name, json!({"spec": merged(own, &of_version(cohort))}))
    };
    let peer = |lent| queue("peer", "right", &format!("cpu: {{nominalQuota: 9, lendingLimit: {lent}}}"));
    let (inactive, exceeded) = ("kueue/queue-inactive", "kueue/quota-exceeded");
    vec![
        (spec("LocalQueue", "ml/q", "clusterQueue: own"), "kueue/priority-class-missing", "\"urgent\""),
        (kueue("WorkloadPriorityClass", "urgent", json!({"value": 9})), inactive, "\"own\", which does not exist"),
        (queue("own", "left", "cpu: {nominalQuota: 2}"), inactive, "missing ResourceFlavor \"pool\""),
        (spec("ResourceFlavor", "pool", "nodeTaints: [{key: spot, effect: NoSchedule}]"), inactive, "AdmissionCheck"),
        (
            spec("AdmissionCheck", "budget", "controllerName: example.com/budget"),
            "kueue/namespace-not-selected",
            "team",
        ),
        (core("Namespace", "ml", "metadata: {labels: {team: ml}}"), "kueue/resource-not-covered", "requests memory"),
        (
            queue("own", "left", "{cpu: {nominalQuota: 2}, memory: {nominalQuota: 1Ti}}"),
            "kueue/no-matching-flavor",
            "spot:NoSchedule",
        ),
        (spec("ResourceFlavor", "pool", "nodeLabels: {pool: a}"), exceeded, "at most 2 of"),
        (spec("Cohort", "left", "parentName: right"), exceeded, "at most 2 of"),
        (peer(3), exceeded, "at most 5 of flavor \"pool\" (borrowing 3)"),
        (peer(4), "", ""),
        (spec("Cohort", "right", "parentName: left"), inactive, "parents form a cycle"),
        (spec("Cohort", "right", "parentName: root"), "", ""),
        (spec("LocalQueue", "ml/q", "{clusterQueue: own, stopPolicy: Hold}"), inactive, "is stopped"),
    ]
}

/// What kubectl shows for a dry run.
fn through_the_webhook(cluster: &ApiServer, workload: &Value) -> Vec<String> {
    let outcome = cluster.kubectl_with_input(&["create", "--dry-run=server", "-f", "-"], workload.to_string());
    assert!(outcome.succeeded, "{}", outcome.stderr);
    let mut warnings: Vec<_> =
        outcome.stderr.lines().filter_map(|line| line.strip_prefix("Warning: ")).map(str::to_owned).collect();
    warnings.sort();
    warnings
}

/// The same lines from `check`, given what `kubectl get` saves.
fn from_files(cluster: &ApiServer, workload: &Value) -> Vec<String> {
    let plurals = SOURCES.map(|source| source.replace('-', "")).join(",");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("cluster.yaml"),
        cluster.kubectl(&["get", &plurals, "-A", "-o", "yaml"]).success(),
    )
    .unwrap();
    std::fs::write(folder.path().join("train.json"), workload.to_string()).unwrap();
    let mut check = Command::new(binary());
    check.current_dir(&folder).args(["check", "-o", "json", "--cluster-from", "cluster.yaml", "train.json"]);
    let report: Value = serde_json::from_slice(&check.output().unwrap().stdout).unwrap();
    let line = |finding: &Value| {
        let [field, message, hint, rule] =
            ["field", "message", "hint", "rule"].map(|key| finding[key].as_str().unwrap());
        format!("{field}: {message}; {hint} [{rule}]")
    };
    let mut lines: Vec<_> = report["objects"][0]["findings"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

fn rules_follow_the_queues(version: &str) {
    let cluster = ApiServer::start_with(&Options { audit_log: true, ..Options::default() });
    cluster.install_crds();
    apply(&cluster, &[core("Namespace", "ml", "{}")]);
    let sources = Source::all().filter(|source| SOURCES.contains(&&*source.to_string()));
    let permissions: Vec<_> = sources.flat_map(Source::permissions).collect();
    let server = serve(&account(&cluster, "queues", &permissions), &["--facts", &SOURCES.join(",")]);
    cluster.register_webhooks(server.webhook.port(), &server.ca_pem(), Reach::Url);
    let labels = "metadata: {labels: {kueue.x-k8s.io/queue-name: q, kueue.x-k8s.io/priority-class: urgent}}";
    let workload = workload(Kind::JobSet, "ml", labels);

    SOURCES[1..].iter().for_each(|source| wait_for_state(&server, source, "absent"));
    assert_eq!(through_the_webhook(&cluster, &workload), [""; 0], "Kueue is not installed yet");
    install_kueue(&cluster, version);
    SOURCES.iter().for_each(|source| wait_for_state(&server, source, "synced"));

    for (change, rule, words) in changes(version) {
        apply(&cluster, std::slice::from_ref(&change));
        let expected = from_files(&cluster, &workload);
        let fires = expected.iter().any(|line| line.ends_with(&format!("[{rule}]")) && line.contains(words));
        assert!(if rule.is_empty() { expected.is_empty() } else { fires }, "after {change}: {expected:#?}");
        poll(&format!("the webhook says {expected:#?}"), || {
            (through_the_webhook(&cluster, &workload) == expected).then_some(())
        });
    }

    let since = jiff::Timestamp::now();
    for index in 0..100 {
        let named = merged(workload.clone(), &json!({"metadata": {"name": format!("train-{index}")}}));
        assert!(server.validate(&named)["warnings"].to_string().contains("kueue/queue-inactive"));
    }
    let mut requests = cluster.audit_events();
    requests.retain(|event| event["user"]["username"] == "system:serviceaccount:default:queues");
    assert!(requests.iter().any(|event| event["verb"] == "watch" && event["objectRef"]["apiVersion"] == version));
    let is_new = |event: &&Value| {
        event["requestReceivedTimestamp"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap() > since
    };
    // A watch is renewed on a timer of its own.
    assert_eq!(requests.iter().filter(is_new).find(|event| event["verb"] != "watch"), None);
}

#[test]
fn rules_follow_the_queues_in_v1beta2() {
    rules_follow_the_queues("v1beta2");
}

#[test]
fn rules_follow_the_queues_in_v1beta1() {
    rules_follow_the_queues("v1beta1");
}
