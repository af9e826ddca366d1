//! What an object will run, worked out once and alike for every kind.
//!
//! A [`Workload`] has [`PodGroup`]s, and each group has [`PodContainer`]s. Rules and defaults read those types, and
//! never walk up from a template to find its group. This module reports no findings, and skips malformed values.

pub mod defaulted;
pub mod devices;
pub mod environment;
pub mod expansion;
pub mod footprint;
mod group;
pub mod jobset;
pub mod kueue;
mod lowering;
pub mod ray;
pub mod ray_release;
pub mod ray_resources;
pub mod ray_start;
pub mod size;
mod sized_pod;
mod stored;
#[cfg(test)]
mod tests;
pub mod torchrun;
pub mod trainer;

use std::borrow::Cow;
use std::time::Duration;

pub use group::{Dependency, Hostnames, Jobs, PodContainer, PodCount, PodGroup, Role, Unknown};
use json_patch::PatchOperation;
pub use sized_pod::{SizedContainer, SizedPod};
pub use stored::PairedGroup;

use self::lowering::Context;
use self::trainer::Training;
use crate::facts::{Facts, Target};
use crate::model::kinds::{AnyObject, JobSet, ObjectMeta};
use crate::model::{Field, Kind, Map, Node, Text};

/// The annotation in which `kubectl apply` repeats the manifest.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// The label that names a workload's Kueue LocalQueue.
pub const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";
/// The most bytes of a `generateName` that the API server keeps before it adds five random characters.
const MAX_NAME_PREFIX: usize = 58;
/// A workload's name is cut to this many bytes, because every Pod group repeats the name. The API server accepts no
/// name that is nearly this long.
const MAX_NAME: usize = 512;

/// The object that a workload is lowered from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub kind: Kind,
    /// The namespace to use if the object has no `metadata.namespace`.
    pub namespace: Option<&'a str>,
    pub object: Node<'a>,
    /// On UPDATE, the stored object.
    pub old: Option<Node<'a>>,
}

pub struct Workload<'a> {
    pub kind: Kind,
    pub metadata: ObjectMeta<'a>,
    /// The object's name. If it has only `generateName`, this is a placeholder as long as the name that it will get.
    pub name: Cow<'a, str>,
    /// The object's namespace, or `None` if the kind is cluster-scoped or the manifest leaves the namespace to kubectl.
    pub namespace: Option<&'a str>,
    pub is_suspended: bool,
    /// Whether the object only holds a template, as a RayCronJob or a training runtime does. Objects that are created
    /// from the template get none of this object's metadata.
    pub is_template: bool,
    /// Whether the Pods also depend on an object that is not available, such as a TrainJob's runtime. The groups then
    /// hold only what this object sets.
    pub is_partial: bool,
    /// The longest that it may run, retries included. `None` if there is no bound.
    pub deadline: Option<Duration>,
    /// The spec of a RayJob, or the template of a RayCronJob.
    pub ray_job: Option<ray::Job<'a>>,
    /// The Ray cluster that the spec describes or embeds.
    pub ray_cluster: Option<ray::Cluster<'a>>,
    /// The object itself if it is a JobSet, or the JobSet that Trainer builds from it.
    pub jobset: Option<JobSet<'a>>,
    /// Set for a TrainJob and for a runtime.
    pub training: Option<Training<'a>>,
    /// The Pod groups, in the order in which they are written. For Ray that is the head, the workers, then the
    /// submitter.
    pub groups: Vec<PodGroup<'a>>,
    /// The metadata of the AppWrapper that Kueue queues in this workload's place.
    queued_wrapper: Option<ObjectMeta<'a>>,
    is_managed_elsewhere: bool,
    origin: Origin<'a>,
    facts: Option<&'a Facts>,
}

/// The object that created a workload and controls it, according to the workload's owner references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Controller<'a> {
    pub api_group: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
}

impl<'a> Workload<'a> {
    /// Builds the workload from the object alone. A TrainJob's workload is then [partial](Self::is_partial).
    pub fn of(origin: Origin<'a>, target: &Target) -> Self {
        Self::lower(origin, target, None, &[])
    }

    /// The workload together with what it refers to in the cluster, such as a TrainJob's runtime.
    pub fn in_cluster(origin: Origin<'a>, target: &Target, facts: &'a Facts) -> Self {
        Self::lower(origin, target, Some(facts), &[])
    }

