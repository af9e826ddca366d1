//! Verdicts follow the operators' Deployments. The stand-ins are shaped like those of the operators' Helm charts.

use std::path::Path;

use anteroom::cluster::knowledge::discovery;
use anteroom::cluster::rbac::{Permission, Verb};
use anteroom::model::Kind;
use serde_json::{Value, json};

use crate::live::facts::fixtures::*;
use crate::support::apiserver::ApiServer;
use crate::support::check;
use crate::support::server::poll;

fn deployment(path: &str, labels: &Value, pod: &Value) -> Value {
    let template = json!({"metadata": {"labels": labels}, "spec": pod});
    let spec = json!({"replicas": 1, "selector": {"matchLabels": labels}, "template": template});
    object("apps/v1", "Deployment", path, json!({"metadata": {"labels": labels}, "spec": spec}))
}

fn kuberay(tag: &str, deletion_policy: bool) -> Value {
    let gates = format!("--feature-gates=RayClusterStatusConditions=true,RayJobDeletionPolicy={deletion_policy}");
    let container = json!({"name": "kuberay-operator", "image": format!("example.com/kuberay/operator:{tag}"),
        "command": ["/manager"], "args": ["--log-stdout-encoder", "json", "--enable-leader-election=true", gates]});
    let labels =
        json!({"app.kubernetes.io/name": "kuberay-operator", "app.kubernetes.io/component": "kuberay-operator"});
    deployment("operators/kuberay-operator", &labels, &json!({"containers": [container]}))
}

/// The chart restarts the controller on a new configuration through an annotation.
fn jobset_controller(config_map: &str, in_place: bool) -> [Value; 2] {
    let file = "controller_manager_config.yaml";
    let container = json!({"name": "controller", "image": "example.com/jobset/jobset:v0.12.0", "command": ["/manager"],
        "args": ["--zap-log-level=2", format!("--config=/{file}")],
        "volumeMounts": [{"name": "manager-config", "subPath": file, "mountPath": format!("/{file}")}]});
    let pod =
        json!({"containers": [container], "volumes": [{"name": "manager-config", "configMap": {"name": config_map}}]});
    let labels = json!({"app.kubernetes.io/name": "jobset", "app.kubernetes.io/component": "controller"});
    let hash = json!({"spec": {"template": {"metadata": {"annotations": {"jobset.x-k8s.io/config-hash": in_place.to_string()}}}}});
    let text = format!(
        "apiVersion: config.jobset.x-k8s.io/v1alpha1\nkind: Configuration\nfeatureGates:\n  InPlaceRestart: {in_place}\n"
    );
    [
        object("v1", "ConfigMap", &format!("operators/{config_map}"), json!({"data": {file: text}})),
        merged(deployment("operators/jobset-controller", &labels, &pod), &hash),
    ]
}

#[test]
fn a_changed_gate_changes_the_verdict_without_a_restart() {
    let cluster = cluster();
    apply(&cluster, &[core("Namespace", "operators", "{}")]);
    cluster.grant_operator_rights("operators", "default");
    let kubeconfig = account(&cluster, "discovery", &discovery::permissions());
    let server = serve(&kubeconfig, &["--discover"]);
    let told = serve(&kubeconfig, &["--discover", "--feature-gates=RayJobDeletionPolicy=true"]);

    let policies = "spec: {deletionStrategy: {onSuccess: {policy: DeleteCluster}, onFailure: {policy: DeleteNone}}}";
    let (job, rule, field) = (workload(Kind::RayJob, "ml", policies), "rayjob/deletion-gate", "spec.deletionStrategy");
    apply(&cluster, &[kuberay("v1.6.0", false)]);
    wait_for(Said::Denial, &server, &job, rule, field);
    let has_version = |server: &crate::support::server::Server, version: &str| {
        let series = format!("anteroom_discovered_version{{component=\"kuberay\",version=\"{version}\"}}");
        poll(&series, || server.metric(&series));
    };
    has_version(&told, "1.6");
    assert_eq!(said(&told, &job, rule, field).0, Said::Nothing, "a flag wins");
    apply(&cluster, &[kuberay("v1.7.1", true)]);
    wait_for(Said::Nothing, &server, &job, rule, field);
    has_version(&server, "1.7.1");
    assert!(server.scrape().contains("component=\"kubernetes\",version=\"1."));

    let set = workload(Kind::JobSet, "ml", "spec: {failurePolicy: {restartStrategy: InPlaceRestart}}");
    let (rule, field) = ("jobset/in-place-gate", "spec.failurePolicy.restartStrategy");
    assert_eq!(said(&server, &set, rule, field).0, Said::Warning, "no JobSet controller has been found");
    apply(&cluster, &jobset_controller("jobset-controller-config", false));
    wait_for(Said::Denial, &server, &set, rule, field);
    apply(&cluster, &jobset_controller("jobset-controller-config", true));
    wait_for(Said::Nothing, &server, &set, rule, field);

    // RBAC does not cover a ConfigMap of this name, and what cannot be learned cannot deny.
    apply(&cluster, &jobset_controller("renamed", false));
    wait_for(Said::Warning, &server, &set, rule, field);
    poll("the doubt is logged", || server.log().contains("its ConfigMap renamed cannot be read").then_some(()));
}

