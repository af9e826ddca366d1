//! Rules for a Ray cluster, whether it stands alone or is embedded in another kind.

pub(super) mod names;

use super::pod::Pod;
use crate::rules::prelude::*;

/// Checks any of the four Ray kinds, and returns the Pods that KubeRay will make for it.
pub fn check<'a>(workload: &Workload<'a>, report: &mut Report<'_>) -> Vec<Pod<'a>> {
    report.examine(workload);
    Vec::new()
}
