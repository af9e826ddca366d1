//! The spec of a PersistentVolumeClaim.

use super::*;
use crate::model::kinds::PersistentVolumeClaimSpec;
use crate::rules::prelude::*;

const ACCESS_MODES: [&str; 4] = ["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"];

pub fn claim_spec(spec: PersistentVolumeClaimSpec, outcome: &str, report: &mut Report) {
    access_modes(spec.access_modes(), outcome, report);
    storage(spec.resources().requests().at("storage"), outcome, report);
    for (_, amount) in spec.resources().requests().iter().chain(spec.resources().limits().iter()) {
        well_formed(amount, outcome, report);
    }
    named_if_given(spec.storage_class_name(), "the StorageClass name", Format::Subdomain, outcome, report);
    one_of_if_set(spec.volume_mode(), &["Filesystem", "Block"], outcome, report);
    selector(spec.selector(), outcome, report);
    from_kubernetes(34, spec.volume_attributes_class_name(), report, |name, report| {
        named_if_given(name, "the VolumeAttributesClass name", Format::Subdomain, outcome, report);
    });
    // A reference into another namespace depends on an alpha gate.
    if let Some(source) = spec.data_source_ref().if_set().filter(|source| source.namespace().is_empty()) {
        data_source(source.api_group(), source.kind(), source.name(), outcome, report);
    }
}

pub fn access_modes(modes: List<Text>, outcome: &str, report: &mut Report) {
    not_empty(modes, "add ReadWriteOnce, or ReadWriteMany for a volume that nodes share", outcome, report);
    let mut exclusive = false;
    let mut shared = false;
    for mode in modes {
        if required_one_of(mode, &ACCESS_MODES, outcome, report) {
            exclusive |= mode == "ReadWriteOncePod";
            shared |= mode != "ReadWriteOncePod";
        }
    }
    if exclusive && shared {
        let message = format_args!("ReadWriteOncePod is listed with another access mode, so {outcome}");
        report.problem(modes, message, "list it alone, or leave it out");
    }
}

fn storage(size: Amount, outcome: &str, report: &mut Report) {
    let hint = "set resources.requests.storage to a size such as 10Gi";
    match size.parse() {
        None => report.problem(size, format_args!("the claim has no storage request, so {outcome}"), hint),
        Some(Ok(bytes)) if !bytes.is_positive() => {
            report.problem(size, format_args!("the claim requests {size} of storage, so {outcome}"), hint);
        }
        Some(_) => {}
    }
}

fn data_source(group: Text, kind: Text, name: Text, outcome: &str, report: &mut Report) {
    required(name, "name the object to copy from", outcome, report);
    named_if_given(group, "the API group", Format::Subdomain, outcome, report);
    if required(kind, "use PersistentVolumeClaim or VolumeSnapshot", outcome, report)
        && group.is_empty()
        && kind != "PersistentVolumeClaim"
    {
        let hint = "set apiGroup, which is snapshot.storage.k8s.io for a VolumeSnapshot";
        report.problem(group, format_args!("a source of kind {kind} has no apiGroup, so {outcome}"), hint);
    }
}

/// Checks `dataSource`, and that it agrees with `dataSourceRef`. Only the claim of an ephemeral volume needs the check:
/// in a standalone claim, the API server drops a bad `dataSource` instead.
pub fn data_sources_agree(spec: PersistentVolumeClaimSpec, outcome: &str, report: &mut Report) {
    let Some(source) = spec.data_source().if_set() else { return };
    data_source(source.api_group(), source.kind(), source.name(), outcome, report);
    let Some(other) = spec.data_source_ref().if_set().filter(|other| other.namespace().is_empty()) else { return };
    let pairs = [(source.api_group(), other.api_group()), (source.kind(), other.kind()), (source.name(), other.name())];
    if pairs.iter().any(|(one, other)| one.as_str() != other.as_str()) {
        report.problem(
            source,
            format_args!("dataSource and dataSourceRef differ, so {outcome}"),
            "keep only one of the two",
        );
    }
}
