//! The way to build a case for the engine: `a(Kind::RayCluster).at(WORKER, "minReplicas: 9").gets(..)`.

use std::sync::Arc;

use anteroom::engine::{Config, Engine, Verdict};
use anteroom::model::Kind;
use anteroom::rules::Finding;
use anteroom::rules::example::{Place, healthy, merge_at, parse};
use serde_json::Value;

use super::objects::{admit, mutate};

/// A healthy object with edits, and what it is judged against.
#[derive(Clone)]
pub struct Case {
    pub kind: Kind,
    pub object: Value,
    pub old: Option<Value>,
    pub engine: Engine,
}

pub fn a(kind: Kind) -> Case {
    Case { kind, object: healthy(kind), old: None, engine: Engine::default() }
}

impl Case {
    /// Merges a fragment of YAML into the object at `path`.
    pub fn with(mut self, path: &str, fragment: &str) -> Self {
        merge_at(&mut self.object, path, fragment);
        self
    }

    /// Like [`with`](Self::with), at one of the places that the rules' examples use.
    pub fn at(self, place: Place, fragment: &str) -> Self {
        assert_eq!(place.kind, self.kind);
        self.with(place.path, fragment)
    }

    /// For a change that a merge cannot make, such as inserting into a list.
    pub fn edit(mut self, change: impl FnOnce(&mut Value)) -> Self {
        change(&mut self.object);
        self
    }

    pub fn config(mut self, text: &str) -> Self {
        self.engine = self.engine.configured(Arc::new(Config::parse(text).expect("a valid configuration")));
        self
    }

    /// What is known about the cluster, in the form of an example's facts.
    pub fn facts(mut self, text: &str) -> Self {
        self.engine.facts = Arc::new(serde_json::from_value(parse(text)).expect("valid facts"));
        self
    }

    pub fn kuberay(mut self, version: &str) -> Self {
        self.engine.target.told.kuberay = Some(version.parse().expect("a version"));
        self
    }

    pub fn jobset(mut self, version: &str) -> Self {
        self.engine.target.told.jobset = Some(version.parse().expect("a version"));
        self
    }

    pub fn kubernetes(mut self, version: &str) -> Self {
        self.engine.target.told.kubernetes = Some(version.parse().expect("a version"));
        self
    }

    pub fn gates(mut self, gates: &str) -> Self {
        self.engine.target.told.gates = gates.parse().expect("known gates");
        self
    }

    /// Makes later edits an update of the object as it is now.
    pub fn stored(self) -> Self {
        Self { old: Some(self.object.clone()), ..self }
    }

    /// Makes this an update of the object of `stored`.
    pub fn replacing(self, stored: &Self) -> Self {
        Self { old: Some(stored.object.clone()), ..self }
    }

    /// Adds what the mutating webhook would add.
    pub fn defaulted(mut self) -> Self {
        mutate(&self.engine, &mut self.object, self.old.as_ref());
        self
    }

    pub fn verdict(&self) -> Verdict {
        admit(&self.engine, &self.object, self.old.as_ref())
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.verdict().findings
    }

    /// Each finding as `severity rule field`.
    pub fn lines(&self) -> Vec<String> {
        let line = |finding: &Finding| format!("{} {} {}", finding.severity, finding.rule.id, finding.field);
        self.findings().iter().map(line).collect()
    }

    /// The [`lines`](Self::lines) that deny.
    pub fn denials(&self) -> Vec<String> {
        self.lines().into_iter().filter(|line| line.starts_with("deny")).collect()
    }

    /// There is no finding, not even a warning.
    #[track_caller]
    pub fn passes(&self) {
        assert_eq!(self.findings().iter().map(Finding::to_string).collect::<Vec<_>>(), [""; 0]);
    }

    /// There is just one finding, such as `deny ray/min-above-max`, and its field ends with `field`.
    #[track_caller]
    pub fn gets(&self, verdict: &str, field: &str) {
        let findings = self.findings();
        let shown: Vec<_> = findings.iter().map(|finding| format!("{} {finding}", finding.severity)).collect();
        let [finding] = &findings[..] else { panic!("expected only {verdict}, got {shown:#?}") };
        let is_expected = format!("{} {}", finding.severity, finding.rule.id) == verdict;
        assert!(is_expected && finding.field.to_string().ends_with(field), "expected {verdict} at {field}: {shown:?}");
    }
}
