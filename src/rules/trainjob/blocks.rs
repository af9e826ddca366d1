//! Parts of `spec.trainer` that Trainer ignores, or applies only in part.

use super::examples::{FLUX, JAX, SPEC, TORCH, TORCH_WITH_ARGS, TRAINER};
use super::processes::gpus;
use super::{Merged, TrainJob, command_mentions, container, has_variable};
use crate::rules::prelude::*;
use crate::workload::trainer::{Framework, NODE, STEP_LABEL, Step, runs_torchtune};

rule! {
    /// Trainer ignores a block or a field of the TrainJob.
    ///
    /// `trainer` and each `initializer` apply to the replicated job whose Job template, not its Pod template, has their
    /// value in the label `trainer.kubeflow.org/trainjob-ancestor-step`. `resourcesPerNode` also needs an `mlPolicy`,
    /// and only torch, MPI and Flux read `numProcPerNode`.
    Warn "trainjob/ignored",
    checks: [Merged => ignored_blocks, Merged => ignored_fields],
    example: TRAINER.facts(JAX).bad("numProcPerNode: 4").finds(".numProcPerNode"),
}

fn ignored_blocks(merged: &Merged, report: &mut Report) {
    for step in Step::ALL {
        let block = match step.initializer(merged.job) {
            // If no replicated job has the initializer's name, `trainjob/initializer-unsupported` reports that instead.
            Some(initializer) if merged.group(step.label()).is_some() => initializer.node(),
            None if step == Step::Trainer => merged.trainer.node(),
            _ => continue,
        };
        if block.children().len() == 0 || merged.group_of(step).is_some() {
            continue;
        }
        let label = format!("{STEP_LABEL}: {}", step.label());
        let is_labelled_inside = |group: &&PodGroup| group.template.metadata().labels().at(STEP_LABEL) == step.label();
        let hint = match merged.workload.groups.iter().find(is_labelled_inside) {
            Some(group) => format!(
                "in the runtime's job {}, move the label from the Pod template's metadata to the Job template's",
                quoted(group.name)
            ),
            None => format!("add it to template.metadata.labels of the runtime's job {}", quoted(step.container())),
        };
        let message =
            format_args!("no Job template of the runtime has the label {label}, so Trainer ignores this block");
        report.problem(Opaque::view(block), message, hint);
    }
}

fn ignored_fields(merged: &Merged, report: &mut Report) {
    if merged.group_of(Step::Trainer).is_none() {
        return;
    }
    let resources = merged.trainer.resources_per_node();
    if resources.is_set() && !merged.runtime.ml_policy().is_set() {
        let message =
            "the runtime has no mlPolicy, so Trainer ignores resourcesPerNode and the Pods keep the runtime's size";
        report.problem(resources, message, "add mlPolicy: {numNodes: 1} to the runtime");
    }
    let processes = merged.trainer.num_proc_per_node();
    if processes.is_set() && !matches!(merged.framework, Some(Framework::Torch | Framework::Mpi | Framework::Flux)) {
        let message =
            "Trainer reads numProcPerNode only for torch, MPI and Flux, so it changes nothing with this runtime";
        report.problem(processes, message, "remove it, and raise numNodes for more processes");
    }
}

rule! {
    /// The TrainJob has no `trainer` block, so Trainer does not set up the framework.
    ///
    /// Under torch, JAX and XGBoost it then adds no variables: each node trains alone, and torchrun starts one process.
    /// Under Flux the controller fails at every attempt, which is a denial.
    Deny "trainjob/trainer-missing",
    checks: [Merged => trainer_missing],
    example: SPEC.facts(FLUX).bad("trainer: null").finds(".trainer"),
}

