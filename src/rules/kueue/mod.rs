//! What Kueue refuses, ignores or never admits.
//!
//! All of these warn, since a queue may be mended a moment later.

mod assignment;
mod flavors;
mod labels;
mod levels;
mod matching;
mod pod_set;
mod queue;
mod quota;
mod ray;
mod ray_service;
mod scope;
mod topology;
mod updates;
mod workload;

pub use self::matching::Toleration;
use self::pod_set::PodSet;
pub use self::ray::check_as_written;
use self::scope::Unmanaged;
use crate::facts::CLUSTER_WIDE;
use crate::facts::kueue::ClusterQueue;
use crate::model::kinds::AnyObject;
use crate::rules::prelude::*;
use crate::workload::QUEUE_LABEL;

/// The name of the LocalQueue that Kueue uses for objects that do not name a queue.
const DEFAULT_QUEUE: &str = "default";

/// Kueue queues an owner of these API groups instead of its children.
const OWNER_GROUPS: [&str; 3] = ["ray.io", "trainer.kubeflow.org", "workload.codeflare.dev"];

const REFUSED: &str = "Kueue's webhook would refuse this";
const NO_WORKLOAD: &str = "Kueue would suspend this and never create its Workload";
const NEVER_ADMITTED: &str = "Kueue would never admit this";

const IN_QUEUE: &str = "metadata: {labels: {kueue.x-k8s.io/queue-name: research}}";

/// An object that Kueue leaves alone.
struct Unqueued<'a> {
    workload: &'a Workload<'a>,
}

/// An object that Kueue's webhook checks, in a queue or not.
struct Inspected<'a> {
    workload: &'a Workload<'a>,
    is_queued: bool,
}

/// An object that Kueue suspends until it admits it.
struct Queued<'a> {
    workload: &'a Workload<'a>,
    /// The name of the LocalQueue.
    queue: &'a str,
    /// Whether the object is stored and not suspended. Its templates then hold what Kueue wrote when it admitted the
    /// object.
    is_admitted: bool,
}

/// A Workload's Pod sets, at the ClusterQueue that they wait in.
struct Pending<'a> {
    queued: &'a Queued<'a>,
    name: &'a str,
    queue: &'a ClusterQueue,
    pod_sets: &'a [PodSet<'a>],
}

subject!(Unqueued, Inspected, Queued, Pending);

pub fn check(workload: &Workload<'_>, report: &mut Report<'_>) {
    if is_out_of_scope(workload) {
        return;
    }
    if let Some(unmanaged) = Unmanaged::of(workload, report) {
        return report.examine(&unmanaged);
    }
    let facts = report.facts();
    let queued = Queued::new(workload, facts);
    if queued.is_some() || facts.has_kueue() || workload.metadata.labels().at(QUEUE_LABEL).is_set() {
        report.examine(&Inspected { workload, is_queued: queued.is_some() });
    }
    let Some(queued) = &queued else { return report.examine(&Unqueued { workload }) };
    report.examine(queued);

    if !queued.gets_workload(report.target()) {
        return;
    }
    let pod_sets = PodSet::all(workload, facts, report.target());
    if !queued.is_admitted {
        pod_sets.iter().for_each(|pod_set| report.examine(pod_set));
    }
    if let Some((name, queue)) = queued.cluster_queue(facts)
        && (!queued.is_admitted || has_grown(workload, &pod_sets, report))
    {
        report.examine(&Pending { queued, name, queue, pod_sets: &pod_sets });
    }
}

fn is_out_of_scope(workload: &Workload<'_>) -> bool {
    workload.metadata.deletion_timestamp().is_set()
        || matches!(workload.namespace, Some("kube-system" | "kueue-system"))
        || workload.controller().is_some_and(|controller| OWNER_GROUPS.contains(&controller.api_group))
}

/// Whether an update asks for more than the stored object, and so has to be admitted again.
fn has_grown(workload: &Workload<'_>, pod_sets: &[PodSet<'_>], report: &Report<'_>) -> bool {
    let Some(old) = workload.stored(report.target()) else { return false };
    let before = pod_set::totals(&PodSet::all(&old, report.facts(), report.target()));
    pod_set::totals(pod_sets).iter().any(|(resource, total)| before.get(resource).is_none_or(|before| total > before))
}

/// Whether the object exists already. A RayCronJob counts as new, since each of its RayJobs is.
fn is_stored(workload: &Workload<'_>) -> bool {
    let mut versions = workload.old().into_iter().map(AnyObject::metadata).chain([workload.metadata]);
    !workload.is_template && versions.any(|metadata| !metadata.resource_version().is_empty())
}

impl<'a> Queued<'a> {
    fn new(workload: &'a Workload<'a>, facts: &Facts) -> Option<Self> {
        let by_default = || {
            facts.local_queues.get(workload.namespace?, DEFAULT_QUEUE)?;
            (!is_stored(workload)).then_some(DEFAULT_QUEUE)
        };
        let queue = workload.queue().or_else(by_default)?;
        Some(Self { workload, queue, is_admitted: is_stored(workload) && !workload.is_suspended })
    }

    /// The place of the queue's label, whether or not the user wrote it.
    fn label(&self) -> Text<'a> {
        self.workload.metadata.labels().at(QUEUE_LABEL)
    }

    /// Whether Kueue makes a Workload from the object's own Pod templates.
    fn gets_workload(&self, target: &Target) -> bool {
        self.workload.groups.len() <= workload::max_pod_sets(target)
            && !self.workload.ray_job.is_some_and(|job| job.selects_cluster)
            && !self.workload.has_prebuilt_workload()
    }

    fn cluster_queue(&self, facts: &'a Facts) -> Option<(&'a str, &'a ClusterQueue)> {
        let name = &*facts.local_queues.get(self.workload.namespace?, self.queue)?.cluster_queue;
        Some((name, facts.queues.cluster_queues().get(CLUSTER_WIDE, name)?.as_ref()?))
    }
}

/// The hint for running a workload without Kueue. Removing the default queue's label does not help: Kueue adds it.
pub fn way_out(queue: &str) -> &'static str {
    match queue {
        DEFAULT_QUEUE => "use a namespace that has no LocalQueue named \"default\"",
        _ => "remove the label kueue.x-k8s.io/queue-name",
    }
}
