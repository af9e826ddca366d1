//! The sources of facts.

use std::fmt;

use clap::ValueEnum;
use serde_json::Value;

use super::cache::{Cache, Store};
use super::resource::Resource;
use super::trim::{claim, claim_template, cluster_queue, exists, namespace, node, some_spec, spec, whole};
use crate::cluster::rbac::Permission;
use crate::facts::QuotaTree;
use crate::model::Kind;

const DEVICES: &str = "resource.k8s.io";
const KUEUE: &str = "kueue.x-k8s.io";

/// A resource that rules consult. Secrets are not among them, by design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Source {
    ServiceAccounts,
    Claims,
    PriorityClasses,
    RuntimeClasses,
    LocalQueues,
    ClusterQueues,
    Cohorts,
    ResourceFlavors,
    Topologies,
    AdmissionChecks,
    WorkloadPriorityClasses,
    RayClusters,
    Quotas,
    LimitRanges,
    Namespaces,
    Nodes,
    DeviceClasses,
    ResourceClaims,
    ResourceClaimTemplates,
    ClusterTrainingRuntimes,
    TrainingRuntimes,
}

impl Source {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// The source that a manifest belongs to.
    pub(super) fn of(manifest: &Value) -> Option<Self> {
        let group = manifest["apiVersion"].as_str()?.split_once('/').map_or("", |(group, _)| group);
        Self::all().find(|source| manifest["kind"] == source.kind() && source.resources()[0].group == group)
    }

