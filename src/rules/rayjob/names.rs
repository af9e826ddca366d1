//! The name of a RayJob.

use crate::rules::prelude::*;
use crate::rules::ray::names;

rule! {
    /// A RayJob's name is longer than 47 characters.
    ///
    /// Its RayCluster gets the same name with six more characters, and may have 53.
    Deny "rayjob/name-length",
    checks: [Workload => |workload, report| names::length(Kind::RayJob, 47, workload, report)],
    example: Example::at(example::RAY_JOB)
        .bad("metadata: {name: recommendation-model-for-the-european-storefront-v2}")
        .good("metadata: {name: recommendation-eu-v2}").finds("metadata.name"),
}

rule! {
    /// A RayJob's name is not valid as the start of a Service name.
    ///
    /// Kubernetes allows a dot or a leading digit in the name of the object, but KubeRay then makes no cluster for it.
    Deny "rayjob/name-format",
    checks: [Workload => |workload, report| names::format(Kind::RayJob, workload, report)],
    example: Example::at(example::RAY_JOB).bad("metadata: {name: llama-3.1}").good("metadata: {name: llama-3-1}")
        .finds("metadata.name"),
}
