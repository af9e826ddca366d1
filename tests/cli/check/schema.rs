//! The CRDs' schemas, which `check` enforces in the API server's place.

use crate::support::check::{edited, file, findings, report, summary};

const WORKER: &str = "spec.workerGroupSpecs[0]";
const CONTAINER: &str = "spec.workerGroupSpecs[0].template.spec.containers[0]";

/// Asserts that `text` has exactly one denial.
#[track_caller]
fn denies(text: String, rule: &str, field: &str, hint: &str) {
    let report = report(&[], text);
    assert_eq!(summary(&report, "deny"), [format!("schema/{rule} {field}")]);
    let given = findings(&report).find(|finding| finding["severity"] == "deny").unwrap()["hint"].as_str().unwrap();
    assert!(given.contains(hint), "{given}");
}

fn cluster(from: &str, to: &str) -> String {
    edited("raycluster", from, to)
}

#[test]
fn wrong_types_say_how_to_write_the_value() {
    let value = format!("{CONTAINER}.env[0].value");
    denies(cluster("\"4\"", "4"), "wrong-type", &value, "put it in quotes");
    denies(cluster("\"4\"", "off"), "wrong-type", &value, "on and off as booleans");
    denies(cluster("\"0\"", "0"), "wrong-type", "spec.headGroupSpec.rayStartParams[num-cpus]", "quotes");
    denies(cluster("replicas: 2", "replicas: '2'"), "wrong-type", &format!("{WORKER}.replicas"), "remove the quotes");
    denies(cluster("- name: OMP", "  name: OMP"), "wrong-type", &format!("{CONTAINER}.env"), "start each item");
    denies(cluster("name: train", "name: 7"), "wrong-type", "metadata.name", "quotes");
}

#[test]
fn a_finalizer_of_a_workload_needs_no_domain_but_two_exclude_each_other() {
    let finalizers = |list| cluster("name: train", &format!("name: train\n  finalizers: {list}"));
    assert_eq!(report(&[], finalizers("[hold, orphan]"))["objects"][0]["allowed"], true);
    denies(finalizers("[orphan, foregroundDeletion]"), "invalid-metadata", "metadata.finalizers", "keep only one");
}

#[test]
fn a_fractional_quantity_passes_since_the_webhook_quotes_it() {
    for kind in ["jobset", "raycluster", "rayjob", "rayservice"] {
        assert_eq!(report(&[], edited(kind, "{cpu: ", "{cpu: 1."))["objects"][0]["allowed"], true, "{kind}");
    }
}

#[test]
fn unknown_fields_get_a_spelling_or_a_home() {
    let unknown = |text, field: &str, hint: &str| denies(text, "unknown-field", field, hint);
    unknown(cluster("maxReplicas", "max_replicas"), &format!("{WORKER}.max_replicas"), "did you mean \"maxReplicas\"?");
    unknown(
        cluster("image:", "imgae:"),
        "spec.headGroupSpec.template.spec.containers[0].imgae",
        "did you mean \"image\"?",
    );
    let with = |lines: &str| cluster("16Gi}\n", &format!("16Gi}}\n{lines}\n"));
    let pod = format!("{WORKER}.template.spec");
    unknown(
        with("              nodeSelector: {a: b}"),
        &format!("{CONTAINER}.nodeSelector"),
        &format!("belongs under {pod};"),
    );
    unknown(
        with("          workingDir: /"),
        &format!("{pod}.workingDir"),
        &format!("belongs under {CONTAINER}; indent"),
    );
    unknown(
        cluster("replicas: 2", "tolerations: []"),
        &format!("{WORKER}.tolerations"),
        &format!("belongs under {pod};"),
    );
    unknown(with("labels: {a: b}"), "labels", "belongs under");
    unknown(with("\u{a0}\u{a0}suspend: true"), "\u{a0}\u{a0}suspend", "no-break spaces");
    unknown(with("colour:"), "colour", "the fields here are apiVersion");
}

#[test]
fn an_unknown_field_can_be_made_a_warning() {
    let config = file("rules: {schema/unknown-field: warn}");
    let report =
        report(&["--config", config.path().to_str().unwrap()], cluster("rayVersion", "future: 1\n  rayVersion"));
    assert_eq!(
        (summary(&report, "deny"), summary(&report, "warn")),
        (vec![], vec!["schema/unknown-field spec.future".into()])
    );
}

#[test]
fn required_fields_enums_keys_and_metadata_are_enforced() {
    denies(
        cluster("groupName: workers", "groupName:"),
        "missing-field",
        &format!("{WORKER}.groupName"),
        "give groupName a value",
    );
    denies(
        edited("jobset", "Complete", "Completed"),
        "unknown-value",
        "spec.replicatedJobs[1].dependsOn[0].status",
        "\"Complete\"",
    );
    let ports = "ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}, {containerPort: 80, protocol: UDP}]";
    let repeated = cluster("env:", &format!("{ports}\n              env:"));
    denies(repeated, "duplicate-item", &format!("{CONTAINER}.ports[1].containerPort"), "remove");
    denies(cluster("name: train", "labels: {}"), "invalid-metadata", "metadata.name", "generateName");
    let in_order = edited("jobset", "spec:\n", "spec:\n  startupPolicy: {startupPolicyOrder: InOrder}\n");
    denies(in_order, "broken-constraint", "spec.replicatedJobs[1].dependsOn", "remove spec.startupPolicy");
}

#[test]
fn a_generated_name_is_judged_at_its_full_length() {
    let allowed = |length| {
        let prefix = format!("generateName: {}-", "a".repeat(length));
        report(&[], cluster("name: train", &prefix))["objects"][0]["allowed"].as_bool()
    };
    assert_eq!((allowed(47), allowed(48)), (Some(true), Some(false)), "a RayCluster's name may have 53 bytes");
}

#[test]
fn v1alpha1_is_judged_by_its_own_schema() {
    let alpha = cluster("ray.io/v1", "ray.io/v1alpha1");
    let clean = report(&[], &alpha);
    assert_eq!(
        (summary(&clean, "deny"), summary(&clean, "warn")),
        (vec![], vec!["schema/deprecated-version apiVersion".into()])
    );
    denies(
        alpha.replace("replicas: 2", "numOfHosts: 1"),
        "unknown-field",
        &format!("{WORKER}.numOfHosts"),
        "ray.io/v1",
    );
}

#[test]
fn a_field_newer_than_the_operator_is_a_warning() {
    let text = cluster("rayVersion", "upgradeStrategy: {type: Recreate}\n  rayVersion");
    assert_eq!(
        summary(&report(&["--kuberay-version=1.5"], &text), "warn"),
        ["schema/unknown-field spec.upgradeStrategy"]
    );
    assert!(summary(&report(&["--kuberay-version=1.6"], &text), "warn").is_empty());
}

#[test]
fn a_repeated_key_is_a_warning_at_the_value_that_is_lost() {
    let report = report(&[], cluster("replicas: 2", "replicas: 3\n      replicas: 2"));
    assert_eq!(summary(&report, "warn"), [format!("yaml/duplicate-key {WORKER}.replicas")]);
    assert_eq!(findings(&report).next().unwrap()["line"], 19);
}

#[test]
fn a_repeated_key_with_an_equal_value_loses_nothing() {
    let report = report(&[], cluster("replicas: 2", "replicas: 2\n      replicas: 2"));
    assert_eq!(findings(&report).count(), 0);
}
