//! Which resource names stand for GPUs and other accelerators.

use crate::model::wording::closest;

/// Parts of the names that device plugins give to accelerators, after the maker's domain.
const ACCELERATOR_WORDS: [&str; 7] = ["gpu", "tpu", "npu", "mig-", "neuron", "gaudi", "ascend"];
/// The prefixes of the resource names of GPUs and GPU partitions that do not end in `gpu`.
const GPU_PREFIXES: [&str; 11] = [
    "nvidia.com/mig-",
    "nvidia.com/gpu.",
    "gpu.intel.com/i915",
    "gpu.intel.com/xe",
    "amd.com/spx_",
    "amd.com/dpx_",
    "amd.com/qpx_",
    "amd.com/tpx_",
    "amd.com/cpx_",
    "aliyun.com/gpu-count",
    "volcano.sh/vgpu-number",
];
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

/// Whether one unit of `resource` is a whole or a partitioned GPU, of any maker.
pub fn is_gpu(resource: &str) -> bool {
    resource.ends_with("gpu") || GPU_PREFIXES.iter().any(|prefix| resource.starts_with(prefix))
}

/// Whether `resource` may give a container access to a GPU, though it may count something else, such as GPU memory.
pub fn may_give_gpus(resource: &str) -> bool {
    if !resource.contains('/') {
        return false;
    }
    let resource = resource.to_lowercase();
    is_gpu(&resource) || ["gpu", "/mig-", "nvidia.com/"].iter().any(|part| resource.contains(part))
}

/// Whether `resource` is a GPU, a TPU or the like. Other devices, such as network cards, are not.
pub fn is_accelerator(resource: &str) -> bool {
    let Some((_, device)) = resource.split_once('/') else { return false };
    let device = device.to_lowercase();
    is_gpu(resource) || ACCELERATOR_WORDS.iter().any(|word| device.contains(word))
}

/// The well-known device that `name` is a misspelling of.
///
/// An edit distance would not do: `nvidia.com/vgpu` and `amd.com/npu` are real.
pub fn well_known_name_meant_by(name: &str) -> Option<&'static str> {
    if WELL_KNOWN.contains(&name) {
        return None;
    }
    let (domain, device) = name.split_once('/')?;
    WELL_KNOWN.into_iter().find(|known| {
        known.split_once('/').is_some_and(|known| is_device(device, known.1) && is_vendor(domain, known.0))
    })
}

/// Whether `written` is the device name `known`, allowing for different case, a plural or reordered letters.
fn is_device(written: &str, known: &str) -> bool {
    let singular = written.strip_suffix(['s', 'S']).unwrap_or(written);
    let count = |word: &str, letter: u8| word.bytes().filter(|other| other.eq_ignore_ascii_case(&letter)).count();
    singular.len() == known.len() && known.bytes().all(|letter| count(singular, letter) == count(known, letter))
}

/// Whether `written` is the vendor domain `known`, allowing for a different or missing top-level domain. A typo is
/// allowed too if the name is long enough to be recognised.
fn is_vendor(written: &str, known: &str) -> bool {
    let [written, known] = [written, known].map(|domain| domain.rsplit_once('.').map_or(domain, |(vendor, _)| vendor));
    written == known || (known.len() > 5 && closest(written, [known]).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_is_told_from_a_share_of_its_memory() {
        for gpu in
            ["nvidia.com/mig-1g.5gb", "gpu.intel.com/i915", "gpu.intel.com/xe", "amd.com/cpx_nps4", "amd.com/gpu"]
        {
            assert!(is_gpu(gpu), "{gpu}");
        }
        for other in ["gpu.intel.com/memory.max", "gpu.intel.com/millicores", "nvidia.com/gpumem", "amd.com/npu", "cpu"]
        {
            assert!(!is_gpu(other), "{other}");
        }
    }

    #[test]
    fn typos_are_told_from_other_devices() {
        for typo in
            ["nvidia.com/gpus", "nvidia.com/GPU", "nvidia.com/gup", "nvidia/gpu", "nvidia.io/gpu", "nivida.com/gpu"]
        {
            assert_eq!(well_known_name_meant_by(typo), Some("nvidia.com/gpu"), "{typo}");
        }
        assert_eq!(well_known_name_meant_by("google.com/tpus"), Some("google.com/tpu"));
        let real =
            ["nvidia.com/vgpu", "nvidia.com/gpu.shared", "nvidia.com/gpumem", "amd.com/npu", "arm.com/gpu", "cpu"];
        for name in real.into_iter().chain(WELL_KNOWN) {
            assert_eq!(well_known_name_meant_by(name), None, "{name}");
        }
    }
}
