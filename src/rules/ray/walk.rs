//! One pass over a cluster spec. An optional block is examined only if it is there.

use super::autoscaler::Autoscaler;
use super::fault_tolerance::FaultTolerance;
use super::head_service::HeadService;
use super::history::History;
use super::ingress::Ingress;
use super::network_policy::NetworkPolicy;
use super::rocksdb::RocksDb;
use super::security::{Auth, Tls};
use super::start::Start;
use super::subjects::{AnyGroup, RayNode, Worker};
use crate::rules::pod;
use crate::rules::prelude::*;
use crate::workload::ray::{Cluster, Group, Replicas};

/// Checks the workload's cluster, if it has one, and the Pods that KubeRay will make for it.
pub fn check_cluster(workload: &Workload<'_>, report: &mut Report<'_>) {
    let Some(cluster) = &workload.ray_cluster else { return };
    report.examine(cluster);
    check_options(workload, cluster, report);
    report.examine(&AnyGroup { cluster, group: &cluster.head });
    for spec in cluster.spec.worker_group_specs() {
        let Replicas { min, max, .. } = Replicas::of(spec);
        report.examine(&Worker { cluster, spec, min, max });
        report.examine(&AnyGroup { cluster, group: &Group::worker(spec) });
    }
    for pod in &workload.groups {
        if let Some(group @ Group { ray: Some(ray), .. }) = pod.ray {
            check_node(&RayNode { workload, cluster, group: &group, pod, ray }, report);
        }
    }
}

fn check_options<'a>(workload: &Workload<'a>, cluster: &Cluster<'a>, report: &mut Report<'_>) {
    let spec = cluster.spec;
    if let Some(options) = spec.autoscaler_options().if_set() {
        report.examine(&Autoscaler { cluster, options });
    }
    if let Some(options) = spec.gcs_fault_tolerance_options().if_set() {
        report.examine(&FaultTolerance { cluster, options });
        if options.backend() == "rocksdb" {
            report.examine(&RocksDb { cluster, options });
        }
    }
    if let Some(options) = spec.history_server_options().if_set() {
        report.examine(&History { cluster, options });
    }
    if let Some(options) = spec.auth_options().if_set() {
        report.examine(&Auth { cluster, options });
    }
    if let Some(options) = spec.tls_options().if_set() {
        report.examine(&Tls { cluster, options });
    }
    if let Some(options) = spec.network_policy().if_set() {
        report.examine(&NetworkPolicy { cluster, options });
    }
    if cluster.is_created
        && let Some(ray) = cluster.head.ray
    {
        let head = spec.head_group_spec();
        report.examine(&HeadService { workload, cluster, head, custom: head.head_service(), declared: ray.ports() });
        if head.enable_ingress().is_true() {
            report.examine(&Ingress { cluster, options: head.ingress_options() });
        }
    }
}

fn check_node(node: &RayNode<'_>, report: &mut Report<'_>) {
    report.examine(node);
    if let Some(start) = Start::of(node, report.target()) {
        report.examine(&start);
    }
    pod::check(node.pod, report);
}
