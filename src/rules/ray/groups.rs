//! The names, sizes and labels of the groups.

use super::subjects::{AnyGroup, Worker};
use super::{NO_POD, REJECTED, refuse, refuse_since, require_gate};
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;

const WORKER: Example = Example::at(example::WORKER);
/// How much of `<cluster>-<group>` begins the name of a worker Pod.
const POD_NAME_PREFIX: usize = 50;

rule! {
    /// Two worker groups have the same name.
    ///
    /// KubeRay finds a group's Pods by its name, so each group deletes the Pods that the other creates.
    Deny "ray/group-name-duplicate",
    checks: [Cluster => duplicate_names],
    example: Example::at(example::CLUSTER_SPEC)
        .bad("
            workerGroupSpecs:
              - {groupName: cpu, template: {spec: {containers: [{name: ray, image: example.com/ray}]}}}
              - {groupName: cpu, template: {spec: {containers: [{name: ray, image: example.com/ray}]}}}")
        .good("
            workerGroupSpecs:
              - {groupName: cpu, template: {spec: {containers: [{name: ray, image: example.com/ray}]}}}
              - {groupName: spot, template: {spec: {containers: [{name: ray, image: example.com/ray}]}}}")
        .finds(".workerGroupSpecs[1].groupName"),
}

fn duplicate_names(cluster: &Cluster, report: &mut Report) {
    let mut seen = Seen::default();
    for name in cluster.spec.worker_group_specs().iter().map(|worker| worker.group_name()) {
        if !seen.insert(name.as_str()) {
            let message = format_args!("an earlier group is also named {name}, so both would claim the same Pods");
            report.problem_if(cluster.is_created, name, message, "give each group a different name");
        }
    }
}

rule! {
    /// A group's name cannot go into the name and labels of its Pods.
    ///
    /// The name is a label value, and in lower case it is part of each Pod's name, which allows no `_`. A group with
    /// `numOfHosts` above 1 also needs room for six more characters.
    Deny "ray/group-name-invalid",
    checks: [Worker => invalid_name],
    example: WORKER.bad("groupName: gpu_workers").good("groupName: gpu-workers").finds(".groupName"),
}

fn invalid_name(&Worker { cluster, spec, .. }: &Worker, report: &mut Report) {
    if !cluster.is_created {
        return;
    }
    let field = spec.group_name();
    let name = field.as_str();
    if let Err(flaw) = Format::LabelValue.check(name) {
        let message = format_args!("the group name {field} {flaw}, so {NO_POD}");
        return report.problem(field, message, respell_value(Format::Label, name));
    }
    let in_pod_name = &name[..name.len().min(POD_NAME_PREFIX.saturating_sub(cluster.name_length + 1))];
    let is_misplaced = |pair: &[u8]| matches!(pair, [b'.', b'.' | b'-'] | [b'-', b'.']);
    let has_stray_dot = in_pod_name.ends_with('.') || in_pod_name.as_bytes().windows(2).any(is_misplaced);
    if has_stray_dot || in_pod_name.bytes().any(|byte| byte == b'_') {
        let stray = if has_stray_dot { "a dot next to another dot or a hyphen" } else { "an underscore" };
        let message = format_args!("the group name {field} puts {stray} in the name of its Pods, so {NO_POD}");
        return report.problem(field, message, respell_value(Format::Label, name));
    }
    let target = report.target();
    let gate = Gate::RayMultiHostIndexing;
    if !(1..=57).contains(&name.len()) && spec.num_of_hosts().or(1) > 1 && target.is_on(gate) {
        let message = format_args!(
            "with numOfHosts above 1, KubeRay adds 6 characters to {field} and the label is not valid, so {NO_POD}"
        );
        report.problem_if(!target.doubts_gate(gate), field, message, "use a name of 1 to 57 characters");
    }
}

rule! {
    /// A worker group is named `headgroup`.
    ///
    /// The head Pod carries that group name, so KubeRay counts it as one of the workers and may delete it.
    Deny "ray/group-name-reserved",
    checks: [Worker => reserved_name],
    example: WORKER.bad("groupName: headgroup").good("groupName: workers").finds(".groupName"),
}

fn reserved_name(&Worker { cluster, spec, .. }: &Worker, report: &mut Report) {
    if spec.group_name() == "headgroup" && cluster.is_created {
        let message =
            "\"headgroup\" is the head's own group name, so KubeRay would count the head as a worker and may delete it";
        report.problem(spec.group_name(), message, "choose another name");
    }
}

rule! {
    /// A group's template has no container.
    ///
    /// KubeRay runs Ray in the first container, and supplies none of its own.
    Deny "ray/no-containers",
    checks: [AnyGroup => no_containers],
    example: WORKER
        .bad("template: {spec: {containers: []}}")
        .good("template: {spec: {containers: [{name: ray, image: \"rayproject/ray:2.56.0\"}]}}")
        .finds(".template.spec.containers"),
}

fn no_containers(&AnyGroup { group, .. }: &AnyGroup, report: &mut Report) {
    if group.ray.is_none() {
        refuse(group.pod.containers(), "there is no container to run Ray in", "add one with a Ray image", report);
    }
}

rule! {
    /// A group's `labels` are not valid Kubernetes labels.
    ///
    /// They label both the Ray nodes and their Pods.
    Deny "ray/group-labels",
    checks: [AnyGroup => |any, report| checks::labels(any.group.labels, REJECTED, report)],
    example: WORKER.bad("labels: {zone: us west}").good("labels: {zone: us-west}").finds(".labels[zone]"),
    since: Behaviour::GroupLabels,
}

rule! {
    /// `minReplicas` or `maxReplicas` is negative.
    Deny "ray/replica-bounds-negative",
    checks: [Worker => negative_bounds],
    example: WORKER.bad("maxReplicas: -1").good("maxReplicas: 100").finds(".maxReplicas"),
    denies_since: Behaviour::ValidatesReplicaBounds,
}

fn negative_bounds(&Worker { spec, min, max, .. }: &Worker, report: &mut Report) {
    if min < 0 {
        refuse_since(
            Behaviour::ValidatesReplicaBounds,
            spec.min_replicas(),
            format_args!("minReplicas is {min}"),
            "use 0 or more",
            report,
        );
    }
    if max < 0 {
        let hint = "use 0 or more, or leave it out for no limit";
        refuse_since(
            Behaviour::ValidatesReplicaBounds,
            spec.max_replicas(),
            format_args!("maxReplicas is {max}"),
            hint,
            report,
        );
    }
}

rule! {
    /// `minReplicas` is above `maxReplicas`.
    ///
    /// KubeRay rejects the whole cluster. Releases before 1.6 run `maxReplicas` instead.
    Deny "ray/min-above-max",
    checks: [Worker => min_above_max],
    example: WORKER.bad("minReplicas: 9\nmaxReplicas: 4").good("minReplicas: 1\nmaxReplicas: 4").finds(".minReplicas"),
    denies_since: Behaviour::ValidatesReplicaBounds,
}

fn min_above_max(&Worker { spec, min, max, .. }: &Worker, report: &mut Report) {
    if min > max && max >= 0 {
        let outcome = if report.target().has(Behaviour::ValidatesReplicaBounds) {
            REJECTED
        } else {
            "KubeRay runs only maxReplicas"
        };
        let message = format_args!("minReplicas {min} is above maxReplicas {max}, so {outcome}");
        let hint = format_args!("lower minReplicas to {max}, or raise maxReplicas to {min}");
        report.problem(spec.min_replicas(), message, hint);
    }
}

rule! {
    /// `replicas` is not between `minReplicas` and `maxReplicas`.
    ///
    /// KubeRay silently runs the nearer bound. 0 never raises this, since it is the default.
    Warn "ray/replicas-out-of-range",
    checks: [Worker => out_of_range],
    example: WORKER.bad("replicas: 8\nmaxReplicas: 4").good("replicas: 8\nmaxReplicas: 8").finds(".replicas"),
}

fn out_of_range(&Worker { cluster, spec, min, max, .. }: &Worker, report: &mut Report) {
    let replicas = spec.replicas().or(0);
    if replicas == 0 || (min..=max).contains(&replicas) || !(0..=max).contains(&min) || !cluster.is_created {
        return;
    }
    let (side, key, bound) = if replicas < min { ("below", "minReplicas", min) } else { ("above", "maxReplicas", max) };
    let message = format_args!("replicas {replicas} is {side} {key}, so KubeRay runs {bound} instead");
    report.problem(spec.replicas(), message, format_args!("set replicas to {bound}, or change {key}"));
}

rule! {
    /// `numOfHosts` is not positive.
    ///
    /// Each replica is that many Pods, so the group never has any. In a RayJob or RayService, 0 turns into 1.
    Deny "ray/num-of-hosts",
    checks: [Worker => hosts],
    example: WORKER.bad("numOfHosts: 0").good("numOfHosts: 1").finds(".numOfHosts"),
}

fn hosts(&Worker { cluster, spec, .. }: &Worker, report: &mut Report) {
    let (field, hint) = (spec.num_of_hosts(), "use 1 or more; for an empty group, set replicas to 0");
    match field.or(1) {
        1.. => {}
        _ if !cluster.is_created => {}
        0 if cluster.is_embedded() => report.warning(field, "numOfHosts is 0, which becomes 1 in the RayCluster", hint),
        hosts => report.problem(field, format_args!("numOfHosts is {hosts}, so the group never has a worker"), hint),
    }
}

rule! {
    /// A worker group is suspended while the `RayJobDeletionPolicy` feature gate is off.
    Deny "ray/group-suspend-gate",
    checks: [Worker => suspend_gate],
    example: WORKER.gates("RayJobDeletionPolicy=false").bad("suspend: true").good("replicas: 0").finds(".suspend"),
    gate: Gate::RayJobDeletionPolicy,
}

fn suspend_gate(&Worker { spec, .. }: &Worker, report: &mut Report) {
    if spec.suspend().is_true() {
        require_gate(Gate::RayJobDeletionPolicy, "suspending a group", spec.suspend(), report);
    }
}
