//! A group of Pods as Kueue counts it, which is not quite as it will run.

use std::fmt::{self, Display};

use crate::facts::{Bounded, CLUSTER_WIDE, ResourceAccounting};
use crate::rules::prelude::*;
use crate::rules::ray::fault_tolerance::ENABLED_ANNOTATION;
use crate::workload::ray::{AUTOSCALER, SUBMITTER, says_true};
use crate::workload::size::{Amounts, Phase, Size, amounts, cpu_and_memory, peak, shown};
use crate::workload::{PodContainer, Role};

/// Kueue counts this resource itself, where a queue covers it.
pub const PODS: &str = "pods";

pub struct PodSet<'a> {
    pub group: &'a PodGroup<'a>,
    pub count: i64,
    pub containers: Vec<CountedContainer<'a>>,
    /// The requests of one Pod.
    pub requests: Amounts<'a>,
}

pub struct CountedContainer<'a> {
    pub container: PodContainer<'a>,
    pub size: Size<'a>,
    /// The requests that Kueue raised to those of the Job that cleans up Redis.
    pub raised: Vec<&'a str>,
}

subject!(PodSet);

impl<'a> PodSet<'a> {
    pub fn all(workload: &'a Workload<'a>, facts: &'a Facts, target: &Target) -> Vec<Self> {
        let groups = workload.groups.iter().filter(|group| group.has_template());
        groups.map(|group| Self::new(workload, group, facts, target)).collect()
    }

    fn new(workload: &'a Workload<'a>, group: &'a PodGroup<'a>, facts: &'a Facts, target: &Target) -> Self {
        let counted = group.containers.iter().filter(|container| is_counted(container, group, target));
        let mut containers: Vec<_> = counted.filter_map(CountedContainer::new).collect();
        if group.role == Role::Head
            && is_fault_tolerant(workload)
            && target.has(Behaviour::KueueCountsRedisCleanup)
            && let Some(ray) = containers.iter_mut().find(|counted| counted.container.phase == Phase::Main)
        {
            ray.raise_requests(cpu_and_memory(200, 256));
        }
        // Kubernetes would take a missing request from the container's own limit first.
        let ranges = workload.namespace.into_iter().flat_map(|namespace| facts.limit_ranges.each(namespace));
        for bounds in ranges.flat_map(|(_, range)| range.on(Bounded::Container)) {
            containers.iter_mut().for_each(|counted| counted.size.take_defaults(bounds));
        }
        for CountedContainer { size, .. } in &mut containers {
            *size = std::mem::take(size).requesting_its_limits();
        }

        let mut requests = peak(containers.iter().map(|counted| (counted.container.phase, &counted.size.requests)));
        requests.extend(Size::of(group.spec.resources()).requesting_its_limits().requests);
        let mut overhead = amounts(group.spec.overhead());
        if overhead.is_empty()
            && let Some(class) = facts.runtime_classes.get(CLUSTER_WIDE, group.spec.runtime_class_name().as_str())
        {
            overhead.extend(class.overhead.pod_fixed.iter());
        }
        for (resource, amount) in overhead {
            requests.entry(resource).and_modify(|request| *request = *request + amount).or_insert(amount);
        }
        if let Some(configuration) = &facts.kueue_configuration {
            requests = as_configured(requests, &configuration.resources);
        }
        Self { group, count: count(group), containers, requests }
    }

    /// What all its Pods take together.
    pub fn total(&self, resource: &str) -> Quantity {
        self.request(resource) * self.count
    }

    fn request(&self, resource: &str) -> Quantity {
        if resource == PODS { 1.into() } else { self.requests.get(resource).copied().unwrap_or_default() }
    }

    /// Whether the Pod set needs a flavor for `resource`. Even a request of zero needs one.
    pub fn names(&self, resource: &str) -> bool {
        resource == PODS || self.requests.contains_key(resource)
    }

