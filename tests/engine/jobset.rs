//! What JobSet's examples do not show: boundaries, versions and updates.

use anteroom::facts::Discovered;
use anteroom::model::Kind;
use anteroom::rules::example::*;

use crate::support::case::{Case, a};

fn running() -> Case {
    a(Kind::JobSet).defaulted()
}

#[test]
fn a_pod_name_may_have_exactly_63_characters() {
    for (key, longest) in [("name", 45), ("generateName", 40)] {
        let unnamed = a(Kind::JobSet).with("metadata", "name: null");
        let named = |length| unnamed.clone().with("metadata", &format!("{key}: {}", "n".repeat(length)));
        named(longest).passes();
        named(longest + 1).gets("deny jobset/pod-name", "spec.replicatedJobs[1].name");
    }
}

#[test]
fn a_bad_jobset_name_is_reported_once() {
    assert_eq!(a(Kind::JobSet).with("metadata", "name: train.v2").lines(), ["deny jobset/job-name metadata.name"]);
}

#[test]
fn a_template_that_makes_no_job_only_warns() {
    let set = a(Kind::JobSet).at(CONTAINER, "name: Main").at(REPLICATED_JOB, "replicas: 0");
    set.gets("warn pod/container-name", &format!("{}.name", CONTAINER.path));
}

#[test]
fn what_the_controller_overwrites_cannot_be_wrong() {
    let overwritten = "metadata: {labels: {jobset.sigs.k8s.io/job-index: '?'}}\nspec: {subdomain: A.b}";
    let set = a(Kind::JobSet).at(POD_TEMPLATE, overwritten);
    set.passes();
    let without_hostnames = set.at(JOBSET_SPEC, "network: {enableDNSHostnames: false}");
    without_hostnames.gets("deny pod/hostname", &format!("{}.subdomain", POD.path));
}

#[test]
fn a_gate_denies_only_when_it_is_known_to_be_off() {
    let field = "spec.failurePolicy.rules[0].action";
    let mut set = a(Kind::JobSet).at(JOBSET_SPEC, "failurePolicy: {rules: [{action: RestartJob}]}");
    set.clone().jobset("0.12").gets("deny jobset/restart-job-gate", field);
    set.clone().jobset("0.12").gates("RestartJob=true").passes();
    set.clone().jobset("0.11").passes();
    set.engine.target.discovered = Some(Discovered::default());
    set.gets("warn jobset/restart-job-gate", field);
}

#[test]
fn scheduling_fields_change_only_around_a_suspension() {
    let suspended = running().at(JOBSET_SPEC, "suspend: true");
    let placed = running().at(POD_TEMPLATE, "metadata: {labels: {a: b}}\nspec: {nodeSelector: {pool: gpu}}");
    placed.clone().replacing(&suspended).passes();
    suspended.clone().replacing(&placed).passes();
    let refused = ["spec.nodeSelector[pool]", "metadata.labels[a]"];
    let refused = refused.map(|field| format!("deny jobset/replicated-jobs-immutable {}.{field}", POD_TEMPLATE.path));
    assert_eq!(placed.replacing(&running()).lines(), refused);

    let misplaced = running().at(POD, "nodeSelector: {pool: 'a b'}").replacing(&suspended);
    misplaced.gets("warn pod/node-selector", &format!("{}.nodeSelector[pool]", POD.path));
}

#[test]
fn a_block_that_an_update_adds_is_checked() {
    let update = running().stored().at(JOBSET_SPEC, "coordinator: {replicatedJob: leader}");
    update.gets("deny jobset/coordinator-job", "spec.coordinator.replicatedJob");
}

#[test]
fn scaling_is_checked_like_a_creation() {
    let stored = running().at(JOBSET_SPEC, "coordinator: {replicatedJob: workers, podIndex: 1}").stored();
    let scaled = stored.at(JOB, "{parallelism: 1, completions: 1}").jobset("0.12").gates("ElasticJobSet=true");
    scaled.gets("deny jobset/coordinator-pod-index", "spec.coordinator.podIndex");
}

#[test]
fn a_time_to_live_is_harmless_on_a_job_whose_success_ends_the_set() {
    let with_ttl = || a(Kind::JobSet).at(JOB, "ttlSecondsAfterFinished: 60");
    let field = format!("{}.ttlSecondsAfterFinished", JOB.path);
    with_ttl().at(JOBSET_SPEC, "successPolicy: {operator: All}").gets("warn jobset/job-ttl", &field);
    with_ttl().at(JOBSET_SPEC, "successPolicy: {operator: Any}").passes();

    let only_job = with_ttl().at(REPLICATED_JOB, "replicas: 1").edit(|set| {
        set["spec"]["replicatedJobs"].as_array_mut().expect("a list").remove(0);
    });
    only_job.passes();
}
