//! The Pods that an operator makes from one template.

use super::size::{Phase, Size};
use crate::model::kinds::{Container, HeadGroupSpec, PodSpec, PodTemplateSpec, ReplicatedJob, WorkerGroupSpec};
use crate::model::{Field, Text};

pub struct PodGroup<'a> {
    /// What the user calls these Pods: `head`, `submitter`, or the name of a worker group or a replicated job.
    pub name: &'a str,
    pub role: Role<'a>,
    pub count: PodCount,
    pub waits_for: Vec<Dependency<'a>>,
    /// `None` unless each Pod has a name in DNS that is known ahead.
    pub hostnames: Option<Hostnames<'a>>,
    /// Not set for KubeRay's built-in submitter.
    pub template: PodTemplateSpec<'a>,
    pub spec: PodSpec<'a>,
    /// In the order in which they start.
    pub containers: Vec<PodContainer<'a>>,
    /// Volumes that the operator adds unless the template has them, so that mounts may name them.
    pub added_volumes: Vec<&'a str>,
    /// Label keys whose value in the template the operator overwrites, so that it cannot be wrong.
    pub overwritten_labels: Vec<&'a str>,
    /// The operator sets `restartPolicy`, whatever the template says.
    pub restart_policy_overwritten: bool,
    /// The first container's image is filled in if it is empty.
    pub image_defaulted: bool,
}

/// What a group is for, with the entry that the user wrote for it.
#[derive(Clone, Copy, Debug)]
pub enum Role<'a> {
    Head(HeadGroupSpec<'a>),
    Worker(WorkerGroupSpec<'a>),
    Submitter,
    Job(ReplicatedJob<'a>),
}

/// How many of a group's Pods exist at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PodCount {
    /// While the workload runs. It is 0 for a group that may stay empty.
    pub fewest: i64,
    /// When it starts.
    pub asked: i64,
    /// Once the group is resumed, and scaled up as far as the autoscaler may.
    pub most: i64,
}

/// A group that must be ready, or complete, before another starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency<'a> {
    pub group: &'a str,
    pub until_complete: bool,
}

/// The names in DNS of a replicated job's Pods: `<set>-<group>-<job index>-<Pod index>.<subdomain>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hostnames<'a> {
    pub group: &'a str,
    pub jobs: i64,
    /// Those of one Job that ever exist, which may be more than run at once.
    pub pods_per_job: i64,
    /// `None` for the JobSet's name.
    pub subdomain: Option<&'a str>,
}

impl Hostnames<'_> {
    pub fn address(&self, set: &str, job: i64, pod: i64) -> String {
        format!("{set}-{}-{job}-{pod}.{}", self.group, self.subdomain.unwrap_or(set))
    }
}

#[derive(Clone, Copy)]
pub struct PodContainer<'a> {
    pub name: &'a str,
    pub phase: Phase,
    /// The container or, for one that the operator adds, the user's options for it. Those, such as
    /// `autoscalerOptions`, share their keys with a container, and need no name or image.
    pub written: Option<Container<'a>>,
    pub is_added: bool,
    /// What the operator gives a container of its own when the user says nothing.
    default_size: Option<fn() -> Size<'static>>,
}

impl PodCount {
    pub const fn exactly(count: i64) -> Self {
        Self { fewest: count, asked: count, most: count }
    }
}

impl<'a> PodGroup<'a> {
    pub(super) fn new(
        name: &'a str,
        role: Role<'a>,
        count: PodCount,
        template: PodTemplateSpec<'a>,
        added: &[PodContainer<'a>],
    ) -> Self {
        let spec = template.spec();
        let added = |phase| added.iter().copied().filter(move |container| container.phase == phase);
        let init = spec.init_containers().iter().map(|init| PodContainer::written(init, Phase::of_init(init)));
        let main = spec.containers().iter().map(|container| PodContainer::written(container, Phase::Main));
        Self {
            name,
            role,
            count,
            waits_for: Vec::new(),
            hostnames: None,
            template,
            spec,
            containers: init.chain(added(Phase::Init)).chain(main).chain(added(Phase::Main)).collect(),
            added_volumes: Vec::new(),
            overwritten_labels: Vec::new(),
            restart_policy_overwritten: false,
            image_defaulted: false,
        }
    }

    /// Whether a Job makes the Pods, so that the API server checks the template before any Pod webhook could repair it.
    pub fn is_made_by_job(&self) -> bool {
        matches!(self.role, Role::Submitter | Role::Job(_))
    }

    /// False if the template lacks so much that the operator would not try it.
    pub fn has_template(&self) -> bool {
        match self.role {
            Role::Job(_) => self.template.is_set(),
            Role::Submitter if !self.template.is_set() => true,
            _ => !self.spec.containers().is_empty(),
        }
    }

    /// The user's init containers, then the regular ones.
    pub fn written_containers(&self) -> impl Iterator<Item = Container<'a>> + Clone + use<'a> {
        self.spec.init_containers().iter().chain(self.spec.containers())
    }

    pub fn added_containers(&self) -> impl Iterator<Item = &PodContainer<'a>> + Clone {
        self.containers.iter().filter(|container| container.is_added)
    }

    /// The template's volumes, then the operator's.
    pub fn volume_names(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.spec.volumes().iter().map(|volume| volume.name().as_str()).chain(self.added_volumes.iter().copied())
    }

    /// `serviceAccountName`, or else its deprecated alias.
    pub fn service_account(&self) -> Text<'a> {
        let name = self.spec.service_account_name();
        if name.is_empty() { self.spec.service_account() } else { name }
    }
}

impl<'a> PodContainer<'a> {
    fn written(container: Container<'a>, phase: Phase) -> Self {
        Self { name: container.name().as_str(), phase, written: Some(container), is_added: false, default_size: None }
    }

    pub(super) fn added(name: &'static str, phase: Phase, default_size: Option<fn() -> Size<'static>>) -> Self {
        Self { name, phase, written: None, is_added: true, default_size }
    }

    pub(super) fn with_options(self, options: impl Field<'a>) -> Self {
        Self { written: Container::view(options.node()).if_set(), ..self }
    }

    /// `None` if what the operator will give it is not known.
    pub fn size(&self) -> Option<Size<'a>> {
        match self.written.map(Container::resources).filter(|resources| resources.is_set() || !self.is_added) {
            Some(resources) => Some(Size::of(resources).requesting_its_limits()),
            None => self.default_size.map(|size| size()),
        }
    }
}
