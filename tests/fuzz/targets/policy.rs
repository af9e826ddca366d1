//! Any text as a policy's expression: it is refused at load, or it judges a workload without a fault.
//!
//! The input is the expression and, after a NUL byte, a text that the workload has as a variable and as its script.
#![no_main]

use std::sync::Arc;

use anteroom::engine::{Config, Engine, Stage, Submission};
use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (expression, text) = input.split_once('\0').unwrap_or((input, ""));
    let policy = json!({"id": "site/fuzzed", "each": "container", "require": expression});
    let Ok(config) = Config::parse(&json!({"policies": [policy]}).to_string()) else { return };
    let engine = Engine::default().configured(Arc::new(config));

    let stored = healthy(Kind::RayCluster);
    let mut cluster = stored.clone();
    let container = &mut cluster["spec"]["workerGroupSpecs"][0]["template"]["spec"]["containers"][0];
    container["env"] = json!([{"name": "A", "value": text}, {"name": "B", "value": "$(A)$(A)"}]);
    container["args"] = json!([text]);
    for old in [None, Some(&stored)] {
        let submission = Submission { old, ..Submission::create(Kind::RayCluster, Default::default()) };
        let verdict = engine.run(&[Stage::Validation], &submission, &mut cluster);
        assert!(!verdict.faulted, "{verdict:?}");
    }
});
