//! `check --old`.

use crate::support::check::{KINDS, check, edited, example, file, report, summary};

fn denials(old: &str, new: &str) -> Vec<String> {
    summary(&report(&["--old", file(old).path().to_str().unwrap()], new), "deny")
}

#[test]
fn an_unchanged_manifest_is_a_valid_update_of_itself_and_of_its_stored_form() {
    for manifest in KINDS.map(|kind| example(&format!("good/{kind}"))) {
        assert!(denials(&manifest, &manifest).is_empty());
        assert!(denials(&check(&["--print-stored", "-"], &manifest).stdout, &manifest).is_empty());
    }
}

#[test]
fn only_new_faults_are_denied() {
    let faulty = edited("raycluster", "minReplicas: 1", "minReplicas: 8");
    assert_eq!(
        denials(&example("good/raycluster"), &faulty),
        ["ray/min-above-max spec.workerGroupSpecs[0].minReplicas"]
    );
    assert!(denials(&faulty, &format!("{faulty}  suspend: true\n")).is_empty());
}

#[test]
fn immutable_fields_are_compared() {
    assert_eq!(
        denials(&example("good/jobset"), &edited("jobset", "All", "Any")),
        ["schema/immutable-field spec.successPolicy"]
    );
}

#[test]
fn objects_are_paired_by_kind_namespace_and_name() {
    let in_namespace =
        |text: String, namespace| text.replacen("metadata:", &format!("metadata:\n  namespace: {namespace}"), 1);
    let (old, new) = (in_namespace(example("good/jobset"), "a"), edited("jobset", "All", "Any"));
    assert_eq!(denials(&old, &new).len(), 1);
    let run = check(&["--old", file(old).path().to_str().unwrap(), "-"], in_namespace(new, "b"));
    assert_eq!((run.code, &*run.stderr), (0, "note: JobSet b/train is not in --old, so it is judged as new\n"));
}

#[test]
fn an_unusable_old_file_stops_the_run() {
    for (old, cause) in [("a: 1", "holds no RayCluster"), ("a:\n\tb", ":2: a tab")] {
        let run = check(&["--old", file(old).path().to_str().unwrap(), "manifests/examples/good"], "");
        assert!(run.code == 2 && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn a_stored_object_keeps_its_own_defaults_whatever_is_configured() {
    let (first, later) = (file("defaults: [{nodeSelector: {pool: a}}]"), file("defaults: [{labels: {site: b}}]"));
    let [first, later] = [&first, &later].map(|config| config.path().to_str().unwrap());
    let manifest = example("good/jobset");
    let stored = check(&["--config", first, "--print-stored", "-"], &manifest).stdout;
    let again =
        check(&["--config", later, "--old", file(&stored).path().to_str().unwrap(), "--print-stored", "-"], &manifest);
    assert!(stored.contains("pool: a"), "{stored}");
    let parse = anteroom::rules::example::parse;
    assert_eq!((again.code, parse(&again.stdout)), (0, parse(&stored)));
}
