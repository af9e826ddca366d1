//! Exclusive placement: one Job to a rack, a node pool or another topology domain.

use super::JobEntry;
use crate::rules::prelude::*;

rule! {
    /// The `exclusive-topology` annotation is not the key of a node label.
    ///
    /// It becomes the `topologyKey` of each leader Pod's affinity.
    Deny "jobset/exclusive-topology-key",
    checks: [JobEntry => topology_key],
    example: Example::at(example::JOBSET)
        .bad("metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: pool=gpu}}")
        .good("metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/pool}}")
        .finds("metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology]"),
}

fn topology_key(entry: &JobEntry, report: &mut Report) {
    if entry.makes_jobs()
        && let Some(key) = entry.set.placement.webhook_topology(entry.written)
        && let Err(flaw) = Format::QualifiedName.check(key.as_str())
    {
        let message = format_args!("the topology key {key} {flaw}, so every leader Pod would be refused");
        report.problem(key, message, "use the key of a node label, such as \"topology.kubernetes.io/zone\"");
    }
}

rule! {
    /// A Job with exclusive placement is not Indexed.
    ///
    /// The Pod with index 0 picks the domain, and the others are held back until it has. Without indexes they wait
    /// for ever.
    Deny "jobset/exclusive-indexed",
    checks: [JobEntry => indexed],
    example: Example::at(example::JOB)
        .given("metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: example.com/pool}}")
        .bad("completionMode: NonIndexed")
        .good("completionMode: Indexed").finds(".completionMode"),
}

fn indexed(entry: &JobEntry, report: &mut Report) {
    if entry.job.completion_mode() == "NonIndexed" && entry.set.placement.webhook_topology(entry.written).is_some() {
        let message = "exclusive placement waits for the Pod with index 0, which a NonIndexed Job does not have, so no Pod would start";
        report.problem_if(entry.makes_jobs(), entry.job.completion_mode(), message, "use Indexed");
    }
}

rule! {
    /// With the `node-selector` strategy, a Job's node selector would be too long.
    ///
    /// Each Job selects nodes labelled `<namespace>_<Job name>`, which may be at most 63 characters long.
    Deny "jobset/exclusive-selector-length",
    checks: [JobEntry => selector_length],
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
        .good("metadata: {namespace: language-model-research, name: tuning}").finds("spec.replicatedJobs[0].name"),
}

fn selector_length(entry: &JobEntry, report: &mut Report) {
    let has_selector = entry.set.placement.adds_node_selector(entry.written);
    let Some(namespace) = entry.set.namespace else { return };
    if !has_selector || !entry.has_valid_names() {
        return;
    }
    let value = format!("{namespace}_{}", entry.job_name);
    if let Err(flaw @ values::format::Flaw::TooLong { .. }) = Format::LabelValue.check(&value) {
        let message = format_args!("the node selector {} {flaw}, so the Job would be refused", quoted(&value));
        report.problem_if(entry.makes_jobs(), entry.name, message, "shorten this name or the JobSet's");
    }
}
