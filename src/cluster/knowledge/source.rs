//! The sources of facts, and what is kept of each one's objects.

use std::fmt;

use clap::ValueEnum;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::cache::{Cache, Store};
use super::resource::Resource;
use crate::cluster::rbac::Permission;
use crate::model::Kind;
use crate::model::facts::{Claim, Labels, Machine, Namespace, Resources};

/// A resource that rules consult. Secrets are not among them, by design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Source {
    ServiceAccounts,
    Claims,
    PriorityClasses,
    RuntimeClasses,
    LocalQueues,
    RayClusters,
    Quotas,
    LimitRanges,
    Namespaces,
    Nodes,
}

impl Source {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// The versions of its resource that a cluster may serve, the best first.
    pub(super) fn resources(self) -> Vec<Resource> {
        let core = |plural| Resource::new("", "v1", plural);
        let queues = |version| Resource::new("kueue.x-k8s.io", version, "localqueues").metadata();
        vec![match self {
            Self::ServiceAccounts => core("serviceaccounts").metadata(),
            Self::Claims => core("persistentvolumeclaims"),
            Self::PriorityClasses => Resource::new("scheduling.k8s.io", "v1", "priorityclasses"),
            Self::RuntimeClasses => Resource::new("node.k8s.io", "v1", "runtimeclasses"),
            Self::LocalQueues => return vec![queues("v1beta2"), queues("v1beta1")],
            Self::RayClusters => Resource::from(Kind::RayCluster).metadata(),
            Self::Quotas => core("resourcequotas"),
            Self::LimitRanges => core("limitranges"),
            Self::Namespaces => core("namespaces").metadata(),
            Self::Nodes => core("nodes"),
        }]
    }

    pub(super) fn is_namespaced(self) -> bool {
        !matches!(self, Self::PriorityClasses | Self::RuntimeClasses | Self::Namespaces | Self::Nodes)
    }

    /// What following it takes.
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
            Self::LocalQueues => Cache::boxed(exists, |facts, table| facts.local_queues = table),
            Self::RayClusters => Cache::boxed(exists, |facts, table| facts.ray_clusters = table),
            Self::Quotas => Cache::boxed(spec, |facts, table| facts.quotas = table),
            Self::LimitRanges => Cache::boxed(spec, |facts, table| facts.limit_ranges = table),
            Self::Namespaces => Cache::boxed(namespace, |facts, table| facts.namespaces = table),
            Self::Nodes => Cache::boxed(node, |facts, table| facts.nodes = table.into()),
        }
    }
}

/// As `--facts` spells it.
impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| formatter.pad(value.get_name()))
    }
}

/// The wanted parts of an object. The rest is skipped unparsed.
#[derive(Deserialize)]
struct Parts<Metadata = IgnoredAny, Spec = IgnoredAny, Status = IgnoredAny> {
    #[serde(default)]
    metadata: Metadata,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
struct Labelled<T> {
    #[serde(default)]
    labels: T,
}

fn exists(_: &str) -> serde_json::Result<()> {
    Ok(())
}

fn whole<T: for<'de> Deserialize<'de>>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json)
}

fn spec<T: for<'de> Deserialize<'de> + Default>(json: &str) -> serde_json::Result<T> {
    Ok(whole::<Parts<IgnoredAny, T>>(json)?.spec)
}

fn namespace(json: &str) -> serde_json::Result<Namespace> {
    Ok(whole::<Parts<Labelled<Namespace>>>(json)?.metadata.labels)
}

fn node(json: &str) -> serde_json::Result<Machine> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Status {
        allocatable: Resources,
    }

    let Parts::<Labelled<Labels>, IgnoredAny, Status> { metadata, status, .. } = whole(json)?;
    Ok(Machine { labels: metadata.labels, allocatable: status.allocatable })
}

pub(super) fn claim(json: &str) -> serde_json::Result<Claim> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Metadata {
        deletion_timestamp: Option<IgnoredAny>,
        owner_references: Vec<Owner>,
    }

    #[derive(Deserialize)]
    struct Owner {
        kind: String,
        name: Box<str>,
    }

    let Parts::<Metadata, serde_json::Value> { metadata, spec, .. } = whole(json)?;
    let owner = metadata.owner_references.into_iter().find(|owner| owner.kind == Kind::JobSet.name());
    let terminating = metadata.deletion_timestamp.is_some();
    Ok(Claim { spec: spec.to_string().into(), job_set: owner.map(|owner| owner.name), terminating })
}
