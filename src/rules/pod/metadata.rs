//! The labels, annotations and finalizers of a Pod template.

use std::collections::HashMap;

use super::{APP_ARMOR_ANNOTATION, NO_POD};
use crate::model::kinds::Container;
use crate::rules::checks;
use crate::rules::prelude::*;

rule! {
    /// A label of the Pod template has an invalid key or value.
    ///
    /// A value has at most 63 letters, digits and inner `-`, `_` or `.`. Free text belongs in an annotation.
    Deny "pod/labels",
    checks: [PodGroup => labels],
    example: Example::at(example::POD_TEMPLATE)
        .bad("metadata: {labels: {model: meta-llama/Llama-3}}")
        .good("metadata: {labels: {model: Llama-3}}").finds(".metadata.labels[model]"),
}

fn labels(pod: &PodGroup, report: &mut Report) {
    for (key, value) in pod.template.metadata().labels().iter() {
        let is_valid = Format::QualifiedName.accepts(key) && Format::LabelValue.accepts(value.as_str());
        if !is_valid && !pod.overwritten_labels.contains(&key) {
            checks::label(key, value, NO_POD, report);
        }
    }
}

rule! {
    /// An annotation of the Pod template has an invalid key, or together they exceed 256 KiB.
    Deny "pod/annotations",
    checks: [PodGroup => |pod, report| checks::annotations(pod.template.metadata().annotations(), NO_POD, report)],
    example: Example::at(example::POD_TEMPLATE)
        .bad("metadata: {annotations: {cost center: research}}")
        .good("metadata: {annotations: {cost-center: research}}").finds(".metadata.annotations[cost center]"),
}

rule! {
    /// A finalizer of the Pod template has an invalid name.
    ///
    /// It is copied to each Pod, where every finalizer but those of Kubernetes itself needs a domain.
    Deny "pod/finalizers",
    checks: [PodGroup => |pod, report| checks::built_in_finalizers(pod.template.metadata().finalizers(), NO_POD, report)],
    example: Example::at(example::POD_TEMPLATE)
        .bad("metadata: {finalizers: [cleanup]}")
        .good("metadata: {finalizers: [example.com/cleanup]}").finds(".metadata.finalizers[0]"),
}

rule! {
    /// An annotation that Kubernetes itself reads has a value that it refuses.
    ///
    /// These are the Pod deletion cost, the mirror Pod mark, and the older way to choose an AppArmor or seccomp
    /// profile, which must also agree with the `securityContext`.
    Deny "pod/annotation-values",
    checks: [PodGroup => annotation_values],
    example: Example::at(example::POD_TEMPLATE)
        .bad("metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: high}}")
        .good("metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: '100'}}")
        .finds(".metadata.annotations[controller.kubernetes.io/pod-deletion-cost]"),
}

const SECCOMP_ANNOTATION: &str = "container.seccomp.security.alpha.kubernetes.io/";

fn annotation_values(pod: &PodGroup, report: &mut Report) {
    let mut by_name = None;
    let mut container = |name: &str| -> Option<Container> {
        let index = || pod.written_containers().map(|container| (container.name().as_str(), container)).collect();
        let by_name: &HashMap<_, _> = by_name.get_or_insert_with(index);
        by_name.get(name).copied()
    };
    for (key, value) in pod.template.metadata().annotations().iter() {
        if key == "controller.kubernetes.io/pod-deletion-cost" {
            deletion_cost(value, report);
        } else if key == "kubernetes.io/config.mirror" {
            let message = "this annotation is reserved for the kubelet's static Pods, so the API server rejects other Pods that have it";
            report.problem_if(pod.spec.node_name().is_empty(), value, message, "remove it");
        } else if key == "seccomp.security.alpha.kubernetes.io/pod" {
            let profile = pod.spec.security_context().seccomp_profile();
            seccomp(value, (profile.type_(), profile.localhost_profile()), report);
        } else if let Some(name) = key.strip_prefix(SECCOMP_ANNOTATION) {
            // For a container that does not exist there is nothing to disagree with, and only the value is checked.
            match container(name).map(|container| container.security_context().seccomp_profile()) {
                Some(profile) => seccomp(value, (profile.type_(), profile.localhost_profile()), report),
                None => drop(seccomp_value(value, report)),
            }
        } else if let Some(name) = key.strip_prefix(APP_ARMOR_ANNOTATION) {
            app_armor(pod, name, container(name), value, report);
        }
    }
}

