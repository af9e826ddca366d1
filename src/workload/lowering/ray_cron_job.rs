//! A RayCronJob: one of the RayJobs that KubeRay makes from its template.

use super::{Context, Lowered, ray_job};
use crate::model::Behaviour;
use crate::model::kinds::RayCronJobSpec;
use crate::workload::ray::RANDOM_SUFFIX;

/// A placeholder with the length of the scheduled minute that KubeRay appends to the name of each RayJob.
const SCHEDULED_TIME_SUFFIX: &str = "-29000000";

pub(super) fn lower<'a>(spec: RayCronJobSpec<'a>, context: Context<'_, 'a>) -> Lowered<'a> {
    let suffix =
        if context.target.has(Behaviour::CronJobNamesByMinute) { SCHEDULED_TIME_SUFFIX } else { RANDOM_SUFFIX };
    let job_name = format!("{}{suffix}", context.name);
    let job = ray_job::lower(spec.job_template(), Context { name: &job_name, ..context });
    Lowered { is_suspended: spec.suspend().is_true() || job.is_suspended, is_template: true, ..job }
}
