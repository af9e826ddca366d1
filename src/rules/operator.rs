//! What the API server stores and an operator then cannot read.

use crate::model::document::Value;
use crate::model::view::path::schema_of;
use crate::model::view::schema::Schema;
use crate::rules::prelude::*;

rule! {
    /// A number does not fit the 32 bits that its field has.
    ///
    /// The API server stores it. The operator then fails to decode the object, and may stop seeing all the others of
    /// its kind.
    pub static NUMBER_TOO_LARGE = Deny "operator/number-too-large",
    example: Example::at(example::JOB)
        .bad("backoffLimit: 9999999999")
        .good("backoffLimit: 2147483647")
        .finds(".backoffLimit"),
}

pub(super) fn check(workload: &Workload<'_>, report: &mut Report<'_>) {
    for node in workload.spec::<Opaque>().node().descendants() {
        if let Value::Integer(number) = *node.value()
            && i32::try_from(number).is_err()
            && matches!(schema_of(node, workload.kind.schema()), Schema::Int)
        {
            let operator = workload.kind.operator();
            let message = format_args!("{number} does not fit in 32 bits, so {operator} cannot read this object");
            let hint = format_args!("use a number from {} to {}", i32::MIN, i32::MAX);
            report.under(&NUMBER_TOO_LARGE, |report| report.problem(Opaque::view(node), message, hint));
        }
    }
}
