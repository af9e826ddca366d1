//! Lowering converts the spec of each kind into the description that all kinds share. Each kind has its own module.

mod app_wrapper;
mod jobset;
mod merge;
mod ray_cluster;
mod ray_cron_job;
mod ray_groups;
mod ray_job;
mod ray_service;
mod train_job;
mod training_runtime;

use std::time::Duration;

use json_patch::PatchOperation;

use super::trainer::Training;
use super::{PodGroup, ray};
use crate::facts::{Facts, Target};
use crate::model::kinds::{JobSet, ObjectMeta};
use crate::model::{Field, Kind, Node};

/// What a lowering reads besides the object.
#[derive(Clone, Copy)]
pub(super) struct Context<'c, 'a> {
    pub kind: Kind,
    pub metadata: ObjectMeta<'a>,
    pub name: &'c str,
    pub namespace: Option<&'c str>,
    pub target: &'c Target,
    pub facts: Option<&'c Facts>,
    /// What the mutating webhook will add to a JobSet that is built from the object.
    pub jobset_patch: &'c [PatchOperation],
}

/// The fields of a [`Workload`](super::Workload) that each kind spells in its own way.
#[derive(Default)]
pub(super) struct Lowered<'a> {
    pub groups: Vec<PodGroup<'a>>,
    pub is_suspended: bool,
    pub is_managed_elsewhere: bool,
    pub is_template: bool,
    pub is_partial: bool,
    pub deadline: Option<Duration>,
    pub ray_job: Option<ray::Job<'a>>,
    pub ray_cluster: Option<ray::Cluster<'a>>,
    pub jobset: Option<JobSet<'a>>,
    pub training: Option<Training<'a>>,
}

pub(super) fn lower<'a>(object: Node<'a>, context: Context<'_, 'a>) -> Lowered<'a> {
    let spec = object.child("spec");
    match context.kind {
        Kind::RayCluster => ray_cluster::lower(Field::view(spec), context),
        Kind::RayJob => ray_job::lower(Field::view(spec), context),
        Kind::RayService => ray_service::lower(Field::view(spec), context),
        Kind::RayCronJob => ray_cron_job::lower(Field::view(spec), context),
        Kind::JobSet => jobset::lower(Field::view(object)),
        Kind::TrainJob => train_job::lower(Field::view(object), context),
        Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => training_runtime::lower(Field::view(object)),
    }
}

/// The total time of a first attempt and its `retries`, if each attempt may take `seconds`.
fn time_of_all_attempts(seconds: i64, retries: i64) -> Duration {
    let attempts = retries.max(0) + 1;
    Duration::from_secs(seconds.max(0).saturating_mul(attempts).unsigned_abs())
}
