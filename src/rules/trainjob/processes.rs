//! How many processes Trainer starts on a node, against the GPUs that the node's Pod gets.

use super::examples::{FLUX, TORCH_WITH_GPU, TRAINER};
use super::{Merged, REFUSED, command_line, command_mentions, container};
use crate::model::kinds::Container;
use crate::rules::prelude::*;
use crate::workload::devices::is_gpu;
use crate::workload::size::entries;
use crate::workload::torchrun::Torchrun;
use crate::workload::trainer::{Framework, NODE};

pub(super) fn gpus(container: Container<'_>) -> i64 {
    let limits = entries(container.resources().limits()).filter(|(resource, ..)| is_gpu(resource));
    limits.map(|(_, amount, _)| amount).sum::<Quantity>().units().try_into().unwrap_or(i64::MAX)
}

rule! {
    /// Trainer works out a number of processes for each node that is not the number of its GPUs.
    ///
    /// If `resourcesPerNode` is set, Trainer counts from that alone, though the Pod also keeps the runtime's other
    /// resources. Without a GPU there, torch gets one process for each CPU, and MPI and XGBoost get one. A MIG slice is
    /// not counted as a GPU.
    Warn "trainjob/process-count",
    checks: [Merged => process_count],
    example: TRAINER.facts(TORCH_WITH_GPU)
        .bad("resourcesPerNode: {limits: {cpu: 8}}")
        .good("resourcesPerNode: {limits: {cpu: 8, nvidia.com/gpu: 1}}").finds(".resourcesPerNode"),
}

fn process_count(merged: &Merged, report: &mut Report) {
    let (Some(framework), Some(processes)) = (merged.framework, merged.processes_per_node) else { return };
    let Some(container) = counted_container(merged, framework) else { return };
    let gpus = gpus(container);
    if gpus == 0 || gpus == processes {
        return;
    }

    let resources = merged.trainer.resources_per_node();
    let names_gpus =
        [resources.limits(), resources.requests()].iter().any(|map| map.iter().any(|(name, _)| is_gpu(name)));
    let (cause, hint) = if resources.is_set() && !names_gpus {
        ("Trainer counts from resourcesPerNode alone", "repeat the runtime's GPUs in resourcesPerNode".to_owned())
    } else if framework == Framework::XgBoost {
        ("Trainer does not count these GPUs", "give each node one GPU, and raise numNodes".to_owned())
    } else {
        ("Trainer does not count these GPUs", format!("set trainer.numProcPerNode to {gpus}"))
    };
    let field = if resources.is_set() { resources.node() } else { merged.trainer.num_proc_per_node().node() };
    let processes = if processes == 1 { "1 process".to_owned() } else { format!("{processes} processes") };
    let message = format_args!("each node has {} and gets {processes}, since {cause}", counted(gpus as usize, "GPU"));
    report.problem(Opaque::view(field), message, hint);
}

/// The container that runs as many processes as Trainer works out. `None` if the user chooses the number.
fn counted_container<'a>(merged: &Merged<'a>, framework: Framework) -> Option<Container<'a>> {
    let is_chosen = merged.trainer.num_proc_per_node().is_set();
    match framework {
        Framework::Torch if merged.trainer.is_set() && !is_chosen => {
            let (_, container) = merged.trainer_container()?;
            let runs_python = container.command().first().is_some_and(|program| program.as_str().contains("python"));
            let runs_no_torchrun =
                runs_python && !command_line(container).any(|it| Torchrun::is_mentioned_in(it.as_str()));
            (!runs_no_torchrun && !command_mentions(container, &["nproc"])).then_some(container)
        }
        Framework::Mpi if merged.has_job() && !is_chosen => {
            let policy = merged.runtime.ml_policy().mpi();
            // `trainjob/mpi-launcher-only` reports resources that do not reach the workers.
            let misses_workers =
                merged.trainer.resources_per_node().is_set() && !policy.run_launcher_as_node().is_true();
            if policy.num_proc_per_node().or(1) != 1 || misses_workers {
                return None;
            }
            container(merged.group(NODE)?, NODE)
        }
        Framework::XgBoost => Some(merged.trainer_container()?.1),
        Framework::Torch | Framework::Mpi | Framework::Jax | Framework::Flux => None,
    }
}

rule! {
    /// `numProcPerNode` is 0 or less.
    ///
    /// Under Flux, Trainer's webhook refuses that. Under torch and MPI the number is passed on and no process starts,
    /// which is a warning.
    Deny "trainjob/no-processes",
    checks: [Merged => no_processes],
    example: TRAINER.facts(FLUX).bad("numProcPerNode: 0").good("numProcPerNode: 1").finds(".numProcPerNode"),
}

fn no_processes(merged: &Merged, report: &mut Report) {
    let of_runtime = merged.runtime.ml_policy().mpi().num_proc_per_node();
    let field = merged.trainer.num_proc_per_node().if_set().unwrap_or(of_runtime);
    if field.or(1) > 0 {
        return;
    }
    let hint = "use 1 or more, or remove it for one process on each GPU";
    match merged.framework {
        Some(Framework::Flux) => report.problem(field, format_args!("Flux needs a process, so {REFUSED}"), hint),
        Some(Framework::Mpi) => report.warning(field, "no host gets a slot, so mpirun starts no process", hint),
        Some(Framework::Torch) => report.warning(field, "torchrun is asked for no process, and exits", hint),
        Some(Framework::Jax | Framework::XgBoost) | None => {}
    }
}
