//! A RayJob: the cluster that it embeds, unless it selects a running one, and its submitter.

use super::{Context, Lowered, ray_groups, time_of_all_attempts};
use crate::model::Field;
use crate::model::kinds::RayJobSpec;
use crate::workload::ray::{Cluster, Job, Mode, RANDOM_SUFFIX, names_another_manager};

pub(super) fn lower<'a>(spec: RayJobSpec<'a>, context: Context<'_, 'a>) -> Lowered<'a> {
    let job = Job::new(spec, context.target);
    let cluster = spec.ray_cluster_spec().if_set().map(|cluster_spec| {
        let name_length = context.name.len() + RANDOM_SUFFIX.len();
        let mut cluster = Cluster::new(cluster_spec, context.kind, context.metadata, name_length);
        cluster.is_created = !job.selects_cluster;
        cluster.hosts_submitter = job.mode == Some(Mode::Sidecar);
        cluster
    });

    let mut groups = match &cluster {
        Some(cluster) if cluster.is_created => ray_groups::of_cluster(cluster, context.target),
        _ => Vec::new(),
    };
    if job.mode == Some(Mode::K8sJob) {
        groups.push(ray_groups::submitter_group(job, context.target));
    }

    // KubeRay restarts `activeDeadlineSeconds` for each retry.
    let retries = spec.backoff_limit().or(0);
    Lowered {
        groups,
        is_suspended: spec.suspend().is_true(),
        is_managed_elsewhere: names_another_manager(spec.managed_by()),
        deadline: spec.active_deadline_seconds().get().map(|seconds| time_of_all_attempts(seconds, retries)),
        ray_job: Some(job),
        ray_cluster: cluster,
        ..Lowered::default()
    }
}
