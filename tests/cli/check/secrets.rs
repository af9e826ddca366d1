//! No output repeats the value of a variable or a command line, and source lines are masked.

use std::collections::BTreeMap;

use anteroom::admission::{self, Phase, Route, probe};
use anteroom::engine::Engine;
use anteroom::manifest::{Item, Judge, Source, items};
use anteroom::model::Kind;
use anteroom::report::{Format, Object, Results};
use anteroom::rules::registry;
use anteroom::yaml;
use serde_json::Value;

use crate::support::check::{check, edited, example, findings, report};

/// It is valid as part of a host name, a path or a Python name, so that it changes as few verdicts as it can.
const MARKER: &str = "canary9x";

/// Copies of `text`, each with the marker in another place. The names of flags and variables may be repeated.
fn marked(text: &str) -> Vec<String> {
    let mut copies = vec![MARKER.to_owned(), format!("{text} {MARKER}"), format!("{text} --token {MARKER}")];
    let mut start = 0;
    for piece in text.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end().trim_end_matches(['"', '\'', ';', ')', '}']);
        let value = word.rsplit('=').next().unwrap();
        if !value.is_empty() && !value.starts_with('-') && !value.contains('$') {
            let end = start + word.len();
            for at in [end - value.len(), end] {
                copies.push(format!("{}{MARKER}{}", &text[..at], &text[at..]));
            }
        }
        start += piece.len();
    }
    copies
}

/// Copies of `value`, each with the marker in one variable or command line. `keys` lead to `value`, innermost last.
fn planted(value: &Value, keys: &[&str]) -> Vec<Value> {
    let mut copies = Vec::new();
    let mut plant_below = |pointer: String, child: &Value, keys: &[&str]| {
        for marked_child in planted(child, keys) {
            let mut copy = value.clone();
            *copy.pointer_mut(&pointer).unwrap() = marked_child;
            copies.push(copy);
        }
    };
    match (value, keys) {
        (Value::Object(fields), _) => {
            for (key, child) in fields {
                let pointer = format!("/{}", key.replace('~', "~0").replace('/', "~1"));
                plant_below(pointer, child, &[keys, &[key]].concat());
            }
        }
        (Value::Array(items), _) => {
            for (index, child) in items.iter().enumerate() {
                plant_below(format!("/{index}"), child, keys);
            }
        }
        (Value::String(text), [.., "runtimeEnvYAML" | "serveConfigV2"]) => {
            let embedded = yaml::first_value(text).unwrap_or_default();
            copies.extend(planted(&embedded, &[]).iter().map(|copy| format!("{copy:#}").into()));
        }
        (
            _,
            [.., "env", "value"] | [.., "env_vars", _] | [.., "command" | "args" | "entrypoint" | "redis-password"],
        ) => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            copies.extend(marked(&text).into_iter().map(Value::from));
        }
        _ => {}
    }
    copies
}

/// What `check` prints for machines, what the webhook answers, and all that the server logs of the review.
fn outputs(engine: &Engine, kind: Kind, object: &Value, old: Option<&Value>) -> String {
    let mut judge = Judge::new(engine, None);
    let mut results = Results::default();
    let stored = Source::new("old.json", old.map(Value::to_string).unwrap_or_default());
    for item in items(&stored) {
        if let Item::Workload(manifest) = item {
            judge.store(&manifest);
        }
    }
    let source = Source::new("a.json", format!("{object:#}"));
    for item in items(&source) {
        if let Item::Workload(manifest) = item {
            results.add(&manifest, Object::of(&manifest, None, judge.judge(&manifest).findings));
        }
    }
    let mut output = Vec::new();
    for format in [Format::Github, Format::Json, Format::Sarif] {
        results.write(format, &mut output).unwrap();
    }
    let review = probe::review("1", object, old).to_string();
    for phase in [Phase::Mutate, Phase::Validate] {
        if let Ok(answer) = admission::answer(engine, Route { phase, kind }, review.as_bytes()) {
            output.extend(answer.body);
            output.extend(format!("\n{:?}\n", answer.summary).bytes());
        }
    }
    String::from_utf8(output).unwrap()
}

