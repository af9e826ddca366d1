//! What a CRD's schema enforces. The API server does this before it calls a validating webhook.

use crate::rules::prelude::*;

pub fn check(_workload: &Workload<'_>, _report: &mut Report<'_>) {}