fn deletion_cost(cost: Text, report: &mut Report) {
    if cost.as_str().parse::<i32>().is_err() || (cost != "0" && cost.as_str().starts_with(['+', '0'])) {
        let hint = "write a whole number that fits in 32 bits, without \"+\" or leading zeros";
        report.problem(cost, format_args!("the deletion cost {cost} is not a plain integer, so {NO_POD}"), hint);
    }
}

fn app_armor(pod: &PodGroup, name: &str, container: Option<Container>, value: Text, report: &mut Report) {
    if container.is_none() && !pod.added_containers().any(|added| added.name == name) {
        let message = format_args!(
            "this AppArmor annotation names the container {}, which the Pod does not have, so {NO_POD}",
            quoted(name)
        );
        let names = pod.written_containers().take(32).map(|container| container.name().as_str());
        let key = |near| format!("{}{near}", value.node().key().strip_suffix(name).unwrap_or_default());
        let hint = match closest(name, names) {
            Some(near) => did_you_mean(near).unsafe_fix(Edit::Rename(key(near))),
            None => "end the annotation's key with the name of one of the Pod's containers".no_fix(),
        };
        return report.problem(value, message, hint);
    }
    if !value.is_empty() && profile_type(value.as_str()).is_none() {
        return unknown_profile(value, report);
    }
    // In a Pod, but not in a Job's template, the annotation overrides the profile of the whole Pod.
    let inherited = || pod.spec.security_context().app_armor_profile().if_set().filter(|_| pod.is_made_by_job());
    let own = container.and_then(|container| container.security_context().app_armor_profile().if_set());
    if let Some(profile) = own.or_else(inherited) {
        agrees(value.as_str(), value, (profile.type_(), profile.localhost_profile()), report);
    }
}

fn seccomp(value: Text, field: (Text, Text), report: &mut Report) {
    if let Some(profile) = seccomp_value(value, report) {
        agrees(profile, value, field, report);
    }
}

fn seccomp_value<'a>(value: Text<'a>, report: &mut Report) -> Option<&'a str> {
    let profile = if value == "docker/default" { "runtime/default" } else { value.as_str() };
    let escapes = |path: &str| path.starts_with('/') || path.split('/').any(|segment| segment == "..");
    if profile_type(profile).is_none() || profile.strip_prefix("localhost/").is_some_and(escapes) {
        unknown_profile(value, report);
        return None;
    }
    Some(profile)
}

fn profile_type(profile: &str) -> Option<&'static str> {
    match profile {
        "runtime/default" => Some("RuntimeDefault"),
        "unconfined" => Some("Unconfined"),
        _ => profile.starts_with("localhost/").then_some("Localhost"),
    }
}

fn unknown_profile(value: Text, report: &mut Report) {
    let hint = "use runtime/default, unconfined or localhost/<name>";
    report.problem(value, format_args!("{value} is not a valid profile, so {NO_POD}"), hint);
}

fn agrees(profile: &str, annotation: Text, (kind, name): (Text, Text), report: &mut Report) {
    let is_known = matches!(kind.as_str(), "RuntimeDefault" | "Unconfined" | "Localhost");
    let same_name = profile.strip_prefix("localhost/").is_none_or(|local| name == local);
    if is_known && (profile_type(profile) != kind.get() || !same_name) {
        let message =
            format_args!("the annotation's profile {annotation} differs from the one in securityContext, so {NO_POD}");
        report.problem(annotation, message, "remove the annotation");
    }
}
