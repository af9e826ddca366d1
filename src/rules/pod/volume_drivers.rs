//! The volume sources that are built into Kubernetes for one storage product each. CSI has replaced most of them.

use super::NO_POD;
use crate::model::kinds::*;
use crate::rules::checks::*;
use crate::rules::prelude::*;

pub fn required_fields(volume: Volume, kind: &str, report: &mut Report) {
    let source = || volume.node().find(kind);
    let keys: &[&str] = match kind {
        "awsElasticBlockStore" | "cinder" | "portworxVolume" => &["volumeID"],
        "azureDisk" => &["diskName", "diskURI"],
        "azureFile" => &["secretName", "shareName"],
        "flexVolume" => &["driver"],
        "gcePersistentDisk" => &["pdName"],
        "gitRepo" => &["repository"],
        "glusterfs" => &["endpoints", "path"],
        "iscsi" => &["targetPortal", "iqn"],
        "photonPersistentDisk" => &["pdID"],
        "quobyte" => &["registry", "volume"],
        "rbd" => &["image"],
        "scaleIO" => &["gateway", "system", "volumeName"],
        "storageos" => &["volumeName"],
        "vsphereVolume" => &["volumePath"],
        _ => &[],
    };
    let hint = format_args!("add it to the {kind} volume");
    for field in keys.iter().filter_map(|key| Some(source()?.child(key))) {
        required(Text::view(field), hint, NO_POD, report);
    }
    match (kind, source()) {
        ("cephfs" | "rbd", Some(ceph)) => {
            not_empty(List::<Text>::view(ceph.child("monitors")), "list the Ceph monitors", NO_POD, report);
        }
        ("cinder" | "storageos", Some(source)) => {
            if let Some(secret) = LocalObjectReference::view(source.child("secretRef")).if_set() {
                required(secret.name(), "name the Secret, or remove secretRef", NO_POD, report);
            }
        }
        _ => {}
    }
}

pub fn values(volume: Volume, kind: &str, report: &mut Report) {
    match kind {
        "awsElasticBlockStore" => byte(volume.aws_elastic_block_store().partition(), report),
        "gcePersistentDisk" => byte(volume.gce_persistent_disk().partition(), report),
        "azureDisk" => azure_disk(volume.azure_disk(), report),
        "fc" => fibre_channel(volume.fc(), report),
        "flexVolume" => flex_options(volume.flex_volume().options(), report),
        "flocker" => flocker(volume.flocker(), report),
        "gitRepo" => {
            relative_path(volume.git_repo().directory(), NO_POD, report);
        }
        "iscsi" => iscsi(volume.name(), volume.iscsi(), report),
        "quobyte" => quobyte(volume.quobyte(), report),
        "storageos" => {
            named_if_given(volume.storageos().volume_name(), "the volume name", Format::Label, NO_POD, report);
            named_if_given(volume.storageos().volume_namespace(), "the namespace", Format::Label, NO_POD, report);
        }
        _ => {}
    }
}

fn byte(field: Int, report: &mut Report) {
    within(field, 0..=255, NO_POD, report);
}

fn azure_disk(disk: AzureDiskVolumeSource, report: &mut Report) {
    one_of_if_set(disk.caching_mode(), &["None", "ReadOnly", "ReadWrite"], NO_POD, report);
    let start = if disk.kind() == "Managed" { "/subscriptions/" } else { "https://" };
    if one_of_if_set(disk.kind(), &["Shared", "Dedicated", "Managed"], NO_POD, report)
        && disk.disk_uri().non_empty().is_some_and(|uri| !uri.starts_with(start))
    {
        let message = format_args!("for this kind of disk the diskURI must start with {start}, so {NO_POD}");
        report.problem(disk.disk_uri(), message, "use kind: Managed with a resource id, and any other kind with a URL");
    }
}

fn fibre_channel(fc: FcVolumeSource, report: &mut Report) {
    if fc.target_wwns().is_empty() == fc.wwids().is_empty() {
        let message = format_args!("an fc volume needs either targetWWNs or wwids, so {NO_POD}");
        report.problem(fc, message, "give exactly one of the two");
    } else if !fc.target_wwns().is_empty() {
        required_within(fc.lun(), 0..=255, NO_POD, report);
    }
}

fn flex_options(options: Map<Text>, report: &mut Report) {
    for (key, value) in options.iter() {
        let domain = format!(".{}", key.split('/').next().unwrap_or(key).to_lowercase());
        if domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io") {
            let message = format_args!("options under kubernetes.io and k8s.io are reserved, so {NO_POD}");
            report.problem(value, message, "remove it");
        }
    }
}

fn flocker(flocker: FlockerVolumeSource, report: &mut Report) {
    let name = flocker.dataset_name();
    if name.is_empty() == flocker.dataset_uuid().is_empty() {
        let message = format_args!("a flocker volume needs either datasetName or datasetUUID, so {NO_POD}");
        report.problem(flocker, message, "give exactly one of the two");
    } else if name.as_str().contains('/') {
        report.problem(name, format_args!("the dataset name {name} contains \"/\", so {NO_POD}"), "remove the slash");
    }
}

fn iscsi(volume_name: Text, iscsi: IscsiVolumeSource, report: &mut Report) {
    byte(iscsi.lun(), report);
    let initiator = iscsi.initiator_name();
    for name in [Some(iscsi.iqn()).filter(|iqn| !iqn.is_empty()), initiator.if_set()].into_iter().flatten() {
        if !is_iscsi_name(name.as_str()) {
            let hint = "write one such as iqn.2001-04.com.example:storage";
            report.problem(name, format_args!("{name} is not a valid iSCSI name, so {NO_POD}"), hint);
        }
    }
    if (iscsi.chap_auth_discovery().is_true() || iscsi.chap_auth_session().is_true()) && !iscsi.secret_ref().is_set() {
        let message = format_args!("CHAP is on and there is no secretRef, so {NO_POD}");
        report.problem(iscsi.secret_ref(), message, "name the Secret with the credentials");
    }
    if initiator.is_set() && volume_name.as_str().len() + iscsi.target_portal().as_str().len() > 63 {
        let message =
            format_args!("with an initiatorName, the name and targetPortal exceed 63 characters, so {NO_POD}");
        report.problem(volume_name, message, "shorten the volume's name");
    }
}

/// Whether `name` is an iSCSI name. This accepts a little more than the API server, whose `iqn` pattern is not
/// anchored.
fn is_iscsi_name(name: &str) -> bool {
    let is_id =
        |length| name.get(4..).is_some_and(|id| id.len() == length && id.bytes().all(|it| it.is_ascii_alphanumeric()));
    match name.get(..3) {
        Some("iqn") => name.contains("iqn.") && name.contains('-') && name.contains(':'),
        Some("eui") => is_id(16),
        Some("naa") => is_id(32),
        _ => false,
    }
}

fn quobyte(quobyte: QuobyteVolumeSource, report: &mut Report) {
    let registry = quobyte.registry();
    let tenant = quobyte.tenant();
    if tenant.as_str().len() > 64 {
        report.problem(tenant, format_args!("the tenant is over 64 characters long, so {NO_POD}"), "use its UUID");
    }
    if registry.non_empty().is_some_and(|pairs| pairs.split(',').any(|pair| !pair.contains(':'))) {
        let message = format_args!("the registry {registry} lacks a port, so {NO_POD}");
        report.problem(registry, message, "write host:port, with commas between several");
    }
}
