//! The downward API, by which a container reads facts about its own Pod, in a variable or in a file.

use crate::model::kinds::{ObjectFieldSelector, ResourceFieldSelector};
use crate::rules::checks::{annotation_key, label_key, one_of, required, written};
use crate::rules::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    Variable,
    File,
}

const VARIABLE_FIELDS: [&str; 9] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.podIP",
    "status.podIPs",
    "status.hostIP",
    "status.hostIPs",
];
const FILE_FIELDS: [&str; 5] =
    ["metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"];
const RESOURCES: [&str; 6] = [
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
    "requests.cpu",
    "requests.memory",
    "requests.ephemeral-storage",
];

pub fn field_ref(selector: ObjectFieldSelector, destination: Destination, outcome: &str, report: &mut Report) {
    one_of(selector.api_version(), &["v1"], outcome, report);
    let field = selector.field_path();
    let path = field.as_str();
    let (known, holder): (&[&str], _) = match destination {
        Destination::Variable => (&VARIABLE_FIELDS, "an environment variable"),
        Destination::File => (&FILE_FIELDS, "a downwardAPI volume"),
    };
    // This is the old name of spec.nodeName.
    if known.contains(&path) || (destination == Destination::Variable && path == "spec.host") {
        return;
    }
    match path.strip_suffix("']").and_then(|path| path.split_once("['")) {
        Some(("metadata.labels", key)) => label_key(key, field, outcome, report),
        Some(("metadata.annotations", key)) => annotation_key(key, field, outcome, report),
        _ if !required(field, "name a field such as metadata.name", outcome, report) => {}
        _ => report.problem(
            field,
            format_args!("the fieldPath {field} is not supported in {holder}, so {outcome}"),
            field_advice(path, known),
        ),
    }
}

fn field_advice(path: &str, known: &[&str]) -> Advice {
    for map in ["metadata.labels", "metadata.annotations"] {
        match path.strip_prefix(map).map(|rest| rest.trim_matches(['[', ']', '\'', '"', '.', ' '])) {
            Some("") => {
                return format!("name one key, as in {map}['key'], or use a downwardAPI volume to get all keys")
                    .no_fix();
            }
            Some(key) => {
                return format!("write {map}['{}']", escaped(key)).unsafe_fix(Edit::set(format!("{map}['{key}']")));
            }
            None => {}
        }
    }
    if VARIABLE_FIELDS.contains(&path) {
        return "read it through an environment variable instead".no_fix();
    }
    pick_value(path, known.iter().copied())
}

pub fn resource_ref(selector: ResourceFieldSelector, destination: Destination, outcome: &str, report: &mut Report) {
    if destination == Destination::File {
        required(selector.container_name(), "name the container whose resource this is", outcome, report);
    }
    let field = selector.resource();
    let name = field.as_str();
    match name.strip_prefix("limits.").or(name.strip_prefix("requests.")) {
        Some("cpu") => divisor(selector.divisor(), true, outcome, report),
        Some(bytes) if matches!(bytes, "memory" | "ephemeral-storage") || bytes.starts_with("hugepages-") => {
            divisor(selector.divisor(), false, outcome, report);
        }
        _ if !required(field, "name a resource such as limits.cpu", outcome, report) => {}
        resource => {
            let hint = match resource {
                Some(device) if device.contains('/') => {
                    "replace the reference with the number of devices as a plain value".no_fix()
                }
                _ if matches!(name, "cpu" | "memory") => format!("write limits.{name} or requests.{name}").no_fix(),
                _ => pick_value(name, RESOURCES),
            };
            report.problem(field, format_args!("resourceFieldRef does not support {field}, so {outcome}"), hint);
        }
    }
}

fn divisor(field: Amount, is_cpu: bool, outcome: &str, report: &mut Report) {
    let Some(parsed) = field.parse() else { return };
    // The API server compares the canonical spelling, which keeps the kind of suffix: 1024Ki passes and 1048576 fails.
    let written = written(field);
    let is_power = |divisor, base: i64| (0..=6).any(|power| divisor == Quantity::from(base.pow(power)));
    let is_valid = parsed.is_ok_and(|divisor| match written {
        _ if divisor == Quantity::ZERO => true,
        // The API server does not normalise these spellings of 1, and so rejects them.
        _ if matches!(written.trim_end_matches(char::is_alphabetic), "+1" | "1." | "+1." | "1e0" | "1E0") => false,
        _ if divisor == Quantity::from(1) => true,
        _ if written.trim_end_matches(['E', 'i']).contains(['e', 'E']) => false,
        _ if is_cpu => divisor == Quantity::from_millis(1),
        _ => is_power(divisor, if written.ends_with('i') { 1024 } else { 1000 }),
    });
    if !is_valid {
        let hint = if is_cpu { "use 1 or 1m" } else { "use 1, or 1 with a suffix such as 1Mi or 1G" };
        report.problem(field, format_args!("the divisor {field} is not allowed for this resource, so {outcome}"), hint);
    }
}