    /// This TrainJob, once the mutating webhook has applied `patch` to the JobSet that Trainer builds from it.
    pub fn with_jobset_patch(&self, patch: &[PatchOperation], target: &Target) -> Self {
        Self::lower(self.origin, target, self.facts, patch)
    }

    fn lower(origin: Origin<'a>, target: &Target, facts: Option<&'a Facts>, jobset_patch: &[PatchOperation]) -> Self {
        let kind = origin.kind;
        let metadata = AnyObject::view(origin.object).metadata();
        let name = name_of(metadata);
        let namespace = metadata.namespace().non_empty().or(origin.namespace).map(clipped);
        let namespace = if kind.is_namespaced() { namespace } else { None };
        let lowered = lowering::lower(
            origin.object,
            Context { kind, metadata, name: &name, namespace, target, facts, jobset_patch },
        );
        Self {
            kind,
            metadata,
            name,
            namespace,
            is_suspended: lowered.is_suspended,
            is_template: lowered.is_template,
            is_partial: lowered.is_partial,
            deadline: lowered.deadline,
            ray_job: lowered.ray_job,
            ray_cluster: lowered.ray_cluster,
            jobset: lowered.jobset,
            training: lowered.training,
            groups: lowered.groups,
            queued_wrapper: None,
            is_managed_elsewhere: lowered.is_managed_elsewhere,
            origin,
            facts,
        }
    }

    /// The spec, as the type of its kind.
    pub fn spec<T: Field<'a>>(&self) -> T {
        T::view(self.origin.object.child("spec"))
    }

    /// The whole object, as the type of its kind.
    pub fn object<T: Field<'a>>(&self) -> T {
        T::view(self.origin.object)
    }

    /// On UPDATE, the stored object.
    pub fn old<T: Field<'a>>(&self) -> Option<T> {
        self.origin.old.map(T::view)
    }

    /// `metadata.name`, or `None` if the API server has yet to generate it.
    pub fn given_name(&self) -> Option<&'a str> {
        self.metadata.name().non_empty()
    }

    /// The owner that the owner references mark as the controller. Any user can write an owner reference, so the result
    /// must never exempt anything from a site policy.
    pub fn controller(&self) -> Option<Controller<'a>> {
        let owner = self.metadata.owner_references().iter().find(|owner| owner.controller().is_true())?;
        let api_group = owner.api_version().as_str().split_once('/').map_or("", |(group, _)| group);
        Some(Controller { api_group, kind: owner.kind().as_str(), name: owner.name().as_str() })
    }

    /// The kind of the [`controller`](Self::controller), if that is a workload whose operator makes other workloads.
    pub fn parent(&self) -> Option<Kind> {
        let controller = self.controller()?;
        Kind::find(controller.api_group, controller.kind).filter(|kind| *kind != Kind::JobSet)
    }

    /// The annotations that the Pods' operator reads. For a TrainJob they are those of its JobSet, since Trainer does
    /// not copy the TrainJob's own.
    pub fn operator_annotations(&self) -> Map<'a, Text<'a>> {
        self.jobset.map_or(self.metadata, JobSet::metadata).annotations()
    }

    /// Whether Kueue queues the AppWrapper around this workload, and so sees only the workload's Pod templates.
    pub fn is_queued_through_wrapper(&self) -> bool {
        self.queued_wrapper.is_some()
    }

    /// The label `key` of the object that Kueue queues, which is either this workload or its AppWrapper.
    pub fn kueue_label(&self, key: &str) -> Option<Text<'a>> {
        if self.is_template && !self.is_queued_through_wrapper() {
            return None;
        }
        self.queued_wrapper.unwrap_or(self.metadata).labels().get(key)
    }

    /// The Kueue LocalQueue that its label names.
    pub fn queue(&self) -> Option<&'a str> {
        self.kueue_label(QUEUE_LABEL)?.non_empty()
    }

    /// Whether `managedBy` hands the workload to another controller, such as MultiKueue, which runs it in another
    /// cluster.
    pub fn is_managed_elsewhere(&self) -> bool {
        self.is_managed_elsewhere
    }
}

fn name_of(metadata: ObjectMeta<'_>) -> Cow<'_, str> {
    match (metadata.name().non_empty(), metadata.generate_name().non_empty()) {
        (None, Some(prefix)) => format!("{}xxxxx", &prefix[..prefix.floor_char_boundary(MAX_NAME_PREFIX)]).into(),
        (name, _) => clipped(name.unwrap_or_default()).into(),
    }
}

fn clipped(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME)]
}
