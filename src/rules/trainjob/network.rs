//! The address and the ports through which a TrainJob's Pods meet.

use std::collections::HashSet;

use super::examples::{RUNTIME_CONTAINER, RUNTIME_JOB};
use super::{Merged, command_mentions, has_variable};
use crate::model::kinds::Container;
use crate::rules::prelude::*;
use crate::workload::trainer::{Framework, NODE};

rule! {
    /// No Pod has the address that Trainer hands out as the master's.
    ///
    /// For torch, JAX and XGBoost the address is always `<TrainJob>-node-0-0.<TrainJob>`. So the trainer's replicated
    /// job must be named `node`, and its Pods need hostnames in the default subdomain.
    Warn "trainjob/master-address",
    checks: [Merged => master_address],
    example: RUNTIME_JOB.bad("name: worker").good("name: node").finds(".name"),
}

fn master_address(merged: &Merged, report: &mut Report) {
    let Some((group, container)) = merged.trainer_container() else { return };
    if !uses_address_from_trainer(merged, container) {
        return;
    }
    let Some(jobs) = group.jobs else { return };
    let network = merged.jobset.spec().network();
    let name = merged.jobset.metadata().name();
    let (field, cause, hint) = if merged.group(NODE).is_none() {
        (jobs.entry.name().node(), "the trainer's job is not named \"node\"", "name it \"node\" in the runtime")
    } else if network.enable_dns_hostnames().is_false() {
        (
            network.enable_dns_hostnames().node(),
            "the Pods get no hostnames",
            "remove enableDNSHostnames from the runtime",
        )
    } else if jobs.spec().completion_mode() == "NonIndexed" {
        (jobs.spec().completion_mode().node(), "the Pods get no index", "remove completionMode from the runtime")
    } else if network.subdomain().non_empty().is_some_and(|subdomain| name != subdomain) {
        (network.subdomain().node(), "the Pods are in another subdomain", "remove network.subdomain from the runtime")
    } else {
        return;
    };
    let message = format_args!("{cause}, so the master address <TrainJob>-node-0-0.<TrainJob> does not resolve");
    report.problem(Opaque::view(field), message, hint);
}

fn uses_address_from_trainer(merged: &Merged, container: Container) -> bool {
    if merged.has_job() && !merged.trainer.is_set() {
        return false;
    }
    match merged.framework {
        Some(Framework::Torch) => {
            let own_flags = ["rdzv-endpoint", "rdzv_endpoint", "master-addr", "master_addr", "--standalone"];
            !command_mentions(container, &own_flags) && !has_variable(container, "PET_RDZV_ENDPOINT")
        }
        Some(Framework::Jax) => merged.trainer.env().iter().all(|it| it.name() != "JAX_COORDINATOR_ADDRESS"),
        Some(Framework::XgBoost) => true,
        Some(Framework::Mpi | Framework::Flux) | None => false,
    }
}

rule! {
    /// Two ports of one container have no name, or the same name or number.
    ///
    /// Trainer takes them for one port and overwrites the first with the second. The JobSet then has a duplicate and is
    /// refused. Under torch, JAX and XGBoost, the port 29500 that Trainer adds has no name either.
    Deny "trainjob/ports-collide",
    checks: [Merged => ports],
    example: RUNTIME_CONTAINER
        .bad("ports: [{containerPort: 8080}, {containerPort: 9090}]")
        .good("ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]")
        .finds(".ports"),
}

fn ports(merged: &Merged, report: &mut Report) {
    let containers = merged.workload.groups.iter().flat_map(PodGroup::written_containers);
    for ports in containers.map(Container::ports).filter(|ports| ports.len() > 1) {
        let names: HashSet<_> = ports.iter().map(|port| port.name().as_str()).collect();
        let numbers: HashSet<_> = ports.iter().map(|port| port.container_port().get()).collect();
        if names.len() < ports.len() || numbers.len() < ports.len() {
            let message = "Trainer turns ports without a name, or with the same name or number, into duplicates, \
                           so the JobSet is refused";
            report.problem(ports, message, "give each port of the runtime a name and a number of its own");
        }
    }
}
