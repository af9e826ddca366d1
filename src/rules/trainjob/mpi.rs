//! Runtimes with `mlPolicy.mpi`, in which a launcher runs `mpirun` and reaches the job `node` over SSH.

use std::collections::HashSet;

use super::examples::{AS_MPI_RUNTIME, MPI, RUNTIME_JOB, RUNTIME_SPEC, TRAINER};
use super::{Merged, NO_JOBSET, REFUSED, command_line, command_mentions, container, has_variable};
use crate::model::kinds::{Container, MpiPolicy};
use crate::rules::prelude::*;
use crate::workload::trainer::{LAUNCHER, NODE, Step};

/// A runtime for MPI.
pub(super) struct Mpi<'a> {
    merged: &'a Merged<'a>,
    policy: MpiPolicy<'a>,
    launcher: Option<&'a PodGroup<'a>>,
    workers: Option<&'a PodGroup<'a>>,
    launcher_is_node: bool,
}

subject!(Mpi);

pub(super) fn check<'a>(merged: &'a Merged<'a>, report: &mut Report<'_>) {
    if let Some(policy) = merged.runtime.ml_policy().mpi().if_set() {
        let launcher_is_node = policy.run_launcher_as_node().is_true();
        report.examine(&Mpi {
            merged,
            policy,
            launcher: merged.group(LAUNCHER),
            workers: merged.group(NODE),
            launcher_is_node,
        });
    }
}

const RUNTIME: Example = RUNTIME_SPEC.given(AS_MPI_RUNTIME);
/// An MPI example based on the healthy TrainJob, without the settings that would reach only the launcher.
const WITH_MPI: Example = TRAINER
    .facts(MPI)
    .given("spec: {trainer: {image: null, resourcesPerNode: null, command: [mpirun, python, train.py]}}");

impl<'a> Mpi<'a> {
    /// The launcher's container, if the TrainJob's `trainer` block applies to that and not to the workers.
    fn launcher_as_trainer(&self) -> Option<Container<'a>> {
        let (group, container) = self.merged.trainer_container()?;
        (group.name == LAUNCHER).then_some(container)
    }

    /// The number of hosts in the MPI hostfile.
    fn hosts(&self) -> i64 {
        let pods = |group: Option<&PodGroup>| group.map_or(0, |group| group.count.asked);
        pods(self.workers) + if self.launcher_is_node { pods(self.launcher) } else { 0 }
    }
}

rule! {
    /// Trainer cannot set up MPI with this runtime.
    ///
    /// It supports only OpenMPI. With `runLauncherAsNode` and two or more nodes it needs the replicated jobs `launcher`
    /// and `node`. Otherwise a missing `node` is a warning: `numNodes` is ignored, and the hostfile lists no worker.
    Deny "trainjob/mpi-runtime",
    checks: [Mpi => implementation, Mpi => job_names],
    example: RUNTIME.bad("mlPolicy: {mpi: {mpiImplementation: ''}}").good("mlPolicy: {mpi: {mpiImplementation: OpenMPI}}")
        .finds(".mlPolicy.mpi.mpiImplementation"),
}

fn implementation(mpi: &Mpi, report: &mut Report) {
    let field = mpi.policy.mpi_implementation();
    if field.get() == Some("") && mpi.launcher.is_some_and(|group| container(group, NODE).is_some()) {
        report.problem(
            field,
            format_args!("the MPI implementation is empty, so {NO_JOBSET}"),
            "write OpenMPI in the runtime",
        );
    }
}

fn job_names(mpi: &Mpi, report: &mut Report) {
    const HINT: &str = "name the runtime's jobs \"launcher\" and \"node\"";
    let nodes = mpi.merged.trainer.num_nodes();
    if mpi.launcher.is_some() && mpi.workers.is_some() {
        return;
    }
    if mpi.launcher_is_node && nodes.or(1) > 1 {
        let message = format_args!("more than one node needs both a launcher and workers, so {REFUSED}");
        report.problem(nodes, message, HINT);
    } else if mpi.workers.is_none() && !mpi.launcher_is_node {
        let message = "the runtime has no job \"node\", so numNodes is ignored and the hostfile is empty";
        report.warning(mpi.merged.runtime.template().spec().replicated_jobs(), message, HINT);
    } else if mpi.launcher.is_none() && mpi.merged.workload.groups.len() > 1 {
        let message = "the runtime has no job \"launcher\", so no Pod gets the hostfile";
        report.warning(mpi.merged.runtime.template().spec().replicated_jobs(), message, HINT);
    }
}

