//! A JobSet's spec as its controller reads it.

use super::Hostnames;
use crate::model::kinds::{JobSetSpec, JobSpec, ReplicatedJob};
use crate::model::{Map, Text};

const EXCLUSIVE_TOPOLOGY: &str = "alpha.jobset.sigs.k8s.io/exclusive-topology";
/// The annotation that makes JobSet place Jobs by a node label that an administrator has set, instead of through its
/// Pod webhook.
const NODE_SELECTOR: &str = "alpha.jobset.sigs.k8s.io/node-selector";

/// The exclusive placement that the annotations of a JobSet, or of one of its templates, ask for.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    topology: Option<Text<'a>>,
    by_selector: bool,
}

impl<'a> Placement<'a> {
    pub fn of(annotations: Map<'a, Text<'a>>) -> Self {
        Self { topology: annotations.get(EXCLUSIVE_TOPOLOGY), by_selector: annotations.get(NODE_SELECTOR).is_some() }
    }

    /// The topology key, if JobSet's Pod webhook will place the Pods of `entry`. `self` is the JobSet's own placement.
    pub fn webhook_topology(self, entry: ReplicatedJob<'a>) -> Option<Text<'a>> {
        let own = Self::of(entry.template().metadata().annotations());
        let key = own.topology.or(self.topology)?;
        let on_pod = Self::of(entry.template().spec().template().metadata().annotations());
        (!own.passes_on_selector() && !self.passes_on_selector() && !on_pod.by_selector).then_some(key)
    }

    /// Whether the Jobs of `entry` are placed by a node selector instead of by JobSet's Pod webhook.
    pub fn adds_node_selector(self, entry: ReplicatedJob<'a>) -> bool {
        let own = Self::of(entry.template().metadata().annotations());
        self.passes_on_selector() || (own.by_selector && own.topology.or(self.topology).is_some())
    }

    /// Whether the controller passes the `node-selector` annotation on to the Pods. It does so only from an object that
    /// also has the `exclusive-topology` annotation.
    fn passes_on_selector(self) -> bool {
        self.topology.is_some() && self.by_selector
    }
}

/// Whether the Job's `completionMode` is `Indexed`, which is JobSet's default.
pub fn is_indexed(job: JobSpec<'_>) -> bool {
    matches!(job.completion_mode().get(), None | Some("Indexed"))
}

pub fn has_hostnames(spec: JobSetSpec<'_>) -> bool {
    !spec.network().enable_dns_hostnames().is_false()
}

/// The address that JobSet hands out as the coordinator's, whether or not it resolves.
pub fn coordinator_address(set: &str, spec: JobSetSpec<'_>) -> String {
    let coordinator = spec.coordinator();
    let group = coordinator.replicated_job().as_str();
    let subdomain = spec.network().subdomain().non_empty();
    let hostnames = Hostnames { group, jobs: 1, pods_per_job: 1, subdomain };
    hostnames.address(set, coordinator.job_index().or(0), coordinator.pod_index().or(0))
}
