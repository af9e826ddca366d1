//! How a Job is labelled, who runs it, and how it finds its Pods.

use std::collections::HashMap;

use super::{Job, NO_JOB};
use crate::model::kinds::LabelSelector;
use crate::model::values::selector::meets;
use crate::rules::checks::*;
use crate::rules::prelude::*;

/// JobSet sets labels under this prefix on each Job and Pod, over any that the template has.
const JOBSET_LABELS: &str = "jobset.sigs.k8s.io/";
const NAME_LABELS: [&str; 2] = ["job-name", "batch.kubernetes.io/job-name"];
const UID_LABELS: [&str; 2] = ["controller-uid", "batch.kubernetes.io/controller-uid"];

rule! {
    /// A label or an annotation of the Job template is invalid.
    Deny "job/metadata",
    checks: [Job => metadata],
    example: Example::at(example::REPLICATED_JOB)
        .bad("template: {metadata: {labels: {owner: ada@example.com}}}")
        .good("template: {metadata: {annotations: {owner: ada@example.com}}}")
        .finds(".template.metadata.labels[owner]"),
}

fn metadata(job: &Job, report: &mut Report) {
    for (key, value) in job.template.metadata().labels().iter() {
        let check = if key.starts_with(JOBSET_LABELS) { label_key } else { label };
        check(key, value, NO_JOB, report);
    }
    annotations(job.template.metadata().annotations(), NO_JOB, report);
}

rule! {
    /// A Job's `managedBy` is not a domain and a path of at most 63 characters.
    ///
    /// Kubernetes reads it from 1.32 on.
    Deny "job/managed-by",
    checks: [Job => |job, report| from_kubernetes(32, job.spec.managed_by(), report, managed_by)],
    example: Example::at(example::JOB).bad("managedBy: runner").good("managedBy: example.com/runner")
        .finds(".managedBy"),
}

fn managed_by(controller: Text, report: &mut Report) {
    if named(controller, "the controller name", Format::DomainPath, NO_JOB, report) && controller.as_str().len() > 63 {
        report.problem(
            controller,
            format_args!("the controller name is over 63 characters long, so {NO_JOB}"),
            "shorten it",
        );
    }
}

rule! {
    /// The Pod template sets a label that Kubernetes generates for each Job.
    ///
    /// `controller-uid` and `job-name` usually come along when a template is copied from `kubectl get job -o yaml`.
    Deny "job/generated-labels",
    checks: [Job => generated_labels],
    example: Example::at(example::POD_TEMPLATE)
        .bad("metadata: {labels: {job-name: train}}")
        .good("metadata: {labels: {app: train}}").finds(".metadata.labels[job-name]"),
}

fn generated_labels(job: &Job, report: &mut Report) {
    if job.spec.manual_selector().is_true() {
        return;
    }
    for (key, value) in job.spec.template().metadata().labels().iter().filter(|(_, value)| value.is_set()) {
        let is_wrong_name = || job.name.is_some_and(|name| value != name || job.replicas > 1);
        if UID_LABELS.contains(&key) || (NAME_LABELS.contains(&key) && is_wrong_name()) {
            let message =
                format_args!("Kubernetes sets the label {key} for each Job and refuses any other value, so {NO_JOB}");
            report.problem(value, message, "remove the label");
        }
    }
}

rule! {
    /// A Job's `selector` is invalid, or does not select its own Pods.
    ///
    /// Unlike a Deployment, a Job needs no selector: Kubernetes generates one. A selector of your own needs
    /// `manualSelector: true`.
    Deny "job/selector",
    checks: [Job => job_selector],
    example: Example::at(example::JOB)
        .bad("{selector: {matchLabels: {app: train}}, template: {metadata: {labels: {app: train}}}}")
        .good("template: {metadata: {labels: {app: train}}}").finds(".selector"),
}

/// What is known of a label on the Job's Pods.
#[derive(Clone, Copy)]
enum Label<'a> {
    Absent,
    Is(&'a str),
    /// Present, with a value that nobody could have written down in advance.
    Random,
    Unknown,
}

fn job_selector(job: &Job, report: &mut Report) {
    let field = job.spec.selector();
    let is_manual = job.spec.manual_selector().is_true();
    if !field.is_set() {
        if is_manual {
            let message = format_args!("manualSelector is true and there is no selector, so {NO_JOB}");
            report.problem(field, message, "remove manualSelector");
        }
        return;
    }
    let written: HashMap<_, _> = job.spec.template().metadata().labels().iter().collect();
    let generated = |key: &str| match key {
        _ if is_manual => Label::Absent,
        _ if NAME_LABELS.contains(&key) => job.name.map_or(Label::Unknown, Label::Is),
        _ if UID_LABELS.contains(&key) => Label::Random,
        _ => Label::Absent,
    };
    let on_pods = |key: &str| match written.get(key) {
        _ if key.starts_with(JOBSET_LABELS) => Label::Unknown,
        Some(value) => Label::Is(value.as_str()),
        None => generated(key),
    };
    if !is_manual && !may_match(field, generated) {
        let message = format_args!("a Job's own selector needs manualSelector: true, so {NO_JOB}");
        return report.problem(field, message, "remove selector");
    }
    selector(field, NO_JOB, report);
    if !may_match(field, on_pods) {
        let message = format_args!("the selector does not match the labels of the Pod template, so {NO_JOB}");
        report.problem(field, message, "make them agree, or remove selector and manualSelector");
    }
}

fn may_match<'a>(selector: LabelSelector, label: impl Fn(&str) -> Label<'a>) -> bool {
    for (key, value) in selector.match_labels().iter() {
        if !label(key).may_meet("In", [value.as_str()]) {
            return false;
        }
    }
    selector.match_expressions().iter().all(|requirement| {
        let values = requirement.values().iter().map(Text::as_str);
        label(requirement.key().as_str()).may_meet(requirement.operator().as_str(), values)
    })
}

impl Label<'_> {
    fn may_meet<'v>(self, operator: &str, values: impl IntoIterator<Item = &'v str>) -> bool {
        match self {
            Self::Absent => meets(None, operator, values),
            Self::Is(value) => meets(Some(value), operator, values),
            // The label exists, and its value is none of the listed ones.
            Self::Random => meets(Some(""), operator, []),
            Self::Unknown => true,
        }
    }
}
