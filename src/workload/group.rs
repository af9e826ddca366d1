//! The Pods that an operator makes from one template.

use super::ray;
use super::size::{Phase, Size};
use crate::model::kinds::{Container, JobSpec, PodSpec, PodTemplateSpec, ReplicatedJob, TemplateMeta, WorkerGroupSpec};
use crate::model::{Field, Int, Opaque, Text};

pub struct PodGroup<'a> {
    /// What the user calls these Pods: `head`, `submitter`, or the name of a worker group or a replicated job.
    pub name: &'a str,
    pub role: Role,
    /// The group's block in the manifest, such as an entry of `workerGroupSpecs` or `replicatedJobs`.
    pub entry: Opaque<'a>,
    pub count: PodCount,
    /// The field to lower for fewer Pods. `None` if their number is fixed.
    pub count_field: Option<Int<'a>>,
    /// Whether the autoscaler has no maximum. If so, `count.most` only reflects the largest value of `maxReplicas`.
    pub is_unbounded: bool,
    /// Set if the Pods are Ray nodes.
    pub ray: Option<ray::Group<'a>>,
    /// Set if a JobSet's Jobs make the Pods.
    pub jobs: Option<Jobs<'a>>,
    pub waits_for: Vec<Dependency<'a>>,
    /// The DNS names of the Pods, or `None` if they have no names that are known in advance.
    pub hostnames: Option<Hostnames<'a>>,
    /// The Pod template. It is not set for KubeRay's built-in submitter.
    pub template: PodTemplateSpec<'a>,
    pub spec: PodSpec<'a>,
    /// The user's and the operator's containers, in the order in which they start.
    pub containers: Vec<PodContainer<'a>>,
    /// Volumes that the operator adds unless the template has them, so that mounts may name them.
    pub added_volumes: Vec<&'a str>,
    /// The template's labels that the operator overwrites, so that their values do not matter.
    pub overwritten_labels: Vec<&'a str>,
    /// Whether the operator sets `restartPolicy`, whatever the template says.
    pub restart_policy_overwritten: bool,
    /// Whether the mutating webhook fills in the first container's image if it is empty.
    pub image_defaulted: bool,
    pub unknown: Unknown,
}

/// Which properties of a group depend on another object that is not available, such as a TrainJob's runtime. The group
/// has only placeholders for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unknown {
    /// The number of Pods and their resources are unknown.
    pub count: bool,
    /// The containers may get more environment variables.
    pub variables: bool,
    /// The Pods may get more volumes and volume mounts.
    pub volumes: bool,
}

/// What a group is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Head,
    Worker,
    Submitter,
    Job,
}

impl Role {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Head => "head",
            Self::Worker => "worker",
            Self::Submitter => "submitter",
            Self::Job => "job",
        }
    }
}

/// The identical Jobs of one replicated job.
#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub entry: ReplicatedJob<'a>,
    pub count: i64,
}

impl<'a> Jobs<'a> {
    pub fn metadata(self) -> TemplateMeta<'a> {
        self.entry.template().metadata()
    }

    pub fn spec(self) -> JobSpec<'a> {
        self.entry.template().spec()
    }
}

/// How many of a group's Pods exist at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PodCount {
    /// The fewest while the workload runs, which is 0 for a group that may stay empty.
    pub fewest: i64,
    /// The number when the workload starts.
    pub asked: i64,
    /// The number once the group is resumed and scaled up as far as the autoscaler may.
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
    /// The number of Pod indices in each Job. This is the Job's `completions`, which may exceed its `parallelism`.
    pub pods_per_job: i64,
    /// The Pods' subdomain, or `None` if it defaults to the JobSet's name.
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
    /// The container as the user wrote it. For a container that the operator adds, this is a view of the user's options
    /// for it, such as `autoscalerOptions`. Those options have the same keys as a container, but need no name or image.
    pub written: Option<Container<'a>>,
    /// The operator adds this container to the template.
    pub is_added: bool,
    /// The requests and limits that the operator gives an added container when the user sets none.
    default_size: Option<fn() -> Size<'static>>,
}

impl PodCount {
    pub const fn exactly(count: i64) -> Self {
        Self { fewest: count, asked: count, most: count }
    }
}

impl<'a> PodGroup<'a> {
    /// Creates a group of one Pod. The `added` containers come after the template's own.
    pub(super) fn new(
        name: &'a str,
        role: Role,
        entry: impl Field<'a>,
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
            entry: Opaque::view(entry.node()),
            count: PodCount::exactly(1),
            count_field: None,
            is_unbounded: false,
            ray: None,
            jobs: None,
            waits_for: Vec::new(),
            hostnames: None,
            template,
            spec,
            containers: init.chain(added(Phase::Init)).chain(main).chain(added(Phase::Main)).collect(),
            added_volumes: Vec::new(),
            overwritten_labels: Vec::new(),
            restart_policy_overwritten: false,
            image_defaulted: false,
            unknown: Unknown::default(),
        }
    }

    /// An id that is unique within the workload, even if a worker group is named `head`. Ids are stored in annotations.
    pub fn id(&self) -> String {
        match self.role {
            Role::Head | Role::Submitter => self.name.to_owned(),
            Role::Worker | Role::Job => format!("{}/{}", self.role.name(), self.name),
        }
    }

    /// The entry of `workerGroupSpecs`, if this is a Ray worker group.
    pub fn ray_worker(&self) -> Option<WorkerGroupSpec<'a>> {
        (self.role == Role::Worker).then(|| WorkerGroupSpec::view(self.entry.node()))
    }

    /// Every field that bears on the number of Pods, set or not.
    pub fn size_fields(&self) -> Vec<Int<'a>> {
        if let Some(worker) = self.ray_worker() {
            vec![worker.replicas(), worker.min_replicas(), worker.max_replicas(), worker.num_of_hosts()]
        } else if let Some(jobs) = self.jobs {
            vec![jobs.entry.replicas(), jobs.spec().parallelism(), jobs.spec().completions()]
        } else {
            Vec::new()
        }
    }

    /// Whether a Job creates the Pods. If so, the API server validates the template before any Pod webhook can repair
    /// it.
    pub fn is_made_by_job(&self) -> bool {
        matches!(self.role, Role::Submitter | Role::Job)
    }

    /// Whether the operator can make a Pod from the group's template. It cannot if the template is missing, or if a Ray
    /// template has no containers. KubeRay's built-in submitter needs no template.
    pub fn has_template(&self) -> bool {
        match self.role {
            Role::Job => self.template.is_set(),
            Role::Submitter if !self.template.is_set() => true,
            Role::Head | Role::Worker | Role::Submitter => !self.spec.containers().is_empty(),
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

    /// The container's requests and limits, or `None` for an added container whose defaults are not known.
    pub fn size(&self) -> Option<Size<'a>> {
        match self.written.map(Container::resources).filter(|resources| resources.is_set() || !self.is_added) {
            Some(resources) => Some(Size::of(resources).requesting_its_limits()),
            None => self.default_size.map(|size| size()),
        }
    }
}
