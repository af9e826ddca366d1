//! A cluster's own `upgradeStrategy`.

use super::{REJECTED, refuse};
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;

rule! {
    /// A RayCluster's `upgradeStrategy.type` is neither `Recreate` nor `None`.
    Deny "ray/upgrade-type",
    checks: [Cluster => upgrade_type],
    example: Example::at(example::CLUSTER_SPEC)
        .bad("upgradeStrategy: {type: RollingUpdate}")
        .good("upgradeStrategy: {type: Recreate}").finds(".upgradeStrategy.type"),
    since: Behaviour::ClusterUpgradeStrategy,
}

fn upgrade_type(cluster: &Cluster, report: &mut Report) {
    if !cluster.is_embedded() {
        checks::one_of_if_set(cluster.spec.upgrade_strategy().type_(), &["Recreate", "None"], REJECTED, report);
    }
}

rule! {
    /// A RayCluster that belongs to a RayJob or a RayService has an `upgradeStrategy`.
    ///
    /// Its owner decides when it is replaced.
    Deny "ray/upgrade-on-child",
    checks: [Cluster => on_child],
    example: Example::at(example::CLUSTER_SPEC)
        .given("metadata: {labels: {ray.io/originated-from-crd: RayJob}}")
        .bad("upgradeStrategy: {type: Recreate}").finds(".upgradeStrategy.type"),
    since: Behaviour::ClusterUpgradeStrategy,
}

fn on_child(cluster: &Cluster, report: &mut Report) {
    let field = cluster.spec.upgrade_strategy().type_();
    if field.is_set()
        && !cluster.is_embedded()
        && let owner @ ("RayJob" | "RayService") = cluster.metadata.labels().at("ray.io/originated-from-crd").as_str()
    {
        let problem = format_args!("a RayCluster that belongs to a {owner} cannot have an upgradeStrategy");
        refuse(field, problem, "remove upgradeStrategy", report);
    }
}

rule! {
    /// The cluster spec inside a RayJob, RayCronJob or RayService has an `upgradeStrategy`.
    ///
    /// KubeRay copies it into the RayCluster, and then refuses that.
    Deny "ray/embedded-upgrade",
    checks: [Cluster => embedded],
    example: Example::at(example::RAY_SERVICE_SPEC)
        .bad("rayClusterConfig: {upgradeStrategy: {type: None}}")
        .good("upgradeStrategy: {type: None}").finds(".rayClusterConfig.upgradeStrategy.type"),
    since: Behaviour::ClusterUpgradeStrategy,
}

fn embedded(cluster: &Cluster, report: &mut Report) {
    let field = cluster.spec.upgrade_strategy().type_();
    if field.is_set() && cluster.is_embedded() && cluster.is_created {
        let hint = if cluster.owner == Kind::RayService {
            "remove it; a RayService has spec.upgradeStrategy instead"
        } else {
            "remove upgradeStrategy"
        };
        refuse(field, format_args!("the cluster of a {} cannot have an upgradeStrategy", cluster.owner), hint, report);
    }
}
