//! Rules for a RayService.

mod names;
mod serve;
mod services;
mod settings;
mod upgrade;

use crate::model::kinds::{RayService, RayServiceSpec};
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;
use serve::ServeConfig;

pub struct Service<'a> {
    /// Whether the Serve config may list applications. Without any, nothing depends on the Serve Service.
    has_applications: bool,
    spec: RayServiceSpec<'a>,
    /// On UPDATE, the stored spec.
    old: Option<RayServiceSpec<'a>>,
    cluster: &'a Cluster<'a>,
    /// Incremental upgrades are asked for, and their gate is on.
    is_incremental: bool,
}

subject!(Service);

const INCREMENTAL: &str = "NewClusterWithIncrementalUpgrade";
const SPEC: Example = Example::at(example::RAY_SERVICE_SPEC);

impl Service<'_> {
    /// Whether a change to the cluster spec makes KubeRay start a new cluster.
    fn replaces_clusters(&self) -> bool {
        match self.spec.upgrade_strategy().type_().as_str() {
            "None" => false,
            INCREMENTAL => self.is_incremental,
            _ => true,
        }
    }
}

/// Checks a RayService, but not its cluster.
pub fn check(workload: &Workload<'_>, report: &mut Report<'_>) {
    let Some(cluster) = &workload.ray_cluster else { return };
    let spec = workload.spec::<RayServiceSpec>();
    let config = ServeConfig::new(workload, cluster, spec.serve_config_v2());
    report.examine(&Service {
        has_applications: !config.lists_no_application(),
        spec,
        old: workload.old().map(RayService::spec),
        cluster,
        is_incremental: spec.upgrade_strategy().type_() == INCREMENTAL
            && report.target().is_on(Gate::RayServiceIncrementalUpgrade),
    });
    report.examine(&config);
}

/// Whether this is a RayService without applications. It never becomes ready, but its Pods run and may serve a purpose.
pub(super) fn only_provides_cluster(workload: &Workload<'_>) -> bool {
    let Some(cluster) = &workload.ray_cluster else { return false };
    workload.kind == Kind::RayService
        && ServeConfig::new(workload, cluster, workload.spec::<RayServiceSpec>().serve_config_v2())
            .lists_no_application()
}
