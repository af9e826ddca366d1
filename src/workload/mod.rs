//! What an object will run, worked out once and alike for every kind.
//!
//! A [`Workload`] has [`PodGroup`]s, and each of those has [`PodContainer`]s. Rules and defaults read these, and never
//! climb from a template to find its group. Nothing here judges: what is malformed is passed over.

pub mod environment;
pub mod expansion;
pub mod footprint;
mod group;
pub mod jobset;
pub mod ray;
mod ray_groups;
pub mod ray_release;
pub mod ray_resources;
pub mod ray_start;
pub mod size;
mod sized_pod;
#[cfg(test)]
mod tests;
pub mod torchrun;

use std::borrow::Cow;

pub use group::{Dependency, Hostnames, PodContainer, PodCount, PodGroup, Role};
pub use sized_pod::{SizedContainer, SizedPod};

use crate::facts::Target;
use crate::model::kinds::{AnyObject, JobSetSpec, ObjectMeta, RayCronJobSpec, RayJobSpec, RayServiceSpec};
use crate::model::{Field, Kind, Node, Opaque, Text};
use crate::shell::Shell;

/// The annotation in which `kubectl apply` repeats the manifest.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// The API server keeps this much of a `generateName`, and adds five characters.
const MAX_NAME_PREFIX: usize = 58;
/// Far past any name that the API server accepts. Every group repeats the name, so its length must be bounded.
const MAX_NAME: usize = 512;

/// The object that a spec belongs to.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub kind: Kind,
    /// Where the object goes if it names no namespace itself.
    pub namespace: Option<&'a str>,
    pub object: Node<'a>,
    /// On UPDATE, the stored object.
    pub old: Option<Node<'a>>,
}

pub struct Workload<'a> {
    pub kind: Kind,
    pub metadata: ObjectMeta<'a>,
    /// The name; for an object that is yet to get one from `generateName`, one of the same length.
    pub name: Cow<'a, str>,
    /// Unknown for a manifest that leaves it to kubectl.
    pub namespace: Option<&'a str>,
    /// The spec of a RayJob, or the template of a RayCronJob.
    pub ray_job: Option<ray::Job<'a>>,
    /// The Ray cluster that the spec describes or embeds.
    pub ray_cluster: Option<ray::Cluster<'a>>,
    /// In the order in which they are written: for Ray the head, the workers, then the submitter.
    pub groups: Vec<PodGroup<'a>>,
    /// Reads its scripts, within one budget for all of them.
    pub shell: Shell,
    spec: Node<'a>,
    origin: Origin<'a>,
}

impl<'a> Workload<'a> {
    /// The workload of an object's own `spec`.
    pub fn of(origin: Origin<'a>, target: &Target) -> Self {
        Self::lower(origin.object.child("spec"), origin, target)
    }

    /// The workload of `spec`, which is of the origin's kind and may lie anywhere in its object.
    pub fn lower(spec: Node<'a>, origin: Origin<'a>, target: &Target) -> Self {
        let (kind, metadata) = (origin.kind, AnyObject::view(origin.object).metadata());
        let name: Cow<'_, str> = match (metadata.name().non_empty(), metadata.generate_name().non_empty()) {
            (None, Some(prefix)) => format!("{}xxxxx", &prefix[..prefix.floor_char_boundary(MAX_NAME_PREFIX)]).into(),
            (name, _) => clipped(name.unwrap_or_default()).into(),
        };
        let ray_job = match kind {
            Kind::RayJob => Some(RayJobSpec::view(spec)),
            Kind::RayCronJob => Some(RayCronJobSpec::view(spec).job_template()),
            _ => None,
        };
        let ray_job = ray_job.map(|spec| ray::Job::new(spec, target));
        let cluster_spec = match kind {
            Kind::RayCluster => Some(Field::view(spec)),
            Kind::RayService => Some(RayServiceSpec::view(spec).ray_cluster_config()),
            _ => ray_job.and_then(|job| job.spec.ray_cluster_spec().if_set()),
        };
        let ray_cluster = cluster_spec.map(|spec| ray::Cluster::new(spec, kind, metadata, &name, ray_job, target));
        let groups = match kind {
            Kind::JobSet => jobset::groups(JobSetSpec::view(spec)),
            _ => ray_groups::groups(ray_cluster.as_ref(), ray_job, target),
        };
        let namespace = metadata.namespace().non_empty().or(origin.namespace).map(clipped);
        Self { kind, metadata, name, namespace, ray_job, ray_cluster, groups, shell: Shell::default(), spec, origin }
    }

    /// The spec, as the type of its kind.
    pub fn spec<T: Field<'a>>(&self) -> T {
        T::view(self.spec)
    }

    /// The whole object, as the type of its kind.
    pub fn object<T: Field<'a>>(&self) -> T {
        T::view(self.origin.object)
    }

    /// On UPDATE, the stored object.
    pub fn old<T: Field<'a>>(&self) -> Option<T> {
        self.origin.old.map(T::view)
    }

    /// The name, unless the API server is yet to make it up.
    pub fn given_name(&self) -> Option<&'a str> {
        self.metadata.name().non_empty()
    }

    /// The workload from which KubeRay made this one, going by what the object says of itself.
    pub fn parent(&self) -> Option<Kind> {
        let owners = self.metadata.owner_references().iter().filter(|owner| owner.controller().is_true());
        let mut kinds = owners.filter_map(|owner| {
            let (group, _) = owner.api_version().as_str().split_once('/')?;
            Kind::find(group, owner.kind().as_str())
        });
        kinds.find(|kind| *kind != Kind::JobSet)
    }

    /// Whether `managedBy` gives it to another controller, such as MultiKueue, which runs it in another cluster.
    pub fn is_managed_elsewhere(&self) -> bool {
        let spec = self.ray_job.map_or(self.spec::<Opaque<'_>>().node(), |job| job.spec.node());
        let manager = Text::view(spec.child("managedBy"));
        !matches!(manager.as_str(), "" | "ray.io/kuberay-operator" | "jobset.sigs.k8s.io/jobset-controller")
    }
}

fn clipped(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME)]
}
