//! Common mistakes get a message that names their real cause.

use serde_json::Value;

use crate::support::check::{check, edited, example, file, findings, report};

/// The one finding of `rule`, which must be at a field that ends in `field`.
#[track_caller]
fn finding(flags: &[&str], text: &str, rule: &str, field: &str) -> Value {
    let report = report(flags, text);
    let found: Vec<_> = findings(&report).filter(|finding| finding["rule"] == rule).collect();
    let [finding] = found[..] else { panic!("{rule} in {report:#}") };
    assert!(finding["field"].as_str().unwrap().ends_with(field), "{finding}");
    finding.clone()
}

#[track_caller]
fn hint(text: &str, rule: &str, field: &str) -> String {
    finding(&[], text, rule, field)["hint"].as_str().unwrap().to_owned()
}

fn cluster(from: &str, to: &str) -> String {
    edited("raycluster", from, to)
}

/// A good RayCluster whose workers have these lines in their container, and those in their Pod.
fn workers_with(container: &str, pod: &str) -> String {
    cluster("16Gi}\n", &format!("16Gi}}\n              {container}\n          {pod}\n"))
}

#[test]
fn every_rule_says_that_a_placeholder_was_not_substituted() {
    for placeholder in ["${NAME}", "$NAME", "<name>", "<your name>", "__NAME__", "{{ name }}", "a-${NAME}-b"] {
        for text in [
            cluster("name: train", &format!("name: '{placeholder}'")),
            cluster("replicas: 2", &format!("replicas: '{placeholder}'")),
            cluster("16Gi", &format!("'{placeholder}'")),
            workers_with("", &format!("nodeSelector: {{pool: '{placeholder}'}}")),
            workers_with("", &format!("nodeSelector: {{'{placeholder}': a}}")),
            workers_with(&format!("imagePullPolicy: '{placeholder}'"), ""),
        ] {
            let report = report(&[], &text);
            assert_eq!(report["objects"][0]["allowed"], false, "{text}");
            for finding in findings(&report) {
                assert!(finding["hint"].as_str().unwrap().contains("was not substituted"), "{finding}");
                assert_eq!(finding["fix"], Value::Null, "{finding}");
            }
        }
    }
}

#[test]
fn a_placeholder_in_a_serve_config_is_named_too() {
    let text = edited("rayservice", "model:app", "${IMPORT_PATH}");
    assert!(hint(&text, "rayservice/serve-application", "serveConfigV2").contains("was not substituted"));
}

#[test]
fn a_variable_that_a_shell_expands_is_no_placeholder() {
    let text = edited("rayjob", "\nspec:\n", "\nspec:\n  metadata: {owner: $TEAM}\n");
    let report = report(&[], text);
    let hints: Vec<_> = findings(&report).map(|finding| finding["hint"].as_str().unwrap()).collect();
    assert!(matches!(hints[..], [hint] if !hint.contains("substituted")), "{report}");
}

#[test]
fn a_variable_that_breaks_the_yaml_is_named_too() {
    for text in [cluster("16Gi", "${MEMORY}"), workers_with("${EXTRA_FIELDS}", ""), workers_with("$EXTRA", "")] {
        let run = check(&["-"], text);
        assert!((run.stdout + &run.stderr).contains("a variable that was not substituted"));
    }
}

#[test]
fn a_missing_volume_is_offered_only_those_that_the_user_wrote() {
    let mounting = |volumes| workers_with("volumeMounts: [{name: data, mountPath: /data}]", volumes);
    let field = "volumeMounts[0].name";
    assert_eq!(hint(&mounting(""), "pod/mount-volume", field), "add it to the Pod's volumes");
    let own = mounting("volumes: [{name: shared-mem, emptyDir: {}}]");
    assert_eq!(hint(&own, "pod/mount-volume", field), "add it to volumes, or use \"shared-mem\"");
}

