//! What a Ray rule's own example does not show: its edges, other releases, and what it must leave alone.

mod children;
mod cluster;
mod parents;
mod placement;
mod settings;
mod start;
mod submit;
mod updates;

use anteroom::engine::Engine;
use anteroom::model::Kind;
use anteroom::rules::Finding;
use anteroom::rules::example::{healthy, merge_at};
use serde_json::Value;

const HEAD: &str = "spec.headGroupSpec";
const HEAD_RAY: &str = "spec.headGroupSpec.template.spec.containers[0]";
const WORKER: &str = "spec.workerGroupSpecs[0]";
const WORKER_RAY: &str = "spec.workerGroupSpecs[0].template.spec.containers[0]";

/// A healthy object with edits, and what it is judged against.
#[derive(Clone)]
struct Case {
    kind: Kind,
    object: Value,
    old: Option<Value>,
    engine: Engine,
}

fn a(kind: Kind) -> Case {
    Case { kind, object: healthy(kind), old: None, engine: Engine::default() }
}

impl Case {
    fn with(mut self, path: &str, fragment: &str) -> Self {
        merge_at(&mut self.object, path, fragment);
        self
    }

    fn kuberay(mut self, version: &str) -> Self {
        self.engine.target.told.kuberay = Some(version.parse().expect("a version"));
        self
    }

    fn kubernetes(mut self, version: &str) -> Self {
        self.engine.target.told.kubernetes = Some(version.parse().expect("a version"));
        self
    }

    fn gates(mut self, gates: &str) -> Self {
        self.engine.target.told.gates = gates.parse().expect("known gates");
        self
    }

    /// Makes later edits an update of the object as it is now.
    fn stored(self) -> Self {
        Self { old: Some(self.object.clone()), ..self }
    }

    fn findings(mut self) -> Vec<Finding> {
        self.engine.admit(self.kind, None, &mut self.object, self.old.as_ref()).findings
    }

    /// There is no finding, not even a warning.
    #[track_caller]
    fn passes(self) {
        assert_eq!(self.findings().iter().map(Finding::to_string).collect::<Vec<_>>(), [""; 0]);
    }

    /// There is just one finding, such as `deny ray/min-above-max`, and its field ends with `field`.
    #[track_caller]
    fn gets(self, verdict: &str, field: &str) {
        let findings = self.findings();
        let shown: Vec<_> = findings.iter().map(|finding| format!("{} {finding}", finding.severity)).collect();
        let [finding] = &findings[..] else { panic!("expected only {verdict}, got {shown:#?}") };
        let is_expected = format!("{} {}", finding.severity, finding.rule.id) == verdict;
        assert!(is_expected && finding.field.to_string().ends_with(field), "expected {verdict} at {field}: {shown:?}");
    }
}
