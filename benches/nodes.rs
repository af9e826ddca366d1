//! What a review of 100 groups costs beside 5,000 nodes, of which no two are alike.

use std::hint::black_box;
use std::time::Duration;

use anteroom::engine::{Engine, Request};
use anteroom::facts::Facts;
use anteroom::model::{Document, Kind};
use anteroom::rules::example::healthy;
use criterion::{Criterion, criterion_group, criterion_main};
use serde_json::{Map, Value, json};

const NODES: usize = 5_000;
const GROUPS: usize = 100;

fn facts() -> Facts {
    let node = |index: usize| {
        let name = format!("node-{index:05}");
        let common = (0..28)
            .map(|label| (format!("cloud.example.com/property-{label}"), json!(format!("value-{}", index % 20))));
        let own =
            [("kubernetes.io/hostname".to_owned(), json!(name)), ("rack".to_owned(), json!((index / 10).to_string()))];
        let allocatable =
            json!({"cpu": "64", "memory": format!("{}Ki", 260_000_000 + index), "nvidia.com/gpu": index % 9});
        (name, json!({"labels": Map::from_iter(common.chain(own)), "allocatable": allocatable}))
    };
    serde_json::from_value(json!({"nodes": Map::from_iter((0..NODES).map(node))})).expect("facts")
}

/// What is merged into the Pod of the group at an index.
type PodOf = fn(usize) -> Value;

fn selector(key: &str, value: &str) -> Value {
    json!({"nodeSelector": {key: value}})
}

fn affinity(key: &str, operator: &str, value: &str) -> Value {
    let term = json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]});
    json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}})
}

fn limits(limits: Value) -> Value {
    json!({"containers": [{"name": "ray", "image": "rayproject/ray:2.56.0", "resources": {"limits": limits}}]})
}

/// Each case, and how many of its groups have a finding.
const CASES: [(&str, usize, PodOf); 8] = [
    ("healthy", 0, |_| selector("cloud.example.com/property-7", "value-7")),
    ("misspelt-key", GROUPS, |_| selector("cloud.example.com/propetry-7", "value-7")),
    ("misspelt-keys", GROUPS, |group| selector(&format!("cloud.example.com/propetry-{group}"), "value-7")),
    ("misspelt-values", GROUPS, |group| selector("cloud.example.com/property-7", &format!("vaule-{group}"))),
    ("unknown-hosts", GROUPS, |group| selector("kubernetes.io/hostname", &format!("node-{group}"))),
    ("misspelt-affinity", GROUPS, |_| affinity("cloud.example.com/propetry-7", "In", "value-7")),
    ("number-out-of-range", GROUPS, |_| affinity("rack", "Gt", "9000")),
    ("too-large", GROUPS, |_| limits(json!({"cpu": 8, "memory": "260002500Ki", "nvidia.com/gpu": 9}))),
];

fn cluster(pod_of: PodOf) -> Value {
    let mut cluster = healthy(Kind::RayCluster);
    let groups = &mut cluster["spec"]["workerGroupSpecs"];
    let group = |index| {
        let mut group = groups[0].clone();
        let patch = json!({"groupName": format!("g{index}"), "minReplicas": 1, "template": {"spec": pod_of(index)}});
        json_patch::merge(&mut group, &patch);
        group
    };
    *groups = (0..GROUPS).map(group).collect();
    cluster
}

fn nodes(criterion: &mut Criterion) {
    let engine = Engine { facts: facts().into(), ..Engine::default() };
    for (name, expected, pod_of) in CASES {
        let object = cluster(pod_of);
        let document = Document::from_value(&object);
        let request = Request::new(Kind::RayCluster, &document, jiff::Timestamp::now());
        let findings = engine.validate(&request).findings;
        let found = findings.iter().filter(|finding| finding.rule.family() == "cluster").count();
        assert_eq!(found, expected, "{name} must not be quick by giving up");
        criterion
            .bench_function(&format!("nodes/{name}"), |bencher| bencher.iter(|| engine.validate(black_box(&request))));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1)).nresamples(2_000);
    targets = nodes
}
criterion_main!(benches);
