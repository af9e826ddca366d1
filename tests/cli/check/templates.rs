//! What is not finished in a repository: placeholders, templates and the assertions of tests.

use serde_json::json;

use crate::cli::check::repository::Repository;
use crate::support::check::{check, command, edited, example, run, summary};

const TOO_MANY: &str = "ray/min-above-max spec.workerGroupSpecs[0].minReplicas";

#[test]
fn in_a_folder_a_placeholder_raises_nothing_and_hides_nothing() {
    for (from, to) in [
        ("name: train", "name: ${NAME}"),
        ("name: train", "name: train\n  labels: {$KEY: a}"),
        ("replicas: 2", "replicas: __WORKERS__"),
        ("replicas: 2", "replicas: '{{ workers }}'"),
        ("16Gi", "${MEMORY}"),
        ("16Gi", "$MEMORY"),
        ("limits: {cpu: 4, memory: 16Gi}", "limits: ${LIMITS}"),
        ("image: rayproject/ray:2.56.0", "image: gcr.io/PROJECT_ID/ray"),
        ("env:", "imagePullPolicy: ${PULL}\n              env:"),
    ] {
        let healthy = edited("raycluster", from, to);
        assert_eq!(check(&["--deny-warnings", "-"], &healthy).code, 1, "a named file must be finished: {to}");
        let run = Repository::empty().write("a.yaml", &healthy).check(&["-ojson", "--deny-warnings"]);
        assert_eq!((run.code, &run.json()["passedOver"]), (0, &json!({"placeholder": 1})), "{to}: {run:?}");

        let faulty = healthy.replace("minReplicas: 1", "minReplicas: 9");
        let report = Repository::empty().write("a.yaml", faulty).check(&["-ojson"]).json();
        assert_eq!(summary(&report, "deny"), [TOO_MANY], "{to}");
    }
}

#[test]
fn a_finding_elsewhere_that_depends_on_a_placeholder_is_dropped() {
    let volume = "16Gi}\n              volumeMounts: [{name: data, mountPath: /data}]\n          \
                  volumes: [{name: $VOLUME, emptyDir: {}}]";
    for text in [
        edited("rayjob", "shutdownAfterJobFinishes: true", "shutdownAfterJobFinishes: ${SHUT_DOWN}"),
        edited("raycluster", "16Gi}", volume),
        edited("rayjob", "pip:", "env_vars: {TARGET: 'gs://$BUCKET/rows'}\n    pip:"),
        edited("rayservice", "route_prefix: /", "deployments: [{name: a, num_replicas: ${REPLICAS}}]"),
    ] {
        assert_eq!(check(&["--deny-warnings", "-"], &text).code, 1, "{text}");
        let run = Repository::empty().write("a.yaml", text).check(&["--deny-warnings"]);
        assert!(run.code == 0 && run.stdout.starts_with("Passed over 1 placeholder."), "{run:?}");
    }
}

#[test]
fn a_placeholder_in_an_image_warns_once_nothing_will_replace_it() {
    for image in ["${REGISTRY}/ray:2.56.0", "<your image>", "gcr.io/PROJECT_ID/ray", "rayproject/ray:$TAG"] {
        let report = check(&["-ojson", "-"], edited("raycluster", "rayproject/ray:2.56.0", image)).json();
        assert_eq!(
            summary(&report, "warn"),
            ["pod/image-reference spec.headGroupSpec.template.spec.containers[0].image"]
        );
    }
}

#[test]
fn a_shells_variable_is_no_placeholder() {
    let text = edited("raycluster", "env:", "command: ['python $SCRIPT', ray start]\n              env:");
    let report = Repository::empty().write("a.yaml", &text).check(&["-ojson"]).json();
    assert_eq!(report["objects"][0]["findings"], check(&["-ojson", "-"], text).json()["objects"][0]["findings"]);
    assert_eq!(report["passedOver"], json!(null));
}

#[test]
fn a_name_is_reported_as_it_is_written() {
    let template = edited("raycluster", "16Gi", "${MEMORY}").replace("name: train", "name: '${NAME}-a'");
    let report = Repository::empty().write("a.yaml", template).check(&["-ojson"]).json();
    assert_eq!(report["objects"][0]["name"], "${NAME}-a");
}

#[test]
fn a_fix_leaves_placeholders_as_they_are() {
    let template = edited("raycluster", "16Gi", "${MEMORY}");
    let repository = Repository::empty();
    repository.write("a.yaml", template.replace("replicas: 2", "replicas: '2'"));
    assert_eq!(repository.check(&["--fix", "--unsafe-fixes"]).code, 0);
    assert_eq!(std::fs::read_to_string(repository.path("a.yaml")).unwrap(), template);
}

#[test]
fn a_template_with_another_extension_is_counted_if_it_names_our_kind() {
    let repository = Repository::empty();
    repository.write("set.yaml.tmpl", example("broken/jobset")).write("job.j2", example("broken/rayjob"));
    let run = repository.write("page.tmpl", "<p>{{ .Title }}</p>").check(&["-ojson"]);
    assert_eq!((run.code, &run.json()["passedOver"]), (0, &json!({"otherTemplate": 2})));
}

#[test]
fn the_assertions_of_a_test_are_no_manifests() {
    let test = "
        apiVersion: chainsaw.kyverno.io/v1alpha1
        kind: Test
        spec:
          steps:
            - try:
                - apply: {file: applied.yaml}
                - assert: {file: expected.yaml}
                - error: {file: ../absent/*.yaml}
                - apply: {file: refused.yaml, expect: [{check: {($error != null): true}}]}";
    let repository = Repository::empty();
    for name in ["a/applied", "a/expected", "a/refused", "absent/set", "kuttl/00-assert", "kuttl/01-errors-gone"] {
        repository.write(&format!("{name}.yaml"), example("broken/jobset"));
    }
    repository.write("a/chainsaw-test.yaml", test);
    assert_eq!(repository.files(&[]), ["a/applied.yaml"]);
    assert_eq!(repository.check(&["-ojson"]).json()["passedOver"]["testAssertion"], 5);
    assert_eq!(repository.check(&["--force-exclude", "a/expected.yaml"]).code, 0);
}

#[test]
fn standard_input_can_stand_for_a_file() {
    let repository = Repository::healthy();
    let fixable = edited("raycluster", "replicas: 2", "replicas: '2'");
    let as_file = |args: &[&str]| run(command().current_dir(repository.path("")).arg("check").args(args), &fixable);

    let shown = as_file(&["-oconcise", "--stdin-filename=jobs/new.yaml"]);
    let expected = "jobs/new.yaml:19:17: error: RayCluster train: spec.workerGroupSpecs[0].replicas: this is a string, \
                    and the API server takes only a whole number; remove the quotes [schema/wrong-type]\n";
    assert_eq!((shown.code, &*shown.stdout), (1, expected));

    let fixed = as_file(&["--fix", "--force-exclude", "--stdin-filename=jobs/set.yaml"]);
    assert_eq!((fixed.code, fixed.stdout), (0, example("good/raycluster")));
    assert_eq!(std::fs::read_to_string(repository.path("jobs/set.yaml")).unwrap(), example("good/jobset"));
    for file in ["chart/templates/new.yaml", "overlays/dev/patches/pause.yaml", "old/a.yaml"] {
        let left_alone = as_file(&["--fix", "--force-exclude", "--exclude=old", "--stdin-filename", file]);
        assert_eq!((left_alone.code, &left_alone.stdout), (0, &fixable), "{file}");
    }
}
