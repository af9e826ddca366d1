//! KubeRay's built-in submitter, written out so that it can take configured defaults.
//!
//! KubeRay uses `submitterPodTemplate` in place of its own template, and never merges the two. A RayCronJob gets no
//! template, because each of its RayJobs gets its own.

use serde_json::{Value, json};

use super::Patch;
use super::ray::head_image;
use crate::model::kinds::{Container, RayJobSpec};
use crate::model::{Document, Field, Kind, equality};
use crate::workload::defaulted::Record;
use crate::workload::ray::SUBMITTER;
use crate::workload::{PodGroup, Role, Workload};

pub(super) fn is_built_in(group: &PodGroup<'_>) -> bool {
    group.role == Role::Submitter && !group.template.is_set()
}

/// Whether the built-in submitter requests `resource`.
pub(super) fn requests(resource: &str) -> bool {
    built_in_container("")["resources"]["requests"].get(resource).is_some()
}

/// Writes KubeRay's built-in submitter into `submitterPodTemplate`, and returns whether it did. A RayJob with
/// `clusterSelector` gets no template, since the head's image is unknown.
pub(super) fn write_out<'a>(workload: &Workload<'a>, patch: &mut Patch<'a>) -> bool {
    if workload.kind != Kind::RayJob {
        return false;
    }
    let Some(image) = head_image(workload) else { return false };
    let pod = json!({"containers": [built_in_container(image)], "restartPolicy": "Never"});
    patch.fill(workload.spec::<RayJobSpec>(), &["submitterPodTemplate", "spec"], pod)
}

/// Updates the image of the written-out submitter when the head's image changes, as KubeRay does for the built-in one.
pub(super) fn follow_head_image<'a>(
    workload: &Workload<'a>,
    stored: &Workload<'a>,
    submitter: &PodGroup<'a>,
    patch: &mut Patch<'a>,
) {
    if workload.kind == Kind::RayJob
        && let Some(container) = submitter.spec.containers().first()
        && let Some(old_image) = head_image(stored)
        && let Some(new_image) = head_image(workload)
        && old_image != new_image
        && is_unedited(container, old_image)
    {
        patch.replace(container.image().node(), new_image.into());
    }
}

/// Removes the written-out submitter when an update changes to a `submissionMode` that has no submitter Job.
///
/// kubectl keeps the template, since it was never in the manifest, and KubeRay rejects it in `SidecarMode`.
pub(super) fn remove_if_unused<'a>(
    workload: &Workload<'a>,
    stored: &Workload<'a>,
    record: &Record,
    patch: &mut Patch<'a>,
) {
    if workload.kind != Kind::RayJob || submitter_of(workload).is_some() {
        return;
    }
    let template = workload.spec::<RayJobSpec>().submitter_pod_template();
    if let Some(old) = submitter_of(stored)
        && record.ids_of(old).is_some()
        && let Some(image) = head_image(stored)
        && let Some(container) = old.spec.containers().first()
        && is_unedited(container, image)
        && equality::same(old.template, template)
    {
        patch.remove(template.node());
    }
}

fn submitter_of<'w, 'a>(workload: &'w Workload<'a>) -> Option<&'w PodGroup<'a>> {
    workload.groups.iter().find(|group| group.role == Role::Submitter)
}

fn is_unedited(container: Container<'_>, image: &str) -> bool {
    equality::same(Container::view(Document::from_value(&built_in_container(image)).root()), container)
}

/// The container of KubeRay's built-in submitter, which is the same in KubeRay 1.2 to 1.7 and in Kueue's copy.
fn built_in_container(image: &str) -> Value {
    let resources = json!({"requests": {"cpu": "500m", "memory": "200Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}});
    json!({"name": SUBMITTER, "image": image, "resources": resources})
}
