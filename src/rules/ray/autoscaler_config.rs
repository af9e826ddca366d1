//! What the autoscaler reads from the RayCluster. It reads the fields as they are written, with no bash between.

use serde_json::Value;

use super::subjects::RayNode;
use crate::model::values::python::{self, Json};
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;
use crate::workload::ray_release::RayRelease;
use crate::workload::ray_resources::{FLAGGED, READS_GROUP_RESOURCES, READS_REQUESTS, as_the_autoscaler_unquotes};

const ENABLED: &str = "spec: {enableInTreeAutoscaling: true}";
const EXITS: &str = "so it exits and nothing scales";

rule! {
    /// In a cluster that autoscales, nothing says how many CPUs a group has.
    ///
    /// The autoscaler reads that from the RayCluster, and exits if any group lacks it. In a group's `resources` it reads
    /// only `CPU` in capitals, and before Ray 2.41 it reads no requests.
    Warn "ray/autoscaler-cpu",
    checks: [RayNode => cpu],
    example: Example::at(example::WORKER_CONTAINER)
        .given(ENABLED)
        .bad("resources: null")
        .good("resources: {limits: {cpu: 2}}")
        .finds(".resources"),
}

fn cpu(&RayNode { cluster, group, ray, .. }: &RayNode, report: &mut Report) {
    let resources = ray.resources();
    if !cluster.autoscaling || resources.limits().get("cpu").is_some() || group.params.get("num-cpus").is_some() {
        return;
    }
    let release = cluster.autoscaler_release();
    let is_requested = resources.requests().get("cpu").is_some() && release.has(READS_REQUESTS);
    let is_stated = group.resources.get("CPU").is_some() && release.has(READS_GROUP_RESOURCES);
    if !is_requested && !is_stated {
        let message = format_args!("the autoscaler cannot tell how many CPUs this group has, {EXITS}");
        report.problem(resources, message, "add a cpu limit to the Ray container");
    }
}

rule! {
    /// The autoscaler cannot read the RayCluster.
    ///
    /// It needs `num-cpus`, `num-gpus` and `memory` as plain whole numbers, with no quotes or variables. `resources` has one
    /// quote on each side, and whole amounts. It needs the key `workerGroupSpecs`, which KubeRay drops from an embedded
    /// spec if the list is empty. Older releases also fail on a TPU type or topology that they do not know.
    Warn "ray/autoscaler-config",
    checks: [Cluster => no_groups, RayNode => params, RayNode => tpu],
    example: Example::at(example::WORKER)
        .given(ENABLED)
        .bad("rayStartParams: {num-cpus: $(nproc)}")
        .good("rayStartParams: {num-cpus: \"2\"}")
        .finds(".rayStartParams[num-cpus]"),
}

fn no_groups(cluster: &Cluster, report: &mut Report) {
    let groups = cluster.spec.worker_group_specs();
    if cluster.autoscaling
        && cluster.is_created
        && (!groups.is_set() || (groups.is_empty() && cluster.is_embedded()))
        && cluster.autoscaler_release().has("autoscaler needs workerGroupSpecs")
    {
        let message = "the autoscaler exits in a cluster without worker groups, and keeps the head from being ready";
        report.problem(groups, message, "add a worker group, or remove enableInTreeAutoscaling");
    }
}

fn params(&RayNode { cluster, group, .. }: &RayNode, report: &mut Report) {
    if !cluster.autoscaling {
        return;
    }
    // Only values that rely on bash are reported here. `ray/start-param-value` reports plain text that is not a number.
    let is_for_bash = |text: &str| {
        text.contains(['$', '`', '"', '\'', '\\']) || text.eq_ignore_ascii_case("false") || text.trim().contains(' ')
    };
    for (_, flag) in FLAGGED {
        if let Some(param) = group.params.get(flag).filter(|param| is_for_bash(param.as_str())) {
            let message = format_args!(
                "the autoscaler does not expand or unquote {flag} and cannot read it as a whole number, {EXITS}"
            );
            report.problem(param, message, "write a plain number, such as \"2\"");
        }
    }
    if !group.resources.is_empty() {
        return;
    }
    let Some(param) = group.params.get("resources") else { return };
    let problem = match python::json(&as_the_autoscaler_unquotes(param.as_str())) {
        Json::Value(Value::Object(amounts)) if amounts.values().all(|amount| amount.is_i64() || amount.is_u64()) => {
            return;
        }
        Json::Value(Value::Object(_)) => "accepts only whole, unquoted amounts",
        // Bash also strips the quotes inside unquoted JSON, which `ray/start-param-resources` reports.
        _ if param.as_str().starts_with("{\"")
            && group.ray.is_some_and(|ray| {
                ray.resources().limits().iter().all(|(name, _)| !name.ends_with("tpu") && !name.ends_with("neuroncore"))
            }) =>
        {
            return;
        }
        _ => "needs JSON with exactly one quote character on each side",
    };
    let hint = r#"write it as "'{\"name\": 1}'", or use the group's resources field"#;
    report.problem(param, format_args!("the autoscaler {problem}, {EXITS}"), hint);
}

fn tpu(&RayNode { cluster, group, ray, .. }: &RayNode, report: &mut Report) {
    let selector = group.pod.node_selector();
    if !cluster.autoscaling || selector.is_empty() {
        return;
    }
    let kind = selector.at("cloud.google.com/gke-tpu-accelerator");
    let topology = selector.at("cloud.google.com/gke-tpu-topology");
    let sizes = [ray.resources().limits(), ray.resources().requests()];
    let has_tpus = sizes.iter().any(|size| size.at("google.com/tpu").get().is_some_and(Quantity::is_positive))
        || group.resources.get("TPU").is_some()
        || group.params.at("resources").as_str().replace('\\', "").contains("\"TPU\"");
    let release = cluster.autoscaler_release();
    if kind.is_empty() || topology.is_empty() || !has_tpus || !release.has("autoscaler reads a TPU topology") {
        return;
    }
    if !release.has(&format!("tpu {}", kind.as_str())) {
        if release.has("autoscaler fails on an unknown TPU") {
            let message = format_args!("the autoscaler of {release} does not know the TPU type {kind}, {EXITS}");
            report.problem(kind, message, "check its spelling, or use a newer Ray");
        }
    } else if !is_topology(topology.as_str(), release) {
        let message = format_args!("the autoscaler cannot read the topology {topology}, {EXITS}");
        report.problem(topology, message, "write numbers with a lower-case x between them, as in 2x2x1");
    }
}

fn is_topology(text: &str, release: RayRelease) -> bool {
    let separators: &[char] =
        if release.has("autoscaler reads a TPU topology in any case") { &['x', 'X'] } else { &['x'] };
    text.split(separators).all(|side| python::int(side).is_some())
}
