//! What only the operators or the scheduler would show, and so no API server can confirm.

use std::sync::Arc;

use anteroom::engine::Engine;
use anteroom::model::Kind;
use anteroom::rules::example::parse;
use serde_json::{Value, json};

use crate::live::facts::fixtures::*;
use crate::support::objects::admit;

/// The findings of the `cluster` family.
fn judge(facts: &str, object: Value) -> Vec<String> {
    let engine = Engine { facts: Arc::new(serde_json::from_value(parse(facts)).unwrap()), ..Engine::default() };
    let verdict = admit(&engine, &object, None);
    assert!(!verdict.faulted, "{verdict:?}");
    verdict.findings.iter().filter(|finding| finding.rule.family() == "cluster").map(ToString::to_string).collect()
}

#[track_caller]
fn assert_says(findings: &[String], expected: &[&str]) {
    let matches =
        findings.iter().zip(expected).all(|(finding, words)| words.split(" ... ").all(|part| finding.contains(part)));
    assert!(matches && findings.len() == expected.len(), "{findings:#?}");
}

const NO_CPU: &str = "quotas: {ml/none: {hard: {requests.cpu: 0}}}";

#[test]
fn the_sum_has_what_kuberay_adds() {
    for (kind, patch, sum) in [
        (Kind::RayCluster, "{}", "(head 2 + workers 2)"),
        (Kind::RayCluster, "spec: {enableInTreeAutoscaling: true}", "(head 2500m)"),
        (
            Kind::RayCluster,
            "spec: {enableInTreeAutoscaling: true, autoscalerOptions: {resources: {limits: {cpu: 1}}}}",
            "(head 3)",
        ),
        (Kind::RayService, "{}", "(head 2 + workers 2)"),
        (Kind::RayJob, "{}", "(head 2 + workers 2 + submitter 500m)"),
        (
            Kind::RayJob,
            "spec: {suspend: true, shutdownAfterJobFinishes: true}",
            "(head 2 + workers 2 + submitter 500m)",
        ),
        (Kind::RayJob, "spec: {submissionMode: SidecarMode}", "(head 2500m + workers 2)"),
        (Kind::RayJob, "spec: {clusterSelector: {ray.io/cluster: shared}}", "(submitter 500m)"),
        (Kind::RayCronJob, "spec: {jobTemplate: {submissionMode: HTTPMode}}", "(head 2 + workers 2)"),
    ] {
        assert_says(
            &judge(NO_CPU, workload(kind, "ml", patch)),
            &[&format!("spec: ... {sum} ... [cluster/quota-exceeded]")],
        );
    }
}

#[test]
fn a_negative_request_does_not_shrink_the_sum() {
    let mut cluster = workload(Kind::RayCluster, "ml", "{}");
    let containers = cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"].as_array_mut().unwrap();
    containers.insert(0, json!({"name": "helper", "image": "busybox", "resources": {"requests": {"cpu": "-1"}}}));
    assert_says(&judge(NO_CPU, cluster), &["spec: ... (head 2 + workers 2) ... [cluster/quota-exceeded]"]);
}

#[test]
fn jobs_that_run_one_after_another_are_not_added_up() {
    for (status, sum) in [("Ready", "6 (driver 2 + workers 2 x 2)"), ("Complete", "4 (workers 2 x 2)")] {
        let mut set = workload(Kind::JobSet, "ml", "{}");
        set["spec"]["replicatedJobs"][1]["dependsOn"] = json!([{"name": "driver", "status": status}]);
        assert_says(&judge(NO_CPU, set), &[sum]);
    }
}

#[test]
fn what_runs_elsewhere_or_was_told_already_is_passed_over() {
    for (kind, patch) in [
        (Kind::JobSet, "spec: {managedBy: kueue.x-k8s.io/multikueue}"),
        (Kind::RayJob, "spec: {managedBy: kueue.x-k8s.io/multikueue}"),
        (
            Kind::RayCluster,
            "metadata: {ownerReferences: [{apiVersion: ray.io/v1, kind: RayJob, name: a, uid: b, controller: true}]}",
        ),
        (Kind::RayCluster, "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}"),
        (Kind::RayCluster, "metadata: {namespace: null}"),
    ] {
        assert_says(&judge(NO_CPU, workload(kind, "ml", patch)), &[]);
    }
}

