//! The warnings that go with a patch.

use crate::defaults::{MAX_PATCH_BYTES, Repair, RepairKind};
use crate::rules::prelude::*;
use crate::rules::{Rule, registry};

rule! {
    /// A quantity was a fractional number, and has been quoted.
    ///
    /// KubeRay's CRDs take a quantity as a whole number or a string. Without anteroom the API server refuses this
    /// manifest.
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

rule! {
    /// The object's defaults would take more than 1 MiB, and were left out.
    ///
    /// A JobSet still gets the blocks without which its controller crashes.
    static PATCH_TOO_LARGE = Warn "anteroom/patch-too-large",
}

pub(super) fn describe(repair: &Repair<'_>, report: &mut Report<'_>) {
    const NO_IMAGE: &str = "a worker without an image cannot start and needs the head's Ray";
    let field = Opaque::view(repair.field);
    let (rule, mistake): (&'static Rule, _) = match repair.kind {
        RepairKind::FractionalQuantity => (&FRACTIONAL_QUANTITY, "the CRD refuses a fractional number"),
        RepairKind::WorkerImage => (&WORKER_IMAGE, NO_IMAGE),
        // In an embedded cluster spec the mistake has another rule id, which configurations and annotations refer to.
        RepairKind::EmbeddedWorkerImage => {
            (registry::find("ray/worker-image-inherited").unwrap_or(&WORKER_IMAGE), NO_IMAGE)
        }
        RepairKind::SubmitterRestartPolicy => (&SUBMITTER_RESTART_POLICY, "a Job is refused without a restartPolicy"),

        RepairKind::TooLarge => {
            let message =
                format!("the defaults would take more than {} MiB, so they were left out", MAX_PATCH_BYTES >> 20);
            let hint = "use fewer groups, or write the defaults in the manifest";
            return report.under(&PATCH_TOO_LARGE, |report| report.problem(field, message, hint));
        }
    };
    let value = quoted(&repair.value);
    // Only quoting a quantity is a safe fix. An image in the manifest no longer follows the head's image, and a field
    // that is added to a patch file overrides the field in its base.
    let safety = if matches!(repair.kind, RepairKind::FractionalQuantity) { Safety::Safe } else { Safety::Unsafe };
    report.under(rule, |report| {
        let message = format_args!("{mistake}, so it was set to {value}");
        report.problem(
            field,
            message,
            format_args!("write {value} in the manifest").fix_as(safety, Edit::set(&*repair.value)),
        );
    });
}
