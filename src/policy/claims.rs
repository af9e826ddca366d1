//! The devices that a Pod takes through its `resourceClaims`.

use super::resource::Resource;
use crate::facts::{DeviceClaim, Facts};
use crate::model::kinds::PodResourceClaim;
use crate::model::wording::quoted;
use crate::model::{Text, budget};

/// The cost of looking up the DeviceClass of one device request.
const STEPS_PER_REQUEST: usize = 30;

/// The ResourceClaim or ResourceClaimTemplate that an entry of a Pod's `resourceClaims` names.
#[derive(Clone, Copy)]
pub struct PodClaim<'a> {
    /// The entry's name, by which containers refer to the claim.
    pub name: &'a str,
    /// The name of the ResourceClaim or of the ResourceClaimTemplate.
    pub source: Text<'a>,
    /// Whether the source is a ResourceClaim, which all Pods share. A template gives each Pod a claim of its own.
    pub is_shared: bool,
    /// Whether an earlier group uses the same ResourceClaim. The workload's totals count the claim only for that group.
    pub is_repeat: bool,
    spec: Result<&'a DeviceClaim, Uncounted>,
}

/// Why the devices of a claim cannot be counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uncounted {
    /// Anteroom could not read the ResourceClaim or the ResourceClaimTemplate.
    NotRead,
    NotFound,
    /// The claim asks for all the devices of a node.
    Unbounded,
}

impl<'a> PodClaim<'a> {
    /// The claims that `entry` names. A valid entry names either a claim or a template, but if it names both, both
    /// count.
    pub fn of(entry: PodResourceClaim<'a>, namespace: &str, facts: &'a Facts) -> Vec<Self> {
        let sources = [
            (entry.resource_claim_name(), true, &facts.resource_claims),
            (entry.resource_claim_template_name(), false, &facts.resource_claim_templates),
        ];
        let mut claims = Vec::new();
        for (source, is_shared, table) in sources {
            let Some(source_name) = source.non_empty() else { continue };
            let spec = match table.within(namespace).map(|objects| objects.get(source_name)) {
                Some(Some(Some(spec))) => Ok(spec),
                Some(None) => Err(Uncounted::NotFound),
                None | Some(Some(None)) => Err(Uncounted::NotRead),
            };
            claims.push(Self { name: entry.name().as_str(), source, is_shared, is_repeat: false, spec });
        }
        claims
    }

    /// Returns the largest number of devices of `resource` that can be allocated to one ResourceClaim with this spec.
    pub fn devices(&self, resource: Resource<'_>, facts: &Facts) -> Result<i64, Uncounted> {
        let mut total: i64 = 0;
        for request in self.spec?.requests() {
            if !budget::spend(STEPS_PER_REQUEST * request.alternatives.len()) {
                return Err(Uncounted::NotRead);
            }
            let mut most = 0;
            for devices in &request.alternatives {
                if resource.is_supplied_by(&devices.device_class_name, facts) {
                    most = devices.count().ok_or(Uncounted::Unbounded)?.max(most);
                }
            }
            total = total.saturating_add(most);
        }
        Ok(total)
    }

    pub fn explain(&self, uncounted: Uncounted, resource: Resource<'_>) -> String {
        let kind = if self.is_shared { "ResourceClaim" } else { "ResourceClaimTemplate" };
        let claim = format!("the {kind} {}", quoted(self.source.as_str()));
        match uncounted {
            Uncounted::NotRead => format!("{claim} cannot be read, and may ask for any amount of {resource}"),
            Uncounted::NotFound => format!("{claim} does not exist yet, and may ask for any amount of {resource}"),
            Uncounted::Unbounded => {
                format!("{claim} asks for all of a node's devices, which may be any amount of {resource}")
            }
        }
    }
}

impl Uncounted {
    pub fn hint(self) -> &'static str {
        match self {
            Self::NotRead => {
                "give check --cluster or --cluster-from, or turn on the facts resource-claims and resource-claim-templates"
            }
            Self::NotFound => "create it first, then apply this again",
            Self::Unbounded => "use a claim with allocationMode: ExactCount and a count",
        }
    }
}
