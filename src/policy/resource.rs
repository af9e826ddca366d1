//! The resources that a policy adds up, and which devices of dynamic resource allocation count towards each.

use std::fmt::{self, Display};

use crate::facts::{CLUSTER_WIDE, Facts};
use crate::model::wording::{closest, did_you_mean, quoted};
use crate::model::{Format, Quantity};
use crate::workload::devices::{is_gpu, well_known_name_meant_by};
use crate::workload::size::Amounts;

/// The resource name that counts Pods, as in a ResourceQuota.
const PODS: &str = "pods";
const PLAIN_RESOURCES: [&str; 4] = ["cpu", "memory", "ephemeral-storage", PODS];
/// The prefix of the extended resource name by which a container can request the devices of any DeviceClass.
const DEVICE_CLASS_PREFIX: &str = "deviceclass.resource.kubernetes.io/";
/// Words that mark a DeviceClass as one of network devices, not accelerators, when they appear in its name.
const NETWORK_WORDS: [&str; 6] = ["nic", "net", "network", "rdma", "sriov", "dranet"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource<'a> {
    Pods,
    /// The GPUs of every vendor, and partitions of GPUs.
    Gpus,
    Named(&'a str),
}

impl<'a> Resource<'a> {
    pub const CPU: Self = Self::Named("cpu");
    pub const MEMORY: Self = Self::Named("memory");

    pub fn named(name: &'a str) -> Self {
        if name == PODS { Self::Pods } else { Self::Named(name) }
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::Pods => PODS,
            Self::Gpus => "GPUs",
            Self::Named(name) => name,
        }
    }

    /// Whether a ResourceClaim could supply the resource.
    pub fn is_device(self) -> bool {
        match self {
            Self::Pods => false,
            Self::Gpus => true,
            Self::Named(name) => name.contains('/'),
        }
    }

    /// How much of the resource one Pod or container with the given `requests` takes.
    pub fn amount_in(self, requests: &Amounts<'_>, facts: &Facts) -> Quantity {
        if self == Self::Pods {
            return 1.into();
        }
        let counted = requests.iter().filter(|(name, _)| match name.strip_prefix(DEVICE_CLASS_PREFIX) {
            Some(class) => self.is_supplied_by(class, facts),
            None => self.includes(name),
        });
        counted.map(|(_, amount)| *amount).sum()
    }

    fn includes(self, name: &str) -> bool {
        match self {
            Self::Pods => false,
            Self::Gpus => is_gpu(name),
            Self::Named(own) => own == name,
        }
    }

    /// Whether the devices of the DeviceClass may count as this resource. A class of unknown devices is assumed to
    /// count.
    pub fn is_supplied_by(self, class_name: &str, facts: &Facts) -> bool {
        if !self.is_device() {
            return false;
        }
        if let Some(capped_class) = self.name().strip_prefix(DEVICE_CLASS_PREFIX) {
            return capped_class == class_name;
        }
        let class = facts.device_classes.get(CLUSTER_WIDE, class_name);
        let resource_name = class.and_then(|class| class.extended_resource_name.as_deref());
        let driver = class.and_then(|class| class.driver.as_deref());
        // If the driver is unknown, the class name stands in for it, since a driver names its own class after itself.
        if resource_name.is_some_and(|name| self.includes(name)) || self.is_of_driver(driver.unwrap_or(class_name)) {
            return true;
        }
        let is_something_else = resource_name.is_some()
            || driver.is_some()
            || Self::Gpus.is_of_driver(class_name)
            || class_name.split(['.', '-']).any(|word| NETWORK_WORDS.contains(&word));
        !is_something_else
    }

    /// Whether `driver` supplies this resource, judging by their names. For example, `gpu.nvidia.com` supplies
    /// `nvidia.com/gpu`.
    fn is_of_driver(self, driver: &str) -> bool {
        let Some((device, maker)) = driver.split_once('.') else { return false };
        match self {
            Self::Pods => false,
            Self::Gpus => device.ends_with("gpu") || device == "mig",
            Self::Named(name) => name.split_once('/').is_some_and(|(domain, named_device)| {
                let is_same_device = named_device.starts_with(device) || (device == "gpu" && is_gpu(name));
                domain == driver || (is_same_device && maker.split('.').next() == domain.split('.').next())
            }),
        }
    }
}

impl Display for Resource<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// An error if no workload would ever ask for a resource called `name`.
pub fn check_resource_name(name: &str) -> Result<(), String> {
    let is_extended = name.contains('/') && !name.starts_with("requests.") && !name.starts_with("limits.");
    let is_huge_pages = name.strip_prefix("hugepages-").is_some_and(|size| size.parse::<Quantity>().is_ok());
    let is_well_formed =
        (PLAIN_RESOURCES.contains(&name) || is_huge_pages || is_extended) && Format::QualifiedName.accepts(name);
    let meant = match well_known_name_meant_by(name) {
        None if is_well_formed => return Ok(()),
        // A name that contains `gpu` gets no spelling suggestion, since the closest name would be `cpu`.
        None if !name.contains("gpu") => closest(name, PLAIN_RESOURCES),
        meant => meant,
    };
    let hint =
        meant.map_or_else(|| "name it as a container does, such as cpu or nvidia.com/gpu".to_owned(), did_you_mean);
    Err(format!("{} is not a known resource; {hint}", quoted(name)))
}
