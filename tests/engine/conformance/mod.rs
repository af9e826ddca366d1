//! Objects with known verdicts, sent through both webhooks. README.md describes the cases.

mod case;
mod path;
mod webhooks;

use case::{Case, Expect, Input};
use serde_json::{Value, json};
use webhooks::Outcome;

/// One test for each file of `cases/`.
macro_rules! families {
    ($($family:ident)*) => {
        const FAMILIES: &[&str] = &[$(stringify!($family)),*];
        $(#[test]
        fn $family() {
            holds(&file_name(stringify!($family)));
        })*
    };
}

families! {
    job jobset_claims jobset_policies jobset_spec jobset_updates
    pod_containers pod_env pod_ports pod_probes pod_resources pod_scheduling pod_security pod_spec pod_volumes
    raycronjob rayjob rayservice
    combined_jobset combined_ray reported written
    raycluster_autoscaler raycluster_fault_tolerance raycluster_groups raycluster_history raycluster_security
    raycluster_spec
}

#[test]
fn every_file_has_a_test() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engine/conformance/cases")).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(FAMILIES.iter().any(|family| name == *file_name(family)), "add {name:?} to `families!`");
    }
}

fn file_name(family: &str) -> String {
    format!("{}.yaml", family.replace('_', "-"))
}

fn holds(file: &str) {
    let cases: Vec<Case> = case::load(&format!("cases/{file}"));
    assert!(!cases.is_empty(), "{file} has no cases");
    let mut failures = Vec::new();
    for (number, case) in (1..).zip(&cases) {
        let engine = webhooks::engine(&case.gates);
        for input in case.inputs() {
            let problems = problems(case, &input, &webhooks::admit(&engine, &input));
            if !problems.is_empty() {
                failures.push(format!("{file}, case {number}: {}\n  {}", input.name, problems.join("\n  ")));
            }
        }
    }
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

fn problems(case: &Case, input: &Input, outcome: &Outcome) -> Vec<String> {
    let mut problems = Vec::new();
    let (allowed, warned) = (outcome.allowed, !outcome.warnings.is_empty());
    let as_expected = match case.expect {
        Expect::Admit => allowed,
        Expect::Quiet => allowed && !warned,
        Expect::Warn => allowed && warned,
        Expect::Flag => !allowed || warned,
        Expect::Deny => !allowed,
    };
    if !as_expected {
        let refuser = case.refused_by.map(|refuser| format!(" (refused by: {refuser:?})")).unwrap_or_default();
        problems.push(format!("expected {:?}{refuser}, but allowed is {allowed} and warned is {warned}", case.expect));
    }
    for (list, listed, found) in
        [("denials", &case.denials, &outcome.denials), ("warnings", &case.warnings, &outcome.warnings)]
    {
        let mut listed = listed.clone();
        listed.sort();
        if listed != *found {
            problems.push(format!("{list}: listed {listed:?}, found {found:?}"));
        }
    }
    let listed = case.defaults.iter().map(|(field, value)| (path::absolute(&input.at, field), value.clone()));
    for (field, expected) in listed.chain(jobset_defaults(input).filter(|_| allowed)) {
        let stored = path::get(&outcome.stored, &field);
        if *stored != expected {
            problems.push(format!("{field} is stored as {stored}, not {expected}"));
        }
    }
    problems
}

/// What JobSet's own webhook fills into every new JobSet that lacks it. No case needs to list these.
fn jobset_defaults(input: &Input) -> impl Iterator<Item = (String, Value)> {
    let of_set = [
        ("network.enableDNSHostnames", json!(true)),
        ("network.publishNotReadyAddresses", json!(true)),
        ("successPolicy.operator", json!("All")),
        ("startupPolicy.startupPolicyOrder", json!("AnyOrder")),
    ];
    let jobs = input.object["spec"]["replicatedJobs"].as_array().map_or(0, Vec::len);
    let of_jobs = (0..jobs).flat_map(|index| {
        [("completionMode", "Indexed"), ("template.spec.restartPolicy", "OnFailure")]
            .map(|(field, value)| (format!("spec.replicatedJobs[{index}].template.spec.{field}"), json!(value)))
    });
    let is_new_jobset = input.object["kind"] == "JobSet" && input.old.is_none();
    let all = of_set.into_iter().map(|(field, value)| (format!("spec.{field}"), value)).chain(of_jobs);
    all.filter(move |(field, _)| is_new_jobset && path::get(&input.object, field).is_null())
}
