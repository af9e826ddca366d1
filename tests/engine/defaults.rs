//! The mutating webhook's patches.

use anteroom::engine::{Engine, with_request};
use anteroom::model::Kind;
use anteroom::rules::example::*;
use serde_json::{Value, json};

use crate::{NOTHING, configured, edited, findings, kind_of, object, stored};

const WORKER_POD: &str = "/spec/replicatedJobs/1/template/spec/template";

fn patch(engine: &Engine, object: &Value, old: Option<&Value>) -> Value {
    json!(with_request(kind_of(object), None, object, old, |request| engine.mutate(request)).patch)
}

fn team_engine() -> Engine {
    configured(include_str!("config-v1.yaml"))
}

fn gpu_jobset(namespace: &str) -> Value {
    let set = object(CONTAINER, "resources: {limits: {nvidia.com/gpu: 8}}");
    edited(&set, JOBSET, &format!("metadata: {{namespace: {namespace}}}"))
}

#[test]
fn a_jobset_gets_the_controllers_defaults() {
    let set =
        object(JOBSET_SPEC, "failurePolicy: {rules: [{action: FailJobSet, name: ''}]}\nvolumeClaimPolicies: [{}]");
    let set = stored(&Engine::default(), &edited(&set, JOB, "completionMode: NonIndexed"));
    for (pointer, expected) in [
        ("/successPolicy", json!({"operator": "All"})),
        ("/startupPolicy", json!({"startupPolicyOrder": "AnyOrder"})),
        ("/network", json!({"enableDNSHostnames": true, "publishNotReadyAddresses": true})),
        ("/failurePolicy/rules/0/name", json!("failurePolicyRule0")),
        ("/volumeClaimPolicies/0/retentionPolicy", json!({"whenDeleted": "Delete"})),
        ("/replicatedJobs/0/template/spec/completionMode", json!("Indexed")),
        ("/replicatedJobs/1/template/spec/completionMode", json!("NonIndexed")),
        ("/replicatedJobs/1/template/spec/template/spec/restartPolicy", json!("OnFailure")),
    ] {
        assert_eq!(set["spec"].pointer(pointer), Some(&expected), "{pointer}");
    }
}

#[test]
fn a_fractional_quantity_is_quoted_everywhere_but_in_a_rayservice() {
    let engine = Engine::default();
    let set = object(POD, "overhead: {cpu: 0.25}\nvolumes: [{name: a, emptyDir: {sizeLimit: 1.5}}]\nnovel: 0.5");
    let pod = stored(&engine, &set).pointer(WORKER_POD).unwrap()["spec"].clone();
    let values = [&pod["overhead"]["cpu"], &pod["volumes"][0]["emptyDir"]["sizeLimit"], &pod["novel"]];
    assert_eq!(values, [&json!("0.25"), &json!("1.5"), &json!(0.5)]);

    let job = object(RAY_JOB_SPEC, "entrypointNumCpus: 0.5");
    assert_eq!(patch(&engine, &job, None), json!([]), "a float that is no quantity stays");

    let container = Place::new(Kind::RayService, "spec.rayClusterConfig.headGroupSpec.template.spec.containers[0]");
    assert_eq!(patch(&engine, &object(container, "resources: {requests: {cpu: 0.5}}"), None), json!([]));
}

#[test]
fn ray_defaults_return_with_a_changed_spec_and_leave_other_writes_alone() {
    let engine = Engine::default();
    let without = object(WORKER, "rayStartParams: null");
    let restored = json!([{"op": "add", "path": "/spec/workerGroupSpecs/0/rayStartParams", "value": {}}]);
    assert_eq!(patch(&engine, &without, None), restored);
    assert_eq!(patch(&engine, &without, Some(&healthy(Kind::RayCluster))), restored);
    assert_eq!(patch(&engine, &edited(&without, WORKER, "replicas: 2"), Some(&without)), restored);
    let finalized = edited(&without, RAY_CLUSTER, "metadata: {finalizers: [example.com/hold]}");
    assert_eq!(patch(&engine, &finalized, Some(&without)), json!([]));
}

#[test]
fn configured_defaults_reach_the_pods_that_they_select() {
    let set = stored(&team_engine(), &gpu_jobset("team-a"));
    let (driver, worker) = (set.pointer(&WORKER_POD.replace("/1/", "/0/")).unwrap(), set.pointer(WORKER_POD).unwrap());
    assert_eq!(worker["spec"]["nodeSelector"], json!({"pool": "gpu"}));
    assert_eq!(worker["spec"]["tolerations"][0], json!({"key": "nvidia.com/gpu", "operator": "Exists"}));
    assert_eq!(driver["spec"].get("nodeSelector"), None, "the driver asks for no GPU");
    assert_eq!(driver["metadata"]["labels"], json!({"example.com/billed": "true"}));
    assert_eq!(driver["spec"]["imagePullSecrets"], json!([{"name": "registry"}]));
    assert_eq!(findings(&team_engine(), &set, None), NOTHING);

    let elsewhere = stored(&team_engine(), &gpu_jobset("ml"));
    assert_eq!(elsewhere.pointer(WORKER_POD).unwrap()["spec"].get("tolerations"), None);
}

#[test]
fn configured_defaults_never_override_and_never_touch_an_update() {
    let own = "
        nodeSelector: {pool: mine}
        priorityClassName: urgent
        imagePullSecrets: [{name: registry}]
        tolerations: [{key: nvidia.com/gpu, value: present}, {key: pool, operator: Exists}]";
    let set = stored(&team_engine(), &edited(&gpu_jobset("team-a"), POD, own));
    let pod = &set.pointer(WORKER_POD).unwrap()["spec"];
    for (key, value) in parse(own).as_object().unwrap() {
        assert_eq!(&pod[key], value);
    }
    let cluster = healthy(Kind::RayCluster);
    assert_eq!(patch(&team_engine(), &edited(&cluster, WORKER, "replicas: 2"), Some(&cluster)), json!([]));
}

#[test]
fn replicas_are_raised_to_the_minimum_only_on_request() {
    let replicas = |engine, fragment| {
        stored(&engine, &object(WORKER, fragment))["spec"]["workerGroupSpecs"][0]["replicas"].clone()
    };
    assert_eq!(replicas(Engine::default(), "{replicas: 0, minReplicas: 2}"), 0);
    assert_eq!(replicas(team_engine(), "{replicas: 0, minReplicas: 2}"), 2);
    assert_eq!(replicas(team_engine(), "{replicas: 1, minReplicas: 2}"), 1);
}