#[test]
fn kueues_release_and_configuration_are_followed() {
    let cluster = cluster();
    apply(&cluster, &[core("Namespace", "operators", "{}")]);
    cluster.grant_operator_rights("operators", "default");
    let server = serve(&account(&cluster, "discovery", &discovery::permissions()), &["--discover"]);

    let kueue = |tag: &str, holds_all: bool| {
        let container = json!({"name": "manager", "image": format!("example.com/kueue/kueue:{tag}"),
            "args": ["--config=/config/kueue.yaml"], "volumeMounts": [{"name": "config", "mountPath": "/config"}]});
        let volume = json!({"name": "config", "configMap": {"name": "kueue-manager-config"}});
        let pod = json!({"containers": [container], "volumes": [volume]});
        let text = format!(
            "{{manageJobsWithoutQueueName: {holds_all}, integrations: {{frameworks: [jobset.x-k8s.io/jobset]}}}}"
        );
        [
            object("v1", "ConfigMap", "operators/kueue-manager-config", json!({"data": {"kueue.yaml": text}})),
            deployment("operators/kueue-controller-manager", &json!({"app.kubernetes.io/name": "kueue"}), &pod),
        ]
    };
    let set = workload(Kind::JobSet, "ml", "metadata: {labels: {team: ml}}");
    let field = "metadata.labels[kueue.x-k8s.io/queue-name]";
    apply(&cluster, &kueue("v0.18.1", true));
    wait_for(Said::Warning, &server, &set, "kueue/queue-required", field);
    apply(&cluster, &kueue("v0.19.2", false));
    wait_for(Said::Nothing, &server, &set, "kueue/queue-required", field);
    let series = r#"anteroom_discovered_version{component="kueue",version="0.19.2"}"#;
    poll(series, || server.metric(series));
}

#[test]
fn a_release_that_anteroom_does_not_know_only_warns() {
    let cluster = ApiServer::start();
    apply(&cluster, &[core("Namespace", "operators", "{}")]);
    cluster.grant_operator_rights("operators", "default");
    let server = serve(&cluster.kubeconfig(), &["--discover"]);
    let told = serve(&cluster.kubeconfig(), &["--discover", "--kuberay-version=1.7"]);
    let job = workload(Kind::RayJob, "ml", "spec: {submissionMode: FutureMode}");
    let (rule, field) = ("rayjob/submission-mode", "spec.submissionMode");
    let policies = "spec: {deletionStrategy: {onSuccess: {policy: DeleteCluster}, onFailure: {policy: DeleteNone}}}";
    let gated = workload(Kind::RayJob, "ml", policies);

    let stopped = merged(kuberay("v1.7.0", false), &json!({"spec": {"replicas": 0}}));
    let renamed = kuberay("1.5.0", false).to_string().replace("kuberay/operator", "platform/ray-operator");
    let tagged = ["v1.3.2", "v1.8.0", "v1.7.0-ours.1"].map(|tag| kuberay(tag, false));
    for operator in tagged.into_iter().chain([stopped, serde_json::from_str(&renamed).unwrap()]) {
        apply(&cluster, &[kuberay("v1.7.0", false)]);
        wait_for(Said::Denial, &server, &gated, "rayjob/deletion-gate", "spec.deletionStrategy");
        assert_eq!(said(&server, &job, rule, field).0, Said::Denial);

        apply(&cluster, &[operator]);
        let warning = wait_for(Said::Warning, &server, &job, rule, field);
        assert!(warning.contains("may differ"), "{warning}");
        assert_eq!(said(&told, &job, rule, field).0, Said::Denial, "a flag wins");
        let response = server.validate(&gated);
        assert!(response["allowed"] == true && !response.to_string().contains("is off"), "{response}");
    }
}

