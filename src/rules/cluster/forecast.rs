//! A Pod as the API server will see it: with the operator's containers, and with the namespace's defaults.

use std::fmt::{self, Display};

use crate::model::facts::{Bounded, Bounds, CLUSTER_WIDE, Resources, RuntimeClass};
use crate::model::kinds::{Container, PodSpec, PodTemplateSpec, RayJobSpec, ReplicatedJob, ResourceRequirements};
use crate::model::values::quantity::MEBIBYTE;
use crate::rules::pod::footprint::{self, Amounts, Phase};
use crate::rules::pod::{AddedContainer, Creator, Pod};
use crate::rules::prelude::*;
use crate::rules::ray::pods::{AUTOSCALER, SUBMITTER, WAIT_FOR_GCS};

#[derive(Clone, Default)]
pub struct Size<'a> {
    pub requests: Amounts<'a>,
    pub limits: Amounts<'a>,
}

pub struct Forecast<'a> {
    pub workload: &'a Workload<'a>,
    pub template: PodTemplateSpec<'a>,
    pub spec: PodSpec<'a>,
    /// The fewest that exist at once.
    pub count: i64,
    /// Init containers first, in the order in which they start.
    pub members: Vec<Member<'a>>,
    /// Whether resources are set for the Pod as a whole, on a Kubernetes that heeds them.
    pub is_sized_whole: bool,
    /// Without the runtime's overhead.
    pub size: Size<'a>,
    pub runtime_class: Option<&'a RuntimeClass>,
}

/// A container of a [`Forecast`].
pub struct Member<'a> {
    pub name: &'a str,
    /// The container, or the user's options for one that the operator adds.
    pub written: Option<Container<'a>>,
    pub is_added: bool,
    pub size: Size<'a>,
    phase: Phase,
}

subject!(Forecast);

impl<'a> Forecast<'a> {
    pub fn new(pod: &Pod<'a>, workload: &'a Workload<'a>, facts: &'a Facts, target: &Target) -> Self {
        let spec = pod.spec;
        let added = |is_init| pod.added_containers.iter().filter(move |added| added.is_init == is_init);
        let mut members: Vec<_> = (spec.init_containers().iter().map(|container| Member::written(container, true)))
            .chain(added(true).filter_map(Member::added))
            .chain(spec.containers().iter().map(|container| Member::written(container, false)))
            .chain(added(false).filter_map(Member::added))
            .collect();
        let ranges = workload.namespace.into_iter().flat_map(|namespace| facts.limit_ranges.each(namespace));
        for bounds in ranges.flat_map(|(_, range)| range.on(Bounded::Container)) {
            members.iter_mut().for_each(|member| member.size.take_defaults(bounds));
        }

        let mut size = Size {
            requests: footprint::peak(members.iter().map(|member| (member.phase, &member.size.requests))),
            limits: footprint::peak(members.iter().map(|member| (member.phase, &member.size.limits))),
        };
        let heeds_whole = target.kubernetes().is_none_or(|version| version >= Version::new(1, 34));
        let whole = if heeds_whole { Size::of(spec.resources()) } else { Size::default() };
        let is_sized_whole = !(whole.requests.is_empty() && whole.limits.is_empty());
        size.requests.extend(whole.requests);
        size.limits.extend(&whole.limits);
        fill(&mut size.requests, whole.limits);

        let runtime_class = facts.runtime_classes.get(CLUSTER_WIDE, spec.runtime_class_name().as_str());
        Self { workload, template: pod.template, spec, count: pod.count, members, is_sized_whole, size, runtime_class }
    }

    /// What the scheduler and quotas charge for one Pod.
    pub fn request(&self, resource: &str) -> Quantity {
        self.size.requests.get(resource).copied().unwrap_or_default() + self.overhead(resource)
    }

    pub fn limit(&self, resource: &str) -> Quantity {
        self.size.limits.get(resource).map_or(Quantity::ZERO, |limit| *limit + self.overhead(resource))
    }

    fn overhead(&self, resource: &str) -> Quantity {
        self.runtime_class.and_then(|class| class.overhead.pod_fixed.get(resource)).unwrap_or_default()
    }

