//! `serveConfigV2`, as KubeRay and Ray Serve read it. Serve takes or refuses the whole config.

mod applications;
mod deployment;
mod llm;
mod options;
mod placement;
mod proxy;
mod replicas;
mod strays;

use super::SPEC;
use crate::rules::prelude::*;
use crate::rules::ray::config::Reader;
use crate::rules::ray::yaml_text::{Setting, YamlText};
use crate::workload::ray::Cluster;
use crate::workload::ray_release::RayRelease;
use crate::workload::ray_start::head_release;

pub struct ServeConfig<'a> {
    workload: &'a Workload<'a>,
    cluster: &'a Cluster<'a>,
    /// The head's release of Ray, since Serve's controller runs there.
    ray: RayRelease,
    text: YamlText<'a>,
}

subject!(ServeConfig);

const NEVER_READY: &str = "the RayService never becomes ready";

impl<'a> ServeConfig<'a> {
    pub fn new(workload: &'a Workload<'a>, cluster: &'a Cluster<'a>, field: Text<'a>) -> Self {
        Self { workload, cluster, ray: head_release(workload), text: YamlText::parse(field) }
    }

    /// Whether the config is known to list no application. False if the text cannot be parsed.
    pub fn lists_no_application(&self) -> bool {
        self.text.root().is_some() && self.applications().next().is_none()
    }

    fn setting(&self, key: &str) -> Option<Setting<'_>> {
        self.text.root()?.given(key)
    }

    fn applications(&self) -> impl Iterator<Item = Setting<'_>> + Clone {
        self.setting("applications").into_iter().flat_map(Setting::items)
    }

    fn reader<'r, 'b>(&'r self, report: &'r mut Report<'b>) -> Reader<'r, 'b> {
        Reader::new(&self.text, self.ray, "Ray Serve cannot deploy the config", report)
    }
}

rule! {
    /// `serveConfigV2` is not a YAML mapping, or lists no applications.
    ///
    /// The cluster starts, and the RayService never becomes ready. An empty list only warns, and so does a text that is
    /// too large to be checked.
    Deny "rayservice/serve-config",
    checks: [ServeConfig => shape],
    example: SPEC
        .bad("serveConfigV2: |\n  - import_path: ranker:app")
        .good("serveConfigV2: |\n  applications:\n    - import_path: ranker:app")
        .finds(".serveConfigV2"),
}

fn shape(config: &ServeConfig, report: &mut Report) {
    config.text.require_mapping("KubeRay deploys nothing", "applications: [...]", report);
    if config.lists_no_application() {
        let hint = "list them under \"applications:\", each with an import_path; for a cluster alone, use a RayCluster";
        report.warning(config.text.field, format_args!("no application is listed, so {NEVER_READY}"), hint);
    }
}
