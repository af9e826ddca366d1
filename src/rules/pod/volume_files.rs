//! Volumes whose files Kubernetes writes: ConfigMaps, Secrets, the downward API and projections of them.

use super::NO_POD;
use super::downward::{self, Destination};
use super::subjects::VolumeSource;
use crate::model::kinds::{DownwardApiVolumeFile, KeyToPath, VolumeProjection};
use crate::rules::checks::*;
use crate::rules::prelude::*;

rule! {
    /// An item of a ConfigMap or Secret volume has no key, an invalid path, or a file mode above 0777.
    ///
    /// A mode is a number like any other: `644` is not `0644`, which is 420.
    Deny "pod/volume-items",
    checks: [VolumeSource => keyed_files],
    example: Example::at(example::POD)
        .bad("volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 755}}]")
        .good("volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]")
        .finds(".volumes[0].configMap.defaultMode"),
}

fn keyed_files(&VolumeSource { volume, kind }: &VolumeSource, report: &mut Report) {
    let (default_mode, items) = match kind {
        "configMap" => (volume.config_map().default_mode(), volume.config_map().items()),
        "secret" => (volume.secret().default_mode(), volume.secret().items()),
        _ => return,
    };
    mode(default_mode, report);
    items.iter().for_each(|item| keyed_file(item, report));
}

fn keyed_file(item: KeyToPath, report: &mut Report) {
    required(item.key(), "name the key that the file is made from", NO_POD, report);
    file_path(item.path(), report);
    mode(item.mode(), report);
}

fn mode(field: Int, report: &mut Report) {
    let Some(mode) = field.get().filter(|mode| !(0..=0o777).contains(mode)) else { return };
    let hint = match i64::from_str_radix(&mode.to_string(), 8) {
        Ok(meant @ 0..=0o777) => format!("write 0{mode} in YAML, or {meant} in JSON").unsafe_fix(Edit::set(meant)),
        _ => "use 0 to 0777 in YAML, or 0 to 511 in JSON".no_fix(),
    };
    report.problem(
        field,
        format_args!("the file mode {mode} is not between 0 and 511 (0777 in octal), so {NO_POD}"),
        hint,
    );
}

fn file_path(path: Text, report: &mut Report) {
    if required(path, "name the file within the volume", NO_POD, report)
        && relative_path(path, NO_POD, report)
        && path.as_str().starts_with("..")
    {
        let message = format_args!("a path must not start with \"..\", so {NO_POD}");
        report.problem(path, message, "choose another name");
    }
}

rule! {
    /// An item of a `downwardAPI` volume has an invalid path or mode, or refers to something that a file cannot hold.
    ///
    /// Fields of `spec` and `status` can only go into environment variables.
    Deny "pod/volume-downward",
    checks: [VolumeSource => downward_files],
    example: Example::at(example::POD)
        .bad("volumes: [{name: info, downwardAPI: {items: [{path: id, fieldRef: {fieldPath: status.podIP}}]}}]")
        .good("volumes: [{name: info, downwardAPI: {items: [{path: id, fieldRef: {fieldPath: metadata.name}}]}}]")
        .finds(".volumes[0].downwardAPI.items[0].fieldRef.fieldPath"),
}

fn downward_files(source: &VolumeSource, report: &mut Report) {
    if source.kind == "downwardAPI" {
        mode(source.volume.downward_api().default_mode(), report);
        source.volume.downward_api().items().iter().for_each(|item| downward_file(item, report));
    }
}

fn downward_file(item: DownwardApiVolumeFile, report: &mut Report) {
    file_path(item.path(), report);
    mode(item.mode(), report);
    exactly_one(item, "the file's source", &["fieldRef", "resourceFieldRef"], NO_POD, report);
    if let Some(selector) = item.field_ref().if_set() {
        downward::field_ref(selector, Destination::File, NO_POD, report);
    } else if let Some(selector) = item.resource_field_ref().if_set() {
        downward::resource_ref(selector, Destination::File, NO_POD, report);
    }
}

rule! {
    /// A source of a `projected` volume is invalid, or two of them write the same file.
    ///
    /// Each entry of `sources` holds one source. A ServiceAccount token lasts at least 600 seconds.
    Deny "pod/volume-projected",
    checks: [VolumeSource => projected],
    example: Example::at(example::POD)
        .bad("volumes: [{name: token, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 60}}]}}]")
        .good("volumes: [{name: token, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 600}}]}}]")
        .finds(".volumes[0].projected.sources[0].serviceAccountToken.expirationSeconds"),
}

fn projected(source: &VolumeSource, report: &mut Report) {
    if source.kind == "projected" {
        let mut paths = Seen::default();
        mode(source.volume.projected().default_mode(), report);
        source.volume.projected().sources().iter().for_each(|entry| projection(entry, &mut paths, report));
    }
}

fn projection<'a>(entry: VolumeProjection<'a>, paths: &mut Seen<&'a str>, report: &mut Report) {
    // Trust bundles and Pod certificates are dropped unless a feature gate is on.
    let kinds =
        set_keys(entry).filter(|key| matches!(*key, "secret" | "configMap" | "downwardAPI" | "serviceAccountToken"));
    if kinds.clone().count() > 1 {
        let message = format_args!("one entry of sources holds {}, so {NO_POD}", all_of(kinds));
        report.problem(entry, message, "give each an entry of its own");
    }
    let mut claim = |path: Text<'a>, report: &mut Report| {
        if !path.is_empty() && !paths.insert(path.as_str()) {
            report.problem(
                path,
                format_args!("two items write the file {path}, so {NO_POD}"),
                "give each its own path",
            );
        }
    };
    let secret = entry.secret().if_set().map(|secret| ("name the Secret", secret.name(), secret.items()));
    let config_map = entry.config_map().if_set().map(|map| ("name the ConfigMap", map.name(), map.items()));
    for (hint, name, items) in secret.into_iter().chain(config_map) {
        required(name, hint, NO_POD, report);
        for item in items {
            keyed_file(item, report);
            claim(item.path(), report);
        }
    }
    for item in entry.downward_api().items() {
        downward_file(item, report);
        claim(item.path(), report);
    }
    if let Some(token) = entry.service_account_token().if_set() {
        file_path(token.path(), report);
        within(token.expiration_seconds(), 600..=1 << 32, NO_POD, report);
    }
}