    /// The entry of a JobSet that makes these Pods.
    pub fn replicated_job(&self) -> Option<ReplicatedJob<'a>> {
        let entry = self.template.node().parent()?.parent()?.parent()?;
        (self.workload.kind == Kind::JobSet).then(|| ReplicatedJob::view(entry))
    }

    /// What the user calls these Pods.
    pub fn role(&self) -> &'a str {
        let template = self.template.node();
        match (self.replicated_job(), template.parent()) {
            (Some(entry), _) => entry.name().as_str(),
            (None, Some(group)) if group.key() == "headGroupSpec" => "head",
            (None, Some(group)) if template.key() == "template" => Text::view(group.child("groupName")).as_str(),
            _ => "submitter",
        }
    }

    /// Where a finding about the resources of `member` belongs.
    pub fn resources_of(&self, member: &Member<'a>) -> Opaque<'a> {
        Opaque::view(member.written.map_or(self.template.node(), |container| container.resources().node()))
    }

    /// Where a finding about the Pod's amount of `resource` belongs: with whatever asks for most of it.
    pub fn main_user_of(&self, resource: &str) -> Opaque<'a> {
        let own = self.members.iter().rev().filter(|member| !member.is_added);
        match own.max_by_key(|member| member.size.requests.get(resource)) {
            _ if self.is_sized_whole => Opaque::view(self.spec.resources().node()),
            Some(member) => self.resources_of(member),
            None => Opaque::view(self.template.node()),
        }
    }
}

impl<'a> Member<'a> {
    fn written(container: Container<'a>, is_init: bool) -> Self {
        let phase = if is_init { Phase::of_init(container) } else { Phase::Main };
        let size = Size::of(container.resources()).requesting_its_limits();
        Self { name: container.name().as_str(), written: Some(container), is_added: false, size, phase }
    }

    /// `None` if what the operator will give it is not known.
    fn added(added: &AddedContainer<'a>) -> Option<Self> {
        let size = match (added.options.and_then(|options| options.resources().if_set()), added.name) {
            (Some(resources), _) => Size::of(resources).requesting_its_limits(),
            (None, AUTOSCALER) => Size { requests: amounts(500, 512), limits: amounts(500, 512) },
            (None, WAIT_FOR_GCS) => Size { requests: amounts(200, 256), limits: amounts(200, 256) },
            (None, SUBMITTER) => Size { requests: amounts(500, 200), limits: amounts(1000, 1024) },
            (None, _) => return None,
        };
        let phase = if added.is_init { Phase::Init } else { Phase::Main };
        Some(Self { name: added.name, written: added.options, is_added: true, size, phase })
    }
}

impl Display for Member<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}container {}", if self.is_added { "KubeRay's " } else { "" }, quoted(self.name))
    }
}

impl<'a> Size<'a> {
    fn of(resources: ResourceRequirements<'a>) -> Self {
        Self { requests: footprint::amounts(resources.requests()), limits: footprint::amounts(resources.limits()) }
    }

    fn requesting_its_limits(mut self) -> Self {
        fill(&mut self.requests, self.limits.iter().map(|(name, limit)| (*name, *limit)));
        self
    }

    fn take_defaults(&mut self, bounds: &'a Bounds) {
        fill(&mut self.limits, Resources::iter(&bounds.default));
        fill(&mut self.requests, Resources::iter(&bounds.default_request));
    }
}

fn amounts(millicpus: i64, mebibytes: i64) -> Amounts<'static> {
    Amounts::from([("cpu", Quantity::from_millis(millicpus)), ("memory", Quantity::from(mebibytes * MEBIBYTE))])
}

fn fill<'a>(amounts: &mut Amounts<'a>, defaults: impl IntoIterator<Item = (&'a str, Quantity)>) {
    for (name, amount) in defaults {
        amounts.entry(name).or_insert(amount);
    }
}

/// The Pod that KubeRay makes to submit a RayJob that has no template for one.
pub fn default_submitter(job: RayJobSpec<'_>) -> Option<Pod<'_>> {
    let template = job.submitter_pod_template();
    (matches!(job.submission_mode().as_str(), "" | "K8sJobMode") && !template.is_set()).then(|| {
        let mut pod = Pod::new(template, Creator::Job, 1);
        pod.added_containers.push(AddedContainer { name: SUBMITTER, is_init: false, options: None });
        pod
    })
}

/// An amount in the unit that suits its resource.
pub fn shown(resource: &str, amount: Quantity) -> impl Display + use<> {
    let is_bytes = ["memory", "storage", "hugepages-"].iter().any(|word| resource.contains(word));
    fmt::from_fn(move |formatter| if is_bytes { amount.in_bytes().fmt(formatter) } else { amount.fmt(formatter) })
}
