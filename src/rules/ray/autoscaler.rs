//! The Ray autoscaler, and the settings that depend on it.

use super::security::Auth;
use super::subjects::{AnyGroup, RayNode, Worker};
use super::{fault_tolerance, refuse, refuse_since, require_ray};
use crate::model::kinds::AutoscalerOptions;
use crate::model::values::ray_version::RayVersion;
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::workload::environment::variables_named;
use crate::workload::ray::{AUTOSCALER_V2_ENV, Cluster};
use fault_tolerance::FaultTolerance;

pub struct Autoscaler<'a> {
    pub cluster: &'a Cluster<'a>,
    pub options: AutoscalerOptions<'a>,
}

subject!(Autoscaler);

const ENABLED: &str = "spec: {enableInTreeAutoscaling: true}";
const V2: &str = "spec: {enableInTreeAutoscaling: true, autoscalerOptions: {version: v2}}";
const SPEC: Example = Example::at(example::CLUSTER_SPEC);
const WORKER: Example = Example::at(example::WORKER);

rule! {
    /// An `idleTimeoutSeconds` is negative.
    Deny "ray/idle-timeout-negative",
    checks: [
        Autoscaler => |autoscaler, report| negative(autoscaler.options.idle_timeout_seconds(), report),
        Worker => |worker, report| negative(worker.spec.idle_timeout_seconds(), report),
    ],
    example: WORKER.given(V2).bad("idleTimeoutSeconds: -1").good("idleTimeoutSeconds: 60").finds(".idleTimeoutSeconds"),
    denies_since: Behaviour::ValidatesIdleTimeout,
}

fn negative(timeout: Int, report: &mut Report) {
    if let Some(seconds @ ..0) = timeout.get() {
        refuse_since(
            Behaviour::ValidatesIdleTimeout,
            timeout,
            format_args!("idleTimeoutSeconds is {seconds}"),
            "use 0 or more",
            report,
        );
    }
}

