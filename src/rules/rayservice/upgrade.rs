//! How a RayService moves to a new cluster, and the updates that move nothing.

use super::{INCREMENTAL, SPEC, Service};
use crate::model::equality::differences;
use crate::model::kinds::ClusterUpgradeOptions;
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::rules::ray::fault_tolerance::{ENABLED_ANNOTATION, NAMESPACE_ANNOTATION};
use crate::rules::ray::updates::{Update, first_change};
use crate::rules::ray::{REJECTED, refuse, refuse_since};
use crate::workload::expansion::references;
use crate::workload::ray::says_true;

const GATE: Gate = Gate::RayServiceIncrementalUpgrade;
const STEPWISE: &str = "
    spec:
      rayClusterConfig: {enableInTreeAutoscaling: true}
      upgradeStrategy:
        type: NewClusterWithIncrementalUpgrade
        clusterUpgradeOptions: {gatewayClassName: istio, stepSizePercent: 10, intervalSeconds: 30}";
const OPTIONS: Example =
    Example::at(example::Place::new(Kind::RayService, "spec.upgradeStrategy.clusterUpgradeOptions")).given(STEPWISE);

impl<'a> Service<'a> {
    /// The options of an incremental upgrade, if there is one and it has them.
    fn steps(&self) -> Option<ClusterUpgradeOptions<'a>> {
        if self.is_incremental { self.spec.upgrade_strategy().cluster_upgrade_options().if_set() } else { None }
    }
}

rule! {
    /// A RayService's `upgradeStrategy.type` is not one that KubeRay knows.
    ///
    /// The types are `NewCluster`, `None` and, from KubeRay 1.5, `NewClusterWithIncrementalUpgrade`.
    Deny "rayservice/upgrade-type",
    checks: [Service => upgrade_type],
    example: SPEC.bad("upgradeStrategy: {type: RollingUpdate}").good("upgradeStrategy: {type: NewCluster}")
        .finds(".upgradeStrategy.type"),
}

fn upgrade_type(service: &Service, report: &mut Report) {
    let has_incremental = report.target().has(Behaviour::IncrementalUpgrade);
    let types: &[&str] = if has_incremental { &["NewCluster", "None", INCREMENTAL] } else { &["NewCluster", "None"] };
    checks::one_of_if_set(service.spec.upgrade_strategy().type_(), types, REJECTED, report);
}

rule! {
    /// An incremental upgrade is asked for, and the cluster does not autoscale.
    ///
    /// The autoscaler grows the new cluster and shrinks the old one as the traffic moves.
    Deny "rayservice/incremental-autoscaler",
    checks: [Service => autoscaler],
    example: SPEC
        .given(STEPWISE)
        .bad("rayClusterConfig: {enableInTreeAutoscaling: false}")
        .good("rayClusterConfig: {enableInTreeAutoscaling: true}").finds(".rayClusterConfig.enableInTreeAutoscaling"),
    since: Behaviour::IncrementalUpgrade,
    gate: GATE,
}

fn autoscaler(&Service { cluster, is_incremental, .. }: &Service, report: &mut Report) {
    if is_incremental && !cluster.autoscaling {
        let problem = "an incremental upgrade needs the autoscaler, which is off";
        refuse(cluster.spec.enable_in_tree_autoscaling(), problem, "set enableInTreeAutoscaling to true", report);
    }
}

rule! {
    /// An incremental upgrade has no `clusterUpgradeOptions`, or they name no gateway class.
    Deny "rayservice/incremental-options",
    checks: [Service => options],
    example: OPTIONS.bad("gatewayClassName: \"\"").good("gatewayClassName: istio").finds(".gatewayClassName"),
    since: Behaviour::IncrementalUpgrade,
    gate: GATE,
}

