//! Misspelt names of well-known devices. Kubernetes takes any name that has a domain.

use crate::rules::prelude::*;
use crate::workload::devices::well_known_name_meant_by;

rule! {
    /// A container asks for a device whose name is a near miss of a well-known one, such as `nvidia.com/gpus`.
    ///
    /// Kubernetes accepts the name, and the Pod waits for a node that has such a device. The rule is silent if a node
    /// is known to have it.
    Warn "pod/resource-misspelt",
    checks: [PodGroup => misspelt],
    example: Example::at(example::CONTAINER)
        .bad("resources: {limits: {nvidia.com/gpus: 1}}")
        .good("resources: {limits: {nvidia.com/gpu: 1}}")
        .finds(".resources.limits[nvidia.com/gpus]"),
}

fn misspelt(pod: &PodGroup, report: &mut Report) {
    for container in pod.written_containers() {
        // A device that has no limit is another rule's finding.
        let mut limits = container.resources().limits().iter();
        let Some((name, field, meant)) =
            limits.find_map(|(name, field)| Some((name, field, well_known_name_meant_by(name)?)))
        else {
            continue;
        };
        // A malformed name is another rule's finding too.
        let facts = report.facts();
        let is_offered = !facts.nodes.offering(name, 1.into()).is_empty() || facts.is_supplied_by_device_class(name);
        if Format::QualifiedName.accepts(name) && !is_offered {
            let message = format_args!("no known device plugin offers {}, so the Pod would stay Pending", quoted(name));
            report.problem(field, message, suggest_key(Some(meant), ""));
        }
    }
}