fn trainer_missing(merged: &Merged, report: &mut Report) {
    const HINT: &str = "add trainer: {}, which may stay empty";
    if !merged.has_job() || merged.trainer.is_set() {
        return;
    }
    let framework = match merged.framework {
        Some(Framework::Flux) => {
            return report.problem(merged.trainer, "without it, Trainer fails to build the JobSet for Flux", HINT);
        }
        Some(framework @ (Framework::Torch | Framework::Jax | Framework::XgBoost)) => framework,
        Some(Framework::Mpi) | None => return,
    };
    let Some((group, container)) = merged.trainer_container() else { return };
    let is_set_up_by_runtime = framework.variables().iter().any(|name| has_variable(container, name))
        || command_mentions(container, &["nnodes", "nproc"]);
    let outcome = match (group.count.asked, gpus(container)) {
        _ if is_set_up_by_runtime => return,
        (nodes @ 2.., _) => format!("each of the {nodes} nodes trains alone"),
        (_, gpus @ 2..) if framework == Framework::Torch => format!("torchrun starts one process for {gpus} GPUs"),
        _ => return,
    };
    let message = format_args!("without it, Trainer adds none of the variables for {}, so {outcome}", framework.key());
    report.warning(merged.trainer, message, HINT);
}

rule! {
    /// `numNodes` is 0, so no Pod ever trains.
    Warn "trainjob/no-nodes",
    checks: [TrainJob => no_nodes],
    example: TRAINER.bad("numNodes: 0").good("numNodes: 1").finds(".numNodes"),
}

fn no_nodes(job: &TrainJob, report: &mut Report) {
    let nodes = job.spec.trainer().num_nodes();
    if nodes.get() == Some(0) {
        report.problem(nodes, "with 0 nodes no Pod trains", "use 1 or more, or set spec.suspend to hold the TrainJob");
    }
}

rule! {
    /// `resourcesPerNode` makes Trainer drop the container's `resources.claims`.
    ///
    /// It keeps only requests and limits, so the container loses the runtime's claims and never gets the TrainJob's.
    Warn "trainjob/claims-lost",
    checks: [TrainJob => own_claims, Merged => claims_of_runtime],
    example: TRAINER.facts(TORCH).bad("resourcesPerNode: {claims: [{name: gpus}]}").finds(".resourcesPerNode.claims"),
}

const KEEP_CLAIMS: &str = "put the claims, requests and limits in the runtime, and leave out resourcesPerNode";

fn own_claims(job: &TrainJob, report: &mut Report) {
    let claims = job.spec.trainer().resources_per_node().claims();
    if !claims.is_empty() {
        report.problem(claims, "Trainer drops these claims, so the container gets none of their devices", KEEP_CLAIMS);
    }
}

fn claims_of_runtime(merged: &Merged, report: &mut Report) {
    let resources = merged.trainer.resources_per_node();
    if !resources.is_set() || !resources.claims().is_empty() {
        return;
    }
    for job in merged.runtime.template().spec().replicated_jobs() {
        let own_containers = job.template().spec().template().spec().containers();
        let had_claims = own_containers.iter().any(|own| own.name() == NODE && !own.resources().claims().is_empty());
        let built = || container(merged.group(job.name().as_str())?, NODE);
        if had_claims && built().is_some_and(|container| container.resources().claims().is_empty()) {
            let message = format_args!(
                "with resourcesPerNode set, Trainer drops the claims of the runtime's job {}, so it gets none of their devices",
                job.name()
            );
            report.problem(resources, message, KEEP_CLAIMS);
        }
    }
}

rule! {
    /// `trainer.command` replaces the runtime's command, and the runtime's `args` stay behind it.
    Warn "trainjob/runtime-args-kept",
    checks: [Merged => args_kept],
    example: TRAINER.facts(TORCH_WITH_ARGS).bad("command: [torchrun, train.py]").good("{command: [torchrun], args: [train.py]}")
        .finds(".command"),
}

fn args_kept(merged: &Merged, report: &mut Report) {
    let command = merged.trainer.command();
    // The args of a torchtune runtime are its default settings.
    if command.is_empty() || merged.trainer.args().is_set() || runs_torchtune(merged.job) {
        return;
    }
    if merged.trainer_container().is_some_and(|(_, container)| !container.args().is_empty()) {
        let message = "the runtime's args are not replaced, so they are passed to this command";
        report.problem(command, message, "move this command's arguments to trainer.args, which replaces them");
    }
}
