//! The ways in which a workload can take more than its spec seems to ask for, or run an image that it does not list.

use std::sync::Arc;

use anteroom::rules::example::parse;
use serde_json::json;

use super::*;
use crate::support::objects::NOTHING;

const TOTAL: &str = "maxTotal: {nvidia.com/gpu: 8}";
const CAPS: [&str; 2] = [TOTAL, "require: workload.gpus <= 8"];
const GROUP: &str = "spec.workerGroupSpecs[0]";
const DEVICES: &str = r#"
deviceClasses:
  fast: {selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com' && true"}}]}
  named: {extendedResourceName: nvidia.com/gpu}
  anything: {}
  channels: {selectors: [{cel: {expression: "device.driver == 'compute-domain.nvidia.com'"}}]}
resourceClaims:
  ml/shared: {devices: {requests: [{exactly: {deviceClassName: fast, count: 8}}]}}
resourceClaimTemplates:
  ml/by-driver: {devices: {requests: [{exactly: {deviceClassName: fast, count: 4}}]}}
  ml/by-resource: {devices: {requests: [{exactly: {deviceClassName: named, count: 4}}]}}
  ml/by-name: {devices: {requests: [{exactly: {deviceClassName: gpu.nvidia.com, count: 4}}]}}
  ml/any-device: {devices: {requests: [{exactly: {deviceClassName: anything, count: 4}}]}}
  ml/two: {devices: {requests: [{deviceClassName: fast, count: 3}, {deviceClassName: named}]}}
  ml/either: {devices: {requests: [{firstAvailable: [{deviceClassName: fast}, {deviceClassName: fast, count: 4}]}]}}
  ml/all: {devices: {requests: [{exactly: {deviceClassName: fast, allocationMode: All}}]}}
  ml/channels: {devices: {requests: [{exactly: {deviceClassName: channels, allocationMode: All}}]}}
"#;

fn knowing_devices(policy: &str) -> Engine {
    Engine { facts: Arc::new(serde_json::from_value(parse(DEVICES)).unwrap()), ..with_policy(policy) }
}

fn pod(kind: Kind) -> String {
    container(kind).trim_end_matches(".containers[0]").to_owned()
}

fn claiming(kind: Kind, pods: u32, source: &str) -> Value {
    with(sized(kind, pods, 0), &pod(kind), &format!("resourceClaims: [{{name: gpus, {source}}}]"))
}

fn from_template(kind: Kind, pods: u32, template: &str) -> Value {
    claiming(kind, pods, &format!("resourceClaimTemplateName: {template}"))
}

/// The denial that `policy` gives: at `field` for a total, and at `spec` for an expression.
fn denial(policy: &str, field: &str) -> [String; 1] {
    [format!("deny {}", if policy == TOTAL { field } else { "spec" })]
}

#[test]
fn the_gpus_of_a_claim_template_count_for_each_pod() {
    for policy in CAPS {
        let engine = knowing_devices(policy);
        for kind in KINDS {
            for template in ["by-driver", "by-resource", "by-name", "any-device", "two", "either"] {
                assert_eq!(judged(&engine, &from_template(kind, 2, template), None), NOTHING, "{template}");
                let expected = denial(policy, &format!("{}.replicas", workers(kind)));
                assert_eq!(judged(&engine, &from_template(kind, 3, template), None), expected, "{template}");
            }
            assert_eq!(judged(&engine, &from_template(kind, 99, "channels"), None), NOTHING);
        }
    }
}

#[test]
fn a_shared_claim_counts_once() {
    let kind = Kind::RayCluster;
    let shared = claiming(kind, 50, "resourceClaimName: shared");
    let shared =
        with(shared, "spec.headGroupSpec.template.spec", "resourceClaims: [{name: a, resourceClaimName: shared}]");
    for engine in CAPS.map(knowing_devices) {
        assert_eq!(judged(&engine, &shared, None), NOTHING);
    }
    assert_eq!(
        judged(&knowing_devices("maxTotal: {nvidia.com/gpu: 7}"), &shared, None),
        ["deny spec.headGroupSpec.template.spec.resourceClaims[0].resourceClaimName"]
    );
}

#[test]
fn a_container_has_the_gpus_of_the_claims_that_it_names() {
    let engine = knowing_devices("each: container, require: container.gpus <= 3");
    let set = from_template(Kind::JobSet, 1, "by-driver");
    assert_eq!(judged(&engine, &set, None), NOTHING);
    let main = container(Kind::JobSet);
    assert_eq!(
        judged(&engine, &with(set, &main, "resources: {claims: [{name: gpus}]}"), None),
        [format!("deny {main}")]
    );
}

#[test]
fn a_claim_that_cannot_be_counted_is_not_zero() {
    let kind = Kind::RayCluster;
    let field = format!("{}.resourceClaims[0].resourceClaimTemplateName", pod(kind));
    for policy in CAPS {
        for (engine, template, cause) in [
            (with_policy(policy), "by-driver", "cannot be read"),
            (knowing_devices(policy), "absent", "does not exist yet"),
            (knowing_devices(policy), "all", "all of a node's devices"),
        ] {
            let cluster = from_template(kind, 1, template);
            assert_eq!(judged(&engine, &cluster, None), denial(policy, &field));
            assert!(message(&engine, &cluster).contains(cause));

            let relabelled = with(cluster.clone(), "metadata.labels", "a: b");
            assert!(verdict_for(&engine, None, &relabelled, Some(&cluster)).allowed());
            assert_eq!(judged(&engine, &from_template(kind, 2, template), Some(&cluster)), denial(policy, &field));
        }
    }
    assert_eq!(judged(&with_policy("maxTotal: {cpu: 64}"), &from_template(kind, 1, "absent"), None), NOTHING);
}

#[test]
fn gpus_count_under_their_other_names() {
    let main = container(Kind::JobSet);
    let asking =
        |resource| with(sized(Kind::JobSet, 1, 0), &main, &format!("resources: {{limits: {{{resource}: 9}}}}"));
    for resource in ["gpu.intel.com/i915", "gpu.intel.com/xe", "amd.com/cpx_nps4"] {
        assert_eq!(judged(&with_policy(CAPS[1]), &asking(resource), None), ["deny spec"], "{resource}");
    }
    for policy in CAPS {
        let by_class = asking("deviceclass.resource.kubernetes.io/fast");
        assert_eq!(judged(&knowing_devices(policy), &by_class, None), denial(policy, &format!("{main}.resources")));
    }
}

#[test]
fn no_number_of_hosts_hides_pods() {
    let within = sized(Kind::RayCluster, 1, 8);
    for policy in CAPS {
        for (fragment, field) in [
            ("{replicas: 100, numOfHosts: 0}", "replicas"),
            ("{replicas: 2, numOfHosts: -2147483598}", "numOfHosts"),
            ("{replicas: -10, minReplicas: -10, numOfHosts: -10}", "numOfHosts"),
            ("{replicas: 65536, maxReplicas: 65536, numOfHosts: 65536}", "replicas"),
        ] {
            let cluster = with(within.clone(), GROUP, fragment);
            for stored in [None, Some(&within)] {
                assert_eq!(judged(&with_policy(policy), &cluster, stored), denial(policy, &format!("{GROUP}.{field}")));
            }
        }
        // Each number is lower than before, and their product is larger.
        let stored = with(within.clone(), GROUP, "{replicas: 2, numOfHosts: -1}");
        let lowered = with(stored.clone(), GROUP, "numOfHosts: -2147483598");
        assert_eq!(
            judged(&with_policy(policy), &lowered, Some(&stored)),
            denial(policy, &format!("{GROUP}.numOfHosts"))
        );
    }
}

/// `cluster` with one more worker group, which has one Pod of 8 GPUs.
fn with_second_group(mut cluster: Value) -> Value {
    let second = with(sized(Kind::RayCluster, 1, 8), GROUP, "{groupName: second, maxReplicas: 1}");
    cluster["spec"]["workerGroupSpecs"].as_array_mut().unwrap().push(second["spec"]["workerGroupSpecs"][0].clone());
    cluster
}

#[test]
fn pods_that_kuberay_leaves_running_still_count() {
    let kind = Kind::RayCluster;
    let fixed = with(sized(kind, 1, 8), GROUP, "maxReplicas: 1");
    let autoscaled = with(fixed.clone(), "spec", "enableInTreeAutoscaling: true");
    let emptied = with(autoscaled.clone(), GROUP, "{replicas: 0, maxReplicas: 0}");
    let still_running = with(emptied.clone(), "", "status: {availableWorkerReplicas: 1}");
    let second = "spec.workerGroupSpecs[1].template.spec.containers[0]";
    let without_groups = |cluster: &Value| with(cluster.clone(), "spec", "workerGroupSpecs: []");
    for engine in CAPS.map(with_policy) {
        for (stored, new) in [
            (&fixed, with(fixed.clone(), GROUP, "groupName: renamed")),
            (&fixed, without_groups(&fixed)),
            (&fixed, with(fixed.clone(), &pod(kind), "containers: []")),
            (&fixed, sized(kind, 1, 0)),
            (&fixed, with(with_second_group(sized(kind, 1, 1)), second, "resources: {limits: {nvidia.com/gpu: 7}}")),
            (&fixed, sized(kind, 8, 1)),
            (&autoscaled, with_second_group(emptied.clone())),
            (&still_running, with_second_group(still_running.clone())),
            (&still_running, without_groups(&still_running)),
        ] {
            assert_eq!(judged(&engine, &new, Some(stored)), ["deny spec.workerGroupSpecs"], "{new}");
        }

        let suspended = with(fixed.clone(), "spec", "suspend: true");
        let recreating = with(fixed.clone(), "spec", "upgradeStrategy: {type: Recreate}");
        for (stored, new) in [
            (&fixed, with_second_group(sized(kind, 0, 8))),
            (&fixed, sized(kind, 1, 4)),
            (&autoscaled, emptied.clone()),
            (&emptied, with_second_group(without_groups(&emptied))),
            (&suspended, with(fixed.clone(), GROUP, "groupName: renamed")),
            (&recreating, with(recreating.clone(), GROUP, "groupName: renamed")),
            (&sized(kind, 1, 0), without_groups(&fixed)),
            (&still_running, with(still_running.clone(), "metadata.labels", "a: b")),
        ] {
            assert_eq!(judged(&engine, &new, Some(stored)), NOTHING, "{new}");
        }
    }
    let no_cap = with_policy("require: workload.gpus == 0 || workload.gpus >= 8");
    assert_eq!(judged(&no_cap, &without_groups(&fixed), Some(&fixed)), NOTHING);
}

#[test]
fn a_cap_is_known_by_what_it_refuses_however_it_is_written() {
    let stored = sized(Kind::RayCluster, 1, 8);
    let renamed = |cluster: &Value| with(cluster.clone(), GROUP, "groupName: renamed");
    let approved = with(stored.clone(), "metadata.labels", "approved: a");
    for (require, heeds_approval) in [
        ("workload.gpus > 8 ? 'approved' in workload.labels : true", true),
        ("'approved' in workload.labels || workload.gpus <= 8", true),
        ("workload.gpus in [0, 1, 2, 4, 8]", false),
        ("[workload].all(w, w.gpus <= 8)", false),
        ("workload.pods <= 8", false),
        ("workload.gpus <= 8 || workload.maxPods <= 2", false),
    ] {
        let engine = with_policy(&format!("require: \"{require}\""));
        assert_eq!(judged(&engine, &renamed(&stored), Some(&stored)), ["deny spec.workerGroupSpecs"], "{require}");
        assert_eq!(judged(&engine, &renamed(&approved), Some(&approved)).is_empty(), heeds_approval, "{require}");
    }
}

#[test]
fn a_service_keeps_its_pods_when_groups_are_appended() {
    let kind = Kind::RayService;
    let fixed = with(sized(kind, 1, 8), workers(kind), "maxReplicas: 1");
    let stored = with(fixed, "spec.rayClusterConfig", "enableInTreeAutoscaling: true");
    let second = with(stored.clone(), workers(kind), "groupName: second");
    let appended_to = |service: &Value| {
        let mut service = service.clone();
        let groups = service["spec"]["rayClusterConfig"]["workerGroupSpecs"].as_array_mut().unwrap();
        groups.push(second["spec"]["rayClusterConfig"]["workerGroupSpecs"][0].clone());
        service
    };
    let emptied = with(stored.clone(), workers(kind), "{replicas: 0, maxReplicas: 0}");
    let status = "status: {activeServiceStatus: {rayClusterStatus: {availableWorkerReplicas: 1}}}";
    let still_running = with(emptied.clone(), "", status);
    let denied = ["deny spec.rayClusterConfig.workerGroupSpecs"];
    for engine in CAPS.map(with_policy) {
        assert_eq!(judged(&engine, &appended_to(&emptied), Some(&stored)), denied);
        assert_eq!(judged(&engine, &appended_to(&still_running), Some(&still_running)), denied);
        // KubeRay does not pass this on to a cluster that exists.
        let seemingly_suspended = with(appended_to(&emptied), "spec.rayClusterConfig", "suspend: true");
        assert_eq!(judged(&engine, &seemingly_suspended, Some(&stored)), denied);
        assert_eq!(judged(&engine, &appended_to(&emptied), Some(&emptied)), NOTHING);
        // Any other change makes a new cluster.
        assert_eq!(judged(&engine, &second, Some(&stored)), NOTHING);
    }
}

#[test]
fn the_image_of_a_runtime_env_counts() {
    let engine = with_policy("images: {allow: [rayproject/*], denyTags: [latest]}");
    let serving = |application: &str| format!("applications: [{{name: a, import_path: 'a:a', {application}}}]");
    for (env, is_allowed) in [
        ("{image_uri: 'rayproject/ray:2'}", true),
        ("{env_vars: {image_uri: evil}}", true),
        ("{image_uri: 'evil/a:1'}", false),
        ("{image_uri: rayproject/ray}", false),
        ("{image_uri: 'rayproject/ray:2 ; podman run evil/a:1'}", false),
        ("{container: {image: 'evil/a:1'}}", false),
        (r#"{"\x69mage_uri": 'evil/a:1'}"#, false),
        ("{<<: {image_uri: 'evil/a:1'}}", false),
        (&format!("{{image_uri: 'evil/a:1', padding: {}}}", "a".repeat(300_000)), false),
    ] {
        for (kind, path, key, text) in [
            (Kind::RayJob, "spec", "runtimeEnvYAML", env.to_owned()),
            (Kind::RayCronJob, "spec.jobTemplate", "runtimeEnvYAML", env.to_owned()),
            (Kind::RayService, "spec", "serveConfigV2", serving(&format!("runtime_env: {env}"))),
            (
                Kind::RayService,
                "spec",
                "serveConfigV2",
                serving(&format!("deployments: [{{name: d, ray_actor_options: {{runtime_env: {env}}}}}]")),
            ),
        ] {
            let mut object = healthy(kind);
            object.pointer_mut(&format!("/{}", path.replace('.', "/"))).unwrap()[key] = json!(text);
            let expected = if is_allowed { Vec::new() } else { vec![format!("deny {path}.{key}")] };
            assert_eq!(judged(&engine, &object, None), expected, "{kind} {text:.80}");
        }
    }
}

#[test]
fn resuming_is_judged_at_every_level() {
    for (kind, path, flag) in [
        (Kind::RayCluster, "spec", "object.spec"),
        (Kind::RayService, "spec.rayClusterConfig", "workload.ray"),
        (Kind::RayJob, "spec.rayClusterSpec", "workload.ray"),
        (Kind::RayCronJob, "spec.jobTemplate", "workload.rayJob"),
        (Kind::RayCluster, GROUP, "workload.ray.workerGroupSpecs[0]"),
        (Kind::JobSet, "spec.replicatedJobs[0].template.spec", "object.spec.replicatedJobs[0].template.spec"),
    ] {
        let engine = with_policy(&format!("require: '{flag}.?suspend.orValue(false)'"));
        let suspended = with(sized(kind, 0, 0), path, "suspend: true");
        for resumed in ["suspend: false", "suspend: null"] {
            let resumed = with(suspended.clone(), path, resumed);
            assert_eq!(judged(&engine, &resumed, Some(&suspended)), ["deny spec"], "{kind} {path}");
        }
    }
}
