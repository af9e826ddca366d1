//! Every rule's bad example as a starting point, so that the fuzzer begins deep inside each rule.

use std::sync::{Arc, LazyLock};

use serde_json::Value;

use anteroom::engine::Engine;
use anteroom::model::Kind;
use anteroom::report::write_yaml;
use anteroom::rules::registry;

pub struct Scenario {
    pub kind: Kind,
    pub engine: Engine,
    pub object: Value,
    pub old: Option<Value>,
}

pub static SCENARIOS: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
    // The examples of these two families have wrong types, which no webhook is sent.
    let rules = registry::all().iter().filter(|rule| !["schema", "anteroom"].contains(&rule.family()));
    let examples = rules.filter_map(|rule| rule.example);
    let scenarios = examples.map(|example| Scenario {
        kind: example.place.kind,
        engine: Engine { target: example.target(), facts: Arc::new(example.known_facts()), ..Engine::default() },
        object: example.object(example.bad),
        old: example.old.map(|old| example.object(old)),
    });
    scenarios.collect()
});

/// A seed for the targets that read manifests.
pub fn as_manifest(_: usize, scenario: &Scenario) -> Vec<u8> {
    let mut text = Vec::new();
    write_yaml(&scenario.object, &mut text).expect("memory takes any write");
    text
}

/// Writes one seed a scenario into the corpus of `target`.
pub fn sow(target: &str, seed: impl Fn(usize, &Scenario) -> Vec<u8>) {
    let folder = format!("{}/corpus/{target}", env!("CARGO_MANIFEST_DIR"));
    std::fs::create_dir_all(&folder).expect("a writable corpus");
    for (index, scenario) in SCENARIOS.iter().enumerate() {
        std::fs::write(format!("{folder}/example-{index}"), seed(index, scenario)).expect("a writable corpus");
    }
}
