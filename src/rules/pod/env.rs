//! Environment variables. No message here may hold a value, nor a name that may have one pasted into it.

use super::NO_POD;
use super::downward::{self, Destination};
use super::subjects::EnvReference;
use crate::model::kinds::{EnvFromSource, EnvVar, FileKeySelector};
use crate::rules::checks::*;
use crate::rules::prelude::*;

rule! {
    /// The name of an environment variable, or an `envFrom` prefix, is invalid.
    ///
    /// A name is printable ASCII without `=`. Kubernetes 1.31 and older take only letters, digits, `_`, `-` and `.`,
    /// and no digit first.
    Deny "pod/env-name",
    checks: [EnvVar => variable_name, EnvFromSource => prefix],
    example: Example::at(example::CONTAINER)
        .bad("env: [{name: NCCL_DEBUG=INFO}]")
        .good("env: [{name: NCCL_DEBUG, value: INFO}]").finds(".env[0].name"),
}

fn variable_name(variable: &EnvVar, report: &mut Report) {
    let name = variable.name();
    if !is_portable(name.as_str()) && required(name, "name the variable, or remove the entry", NO_POD, report) {
        unusual_name(name, "variable's name", report);
    }
}

fn prefix(source: &EnvFromSource, report: &mut Report) {
    if source.prefix().non_empty().is_some_and(|prefix| !is_portable(prefix)) {
        unusual_name(source.prefix(), "prefix", report);
    }
}

/// Whether every version of Kubernetes takes the name.
#[inline]
fn is_portable(name: &str) -> bool {
    // Test every byte rather than stop early: a fold has no branch to mispredict, and names are short.
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'-') | (byte == b'.');
    !matches!(name.as_bytes(), [] | [b'0'..=b'9', ..] | [b'.'] | [b'.', b'.', ..])
        && name.bytes().fold(true, |all, byte| all & is_plain(byte))
}

fn unusual_name(name: Text, what: &str, report: &mut Report) {
    let plain = "use letters, digits and \"_\", with no digit first";
    if name.as_str().contains('=') {
        let hint = "write the part before \"=\" as name, and the part after it as value";
        report.problem(name, format_args!("the {what} contains \"=\", so {NO_POD}"), hint);
    } else if let Some(character) = name.as_str().chars().find(|character| !matches!(character, ' '..='~')) {
        report.problem(name, format_args!("the {what} contains {character:?}, so {NO_POD}"), plain);
    } else {
        let message = format_args!("this {what} needs Kubernetes 1.32, so on older versions {NO_POD}");
        report.problem_on_kubernetes(..=31, name, message, plain);
    }
}

/// Every check of a variable's `valueFrom`, under the caller's rule.
pub fn value_from(variable: EnvVar, outcome: &str, report: &mut Report) {
    if let Some(source) = variable.value_from().if_set() {
        let reference = EnvReference { variable, source, volumes: None };
        for check in [one_source, field_ref, resource_ref, key_ref] {
            check(&reference, outcome, report);
        }
    }
}

rule! {
    /// A variable's `valueFrom` has no source or several, or the variable also has a `value`.
    Deny "pod/env-source",
    checks: [EnvReference => |reference, report| one_source(reference, NO_POD, report)],
    example: Example::at(example::CONTAINER)
        .bad("env: [{name: TOKEN, value: unset, valueFrom: {secretKeyRef: {name: hub, key: token}}}]")
        .good("env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: hub, key: token}}}]").finds(".env[0].valueFrom"),
}

const SOURCES: [&str; 4] = ["secretKeyRef", "configMapKeyRef", "fieldRef", "resourceFieldRef"];

fn one_source(&EnvReference { variable, source, .. }: &EnvReference, outcome: &str, report: &mut Report) {
    if let Some(file) = source.file_key_ref().if_set() {
        if set_keys(source).any(|key| SOURCES.contains(&key)) {
            from_kubernetes(35, file, report, |_, report| {
                report.problem(
                    file,
                    format_args!("valueFrom has both fileKeyRef and another source, so {outcome}"),
                    "keep only one",
                );
            });
        } else if report.target().kubernetes().is_none_or(|version| version.minor < 35) {
            let message = format_args!(
                "fileKeyRef needs Kubernetes 1.35 or the feature gate EnvFiles, so without either {outcome}"
            );
            report.warning(file, message, "take the value from a ConfigMap or a Secret");
        }
    } else if !exactly_one(source, "the source in valueFrom", &SOURCES, outcome, report) {
        return;
    }
    if !variable.value().is_empty() {
        let message = format_args!("the variable has both value and valueFrom, so {outcome}");
        report.problem(source, message, "keep only one");
    }
}

rule! {
    /// A variable's `fieldRef` names a field that a container cannot read.
    ///
    /// A single label is written `metadata.labels['key']`, with single quotes. All labels at once can only go into a
    /// `downwardAPI` volume.
    Deny "pod/env-field-ref",
    checks: [EnvReference => |reference, report| field_ref(reference, NO_POD, report)],
    example: Example::at(example::CONTAINER)
        .bad("env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIp}}}]")
        .good("env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]")
        .finds(".env[0].valueFrom.fieldRef.fieldPath"),
}

