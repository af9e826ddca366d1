//! The queues of the batch schedulers that KubeRay works with: KAI, Volcano and YuniKorn.

use super::subjects::RayNode;
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;

const KAI_QUEUE: &str = "kai.scheduler/queue";
/// The labels that name a scheduler's queue. KubeRay reads them from the workload's own labels.
const QUEUE_LABELS: [&str; 3] = [KAI_QUEUE, "volcano.sh/queue-name", "yunikorn.apache.org/queue"];

rule! {
    /// A batch scheduler's queue is written as an annotation, and is read only from a label.
    ///
    /// That goes for `kai.scheduler/queue`, `volcano.sh/queue-name` and `yunikorn.apache.org/queue` on the workload,
    /// and for `kai.scheduler/queue` on a Pod template.
    Warn "ray/queue-annotation",
    checks: [Cluster => on_workload, RayNode => on_template],
    example: Example::at(example::RAY_CLUSTER)
        .bad("metadata: {annotations: {kai.scheduler/queue: research}}")
        .good("metadata: {labels: {kai.scheduler/queue: research}}")
        .finds("metadata.annotations[kai.scheduler/queue]"),
}

fn on_workload(cluster: &Cluster, report: &mut Report) {
    for key in QUEUE_LABELS {
        if let Some(annotation) = cluster.annotation(key)
            && cluster.metadata.labels().get(key).is_none()
            && cluster.head.template.metadata().labels().get(key).is_none()
        {
            report_annotation(annotation, report);
        }
    }
}

fn on_template(node: &RayNode, report: &mut Report) {
    let template = node.group.template.metadata();
    if let Some(annotation) = template.annotations().get(KAI_QUEUE)
        && template.labels().get(KAI_QUEUE).is_none()
        && node.cluster.metadata.labels().get(KAI_QUEUE).is_none()
    {
        report_annotation(annotation, report);
    }
}

fn report_annotation(annotation: Text, report: &mut Report) {
    let message = "the queue is read from a label and not from an annotation, so the Pods do not enter this queue";
    report.problem(annotation, message, "move it from annotations to labels");
}
