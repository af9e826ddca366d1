//! What a review costs, apart from the transport, and how that grows. Each pair of sizes is a factor of ten apart.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use anteroom::admission::{self, Phase, Route, probe};
use anteroom::engine::{Config, Engine, Request};
use anteroom::model::{Document, Kind};
use anteroom::rules::example::healthy;
use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use serde_json::{Value, json};

const JOB_PODS: &str = "/spec/replicatedJobs/1/template/spec/template/spec";

/// Repeats the first item of the list at `pointer`, each time with a new `key`.
fn repeated(mut object: Value, pointer: &str, key: &str, prefix: &str, count: usize) -> Value {
    let list = object.pointer_mut(pointer).expect("a list to repeat");
    let item = |index| {
        let mut item = list[0].clone();
        item[key] = format!("{prefix}{index}").into();
        item
    };
    *list = (0..count).map(item).collect();
    object
}

fn with_env(prefix: &str, count: usize) -> Value {
    let mut set = healthy(Kind::JobSet);
    set.pointer_mut(JOB_PODS).expect("a Pod")["containers"][0]["env"] = json!([{"value": "1"}]);
    repeated(set, &format!("{JOB_PODS}/containers/0/env"), "name", prefix, count)
}

/// What grows, its size, and the object.
fn workloads() -> impl Iterator<Item = (&'static str, usize, Kind, Value)> {
    [50, 500].into_iter().flat_map(|size| {
        let (cluster, set) = (healthy(Kind::RayCluster), healthy(Kind::JobSet));
        [
            ("groups", size, Kind::RayCluster, repeated(cluster, "/spec/workerGroupSpecs", "groupName", "g", size)),
            ("jobs", size, Kind::JobSet, repeated(set.clone(), "/spec/replicatedJobs", "name", "j", size)),
            ("containers", size, Kind::JobSet, repeated(set, &format!("{JOB_PODS}/containers"), "name", "c", size)),
            ("env", size, Kind::JobSet, with_env("SETTING_", size)),
            ("findings", size, Kind::JobSet, with_env("SETTING=", size)),
        ]
    })
}

fn review(criterion: &mut Criterion) {
    let engine = Engine::default();
    for (what, size, kind, object) in workloads() {
        let mut group = criterion.benchmark_group(what);
        let text = object.to_string();
        let decode = || Document::parse(black_box(&text)).expect("JSON");
        group.bench_function(BenchmarkId::new("decode", size), |bencher| bencher.iter(decode));

        let (new, stored) = (decode(), decode());
        for (operation, old) in [("create", None), ("update", Some(&stored))] {
            let request = Request { old, ..Request::new(kind, &new, jiff::Timestamp::now()) };
            let id = |stage| BenchmarkId::new(format!("{stage}-{operation}"), size);
            group.bench_function(id("rules"), |bencher| bencher.iter(|| engine.validate(black_box(&request))));
            group.bench_function(id("patch"), |bencher| bencher.iter(|| engine.mutate(black_box(&request))));

            let body = probe::review("1", &object, old.map(|_| &object)).to_string().into_bytes();
            let route = Route { phase: Phase::Validate, kind };
            group.bench_function(id("answer"), |bencher| {
                bencher.iter(|| admission::answer(&engine, route, black_box(&body)))
            });
        }
    }
}

/// Gives every container as many variables as real ones have, since a policy goes through them.
fn add_variables(value: &mut Value) {
    if value.get("image").is_some() {
        value["env"] = (0..10).map(|index| json!({"name": format!("SETTING_{index}"), "value": "1"})).collect();
    } else if let Some(fields) = value.as_object_mut() {
        fields.values_mut().for_each(add_variables);
    } else if let Some(items) = value.as_array_mut() {
        items.iter_mut().for_each(add_variables);
    }
}

/// A review of a manifest that passes the whole cookbook, with the cookbook and with no policy.
fn cookbook(criterion: &mut Criterion) {
    let read = |name: &str| {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/manifests/examples/policies");
        std::fs::read_to_string(format!("{folder}/{name}.yaml")).expect("a file of the cookbook")
    };
    let passing = |name: &str| {
        let mut object = anteroom::yaml::first_value(&read(&format!("passing/{name}"))).expect("YAML");
        add_variables(&mut object);
        object
    };
    let without = Engine::default();
    let with = without.configured(Arc::new(Config::parse(&read("site")).expect("a valid configuration")));

    let mut group = criterion.benchmark_group("cookbook");
    for (what, kind, object) in [
        ("JobSet", Kind::JobSet, passing("gpu-cap")),
        ("RayCluster", Kind::RayCluster, passing("scale-to-zero")),
        ("RayJob", Kind::RayJob, passing("jobs-shut-down")),
        ("RayService", Kind::RayService, passing("runtime-env-credentials")),
        ("50-jobs", Kind::JobSet, repeated(passing("queue"), "/spec/replicatedJobs", "name", "j", 50)),
    ] {
        let body = probe::review("1", &object, None).to_string().into_bytes();
        let route = Route { phase: Phase::Validate, kind };
        for (policies, engine) in [("without", &without), ("with", &with)] {
            group.bench_function(BenchmarkId::new(what, policies), |bencher| {
                bencher.iter(|| admission::answer(engine, route, black_box(&body)))
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1)).nresamples(2_000);
    targets = review, cookbook
}
criterion_main!(benches);