fn options(service: &Service, report: &mut Report) {
    if let Some(steps) = service.steps() {
        checks::required(
            steps.gateway_class_name(),
            "name the GatewayClass that will split the traffic",
            REJECTED,
            report,
        );
    } else if service.is_incremental {
        let field = service.spec.upgrade_strategy().cluster_upgrade_options();
        let hint = "add it, with gatewayClassName, stepSizePercent and intervalSeconds";
        refuse(field, "an incremental upgrade needs clusterUpgradeOptions", hint, report);
    }
}

rule! {
    /// A percentage of an incremental upgrade is not from 0 to 100, or its interval is not positive.
    Deny "rayservice/incremental-range",
    checks: [Service => ranges],
    example: OPTIONS.bad("maxSurgePercent: 200").good("maxSurgePercent: 20").finds(".maxSurgePercent"),
    since: Behaviour::IncrementalUpgrade,
    gate: GATE,
}

fn ranges(service: &Service, report: &mut Report) {
    let Some(steps) = service.steps() else { return };
    checks::within(steps.max_surge_percent(), 0..=100, REJECTED, report);
    checks::required_within(steps.step_size_percent(), 0..=100, REJECTED, report);
    checks::required_within(steps.interval_seconds(), 1.., REJECTED, report);
}

rule! {
    /// `stepSizePercent` is above `maxSurgePercent`.
    ///
    /// One step would move more traffic than the new cluster has been given capacity for.
    Deny "rayservice/step-above-surge",
    checks: [Service => step_above_surge],
    example: OPTIONS.bad("maxSurgePercent: 20\nstepSizePercent: 25").good("maxSurgePercent: 20\nstepSizePercent: 5")
        .finds(".stepSizePercent"),
    denies_since: Behaviour::ValidatesUpgradeStep,
    gate: GATE,
}

fn step_above_surge(service: &Service, report: &mut Report) {
    let Some(steps) = service.steps() else { return };
    let step = steps.step_size_percent().or(0);
    let surge = steps.max_surge_percent().or(100);
    if step > surge && surge >= 0 && step <= 100 {
        let problem = format_args!("stepSizePercent {step} is above maxSurgePercent {surge}");
        refuse_since(
            Behaviour::ValidatesUpgradeStep,
            steps.step_size_percent(),
            problem,
            format_args!("use {surge} or less, or raise maxSurgePercent"),
            report,
        );
    }
}

rule! {
    /// An incremental upgrade would never happen, or never end.
    ///
    /// While the `RayServiceIncrementalUpgrade` feature gate is off, that type acts as `None`. With a step or a surge of
    /// 0, no traffic ever moves.
    Warn "rayservice/incremental-inert",
    checks: [Service => inert],
    example: OPTIONS.bad("stepSizePercent: 0").good("stepSizePercent: 10").finds(".stepSizePercent"),
    since: Behaviour::IncrementalUpgrade,
    gate: GATE,
}

fn inert(service: &Service, report: &mut Report) {
    let type_ = service.spec.upgrade_strategy().type_();
    if type_ == INCREMENTAL && !service.is_incremental && !report.target().doubts_gate(GATE) {
        let message = format_args!("the feature gate {GATE} is off, so KubeRay never upgrades this service");
        report.problem(
            type_,
            message,
            format_args!("use NewCluster, or pass --feature-gates {GATE}=true to both KubeRay and anteroom"),
        );
    }
    let Some(steps) = service.steps() else { return };
    if let Some(zero) =
        [steps.max_surge_percent(), steps.step_size_percent()].into_iter().find(|share| share.get() == Some(0))
    {
        report.problem(
            zero,
            "at 0% no traffic ever moves to the new cluster, so an upgrade never ends",
            "use a number from 1 to 100",
        );
    }
}

rule! {
    /// Every cluster of a RayService would keep its GCS state in the same place.
    ///
    /// That is a fixed Redis namespace, or one existing claim for RocksDB. During an upgrade two clusters run at once,
    /// and the new one takes the old one's state for its own.
    Warn "rayservice/shared-storage",
    checks: [Service => shared_storage],
    example: Example::at(example::Place::new(Kind::RayService, "spec.rayClusterConfig.gcsFaultToleranceOptions"))
        .bad("redisAddress: \"redis:6379\"\nexternalStorageNamespace: ranker")
        .good("redisAddress: \"redis:6379\"").finds(".externalStorageNamespace"),
}

