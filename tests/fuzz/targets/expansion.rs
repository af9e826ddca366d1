//! Variables and a script wherever the kubelet and bash expand them: no review faults, and an unchanged update passes.
//!
//! The input is the script and then the values of the variables, with a NUL byte before each value.
#![no_main]

use anteroom::engine::{Engine, Stage, Submission};
use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::{Value, json};

/// They repeat, so that a variable can refer to its own earlier value.
const NAMES: [&str; 2] = ["A", "a"];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut parts = input.split('\0');
    let script = parts.next().unwrap_or_default();
    let env: Value = NAMES.iter().cycle().zip(parts).map(|(name, value)| json!({"name": name, "value": value})).collect();

    let mut job = healthy(Kind::RayJob);
    job["spec"]["entrypoint"] = script.into();
    job["spec"]["metadata"] = json!({"note": script});
    let cluster = &mut job["spec"]["rayClusterSpec"];
    run_in_bash(&mut cluster["headGroupSpec"]["template"], script, &env);
    let workers = &mut cluster["workerGroupSpecs"][0];
    workers["rayStartParams"] = json!({"node-name": script});
    workers["template"]["spec"]["containers"][0]["env"] = env.clone();
    review(Kind::RayJob, job);

    let mut set = healthy(Kind::JobSet);
    run_in_bash(&mut set["spec"]["replicatedJobs"][0]["template"]["spec"]["template"], script, &env);
    review(Kind::JobSet, set);
});

fn run_in_bash(template: &mut Value, script: &str, env: &Value) {
    let container = &mut template["spec"]["containers"][0];
    container["command"] = json!(["bash", "-c", script]);
    container["env"] = env.clone();
}

fn review(kind: Kind, mut object: Value) {
    let stored = object.clone();
    let update = Submission { old: Some(&stored), ..Submission::create(kind, Default::default()) };
    let verdict = Engine::default().run(&[Stage::Validation], &update, &mut object);
    assert!(!verdict.faulted && verdict.allowed(), "{verdict:?}");
}
