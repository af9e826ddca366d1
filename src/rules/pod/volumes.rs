//! The volumes of a Pod, and the sources in common use.

use super::containers::PULL_POLICIES;
use super::subjects::{VolumeSource, each_volume, source_keys};
use super::{NO_POD, resources, volume_drivers};
use crate::model::kinds::{CsiVolumeSource, Volume};
use crate::rules::checks::*;
use crate::rules::prelude::*;

rule! {
    /// A volume has no name, an invalid one, or that of another volume.
    ///
    /// A name has 1 to 63 lower-case letters, digits and inner hyphens, whatever the ConfigMap or claim behind it is called.
    Deny "pod/volume-name",
    checks: [PodGroup => names],
    example: Example::at(example::POD)
        .bad("volumes: [{name: config.yaml, configMap: {name: config.yaml}}]")
        .good("volumes: [{name: config, configMap: {name: config.yaml}}]").finds(".volumes[0].name"),
}

fn names(pod: &PodGroup, report: &mut Report) {
    let mut seen = Seen::default();
    each_volume(pod, report, |volume, report| {
        let name = volume.name();
        if named(name, "the volume name", Format::Label, NO_POD, report) && !seen.insert(name.as_str()) {
            report.problem(name, format_args!("another volume is named {name} too, so {NO_POD}"), "rename one");
        }
    });
}

rule! {
    /// A volume has several sources.
    ///
    /// This often follows a merge of two manifests, which keeps the old source beside the new. `{}` counts as one.
    Deny "pod/volume-source",
    checks: [PodGroup => |pod, report| each_volume(pod, report, one_source)],
    example: Example::at(example::POD)
        .bad("volumes: [{name: data, emptyDir: {}, persistentVolumeClaim: {claimName: data}}]")
        .good("volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]").finds(".volumes[0]"),
}

fn one_source(volume: Volume, report: &mut Report) {
    let keys = source_keys(volume, report.target());
    let sources = keys.clone().filter(|key| Volume::SCHEMA.property(key).is_some());
    if keys.count() > 1 && sources.clone().count() > 1 {
        several(volume, sources, NO_POD, report);
    }
}

rule! {
    /// A volume's source lacks a field that it needs.
    ///
    /// Mind the keys: a `secret` has `secretName`, a `configMap` has `name` and a `persistentVolumeClaim` has `claimName`.
    Deny "pod/volume-required",
    checks: [VolumeSource => required_fields],
    example: Example::at(example::POD)
        .bad("volumes: [{name: keys, secret: {}}]")
        .good("volumes: [{name: keys, secret: {secretName: keys}}]").finds(".volumes[0].secret.secretName"),
}

fn required_fields(&VolumeSource { volume, kind }: &VolumeSource, report: &mut Report) {
    let mut need = |field, hint: &str| {
        required(field, hint, NO_POD, report);
    };
    match kind {
        "emptyDir" => {}
        "persistentVolumeClaim" => need(volume.persistent_volume_claim().claim_name(), "name the claim in claimName"),
        "configMap" => need(volume.config_map().name(), "name the ConfigMap"),
        "secret" => need(volume.secret().secret_name(), "name the Secret in secretName"),
        "hostPath" => need(volume.host_path().path(), "give the path on the node"),
        "csi" => need(volume.csi().driver(), "name the CSI driver"),
        "nfs" => {
            need(volume.nfs().server(), "give the server's host name or address");
            need(volume.nfs().path(), "give the exported path");
        }
        "ephemeral" => {
            let template = volume.ephemeral().volume_claim_template();
            if !template.is_set() {
                let message = format_args!("volumeClaimTemplate is missing, so {NO_POD}");
                report.problem(template, message, "add one with accessModes and a size, or use emptyDir");
            }
        }
        "image" => need(volume.image().reference(), "name the image"),
        _ => volume_drivers::required_fields(volume, kind, report),
    }
}

rule! {
    /// A field of a volume's source has an invalid value.
    Deny "pod/volume-value",
    checks: [VolumeSource => values],
    example: Example::at(example::POD)
        .bad("volumes: [{name: data, hostPath: {path: /mnt/data, type: directory}}]")
        .good("volumes: [{name: data, hostPath: {path: /mnt/data, type: Directory}}]")
        .finds(".volumes[0].hostPath.type"),
}

const HOST_PATH_TYPES: [&str; 7] =
    ["Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice"];

fn values(&VolumeSource { volume, kind }: &VolumeSource, report: &mut Report) {
    match kind {
        "emptyDir" => {
            let size = volume.empty_dir().size_limit();
            size.parse().into_iter().for_each(|parsed| resources::quantity(size, parsed, report));
        }
        "hostPath" => {
            no_backsteps(volume.host_path().path(), NO_POD, report);
            one_of(volume.host_path().type_(), &HOST_PATH_TYPES, NO_POD, report);
        }
        "nfs" => {
            let path = volume.nfs().path();
            if let Some(relative) = path.non_empty().filter(|path| !path.starts_with('/')) {
                let hint = write_value(Safety::Unsafe, &format!("/{relative}"));
                report.problem(path, format_args!("the NFS path {path} is not absolute, so {NO_POD}"), hint);
            }
        }
        "csi" => csi(volume.csi(), report),
        "image" => {
            one_of(volume.image().pull_policy(), &PULL_POLICIES, NO_POD, report);
        }
        _ => volume_drivers::values(volume, kind, report),
    }
}

fn csi(csi: CsiVolumeSource, report: &mut Report) {
    let (field, driver) = (csi.driver(), csi.driver().as_str());
    if driver.len() > 63 {
        let message =
            format_args!("the driver name is {} characters long and the limit is 63, so {NO_POD}", driver.len());
        report.problem(field, message, "use the name that kubectl get csidrivers shows");
    } else if !driver.is_empty() && !Format::Subdomain.accepts(driver) {
        report.require_format(field, "the driver name", &driver.to_lowercase(), Format::Subdomain, NO_POD);
    }
    if let Some(secret) = csi.node_publish_secret_ref().if_set() {
        named(secret.name(), "the Secret name", Format::Subdomain, NO_POD, report);
    }
}

rule! {
    /// The claim template of an ephemeral volume is invalid.
    ///
    /// It needs an access mode and a size. Its metadata can only have labels and annotations.
    Deny "pod/claim-spec",
    checks: [VolumeSource => claim_template],
    example: Example::at(example::POD)
        .bad("
            volumes:
              - name: scratch
                ephemeral: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 1Ti}}}}}")
        .good("
            volumes:
              - name: scratch
                ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Ti}}}}}")
        .finds(".volumes[0].ephemeral.volumeClaimTemplate.spec.accessModes"),
}

fn claim_template(source: &VolumeSource, report: &mut Report) {
    let template = source.volume.ephemeral().volume_claim_template();
    if source.kind != "ephemeral" || !template.is_set() {
        return;
    }
    let metadata = template.metadata();
    labels(metadata.labels(), NO_POD, report);
    annotations(metadata.annotations(), NO_POD, report);
    let others = [
        ("name", !metadata.name().is_empty()),
        ("namespace", !metadata.namespace().is_empty()),
        ("finalizers", !metadata.finalizers().is_empty()),
    ];
    for (key, _) in others.into_iter().filter(|(_, is_set)| *is_set) {
        let message = format_args!("a volumeClaimTemplate cannot have metadata.{key}, so {NO_POD}");
        report.problem(Opaque::view(metadata.node().child(key)), message, "remove it");
    }
    claim_spec(template.spec(), NO_POD, report);
    data_sources_agree(template.spec(), NO_POD, report);
}
