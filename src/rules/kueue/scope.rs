//! Which workloads Kueue manages, going by its configuration.

use super::{IN_QUEUE, QUEUE_LABEL, Unqueued, is_stored};
use crate::facts::CLUSTER_WIDE;
use crate::model::values::selector::Selector;
use crate::rules::prelude::*;

/// The one label that every namespace is known to have.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// A workload that Kueue's configuration leaves out.
pub struct Unmanaged<'a> {
    workload: &'a Workload<'a>,
    reason: Reason,
}

enum Reason {
    Namespace,
    Kind,
    /// Kueue ignores the RayJob or RayService, but queues its RayCluster, to which KubeRay copies the label.
    OnlyItsCluster,
}

subject!(Unmanaged);

impl<'a> Unmanaged<'a> {
    /// Returns the workload with the reason why Kueue leaves it out, or `None` if Kueue manages it or might.
    pub fn of(workload: &'a Workload<'a>, report: &Report<'_>) -> Option<Self> {
        if workload.kind == Kind::RayService && !report.target().has(Behaviour::KueueQueuesRayServices) {
            return Some(Self { workload, reason: Reason::OnlyItsCluster });
        }
        let configuration = report.facts().kueue_configuration.as_ref()?;
        let kind = queued_kind(workload);
        let reason = if manages_namespace(workload, report.facts()) == Some(false) {
            Reason::Namespace
        } else if configuration.integrates(kind.group(), kind.name()) {
            return None;
        } else if workload.ray_cluster.is_some() && configuration.integrates(kind.group(), Kind::RayCluster.name()) {
            Reason::OnlyItsCluster
        } else {
            Reason::Kind
        };
        Some(Self { workload, reason })
    }
}

/// Returns the kind that Kueue queues for this workload. For a RayCronJob, that is RayJob.
fn queued_kind(workload: &Workload<'_>) -> Kind {
    if workload.ray_job.is_some() { Kind::RayJob } else { workload.kind }
}

/// Whether Kueue manages the workload's namespace. `None` if Kueue's configuration, the namespace or its labels are
/// unknown.
fn manages_namespace(workload: &Workload<'_>, facts: &Facts) -> Option<bool> {
    let configuration = facts.kueue_configuration.as_ref()?;
    let namespace = workload.namespace?;
    let Some(selector) = &configuration.managed_jobs_namespace_selector else {
        return Some(configuration.namespace.as_deref() != Some(namespace));
    };
    if unmet_key(selector, namespace, facts).is_some() {
        return Some(false);
    }
    let has_all_labels = facts.namespaces.get(CLUSTER_WIDE, namespace).is_some();
    (has_all_labels || selector.keys().all(|key| key == NAME_LABEL)).then_some(true)
}

/// Returns a label key on which `selector` is known not to match `namespace`.
pub fn unmet_key<'s>(selector: &'s Selector, namespace: &str, facts: &Facts) -> Option<&'s str> {
    let labels = facts.namespaces.get(CLUSTER_WIDE, namespace).map(|namespace| &namespace.labels);
    let label = |key: &str| if key == NAME_LABEL { Some(namespace) } else { labels?.get(key).map(Box::as_ref) };
    selector.unmet_keys(label).find(|key| labels.is_some() || *key == NAME_LABEL)
}

rule! {
    /// A workload names a queue, and Kueue is configured not to manage its kind or its namespace.
    ///
    /// Kueue makes no Workload for it, so it takes no part in the queue's quota and order.
    Warn "kueue/not-managed",
    checks: [Unmanaged => not_managed],
    example: Example::at(example::JOBSET)
        .facts("kueueConfiguration: {integrations: {frameworks: [batch/job]}}")
        .bad(IN_QUEUE)
        .finds("metadata.labels[kueue.x-k8s.io/queue-name]"),
}

fn not_managed(Unmanaged { workload, reason }: &Unmanaged, report: &mut Report) {
    if workload.queue().is_none() {
        return;
    }
    let label = workload.metadata.labels().at(QUEUE_LABEL);
    match reason {
        Reason::Namespace => report.problem(
            label,
            "Kueue's configuration leaves this namespace out, so this would run unqueued or stay suspended",
            "use a namespace that matches Kueue's managedJobsNamespaceSelector, or remove the label",
        ),
        Reason::Kind => {
            let kind = workload.kind;
            let framework = format!("{}/{}", kind.group(), kind.name().to_lowercase());
            report.problem(
                label,
                format_args!("Kueue is not configured to manage {kind}s, so this one would not wait in the queue"),
                format_args!("ask the administrator to add {framework} to Kueue's integrations.frameworks"),
            );
        }
        Reason::OnlyItsCluster => {}
    }
}

rule! {
    /// A workload names no queue, and Kueue is configured with `manageJobsWithoutQueueName`.
    ///
    /// Kueue suspends it, and has no queue to admit it from. A LocalQueue named `default` would take it.
    Warn "kueue/queue-required",
    checks: [Unqueued => queue_required],
    example: Example::at(example::JOBSET)
        .facts("
            localQueues: [ml/research]
            kueueConfiguration: {manageJobsWithoutQueueName: true, integrations: {frameworks: [jobset.x-k8s.io/jobset]}}")
        .bad("metadata: {labels: {team: ml}}")
        .good(IN_QUEUE)
        .finds("metadata.labels[kueue.x-k8s.io/queue-name]"),
}

fn queue_required(&Unqueued { workload }: &Unqueued, report: &mut Report) {
    let facts = report.facts();
    let Some(configuration) = &facts.kueue_configuration else { return };
    let Some(namespace) = workload.namespace else { return };
    let is_running = is_stored(workload) && !workload.is_suspended;
    let has_no_pods_to_queue = workload.ray_job.is_some_and(|job| job.selects_cluster);
    if !configuration.manage_jobs_without_queue_name
        || manages_namespace(workload, facts) != Some(true)
        || is_running
        || has_no_pods_to_queue
    {
        return;
    }

    let queues: Vec<_> = facts.local_queues.each(namespace).map(|(name, _)| name).collect();
    let hint = match queues[..] {
        _ if workload.is_template => "create a LocalQueue named \"default\" in the namespace".to_owned(),
        [] => format!("add the label {QUEUE_LABEL} with the name of a LocalQueue in the namespace"),
        _ => format!("add the label {QUEUE_LABEL} with the value {}", alternatives(queues.into_iter().map(quoted))),
    };
    let message = "this names no queue, and Kueue has manageJobsWithoutQueueName, so it would stay suspended";
    report.problem(workload.metadata.labels().at(QUEUE_LABEL), message, hint);
}
