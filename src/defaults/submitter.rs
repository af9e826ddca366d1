//! KubeRay's built-in submitter, spelt out so that it can take configured defaults.
//!
//! KubeRay uses `submitterPodTemplate` in place of its own template, never merged with it, and adds only the command
//! and the environment. A RayCronJob is left without one: each of its RayJobs gets its own.

use serde_json::{Value, json};

use super::Patch;
use super::ray::head_image;
use super::record::Record;
use crate::model::kinds::{Container, RayJobSpec};
use crate::model::{Document, Field, Kind, equality};
use crate::workload::ray::SUBMITTER;
use crate::workload::{PodGroup, Role, Workload};

pub(super) fn is_built_in(group: &PodGroup<'_>) -> bool {
    group.role == Role::Submitter && !group.template.is_set()
}

/// Whether the built-in submitter asks for some of `resource`.
pub(super) fn requests(resource: &str) -> bool {
    container("")["resources"]["requests"].get(resource).is_some()
}

/// Returns whether it did. It cannot for a job that selects a cluster, whose image is unknown.
pub(super) fn spell_out<'a>(workload: &Workload<'a>, patch: &mut Patch<'a>) -> bool {
    let Some(image) = head_image(workload).filter(|_| workload.kind == Kind::RayJob) else { return false };
    let pod = json!({"containers": [container(image)], "restartPolicy": "Never"});
    patch.fill(workload.spec::<RayJobSpec>(), &["submitterPodTemplate", "spec"], pod)
}

/// Keeps a submitter that was spelt out on the head's image, as the built-in one would be.
pub(super) fn follow_head<'a>(
    workload: &Workload<'a>,
    stored: &Workload<'a>,
    group: &PodGroup<'a>,
    patch: &mut Patch<'a>,
) {
    if let (Kind::RayJob, Some(written)) = (workload.kind, group.spec.containers().first())
        && let Some((before, after)) = head_image(stored).zip(head_image(workload))
        && before != after
        && is_unedited(written, before)
    {
        patch.replace(written.image().node(), after.into());
    }
}

/// Removes a submitter that was spelt out once the job has no use for one. kubectl keeps it, since it was never in the
/// manifest, and KubeRay refuses it in `SidecarMode`.
pub(super) fn withdraw<'a>(workload: &Workload<'a>, stored: &Workload<'a>, record: &Record, patch: &mut Patch<'a>) {
    let is_submitter = |group: &&PodGroup<'a>| group.role == Role::Submitter;
    if workload.kind != Kind::RayJob || workload.groups.iter().any(|group| is_submitter(&group)) {
        return;
    }
    let template = workload.spec::<RayJobSpec>().submitter_pod_template();
    if let Some(old) = stored.groups.iter().find(is_submitter).filter(|old| record.of(old).is_some())
        && let Some((image, written)) = head_image(stored).zip(old.spec.containers().first())
        && is_unedited(written, image)
        && equality::same(old.template, template)
    {
        patch.remove(template.node());
    }
}

fn is_unedited(written: Container<'_>, image: &str) -> bool {
    equality::same(Container::view(Document::from_value(&container(image)).root()), written)
}

/// The same in KubeRay 1.2 to 1.7, and in Kueue's copy.
fn container(image: &str) -> Value {
    let resources = json!({"requests": {"cpu": "500m", "memory": "200Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}});
    json!({"name": SUBMITTER, "image": image, "resources": resources})
}
