//! Against what the real Trainer 2.3.0 did with each TrainJob of the recorded cases.

use anteroom::cluster::knowledge::Snapshot;
use anteroom::engine::{Engine, Stage, Submission};
use anteroom::facts::{Facts, Target};
use anteroom::model::kinds::JobSet;
use anteroom::model::{Document, Field, FieldPath, Kind, Node, equality};
use anteroom::workload::{Origin, Workload};
use jiff::Timestamp;
use serde_json::Value;

fn cases_with(key: &str) -> Vec<Value> {
    let path = std::env::var("ANTEROOM_TEST_TRAINER_CASES").expect("ANTEROOM_TEST_TRAINER_CASES names the cases' file");
    let text = std::fs::read_to_string(path).unwrap();
    let cases = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    cases.filter(|case| case.get(key).is_some()).collect()
}

fn facts(case: &Value) -> Facts {
    let mut snapshot = Snapshot::default();
    for object in case["clusterObjects"].as_array().into_iter().flatten() {
        snapshot.add(object.clone(), "default").unwrap();
    }
    snapshot.into_facts()
}

/// Every field of the JobSet's labels, annotations and spec is compared, so also the counts, images, resources and
/// variables of the Pod groups.
#[test]
#[ignore = "needs the recorded cases in ANTEROOM_TEST_TRAINER_CASES"]
fn a_train_job_is_lowered_to_the_jobset_that_trainer_built() {
    let cases = cases_with("jobSet");
    let mut differences = Vec::new();
    let mut compared = 0;
    for case in cases.iter().filter(|case| !case["jobSet"].is_null()) {
        let name = case["name"].as_str().unwrap();
        let facts = facts(case);
        let job = Document::from_value(&case["object"]);
        let origin = Origin { kind: Kind::TrainJob, namespace: None, object: job.root(), old: None };
        let workload = Workload::in_cluster(origin, &Target::default(), &facts);
        assert!(!workload.is_partial, "{name}");
        let ours = workload.jobset.unwrap();

        let real = Document::from_value(&case["jobSet"]);
        let real_workload =
            Workload::of(Origin { kind: Kind::JobSet, object: real.root(), ..origin }, &Target::default());
        let counts = |workload: &Workload<'_>| -> Vec<_> {
            workload.groups.iter().map(|group| (group.name.to_owned(), group.count)).collect()
        };
        assert_eq!(counts(&workload), counts(&real_workload), "{name}");

        // Two results are not reproduced: the duplicates that colliding ports become, and torchtune's recipe.
        let has_colliding_ports = case["expect"] == "deny" && name.contains("unnamed-port");
        let runs_torchtune = case["object"]["spec"]["trainer"]["command"] == serde_json::json!(["tune", "run"]);
        let is_left_out = |field: Node<'_>| match field.key() {
            "ports" => has_colliding_ports,
            "command" => runs_torchtune,
            _ => false,
        };
        let real = JobSet::view(real.root());
        let mut different = equality::differences(real.spec(), ours.spec(), is_left_out);
        different.extend(equality::differences(real.metadata().labels(), ours.metadata().labels(), is_left_out));
        different.extend(equality::differences(
            real.metadata().annotations(),
            ours.metadata().annotations(),
            is_left_out,
        ));
        differences
            .extend(different.into_iter().map(|field| format!("{name}: {}", FieldPath::of(field, JobSet::SCHEMA))));
        compared += 1;
    }
    println!("{compared} JobSets compared");
    assert!(compared > 100);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// The conformance runner passes over a case that has both a stored object and a cluster.
#[test]
#[ignore = "needs the recorded cases in ANTEROOM_TEST_TRAINER_CASES"]
fn an_update_gets_the_verdict_of_trainer_and_the_api_server() {
    let cases = cases_with("oldObject");
    assert!(cases.len() > 10);
    for case in cases {
        let engine = Engine { facts: facts(&case).into(), ..Engine::default() };
        let creation = Submission::create(Kind::TrainJob, Timestamp::UNIX_EPOCH);
        let update = Submission { old: Some(&case["oldObject"]), ..creation };
        // The object is as the API server received it, so kubectl's merge is left out.
        let stages = [Stage::Decoding, Stage::CrdDefaults, Stage::Schema, Stage::Validation];
        let verdict = engine.run(&stages, &update, &mut case["object"].clone());
        let context =
            format!("{}: {:?}", case["name"], verdict.findings.iter().map(ToString::to_string).collect::<Vec<_>>());
        assert_eq!(verdict.allowed(), case["expect"] != "deny", "{context}");
        assert!(case["expect"] != "quiet" || verdict.findings.is_empty(), "{context}");
    }
}
