//! Every rule, one folder a family.
//!
//! A family's `mod.rs` walks the object once and hands each *subject* that it meets (a worker group, a container) to
//! [`Report::examine`], which runs the checks declared for that subject. To add a rule, write a [`rule!`] and its
//! check side by side in any file of the family; the registry, `anteroom explain` and the tests find it by themselves.

pub mod cluster;
pub mod example;
mod finding;
pub mod job;
pub mod jobset;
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
mod workload;

pub use finding::Finding;
pub use report::Report;
pub(crate) use rule::rule;
pub use rule::{Rule, Severity, Since};
pub use workload::Workload;

use crate::model::Operator;

/// What a file of rules needs.
pub(crate) mod prelude {
    pub(crate) use super::example::{self, Example};
    pub(crate) use super::registry::subject;
    pub(crate) use super::seen::Seen;
    pub(crate) use super::{Report, Workload, rule};
    pub(crate) use crate::model::wording::*;
    pub(crate) use crate::model::*;
}

/// Runs every rule of the validating webhook.
pub fn check(workload: &Workload<'_>, report: &mut Report<'_>) {
    let pods = match workload.kind.operator() {
        Operator::KubeRay => ray::check(workload, report),
        Operator::JobSet => jobset::check(workload, report),
    };
    for pod in &pods {
        pod::check(pod, report);
    }
    cluster::check(workload, &pods, report);
}
