//! Marks the findings about values that came from the configuration's `defaults`. Users will not find those values in
//! their manifest.

use std::collections::HashSet;

use super::Request;
use crate::facts::Target;
use crate::model::FieldPath;
use crate::rules::Finding;
use crate::workload::defaulted::RECORD_ANNOTATION;

pub(super) fn mark(findings: &mut [Finding], request: &Request<'_>) {
    if findings.is_empty() || request.metadata().annotations().get(RECORD_ANNOTATION).is_none() {
        return;
    }
    // Any target will do, since an object's Pod groups do not depend on the operator's version.
    let workload = request.workload(&Target::default());
    let schema = workload.kind.schema();
    let paths: Vec<_> = workload.defaulted_fields().into_iter().map(|field| FieldPath::of(field, schema)).collect();
    let defaulted: HashSet<_> = paths.iter().map(|path| path.0.as_slice()).collect();
    for finding in findings {
        let steps = &finding.field.0;
        if (1..=steps.len()).any(|length| defaulted.contains(&steps[..length])) {
            finding.is_on_default = true;
            finding.fix = None;
        }
    }
}
