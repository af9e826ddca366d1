//! Which resource names stand for GPUs and other accelerators.

/// Parts of the names that device plugins give to accelerators, after the maker's domain.
const ACCELERATOR_WORDS: [&str; 7] = ["gpu", "tpu", "npu", "mig-", "neuron", "gaudi", "ascend"];

/// Whether one unit of `resource` is a whole or a partitioned GPU, of any maker.
pub fn is_gpu(resource: &str) -> bool {
    resource.ends_with("gpu") || resource.starts_with("nvidia.com/mig-") || resource.starts_with("nvidia.com/gpu.")
}

/// Whether `resource` may give a container access to a GPU, though it may count something else, such as GPU memory.
pub fn may_give_gpus(resource: &str) -> bool {
    if !resource.contains('/') {
        return false;
    }
    let resource = resource.to_lowercase();
    ["gpu", "/mig-", "nvidia.com/"].iter().any(|part| resource.contains(part))
}

/// Whether `resource` is a GPU, a TPU or the like. Other devices, such as network cards, are not.
pub fn is_accelerator(resource: &str) -> bool {
    let Some((_, device)) = resource.split_once('/') else { return false };
    let device = device.to_lowercase();
    ACCELERATOR_WORDS.iter().any(|word| device.contains(word))
}
