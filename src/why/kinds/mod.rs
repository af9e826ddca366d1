//! What each kind's operator makes, and where its status says how that went. One module a kind.

mod job;
mod job_set;
mod ray_cluster;
mod ray_cron_job;
mod ray_job;
mod ray_service;
mod train_job;

use super::answer::Cause;
use super::inquiry::Inquiry;
use super::objects::StoredWorkload;
use super::operator;
use super::outcome::Outcome;
use crate::model::Kind;

/// The verdict on the subject of `inquiry`.
pub fn examine<'a>(inquiry: &'a Inquiry<'a>) -> Outcome {
    let subject = inquiry.subject;
    operator::deletion(inquiry).unwrap_or_else(|| match subject.kind {
        Kind::JobSet => job_set::examine(inquiry, subject),
        Kind::RayCluster => ray_cluster::examine(inquiry),
        Kind::RayJob => ray_job::examine(inquiry, subject),
        Kind::RayService => ray_service::examine(inquiry),
        Kind::RayCronJob => ray_cron_job::examine(inquiry),
        Kind::TrainJob => train_job::examine(inquiry),
        Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => Outcome::at_rest("a runtime runs nothing", None),
    })
}

/// What kept the Pods of `workload` from running before something stopped it for taking too long.
pub fn causes_before_timeout<'a>(inquiry: &'a Inquiry<'a>, workload: &StoredWorkload) -> Vec<Cause> {
    match workload.kind {
        Kind::JobSet | Kind::TrainJob => job_set::causes_before_timeout(inquiry, &workload.meta.name),
        Kind::RayCluster => ray_cluster::causes_before_timeout(inquiry, &workload.meta.name),
        Kind::RayJob | Kind::RayService => ray_cluster::causes_in_last_cluster(inquiry, workload),
        Kind::RayCronJob | Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => Vec::new(),
    }
}

/// The kinds of workload that the operator of `kind` makes for it.
pub fn child_kinds(kind: Kind) -> &'static [Kind] {
    match kind {
        Kind::JobSet | Kind::RayCluster | Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => &[],
        Kind::TrainJob => &[Kind::JobSet],
        Kind::RayJob | Kind::RayService => &[Kind::RayCluster],
        Kind::RayCronJob => &[Kind::RayJob, Kind::RayCluster],
    }
}
