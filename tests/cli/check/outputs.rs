//! What `check` prints, and its exit status.

use anteroom::yaml;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::check::{check, command, edited, example, file, run};

const FORMATS: [&str; 5] = ["text", "concise", "json", "sarif", "github"];

fn one_fault() -> String {
    edited("raycluster", "replicas: 2", "replicas: two")
}

#[test]
fn text_shows_the_line_with_the_value_underlined() {
    let expected = "\
error[schema/wrong-type]: this is a string, and the API server takes only a whole number
  --> <stdin>:19:17
   |
19 |       replicas: two
   |                 ^^^
   |
   = in: RayCluster train: spec.workerGroupSpecs[0].replicas
   = help: write a whole number

Checked 1 object: 1 denied, 1 error.
";
    let run = check(&["-"], one_fault());
    assert_eq!((run.code, &*run.stdout), (1, expected));
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let is_coloured = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        run(command().args(["check", "-"]).envs(variables), one_fault()).stdout.contains('\u{1b}')
    };
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&[]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn machine_formats_carry_the_rule_and_the_place() {
    let (message, hint) = ("this is a string, and the API server takes only a whole number", "write a whole number");
    let field = "spec.workerGroupSpecs[0].replicas";
    let finding = json!({"rule": "schema/wrong-type", "severity": "deny", "field": field, "message": message, "hint": hint, "line": 19, "column": 17});
    let object = json!({"file": "<stdin>", "kind": "RayCluster", "namespace": null, "name": "train", "allowed": false, "findings": [finding]});
    assert_eq!(
        check(&["-o", "json", "-"], one_fault()).json(),
        json!({"objects": [object], "errors": [], "skipped": 0})
    );

    let sarif = &check(&["-o", "sarif", "-"], one_fault()).json()["runs"][0];
    assert_eq!([&sarif["tool"]["driver"]["rules"][0]["id"], &sarif["results"][0]["ruleId"]], ["schema/wrong-type"; 2]);
    assert_eq!(
        sarif["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "%3Cstdin%3E"}, "region": {"startLine": 19, "startColumn": 17, "endLine": 19, "endColumn": 20}})
    );

    let place = "file=<stdin>,line=19,col=17,endColumn=20,title=schema/wrong-type";
    let annotation = format!("::error {place}::RayCluster train: {field}: {message}; {hint} [schema/wrong-type]");
    assert_eq!(check(&["-o", "github", "-"], one_fault()).stdout.lines().next(), Some(&*annotation));
}

#[test]
fn warnings_fail_only_when_asked() {
    let warned = edited("raycluster", "ray.io/v1", "ray.io/v1alpha1");
    assert_eq!((check(&["-"], &warned).code, check(&["--deny-warnings", "-"], &warned).code), (0, 1));
}

#[test]
fn text_from_a_manifest_or_its_name_stays_text() {
    let payload = r"\e[2J\x9b\u202e\n::notice::x\r::notice::y ##[group] ##vso[task.complete]";
    let denied =
        edited("raycluster", "name: train", &format!("name: \"{payload}\"\n  \"{payload}\": 1 # ##[group] \u{202e}"));
    let admitted = edited(
        "raycluster",
        "name: train",
        &format!("name: a\n  annotations: {{a: \"{payload}\", b: \"b\\n::notice::z\"}}"),
    );
    let folder = tempfile::tempdir().unwrap();
    let text = format!("{denied}---\n{admitted}---\na: \u{1b}[2J\n");
    std::fs::write(folder.path().join("\u{1b}[2J\n::notice::x,line=1.yaml"), text).unwrap();
    for format in FORMATS {
        let run = run(
            command().args(["check", "--print-stored", "-o", format]).current_dir(&folder).env("CLICOLOR_FORCE", "1"),
            "",
        );
        assert!(run.stdout.contains("notice") && run.stderr.contains("notice"), "{run:?}");
        for line in run.stdout.split('\n').chain(run.stderr.split('\n')) {
            let acts =
                ["\u{1b}[2J", "\u{9b}", "\u{202e}", "\r", "##[", "##vso["].iter().any(|part| line.contains(part));
            assert!(!acts && !line.trim_start().starts_with("::notice"), "{format}: {line:?}");
        }
    }
}

#[test]
fn sarif_has_what_github_requires_even_without_a_line() {
    let log = check(&["-o", "sarif", "-", "absent.yaml"], one_fault()).json();
    let run = &log["runs"][0];
    assert_eq!(run["results"].as_array().unwrap().len(), 2);
    for result in run["results"].as_array().unwrap() {
        let region = &result["locations"][0]["physicalLocation"]["region"];
        assert!(
            ["startLine", "startColumn", "endLine", "endColumn"].iter().all(|key| region[key].is_u64()),
            "{result}"
        );
        let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
        let rule = rules.iter().find(|rule| rule["id"] == result["ruleId"]).unwrap();
        assert!(
            ["shortDescription", "fullDescription", "help"].iter().all(|key| rule[key]["text"].is_string()),
            "{rule}"
        );
    }
}

#[test]
fn the_stored_object_has_the_crds_the_webhooks_and_the_configured_defaults() {
    let config = file("defaults: [{nodeSelector: {pool: cpu}}]");
    let run = check(&["--print-stored", "--config", config.path().to_str().unwrap(), "-"], example("good/jobset"));
    assert_eq!(run.stderr, "Checked 1 object: no findings.\n");
    let job = &yaml::first_value(&run.stdout).unwrap()["spec"]["replicatedJobs"][0];
    assert_eq!(job["replicas"], 1);
    assert_eq!(job["template"]["spec"]["completionMode"], "Indexed");
    assert_eq!(job["template"]["spec"]["template"]["spec"]["nodeSelector"], json!({"pool": "cpu"}));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn printed_yaml_reads_back_the_same(text in "(yes|~|0x1|<<|---|[a1 .:#/\"'\\\\\t\r\n\u{85}\u{feff}\u{ffff}é\\[-]){0,6}") {
        let value = json!({&text: [text, [text], {"a": text, "b": {}}], "z": text});
        let mut printed = Vec::new();
        anteroom::report::write_yaml(&value, &mut printed).unwrap();
        let printed = String::from_utf8(printed).unwrap();
        let read: Vec<_> = yaml::documents(&printed).map(|document| document.map(|document| document.root.to_value())).collect();
        prop_assert_eq!(read, [Ok(value)], "{}", printed);
    }
}
