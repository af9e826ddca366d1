//! Misspelt names of well-known devices. Kubernetes takes any name that has a domain.

use crate::rules::prelude::*;

const WELL_KNOWN: [&str; 9] = [
    "nvidia.com/gpu",
    "amd.com/gpu",
    "google.com/tpu",
    "aws.amazon.com/neuron",
    "aws.amazon.com/neuroncore",
    "aws.amazon.com/neurondevice",
    "vpc.amazonaws.com/efa",
    "habana.ai/gaudi",
    "gpu.intel.com/i915",
];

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
        let Some((name, field, meant)) = limits.find_map(|(name, field)| Some((name, field, meant_by(name)?))) else {
            continue;
        };
        // So is a malformed name.
        if Format::QualifiedName.accepts(name) && report.facts().nodes.offering(name, 1.into()).is_empty() {
            let message = format_args!("no known device plugin offers {}, so the Pod would stay Pending", quoted(name));
            report.problem(field, message, suggest_key(Some(meant), ""));
        }
    }
}

/// An edit distance would not do: `nvidia.com/vgpu` and `amd.com/npu` are real.
fn meant_by(name: &str) -> Option<&'static str> {
    let (domain, device) = name.split_once('/').filter(|_| !WELL_KNOWN.contains(&name))?;
    WELL_KNOWN.into_iter().find(|known| {
        known.split_once('/').is_some_and(|known| is_device(device, known.1) && is_vendor(domain, known.0))
    })
}

/// In other case, in the plural, or with its letters in another order.
fn is_device(written: &str, known: &str) -> bool {
    let singular = written.strip_suffix(['s', 'S']).unwrap_or(written);
    let count = |word: &str, letter: u8| word.bytes().filter(|other| other.eq_ignore_ascii_case(&letter)).count();
    singular.len() == known.len() && known.bytes().all(|letter| count(singular, letter) == count(known, letter))
}

/// With another ending or none, or with a typo in a name that is long enough to tell.
fn is_vendor(written: &str, known: &str) -> bool {
    let [written, known] = [written, known].map(|domain| domain.rsplit_once('.').map_or(domain, |(vendor, _)| vendor));
    written == known || (known.len() > 5 && closest(written, [known]).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typos_are_told_from_other_devices() {
        for typo in
            ["nvidia.com/gpus", "nvidia.com/GPU", "nvidia.com/gup", "nvidia/gpu", "nvidia.io/gpu", "nivida.com/gpu"]
        {
            assert_eq!(meant_by(typo), Some("nvidia.com/gpu"), "{typo}");
        }
        assert_eq!(meant_by("google.com/tpus"), Some("google.com/tpu"));
        let real =
            ["nvidia.com/vgpu", "nvidia.com/gpu.shared", "nvidia.com/gpumem", "amd.com/npu", "arm.com/gpu", "cpu"];
        for name in real.into_iter().chain(WELL_KNOWN) {
            assert_eq!(meant_by(name), None, "{name}");
        }
    }
}