rule! {
    /// MPI gets another number of launchers or hosts than was meant.
    ///
    /// The runtime's `mlPolicy.numNodes` sizes the launcher, whatever the TrainJob says, and each launcher runs
    /// `mpirun`. With `runLauncherAsNode` there is always at least one worker beside the launcher.
    Warn "trainjob/mpi-counts",
    checks: [Mpi => launchers, Mpi => single_node],
    example: RUNTIME.bad("mlPolicy: {numNodes: 4}").good("mlPolicy: {numNodes: 1}").finds(".mlPolicy.numNodes"),
}

fn launchers(mpi: &Mpi, report: &mut Report) {
    let nodes = mpi.merged.runtime.ml_policy().num_nodes();
    let launcher_is_trainer = mpi.merged.group_of(Step::Trainer).is_some_and(|group| group.name == LAUNCHER);
    if launcher_is_trainer && nodes.or(1) > 1 {
        let message =
            format_args!("the runtime's numNodes sizes the launcher, so {} Pods each run mpirun", nodes.or(1));
        report.problem(nodes, message, "set it to 1 in the runtime; the TrainJob's trainer.numNodes sizes the workers");
    }
}

fn single_node(mpi: &Mpi, report: &mut Report) {
    let nodes = mpi.merged.trainer.num_nodes();
    if mpi.launcher_is_node && nodes.get() == Some(1) && mpi.launcher.is_some() && mpi.workers.is_some() {
        let message = "Trainer always adds a worker to the launcher, so training runs on 2 nodes";
        report.problem(nodes, message, "write 2, or use a runtime that has only a launcher");
    }
}

rule! {
    /// A setting of `spec.trainer` reaches MPI's launcher, and not the workers that run the ranks.
    ///
    /// That is always so for `image`. Without `runLauncherAsNode` it is also so for `resourcesPerNode` and `env`.
    Warn "trainjob/mpi-launcher-only",
    checks: [Mpi => launcher_only],
    example: WITH_MPI.bad("env: [{name: EPOCHS, value: '3'}]")
        .good("{env: [{name: EPOCHS, value: '3'}], command: [mpirun, -x, EPOCHS, python, train.py]}")
        .finds(".env[0].name"),
}

fn launcher_only(mpi: &Mpi, report: &mut Report) {
    let Some(launcher) = mpi.launcher_as_trainer() else { return };
    let Some(worker) = mpi.workers.and_then(|group| container(group, NODE)) else { return };
    let trainer = mpi.merged.trainer;
    if !trainer.image().is_empty() && worker.image() != trainer.image().as_str() {
        let message = "only the launcher gets this image, and the workers run their ranks in the runtime's";
        report.problem(trainer.image(), message, "use a runtime whose job \"node\" has this image");
    }
    if mpi.launcher_is_node {
        return;
    }
    if trainer.resources_per_node().is_set() {
        let message = "only the launcher gets these resources, and the workers that run the ranks keep the runtime's";
        report.problem(trainer.resources_per_node(), message, "set them on the runtime's job \"node\" instead");
    }
    if !runs_mpirun(launcher) || command_mentions(launcher, &["env_list"]) {
        return;
    }
    // The argument of `-x` is a name, or a name and a value.
    let exported = command_line(launcher).filter_map(|word| word.as_str().split('=').next());
    let reaches_ranks: HashSet<_> = exported.chain(worker.env().iter().map(|it| it.name().as_str())).collect();
    for name in trainer.env().iter().map(|variable| variable.name()) {
        // mpirun passes its own settings on by itself.
        let is_for_mpirun = name.as_str().starts_with("OMPI_") || name.as_str().starts_with("PMIX_");
        if !is_for_mpirun && !reaches_ranks.contains(name.as_str()) {
            let message = format_args!("only the launcher gets {name}, and mpirun does not pass it to the ranks");
            report.problem(name, message, format_args!("add -x {} to mpirun's arguments", escaped(name.as_str())));
        }
    }
}

fn runs_mpirun(container: Container<'_>) -> bool {
    let program = container.command().first().map_or("", Text::as_str);
    matches!(program.rsplit('/').next(), Some("mpirun" | "mpiexec"))
}

rule! {
    /// `mpirun` asks for more ranks than the hostfile has slots, and so exits.
    Warn "trainjob/mpi-slots",
    checks: [Mpi => slots],
    example: WITH_MPI.bad("command: [mpirun, -np, '4', python, train.py]").good("command: [mpirun, -np, '2', python, train.py]")
        .finds(".command[2]"),
}

