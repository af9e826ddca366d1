//! A RayCluster: a head and its worker groups.

use super::{Context, Lowered, ray_groups};
use crate::model::kinds::RayClusterSpec;
use crate::workload::ray::{Cluster, names_another_manager};

pub(super) fn lower<'a>(spec: RayClusterSpec<'a>, context: Context<'_, 'a>) -> Lowered<'a> {
    let mut cluster = Cluster::new(spec, context.kind, context.metadata, context.name.len());
    cluster.serves = context.metadata.labels().at("ray.io/originated-from-crd") == "RayService";
    Lowered {
        groups: ray_groups::of_cluster(&cluster, context.target),
        is_suspended: spec.suspend().is_true(),
        is_managed_elsewhere: names_another_manager(spec.managed_by()),
        ray_cluster: Some(cluster),
        ..Lowered::default()
    }
}
