//! The few built-in defaults that are safe for Ray, in a RayCluster and in a cluster spec that another kind embeds.
//!
//! If a stored group lacks one of the defaulted fields, the field is not added on update, since any change makes a
//! RayService replace its cluster.

use serde_json::json;

use super::{Patch, RepairKind};
use crate::model::{Field, Kind, Opaque};
use crate::workload::{PairedGroup, Role, Workload};

const PARAMS: &str = "rayStartParams";

pub(super) fn defaults<'a>(workload: &Workload<'a>, pairs: &[PairedGroup<'_, 'a>], patch: &mut Patch<'a>) {
    let head_image = head_image(workload);
    let repair =
        if workload.kind == Kind::RayCluster { RepairKind::WorkerImage } else { RepairKind::EmbeddedWorkerImage };
    for pair in pairs {
        start_params(pair, patch);
        match (pair.written.role, head_image) {
            (Role::Worker, Some(image)) => worker_image(pair, image, repair, patch),
            (Role::Submitter, _) => restart_policy(pair, patch),
            _ => {}
        }
    }
}

pub(super) fn head_image<'a>(workload: &Workload<'a>) -> Option<&'a str> {
    let cluster = workload.ray_cluster.as_ref().filter(|cluster| cluster.is_created)?;
    cluster.head.ray?.image().non_empty()
}

/// Adds an empty `rayStartParams` to a group that has none. Autoscalers before Ray 2.45 crash without the field, and
/// Kueue's patch writes null there.
fn start_params<'a>(pair: &PairedGroup<'_, 'a>, patch: &mut Patch<'a>) {
    let had_none = pair.stored.is_some_and(|old| !Opaque::view(old.entry.node().child(PARAMS)).is_set());
    if pair.written.ray.is_some() && !had_none {
        patch.fill(pair.written.entry, &[PARAMS], json!({}));
    }
}

/// Gives `image` to a worker group that has no image. `image` is the head's image in this request, not the stored one,
/// so that the workers follow an upgrade of Ray.
fn worker_image<'a>(pair: &PairedGroup<'_, 'a>, image: &str, repair: RepairKind, patch: &mut Patch<'a>) {
    let had_none = pair.stored.and_then(|old| old.spec.containers().first()).is_some_and(|ray| ray.image().is_empty());
    if !had_none
        && let Some(ray) = pair.written.spec.containers().first()
        && patch.fill_empty(ray, &["image"], image)
    {
        patch.repaired(repair, ray.image().node(), image);
    }
}

fn restart_policy<'a>(pair: &PairedGroup<'_, 'a>, patch: &mut Patch<'a>) {
    let had_none = pair.stored.is_some_and(|old| old.spec.is_set() && old.spec.restart_policy().is_empty());
    let pod = pair.written.spec;
    if !had_none && patch.fill_empty(pod, &["restartPolicy"], "Never") {
        patch.repaired(RepairKind::SubmitterRestartPolicy, pod.restart_policy().node(), "Never");
    }
}
