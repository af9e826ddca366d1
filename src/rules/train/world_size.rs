//! The nodes and ranks that training waits for, against the Pods that run at once.

use super::Trainer;
use super::address::Usage;
use super::devices::{gpus, may_have_other_devices};
use super::launch::is_local;
use crate::rules::prelude::*;
use crate::workload::torchrun::{BACKEND, NNODES, NodeRange, RUN_ID, Torchrun};

impl<'a> Trainer<'a> {
    /// Returns the torchrun invocation and its node range, unless Pods from outside this JobSet may join its
    /// rendezvous.
    fn closed_run(&self) -> Option<(&'a Torchrun<'a>, NodeRange)> {
        let run = self.torchrun?;
        let mut others = self.addresses.iter().filter(|it| it.indexed().is_some() && self.target_of(it).is_none());
        let is_open = run.get(BACKEND).value.is_some_and(|backend| backend.starts_with("etcd"))
            || others.any(|address| address.usage == Usage::Rendezvous);
        if is_open { None } else { Some((run, run.nodes()?)) }
    }

    /// Whether its ranks meet at a Pod of a group that is `wanted`.
    fn meets_in(&self, wanted: impl Fn(&PodGroup) -> bool) -> bool {
        let meetings = self.addresses.iter().filter(|address| address.usage == Usage::Rendezvous);
        meetings.filter_map(|address| self.target_of(address)).any(|(group, ..)| wanted(group))
    }

    /// Whether some Pods of a Job start only when others have ended.
    fn runs_in_turns(&self) -> bool {
        self.job.completions().or(0) > self.job.parallelism().or(1)
    }

    fn pods_at_once(&self) -> String {
        format!("the {} that can run at once", counted(self.peers.pods as usize, "Pod"))
    }
}

rule! {
    /// torchrun's `--nnodes` does not match the number of Pods.
    ///
    /// With too few Pods, torchrun waits until its timeout and holds their GPUs meanwhile. With too many, the extra Pods
    /// fail. The default is one node. A range such as `2:8` needs its lower end with the `c10d` backend, and its upper
    /// end with the default one. The Pods of every replicated job that runs at the same time are counted.
    Warn "train/node-count",
    checks: [Trainer => node_count],
    example: Example::at(example::CONTAINER)
        .bad("env: [{name: PET_NNODES, value: '8'}]")
        .good("env: [{name: PET_NNODES, value: '2'}]").finds(".env[0].value"),
}

fn node_count(trainer: &Trainer, report: &mut Report) {
    let Some((run, nodes)) = trainer.closed_run() else { return };
    let field = run.get(NNODES).field;
    let own = trainer.group.count.asked;
    // Jobs that have their own rendezvous address or run id are separate training runs.
    let is_one_run = run.host().value.is_some_and(|host| !is_local(host)) && run.get(RUN_ID).value.is_some();
    if nodes.fewest > trainer.set.pods_in_all {
        let pods = trainer.pods_at_once();
        let message = format_args!("torchrun would wait for more nodes than {pods}, so training would never start");
        report.problem(field, message, format_args!("write --nnodes={own}, or run more Pods"));
    } else if own > nodes.most && is_one_run {
        let message = format_args!(
            "--nnodes is lower than the {own} Pods of this replicated job, so they would not all train together"
        );
        report.problem(field, message, format_args!("write --nnodes={own}, or run fewer Pods"));
    }
}

rule! {
    /// The ranks of one training run never all run at the same time.
    ///
    /// A Job with a `parallelism` below its `completions` starts its later Pods only when earlier ones have ended, and
    /// those wait for them. So does a replicated job that depends on another being `Complete`.
    Warn "train/ranks-apart",
    checks: [Trainer => ranks_apart],
    example: Example::at(example::JOB)
        .bad("
            parallelism: 2
            completions: 4
            template: {spec: {containers: [{name: main, image: 'train:1', env: [{name: PET_NNODES, value: '4'}]}]}}")
        .good("
            parallelism: 4
            completions: 4
            template: {spec: {containers: [{name: main, image: 'train:1', env: [{name: PET_NNODES, value: '4'}]}]}}")
        .finds(".parallelism"),
}

fn ranks_apart(trainer: &Trainer, report: &mut Report) {
    let run = trainer.closed_run();
    let is_short =
        run.is_some_and(|(_, nodes)| (trainer.peers.pods..trainer.set.pods_in_all).contains(&(nodes.fewest - 1)));
    let meets_its_own = trainer.torchrun.is_none() && trainer.meets_in(|group| group.name == trainer.group.name);
    if trainer.runs_in_turns() && (is_short || meets_its_own) {
        let at_once = trainer.job.parallelism().or(1);
        let all = trainer.job.completions().or(0);
        let message = format_args!(
            "only {at_once} of a Job's {all} Pods run at once, so the first would wait for the others for ever"
        );
        report.problem(
            trainer.job.parallelism(),
            message,
            format!("set parallelism to {all}").unsafe_fix(Edit::set(all)),
        );
    } else if is_short && let Some((run, _)) = run {
        let pods = trainer.pods_at_once();
        let message = format_args!(
            "torchrun would wait for more nodes than {pods}, because the other Pods run before or after them"
        );
        report.problem(
            run.get(NNODES).field,
            message,
            "change dependsOn from Complete to Ready, and set each parallelism to its completions",
        );
    }
}

rule! {
    /// `WORLD_SIZE` is more than the JobSet has ranks.
    ///
    /// It may count Pods or GPUs. torchrun sets the variable itself, so a container that runs torchrun is passed over.
    Warn "train/world-size",
    checks: [Trainer => world_size],
    example: Example::at(example::CONTAINER)
        .bad("
            env:
              - {name: WORLD_SIZE, value: '8'}
              - {name: MASTER_ADDR, value: train-workers-0-0.train}
              - {name: RANK, valueFrom: {fieldRef: {fieldPath: \"metadata.annotations['batch.kubernetes.io/job-completion-index']\"}}}")
        .good("
            env:
              - {name: WORLD_SIZE, value: '2'}
              - {name: MASTER_ADDR, value: train-workers-0-0.train}
              - {name: RANK, valueFrom: {fieldRef: {fieldPath: \"metadata.annotations['batch.kubernetes.io/job-completion-index']\"}}}")
        .finds(".env[0].value"),
}

fn world_size(trainer: &Trainer, report: &mut Report) {
    if trainer.torchrun.is_some() {
        return;
    }
    let Some((size, field)) = trainer.number("WORLD_SIZE") else { return };
    // Without GPUs, only a `RANK` variable on the container shows that it runs a single process.
    let has_known_ranks = gpus(trainer.container) > 0
        || (trainer.environment.get("RANK").is_some() && !may_have_other_devices(trainer.group, trainer.container));
    if size > trainer.peers.ranks && has_known_ranks && !trainer.runs_in_turns() && trainer.meets_in(|_| true) {
        let pods = trainer.pods_at_once();
        let own = trainer.group.count.asked;
        let message =
            format_args!("WORLD_SIZE is higher than the number of ranks in {pods}, so training would never start");
        let ranks = own.saturating_mul(gpus(trainer.container).max(1));
        report.problem(field, message, format_args!("set WORLD_SIZE to {ranks}, or run more Pods"));
    }
}
