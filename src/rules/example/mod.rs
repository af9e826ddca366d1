//! A rule's bad and good example. Users read them in `anteroom explain`, and the tests run them.

mod healthy;

pub use healthy::healthy;
use serde_json::Value;

use crate::facts::{Facts, Profile, Target};
use crate::model::Kind;

/// A place in the [`healthy`] object of a kind. Any missing objects along the path are created.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub kind: Kind,
    /// A field path; empty for the whole object.
    pub path: &'static str,
}

impl Place {
    pub const fn new(kind: Kind, path: &'static str) -> Self {
        Self { kind, path }
    }
}

pub const JOBSET: Place = Place::new(Kind::JobSet, "");
pub const JOBSET_SPEC: Place = Place::new(Kind::JobSet, "spec");
pub const REPLICATED_JOB: Place = Place::new(Kind::JobSet, "spec.replicatedJobs[1]");
pub const JOB: Place = Place::new(Kind::JobSet, "spec.replicatedJobs[1].template.spec");
pub const POD_TEMPLATE: Place = Place::new(Kind::JobSet, "spec.replicatedJobs[1].template.spec.template");
pub const POD: Place = Place::new(Kind::JobSet, "spec.replicatedJobs[1].template.spec.template.spec");
pub const CONTAINER: Place =
    Place::new(Kind::JobSet, "spec.replicatedJobs[1].template.spec.template.spec.containers[0]");
pub const RAY_CLUSTER: Place = Place::new(Kind::RayCluster, "");
pub const CLUSTER_SPEC: Place = Place::new(Kind::RayCluster, "spec");
pub const HEAD: Place = Place::new(Kind::RayCluster, "spec.headGroupSpec");
pub const HEAD_CONTAINER: Place = Place::new(Kind::RayCluster, "spec.headGroupSpec.template.spec.containers[0]");
pub const WORKER: Place = Place::new(Kind::RayCluster, "spec.workerGroupSpecs[0]");
pub const WORKER_CONTAINER: Place =
    Place::new(Kind::RayCluster, "spec.workerGroupSpecs[0].template.spec.containers[0]");
pub const RAY_JOB: Place = Place::new(Kind::RayJob, "");
pub const RAY_JOB_SPEC: Place = Place::new(Kind::RayJob, "spec");
pub const RAY_SERVICE: Place = Place::new(Kind::RayService, "");
pub const RAY_SERVICE_SPEC: Place = Place::new(Kind::RayService, "spec");
pub const RAY_CRON_JOB: Place = Place::new(Kind::RayCronJob, "");
pub const RAY_CRON_JOB_SPEC: Place = Place::new(Kind::RayCronJob, "spec");
pub const TRAIN_JOB_SPEC: Place = Place::new(Kind::TrainJob, "spec");

/// Fragments of YAML, each a merge patch (RFC 7386: lists are replaced, null removes) on a healthy object.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub place: Place,
    pub bad: &'static str,
    pub good: &'static str,
    /// The field that the bad example's finding names. A path that starts with a dot is relative to `place`, and `.`
    /// alone is `place` itself.
    finds: &'static str,
    /// A fragment that is merged into the root of the object for both the bad and the good example.
    pub given: Option<&'static str>,
    /// The fragment that the stored object has at `place`. If set, the example is an update, and `bad` and `good` edit
    /// the stored object.
    pub old: Option<&'static str>,
    kubernetes: &'static str,
    /// The feature gates of the example, in the syntax of `--feature-gates`.
    pub gates: Option<&'static str>,
    /// What is known about the cluster, as [`Facts`] in YAML.
    pub facts: Option<&'static str>,
}

impl Example {
    pub const fn at(place: Place) -> Self {
        Self {
            place,
            bad: "{}",
            good: "{}",
            finds: ".",
            given: None,
            old: None,
            kubernetes: "1.34",
            gates: None,
            facts: None,
        }
    }

    pub const fn bad(self, bad: &'static str) -> Self {
        Self { bad, ..self }
    }

    pub const fn good(self, good: &'static str) -> Self {
        Self { good, ..self }
    }

    pub const fn finds(self, finds: &'static str) -> Self {
        Self { finds, ..self }
    }

    pub const fn given(self, given: &'static str) -> Self {
        Self { given: Some(given), ..self }
    }

    pub const fn old(self, old: &'static str) -> Self {
        Self { old: Some(old), ..self }
    }

    pub const fn on_kubernetes(self, kubernetes: &'static str) -> Self {
        Self { kubernetes, ..self }
    }

    pub const fn gates(self, gates: &'static str) -> Self {
        Self { gates: Some(gates), ..self }
    }

    pub const fn facts(self, facts: &'static str) -> Self {
        Self { facts: Some(facts), ..self }
    }

    /// The path of the field that the bad example's finding names.
    pub fn field(&self) -> String {
        let place = if self.finds.starts_with('.') { self.place.path } else { "" };
        format!("{place}{}", self.finds).trim_matches('.').to_owned()
    }

    /// The whole object with `fragment` in its place.
    pub fn object(&self, fragment: &str) -> Value {
        let mut object = healthy(self.place.kind);
        json_patch::merge(&mut object, &parse(self.given.unwrap_or("{}")));
        self.edit(object, fragment)
    }

    /// `object` with `fragment` merged into its place.
    pub fn edit(&self, mut object: Value, fragment: &str) -> Value {
        merge_at(&mut object, self.place.path, fragment);
        object
    }

    /// The newest operators, with the example's Kubernetes and gates.
    pub fn target(&self) -> Target {
        let gates = self.gates.unwrap_or_default().parse().expect("an example names known gates");
        Target {
            told: Profile { kubernetes: self.kubernetes.parse().ok(), gates, ..Profile::default() },
            ..Target::default()
        }
    }

    pub fn known_facts(&self) -> Facts {
        self.facts.map(|facts| serde_json::from_value(parse(facts)).expect("an example's facts")).unwrap_or_default()
    }
}

/// Merges `fragment` into what `object` has at `path`, such as `spec.workerGroupSpecs[0]`.
pub fn merge_at(object: &mut Value, path: &str, fragment: &str) {
    let steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
    let place = steps.fold(object, |value, step| match step.parse::<usize>() {
        Ok(index) => &mut value[index],
        Err(_) => &mut value[step],
    });
    json_patch::merge(place, &parse(fragment));
}

/// Reads a fragment, which may be indented as a whole to sit well in the source.
pub fn parse(fragment: &str) -> Value {
    serde_saphyr::from_str(&dedent(fragment)).unwrap_or_else(|error| panic!("example {fragment:?}: {error}"))
}

/// Removes a fragment's blank lines and common indentation, so that it can be shown to users.
pub fn dedent(fragment: &str) -> String {
    let lines = || fragment.lines().filter(|line| !line.trim().is_empty());
    let margin = lines().map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
    lines().map(|line| &line[margin..]).collect::<Vec<_>>().join("\n")
}
