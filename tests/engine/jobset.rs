//! What JobSet's examples do not show: boundaries, versions and updates.

use anteroom::engine::Engine;
use anteroom::facts::{Discovered, Profile, Target};
use anteroom::model::Kind;
use anteroom::rules::example::*;
use serde_json::Value;

use crate::support::objects::{NOTHING, edited, findings, object, stored};

const WORKERS: &str = "spec.replicatedJobs[1]";

fn created(object: &Value) -> Vec<String> {
    findings(&Engine::default(), object, None)
}

fn told(version: &str, gates: &str) -> Engine {
    let told =
        Profile { jobset: version.parse().ok(), gates: gates.parse().expect("known gates"), ..Profile::default() };
    Engine { target: Target { told, ..Target::default() }, ..Engine::default() }
}

fn running() -> Value {
    stored(&Engine::default(), &healthy(Kind::JobSet))
}

#[test]
fn a_pod_name_may_have_exactly_63_characters() {
    let named = |key: &str, length| {
        object(
            JOBSET,
            &format!("metadata: {{name: null, {key}: {}}}", "n".repeat(length)).replace("name: null, name", "name"),
        )
    };
    assert_eq!(created(&named("name", 45)), NOTHING);
    assert_eq!(created(&named("name", 46)), [format!("deny jobset/pod-name {WORKERS}.name")]);
    assert_eq!(created(&named("generateName", 40)), NOTHING);
    assert_eq!(created(&named("generateName", 41)), [format!("deny jobset/pod-name {WORKERS}.name")]);
}

#[test]
fn a_bad_jobset_name_is_reported_once() {
    assert_eq!(created(&object(JOBSET, "metadata: {name: train.v2}")), ["deny jobset/job-name metadata.name"]);
}

#[test]
fn a_template_that_makes_no_job_only_warns() {
    let set = edited(&object(CONTAINER, "name: Main"), REPLICATED_JOB, "replicas: 0");
    assert_eq!(created(&set), [format!("warn pod/container-name {}.name", CONTAINER.path)]);
}

#[test]
fn what_the_controller_overwrites_cannot_be_wrong() {
    let set = object(POD_TEMPLATE, "metadata: {labels: {jobset.sigs.k8s.io/job-index: '?'}}\nspec: {subdomain: A.b}");
    assert_eq!(created(&set), NOTHING);
    let without_hostnames = edited(&set, JOBSET_SPEC, "network: {enableDNSHostnames: false}");
    assert_eq!(created(&without_hostnames), [format!("deny pod/hostname {}.subdomain", POD.path)]);
}

#[test]
fn a_gate_denies_only_when_it_is_known_to_be_off() {
    let set = object(JOBSET_SPEC, "failurePolicy: {rules: [{action: RestartJob}]}");
    let finding = "jobset/restart-job-gate spec.failurePolicy.rules[0].action";
    assert_eq!(findings(&told("0.12", ""), &set, None), [format!("deny {finding}")]);
    assert_eq!(findings(&told("0.12", "RestartJob=true"), &set, None), NOTHING);
    assert_eq!(findings(&told("0.11", ""), &set, None), NOTHING);
    let mut undiscovered = Engine::default();
    undiscovered.target.discovered = Some(Discovered::default());
    assert_eq!(findings(&undiscovered, &set, None), [format!("warn {finding}")]);
}

#[test]
fn scheduling_fields_change_only_around_a_suspension() {
    let (engine, running) = (Engine::default(), running());
    let suspended = edited(&running, JOBSET_SPEC, "suspend: true");
    let placed = edited(&running, POD_TEMPLATE, "metadata: {labels: {a: b}}\nspec: {nodeSelector: {pool: gpu}}");
    assert_eq!(findings(&engine, &placed, Some(&suspended)), NOTHING);
    assert_eq!(findings(&engine, &suspended, Some(&placed)), NOTHING);
    let refused = ["spec.nodeSelector[pool]", "metadata.labels[a]"];
    let refused = refused.map(|field| format!("deny jobset/replicated-jobs-immutable {}.{field}", POD_TEMPLATE.path));
    assert_eq!(findings(&engine, &placed, Some(&running)), refused);

    let misplaced = edited(&running, POD, "nodeSelector: {pool: 'a b'}");
    assert_eq!(
        findings(&engine, &misplaced, Some(&suspended)),
        [format!("warn pod/node-selector {}.nodeSelector[pool]", POD.path)]
    );
}

#[test]
fn a_block_that_an_update_adds_is_checked() {
    let new = edited(&running(), JOBSET_SPEC, "coordinator: {replicatedJob: leader}");
    assert_eq!(
        findings(&Engine::default(), &new, Some(&running())),
        ["deny jobset/coordinator-job spec.coordinator.replicatedJob"]
    );
}

#[test]
fn scaling_is_checked_like_a_creation() {
    let old = edited(&running(), JOBSET_SPEC, "coordinator: {replicatedJob: workers, podIndex: 1}");
    let new = edited(&old, JOB, "{parallelism: 1, completions: 1}");
    let found = findings(&told("0.12", "ElasticJobSet=true"), &new, Some(&old));
    assert_eq!(found, ["deny jobset/coordinator-pod-index spec.coordinator.podIndex"]);
}

#[test]
fn a_time_to_live_is_harmless_on_a_job_whose_success_ends_the_set() {
    let ended_by = |policy: &str| {
        created(&edited(
            &object(JOB, "ttlSecondsAfterFinished: 60"),
            JOBSET,
            &format!("spec: {{successPolicy: {policy}}}"),
        ))
    };
    let warning = [format!("warn jobset/job-ttl {WORKERS}.template.spec.ttlSecondsAfterFinished")];
    assert_eq!(ended_by("{operator: All}"), warning);
    assert_eq!(ended_by("{operator: Any}"), NOTHING);

    let mut single = edited(&object(JOB, "ttlSecondsAfterFinished: 60"), REPLICATED_JOB, "replicas: 1");
    single["spec"]["replicatedJobs"].as_array_mut().expect("a list").remove(0);
    assert_eq!(created(&single), NOTHING);
}