#[test]
fn a_marker_in_any_variable_or_command_line_of_a_bad_example_is_in_no_output() {
    let mut tried = 0;
    let mut leaks = BTreeMap::new();
    for rule in registry::all() {
        let Some(example) = rule.example else { continue };
        let engine = Engine { target: example.target(), facts: example.known_facts().into(), ..Engine::default() };
        let old = example.old.map(|fragment| example.object(fragment));
        let bad = match &old {
            Some(old) => example.edit(old.clone(), example.bad),
            None => example.object(example.bad),
        };
        for object in planted(&bad, &[]) {
            tried += 1;
            let output = outputs(&engine, example.place.kind, &object, old.as_ref());
            if let Some(line) = output.lines().find(|line| line.to_lowercase().contains(MARKER)) {
                leaks.insert(rule.id, line.to_owned());
            }
        }
    }
    println!("{tried} objects");
    assert!(tried > 500, "only {tried} objects had a place for the marker");
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[track_caller]
fn assert_hidden_in_every_format(text: &str) {
    for format in ["text", "json", "sarif", "github"] {
        let run = check(&["--deny-warnings", "-o", format, "-"], text);
        assert!(run.code == 1 && !run.stdout.contains("hunter2") && !run.stdout.contains("271828"), "{text}{run:?}");
    }
}

#[test]
fn no_format_shows_a_secret_that_shares_a_line_with_a_finding() {
    let variable = "- name: OMP_NUM_THREADS\n                  value: \"4\"";
    for text in [
        edited("raycluster", variable, "- {name: A, value: hunter2, colour: red}"),
        edited("raycluster", variable, "- {name: A, vaule: hunter2}"),
        edited("raycluster", variable, "- A=hunter2"),
        edited("raycluster", variable, "- {name: A=hunter2, colour: red}"),
        edited("raycluster", variable, "- {name: A, value: [hunter2]}"),
        edited("raycluster", variable, "- {name: A, value: {hunter2: b}}"),
        edited("raycluster", variable, "- {name: A, value: 271828}"),
        edited("raycluster", "value: \"4\"", "value: hunter2\n                  value: 4"),
        edited("raycluster", "env:", "env: [{name: A, value: hunter2}]\n              colour: red\n              env:"),
        edited("raycluster", "env:", "args: [--redis-password, hunter2, 1]\n              env:"),
        edited("raycluster", "env:", "args: [--redis-password=hunter2}\n              env:"),
        edited("raycluster", variable, "- {name: DB_PASSWORD, value: 271828}"),
        edited("raycluster", "value: \"4\"", "value: \"hunter2"),
        edited("raycluster", "num-cpus: \"0\"", "redis-password: 271828"),
        yaml::first_value(&example("broken/raycluster").replace("value: 4", "value: hunter2\n                  x: 1"))
            .unwrap()
            .to_string(),
        edited("raycluster", variable, "- {name: A, value:hunter2}"),
        edited("raycluster", variable, "- {name: A, value: a,hunter2}"),
        edited("raycluster", variable, "- {name: A, value=hunter2}"),
        edited("raycluster", "env:", "args: [1, 'A=hunter2 python a.py --token hunter2']\n              env:"),
        edited(
            "raycluster",
            "env:",
            "args: [1, 'https://me:hunter2@example.com'] # token: hunter2\n              env:",
        ),
        edited("raycluster", "name: train", "name: train\n  labels: {a: 'https://me:hunter2@example.com'}"),
        edited("raycluster", "name: train", "name: train\n  labels: {token=hunter2: a}"),
        edited("raycluster", "rayproject/ray:2.56.0", "'https://me:hunter2@example.com/ray '"),
        edited("raycluster", "env:", "args: [1, login admin Xhunter2]\n              env:"),
        "kind: Secret\nstringData:\n  login: @hunter2\n".to_owned(),
        "kind: Secret\nstringData:\n  login: a\n hunter2\n".to_owned(),
        "env_vars:\n  A: @hunter2\n".to_owned(),
    ] {
        assert_hidden_in_every_format(&text);
    }
}

#[test]
fn a_value_that_became_a_key_is_reported_at_its_variable() {
    let text = edited("raycluster", "- name: OMP_NUM_THREADS\n                  value: \"4\"", "- {name: A, value:b}");
    let report = report(&[], text);
    let [finding] = findings(&report).collect::<Vec<_>>()[..] else { panic!("{report}") };
    assert_eq!(finding["rule"], "schema/unknown-field");
    assert!(finding["field"].as_str().unwrap().ends_with(".env[0]"), "{finding}");
}

#[test]
fn a_line_of_a_serve_config_shows_its_settings_and_masks_its_variables() {
    let with = |line: &str| edited("rayservice", "route_prefix: /", line);
    let deployments = "deployments: [{name: a, autoscaling_config: {min_replicas: 5, max_replicas: 2}}]";
    let shown = check(&["-"], with(deployments)).stdout;
    assert!(shown.contains("{min_replicas: 5, max_replicas: 2}"), "{shown}");
    assert_hidden_in_every_format(&with("runtime_env: {env_vars: {A: hunter2, B: 271828}}"));
    assert_hidden_in_every_format(&with("runtime_env: {pip: 'https://me:hunter2@example.com/a', env_vars: 1}"));
}
