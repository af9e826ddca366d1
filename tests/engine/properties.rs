//! Promises that hold for any object. Objects are made by piling the rules' own examples onto one another.

use std::sync::LazyLock;

use anteroom::engine::Engine;
use anteroom::facts::{Gate, Gates};
use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use anteroom::rules::{Severity, registry};
use json_patch::PatchOperation;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::engine::applied_twice::updated;
use crate::support::objects::{admit, configured, kind_of, mutate, stored, submission};

const JOB_PODS: &str = "/spec/replicatedJobs/1/template/spec/template";
const RAY_PODS: [&str; 2] = ["/spec/headGroupSpec/template", "/spec/workerGroupSpecs/0/template"];

/// Where a kind keeps its cluster spec.
fn cluster_spec(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::RayCluster => Some("/spec"),
        Kind::RayJob => Some("/spec/rayClusterSpec"),
        Kind::RayService => Some("/spec/rayClusterConfig"),
        Kind::RayCronJob => Some("/spec/jobTemplate/rayClusterSpec"),
        Kind::JobSet | Kind::TrainJob | Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => None,
    }
}

/// Each example, good and bad, as a patch on the healthy object of its kind.
static EDITS: LazyLock<Vec<(Kind, json_patch::Patch)>> = LazyLock::new(|| {
    let examples = registry::all().iter().filter(|rule| !["schema", "anteroom"].contains(&rule.family()));
    let objects = examples
        .filter_map(|rule| rule.example)
        .flat_map(|example| [example.bad, example.good].map(|fragment| example.object(fragment)));
    objects.map(|object| (kind_of(&object), json_patch::diff(&healthy(kind_of(&object)), &object))).collect()
});

fn edited(kind: Kind, choices: &[Index]) -> Value {
    let edits: Vec<_> = EDITS.iter().filter(|(of, _)| *of == kind).collect();
    choices.iter().fold(healthy(kind), |mut object, choice| {
        // An edit that no longer fits after the earlier ones leaves the object as it was.
        _ = json_patch::patch(&mut object, &choice.get(&edits).1);
        object
    })
}

/// An object with edits of its own kind. A Ray kind also gets a RayCluster's edits, and a JobSet's on one template.
fn objects(kinds: &[Kind]) -> impl Strategy<Value = Value> + use<> {
    let choices = || prop::collection::vec(any::<Index>(), 0..3);
    (select(kinds.to_vec()), choices(), choices(), choices(), select(&RAY_PODS)).prop_map(
        |(kind, own, ray, pod, group)| {
            let mut object = edited(kind, &own);
            let mut cluster = edited(Kind::RayCluster, &ray);
            let pod_edits = edited(Kind::JobSet, &pod).pointer(JOB_PODS).map(|template| {
                json_patch::diff(healthy(Kind::JobSet).pointer(JOB_PODS).unwrap_or(template), template)
            });
            if let (Some(template), Some(edits)) = (cluster.pointer_mut(group), pod_edits) {
                _ = json_patch::patch(template, &edits);
            }
            if let Some(spec) = cluster_spec(kind).and_then(|pointer| object.pointer_mut(pointer)) {
                _ = json_patch::patch(spec, &json_patch::diff(&healthy(Kind::RayCluster)["spec"], &cluster["spec"]));
                if let Some(annotations) = cluster.pointer("/metadata/annotations") {
                    object["metadata"]["annotations"] = annotations.clone();
                }
            }
            object
        },
    )
}

fn engines() -> impl Strategy<Value = Engine> {
    (subsequence(Gate::ALL, 0..=Gate::ALL.len()), any::<bool>()).prop_map(|(gates, has_defaults)| {
        let defaults = "defaults: [{labels: {a/b: c}, tolerations: [{key: gpu}], imagePullSecrets: [{name: a}]}]";
        let mut engine = configured(if has_defaults { defaults } else { "" });
        engine.target.told.gates = Gates(gates.into_iter().map(|gate| (gate, true)).collect());
        engine
    })
}

/// Entries that overlap with one another, and with what the examples write.
fn site_engines() -> impl Strategy<Value = Engine> {
    let entries = vec![
        "{labels: {a/b: c, team: ml}, annotations: {a.b/c: d}, replicasFromMinimum: true}",
        "{labels: {a/b: d}, nodeSelector: {pool: gpu}, priorityClassName: low}",
        "{tolerations: [{key: gpu, effect: NoSchedule}, {key: gpu}, {operator: Exists}]}",
        "{tolerations: [{key: gpu, effect: NoExecute, tolerationSeconds: 5}], imagePullSecrets: [{name: a}]}",
        "{whenRequests: cpu, nodeSelector: {pool: cpu, zone: a}, imagePullSecrets: [{name: b}, {name: a}]}",
        "{whenRequests: nvidia.com/gpu, priorityClassName: high}",
    ];
    let some = subsequence(entries, 0..=4).prop_shuffle();
    some.prop_map(|entries| configured(&format!("defaults: [{}]", entries.join(", "))))
}

/// Adds a field that no release has to every object that is a list item or a `spec`.
fn add_unknown_fields(value: &mut Value, is_marked: bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| add_unknown_fields(item, true)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| add_unknown_fields(field, key == "spec"));
            if is_marked {
                fields.insert("fromTheFuture".to_owned(), json!({"ratio": 0.5, "list": [null]}));
            }
        }
        _ => {}
    }
}

