//! A RayService: the cluster that it embeds.

use super::{Context, Lowered, ray_groups};
use crate::model::kinds::RayServiceSpec;
use crate::workload::ray::{Cluster, RANDOM_SUFFIX, names_another_manager};

pub(super) fn lower<'a>(spec: RayServiceSpec<'a>, context: Context<'_, 'a>) -> Lowered<'a> {
    let name_length = context.name.len() + RANDOM_SUFFIX.len();
    let mut cluster = Cluster::new(spec.ray_cluster_config(), context.kind, context.metadata, name_length);
    cluster.serves = true;
    Lowered {
        groups: ray_groups::of_cluster(&cluster, context.target),
        // Kueue suspends a RayService through its cluster spec.
        is_suspended: spec.suspend().is_true() || cluster.spec.suspend().is_true(),
        is_managed_elsewhere: names_another_manager(spec.managed_by()),
        ray_cluster: Some(cluster),
        ..Lowered::default()
    }
}
