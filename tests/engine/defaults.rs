//! The mutating webhook's patches.

use anteroom::defaults::MAX_PATCH_BYTES;
use anteroom::engine::Engine;
use anteroom::model::Kind;
use anteroom::rules::example::*;
use serde_json::{Value, json};

use crate::support::case::a;
use crate::support::objects::{NOTHING, configured, edited, findings, object, stored, submission};

pub const SITE: &str = "
defaults:
  - labels: {site: a}
    tolerations: [{key: gpu, operator: Exists}]
    nodeSelector: {pool: gpu}
    imagePullSecrets: [{name: regcred}]";
const WORKER_POD: &str = "/spec/replicatedJobs/1/template/spec/template";

pub fn patch(engine: &Engine, object: &Value, old: Option<&Value>) -> Value {
    json!(submission(object, old).with_request(object, |request| engine.mutate(request)).patch)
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
fn a_fractional_quantity_is_quoted_in_every_kind() {
    let engine = Engine::default();
    let set = object(POD, "overhead: {cpu: 0.25}\nvolumes: [{name: a, emptyDir: {sizeLimit: 1.5}}]\nnovel: 0.5");
    let pod = stored(&engine, &set).pointer(WORKER_POD).unwrap()["spec"].clone();
    let values = [&pod["overhead"]["cpu"], &pod["volumes"][0]["emptyDir"]["sizeLimit"], &pod["novel"]];
    assert_eq!(values, [&json!("0.25"), &json!("1.5"), &json!(0.5)]);

    let job = object(RAY_JOB_SPEC, "entrypointNumCpus: 0.5");
    assert_eq!(patch(&engine, &job, None), json!([]), "a float that is no quantity stays");

    let container = Place::new(Kind::RayService, "spec.rayClusterConfig.headGroupSpec.template.spec.containers[0]");
    assert_eq!(patch(&engine, &object(container, "resources: {requests: {cpu: 0.5}}"), None)[0]["value"], "0.5");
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
fn configured_defaults_never_override_and_never_reach_a_stored_group() {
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

#[test]
fn a_job_with_a_prebuilt_workload_gets_nothing_that_would_put_the_two_out_of_sync() {
    let engine = configured(&format!("{SITE}\n  - replicasFromMinimum: true"));
    for map in ["labels", "annotations"] {
        let prebuilt = format!("metadata: {{{map}: {{kueue.x-k8s.io/prebuilt-workload-name: made}}}}");
        let cluster = edited(&object(WORKER, "{replicas: 0, minReplicas: 2}"), RAY_CLUSTER, &prebuilt);
        let group = stored(&engine, &cluster)["spec"]["workerGroupSpecs"][0].take();
        let pod = &group["template"]["spec"];
        assert_eq!(group["replicas"], 0);
        assert_eq!(pod.get("tolerations"), None);
        assert_eq!(pod.get("nodeSelector"), None);
        assert_eq!(pod["imagePullSecrets"], json!([{"name": "regcred"}]));
    }
}

#[test]
fn a_finding_on_a_default_says_where_the_value_comes_from() {
    let case = a(Kind::JobSet).config("defaults: [{priorityClassName: batch}]").facts("priorityClasses: [low]");
    let findings = case.at(POD, "priorityClassName: batch").findings();
    let [of_default, of_user] = &findings[..] else { panic!("{findings:?}") };
    assert!(findings.iter().all(|finding| finding.rule.id == "cluster/priority-class-missing"));
    assert!(of_default.statement().contains("added by the defaults in anteroom's configuration"), "{of_default}");
    assert_eq!(of_user.statement(), of_user.message);
}

#[test]
fn a_cron_jobs_submitter_gets_a_default_pull_secret_later_but_not_the_heads_own() {
    let head = "spec.jobTemplate.rayClusterSpec.headGroupSpec.template.spec";
    let cron = a(Kind::RayCronJob).config("defaults: [{imagePullSecrets: [{name: site}]}]").gates("RayCronJob=true");
    let cron = cron.with(&format!("{head}.containers[0]"), "image: example.com/ml/ray:2.56.0");
    cron.passes();
    cron.with(head, "imagePullSecrets: [{name: own}]")
        .gets("warn rayjob/submitter-pull-secret", ".submitterPodTemplate");
}

#[test]
fn an_embedded_spec_gets_what_a_raycluster_gets() {
    let engine = configured(&format!("{SITE}\n  - replicasFromMinimum: true"));
    let bare = "{rayStartParams: null, replicas: 0, minReplicas: 2, template: {spec: {containers: [{name: ray}]}}}";
    let cluster = object(WORKER, bare);
    let expected = stored(&engine, &cluster)["spec"].take();
    assert_eq!(expected["workerGroupSpecs"][0]["replicas"], 2);
    for (kind, pointer) in [
        (Kind::RayJob, "/spec/rayClusterSpec"),
        (Kind::RayService, "/spec/rayClusterConfig"),
        (Kind::RayCronJob, "/spec/jobTemplate/rayClusterSpec"),
    ] {
        let mut parent = healthy(kind);
        *parent.pointer_mut(pointer).unwrap() = cluster["spec"].clone();
        assert_eq!(stored(&engine, &parent).pointer(pointer), Some(&expected), "{kind}");
    }
}

#[test]
fn the_built_in_submitter_is_spelt_out_only_to_take_defaults() {
    let submitter = |config, job: &Value| stored(&configured(config), job)["spec"]["submitterPodTemplate"].take();
    let job = healthy(Kind::RayJob);
    let expected = "
        metadata: {labels: {site: a}}
        spec:
          restartPolicy: Never
          containers:
            - name: ray-job-submitter
              image: rayproject/ray:2.56.0
              resources: {requests: {cpu: 500m, memory: 200Mi}, limits: {cpu: '1', memory: 1Gi}}
          nodeSelector: {pool: gpu}
          tolerations: [{key: gpu, operator: Exists}]
          imagePullSecrets: [{name: regcred}]";
    assert_eq!(submitter(SITE, &job), parse(expected));
    assert_eq!(findings(&configured(SITE), &job, None), NOTHING);
    assert_eq!(submitter("defaults: [{whenRequests: cpu, labels: {a: b}}]", &job)["metadata"]["labels"]["a"], "b");

    for config in ["", "defaults: [{whenRequests: nvidia.com/gpu, labels: {a: b}}, {replicasFromMinimum: true}]"] {
        assert_eq!(submitter(config, &job), Value::Null, "{config}");
    }
    for spec in ["submissionMode: SidecarMode", "submissionMode: HTTPMode", "clusterSelector: {ray.io/cluster: a}"] {
        assert_eq!(submitter(SITE, &object(RAY_JOB_SPEC, spec)), Value::Null, "{spec}");
    }
    let cron = stored(&configured(SITE), &healthy(Kind::RayCronJob));
    assert_eq!(cron["spec"]["jobTemplate"].get("submitterPodTemplate"), None);
    let mut child = job.clone();
    child["spec"] = cron["spec"]["jobTemplate"].clone();
    assert_eq!(submitter(SITE, &child), parse(expected));
}

#[test]
fn a_patch_past_the_limit_is_left_out_with_a_warning() {
    let mut cluster = object(HEAD_CONTAINER, &format!("image: {}", "x".repeat(MAX_PATCH_BYTES / 10)));
    let group =
        |index| json!({"groupName": format!("g{index}"), "template": {"spec": {"containers": [{"name": "c"}]}}});
    cluster["spec"]["workerGroupSpecs"] = (0..9).map(group).collect();
    assert_eq!(patch(&Engine::default(), &cluster, None).as_array().unwrap().len(), 18);
    cluster["spec"]["workerGroupSpecs"] = (0..10).map(group).collect();
    assert_eq!(patch(&Engine::default(), &cluster, None), json!([]));
    assert_eq!(findings(&Engine::default(), &cluster, None)[0], "warn anteroom/patch-too-large spec");

    let engine = configured(&format!("defaults: [{{annotations: {{a: {}}}}}]", "x".repeat(100_000)));
    let mut set = healthy(Kind::JobSet);
    set["spec"]["replicatedJobs"] = vec![set["spec"]["replicatedJobs"][0].clone(); 11].into();
    let spec = stored(&engine, &set)["spec"].take();
    assert_eq!(spec["replicatedJobs"], set["spec"]["replicatedJobs"]);
    assert_eq!(spec["successPolicy"], json!({"operator": "All"}), "the controller would crash without it");
}

#[test]
fn the_record_never_pushes_the_annotations_past_their_limit() {
    let mut cluster = healthy(Kind::RayCluster);
    cluster["metadata"]["annotations"] = json!({"a": "x".repeat((256 << 10) - 100)});
    let created = stored(&configured(SITE), &cluster);
    assert_eq!(created["metadata"], cluster["metadata"]);
    assert_eq!(created["spec"]["headGroupSpec"]["template"]["metadata"]["labels"]["site"], "a");
}

#[test]
fn the_webhook_does_not_warn_of_the_start_params_that_it_adds() {
    let queued = object(RAY_CLUSTER, "metadata: {labels: {kueue.x-k8s.io/queue-name: q}}");
    let queued = edited(&queued, WORKER, "rayStartParams: null");
    assert_eq!(findings(&Engine::default(), &queued, None), NOTHING);
    assert_eq!(stored(&Engine::default(), &queued)["spec"]["workerGroupSpecs"][0]["rayStartParams"], json!({}));
}