#[test]
fn what_an_operator_will_create_is_not_missing() {
    let mut cluster = workload(Kind::RayCluster, "ml", "{}");
    cluster["spec"]["workerGroupSpecs"][0]["template"]["spec"]["serviceAccountName"] = json!("train");
    assert_says(&judge("serviceAccounts: []", cluster.clone()), &["[cluster/service-account-missing]"]);
    cluster["spec"]["enableInTreeAutoscaling"] = json!(true);
    assert_says(&judge("serviceAccounts: []", cluster), &[]);

    let mut set = jobset("ml", "volumes: [{name: again, persistentVolumeClaim: {claimName: data-train}}]", "{}");
    assert_says(&judge("claims: {ml/data-train: {terminating: true}}", set.clone()), &["is being deleted"]);
    set["spec"]["volumeClaimPolicies"] = json!([{"templates": [{"metadata": {"name": "data"}}]}]);
    assert_says(&judge("claims: []", set), &[]);
}

#[test]
fn the_restricted_level_reaches_the_containers_that_kuberay_adds() {
    let job =
        workload(Kind::RayJob, "ml", "spec: {rayClusterSpec: {enableInTreeAutoscaling: true, workerGroupSpecs: []}}");
    let mut findings = judge("namespaces: {ml: {pod-security.kubernetes.io/enforce: restricted}}", job);
    findings.sort_by_key(|finding| {
        ["ray-head", "\"autoscaler", "ray-job-submitter"].iter().position(|name| finding.contains(name))
    });
    assert_says(
        &findings,
        &[
            "spec.rayClusterSpec.headGroupSpec.template.spec.containers[0].securityContext: ... runAsNonRoot: true",
            "spec.rayClusterSpec. ... KubeRay's container \"autoscaler\"",
            "spec.submitterPodTemplate: KubeRay's container \"ray-job-submitter\"",
        ],
    );
}

#[test]
fn the_history_collector_cannot_meet_the_restricted_level() {
    let options = "spec: {historyServerOptions: {collectorOptions: {image: \"example.com/collector:1\"}}}";
    let cluster = workload(Kind::RayCluster, "ml", options);
    let mut findings = judge("namespaces: {ml: {pod-security.kubernetes.io/enforce: restricted}}", cluster);
    findings.retain(|finding| finding.contains("collector"));
    assert_says(&findings, &["spec.historyServerOptions.collectorOptions: ... [cluster/pod-security]"]);
}

#[test]
fn a_pod_without_a_class_is_in_the_quota_of_the_default_class() {
    let quota = "quotas: {ml/low: {hard: {pods: 0},
        scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [low]}]}}}";
    let judge_with = |classes| judge(&format!("{{{quota}, priorityClasses: {classes}}}"), jobset("ml", "{}", "{}"));
    assert_says(&judge_with("{low: {globalDefault: true}}"), &["[cluster/quota-exceeded]"]);
    assert_says(&judge_with("[low]"), &[]);
}

#[test]
fn only_the_nodes_that_a_pod_selects_count() {
    let facts = "
        runtimeClasses: {sandboxed: {scheduling: {nodeSelector: {pool: small}}}, heavy: {overhead: {podFixed: {cpu: 1}}}}
        nodes:
          small-1: {labels: {pool: small, generation: '3'}, allocatable: {cpu: 4, memory: 64Gi}}
          large-1: {labels: {pool: large, generation: '5', fast: ''}, allocatable: {cpu: 8, memory: 16Gi}}";
    let affinity = |terms| {
        format!(
            "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{terms}]}}}}}}"
        )
    };
    let matching = |expression| affinity(format!("{{matchExpressions: [{{{expression}}}]}}"));
    let (fits, too_large, unmatched) = (&[][..], &["[cluster/pod-too-large]"][..], &["[cluster/no-matching-node]"][..]);
    for (pod, expected) in [
        ("{}".to_owned(), fits),
        ("nodeName: small-1".to_owned(), too_large),
        ("nodeName: gone".to_owned(), unmatched),
        ("runtimeClassName: sandboxed".to_owned(), too_large),
        ("runtimeClassName: heavy".to_owned(), too_large),
        ("nodeSelector: {pool: small, fast: ''}".to_owned(), unmatched),
        (matching("key: pool, operator: In, values: [small, large]"), fits),
        (matching("key: pool, operator: NotIn, values: [large]"), too_large),
        (matching("key: fast, operator: Exists"), fits),
        (matching("key: fast, operator: DoesNotExist"), too_large),
        (matching("key: generation, operator: Gt, values: ['5']"), unmatched),
        (matching("key: generation, operator: Lt, values: ['5']"), too_large),
        (affinity("{}, {matchFields: [{key: metadata.name, operator: In, values: [large-1]}]}".to_owned()), fits),
    ] {
        assert_says(&judge(facts, jobset("ml", &pod, "resources: {requests: {cpu: 8}}")), expected);
    }
    let both = jobset("ml", "{}", "resources: {requests: {cpu: 8, memory: 64Gi}}");
    assert_says(&judge(facts, both), &["cpu 8 and memory 64Gi, and no node has all of that"]);
}
