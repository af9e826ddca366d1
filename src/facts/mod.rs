//! What is known about the cluster, and about the releases of its operators.

mod devices;
mod gates;
pub mod kueue;
mod kueue_configuration;
mod nodes;
mod objects;
mod quota_tree;
mod resources;
mod runtimes;
mod table;
mod target;

use std::sync::Arc;

use serde::{Deserialize, Deserializer};

pub use devices::{DeviceClaim, DeviceClass, DeviceRequest, Devices};
pub use gates::{Gate, Gates, InvalidGate};
pub use kueue_configuration::{KueueConfiguration, ResourceAccounting};
pub use nodes::{Labels, Machine, NodeId, Nodes};
pub use objects::*;
pub use quota_tree::{NoSupply, QuotaTree, Supply};
pub use resources::Resources;
pub use runtimes::{RuntimeLookup, RuntimeText, Runtimes};
pub use table::{CLUSTER_WIDE, Objects, Table};
pub use target::{Discovered, Profile, Target, USUAL_KUEUE_ACCOUNT};

/// A snapshot of the cluster, which is cloned without copying any object. The default knows nothing, which turns off every rule that needs a fact.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Facts {
    pub service_accounts: Table<()>,
    pub claims: Table<Claim>,
    pub priority_classes: Table<PriorityClass>,
    pub runtime_classes: Table<RuntimeClass>,
    pub local_queues: Table<kueue::LocalQueue>,
    pub queues: QuotaTree,
    pub resource_flavors: Table<kueue::ResourceFlavor>,
    pub topologies: Table<kueue::Topology>,
    pub admission_checks: Table<()>,
    /// Kueue's configuration file. It comes from operator discovery, and not from a source of its own.
    #[serde(deserialize_with = "shared")]
    pub kueue_configuration: Option<Arc<KueueConfiguration>>,
    pub workload_priority_classes: Table<()>,
    pub ray_clusters: Table<()>,
    pub quotas: Table<Quota>,
    pub limit_ranges: Table<LimitRange>,
    pub namespaces: Table<Namespace>,
    pub nodes: Nodes,
    pub runtimes: Runtimes,
    pub device_classes: Table<DeviceClass>,
    /// An entry is `None` if the object could not be decoded.
    pub resource_claims: Table<Option<DeviceClaim>>,
    pub resource_claim_templates: Table<Option<DeviceClaim>>,
}

fn shared<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<Arc<T>>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(Arc::new))
}

impl Facts {
    /// Whether any of Kueue's sources is known.
    pub fn has_kueue(&self) -> bool {
        self.local_queues.is_known()
            || self.queues.cluster_queues().is_known()
            || self.queues.cohorts().is_known()
            || self.resource_flavors.is_known()
            || self.topologies.is_known()
            || self.admission_checks.is_known()
            || self.kueue_configuration.is_some()
            || self.workload_priority_classes.is_known()
    }

    /// Whether containers get `resource` from a DeviceClass, in which case no node lists it.
    pub fn is_supplied_by_device_class(&self, resource: &str) -> bool {
        // Every class supplies a resource that is named after it.
        if let Some(class) = resource.strip_prefix("deviceclass.resource.kubernetes.io/") {
            return self.device_classes.within(CLUSTER_WIDE).is_none_or(|classes| classes.contains_key(class));
        }
        let mut classes = self.device_classes.each(CLUSTER_WIDE);
        classes.any(|(_, class)| class.extended_resource_name.as_deref() == Some(resource))
    }

    /// Whether no source is known at all.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
            && !(self.service_accounts.is_known()
                || self.claims.is_known()
                || self.priority_classes.is_known()
                || self.runtime_classes.is_known()
                || self.has_kueue()
                || self.ray_clusters.is_known()
                || self.runtimes.is_known()
                || self.quotas.is_known()
                || self.limit_ranges.is_known()
                || self.namespaces.is_known()
                || self.device_classes.is_known()
                || self.resource_claims.is_known()
                || self.resource_claim_templates.is_known())
    }
}
