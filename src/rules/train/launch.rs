//! torchrun settings with which the nodes of one run never meet.

use super::Trainer;
use crate::rules::prelude::*;
use crate::workload::torchrun::{MASTER_ADDR, NODE_RANK, Torchrun};

const HANGS: &str = "so training would never start";
/// The port that hints suggest. The static backend needs a port in its endpoint, and other backends take any free one.
const PORT: u16 = 29500;

impl<'a> Trainer<'a> {
    /// torchrun, if it waits for several nodes and this group has several Pods.
    ///
    /// A group of one Pod may be the Pod that the others connect to.
    fn run_on_several_pods(&self) -> Option<&'a Torchrun<'a>> {
        let run = self.torchrun?;
        (run.nodes()?.fewest > 1 && self.group.count.asked > 1).then_some(run)
    }
}

pub(super) fn is_local(host: &str) -> bool {
    matches!(host, "" | "localhost" | "0.0.0.0" | "[::1]") || host.starts_with("127.")
}

rule! {
    /// torchrun waits for several nodes, and each Pod looks for the others on localhost.
    ///
    /// torchrun takes the address from `--rdzv-endpoint`. Only without that, and with the default backend, does it read
    /// `--master-addr`. `PET_RDZV_ENDPOINT` and `PET_MASTER_ADDR` can stand in for the flags, but `MASTER_ADDR` cannot.
    Warn "train/local-rendezvous",
    checks: [Trainer => local_rendezvous],
    example: Example::at(example::CONTAINER)
        .bad("command: [torchrun, --nnodes=2, --rdzv-backend=c10d, train.py]")
        .good("command: [torchrun, --nnodes=2, --rdzv-backend=c10d, --rdzv-endpoint=train-workers-0-0.train, train.py]")
        .finds(".command[0]"),
}

fn local_rendezvous(trainer: &Trainer, report: &mut Report) {
    let Some(run) = trainer.run_on_several_pods() else { return };
    let host = run.host();
    if !host.value.is_some_and(is_local) {
        return;
    }
    let (address, remark) = match trainer.address_in(trainer.group, (0, 0)) {
        Ok(address) => (address, String::new()),
        Err(step) => ("<host>".to_owned(), format!("; to get a host name, {step}")),
    };
    let hint = if run.is_standalone() {
        format!("replace --standalone with --rdzv-backend=c10d --rdzv-endpoint={address}:{PORT}{remark}")
    } else if run.address_parameter() == MASTER_ADDR {
        format!("write --master-addr={address}{remark}")
    } else {
        format!("write --rdzv-endpoint={address}:{PORT}{remark}")
    };
    let message = format_args!("torchrun in each Pod would wait for the other Pods on localhost, {HANGS}");
    report.problem(host.field, message, hint);
}

rule! {
    /// Several Pods give torchrun the same node rank.
    ///
    /// With the default backend each node needs its own `--node-rank`, which is 0 unless it is given. The `c10d`
    /// backend assigns ranks itself.
    Warn "train/node-rank",
    checks: [Trainer => node_rank],
    example: Example::at(example::CONTAINER)
        .bad("command: [torchrun, --nnodes=2, --master-addr=train-workers-0-0.train, train.py]")
        .good("
            command: [torchrun, --nnodes=2, --master-addr=train-workers-0-0.train]
            args: [--node-rank=$(JOB_COMPLETION_INDEX), train.py]")
        .finds(".command[0]"),
}

fn node_rank(trainer: &Trainer, report: &mut Report) {
    let Some(run) = trainer.run_on_several_pods() else { return };
    let rank = run.get(NODE_RANK);
    let is_same_in_all_pods = rank.value.is_some_and(|rank| rank.parse::<i64>().is_ok());
    if !run.is_static() || !is_same_in_all_pods {
        return;
    }
    let pods = trainer.group.count.asked;
    let message = format_args!("all {pods} Pods would have the same node rank, {HANGS}");
    report.problem(rank.field, message, trainer.node_rank_hint());
}

impl Trainer<'_> {
    /// How to give each Pod its own rank. The completion index is a rank only if one Indexed Job has all the nodes.
    pub(super) fn node_rank_hint(&self) -> String {
        let is_one_indexed_job = self.group.hostnames.is_some_and(|names| names.jobs == 1);
        let nodes = self.torchrun.and_then(Torchrun::nodes);
        if is_one_indexed_job && nodes.is_none_or(|nodes| nodes.most <= self.group.count.asked) {
            return "write --node-rank=$(JOB_COMPLETION_INDEX)".to_owned();
        }
        let address = self.address_in(self.group, (0, 0)).unwrap_or_else(|_| "<host>".to_owned());
        format!(
            "give each Pod its own rank, or in every Pod replace --node-rank with --rdzv-backend=c10d \
             --rdzv-endpoint={address}:{PORT}"
        )
    }
}
