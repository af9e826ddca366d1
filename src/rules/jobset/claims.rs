//! `volumeClaimPolicies`: the PersistentVolumeClaims that JobSet makes and mounts.

use super::{JobEntry, JobSet};
use crate::model::kinds::{JobSetSpec, PersistentVolumeClaim};
use crate::rules::checks;
use crate::rules::prelude::*;

const MAX_CLAIM_NAME: usize = 63;

/// A JobSet whose one Pod mounts the claim template `data`.
const WITH_CLAIM: &str = "
    spec:
      volumeClaimPolicies:
        - templates:
            - metadata: {name: data}
              spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}
      replicatedJobs:
        - name: workers
          template:
            spec:
              template:
                spec:
                  containers:
                    - {name: main, image: 'example.com/train:1', volumeMounts: [{name: data, mountPath: /data}]}
";
const TEMPLATE: Example =
    Example::at(example::Place::new(Kind::JobSet, "spec.volumeClaimPolicies[0].templates[0]")).given(WITH_CLAIM);

pub(super) fn templates(spec: JobSetSpec<'_>) -> impl Iterator<Item = PersistentVolumeClaim<'_>> {
    spec.volume_claim_policies().iter().flat_map(|policy| policy.templates())
}

fn names<'a>(set: &JobSet<'a>) -> impl Iterator<Item = Text<'a>> {
    templates(set.spec).map(|claim| claim.metadata().name())
}

fn valid_names<'a>(set: &JobSet<'a>) -> impl Iterator<Item = Text<'a>> {
    names(set).filter(|name| Format::Subdomain.accepts(name.as_str()))
}

/// Returns the names of the claim templates that are mounted by replicated jobs with at least `replicas` replicas.
fn mounted<'a>(set: &JobSet<'a>, replicas: i64) -> Seen<&'a str> {
    let has_enough = |group: &&PodGroup| group.jobs.is_some_and(|jobs| jobs.entry.replicas().or(1) >= replicas);
    set.groups.iter().filter(has_enough).flat_map(|group| group.added_volumes.iter().copied()).collect()
}

rule! {
    /// A claim template's name is missing or invalid.
    Deny "jobset/claim-name",
    checks: [JobSet => name],
    example: TEMPLATE.bad("metadata: {name: Data}").good("metadata: {name: data}").finds(".metadata.name"),
    since: Behaviour::VolumeClaimPolicies,
}

fn name(set: &JobSet, report: &mut Report) {
    for name in names(set) {
        report.require_format(name, "the name", name.as_str(), Format::Subdomain, "no claim can be made from it");
    }
}

rule! {
    /// Two claim templates have one name, in one policy or in two.
    Deny "jobset/claim-name-duplicate",
    checks: [JobSet => duplicate_name],
    example: Example::at(example::Place::new(Kind::JobSet, "spec.volumeClaimPolicies[0]"))
        .given(WITH_CLAIM)
        .bad(
            "
            templates:
              - {metadata: {name: data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}}
              - {metadata: {name: data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 2Ti}}}}
            ",
        )
        .good(
            "
            templates:
              - {metadata: {name: data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 2Ti}}}}
            ",
        ).finds(".templates[1].metadata.name"),
    since: Behaviour::VolumeClaimPolicies,
}

fn duplicate_name(set: &JobSet, report: &mut Report) {
    let mut seen = Seen::default();
    for name in valid_names(set).filter(|name| !seen.insert(name.as_str())) {
        let message = format_args!("an earlier template is named {name} too, so JobSet rejects it");
        report.problem(name, message, "give each template its own name");
    }
}

rule! {
    /// The name of a claim would be too long.
    ///
    /// Claims are named `<template>-<JobSet>`, and JobSet allows 63 characters.
    Deny "jobset/claim-name-length",
    checks: [JobSet => name_length],
    example: TEMPLATE
        .bad("metadata: {name: data-for-the-second-stage-of-language-model-instruction-tuning}")
        .good("metadata: {name: data}").finds(".metadata.name"),
    since: Behaviour::VolumeClaimPolicies,
}

fn name_length(set: &JobSet, report: &mut Report) {
    for name in valid_names(set) {
        let length = name.as_str().len() + "-".len() + set.name.len();
        if length > MAX_CLAIM_NAME {
            let flaw = values::format::Flaw::TooLong { length, limit: MAX_CLAIM_NAME };
            let claim = format!("{}-{}", name.as_str(), set.name);
            let hint =
                format_args!("shorten this name or the JobSet's by {}", counted(length - MAX_CLAIM_NAME, "character"));
            report.problem(
                name,
                format_args!("the claim name {} {flaw}, so JobSet would not make it", quoted(&claim)),
                hint,
            );
        }
    }
}

