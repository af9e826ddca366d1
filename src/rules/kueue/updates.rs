//! Updates of an admitted Ray workload that replace its Pods as a side effect.

use super::pod_set::count;
use super::ray::is_elastic;
use super::{IN_QUEUE, Queued};
use crate::model::kinds::RayServiceSpec;
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;
use crate::workload::{PairedGroup, Role};

/// KubeRay replaces no Pod for a change of these fields.
const SCALING_KEYS: [&str; 5] = ["replicas", "minReplicas", "maxReplicas", "scaleStrategy", "suspend"];
/// The fields of a Pod template that Kueue writes to on admission.
const ADMISSION_KEYS: [&str; 4] = ["metadata", "nodeSelector", "tolerations", "schedulingGates"];

rule! {
    /// An update changes the number of Pods of an admitted Ray workload that is not elastic.
    ///
    /// The Workload no longer matches, so Kueue suspends the workload, which deletes all of its Pods, and queues it
    /// again. With the annotation `kueue.x-k8s.io/elastic-job: "true"`, Kueue admits only the difference.
    Warn "kueue/scaling-restarts",
    checks: [Queued => scaling],
    example: Example::at(example::WORKER)
        .given(IN_QUEUE)
        .old("replicas: 1")
        .bad("replicas: 2")
        .good("replicas: 1")
        .finds(".replicas"),
}

/// The stored workload, if it is running and this update does not stop it.
fn stored_if_running<'a>(workload: &Workload<'a>, target: &Target) -> Option<Workload<'a>> {
    if workload.is_suspended || workload.is_template || workload.ray_cluster.is_none() {
        return None;
    }
    workload.stored(target).filter(|stored| !stored.is_suspended && stored.queue().is_some())
}

fn is_resized(pair: &PairedGroup) -> bool {
    pair.written.role == Role::Worker && pair.stored.is_some_and(|stored| count(stored) != count(pair.written))
}

fn scaling(&Queued { workload, .. }: &Queued, report: &mut Report) {
    if workload.ray_cluster.as_ref().is_some_and(is_elastic) {
        return;
    }
    let Some(stored) = stored_if_running(workload, report.target()) else { return };
    let pairs = workload.pair_groups(Some(&stored));
    let Some(worker) = pairs.iter().find(|pair| is_resized(pair)).and_then(|pair| pair.written.ray_worker()) else {
        return;
    };
    report.problem(
        worker.replicas(),
        "Kueue admitted another number of Pods, so it will delete all running Pods and queue the workload again",
        "undo the change, or create the workload with the annotation kueue.x-k8s.io/elastic-job: \"true\"",
    );
}

rule! {
    /// An update removes what Kueue wrote into the Pod templates, and KubeRay will replace every Pod for it.
    ///
    /// On admission Kueue adds labels, annotations and node selectors to each template. Applying the manifest again
    /// replaces the whole list of worker groups, and so removes them. KubeRay takes that for a change of the cluster
    /// in a RayService, and in a RayCluster with `upgradeStrategy.type: Recreate`.
    ///
    /// An update that changes the Pods in another way too is taken to mean it.
    Warn "kueue/apply-replaces-pods",
    checks: [Queued => applied_again],
    example: Example::at(example::WORKER)
        .given("{metadata: {labels: {kueue.x-k8s.io/queue-name: research}}, spec: {upgradeStrategy: {type: Recreate}}}")
        .old("template: {metadata: {labels: {kueue.x-k8s.io/podset: workers}}}")
        .bad("template: {metadata: null}")
        .good("maxReplicas: 8")
        .finds(".template"),
}

fn applied_again(&Queued { workload, .. }: &Queued, report: &mut Report) {
    let Some(cluster) = &workload.ray_cluster else { return };
    if !is_replaced_on_change(workload, cluster) {
        return;
    }
    let Some(stored) = stored_if_running(workload, report.target()) else { return };
    let Some(old_cluster) = &stored.ray_cluster else { return };
    let pairs = workload.pair_groups(Some(&stored));
    let loses_marks = |pair: &&PairedGroup| {
        pair.stored.is_some_and(PodGroup::has_admission_marks) && !pair.written.has_admission_marks()
    };
    let Some(pair) = pairs.iter().find(loses_marks) else { return };

    let is_incidental = |field: Node<'_>| SCALING_KEYS.contains(&field.key()) || ADMISSION_KEYS.contains(&field.key());
    if equality::differences(old_cluster.spec, cluster.spec, is_incidental).is_empty() {
        report.problem(
            pair.written.template,
            "the update removes the labels and selectors that Kueue added on admission, so KubeRay will replace every Pod",
            "change single fields with `kubectl edit` or `kubectl patch --type=json`, not by applying the manifest again",
        );
    }
}

/// Whether KubeRay replaces the Pods when their templates change.
fn is_replaced_on_change(workload: &Workload, cluster: &Cluster) -> bool {
    if workload.kind == Kind::RayService {
        return workload.spec::<RayServiceSpec>().upgrade_strategy().type_() != "None";
    }
    workload.kind == Kind::RayCluster && cluster.spec.upgrade_strategy().type_() == "Recreate"
}
