//! Rules that need facts about the cluster.

use super::pod::Pod;
use crate::rules::prelude::*;

pub fn check(_workload: &Workload<'_>, _pods: &[Pod<'_>], _report: &mut Report<'_>) {}
