//! The Pods, Services and other objects that KubeRay makes for a cluster.

use anteroom::model::Kind::{RayCluster, RayService};

use super::*;

fn mounting(volume: &str) -> Case {
    a(RayCluster).with(HEAD_RAY, &format!("volumeMounts: [{{name: {volume}, mountPath: /mnt}}]"))
}

#[test]
fn a_mount_may_name_a_volume_just_when_kuberay_adds_it() {
    mounting("shared-mem").passes();
    let own_store = mounting("shared-mem").with(HEAD, "rayStartParams: {plasma-directory: /mnt}");
    own_store.clone().kuberay("1.5").passes();
    own_store.gets("warn pod/mount-volume", "volumeMounts[0].name");
    mounting("ray-logs").gets("warn pod/mount-volume", "volumeMounts[0].name");
    mounting("ray-logs").with("spec", "enableInTreeAutoscaling: true").passes();
    mounting("ray-token").with("spec", "authOptions: {mode: token, enableK8sTokenAuth: true}").passes();
}

#[test]
fn an_overwritten_label_may_have_any_value() {
    let case = a(RayCluster).with(WORKER, "template: {metadata: {labels: {ray.io/group: a b, zone: a b}}}");
    case.clone().gets("deny pod/labels", "labels[zone]");
    case.with(WORKER, "labels: {zone: a}").passes();
}

#[test]
fn a_fault_in_the_autoscaler_points_at_its_options() {
    a(RayCluster)
        .with("spec", "{enableInTreeAutoscaling: true, autoscalerOptions: {imagePullPolicy: always}}")
        .gets("deny pod/container-enum", "spec.autoscalerOptions.imagePullPolicy");
}

#[test]
fn the_optional_init_container_only_warns_of_a_clash() {
    a(RayCluster)
        .with(WORKER, "template: {spec: {initContainers: [{name: wait-gcs-ready, image: busybox}]}}")
        .gets("warn ray/container-name-clash", "initContainers[0].name");
}

#[test]
fn derived_ports_are_all_tcp() {
    let ports = |ports| a(RayCluster).with(HEAD_RAY, &format!("ports: [{ports}]"));
    ports("{containerPort: 53}, {containerPort: 53, protocol: UDP}").passes();
    ports("{containerPort: 53}, {name: dns, containerPort: 53, protocol: UDP}")
        .gets("deny ray/head-service-ports", "ports[1]");
}

#[test]
fn a_custom_port_meets_the_derived_ones() {
    let port = |port| a(RayCluster).with(HEAD, &format!("headService: {{spec: {{ports: [{port}]}}}}"));
    port("{name: dns, port: 8265, protocol: UDP}").passes();
    for (written, field) in [
        ("{name: dashboard, port: 8265}", "ports[0]"),
        ("{name: dashboard, port: 80}", "name"),
        ("{port: 80}", "name"),
        ("{name: web, port: 80, targetPort: '8265'}", "targetPort"),
        ("{name: web, port: 80, nodePort: 30080}", "nodePort"),
    ] {
        port(written).gets("deny ray/head-service-ports", field);
    }
}

#[test]
fn a_service_spec_must_suit_its_type() {
    let guarded = a(RayCluster).with("spec", "authOptions: {mode: token}");
    let spec = |spec| guarded.clone().with("spec.headGroupSpec.headService.spec", spec);
    spec("{type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerSourceRanges: [' 10.0.0.0/8']}").passes();
    spec("type: NodePort").with(HEAD, "serviceType: unused").passes();
    for (written, field) in [
        ("{type: NodePort, clusterIP: None}", "clusterIP"),
        ("type: ExternalName", "type"),
        ("externalTrafficPolicy: Local", "externalTrafficPolicy"),
        ("loadBalancerClass: example.com/lb", "loadBalancerClass"),
        ("externalIPs: [127.0.0.1]", "externalIPs[0]"),
    ] {
        spec(written).gets("deny ray/head-service-invalid", field);
    }
}

#[test]
fn a_service_has_the_finalizers_of_a_built_in_kind() {
    let finalizers = |list| a(RayCluster).with(HEAD, &format!("headService: {{metadata: {{finalizers: {list}}}}}"));
    finalizers("[orphan, example.com/hold]").passes();
    finalizers("[hold]").gets("deny ray/head-service-invalid", "finalizers[0]");
    finalizers("[orphan, foregroundDeletion]").gets("deny ray/head-service-invalid", "finalizers");
}

#[test]
fn a_service_name_may_start_with_a_digit_from_kubernetes_1_36() {
    let case = a(RayCluster).with(HEAD, "headService: {metadata: {name: 1head}}");
    case.clone().kubernetes("1.34").gets("deny ray/head-service-invalid", "name");
    case.clone().kubernetes("1.36").passes();
    case.gets("warn ray/head-service-invalid", "name");
}

#[test]
fn the_serve_port_may_come_from_the_serve_service() {
    let head = "spec.rayClusterConfig.headGroupSpec.template.spec.containers[0]";
    let case = a(RayService).with(head, "ports: [{name: dashboard, containerPort: 8265}]");
    case.clone().with("spec.serveService.spec", "type: NodePort").gets("warn rayservice/serve-port", "ports");
    let case = case.with("spec.serveService.spec", "ports: [{name: serve-http, port: 8000}]");
    case.clone().passes();
    case.kuberay("1.5").gets("warn rayservice/serve-port", "ports");
}

#[test]
fn an_exception_lies_strictly_inside_its_block() {
    let except = |range| {
        let rules = format!("egressRules: [{{to: [{{ipBlock: {{cidr: 10.0.0.0/8, except: ['{range}']}}}}]}}]");
        a(RayCluster).gates("RayClusterNetworkPolicy=true").with("spec.networkPolicy.worker", &rules)
    };
    except("10.1.0.0/16").passes();
    for range in ["10.0.0.0/8", "11.0.0.0/16", "a00::/16", "10.1.0.0/33"] {
        except(range).gets("deny ray/network-policy-rule", "except[0]");
    }
}
