//! Rules for a RayService.

mod names;
mod serve_config;
mod serve_options;
mod services;
mod settings;
mod upgrade;

use super::pod::Pod;
use super::ray::check_cluster;
use super::ray::cluster::Cluster;
use super::ray::yaml_text::YamlText;
use crate::model::kinds::{RayService, RayServiceSpec};
use crate::rules::prelude::*;
use serve_config::ServeConfig;

pub struct Service<'a> {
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

/// Checks a RayService, and returns the Pods that KubeRay will make for it.
pub fn check<'a>(workload: &Workload<'a>, report: &mut Report<'_>) -> Vec<Pod<'a>> {
    let (spec, target) = (workload.object::<RayService>().spec(), report.target());
    let cluster = Cluster::new(workload, spec.ray_cluster_config(), target);
    let is_incremental =
        spec.upgrade_strategy().type_() == INCREMENTAL && target.is_on(Gate::RayServiceIncrementalUpgrade);
    report.examine(&Service { spec, old: workload.old().map(RayService::spec), cluster: &cluster, is_incremental });
    report.examine(&ServeConfig { cluster: &cluster, text: YamlText::parse(spec.serve_config_v2()) });
    check_cluster(&cluster, report)
}
