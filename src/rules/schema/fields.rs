//! Which fields an object has.

use super::{Record, Slot, is_set, misplaced};
use crate::model::document::Value;
use crate::model::kinds::FormerField;
use crate::rules::prelude::*;

rule! {
    /// A field is not in the CRD: it is misspelt, or indented to the wrong level.
    ///
    /// kubectl refuses the manifest. Helm and other clients that do not ask for strict validation have the field
    /// dropped in silence.
    ///
    /// A field that is newer than `--kuberay-version` or `--jobset-version` gets a warning only, because CRDs are
    /// upgraded apart from their operator.
    pub static UNKNOWN_FIELD = Deny "schema/unknown-field",
    example: Example::at(example::WORKER).bad("numOfHost: 1").good("numOfHosts: 1").finds(".numOfHost"),
}

/// What becomes of a field that the CRD does not have. It depends on the client that writes the object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnknownFields {
    Refused,
    Dropped,
}

pub(super) fn unknown(parent: &Slot<'_>, node: Node<'_>, report: &mut Report<'_>) {
    let (certainty, outcome) = match parent.unknown_fields {
        UnknownFields::Refused => (Certainty::Certain, "kubectl refuses the manifest"),
        UnknownFields::Dropped => (Certainty::Likely, "it would be dropped"),
    };
    report.at_most(certainty, |report| report_unknown(parent, node, outcome, report));
}

fn report_unknown(parent: &Slot<'_>, node: Node<'_>, outcome: &str, report: &mut Report<'_>) {
    if let Some(hint) = value_taken_for_key(parent.node, node) {
        // Report on the parent, because the path of the key would reveal the value, which may be a secret.
        let message = format_args!("YAML takes part of a value here for the name of a field, so {outcome}");
        return report.problem(parent.field(), message, hint);
    }
    let field = Opaque::view(node);
    let key = quoted(node.key());
    if parent.schema.property(node.key()).is_some() {
        let message = format_args!("ray.io/v1alpha1 has no field {key}, so {outcome}");
        return report.problem(field, message, "set apiVersion to ray.io/v1");
    }
    let message = format_args!("unknown field {key}, so {outcome}");
    let Some(former) = FormerField::find(parent.schema, node.key()) else {
        return report.problem(field, message, misplaced::hint(parent, node));
    };
    let target = report.target();
    let operator = parent.kind.operator();
    match former.behaviours.iter().find(|behaviour| behaviour.operator() == operator) {
        Some(behaviour) if target.has(*behaviour) => {}
        Some(behaviour) => {
            let hint =
                format!("only {} has this field; in later releases, use {}", behaviour.first(), former.successor);
            report.problem_if(!target.doubts_version(operator), field, message, hint);
        }
        None => report.problem(field, message, format_args!("use {} instead", former.successor)),
    }
}

/// The hint for an unknown key that is really the value of a variable or part of a command line, and may be a secret.
fn value_taken_for_key(parent: Node<'_>, node: Node<'_>) -> Option<&'static str> {
    let is_variable = parent.parent().is_some_and(|list| list.key() == "env");
    let has_value = !matches!(node.value(), Value::Null);
    match node.key().split_once([':', '=']) {
        Some((name, _)) if is_variable || matches!(name, "value" | "entrypoint" | "command" | "args") => {
            Some("write each field as \"key: value\", with a space after the colon")
        }
        None if has_value || closest(node.key(), ["name", "value", "valueFrom"]).is_some() => None,
        None if is_variable || node.key().contains(' ') => Some("put a value that has a comma in quotes"),
        _ => None,
    }
}

pub(super) fn newer(slot: &Slot<'_>, report: &mut Report<'_>) {
    let Some(behaviour) = slot.property.and_then(|property| property.since) else { return };
    // An object read from a cluster has the defaults written out.
    let is_default = super::values::is_default(slot);
    if !report.target().has(behaviour) && !is_default {
        let release = behaviour.first();
        let message =
            format_args!("{} was added in {release}, so this older release rejects or ignores it", slot.node.key());
        report.warning(slot.field(), message, "remove it, or upgrade the operator and its CRDs");
    }
}

rule! {
    /// A key is written twice in one mapping, or stands before a `<<` that also sets it.
    ///
    /// kubectl keeps the later value and says nothing, so the earlier one is lost. Equal values raise nothing.
    pub static DUPLICATE_KEY = Warn "yaml/duplicate-key",
}

rule! {
    /// A field that the CRD requires is absent or null.
    Deny "schema/missing-field",
    checks: [Record => missing],
    example: Example::at(example::WORKER).bad("groupName: null").good("groupName: workers").finds(".groupName"),
}

fn missing(Record(slot): &Record<'_>, report: &mut Report<'_>) {
    let required = slot.schema.properties().iter().filter(|property| property.is_required_in(slot.version));
    for property in required.filter(|property| property.default.is_none()) {
        let key = property.key;
        let node = slot.node.child(property.key);
        if !is_set(node) {
            let hint = match property.one_of {
                [] if node.is_missing() => format!("add {key}"),
                [] if property.schema.properties().is_empty() => format!("give {key} a value"),
                [] => "write its fields under it, indented further".to_owned(),
                values => format!("set it to {}", alternatives(values)),
            };
            let state = if node.is_missing() { "missing" } else { "empty" };
            report.problem(Opaque::view(node), format_args!("{key} is {state}, and the API server requires it"), hint);
        }
    }
}
