//! A container's processes and shared memory, against its GPUs.

use super::Trainer;
use crate::model::kinds::Container;
use crate::rules::prelude::*;
use crate::workload::Role;
use crate::workload::devices::is_gpu;
use crate::workload::environment::variables_named;
use crate::workload::size::entries;
use crate::workload::torchrun::NPROC;

const SHARED_MEMORY: &str = "/dev/shm";

/// How many whole units of `resource` a container gets.
pub(super) fn count(container: Container, resource: &str) -> i64 {
    let resources = container.resources();
    let amount = resources.limits().get(resource).or_else(|| resources.requests().get(resource)).and_then(Amount::get);
    amount.and_then(|amount| i32::try_from(amount.units()).ok()).map_or(0, i64::from).max(0)
}

pub(super) fn gpus(container: Container) -> i64 {
    let gpus = entries(container.resources().limits()).filter(|(resource, ..)| is_gpu(resource));
    gpus.filter_map(|(_, amount, _)| i32::try_from(amount.units()).ok()).map(i64::from).sum()
}

/// Whether it may see GPUs that it does not request.
fn may_see_more_gpus(pod: &PodGroup, container: Container) -> bool {
    container.security_context().privileged().is_true()
        || !container.resources().claims().is_empty()
        || (gpus(container) == 0 && !pod.spec.runtime_class_name().is_empty())
        || variables_named(container.env(), &["NVIDIA_VISIBLE_DEVICES"]).next().is_some()
}

pub(super) fn may_have_other_devices(pod: &PodGroup, container: Container) -> bool {
    let mut resources = container.resources().limits().iter().chain(container.resources().requests().iter());
    may_see_more_gpus(pod, container)
        || resources.any(|(name, amount)| name.contains('/') && amount.get().is_none_or(Quantity::is_positive))
}

rule! {
    /// torchrun starts more processes in a container than it has GPUs.
    ///
    /// Each process takes the GPU of its local rank, and one that finds none fails. Fewer processes are not reported,
    /// since one may use several GPUs.
    Warn "train/processes-above-gpus",
    checks: [Trainer => above_gpus],
    example: Example::at(example::CONTAINER)
        .bad("{command: [torchrun, --nproc-per-node=8, train.py], resources: {limits: {nvidia.com/gpu: 1}}}")
        .good("{command: [torchrun, --nproc-per-node=gpu, train.py], resources: {limits: {nvidia.com/gpu: 1}}}")
        .finds(".command[1]"),
}

fn above_gpus(trainer: &Trainer, report: &mut Report) {
    let Some(processes) = trainer.torchrun.map(|run| run.get(NPROC)) else { return };
    let wanted = processes.value.and_then(|value| value.parse::<i64>().ok());
    let gpus = gpus(trainer.container);
    if gpus > 0 && wanted > Some(gpus) && !may_see_more_gpus(trainer.group, trainer.container) {
        let has = counted(gpus as usize, "GPU");
        let message = format_args!(
            "torchrun would start more processes than the container's {has}, so those without a GPU would fail"
        );
        report.problem(processes.field, message, format_args!("write --nproc-per-node={gpus}, or request more GPUs"));
    }
}

rule! {
    /// torchrun is to start a process for each GPU, and the container has none.
    ///
    /// With `gpu` it exits. With `auto` it starts one for each CPU that the container may be scheduled on, which is
    /// every CPU of the node whatever the container's limit, unless the kubelet pins CPUs.
    Warn "train/processes-without-gpu",
    checks: [Trainer => without_gpu],
    example: Example::at(example::CONTAINER)
        .bad("command: [torchrun, --nproc-per-node=auto, train.py]")
        .good("command: [torchrun, --nproc-per-node=2, train.py]").finds(".command[1]"),
}

fn without_gpu(trainer: &Trainer, report: &mut Report) {
    let Some(processes) = trainer.torchrun.map(|run| run.get(NPROC)) else { return };
    let outcome = match processes.value {
        Some("auto") => "start a process for each CPU of the node, whatever the container's limit",
        Some("gpu") => "exit",
        _ => return,
    };
    if !may_have_other_devices(trainer.group, trainer.container) {
        let cpus = count(trainer.container, "cpu").max(1);
        let message = format_args!("the container has no GPU, so torchrun would {outcome}");
        report.problem(processes.field, message, format_args!("request GPUs, or write --nproc-per-node={cpus}"));
    }
}

rule! {
    /// A container with several GPUs has only the default shared memory.
    ///
    /// `/dev/shm` holds 64Mi unless a volume is mounted there. NCCL and PyTorch's data loaders need more, and fail in
    /// the middle of a run. KubeRay mounts one for Ray itself.
    Warn "train/shared-memory",
    checks: [PodGroup => shared_memory],
    example: Example::at(example::POD)
        .bad("containers: [{name: main, image: 'train:1', args: [train.py], resources: {limits: {nvidia.com/gpu: 8}}}]")
        .good("
            volumes: [{name: shm, emptyDir: {medium: Memory}}]
            containers:
              - name: main
                image: train:1
                args: [train.py]
                resources: {limits: {nvidia.com/gpu: 8}}
                volumeMounts: [{name: shm, mountPath: /dev/shm}]")
        .finds(".containers[0].volumeMounts"),
}

fn shared_memory(pod: &PodGroup, report: &mut Report) {
    if pod.role != Role::Job || pod.count.asked == 0 || pod.unknown.volumes || pod.spec.host_ipc().is_true() {
        return;
    }
    for container in pod.spec.containers().iter().filter(|container| gpus(*container) > 1) {
        let mounts = container.volume_mounts();
        let mut words = container.command().iter().chain(container.args());
        // Nothing says that a container which runs its image's own command uses the GPUs together.
        let may_train = words.clone().next().is_some();
        let is_provided =
            mounts.iter().any(|it| matches!(it.mount_path().as_str().trim_matches('/'), "dev/shm" | "dev"))
                || words.any(|word| word.as_str().contains(SHARED_MEMORY))
                || variables_named(container.env(), &["NCCL_SHM_DISABLE"]).any(|variable| variable.value() == "1");
        if may_train && !is_provided {
            let gpus = gpus(container);
            let message =
                format_args!("{SHARED_MEMORY} has only 64Mi by default, so NCCL on {gpus} GPUs is likely to crash");
            report.problem(mounts, message, format_args!("mount an emptyDir with medium: Memory at {SHARED_MEMORY}"));
        }
    }
}