#[test]
fn a_renamed_field_is_given_its_new_name() {
    for (kind, key, new) in [
        ("rayjob", "runtimeEnv", "runtimeEnvYAML"),
        ("rayjob", "rayClusterConfig", "rayClusterSpec"),
        ("rayservice", "serveConfig", "serveConfigV2"),
        ("rayservice", "rayClusterSpec", "rayClusterConfig"),
    ] {
        let text = edited(kind, "\nspec:\n", &format!("\nspec:\n  {key}: {{pip: [numpy]}}\n"));
        let hint = hint(&text, "schema/unknown-field", key);
        assert!(hint.starts_with(&format!("this is called {new}")), "{hint}");
    }
    let text = edited("rayjob", "\nspec:\n", "\nspec:\n  ttl: 5\n");
    assert!(hint(&text, "schema/unknown-field", "ttl").contains("here are ttlSecondsAfterFinished, "));
}

#[test]
fn an_empty_field_is_not_called_missing() {
    for (spec, expected) in
        [("headGroupSpec:", "headGroupSpec is empty"), ("suspend: true", "headGroupSpec is missing")]
    {
        let text = format!("apiVersion: ray.io/v1\nkind: RayCluster\nmetadata: {{name: a}}\nspec:\n  {spec}\n");
        let finding = finding(&[], &text, "schema/missing-field", "spec.headGroupSpec");
        assert!(finding["message"].as_str().unwrap().starts_with(expected), "{finding}");
    }
}

#[test]
fn an_ignored_rule_must_exist() {
    let ignoring =
        |ids| cluster("name: train", &format!("name: train\n  annotations: {{anteroom.dev/ignore: '{ids}'}}"));
    for (ids, expected) in [
        ("pod/port, ray/min-above-mx", "did you mean \"ray/min-above-max\"?"),
        ("yaml/duplicate-keys", "did you mean \"yaml/duplicate-key\"?"),
        ("job-ttl", "did you mean \"jobset/job-ttl\"?"),
        ("ray/*", "write whole ids, with commas between them"),
    ] {
        assert_eq!(hint(&ignoring(ids), "anteroom/ignore-unknown", "[anteroom.dev/ignore]"), expected);
    }
    assert_eq!(findings(&report(&[], ignoring("site/labels, pod/port,"))).count(), 0);
}

fn node(allocatable: &str) -> tempfile::NamedTempFile {
    file(format!("{{apiVersion: v1, kind: Node, metadata: {{name: a}}, status: {{allocatable: {{{allocatable}}}}}}}"))
}

#[test]
fn a_device_is_misspelt_unless_a_node_has_it() {
    let text = cluster("16Gi}", "16Gi, amd.com/gpus: 1}");
    assert_eq!(hint(&text, "pod/resource-misspelt", "limits[amd.com/gpus]"), "did you mean \"amd.com/gpu\"?");
    let node = node("amd.com/gpus: 1");
    let report = report(&["--cluster-from", node.path().to_str().unwrap()], text);
    assert!(!findings(&report).any(|finding| finding["rule"] == "pod/resource-misspelt"), "{report}");
}

#[test]
fn a_nodes_memory_is_given_in_a_unit_that_people_write() {
    for (allocatable, expected) in
        [("24578784Ki", "23.4Gi"), ("16777300Ki", "16Gi"), ("9500Mi", "9500Mi"), ("20G", "20G")]
    {
        let node = node(&format!("cpu: 64, memory: {allocatable}"));
        let flags = ["--cluster-from", node.path().to_str().unwrap()];
        let finding = finding(&flags, &cluster("16Gi", "32Gi"), "cluster/pod-too-large", ".resources");
        assert_eq!(finding["hint"], format!("request at most memory {expected} for the whole Pod"));
    }
}

#[test]
fn a_comment_in_json_is_reported_where_it_stands() {
    let object = anteroom::yaml::first_value(&example("good/raycluster")).unwrap();
    let json = serde_json::to_string_pretty(&object).unwrap();
    for (before, comment) in [(0, "// the cluster"), (2, "  // why?"), (4, "  /* a: b */"), (4, "  // its name")] {
        let mut lines: Vec<_> = json.lines().collect();
        lines.insert(before, comment);
        let run = check(&["-"], lines.join("\n"));
        let (output, place) = (run.stdout + &run.stderr, format!(":{}:{}", before + 1, comment.find('/').unwrap() + 1));
        assert!(run.code != 0 && output.contains("JSON has no comments") && output.contains(&place), "{output}");
    }
}
