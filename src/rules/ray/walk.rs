//! One pass over a cluster spec. An optional block is examined only if it is there.

use super::autoscaler::Autoscaler;
use super::cluster::{AnyGroup, Cluster, Group, RayNode, Worker};
use super::fault_tolerance::FaultTolerance;
use super::head_service::HeadService;
use super::history::History;
use super::ingress::Ingress;
use super::network_policy::NetworkPolicy;
use super::params::Params;
use super::pods::{self, RayPod};
use super::rocksdb::RocksDb;
use super::security::{Auth, Tls};
use crate::rules::pod::Pod;
use crate::rules::prelude::*;

/// Checks a cluster spec, and returns the Pods that KubeRay will make from it.
pub fn check_cluster<'a>(cluster: &Cluster<'a>, report: &mut Report<'_>) -> Vec<Pod<'a>> {
    report.examine(cluster);
    check_options(cluster, report);
    let workers = cluster.spec.worker_group_specs();
    let mut pods = Vec::with_capacity(2 + workers.len());
    pods.extend(check_group(cluster, &cluster.head, 1, report));
    for spec in workers {
        let worker = Worker::new(cluster, spec);
        report.examine(&worker);
        pods.extend(check_group(cluster, &Group::worker(spec), worker.fewest_pods(), report));
    }
    pods
}

fn check_options(cluster: &Cluster<'_>, report: &mut Report<'_>) {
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
    if let Some(ray) = cluster.head.ray.filter(|_| cluster.is_created) {
        let head = spec.head_group_spec();
        report.examine(&HeadService { cluster, head, custom: head.head_service(), declared: ray.ports() });
        if head.enable_ingress().is_true() {
            report.examine(&Ingress { cluster, options: head.ingress_options() });
        }
    }
}

fn check_group<'a>(cluster: &Cluster<'a>, group: &Group<'a>, count: i64, report: &mut Report<'_>) -> Option<Pod<'a>> {
    report.examine(&AnyGroup { cluster, group });
    let ray = group.ray.filter(|_| cluster.is_created)?;
    let node = RayNode { cluster, group, ray };
    report.examine(&node);
    if let Some(params) = Params::of(&node) {
        report.examine(&params);
    }
    let pod = pods::build(cluster, group, ray, count, report.target());
    report.examine(&RayPod { node: &node, pod: &pod });
    Some(pod)
}