/// Whether all of `before` is in `after`, but for empty values that were filled and fractions that were quoted.
fn is_kept(before: &Value, after: &Value, is_known: bool) -> bool {
    match (before, after) {
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter().all(|(key, field)| is_kept(field, &after[key], is_known && key != "fromTheFuture"))
        }
        (Value::Array(items), Value::Array(kept)) => {
            items.len() <= kept.len() && items.iter().zip(kept).all(|(item, kept)| is_kept(item, kept, is_known))
        }
        (Value::Number(number), Value::String(text)) if is_known && number.is_f64() => number.to_string() == *text,
        _ => before == after || (is_known && (before.is_null() || before == "")),
    }
}

fn denials(engine: &Engine, object: &Value, old: Option<&Value>) -> Vec<String> {
    admit(engine, object, old).with_severity(Severity::Deny).map(ToString::to_string).collect()
}

fn cases() -> u32 {
    std::env::var("ANTEROOM_TEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(600)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: cases(), rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn mutation_is_idempotent_and_keeps_unknown_fields(engine in engines(), mut object in objects(&Kind::ALL)) {
        add_unknown_fields(&mut object, false);
        let mut once = object.clone();
        prop_assert!(!mutate(&engine, &mut once, None).faulted);
        prop_assert!(is_kept(&object, &once, true), "{once}");
        let again = submission(&once, None).with_request(&once, |request| engine.mutate(request));
        prop_assert_eq!(again.patch, []);
    }

    #[test]
    fn a_manifest_applied_again_changes_nothing_whatever_is_configured_by_then(
        (first, later) in (site_engines(), site_engines()),
        manifest in objects(&Kind::ALL),
    ) {
        let old = stored(&first, &manifest);
        prop_assert_eq!(&stored(&first, &old), &old);
        for engine in [&first, &later] {
            prop_assert_eq!(&updated(engine, &manifest, &old), &old);
            prop_assert_eq!(&updated(engine, &old, &old), &old);
            prop_assert_eq!(denials(engine, &manifest, Some(&old)), crate::support::objects::NOTHING);
        }
    }

    #[test]
    fn an_object_without_a_record_stays_as_it_is(engine in site_engines(), manifest in objects(&Kind::ALL)) {
        // The CRDs refuse a fractional quantity, so no stored object has one.
        let again = submission(&manifest, Some(&manifest)).with_request(&manifest, |request| engine.mutate(request));
        let quotes = |edit: &PatchOperation| matches!(edit, PatchOperation::Replace(_));
        prop_assert!(again.patch.iter().all(quotes), "{:?}", again.patch);
        // What a running workload in a queue has may be Kueue's, and is not put back.
let is_queued = manifest["metadata"]["labels"].to_string().contains("kueue.x-k8s.io/");
if matches!(kind_of(&manifest), Kind::RayCluster | Kind::JobSet) && !is_queued {
            let mut old = stored(&engine, &manifest);
            old["metadata"] = manifest["metadata"].clone();
            prop_assert_eq!(&updated(&engine, &manifest, &old), &old);
        }
    }

    #[test]
    fn an_unknown_field_never_causes_a_denial(engine in engines(), object in objects(&Kind::ALL)) {
        let mut marked = object.clone();
        add_unknown_fields(&mut marked, false);
        let before = denials(&engine, &object, None);
        prop_assert!(denials(&engine, &marked, None).iter().all(|denial| before.contains(denial)));
    }

    #[test]
    fn changing_finalizers_is_never_denied(engine in engines(), old in objects(&Kind::ALL), was_defaulted: bool) {
        let old = if was_defaulted { stored(&engine, &old) } else { old };
        let mut new = old.clone();
        new["metadata"]["finalizers"] = json!(["example.com/hold"]);
        prop_assert_eq!(denials(&engine, &new, Some(&old)), crate::support::objects::NOTHING);
        prop_assert_eq!(denials(&engine, &old, Some(&new)), crate::support::objects::NOTHING);
    }

    #[test]
    fn suspending_and_resuming_is_never_denied(
        engine in engines(),
        old in objects(&[Kind::RayCluster, Kind::JobSet]),
        was_defaulted: bool,
    ) {
        let old = if was_defaulted { stored(&engine, &old) } else { old };
        let mut new = old.clone();
        new["spec"]["suspend"] = true.into();
        prop_assert_eq!(denials(&engine, &new, Some(&old)), crate::support::objects::NOTHING);
        prop_assert_eq!(denials(&engine, &old, Some(&new)), crate::support::objects::NOTHING);
    }

    #[test]
    fn the_cluster_of_an_admitted_parent_is_admitted(engine in engines(), parent in objects(&[Kind::RayJob, Kind::RayService])) {
        let parent = stored(&engine, &parent);
        let spec = cluster_spec(kind_of(&parent)).and_then(|pointer| parent.pointer(pointer));
        let uses_existing_cluster = parent["spec"]["clusterSelector"].as_object().is_some_and(|labels| !labels.is_empty());
        if let Some(spec) = spec.filter(|_| !uses_existing_cluster && denials(&engine, &parent, None).is_empty()) {
            let mut child = json!({"kind": "RayCluster", "metadata": parent["metadata"], "spec": spec});
            child["metadata"]["name"] = format!("{}-x7k2q", parent["metadata"]["name"].as_str().unwrap_or_default()).into();
            child["metadata"]["labels"]["ray.io/originated-from-crd"] = parent["kind"].clone();
            // The operator's Go types drop a zero `numOfHosts`, and the CRD then fills in 1.
            for group in child["spec"].get_mut("workerGroupSpecs").and_then(Value::as_array_mut).into_iter().flatten() {
                if group["numOfHosts"] == 0 {
                    group["numOfHosts"] = 1.into();
                }
            }
            prop_assert_eq!(denials(&engine, &child, None), crate::support::objects::NOTHING, "{}", parent);
        }
    }
}