rule! {
    /// A worker group has its own `idleTimeoutSeconds`, which only autoscaler v2 reads.
    Deny "ray/idle-timeout-needs-v2",
    checks: [Worker => idle_timeout],
    example: SPEC
        .given("
            spec:
              enableInTreeAutoscaling: true
              workerGroupSpecs:
                - groupName: workers
                  idleTimeoutSeconds: 300
                  template: {spec: {containers: [{name: ray, image: example.com/ray, resources: {limits: {cpu: 1}}}]}}")
        .bad("autoscalerOptions: {version: v1}")
        .good("autoscalerOptions: {version: v2}").finds(".workerGroupSpecs[0].idleTimeoutSeconds"),
    denies_since: Behaviour::ValidatesIdleTimeout,
}

fn idle_timeout(&Worker { cluster, spec, .. }: &Worker, report: &mut Report) {
    if spec.idle_timeout_seconds().is_set() {
        require_v2(cluster, spec.idle_timeout_seconds(), report);
    }
}

fn require_v2(cluster: &Cluster, field: Int, report: &mut Report) {
    if !cluster.asks_for_v2 && cluster.v2_by_env.is_none() {
        let problem = format_args!("a group's {} needs autoscaler v2, which is not selected", field.node().key());
        refuse_since(
            Behaviour::ValidatesIdleTimeout,
            field,
            problem,
            "set autoscalerOptions.version to v2, or remove this field",
            report,
        );
    }
}

rule! {
    /// A worker group has a `priority`, which only autoscaler v2 reads.
    Deny "ray/priority-needs-v2",
    checks: [Worker => priority_autoscaler],
    example: WORKER.given(ENABLED).bad("priority: 5").good("priority: 0").finds(".priority"),
    since: Behaviour::GroupPriority,
}

fn priority_autoscaler(&Worker { cluster, spec, .. }: &Worker, report: &mut Report) {
    if spec.priority().or(0) != 0 {
        require_v2(cluster, spec.priority(), report);
    }
}

rule! {
    /// A worker group has a `priority`, and `rayVersion` is not 2.56.0 or later.
    Deny "ray/priority-ray-version",
    checks: [Worker => priority_version],
    example: WORKER
        .given("spec: {rayVersion: null, enableInTreeAutoscaling: true, autoscalerOptions: {version: v2}}")
        .bad("priority: 5")
        .good("priority: 0").finds(".priority"),
    since: Behaviour::GroupPriority,
}

fn priority_version(&Worker { cluster, spec, .. }: &Worker, report: &mut Report) {
    if spec.priority().or(0) != 0 {
        require_ray(cluster, RayVersion::new(2, 56, 0), "a group's priority", spec.priority(), report);
    }
}

rule! {
    /// A worker group is suspended in a cluster that autoscales.
    Deny "ray/group-suspend-autoscaler",
    checks: [Worker => suspended_group],
    example: WORKER.given(ENABLED).bad("suspend: true").good("replicas: 0\nmaxReplicas: 0").finds(".suspend"),
}

fn suspended_group(&Worker { cluster, spec, .. }: &Worker, report: &mut Report) {
    if cluster.autoscaling && spec.suspend().is_true() {
        let hint = "remove suspend, and set the group's replicas, minReplicas and maxReplicas to 0";
        refuse(spec.suspend(), "a group cannot be suspended while the autoscaler is on", hint, report);
    }
}

rule! {
    /// The head asks for autoscaler v2 through `RAY_enable_autoscaler_v2`, and autoscaling is off.
    Deny "ray/v2-env-without-autoscaler",
    checks: [Cluster => v2_without_autoscaler],
    example: Example::at(example::HEAD_CONTAINER).bad("env: [{name: RAY_enable_autoscaler_v2, value: \"1\"}]").good("env: []")
        .finds(".env[0]"),
    denies_since: Behaviour::ValidatesAutoscalerVariable,
}

fn v2_without_autoscaler(cluster: &Cluster, report: &mut Report) {
    if !cluster.autoscaling
        && let Some(variable) = cluster.v2_by_env
    {
        let problem = format_args!("{AUTOSCALER_V2_ENV} selects autoscaler v2 while autoscaling is off");
        refuse_since(
            Behaviour::ValidatesAutoscalerVariable,
            variable,
            problem,
            "set enableInTreeAutoscaling to true, or remove the variable",
            report,
        );
    }
}

rule! {
    /// The autoscaler's version is chosen twice, by `autoscalerOptions.version` and by `RAY_enable_autoscaler_v2`.
    ///
    /// KubeRay refuses this even if the two agree.
    Deny "ray/autoscaler-version-conflict",
    checks: [Autoscaler => version_conflict],
    example: Example::at(example::HEAD_CONTAINER)
        .given(V2)
        .bad("env: [{name: RAY_enable_autoscaler_v2, value: \"1\"}]")
        .good("env: []").finds(".env[0]"),
}

fn version_conflict(&Autoscaler { cluster, options }: &Autoscaler, report: &mut Report) {
    if cluster.autoscaling
        && options.version().is_set()
        && let Some(variable) = cluster.head_variable(AUTOSCALER_V2_ENV)
    {
        let problem =
            format_args!("both {AUTOSCALER_V2_ENV} and autoscalerOptions.version set the autoscaler's version");
        refuse(variable, problem, "remove the variable", report);
    }
}

rule! {
    /// Under autoscaler v2, a group's `restartPolicy` is not `Never`.
    ///
    /// That autoscaler counts each Pod as one Ray node, and a restarted container would be a second. KubeRay enforces
    /// this for `autoscalerOptions.version: v2`. With `RAY_enable_autoscaler_v2` it does not, and does not default the
    /// policy to `Never` either, so a worker group without that policy gets a warning.
    Deny "ray/v2-restart-policy",
    checks: [AnyGroup => v2_restart_policy, RayNode => v2_variable_restart_policy],
    example: WORKER
        .given(V2)
        .bad("template: {spec: {restartPolicy: Always}}")
        .good("template: {spec: {restartPolicy: Never}}").finds(".template.spec.restartPolicy"),
}

fn v2_restart_policy(&AnyGroup { cluster, group }: &AnyGroup, report: &mut Report) {
    if cluster.autoscaling
        && cluster.asks_for_v2
        && let Some(policy) = group.restarting_policy()
    {
        let problem = format_args!("autoscaler v2 does not allow the restartPolicy {policy}");
        refuse(policy, problem, "write Never, or leave it out".unsafe_fix(Edit::set("Never")), report);
    }
}

fn v2_variable_restart_policy(&RayNode { cluster, group, .. }: &RayNode, report: &mut Report) {
    // If `autoscalerOptions.version` is set too, `ray/autoscaler-version-conflict` reports that instead.
    let is_chosen_by_variable = cluster.v2_by_env.is_some() && !cluster.spec.autoscaler_options().version().is_set();
    let policy = group.pod.restart_policy();
    if cluster.autoscaling && is_chosen_by_variable && !group.is_head && policy != "Never" {
        let message =
            "these workers restart in place, so autoscaler v2 sees two Ray nodes for one Pod and scales wrongly";
        report.warning(policy, message, "set restartPolicy to Never".unsafe_fix(Edit::set("Never")));
    }
}

rule! {
    /// Under autoscaler v1, a worker group's `restartPolicy` is not `Never`.
    ///
    /// A worker that the autoscaler has stopped can start again before its Pod is deleted.
    Warn "ray/v1-restart-policy",
    checks: [RayNode => v1_restart_policy],
    example: WORKER
        .given("spec: {enableInTreeAutoscaling: true, autoscalerOptions: {version: v1}}")
        .bad("template: {spec: {restartPolicy: Always}}")
        .good("template: {spec: {restartPolicy: Never}}").finds(".template.spec.restartPolicy"),
}

fn v1_restart_policy(&RayNode { cluster, group, .. }: &RayNode, report: &mut Report) {
    if cluster.autoscaling
        && !group.is_head
        && let Some(policy) = group.restarting_policy()
        && cluster.spec.autoscaler_options().version() == "v1"
    {
        let message =
            format_args!("with the restartPolicy {policy}, a worker that the autoscaler stops may restart and rejoin");
        report.problem(policy, message, "write Never".unsafe_fix(Edit::set("Never")));
    }
}

rule! {
    /// `autoscalerOptions.env` sets `KUBERAY_GEN_AUTOSCALER_START_CMD`.
    ///
    /// KubeRay puts the autoscaler's command in that variable, for custom `args` to use.
    Deny "ray/autoscaler-reserved-env",
    checks: [Autoscaler => reserved_env],
    example: SPEC
        .given(ENABLED)
        .bad("autoscalerOptions: {env: [{name: KUBERAY_GEN_AUTOSCALER_START_CMD, value: ./scale.sh}]}")
        .good("autoscalerOptions: {args: [./scale.sh]}").finds(".autoscalerOptions.env[0]"),
    denies_since: Behaviour::ReservesAutoscalerCommand,
}

fn reserved_env(autoscaler: &Autoscaler, report: &mut Report) {
    for variable in variables_named(autoscaler.options.env(), &["KUBERAY_GEN_AUTOSCALER_START_CMD"]) {
        let hint = "remove it, and change the command with autoscalerOptions.args";
        refuse_since(
            Behaviour::ReservesAutoscalerCommand,
            variable,
            format_args!("the variable {} is reserved for KubeRay", variable.name()),
            hint,
            report,
        );
    }
}

rule! {
    /// The autoscaler mounts a volume that the head Pod does not have.
    ///
    /// The autoscaler is a container of the head Pod, so its volumes are declared in the head's template.
    Deny "ray/autoscaler-mount",
    checks: [RayNode => mounts],
    example: SPEC
        .given("spec: {enableInTreeAutoscaling: true, headGroupSpec: {template: {spec: {volumes: [{name: certs}]}}}}")
        .bad("autoscalerOptions: {volumeMounts: [{name: cert, mountPath: /etc/certs}]}")
        .good("autoscalerOptions: {volumeMounts: [{name: certs, mountPath: /etc/certs}]}")
        .finds(".autoscalerOptions.volumeMounts[0].name"),
}

fn mounts(node @ &RayNode { pod, .. }: &RayNode, report: &mut Report) {
    if !node.group.is_head || !node.cluster.autoscaling {
        return;
    }
    let Some(mounts) = node.cluster.spec.autoscaler_options().volume_mounts().if_set() else { return };
    let volumes: Seen<&str> = pod.volume_names().collect();
    for name in mounts.iter().map(|mount| mount.name()) {
        if !volumes.contains(&name.as_str()) {
            let hint = suggest_value(
                closest(name.as_str(), volumes.sample().iter().copied()),
                "declare it in headGroupSpec.template.spec.volumes",
            );
            report.problem(name, format_args!("the head Pod has no volume {name}, so it cannot be created"), hint);
        }
    }
}

rule! {
    /// `autoscalerOptions.image` is empty.
    ///
    /// KubeRay uses the head's image only if the field is absent. An empty one is copied into the Pod.
    Warn "ray/autoscaler-image",
    checks: [Autoscaler => empty_image],
    example: SPEC
        .given(ENABLED)
        .bad("autoscalerOptions: {image: \"\"}")
        .good("autoscalerOptions: {image: \"rayproject/ray:2.56.0\"}").finds(".autoscalerOptions.image"),
}

fn empty_image(&Autoscaler { cluster, options }: &Autoscaler, report: &mut Report) {
    if options.image().get() == Some("") && cluster.autoscaling && cluster.is_created {
        let message = "the autoscaler's image is empty, so the head Pod cannot be created unless a webhook fills it in";
        report.problem(options.image(), message, "leave the field out to use the head's image");
    }
}

rule! {
    /// A block of options has no effect, because the setting that switches it on is missing.
    ///
    /// That is `autoscalerOptions` without `enableInTreeAutoscaling`, `authOptions` without `mode`, Redis fault
    /// tolerance without `redisAddress`, or `ingressOptions` without `enableIngress`.
    /// An explicit `enableInTreeAutoscaling: false` raises nothing.
    Warn "ray/option-inert",
    checks: [
        Autoscaler => inert,
        Auth => super::security::inert,
        FaultTolerance => fault_tolerance::inert,
        Cluster => super::ingress::inert,
    ],
    example: SPEC
        .bad("autoscalerOptions: {idleTimeoutSeconds: 60}")
        .good("autoscalerOptions: {idleTimeoutSeconds: 60}\nenableInTreeAutoscaling: true").finds(".autoscalerOptions"),
}

fn inert(&Autoscaler { cluster, options }: &Autoscaler, report: &mut Report) {
    if !cluster.spec.enable_in_tree_autoscaling().is_set()
        && cluster.is_created
        && checks::set_keys(options).next().is_some()
    {
        let hint = "set enableInTreeAutoscaling to true, or remove autoscalerOptions";
        report.problem(options, "the autoscaler is off, so its options have no effect", hint);
    }
}
