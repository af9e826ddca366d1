//! Distributed training that Kubernetes would start, and that would then hang or crash.
//!
//! These rules warn, since a script in the image may do otherwise than the manifest suggests. No message holds an
//! address or a count that the user wrote, because either may be the value of a variable.

mod address;
mod arguments;
mod devices;
mod interfaces;
mod launch;
mod peers;
mod rendezvous;
mod tpu;
mod tpu_hardware;
mod variables;
mod world_size;

use crate::model::kinds::{Container, JobSpec};
use crate::rules::prelude::*;
use crate::workload::environment::Environment;
use crate::workload::torchrun::Torchrun;
use crate::workload::trainer::{NODE, STEP_LABEL};
use address::Address;
use peers::{Peers, Set};

/// A JobSet's container that names another Pod, or runs torchrun.
pub struct Trainer<'a> {
    set: &'a Set<'a>,
    group: &'a PodGroup<'a>,
    job: JobSpec<'a>,
    peers: Peers,
    container: Container<'a>,
    environment: &'a Environment<'a>,
    torchrun: Option<&'a Torchrun<'a>>,
    addresses: Vec<Address<'a>>,
}

subject!(Trainer);

pub fn check(workload: &Workload<'_>, report: &mut Report<'_>) {
    // Other rules refuse names this long, and every hint would repeat them.
    let is_named = |name: &str| name.len() <= address::MAX_NAME;
    let has_step =
        |group: &PodGroup<'_>| group.jobs.is_some_and(|jobs| jobs.metadata().labels().at(STEP_LABEL).is_set());
    let is_of_trainer = workload.groups.iter().any(has_step);
    let mut set = None;
    for (place, group) in workload.groups.iter().enumerate().filter(|(_, group)| group.count.asked > 0) {
        let Some(jobs) = group.jobs else { return };
        for container in group.written_containers().filter(|container| may_meet_others(*container)) {
            let set = &*set.get_or_insert_with(|| Set::of(workload));
            if ![&*workload.name, set.subdomain(), group.name].into_iter().all(is_named) {
                return;
            }
            let environment = &Environment::of(workload, group, container);
            let torchrun = if only_receives_variables(container, is_of_trainer) {
                None
            } else {
                Torchrun::of(container, environment)
            };
            let torchrun = torchrun.as_ref();
            let job = jobs.spec();
            let peers = set.peers_of(place);
            let addresses = address::all(environment, torchrun);
            report.examine(&Trainer { set, group, job, peers, container, environment, torchrun, addresses });
        }
    }
}

/// Trainer's `envInjection` gives the `PET_*` variables to other containers too, which need not run torchrun.
fn only_receives_variables(container: Container<'_>, is_of_trainer: bool) -> bool {
    let mut words = container.command().iter().chain(container.args());
    is_of_trainer && container.name() != NODE && !words.any(|word| Torchrun::is_mentioned_in(word.as_str()))
}

/// Whether the container may run torchrun or name another Pod. This cheap test saves expanding most containers'
/// variables.
fn may_meet_others(container: Container<'_>) -> bool {
    let is_telling = |text: Text| address::may_be_in(text.as_str()) || text.as_str().contains("$(");
    let mut words = container.command().iter().chain(container.args());
    words.any(|word| is_telling(word) || Torchrun::is_mentioned_in(word.as_str()))
        || container.env().iter().any(|variable| {
            variable.name().as_str().starts_with("PET_")
                || is_telling(variable.value())
                || variable.value_from().field_ref().field_path().as_str().ends_with("/coordinator']")
        })
}

impl Trainer<'_> {
    /// The whole number in the variable `name`, and its field.
    fn number(&self, name: &str) -> Option<(i64, Text<'_>)> {
        let variable = self.environment.get(name)?;
        Some((variable.value.known()?.parse().ok()?, variable.written.value()))
    }
}
