//! The published JSON Schema, held against the configuration's own types.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use anteroom::engine::Config;
use anteroom::facts::Gate;
use anteroom::model::Kind;
use serde_json::{Value, json};

use crate::cli::check::repository::Repository;

const SCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/anteroom.schema.json");
const STRANGER: &str = "?";

/// It has every key of the schema.
const EVERY_KEY: &str = "
extends: site.yaml
mode: warn
rules: {ray/*: warn, cluster/*: off, site/labels: deny}
namespaces: [{names: [research-*], mode: enforce, rules: {pod/*: false}}]
defaults:
  - namespaces: [team-*]
    whenRequests: nvidia.com/gpu
    labels: {tier: 1}
    annotations: {a: b}
    nodeSelector: {pool: gpu}
    tolerations: [{key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 5}]
    priorityClassName: batch
    imagePullSecrets: [{name: registry}]
    replicasFromMinimum: true
policies:
  - id: site/labels
    requireLabels: [team]
    match:
      kinds: [JobSet]
      namespaces: [team-*]
      selector: {matchLabels: {a: b}, matchExpressions: [{key: a, operator: In, values: [b]}]}
      namespaceSelector: {matchLabels: {a: b}, matchExpressions: [{key: a, operator: NotIn, values: [c]}]}
  - {id: site/images, images: {allow: [registry.example.com/*], denyTags: [latest]}}
  - {id: site/cap, maxTotal: {nvidia.com/gpu: 64, memory: 2Ti}}
  - {id: site/head, each: group, require: group.gpus == 0, message: m, hint: h, severity: warn}
exceptions: [{rules: [site/cap], namespaces: [llm], names: [big-*], until: 2027-01-31, reason: OPS-1}]
controllers: ['system:serviceaccount:ray-system:*']
kubernetesVersion: 1.30
kuberayVersion: v1.6.1
jobsetVersion: '0.12'
kueueVersion: '0.19'
trainerVersion: '2.3'
featureGates: {RayCronJob: true}
namespace: ml
exclude: [tests/]
clusterFrom: [platform]
";

const ACCEPTED: [&str; 4] = [
    EVERY_KEY,
    "clusterFrom: platform",
    "rules:\nnamespaces:\ndefaults:\npolicies:\nexceptions:\ncontrollers:\nfeatureGates:\nexclude:\nclusterFrom:",
    "{}",
];

const REFUSED: [&str; 17] = [
    "mode: strict",
    "render: true",
    "cluster: true",
    "rules: {'*/name': warn}",
    "namespaces: [{mode: warn}]",
    "namespace: [ml]",
    "namespace: ML",
    "exclude: tests",
    "clusterFrom: {a: b}",
    "kuberayVersion: newest",
    "featureGates: {RayCronjob: true}",
    "featureGates: {RayCronJob: maybe}",
    "policies: [{id: labels, requireLabels: [a]}]",
    "policies: [{id: site/a}]",
    "policies: [{id: site/a, requireLabels: [a], maxTotal: {cpu: 1}}]",
    "policies: [{id: site/a, requireLabels: [a], each: group}]",
    "exceptions: [{rules: [ray/*], until: tomorrow}]",
];

fn schema() -> Value {
    serde_json::from_str(&fs::read_to_string(SCHEMA).unwrap()).unwrap()
}

/// The names that serde offers in place of the stranger in `document`.
fn offered(document: Value) -> BTreeSet<String> {
    let error = serde_json::from_value::<Config>(document.clone()).unwrap_err().to_string();
    let (_, names) = error.split_once("expected").unwrap_or_else(|| panic!("{document}: {error}"));
    names.split('`').skip(1).step_by(2).map(str::to_owned).collect()
}

/// `wrap` puts a value at the place of `part`, where the example has the `written` values.
fn compare(root: &Value, part: &Value, written: &[&Value], wrap: &dyn Fn(Value) -> Value) {
    if let Some(pointer) = part["$ref"].as_str() {
        return compare(root, root.pointer(&pointer[1..]).unwrap(), written, wrap);
    }
    let place = wrap(STRANGER.into());
    assert!(!written.is_empty(), "the example lacks {place}");
    if let Some(properties) = part["properties"].as_object() {
        assert_eq!(part["additionalProperties"], false, "{place}");
        assert_eq!(offered(wrap(json!({STRANGER: 0}))), properties.keys().cloned().collect(), "{place}");
        for (key, property) in properties {
            let written: Vec<_> = written.iter().filter_map(|object| object.get(key)).collect();
            compare(root, property, &written, &|value| wrap(json!({key: value})));
        }
    } else if let Some(values) = part["enum"].as_array() {
        let listed: BTreeSet<_> = values.iter().map(|it| it.as_str().map_or(it.to_string(), str::to_owned)).collect();
        let kinds = BTreeSet::from(Kind::ALL.map(|kind| kind.name().to_owned()));
        assert!(listed == kinds || listed == offered(place.clone()), "{place}");
    } else if part["items"].is_object() {
        let written: Vec<_> = written.iter().filter_map(|list| list.as_array()).flatten().collect();
        compare(root, &part["items"], &written, &|value| wrap(json!([value])));
    } else if part["additionalProperties"]["enum"].is_array() {
        compare(root, &part["additionalProperties"], written, &|value| wrap(json!({"ray/*": value})));
    }
}

#[test]
fn the_schema_has_the_keys_and_choices_of_the_configuration() {
    let (schema, example) = (schema(), anteroom::yaml::first_value(EVERY_KEY).unwrap());
    compare(&schema, &schema, &[&example], &|value| value);
    let gates: Vec<_> = Gate::ALL.iter().map(|gate| gate.name()).collect();
    assert_eq!(schema["properties"]["featureGates"]["propertyNames"]["enum"], json!(gates));
}

#[test]
fn anteroom_accepts_and_refuses_the_examples() {
    for text in ACCEPTED {
        Config::parse_on_top_of(text, Config::default()).unwrap();
    }
    for text in REFUSED {
        assert!(Config::parse(text).is_err(), "{text}");
    }
}

#[test]
#[ignore = "needs check-jsonschema"]
fn a_validator_accepts_and_refuses_the_same_examples() {
    let folder = Repository::empty();
    let mut validator = Command::new("check-jsonschema");
    validator.args(["--output-format=json", "--schemafile", SCHEMA]).current_dir(folder.path(""));
    let texts = [&ACCEPTED[..], &REFUSED[..]].concat();
    for (index, text) in texts.iter().enumerate() {
        folder.write(&format!("{index}.yaml"), text);
        validator.arg(format!("{index}.yaml"));
    }
    let report: Value = serde_json::from_slice(&validator.output().unwrap().stdout).unwrap();
    assert_eq!(report["parse_errors"], json!([]));
    for (index, text) in texts.iter().enumerate() {
        let error = report["errors"].as_array().unwrap().iter().find(|it| it["filename"] == format!("{index}.yaml"));
        assert_eq!(error.is_none(), index < ACCEPTED.len(), "{text}: {error:?}");
    }
}
