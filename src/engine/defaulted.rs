//! Marks the findings on values that the configuration's `defaults` added, which users will not find in their manifest.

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
    // Which groups an object has does not depend on the operator's version.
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
