//! A TrainJob is judged together with its runtime.

use anteroom::rules::example::merge_at;
use serde_json::json;

use super::*;
use crate::support::case::{Case, a};
use crate::support::objects::NOTHING;

const RUNTIME_POD: &str = "template.spec.replicatedJobs[0].template.spec.template.spec";

/// The healthy TrainJob, whose runtime has `fragment` merged into its Pod.
fn with_runtime(fragment: &str) -> Case {
    let mut spec = healthy(Kind::ClusterTrainingRuntime)["spec"].take();
    merge_at(&mut spec, RUNTIME_POD, fragment);
    a(Kind::TrainJob).facts(&json!({"runtimes": {"cluster": {"torch": spec}}}).to_string())
}

fn under(case: Case, policy: &str) -> Vec<String> {
    outline(&case.config(&format!("policies: [{{id: site/p, {policy}}}]")).verdict())
}

#[test]
fn a_cap_counts_the_pods_that_the_runtime_makes() {
    let of_nodes = |nodes: u32| {
        with_runtime("{}").with(
            "spec.trainer",
            &format!("{{numNodes: {nodes}, resourcesPerNode: {{limits: {{nvidia.com/gpu: 8}}}}}}"),
        )
    };
    for (policy, field) in
        [("maxTotal: {nvidia.com/gpu: 16}", "spec.trainer.numNodes"), ("require: workload.gpus <= 16", "spec")]
    {
        assert_eq!(under(of_nodes(2), policy), NOTHING);
        assert_eq!(under(of_nodes(64), policy), [format!("deny {field}")]);
        assert_eq!(under(of_nodes(64).stored().with("metadata.labels", "a: b"), policy), [format!("warn {field}")]);
        assert_eq!(under(of_nodes(64).stored().with("spec", "suspend: true"), policy), NOTHING);
    }
}

#[test]
fn a_job_of_the_runtime_with_no_replicas_gets_one() {
    let mut spec = healthy(Kind::ClusterTrainingRuntime)["spec"].take();
    let container = json!({"name": "a", "image": "a:1", "resources": {"limits": {"nvidia.com/gpu": 8}}});
    let job = json!({"spec": {"parallelism": 100, "template": {"spec": {"containers": [container]}}}});
    let jobs = spec["template"]["spec"]["replicatedJobs"].as_array_mut().unwrap();
    jobs.push(json!({"name": "extra", "replicas": 0, "template": job}));
    let facts = json!({"runtimes": {"cluster": {"torch": spec}}}).to_string();
    for (policy, field) in
        [("maxTotal: {nvidia.com/gpu: 799}", "spec.runtimeRef"), ("require: workload.gpus <= 799", "spec")]
    {
        assert_eq!(under(a(Kind::TrainJob).facts(&facts), policy), [format!("deny {field}")]);
    }
}

#[test]
fn without_its_runtime_only_its_labels_can_be_judged() {
    for policy in ["maxTotal: {nvidia.com/gpu: 16}", "require: workload.gpus <= 16", "images: {denyTags: [latest]}"] {
        assert_eq!(under(a(Kind::TrainJob), policy), ["deny spec.runtimeRef"]);
        assert_eq!(under(with_runtime("{}").with("spec.runtimeRef", "name: absent"), policy), ["deny spec.runtimeRef"]);
        assert_eq!(under(a(Kind::TrainJob).stored().with("spec", "suspend: true"), policy), NOTHING);
    }
    assert_eq!(under(a(Kind::TrainJob).with("metadata.labels", "team: a"), "requireLabels: [team]"), NOTHING);
}

#[test]
fn the_cookbook_holds_for_a_train_job_and_for_what_its_runtime_adds() {
    let denials = |runtime: &str, spec: &str| {
        let case = with_runtime(runtime).config(include_str!("../../../manifests/examples/policies/site.yaml"));
        let case = case.with("metadata.labels", "kueue.x-k8s.io/queue-name: a");
        let case = case.with("spec", "{activeDeadlineSeconds: 3600, trainer: {image: 'registry.example.com/a:1'}}");
        let findings = case.with("spec", spec).findings();
        let denials = findings.iter().filter(|finding| finding.is_site_denial());
        denials.map(|finding| format!("{} {}", finding.rule.id, finding.field)).collect::<Vec<_>>()
    };
    assert_eq!(denials("{}", "{}"), NOTHING);
    assert_eq!(denials("{}", "activeDeadlineSeconds: null"), ["site/run-time spec"]);
    assert_eq!(denials("{}", "trainer: {image: 'ghcr.io/a:1'}"), ["site/images spec.trainer.image"]);
    assert_eq!(denials("{}", "trainer: {env: [{name: HF_TOKEN, value: a}]}"), ["site/credentials spec.trainer"]);
    assert_eq!(denials("hostNetwork: true", "{}"), ["site/host-access spec.runtimeRef"]);
    assert_eq!(denials("initContainers: [{name: a, image: 'ghcr.io/a:1'}]", "{}"), ["site/images spec.runtimeRef"]);
}