    /// Formats the Pod set's use of `resource` as one term of a sum, such as `head 2` or `workers 8 x 500m`.
    pub fn term(&self, resource: &str) -> impl Display {
        fmt::from_fn(move |formatter| {
            let name = escaped(self.group.name);
            let each = shown(resource, self.request(resource));
            match self.count {
                count if count == 1 || resource == PODS => {
                    write!(formatter, "{name} {}", shown(resource, self.total(resource)))
                }
                count => write!(formatter, "{name} {count} x {each}"),
            }
        })
    }
}

impl<'a> CountedContainer<'a> {
    fn new(container: &PodContainer<'a>) -> Option<Self> {
        let written = container.written.and_then(|written| written.resources().if_set());
        Some(Self {
            container: *container,
            size: written.map(Size::of).or_else(|| container.size())?,
            raised: Vec::new(),
        })
    }

    fn raise_requests(&mut self, least: Amounts<'a>) {
        for (resource, least) in least {
            let request = self.size.requests.entry(resource).or_default();
            if *request < least {
                *request = least;
                self.raised.push(resource);
            }
        }
    }
}

/// Of the containers that KubeRay adds, Kueue counts only the submitter and the autoscaler.
fn is_counted(container: &PodContainer<'_>, group: &PodGroup<'_>, target: &Target) -> bool {
    match container.name {
        _ if !container.is_added => true,
        AUTOSCALER => target.has(Behaviour::KueueCountsAutoscaler),
        SUBMITTER => group.role == Role::Submitter || target.has(Behaviour::KueueCountsSidecarSubmitter),
        _ => false,
    }
}

/// One Pod's requests without the resources that Kueue's configuration excludes, and after its transformations.
fn as_configured<'a>(mut requests: Amounts<'a>, accounting: &'a ResourceAccounting) -> Amounts<'a> {
    requests.retain(|resource, _| !accounting.excludes(resource));
    let mut kept = Amounts::new();
    let mut generated = Amounts::new();
    for (&resource, &request) in &requests {
        let transformation = accounting.transformation_of(resource);
        if transformation.is_none_or(|transformation| transformation.keeps_input()) {
            kept.insert(resource, request);
        }
        let Some(transformation) = transformation else { continue };
        let input = match requests.get(&*transformation.multiply_by) {
            Some(factor) => product(request, *factor),
            None => request,
        };
        for (output, per_unit) in transformation.outputs.iter() {
            let total = generated.entry(output).or_default();
            *total = *total + product(input, per_unit);
        }
    }
    for (resource, amount) in generated {
        let total = kept.entry(resource).or_default();
        *total = *total + amount.max(Quantity::ZERO);
    }
    kept
}

fn product(one: Quantity, other: Quantity) -> Quantity {
    let millis = one.millis().saturating_mul(other.millis()) / 1000;
    Quantity::from_millis(millis.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
}

/// The number of Pods that Kueue reserves quota for. It ignores a worker group's bounds and its `suspend`.
pub fn count(group: &PodGroup<'_>) -> i64 {
    match group.ray_worker() {
        Some(worker) => worker.replicas().or(0).max(0) * worker.num_of_hosts().or(1).max(1),
        None => group.count.asked,
    }
}

/// What a whole Workload takes of each resource.
pub fn totals<'a>(pod_sets: &[PodSet<'a>]) -> Amounts<'a> {
    let mut totals = Amounts::new();
    for pod_set in pod_sets {
        for resource in pod_set.requests.keys().copied().chain([PODS]) {
            let total = totals.entry(resource).or_default();
            *total = *total + pod_set.total(resource);
        }
    }
    totals
}

fn is_fault_tolerant(workload: &Workload<'_>) -> bool {
    workload.ray_cluster.as_ref().is_some_and(|cluster| {
        cluster.spec.gcs_fault_tolerance_options().is_set()
            || cluster.annotation(ENABLED_ANNOTATION).is_some_and(says_true)
    })
}
