//! The few defaults that are safe for Ray.
//!
//! An embedded cluster spec is never touched. The RayCluster that is made from it gets the defaults instead.

use serde_json::json;

use super::{Patch, RepairKind, TemplateDefaults, templates};
use crate::model::kinds::{RayCluster, RayJobSpec};
use crate::model::{Field, Node};
use crate::workload::{Role, Workload};

pub(super) fn cluster<'a>(workload: &Workload<'a>, configured: &[&'a TemplateDefaults], patch: &mut Patch<'a>) {
    let head_image = workload.ray_cluster.as_ref().and_then(|cluster| cluster.head.ray?.image().non_empty());
    for group in &workload.groups {
        // Autoscalers before Ray 2.45 crash on a group without `rayStartParams`.
        match group.role {
            Role::Head(head) => patch.fill(head, &["rayStartParams"], json!({})),
            Role::Worker(worker) => patch.fill(worker, &["rayStartParams"], json!({})),
            Role::Submitter | Role::Job(_) => continue,
        };
        templates::apply(group.template, configured, patch);
        let (Role::Worker(worker), pod) = (group.role, group.spec) else { continue };
        if configured.iter().any(|defaults| defaults.replicas_from_minimum && defaults.applies_to(pod))
            && let (Some(0) | None, Some(minimum @ 1..)) = (worker.replicas().get(), worker.min_replicas().get())
        {
            patch.write(worker.node(), &["replicas"], minimum.into());
        }
        if let (Some(container), Some(image)) = (pod.containers().first(), head_image)
            && patch.fill_empty(container, &["image"], image)
        {
            patch.repaired(RepairKind::WorkerImage, container.image().node(), image);
        }
    }
}

/// Whether an update keeps every `rayStartParams`. To the operator `{}` equals absent; to the autoscaler it does not.
pub(super) fn keeps_params(old: Node<'_>, new: Node<'_>) -> bool {
    let count = |cluster| {
        let spec = RayCluster::view(cluster).spec();
        let workers = spec.worker_group_specs().iter().map(|worker| worker.ray_start_params());
        workers.chain([spec.head_group_spec().ray_start_params()]).filter(|params| params.is_set()).count()
    };
    count(new) >= count(old)
}

pub(super) fn job<'a>(spec: RayJobSpec<'a>, configured: &[&'a TemplateDefaults], patch: &mut Patch<'a>) {
    let submitter = spec.submitter_pod_template();
    templates::apply(submitter, configured, patch);
    if patch.fill_empty(submitter.spec(), &["restartPolicy"], "Never") {
        patch.repaired(RepairKind::SubmitterRestartPolicy, submitter.spec().restart_policy().node(), "Never");
    }
}