fn shared_storage(service: &Service, report: &mut Report) {
    let cluster = service.cluster;
    let options = service.cluster.spec.gcs_fault_tolerance_options();
    let by_annotation = !options.is_set() && cluster.annotation(ENABLED_ANNOTATION).is_some_and(says_true);
    if !(options.is_set() || by_annotation) || !service.replaces_clusters() {
        return;
    }
    let fixed = if options.backend() == "rocksdb" {
        Some(options.storage().claim_name())
    } else {
        // KubeRay sets the variable only if the container has none. One with `$(...)` may differ between clusters.
        match cluster.head_variable("RAY_external_storage_namespace") {
            Some(variable) => Some(variable.value()).filter(|value| references(value.as_str()).next().is_none()),
            None if by_annotation => cluster.annotation(NAMESPACE_ANNOTATION),
            None => Some(options.external_storage_namespace()),
        }
    };
    if let Some(field) = fixed.filter(|field| !field.is_empty()) {
        let message = "the old and the new cluster would share their GCS state, so an upgrade fails";
        report.problem(field, message, "remove this setting, so that KubeRay gives each cluster its own storage");
    }
}

rule! {
    /// An update of `rayClusterConfig` never reaches the running cluster.
    ///
    /// KubeRay does not act on a change to `replicas`, `minReplicas`, `maxReplicas` or `workersToDelete` alone. Under
    /// `upgradeStrategy.type: None` it acts on no change but worker groups added at the end.
    Warn "rayservice/update-ignored",
    checks: [Service => ignored_update],
    example: Example::at(example::Place::new(Kind::RayService, "spec.rayClusterConfig.workerGroupSpecs[0]"))
        .old("maxReplicas: 4")
        .bad("maxReplicas: 8")
        .good("maxReplicas: 8\nrayStartParams: {num-cpus: \"1\"}").finds(".maxReplicas"),
}

fn ignored_update(service: &Service, report: &mut Report) {
    const SIZES: [&str; 4] = ["replicas", "minReplicas", "maxReplicas", "scaleStrategy"];
    const SET_BY_KUEUE: [&str; 2] = ["tolerations", "schedulingGates"];
    let Some(old) = service.old else { return };
    let update = Update { old: old.ray_cluster_config(), new: service.cluster.spec };
    if update.is_suspended() || old.suspend().is_true() || service.spec.suspend().is_true() {
        return;
    }
    let before = update.old.worker_group_specs();
    let after = update.new.worker_group_specs();
    let groups = || before.iter().zip(after);
    // KubeRay acts on a change only if it alters a hash of the spec, which leaves these fields out.
    let is_unhashed = |field: Node| SIZES.contains(&field.key()) || SET_BY_KUEUE.contains(&field.key());
    let outside_groups =
        |field: Node| is_unhashed(field) || matches!(field.key(), "workerGroupSpecs" | "suspend" | "upgradeStrategy");
    let hashed = (differences(update.old, update.new, outside_groups).first().copied())
        .or_else(|| groups().find_map(|(old, new)| differences(old, new, is_unhashed).first().copied()))
        .or((after.len() < before.len()).then_some(after.node()));
    match hashed {
        Some(_) if service.replaces_clusters() => {}
        Some(change) => {
            let message = "upgrades are off, so this change does not reach the running cluster";
            report.problem(
                Opaque::view(change),
                message,
                "set upgradeStrategy.type to NewCluster, or delete the RayCluster and accept the downtime",
            );
        }
        // Added groups make KubeRay copy the whole spec.
        None if after.len() > before.len() => {}
        None => {
            for change in groups().filter_map(|(old, new)| first_change(old, new, &["template"])) {
                let message =
                    "KubeRay ignores an update that only changes replica counts, so the running cluster keeps its size";
                report.problem(change, message, "make the same change in the running RayCluster too");
            }
        }
    }
}
