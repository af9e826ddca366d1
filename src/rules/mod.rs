//! Every rule, one folder a family.
//!
//! A family's `mod.rs` walks the object once and hands each *subject* that it meets (a worker group, a container) to
//! [`Report::examine`], which runs the checks declared for that subject. To add a rule, write a [`rule!`] and its
//! check side by side in any file of the family; the registry, `anteroom explain` and the tests find it by themselves.

pub mod checks;
pub mod cluster;
pub mod example;
mod finding;
pub mod fix;
pub mod job;
pub mod jobset;
pub mod kueue;
mod operator;
mod placeholder;
pub mod pod;
pub mod ray;
pub mod raycronjob;
pub mod rayjob;
pub mod rayservice;
pub mod registry;
mod report;
mod rule;
pub mod schema;
pub mod seen;
pub mod train;
pub mod trainjob;

pub use finding::{Certainty, Finding, FindingKey, RelatedField, Waiver};
pub use fix::{Edit, Fix, Hint, Safety};
pub use report::{Exemptions, MAX_FINDINGS, Report};
pub(crate) use rule::rule;
pub use rule::{Rule, SITE_PREFIX, Severity, Since};

use crate::model::Kind;
use crate::workload::Workload;

/// What a file of rules needs.
pub(crate) mod prelude {
    pub(crate) use super::example::{self, Example};
    pub(crate) use super::fix::*;
    pub(crate) use super::registry::subject;
    pub(crate) use super::seen::Seen;
    pub(crate) use super::{Certainty, Report, rule};
    pub(crate) use crate::facts::{Facts, Gate, Target};
    pub(crate) use crate::model::wording::*;
    pub(crate) use crate::model::*;
    pub(crate) use crate::workload::{PodGroup, Workload};
}

registry::subject!(Workload);

/// Runs every rule of the validating webhook.
pub fn check(workload: &Workload<'_>, report: &mut Report<'_>) {
    operator::check(workload, report);
    match workload.kind {
        Kind::RayCluster => ray::check_update(workload, report),
        Kind::RayJob | Kind::RayCronJob => rayjob::check(workload, report),
        Kind::RayService => rayservice::check(workload, report),
        Kind::JobSet => jobset::check(workload, report),
        Kind::TrainJob => {
            trainjob::check_job(workload, report);
            trainjob::check_jobset(workload, report);
        }
        Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => trainjob::check_jobset(workload, report),
    }
    report.examine(workload);
    ray::check_cluster(workload, report);
    cluster::check(workload, report);
    if !workload.is_partial {
        train::check(workload, report);
    }
    // A runtime is in no queue. The TrainJobs that use it are.
    if !Kind::RUNTIMES.contains(&workload.kind) {
        let wrapper = workload.wrapper_in_queue(report.target());
        kueue::check(wrapper.as_ref().unwrap_or(workload), report);
    }
}
