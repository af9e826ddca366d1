//! `apiVersion`, `kind` and `metadata`, which every Kubernetes object has.

use crate::model::kinds::AnyObject;
use crate::model::view::schema::Served;
use crate::rules::checks;
use crate::rules::prelude::*;

const REFUSED: &str = "the API server rejects the object";

pub(super) struct Header<'a>(pub &'a Workload<'a>);

subject!(Header);

fn has_v1alpha1(kind: Kind) -> bool {
    matches!(kind, Kind::RayCluster | Kind::RayJob | Kind::RayService)
}

rule! {
    /// `apiVersion` or `kind` is missing or misspelt, so kubectl finds no such resource.
    Deny "schema/unknown-type",
    checks: [Header => unknown_type],
    example: Example::at(example::JOBSET)
        .bad("apiVersion: jobset.x-k8s.io/v1")
        .good("apiVersion: jobset.x-k8s.io/v1alpha2").finds("apiVersion"),
}

fn unknown_type(Header(workload): &Header<'_>, report: &mut Report<'_>) {
    let object = workload.object::<AnyObject<'_>>();
    let kind = workload.kind;
    let version = object.api_version();
    let expected = kind.api_version();
    if version != &expected && !(has_v1alpha1(kind) && Served::of(version.as_str()) == Served::V1alpha1) {
        let message = format_args!("{kind} does not exist in apiVersion {version}, so kubectl refuses the manifest");
        report.problem(version, message, format!("write apiVersion: {expected}").unsafe_fix(Edit::set(&*expected)));
    }
    if object.kind() != kind.name() {
        let message = format_args!("{} has no kind {}, so kubectl refuses the manifest", kind.group(), object.kind());
        report.problem(object.kind(), message, suggest_value(Some(kind.name()), ""));
    }
}

rule! {
    /// The manifest is written in `ray.io/v1alpha1`, which is deprecated and lacks every newer field.
    Warn "schema/deprecated-version",
    checks: [Header => deprecated_version],
    example: Example::at(example::RAY_CLUSTER).bad("apiVersion: ray.io/v1alpha1").good("apiVersion: ray.io/v1")
        .finds("apiVersion"),
}

fn deprecated_version(Header(workload): &Header<'_>, report: &mut Report<'_>) {
    let version = workload.object::<AnyObject<'_>>().api_version();
    if has_v1alpha1(workload.kind) && Served::of(version.as_str()) == Served::V1alpha1 {
        let message = "ray.io/v1alpha1 is deprecated, and KubeRay plans to stop serving it in 1.9";
        let hint = "write apiVersion: ray.io/v1, here and in every patch that targets the object";
        report.problem(version, message, hint.unsafe_fix(Edit::set("ray.io/v1")));
    }
}

rule! {
    /// The object's own name, namespace, labels, annotations, finalizers or owners break Kubernetes' rules.
    Deny "schema/invalid-metadata",
    checks: [Header => names, Header => labels_and_annotations, Header => finalizers_and_owners],
    example: Example::at(example::JOBSET)
        .bad("metadata: {labels: {team: ML research}}")
        .good("metadata: {labels: {team: ml-research}}").finds("metadata.labels[team]"),
}

fn names(Header(workload): &Header<'_>, report: &mut Report<'_>) {
    let name = workload.metadata.name();
    let prefix = workload.metadata.generate_name();
    if let Some(text) = name.non_empty() {
        report.require_format(name, "the name", text, Format::Subdomain, REFUSED);
    } else if prefix.is_empty() {
        report.problem(
            name,
            format_args!("the object has no name, so {REFUSED}"),
            "set metadata.name or metadata.generateName",
        );
    }
    if let Some(text) = prefix.non_empty() {
        // The API server appends letters to `generateName`, so the prefix may end in a hyphen.
        let continued = text.strip_suffix('-').filter(|stem| !stem.is_empty()).map(|stem| format!("{stem}x"));
        if !continued.is_some_and(|name| Format::Subdomain.accepts(&name)) {
            report.require_format(prefix, "the prefix", text, Format::Subdomain, REFUSED);
        }
    }
    if let Some(text) = workload.metadata.namespace().non_empty() {
        report.require_format(
            workload.metadata.namespace(),
            "the namespace",
            text,
            Format::Label,
            "no such namespace can exist",
        );
    }
}

fn labels_and_annotations(Header(workload): &Header<'_>, report: &mut Report<'_>) {
    checks::labels(workload.metadata.labels(), REFUSED, report);
    checks::annotations(workload.metadata.annotations(), REFUSED, report);
}

fn finalizers_and_owners(Header(workload): &Header<'_>, report: &mut Report<'_>) {
    checks::finalizers(workload.metadata.finalizers(), REFUSED, report);
    let owners = workload.metadata.owner_references();
    for owner in owners {
        for part in
            [owner.api_version(), owner.kind(), owner.name(), owner.uid()].into_iter().filter(|part| part.is_empty())
        {
            let message = format_args!("the ownerReference has no {}, so {REFUSED}", part.node().key());
            report.problem(part, message, "copy it from the owning object");
        }
    }
    if let Some(second) = owners.iter().map(|owner| owner.controller()).filter(|flag| flag.is_true()).nth(1) {
        report.problem(
            second,
            format_args!("two ownerReferences have controller: true, so {REFUSED}"),
            "set it on only one",
        );
    }
}
