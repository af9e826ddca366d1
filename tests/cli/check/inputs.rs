//! What `check` reads: files, folders and standard input, sound or not.

use std::fs;

use serde_json::json;

use crate::support::check::{check, command, edited, example, report, run, summary};

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

#[test]
fn the_good_examples_have_no_finding() {
    let run = check(&["--deny-warnings", "manifests/examples/good"], "");
    assert_eq!((run.code, &*run.stdout), (0, "Checked 4 objects: no findings.\n"));
}

#[test]
fn each_broken_example_shows_both_of_its_faults() {
    let head = "headGroupSpec.template.spec.containers[0]";
    assert_eq!(
        summary(&check(&["-o", "json", "manifests/examples/broken"], "").json(), "deny"),
        [
            "jobset/success-policy-target spec.successPolicy.targetReplicatedJobs[0]",
            "schema/unknown-field spec.replicatedJobs[1].template.spec.paralelism",
            "ray/min-above-max spec.workerGroupSpecs[0].minReplicas",
            "schema/wrong-type spec.workerGroupSpecs[0].template.spec.containers[0].env[0].value",
            "rayjob/ttl-needs-shutdown spec.ttlSecondsAfterFinished",
            &format!("schema/malformed-value spec.rayClusterSpec.{head}.resources.limits[memory]"),
            "rayservice/upgrade-type spec.upgradeStrategy.type",
            &format!("schema/unknown-field spec.rayClusterConfig.{head}.limits"),
        ]
    );
}

#[test]
fn a_folder_is_read_in_order_and_a_bad_file_hides_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let good = example("good/jobset");
    for (name, text) in [
        ("a.yaml", "a:\n\tkind: JobSet"),
        ("b/c.YML", &format!("{CONFIG_MAP}---\nb: [\n---\n{good}")),
        ("d.yaml", &good),
        ("notes.txt", &good),
        (".git/e.yaml", &good),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let run = run(command().args(["check", "-o", "json"]).current_dir(&folder), "");
    let report = run.json();
    let column = |list: &str, key: &str| {
        json!(report[list].as_array().unwrap().iter().map(|item| &item[key]).collect::<Vec<_>>())
    };
    assert_eq!(column("objects", "file"), json!(["b/c.YML", "d.yaml"]));
    assert_eq!((column("errors", "file"), column("errors", "line")), (json!(["a.yaml", "b/c.YML"]), json!([2, 5])));
    assert_eq!((run.code, &report["skipped"]), (1, &json!(1)));
}

#[test]
fn a_missing_file_is_exit_2_after_the_others_are_checked() {
    let run = check(&["absent.yaml", "manifests/examples/good"], "");
    assert_eq!(run.code, 2);
    assert!(run.stdout.contains("absent.yaml") && run.stdout.contains("Checked 4 objects"), "{run:?}");
}

#[test]
fn finding_nothing_is_said_and_empty_input_fails() {
    for (args, input, code) in
        [(&["-"][..], CONFIG_MAP, 0), (&["-"], "# nothing\n", 2), (&["-", "--allow-empty"], "", 0)]
    {
        let run = check(args, input);
        assert_eq!((run.code, &*run.stdout), (code, ""));
        assert!(run.stderr.contains("found no RayCluster"), "{run:?}");
    }
}

#[test]
fn lists_and_json_streams_are_opened() {
    let typed = json!({"apiVersion": "ray.io/v1", "kind": "RayJobList", "items": [{"metadata": {"name": "a"}}]});
    let inner = json!({"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"generateName": "b-"}});
    let mixed = json!({"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Pod"}, inner]});
    let report = report(&[], format!("{typed}\n{mixed}"));
    let found: Vec<_> =
        report["objects"].as_array().unwrap().iter().map(|object| [&object["kind"], &object["name"]]).collect();
    assert_eq!(found, [["RayJob", "a"], ["JobSet", "b-"]]);
    assert_eq!(report["skipped"], 1);
    assert!(!summary(&report, "deny").iter().any(|finding| finding.starts_with("schema/")), "{report}");
}

#[test]
fn a_misspelt_type_is_denied_and_another_projects_kind_is_skipped() {
    for (from, to, field) in [
        ("ray.io/v1", "ray.io/v1beta1", "apiVersion"),
        ("ray.io/v1", "rey.io/v1", "apiVersion"),
        ("ray.io/v1", "v1", "apiVersion"),
        ("apiVersion: ray.io/v1\n", "", "apiVersion"),
        ("RayCluster", "Raycluster", "kind"),
    ] {
        assert_eq!(
            summary(&report(&[], edited("raycluster", from, to)), "deny"),
            [format!("schema/unknown-type {field}")]
        );
    }
    assert_eq!(
        report(&[], edited("raycluster", "kind: RayCluster\n", ""))["errors"][0]["message"],
        "the object has no kind that its API group serves"
    );
    assert_eq!(report(&[], edited("raycluster", "RayCluster", "Cluster"))["errors"][0]["line"], 1);
    assert_eq!(report(&[], edited("raycluster", "ray.io/v1", "example.com/v1"))["skipped"], 1);
}

#[test]
fn an_endless_input_is_refused_at_the_size_limit() {
    let run = check(&["/dev/zero"], "");
    assert_eq!(run.code, 2);
    assert!(run.stdout.contains("larger than the limit of 128 MiB"), "{run:?}");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(run(command().args(["completions", shell]), "").stdout.contains("deny-warnings"), "{shell}");
    }
}