    pub fn kind(self) -> &'static str {
        match self {
            Self::ServiceAccounts => "ServiceAccount",
            Self::Claims => "PersistentVolumeClaim",
            Self::PriorityClasses => "PriorityClass",
            Self::RuntimeClasses => "RuntimeClass",
            Self::LocalQueues => "LocalQueue",
            Self::ClusterQueues => "ClusterQueue",
            Self::Cohorts => "Cohort",
            Self::ResourceFlavors => "ResourceFlavor",
            Self::Topologies => "Topology",
            Self::AdmissionChecks => "AdmissionCheck",
            Self::WorkloadPriorityClasses => "WorkloadPriorityClass",
            Self::RayClusters => Kind::RayCluster.name(),
            Self::Quotas => "ResourceQuota",
            Self::LimitRanges => "LimitRange",
            Self::Namespaces => "Namespace",
            Self::Nodes => "Node",
            Self::DeviceClasses => "DeviceClass",
            Self::ResourceClaims => "ResourceClaim",
            Self::ResourceClaimTemplates => "ResourceClaimTemplate",
            Self::ClusterTrainingRuntimes => Kind::ClusterTrainingRuntime.name(),
            Self::TrainingRuntimes => Kind::TrainingRuntime.name(),
        }
    }

    /// The versions of its resource that a cluster may serve, the best first.
    pub fn resources(self) -> Vec<Resource> {
        let core = |plural| Resource::new("", "v1", plural);
        let kueue = |plural| ["v1beta2", "v1beta1"].map(|version| Resource::new(KUEUE, version, plural));
        let devices = |plural| ["v1", "v1beta2", "v1beta1"].map(|version| Resource::new(DEVICES, version, plural));
        vec![match self {
            Self::ServiceAccounts => core("serviceaccounts").metadata(),
            Self::Claims => core("persistentvolumeclaims"),
            Self::PriorityClasses => Resource::new("scheduling.k8s.io", "v1", "priorityclasses"),
            Self::RuntimeClasses => Resource::new("node.k8s.io", "v1", "runtimeclasses"),
            Self::LocalQueues => return kueue("localqueues").into(),
            Self::ClusterQueues => return kueue("clusterqueues").into(),
            Self::Cohorts => return kueue("cohorts").into(),
            Self::ResourceFlavors => return kueue("resourceflavors").into(),
            Self::Topologies => return kueue("topologies").into(),
            Self::AdmissionChecks => return kueue("admissionchecks").map(Resource::metadata).into(),
            Self::WorkloadPriorityClasses => return kueue("workloadpriorityclasses").map(Resource::metadata).into(),
            Self::RayClusters => Resource::from(Kind::RayCluster).metadata(),
            Self::Quotas => core("resourcequotas"),
            Self::LimitRanges => core("limitranges"),
            Self::Namespaces => core("namespaces").metadata(),
            Self::Nodes => core("nodes"),
            Self::DeviceClasses => return devices("deviceclasses").into(),
            Self::ResourceClaims => return devices("resourceclaims").into(),
            Self::ResourceClaimTemplates => return devices("resourceclaimtemplates").into(),
            Self::ClusterTrainingRuntimes => Kind::ClusterTrainingRuntime.into(),
            Self::TrainingRuntimes => Kind::TrainingRuntime.into(),
        }]
    }

    pub fn is_namespaced(self) -> bool {
        matches!(
            self,
            Self::ServiceAccounts
                | Self::Claims
                | Self::LocalQueues
                | Self::RayClusters
                | Self::Quotas
                | Self::LimitRanges
                | Self::ResourceClaims
                | Self::ResourceClaimTemplates
                | Self::TrainingRuntimes
        )
    }

    pub(super) fn is_kueue(self) -> bool {
        self.resources()[0].group == KUEUE
    }

    pub(super) fn is_trainer(self) -> bool {
        matches!(self, Self::ClusterTrainingRuntimes | Self::TrainingRuntimes)
    }

    /// The permissions needed to watch this source.
    pub fn permissions(self) -> [Permission; 2] {
        self.resources()[0].cache_permissions()
    }

    /// An empty store for its objects.
    pub(super) fn store(self) -> Box<dyn Store> {
        match self {
            Self::ServiceAccounts => Cache::boxed(exists, |facts, table| facts.service_accounts = table),
            Self::Claims => Cache::boxed(claim, |facts, table| facts.claims = table),
            Self::PriorityClasses => Cache::boxed(whole, |facts, table| facts.priority_classes = table),
            Self::RuntimeClasses => Cache::boxed(whole, |facts, table| facts.runtime_classes = table),
            Self::LocalQueues => Cache::boxed(spec, |facts, table| facts.local_queues = table),
            Self::ClusterQueues => Cache::boxed(cluster_queue, |facts, table| {
                facts.queues = QuotaTree::new(table, facts.queues.cohorts().clone())
            }),
            Self::Cohorts => Cache::boxed(some_spec, |facts, table| {
                facts.queues = QuotaTree::new(facts.queues.cluster_queues().clone(), table)
            }),
            Self::ResourceFlavors => Cache::boxed(spec, |facts, table| facts.resource_flavors = table),
            Self::Topologies => Cache::boxed(spec, |facts, table| facts.topologies = table),
            Self::AdmissionChecks => Cache::boxed(exists, |facts, table| facts.admission_checks = table),
            Self::WorkloadPriorityClasses => {
                Cache::boxed(exists, |facts, table| facts.workload_priority_classes = table)
            }
            Self::RayClusters => Cache::boxed(exists, |facts, table| facts.ray_clusters = table),
            Self::Quotas => Cache::boxed(spec, |facts, table| facts.quotas = table),
            Self::LimitRanges => Cache::boxed(spec, |facts, table| facts.limit_ranges = table),
            Self::Namespaces => Cache::boxed(namespace, |facts, table| facts.namespaces = table),
            Self::Nodes => Cache::boxed(node, |facts, table| facts.nodes = table.into()),
            Self::DeviceClasses => Cache::boxed(spec, |facts, table| facts.device_classes = table),
            Self::ResourceClaims => Cache::boxed(some_spec, |facts, table| facts.resource_claims = table),
            Self::ResourceClaimTemplates => {
                Cache::boxed(claim_template, |facts, table| facts.resource_claim_templates = table)
            }
            Self::ClusterTrainingRuntimes => Cache::boxed(spec, |facts, table| facts.runtimes.cluster = table),
            Self::TrainingRuntimes => Cache::boxed(spec, |facts, table| facts.runtimes.namespaced = table),
        }
    }
}

/// Formats the source's name as `--facts` spells it.
impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| formatter.pad(value.get_name()))
    }
}
