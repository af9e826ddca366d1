//! A dashboard that can be reached from outside, and the ways of guarding it.

use anteroom::model::Kind::{RayCluster, RayService};

use super::*;

const EXPOSED: &str = "warn ray/dashboard-exposed";

fn balanced() -> Case {
    a(RayCluster).with(HEAD, "serviceType: LoadBalancer")
}

#[test]
fn the_finding_is_on_the_type_that_counts() {
    a(RayCluster).with(HEAD, "serviceType: NodePort").gets(EXPOSED, "serviceType");
    a(RayCluster).with(HEAD, "headService: {spec: {type: LoadBalancer}}").gets(EXPOSED, "headService.spec.type");
    balanced().with(HEAD, "headService: {spec: {type: ClusterIP}}").passes();
    a(RayService).with("spec", "serveService: {spec: {type: LoadBalancer}}").passes();
}

#[test]
fn a_load_balancer_may_be_private() {
    for annotation in [
        "networking.gke.io/load-balancer-type: Internal",
        "service.beta.kubernetes.io/aws-load-balancer-scheme: internal",
        "service.beta.kubernetes.io/azure-load-balancer-internal: 'true'",
        "service.beta.kubernetes.io/alibaba-cloud-loadbalancer-address-type: intranet",
    ] {
        balanced().with("spec", &format!("headServiceAnnotations: {{{annotation}}}")).passes();
        balanced().with(HEAD, &format!("headService: {{metadata: {{annotations: {{{annotation}}}}}}}")).passes();
    }
    let public = "headServiceAnnotations: {service.beta.kubernetes.io/azure-load-balancer-internal: 'false'}";
    balanced().with("spec", public).gets(EXPOSED, "serviceType");

    let from =
        |range| balanced().with(HEAD, &format!("headService: {{spec: {{loadBalancerSourceRanges: [{range}]}}}}"));
    from("10.0.0.0/8").passes();
    from("0.0.0.0/0").gets(EXPOSED, "serviceType");
}

#[test]
fn a_dashboard_that_is_guarded_or_not_forwarded_is_left_alone() {
    balanced().with(HEAD, "rayStartParams: {dashboard-host: 127.0.0.1}").passes();
    balanced().with(HEAD, "rayStartParams: {include-dashboard: 'false'}").passes();
    balanced().with(HEAD_RAY, "ports: [{name: gcs, containerPort: 6379}]").passes();
    balanced().with(HEAD_RAY, "envFrom: [{secretRef: {name: ray}}]").passes();
    balanced().with(HEAD_RAY, "env: [{name: RAY_AUTH_MODE, value: disabled}]").gets(EXPOSED, "serviceType");
}
