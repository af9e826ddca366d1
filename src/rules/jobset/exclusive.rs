//! Exclusive placement: one Job to a rack, a node pool or another topology domain.

use super::Role;
use crate::rules::prelude::*;

const TOPOLOGY: &str = "alpha.jobset.sigs.k8s.io/exclusive-topology";
/// Places Jobs by a node label that an administrator has set, instead of through JobSet's Pod webhook.
const NODE_SELECTOR: &str = "alpha.jobset.sigs.k8s.io/node-selector";

/// What the annotations of a JobSet, or of one of its Job templates, ask for.
#[derive(Clone, Copy)]
pub(super) struct Placement<'a> {
    topology: Option<Text<'a>>,
    by_selector: bool,
}

impl<'a> Placement<'a> {
    pub fn of(annotations: Map<'a, Text<'a>>) -> Self {
        Self { topology: annotations.get(TOPOLOGY), by_selector: annotations.get(NODE_SELECTOR).is_some() }
    }

    /// The controller copies `node-selector` only from where it finds the topology too.
    fn passes_on_selector(self) -> bool {
        self.topology.is_some() && self.by_selector
    }
}

/// The role's own placement, and the JobSet's.
fn placements<'a>(role: &Role<'a>) -> (Placement<'a>, Placement<'a>) {
    (Placement::of(role.entry.template().metadata().annotations()), role.set.placement)
}

/// The topology key, if JobSet's Pod webhook will place this role's Pods.
fn placed_by_webhook<'a>(role: &Role<'a>) -> Option<Text<'a>> {
    let (own, inherited) = placements(role);
    let key = own.topology.or(inherited.topology)?;
    let on_pod = Placement::of(role.job.template().metadata().annotations());
    (!own.passes_on_selector() && !inherited.passes_on_selector() && !on_pod.by_selector).then_some(key)
}

fn has_node_selector(role: &Role) -> bool {
    let (own, inherited) = placements(role);
    inherited.passes_on_selector() || (own.by_selector && own.topology.or(inherited.topology).is_some())
}

rule! {
    /// The `exclusive-topology` annotation is not the key of a node label.
    ///
    /// It becomes the `topologyKey` of each leader Pod's affinity.
    Deny "jobset/exclusive-topology-key",
    checks: [Role => topology_key],
    example: Example::at(example::JOBSET)
        .bad("metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: pool=gpu}}")
        .good("metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/pool}}"),
}

fn topology_key(role: &Role, report: &mut Report) {
    if let Some(key) = placed_by_webhook(role).filter(|_| role.makes_jobs())
        && let Err(flaw) = Format::QualifiedName.check(key.as_str())
    {
        let message = format_args!("the topology key {key} {flaw}, so every leader Pod would be refused");
        report.fault(key, message, "use the key of a node label, such as \"topology.kubernetes.io/zone\"");
    }
}

rule! {
    /// A Job with exclusive placement is not Indexed.
    ///
    /// The Pod with index 0 picks the domain, and the others are held back until it has. Without indexes they wait
    /// for ever.
    Deny "jobset/exclusive-indexed",
    checks: [Role => indexed],
    example: Example::at(example::JOB)
        .given("metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/pool}}")
        .bad("completionMode: NonIndexed")
        .good("completionMode: Indexed"),
}

fn indexed(role: &Role, report: &mut Report) {
    if role.job.completion_mode() == "NonIndexed" && placed_by_webhook(role).is_some() {
        let message = "exclusive placement holds back all Pods until the one with index 0 is placed, and there is none";
        report.fault_if(role.makes_jobs(), role.job.completion_mode(), message, "use Indexed");
    }
}

rule! {
    /// With the `node-selector` strategy, a Job's node selector would be too long.
    ///
    /// Each Job selects nodes labelled `<namespace>_<Job name>`, which may be at most 63 characters long.
    Deny "jobset/exclusive-selector-length",
    checks: [Role => selector_length],
    example: Example::at(example::JOBSET)
        .given(
            "
            metadata:
              annotations:
                alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/pool
                alpha.jobset.sigs.k8s.io/node-selector: 'true'
            ",
        )
        .bad("metadata: {namespace: language-model-research, name: instruction-tuning-second-stage}")
        .good("metadata: {namespace: language-model-research, name: tuning}"),
}

fn selector_length(role: &Role, report: &mut Report) {
    let Some(namespace) = role.set.namespace.filter(|_| has_node_selector(role) && role.has_valid_names()) else {
        return;
    };
    let value = format!("{namespace}_{}", role.job_name);
    if let Err(flaw @ values::format::Flaw::TooLong { .. }) = Format::LabelValue.check(&value) {
        let message = format_args!("the node selector {} {flaw}, so the Job would be refused", quoted(&value));
        report.fault_if(role.makes_jobs(), role.name, message, "shorten this name or the JobSet's");
    }
}
