//! A group's Pod as the API server will size it: with the operator's containers, and with the namespace's defaults.

use std::fmt::{self, Display};

use super::size::{POD_LEVEL, Size, fill, peak};
use super::{PodContainer, PodGroup, Workload};
use crate::facts::{Bounded, CLUSTER_WIDE, Facts, RuntimeClass, Target};
use crate::model::kinds::{Container, PodSpec};
use crate::model::wording::quoted;
use crate::model::{Field, Opaque, Quantity};

pub struct SizedPod<'a> {
    pub workload: &'a Workload<'a>,
    pub group: &'a PodGroup<'a>,
    pub spec: PodSpec<'a>,
    /// The containers whose size is known, in the order in which they start.
    pub containers: Vec<SizedContainer<'a>>,
    /// Whether the Pod has Pod-level `resources`, on a Kubernetes release that supports them.
    pub is_sized_whole: bool,
    /// The requests and limits of the whole Pod, without the RuntimeClass's overhead.
    pub size: Size<'a>,
    pub runtime_class: Option<&'a RuntimeClass>,
}

pub struct SizedContainer<'a> {
    pub container: PodContainer<'a>,
    pub size: Size<'a>,
}

impl<'a> SizedPod<'a> {
    /// Sizes the Pod of each group that has a template. LimitRanges and RuntimeClasses count only if `facts` has them.
    pub fn all(workload: &'a Workload<'a>, facts: &'a Facts, target: &Target) -> Vec<Self> {
        let groups = workload.groups.iter().filter(|group| group.has_template());
        groups.map(|group| Self::new(workload, group, facts, target)).collect()
    }

    pub fn new(workload: &'a Workload<'a>, group: &'a PodGroup<'a>, facts: &'a Facts, target: &Target) -> Self {
        let spec = group.spec;
        let sized = |&container: &PodContainer<'a>| Some(SizedContainer { container, size: container.size()? });
        let mut containers: Vec<_> = group.containers.iter().filter_map(sized).collect();
        let ranges = workload.namespace.into_iter().flat_map(|namespace| facts.limit_ranges.each(namespace));
        for bounds in ranges.flat_map(|(_, range)| range.on(Bounded::Container)) {
            for container in &mut containers {
                container.size.take_defaults(bounds);
            }
        }

        let mut size = Size {
            requests: peak(containers.iter().map(|sized| (sized.container.phase, &sized.size.requests))),
            limits: peak(containers.iter().map(|sized| (sized.container.phase, &sized.size.limits))),
        };
        let has_pod_level_resources = target.kubernetes().is_none_or(|version| version.minor >= POD_LEVEL);
        let whole = if has_pod_level_resources { Size::of(spec.resources()) } else { Size::default() };
        let is_sized_whole = !(whole.requests.is_empty() && whole.limits.is_empty());
        size.requests.extend(whole.requests);
        size.limits.extend(&whole.limits);
        fill(&mut size.requests, whole.limits);

        let runtime_class = facts.runtime_classes.get(CLUSTER_WIDE, spec.runtime_class_name().as_str());
        Self { workload, group, spec, containers, is_sized_whole, size, runtime_class }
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

    /// Where a finding about the resources of a container belongs.
    pub fn resources_of(&self, sized: &SizedContainer<'a>) -> Opaque<'a> {
        let own = sized.container.written.map(Container::resources);
        Opaque::view(own.map_or(self.group.template.node(), Field::node))
    }

    /// Where a finding about the Pod's amount of `resource` belongs: the container that requests the most of it.
    pub fn main_user_of(&self, resource: &str) -> Opaque<'a> {
        if self.is_sized_whole {
            return Opaque::view(self.spec.resources().node());
        }
        // Reversed, so that the first container wins a tie.
        let own = self.containers.iter().rev().filter(|sized| !sized.container.is_added);
        match own.max_by_key(|sized| sized.size.requests.get(resource)) {
            Some(sized) => self.resources_of(sized),
            None => Opaque::view(self.group.template.node()),
        }
    }
}

impl Display for SizedContainer<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner = if self.container.is_added { "KubeRay's " } else { "" };
        write!(formatter, "{owner}container {}", quoted(self.container.name))
    }
}