#[test]
fn a_look_alike_changes_no_verdict_of_the_webhook_or_of_a_command() {
    let cluster = ApiServer::start();
    apply(&cluster, &["operators", "tenant", "anteroom-system"].map(|name| core("Namespace", name, "{}")));
    apply(&cluster, &[core("ConfigMap", "anteroom-system/anteroom-state", "{}")]);
    cluster.grant_operator_rights("operators", "default");
    // The tenant gives their account all that they can: every right within their namespace.
    let bind = ["create", "rolebinding", "all", "--clusterrole=cluster-admin", "--serviceaccount=tenant:default"];
    cluster.kubectl(&[&bind[..], &["-n", "tenant"]].concat()).success();
    let look_alike = merged(kuberay("nightly", true), &json!({"metadata": {"namespace": "tenant"}}));
    apply(&cluster, &[look_alike, kuberay("v1.6.0", false)]);

    let policies = "spec: {deletionStrategy: {onSuccess: {policy: DeleteCluster}, onFailure: {policy: DeleteNone}}}";
    let job = workload(Kind::RayJob, "ml", policies);
    let rule = "rayjob/deletion-gate";
    let field = "spec.deletionStrategy";
    let denials_for = |kubeconfig: &Path| {
        let report = check::report(&["--cluster", "--kubeconfig", kubeconfig.to_str().unwrap()], job.to_string());
        check::summary(&report, "deny")
    };
    let reads = [Verb::Get, Verb::List].map(|verb| Permission::new(verb, "*", "*"));
    let reader = account(&cluster, "reader", &reads);
    assert_eq!(denials_for(&cluster.kubeconfig()), [format!("{rule} {field}")]);
    assert_eq!(denials_for(&reader), [""; 0], "nobody vouches for either Deployment, so the gate is in doubt");

    let server = serve(&cluster.kubeconfig(), &["--discover", "--keep-state", "-n", "anteroom-system"]);
    wait_for(Said::Denial, &server, &job, rule, field);
    let complaint = "Deployment tenant/kuberay-operator is not taken for KubeRay";
    poll("the look-alike is logged", || server.log().contains(complaint).then_some(()));
    server.event("saved");
    assert_eq!(denials_for(&reader), [format!("{rule} {field}")]);
}

/// `ANTEROOM_TEST_DEPLOYMENTS` sets their number.
#[test]
fn large_deployments_are_not_held_all_at_once() {
    const SIZE: usize = 500_000;
    let count = std::env::var("ANTEROOM_TEST_DEPLOYMENTS").map_or(80, |count| count.parse().unwrap());
    let cluster = ApiServer::start();
    let peak_mib = || {
        let server = serve(&cluster.kubeconfig(), &["--discover"]);
        wait_for_state(&server, "operators", "synced");
        server.memory_mib("VmHWM")
    };
    let without = peak_mib();

    // They look like the operator, so each is parsed and something of it is kept.
    let pod = json!({"containers": [{"name": "kuberay-operator", "image": "x".repeat(SIZE)}]});
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let client = cluster.client().await;
        for index in 0..count {
            create(&client, &deployment(&format!("default/large-{index}"), &json!({"app": "large"}), &pod)).await;
        }
    });
    let with = peak_mib();
    println!("peak resident memory: {without:.0} MiB with no Deployments, {with:.0} MiB with {count}");
    assert!(with - without < 30.0, "{without:.0} MiB grew to {with:.0} MiB");
}
