//! The line and column of a finding.

use anteroom::rules::registry;
use serde_json::Value;

use crate::support::check::{check, edited, findings, report};

/// The text from a finding's position to the end of its line.
fn at(text: &str, finding: &Value) -> String {
    let [line, column] = ["line", "column"].map(|key| finding[key].as_u64().unwrap() as usize - 1);
    text.lines().nth(line).unwrap().chars().skip(column).collect()
}

fn places(text: &str) -> Vec<String> {
    findings(&report(&[], text))
        .filter(|finding| finding["severity"] == "deny")
        .map(|finding| at(text, finding))
        .collect()
}

#[test]
fn columns_count_characters_whatever_the_line_ends() {
    let text = format!("a: 1\n---\n{}", edited("raycluster", "name: train", "{annotations: {a: é😀, b: 17}, name: x}"));
    assert_eq!(places(&text), ["17}, name: x}"]);
    assert_eq!(places(&text.replace('\n', "\r\n")), ["17}, name: x}"]);
}

#[test]
fn a_missing_field_is_placed_at_its_parent_and_a_block_at_its_key() {
    assert_eq!(places(&edited("raycluster", "groupName: workers", "numOfHosts: 1")), ["numOfHosts: 1"]);
    assert_eq!(places(&edited("jobset", "    operator: All\n", "")), ["successPolicy:"]);
}

#[test]
fn a_finding_in_embedded_yaml_is_at_its_own_line_and_shows_no_value() {
    let block = edited("rayjob", "    pip:", "    config: {eager_install: hunter2}\n    pip:");
    assert_eq!(places(&block), ["eager_install: hunter2}"]);
    assert_eq!(places(&block.replace('\n', "\r\n")), ["eager_install: hunter2}"]);
    let shown = check(&["-"], &block).stdout;
    assert!(shown.contains("config.eager_install is a string") && !shown.contains("hunter2"), "{shown}");

    let broken = edited("rayjob", "    pip:", "    excludes: a: b\n    pip:");
    assert_eq!(places(&broken), [": b"]);
}

#[test]
fn a_value_behind_an_alias_is_placed_at_its_anchor_and_shows_the_alias() {
    let text = edited("raycluster", "- groupName: workers", "- &group\n      groupName: workers")
        .replace("\"4\"", "44")
        + "    - <<: *group\n      groupName: more\n";
    assert_eq!(places(&text), ["44", "44"]);
    let shown = check(&["-"], &text).stdout;
    assert_eq!(shown.matches("------ used here").count(), 1, "{shown}");
}

/// Every rule's bad example, as one line of JSON and as YAML.
#[test]
fn every_finding_of_every_rule_is_at_its_value_or_its_nearest_parent() {
    let examples = registry::all().iter().filter_map(|rule| rule.example);
    let objects: Vec<Value> = examples.map(|example| example.object(example.bad)).collect();
    let mut as_yaml = Vec::new();
    objects.iter().for_each(|object| anteroom::report::write_yaml(object, &mut as_yaml).unwrap());
    let as_yaml = String::from_utf8(as_yaml).unwrap();
    let as_json: String = objects.iter().map(|object| format!("{object}\n")).collect();

    for (text, is_json) in [(&as_json, true), (&as_yaml, false)] {
        let report = report(&[], text);
        assert_eq!(report["objects"].as_array().unwrap().len(), objects.len());
        assert!(findings(&report).count() > objects.len() / 2);
        for (object, judged) in objects.iter().zip(report["objects"].as_array().unwrap()) {
            for finding in judged["findings"].as_array().unwrap() {
                let (key, value) = follow(object, finding["field"].as_str().unwrap());
                let there = at(text, finding);
                let first_key = || value.as_object().and_then(|fields| fields.keys().next());
                let is_right = match value {
                    _ if finding["rule"] == "schema/unknown-field" => there.trim_start_matches('"').starts_with(key),
                    _ if embedded_key(finding).is_some_and(|key| there.starts_with(key) || key.ends_with(']')) => true,
                    _ if is_json => there.starts_with(&value.to_string()),
                    _ if there == serde_json::to_string(value).unwrap() || there == *value => true,
                    _ if key.is_empty() => first_key().is_some_and(|first| there.starts_with(first)),
                    _ => [format!("{key}:"), format!("{key}: |"), format!("{key}: |-")].contains(&there),
                };
                assert!(is_right, "{finding} is at {there:?}");
            }
        }
    }
}

/// For a finding inside a string of YAML, the last key of the path in "a.b is wrong".
fn embedded_key(finding: &Value) -> Option<&str> {
    let field = finding["field"].as_str()?;
    if !field.ends_with("serveConfigV2") && !field.ends_with("runtimeEnvYAML") {
        return None;
    }
    finding["message"].as_str()?.split(' ').next()?.rsplit('.').next()
}

/// The deepest value on `path` that exists, and its key unless it is a list's item.
fn follow<'a>(object: &'a Value, mut path: &'a str) -> (&'a str, &'a Value) {
    let mut reached = ("", object);
    while !path.is_empty() {
        let (step, rest) = match path.strip_prefix('[') {
            Some(inside) => inside.split_once(']').unwrap(),
            None => path.split_at(path.find(['.', '[']).unwrap_or(path.len())),
        };
        let next = match reached.1 {
            Value::Array(items) => items.get(step.parse::<usize>().unwrap()).map(|item| ("", item)),
            other => other.get(step).map(|value| (step, value)),
        };
        let Some(next) = next else { break };
        (reached, path) = (next, rest.trim_start_matches('.'));
    }
    reached
}
