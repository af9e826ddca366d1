//! Dynamic resource allocation: the classes of devices, and the claims that ask for them.

use serde::Deserialize;

/// A DeviceClass's spec.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "DeviceClassSpec")]
pub struct DeviceClass {
    /// The resource, such as `nvidia.com/gpu`, that its devices supply to containers that request it.
    pub extended_resource_name: Option<Box<str>>,
    /// The driver of all its devices, if a selector requires one.
    pub driver: Option<Box<str>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DeviceClassSpec {
    extended_resource_name: Option<Box<str>>,
    selectors: Vec<DeviceSelector>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DeviceSelector {
    cel: CelSelector,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CelSelector {
    expression: String,
}

impl From<DeviceClassSpec> for DeviceClass {
    fn from(spec: DeviceClassSpec) -> Self {
        let driver = spec.selectors.iter().find_map(|selector| required_driver(&selector.cel.expression));
        Self { extended_resource_name: spec.extended_resource_name, driver: driver.map(Box::from) }
    }
}

/// The driver in a selector such as `device.driver == 'gpu.nvidia.com' && ...`, which is how drivers write theirs.
fn required_driver(expression: &str) -> Option<&str> {
    if expression.contains("||") || expression.contains('?') {
        return None;
    }
    let first_condition = expression.split("&&").next()?;
    let (left, right) = first_condition.split_once("==")?;
    if left.trim() != "device.driver" {
        return None;
    }
    right.trim().strip_prefix(['\'', '"'])?.strip_suffix(['\'', '"'])
}

/// The spec of a ResourceClaim, or of the claims that a ResourceClaimTemplate makes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct DeviceClaim {
    devices: Requests,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Requests {
    requests: Vec<DeviceRequest>,
}

/// One request of a claim. The scheduler grants exactly one of its alternatives.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "DeviceRequestSpec")]
pub struct DeviceRequest {
    pub alternatives: Vec<Devices>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeviceRequestSpec {
    exactly: Option<Devices>,
    first_available: Option<Vec<Devices>>,
    /// In v1beta1, the fields of `exactly` stand in the request itself.
    #[serde(flatten)]
    inline: Devices,
}

/// Some devices of one class.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Devices {
    pub device_class_name: Box<str>,
    allocation_mode: Option<Box<str>>,
    count: Option<i64>,
}

impl DeviceClaim {
    pub fn requests(&self) -> &[DeviceRequest] {
        &self.devices.requests
    }
}

impl From<DeviceRequestSpec> for DeviceRequest {
    fn from(spec: DeviceRequestSpec) -> Self {
        Self { alternatives: spec.first_available.unwrap_or_else(|| vec![spec.exactly.unwrap_or(spec.inline)]) }
    }
}

impl Devices {
    /// How many devices are requested. `None` if the request is for all the devices of a node.
    pub fn count(&self) -> Option<i64> {
        match self.allocation_mode.as_deref() {
            None | Some("" | "ExactCount") => Some(self.count.unwrap_or(1).max(1)),
            Some(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_request_reads_alike_in_every_version() {
        let claim: DeviceClaim = serde_json::from_value(json!({"devices": {"requests": [
            {"name": "v1", "exactly": {"deviceClassName": "a", "count": 8}},
            {"name": "v1beta1", "deviceClassName": "b"},
            {"name": "either", "firstAvailable": [
                {"deviceClassName": "c", "allocationMode": "All"}, {"deviceClassName": "d", "count": 2}]},
        ]}}))
        .unwrap();
        let all = claim.requests().iter().flat_map(|request| &request.alternatives);
        let read: Vec<_> = all.map(|devices| (&*devices.device_class_name, devices.count())).collect();
        assert_eq!(read, [("a", Some(8)), ("b", Some(1)), ("c", None), ("d", Some(2))]);
    }

    #[test]
    fn only_a_selector_that_admits_one_driver_names_it() {
        assert_eq!(required_driver("device.driver == 'gpu.nvidia.com' && true"), Some("gpu.nvidia.com"));
        assert_eq!(required_driver("device.driver==\"dra.net\"\n"), Some("dra.net"));
        assert_eq!(required_driver("device.driver == 'a' || device.driver == 'b'"), None);
        assert_eq!(required_driver("device.driver != 'a'"), None);
    }
}