fn slots(mpi: &Mpi, report: &mut Report) {
    let Some(launcher) = mpi.launcher.and_then(|group| container(group, NODE)) else { return };
    let chooses_slots = command_mentions(launcher, &["oversubscribe", "OVERSUBSCRIBE", "-host", "-H", "machinefile"])
        || has_variable(launcher, "OMPI_MCA_rmaps_base_oversubscribe");
    if !mpi.merged.has_job() || !runs_mpirun(launcher) || chooses_slots {
        return;
    }
    // `-n` may also be an option of the user's program, so it counts only as mpirun's first argument.
    let is_rank_flag =
        |(position, word): &(usize, Text)| matches!((position, word.as_str()), (_, "-np" | "--np") | (1, "-n"));
    let Some((position, _)) = command_line(launcher).enumerate().find(is_rank_flag) else { return };
    let Some(ranks) = command_line(launcher).nth(position + 1) else { return };
    let slots = mpi.hosts().saturating_mul(mpi.merged.processes_per_node.unwrap_or(1));
    if slots > 0 && ranks.as_str().parse::<i64>().is_ok_and(|ranks| ranks > slots) {
        let message = format_args!(
            "mpirun asks for more ranks than the hostfile's {}, so it exits",
            counted(slots as usize, "slot")
        );
        report.problem(
            ranks,
            message,
            "remove the flag for one rank in each slot, or raise numNodes or numProcPerNode",
        );
    }
}

rule! {
    /// An MPI runtime waits for its workers to complete.
    ///
    /// They run sshd, which never exits, so the TrainJob holds its nodes after `mpirun` has finished.
    Warn "trainjob/mpi-never-completes",
    checks: [Mpi => never_completes],
    example: RUNTIME.bad("template: {spec: {successPolicy: null}}").finds(".template.spec.successPolicy"),
}

fn never_completes(mpi: &Mpi, report: &mut Report) {
    let policy = mpi.merged.jobset.spec().success_policy();
    let targets = policy.target_replicated_jobs();
    let waits_for_workers = policy.operator() != "Any" && (targets.is_empty() || targets.iter().any(|job| job == NODE));
    if mpi.launcher.is_some() && mpi.workers.is_some() && waits_for_workers {
        let message = "the JobSet also waits for the workers, whose sshd never exits, so the TrainJob never completes";
        report.problem(
            policy,
            message,
            "give the runtime successPolicy: {operator: All, targetReplicatedJobs: [launcher]}",
        );
    }
}

rule! {
    /// MPI's launcher cannot use its SSH key.
    ///
    /// Trainer mounts the key for root and root's group, with mode 0640. Any other user needs an `fsGroup` to read it,
    /// and ssh run as root refuses a key of its own that a group can read.
    Warn "trainjob/mpi-ssh-key",
    checks: [Mpi => ssh_key],
    example: RUNTIME_JOB.given(AS_MPI_RUNTIME)
        .bad("template: {spec: {template: {spec: {securityContext: {runAsUser: 1000, runAsGroup: 1000}}}}}")
        .good("template: {spec: {template: {spec: {securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}}}}}")
        .finds(".template.spec.template.spec.securityContext.runAsUser"),
}

fn ssh_key(mpi: &Mpi, report: &mut Report) {
    let (Some(group), Some(_)) = (mpi.launcher, mpi.workers) else { return };
    let Some(own) = container(group, NODE).map(Container::security_context) else { return };
    let pod = group.spec.security_context();
    let user = own.run_as_user().if_set().unwrap_or(pod.run_as_user());
    let primary_group = own.run_as_group().get().or(pod.run_as_group().get());
    let may_be_in_owning_group = primary_group.is_none_or(|id| id == 0)
        || pod.fs_group().is_set()
        || pod.supplemental_groups().iter().any(|id| id.get() == Some(0));
    match user.get() {
        Some(0) => {
            let message =
                "ssh run as root refuses Trainer's key, which its group can read, so mpirun reaches no worker";
            report.problem(user, message, "run the launcher as another user, with an fsGroup");
        }
        Some(_) if !may_be_in_owning_group => {
            let message = "this user cannot read Trainer's SSH key, so mpirun reaches no worker";
            report.problem(user, message, "set securityContext.fsGroup on the launcher's Pod");
        }
        _ => {}
    }
}