fn field_ref(reference: &EnvReference, outcome: &str, report: &mut Report) {
    if let Some(selector) = reference.source.field_ref().if_set() {
        downward::field_ref(selector, Destination::Variable, outcome, report);
    }
}

rule! {
    /// A variable's `resourceFieldRef` names a resource that a container cannot read, or has an invalid divisor.
    ///
    /// Only CPU, memory, ephemeral storage and huge pages can be read, so the number of GPUs cannot.
    Deny "pod/env-resource-ref",
    checks: [EnvReference => |reference, report| resource_ref(reference, NO_POD, report)],
    example: Example::at(example::CONTAINER)
        .bad("env: [{name: THREADS, valueFrom: {resourceFieldRef: {resource: cpu}}}]")
        .good("env: [{name: THREADS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]")
        .finds(".env[0].valueFrom.resourceFieldRef.resource"),
}

fn resource_ref(reference: &EnvReference, outcome: &str, report: &mut Report) {
    if let Some(selector) = reference.source.resource_field_ref().if_set() {
        downward::resource_ref(selector, Destination::Variable, outcome, report);
    }
}

rule! {
    /// A variable refers to a Secret, a ConfigMap or a file by a name or a key that cannot exist.
    ///
    /// The Pod is rejected even with `optional: true`.
    Deny "pod/env-key-ref",
    checks: [EnvReference => |reference, report| key_ref(reference, NO_POD, report)],
    example: Example::at(example::CONTAINER)
        .bad("env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: hub_token, key: token}}}]")
        .good("env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: hub-token, key: token}}}]")
        .finds(".env[0].valueFrom.secretKeyRef.name"),
}

fn key_ref(reference: &EnvReference, outcome: &str, report: &mut Report) {
    if let Some(secret) = reference.source.secret_key_ref().if_set() {
        secret_name(secret.name(), "the Secret's name", Format::Subdomain, outcome, report);
        secret_name(secret.key(), "the Secret's key", Format::ConfigKey, outcome, report);
    }
    if let Some(config_map) = reference.source.config_map_key_ref().if_set() {
        named(config_map.name(), "the ConfigMap name", Format::Subdomain, outcome, report);
        named(config_map.key(), "the key", Format::ConfigKey, outcome, report);
    }
    from_kubernetes(35, reference.source.file_key_ref(), report, |file, report| {
        file_key_ref(reference, file, outcome, report);
    });
}

/// Like [`named`], without repeating the text: a common mistake is to put the secret itself here.
fn secret_name(field: Text, what: &str, format: Format, outcome: &str, report: &mut Report) {
    if let Err(flaw) = format.check(field.as_str()) {
        report.problem(
            field,
            format_args!("{what} {flaw}, so {outcome}"),
            format_args!("use {}", format.description()),
        );
    }
}

fn file_key_ref(reference: &EnvReference, file: FileKeySelector, outcome: &str, report: &mut Report) {
    let (key, volume) = (file.key(), file.volume_name());
    if key.is_empty() || key.as_str().contains(|character| !matches!(character, ' '..='<' | '>'..='~')) {
        let message = format_args!("the key is not a valid variable name, so {outcome}");
        report.problem(key, message, "use printable ASCII without \"=\"");
    }
    if required(file.path(), "name the file within the volume", outcome, report) {
        no_backsteps(file.path(), outcome, report);
    }
    if named(volume, "the volume name", Format::Label, outcome, report)
        && let Some(volumes) = reference.volumes
        && (!volumes.all.contains(&volume.as_str()) || volumes.external.contains(&volume.as_str()))
    {
        let message = format_args!("the Pod has no emptyDir volume {volume}, so {outcome}");
        report.problem(volume, message, "name the emptyDir that an init container writes the file to");
    }
}

rule! {
    /// An `envFrom` entry does not name exactly one ConfigMap or Secret, or the name is invalid.
    Deny "pod/env-from",
    checks: [EnvFromSource => env_from],
    example: Example::at(example::CONTAINER)
        .bad("envFrom: [{configMapRef: {name: settings}, secretRef: {name: tokens}}]")
        .good("envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: tokens}}]").finds(".envFrom[0]"),
}

fn env_from(source: &EnvFromSource, report: &mut Report) {
    exactly_one(*source, "the source of this envFrom entry", &["configMapRef", "secretRef"], NO_POD, report);
    // The API server validates these names like a generateName, so it ignores a final hyphen and the character before
    // it.
    let is_overlooked = |name: Text| match name.as_str().as_bytes() {
        [start @ .., _, b'-'] => Format::Subdomain.accepts(&format!("{}a", String::from_utf8_lossy(start))),
        _ => false,
    };
    if let Some(config_map) = source.config_map_ref().if_set().filter(|it| !is_overlooked(it.name())) {
        named(config_map.name(), "the ConfigMap name", Format::Subdomain, NO_POD, report);
    }
    if let Some(secret) = source.secret_ref().if_set().filter(|it| !is_overlooked(it.name())) {
        secret_name(secret.name(), "the Secret's name", Format::Subdomain, NO_POD, report);
    }
}