rule! {
    /// No container mounts a claim template.
    ///
    /// JobSet adds a claim to the Pods that have a `volumeMounts` entry of its name. `volumeDevices` do not count.
    Deny "jobset/claim-unmounted",
    checks: [JobSet => unmounted],
    example: TEMPLATE.bad("metadata: {name: dataset}").good("metadata: {name: data}").finds(".metadata.name"),
    since: Behaviour::VolumeClaimPolicies,
}

fn unmounted(set: &JobSet, report: &mut Report) {
    if set.spec.volume_claim_policies().is_empty() {
        return;
    }
    let mounted = mounted(set, i64::MIN);
    for name in valid_names(set).filter(|name| !mounted.contains(&name.as_str())) {
        let hint = suggest(
            closest(name.as_str(), mounted.sample().iter().copied()),
            "add a volumeMounts entry of that name, or remove the template",
        );
        report.problem(name, format_args!("no container mounts the claim template {name}, so JobSet rejects it"), hint);
    }
}

rule! {
    /// A Pod has a volume with the name of a claim template.
    ///
    /// JobSet adds a volume of that name itself.
    Deny "jobset/claim-volume-conflict",
    checks: [JobEntry => volume_conflict],
    example: Example::at(example::Place::new(Kind::JobSet, "spec.replicatedJobs[0].template.spec.template.spec"))
        .given(WITH_CLAIM)
        .bad("volumes: [{name: data, emptyDir: {}}]")
        .good("volumes: [{name: scratch, emptyDir: {}}]").finds(".volumes[0].name"),
    since: Behaviour::VolumeClaimPolicies,
}

fn volume_conflict(entry: &JobEntry, report: &mut Report) {
    if entry.set.spec.volume_claim_policies().is_empty() {
        return;
    }
    for name in entry.job.template().spec().volumes().iter().map(|volume| volume.name()) {
        if entry.set.claim_names.contains(&name.as_str()) {
            let message = format_args!(
                "JobSet adds the volume {name} for the claim template of that name, so it rejects a second one"
            );
            report.problem(name, message, "remove this volume, or rename it");
        }
    }
}

rule! {
    /// A claim template's name has a dot.
    ///
    /// That is fine for the claim, but the volume that JobSet adds has the same name and may have no dot.
    Deny "jobset/claim-volume-name",
    checks: [JobSet => volume_name],
    example: Example::at(example::JOBSET_SPEC)
        .bad("
            volumeClaimPolicies:
              - templates:
                  - metadata: {name: data.v2}
                    spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}
            replicatedJobs:
              - name: workers
                template: {spec: {template: {spec: {containers: [
                  {name: main, image: 'example.com/train:1', volumeMounts: [{name: data.v2, mountPath: /data}]}]}}}}")
        .good("
            volumeClaimPolicies:
              - templates:
                  - metadata: {name: data}
                    spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}
            replicatedJobs:
              - name: workers
                template: {spec: {template: {spec: {containers: [
                  {name: main, image: 'example.com/train:1', volumeMounts: [{name: data, mountPath: /data}]}]}}}}")
        .finds(".volumeClaimPolicies[0].templates[0].metadata.name"),
    since: Behaviour::VolumeClaimPolicies,
}

fn volume_name(set: &JobSet, report: &mut Report) {
    let mut in_jobs = None;
    for name in valid_names(set).filter(|name| name.as_str().contains('.')) {
        let certain = in_jobs.get_or_insert_with(|| mounted(set, 1)).contains(&name.as_str());
        let message = format_args!(
            "{name} is also used as a volume name, which cannot contain a dot, so Jobs that mount it would be refused"
        );
        let hint = format!("{}, here and in its mounts", Format::Label.advice(name.as_str()));
        report.problem_if(certain, name, message, hint);
    }
}

rule! {
    /// The API server would refuse the claim that a template describes.
    ///
    /// JobSet makes its claims first, so no Job is created either.
    Deny "jobset/claim-spec",
    checks: [JobSet => spec],
    example: TEMPLATE.bad("spec: {accessModes: [ReadWrite]}").good("spec: {accessModes: [ReadWriteMany]}")
        .finds(".spec.accessModes[0]"),
    since: Behaviour::VolumeClaimPolicies,
}

fn spec(set: &JobSet, report: &mut Report) {
    const OUTCOME: &str = "the claim would be refused and no Job made";
    for claim in templates(set.spec) {
        checks::labels(claim.metadata().labels(), OUTCOME, report);
        checks::annotations(claim.metadata().annotations(), OUTCOME, report);
        checks::claim_spec(claim.spec(), OUTCOME, report);
    }
}
