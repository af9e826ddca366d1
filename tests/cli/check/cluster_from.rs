//! `--cluster-from`: facts from files.

use serde_json::Value;

use crate::support::check::*;

const POD: &str = "spec.replicatedJobs[0].template.spec.template.spec";

/// A JobSet of one Pod in no namespace. `pod` and `container` are further fields.
fn jobset(pod: &str, container: &str) -> String {
    format!(
        "{{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, metadata: {{name: train}}, spec: {{replicatedJobs: [
          {{name: workers, template: {{spec: {{template: {{spec: {{
            containers: [{{name: main, image: 'example.com/train:1', {container}}}], {pod}}}}}}}}}}}]}}}}"
    )
}

fn core(kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: {kind}, metadata: {{{metadata}}}, {rest}}}\n")
}

fn against(cluster: &str, flags: &[&str], input: &str) -> Value {
    let cluster = file(cluster);
    report(&[&["--cluster-from", cluster.path().to_str().unwrap()], flags].concat(), input)
}

fn warnings(cluster: &str, input: &str) -> Vec<String> {
    summary(&against(cluster, &[], input), "warn")
}

#[test]
fn a_source_is_known_once_the_files_hold_one_of_its_objects() {
    let pod = jobset("serviceAccountName: trainer, runtimeClassName: gvisor", "");
    let missing = [format!("cluster/service-account-missing {POD}.serviceAccountName")];
    assert_eq!(warnings(&core("ServiceAccount", "name: other", ""), &pod), missing);
    assert_eq!(warnings(&core("ServiceAccount", "name: trainer, namespace: ml", ""), &pod), missing);
    assert_eq!(warnings(&core("ServiceAccount", "name: trainer", ""), &pod), [""; 0]);
}

#[test]
fn objects_without_a_namespace_go_to_that_of_the_flag() {
    let pod = jobset("serviceAccountName: trainer", "");
    for metadata in ["name: trainer", "name: trainer, namespace: ml"] {
        let report = against(&core("ServiceAccount", metadata, ""), &["-n", "ml"], &pod);
        assert_eq!((summary(&report, "warn").len(), &report["objects"][0]["namespace"]), (0, &"ml".into()));
    }
}

#[test]
fn the_checked_manifests_count_as_applied() {
    let input = jobset("serviceAccountName: trainer", "") + "\n" + &core("ServiceAccount", "name: trainer", "");
    assert_eq!(warnings(&core("ServiceAccount", "name: other", ""), &input), [""; 0]);
}

#[test]
fn folders_lists_and_repeated_flags_add_up() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("teams")).unwrap();
    let quota = core("ResourceQuota", "name: cpu, labels: null", "spec: {hard: {requests.cpu: 1}}");
    std::fs::write(folder.path().join("teams/quota.yaml"), quota).unwrap();
    let saved = file(
        "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Node, metadata: {name: a}, status: {capacity: {cpu: 1}}}]}",
    );
    let [folder, saved] = [folder.path(), saved.path()].map(|path| path.to_str().unwrap());
    let report =
        report(&["--cluster-from", folder, "--cluster-from", saved], jobset("", "resources: {requests: {cpu: 2}}"));
    assert_eq!(
        summary(&report, "warn"),
        ["cluster/quota-exceeded spec".to_owned(), format!("cluster/pod-too-large {POD}.containers[0].resources")]
    );
    assert!(report.to_string().contains("request at most cpu 1 for the whole Pod"), "{report}");
}

#[test]
fn files_get_what_the_api_server_would_add() {
    // A maximum is also the default limit, and that the default request.
    let cluster = core("LimitRange", "name: bounds", "spec: {limits: [{type: Container, max: {cpu: 4}}]}")
        + &core("ResourceQuota", "name: cpu", "spec: {hard: {requests.cpu: 3}}")
        + "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 1}";
    let pod = jobset("priorityClassName: system-node-critical", "");
    assert_eq!(warnings(&cluster, &pod), ["cluster/quota-exceeded spec"]);
}

#[test]
fn a_file_that_cannot_be_used_is_an_error_that_names_its_place() {
    for (cluster, expected) in [
        (
            core("ResourceQuota", "name: a", "spec: {hard: {memory: 1GB}}"),
            ":2: cannot read this ResourceQuota: \"1GB\"",
        ),
        (core("Node", "", ""), ":2: cannot read this Node: it needs a metadata.name"),
        ("{apiVersion: v1, kind: Node, metadata: 3}".to_owned(), ":1: cannot read this Node"),
        ("a: b\n  c: d".to_owned(), ":2: "),
        (String::new(), "holds no object"),
    ] {
        let cluster = file(cluster);
        let run = check(&["-", "--cluster-from", cluster.path().to_str().unwrap()], jobset("", ""));
        assert!(run.code == 2 && run.stderr.contains("--cluster-from") && run.stderr.contains(expected), "{run:?}");
    }
    for flags in
        [&["--cluster-from", "no-such-file"][..], &["--cluster-from", "-"], &["--cluster-from", ".", "--cluster"]]
    {
        assert_eq!(check(&[&["-"], flags].concat(), jobset("", "")).code, 2, "{flags:?}");
    }
}

#[test]
fn files_that_teach_nothing_get_a_warning() {
    let cluster = file(core("ConfigMap", "name: settings", ""));
    let run = check(&["-", "--cluster-from", cluster.path().to_str().unwrap()], jobset("", ""));
    assert!(run.code == 0 && run.stderr.contains("no object of a kind that rules consult"), "{run:?}");
}
