//! The warnings that go with a patch that mends a mistake.

use crate::defaults::{Repair, RepairKind};
use crate::rules::prelude::*;

rule! {
    /// A quantity was a fractional number, and has been quoted.
    ///
    /// KubeRay's CRDs take a quantity as a whole number or a string. Without anteroom the API server refuses this
    /// manifest, and it always does in a RayService, which is never patched.
    static FRACTIONAL_QUANTITY = Warn "ray/quantity-quoted",
    example: Example::at(example::WORKER_CONTAINER)
        .bad("resources: {requests: {cpu: 0.5}}")
        .good("resources: {requests: {cpu: 500m}}").finds(".resources.requests[cpu]"),
}

rule! {
    /// A worker group had no image, and has been given the head's.
    ///
    /// Its Pods would have been refused, and every node of a cluster needs the same version of Ray.
    static WORKER_IMAGE = Warn "ray/worker-image-defaulted",
    example: Example::at(example::WORKER_CONTAINER).bad("image: \"\"").good("image: rayproject/ray:2.56.0")
        .finds(".image"),
}

rule! {
    /// The submitter's template had no `restartPolicy`, and has been given `Never`.
    ///
    /// The submitter runs as a Job, which is refused without one. KubeRay's built-in submitter uses `Never` too.
    static SUBMITTER_RESTART_POLICY = Warn "rayjob/submitter-restart-defaulted",
    example: Example::at(example::Place::new(Kind::RayJob, "spec.submitterPodTemplate.spec"))
        .bad("containers: [{name: submit, image: \"rayproject/ray:2.56.0\"}]")
        .good("containers: [{name: submit, image: \"rayproject/ray:2.56.0\"}]\nrestartPolicy: Never")
        .finds(".restartPolicy"),
}

pub(super) fn describe(repair: &Repair<'_>, report: &mut Report<'_>) {
    let (rule, mistake) = match repair.kind {
        RepairKind::FractionalQuantity => (&FRACTIONAL_QUANTITY, "the CRD refuses a fractional number"),
        RepairKind::WorkerImage => (&WORKER_IMAGE, "a worker without an image cannot start and needs the head's Ray"),
        RepairKind::SubmitterRestartPolicy => (&SUBMITTER_RESTART_POLICY, "a Job is refused without a restartPolicy"),
    };
    let value = quoted(&repair.value);
    report.under(rule, |report| {
        let message = format_args!("{mistake}, so it was set to {value}");
        let fix = (Safety::Safe, repair.value.as_str().into());
        report.problem_fixed_by(
            fix,
            Opaque::view(repair.field),
            message,
            format_args!("write {value} in the manifest"),
        );
    });
}
