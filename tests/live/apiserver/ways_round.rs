//! A user who tries to get past a cap or a list of images through a real API server.

use anteroom::model::Kind;
use serde_json::{Value, json};

use super::policy::assert_denied;
use crate::support::apiserver::{ApiServer, Outcome, Reach, eventually};
use crate::support::check;
use crate::support::server::Server;
use crate::support::sized::{container, sized, with};

const CONFIG: &str = r#"
policies:
  - {id: site/cap, maxTotal: {nvidia.com/gpu: 8}}
  - {id: site/gpus, require: workload.gpus <= 8}
  - {id: site/images, images: {allow: [rayproject/*]}}
  - {id: site/memory, each: container, require: "container.isAdded || container.memory >= quantity('8Gi')"}
  - {id: site/held, match: {kinds: [RayService]}, require: 'workload.ray.?suspend.orValue(false)'}
controllers: [system:serviceaccount:ray-system:kuberay-operator]
"#;
const DEVICES: &str = r#"
{apiVersion: v1, kind: List, items: [
  {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: fast},
   spec: {selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com'"}}]}},
  {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: four, namespace: ml},
   spec: {spec: {devices: {requests: [{name: gpus, exactly: {deviceClassName: fast, count: 4}}]}}}},
  {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: nine, namespace: ml},
   spec: {devices: {requests: [{name: gpus, exactly: {deviceClassName: fast, count: 9}}]}}}]}
"#;
const GROUP: &str = "spec.workerGroupSpecs[0]";
const POD: &str = "spec.workerGroupSpecs[0].template.spec";

struct Tenant(ApiServer);

impl Tenant {
    fn create_as(&self, user: &str, object: &Value) -> Outcome {
        let args = ["--as", user, "--as-group=system:masters", "create", "--dry-run=server", "-f", "-"];
        self.0.kubectl_with_input(&args, object.to_string())
    }

    fn create(&self, object: &Value) -> Outcome {
        self.create_as("alice", object)
    }

    fn replace(&self, object: &Value) -> Outcome {
        self.0.kubectl_with_input(&["replace", "--dry-run=server", "-f", "-"], object.to_string())
    }
}

fn cluster(name: &str, pods: u32, gpus: u32) -> Value {
    with(sized(Kind::RayCluster, pods, gpus), "metadata", &format!("name: {name}"))
}

fn claiming(pods: u32, source: &str) -> Value {
    with(cluster("new", pods, 0), POD, &format!("resourceClaims: [{{name: gpus, {source}}}]"))
}

fn with_memory(memory: &str) -> Value {
    with(cluster("small", 1, 0), &container(Kind::RayCluster), &format!("resources: {{limits: {{memory: {memory}}}}}"))
}

fn service(suspend: bool) -> Value {
    with(sized(Kind::RayService, 1, 0), "spec.rayClusterConfig", &format!("suspend: {suspend}"))
}

fn autoscaled(fragment: &str) -> Value {
    with(with(cluster("autoscaled", 1, 8), "spec", "enableInTreeAutoscaling: true"), GROUP, fragment)
}

#[track_caller]
fn assert_capped(outcome: impl Fn() -> Outcome, field: &str, field_of_expression: &str) {
    assert_denied(outcome(), "site/cap", field);
    assert_denied(outcome(), "site/gpus", field_of_expression);
}

#[test]
fn each_way_round_a_policy_is_refused() {
    let tenant = Tenant(ApiServer::start());
    let api = &tenant.0;
    api.install_crds();
    api.kubectl(&["create", "namespace", "ml"]).success();
    api.apply(&anteroom::yaml::first_value(DEVICES).unwrap().to_string());
    let emptied = autoscaled("{replicas: 0, maxReplicas: 0}");
    for stored in [&cluster("full", 1, 8), &emptied, &with_memory("4Gi"), &service(true)] {
        api.apply(&stored.to_string());
    }
    let status = json!({"status": {"availableWorkerReplicas": 1}}).to_string();
    api.kubectl(&[
        "patch",
        "-n",
        "ml",
        "raycluster",
        "autoscaled",
        "--subresource=status",
        "--type=merge",
        "-p",
        &status,
    ])
    .success();

    let config = check::file(CONFIG);
    let kubeconfig = api.kubeconfig();
    let facts = "--facts=device-classes,resource-claims,resource-claim-templates";
    let anteroom = Server::start(&[
        "--config",
        config.path().to_str().unwrap(),
        "--kubeconfig",
        kubeconfig.to_str().unwrap(),
        facts,
    ]);
    super::register(api, &anteroom, Reach::Url);
    eventually("the claims are known", || {
        tenant.create(&claiming(2, "resourceClaimTemplateName: four")).succeeded
            && !tenant.create(&claiming(1, "resourceClaimName: nine")).stderr.contains("cannot be read")
    });

    for (object, field) in [
        (claiming(3, "resourceClaimTemplateName: four"), format!("{GROUP}.replicas")),
        (claiming(1, "resourceClaimName: nine"), format!("{POD}.resourceClaims[0].resourceClaimName")),
        (claiming(1, "resourceClaimTemplateName: later"), format!("{POD}.resourceClaims[0].resourceClaimTemplateName")),
        (with(cluster("new", 100, 8), GROUP, "numOfHosts: 0"), format!("{GROUP}.replicas")),
        (with(cluster("new", 2, 8), GROUP, "numOfHosts: -2147483598"), format!("{GROUP}.numOfHosts")),
    ] {
        assert_capped(|| tenant.create(&object), &field, "spec");
    }
    let of_intel =
        with(cluster("new", 1, 0), &container(Kind::RayCluster), "resources: {limits: {gpu.intel.com/i915: 9}}");
    assert_denied(tenant.create(&of_intel), "site/gpus", "spec");
    let job = with(sized(Kind::RayJob, 1, 0), "spec", "runtimeEnvYAML: 'image_uri: example.com/other:1'");
    assert_denied(tenant.create(&job), "site/images", "spec.runtimeEnvYAML");

    let full = cluster("full", 1, 8);
    let mut refilled = emptied.clone();
    let second = with(autoscaled("maxReplicas: 1"), GROUP, "groupName: second")["spec"]["workerGroupSpecs"][0].clone();
    refilled["spec"]["workerGroupSpecs"].as_array_mut().unwrap().push(second);
    for update in
        [with(full.clone(), GROUP, "groupName: renamed"), with(full, "spec", "workerGroupSpecs: []"), refilled]
    {
        assert_capped(|| tenant.replace(&update), "spec.workerGroupSpecs", "spec.workerGroupSpecs");
    }
    assert_denied(tenant.replace(&service(false)), "site/held", "spec");
    assert_denied(tenant.replace(&with_memory("1Gi")), "site/memory", &container(Kind::RayCluster));

    tenant.replace(&with(with_memory("4Gi"), &container(Kind::RayCluster), "resources: {limits: {cpu: 3}}")).success();
    tenant.replace(&cluster("full", 0, 8)).success();
    let operator = "system:serviceaccount:ray-system:kuberay-operator";
    tenant.create_as(operator, &claiming(3, "resourceClaimTemplateName: four")).success();
}
