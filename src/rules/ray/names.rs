//! The name of a Ray object, from which the names of its Services are made.

use crate::model::values::format::Flaw;
use crate::rules::prelude::*;

rule! {
    /// A RayCluster's name is longer than 53 characters.
    ///
    /// KubeRay keeps the rest of a Service name's 63 characters for its own suffixes, and ignores the cluster.
    Deny "ray/name-length",
    checks: [Workload => |workload, report| length(Kind::RayCluster, 53, workload, report)],
    example: Example::at(example::RAY_CLUSTER)
        .bad("metadata: {name: recommendation-model-nightly-training-on-the-gpu-node-pool}")
        .good("metadata: {name: recommendation-nightly}").finds("metadata.name"),
}

rule! {
    /// A RayCluster's name is not valid as the start of a Service name.
    ///
    /// Kubernetes allows a dot or a leading digit in the name of the object, but KubeRay then ignores it.
    Deny "ray/name-format",
    checks: [Workload => |workload, report| format(Kind::RayCluster, workload, report)],
    example: Example::at(example::RAY_CLUSTER).bad("metadata: {name: train.v2}").good("metadata: {name: train-v2}")
        .finds("metadata.name"),
}

/// The field that the name comes from.
pub fn source<'a>(workload: &Workload<'a>) -> Text<'a> {
    let name = workload.metadata.name();
    let prefix = workload.metadata.generate_name();
    let is_generated = |prefix| name.is_empty() || workload.name.strip_prefix(prefix).is_some_and(|end| end.len() == 5);
    if prefix.non_empty().is_some_and(is_generated) { prefix } else { name }
}

pub fn length(kind: Kind, limit: usize, workload: &Workload, report: &mut Report) {
    if workload.kind == kind && workload.name.len() > limit {
        too_long(true, limit, workload, report);
    }
}

pub fn too_long(certain: bool, limit: usize, workload: &Workload, report: &mut Report) {
    let kind = workload.kind;
    let length = workload.name.len();
    let message =
        format_args!("the name has {length} characters and a {kind} may have {limit}, so KubeRay does not run it");
    report.problem_if(
        certain,
        source(workload),
        message,
        format_args!("shorten it by {}", counted(length - limit, "character")),
    );
}

pub fn format(kind: Kind, workload: &Workload, report: &mut Report) {
    if workload.kind != kind {
        return;
    }
    let flaw = match Format::LetterLabel.check(&workload.name) {
        Ok(()) | Err(Flaw::Empty | Flaw::TooLong { .. }) => return,
        Err(flaw) => flaw,
    };
    let field = source(workload);
    let message = format_args!("the name {field} {flaw}, so KubeRay cannot name Services after it and starts no Pod");
    report.problem(field, message, respell_value(Format::LetterLabel, field.as_str()));
}
