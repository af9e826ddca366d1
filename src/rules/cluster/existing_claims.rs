//! A JobSet's claim templates, when a claim of their name is there already.

use super::InCluster;
use crate::facts::Claim;
use crate::model::equality::differences;
use crate::model::kinds::{JobSet, PersistentVolumeClaim, PersistentVolumeClaimSpec, VolumeClaimPolicy};
use crate::rules::prelude::*;

/// A claim that a new JobSet would take over.
struct Reuse<'a> {
    policy: VolumeClaimPolicy<'a>,
    template: PersistentVolumeClaim<'a>,
    name: String,
    claim: &'a Claim,
}

fn reuses<'a>(in_cluster: &InCluster<'a>, facts: &'a Facts) -> impl Iterator<Item = Reuse<'a>> {
    let workload = in_cluster.workload;
    // Only a new JobSet is checked, because the claims that a stored JobSet finds are the ones that it created.
    let is_new = workload.old::<JobSet>().is_none() && workload.metadata.resource_version().is_empty();
    let applies = is_new && in_cluster.runs_here && !workload.is_template;
    let jobset = if applies { workload.jobset } else { None };
    let policies = jobset.into_iter().flat_map(|jobset| jobset.spec().volume_claim_policies());
    policies.flat_map(move |policy| {
        policy.templates().iter().filter_map(move |template| {
            let name = format!("{}-{}", template.metadata().name().as_str(), workload.name);
            let claim = facts.claims.get(workload.namespace?, &name)?;
            // Such a claim is being deleted with an earlier JobSet of this name, and will be created again.
            let is_leaving = claim.terminating || claim.job_set.as_deref() == Some(&workload.name);
            (!is_leaving).then_some(Reuse { policy, template, name, claim })
        })
    })
}

/// A JobSet whose Pods mount the claim, for use in the examples.
const MOUNTING: &str = "
    spec:
      replicatedJobs:
        - name: workers
          template:
            spec:
              template:
                spec:
                  containers:
                    - {name: main, image: 'example.com/train:1', volumeMounts: [{name: data, mountPath: /data}]}";

const EXISTING: &str = "
    claims:
      ml/data-train:
        spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}, volumeName: pv-7}";

rule! {
    /// A claim template differs from the PersistentVolumeClaim that already has its name.
    ///
    /// A JobSet names its claims `<template>-<JobSet>`, and reuses one that exists. Only the fields that the template
    /// sets are compared, and amounts by value, so what the cluster filled in is no difference.
    Deny "jobset/claim-existing-spec",
    checks: [InCluster => spec],
    example: Example::at(example::JOBSET_SPEC).given(MOUNTING).facts(EXISTING).bad("
        volumeClaimPolicies:
          - retentionPolicy: {whenDeleted: Retain}
            templates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 2Ti}}}").good("
        volumeClaimPolicies:
          - retentionPolicy: {whenDeleted: Retain}
            templates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1024Gi}}}")
        .finds(".volumeClaimPolicies[0].templates[0].spec"),
    since: Behaviour::VolumeClaimPolicies,
}

fn spec(in_cluster: &InCluster, report: &mut Report) {
    for Reuse { template, name, claim, .. } in reuses(in_cluster, report.facts()) {
        let Ok(stored) = Document::parse(&claim.spec) else { continue };
        let wanted = template.spec();
        let stored = PersistentVolumeClaimSpec::view(stored.root());
        let is_exempt = |field: Node<'_>| match field.key() {
            "accessModes" => wanted.access_modes().is_empty() || access_modes(wanted) == access_modes(stored),
            "volumeName" => wanted.volume_name().is_empty(),
            "requests" | "limits" => field.children().len() == 0,
            _ => !Opaque::view(field).is_set(),
        };
        let different: Vec<_> = differences(stored, wanted, is_exempt).into_iter().map(Node::key).collect();
        if !different.is_empty() {
            report.problem(
                wanted,
                format_args!(
                    "the PersistentVolumeClaim {} exists and differs in {}, so the Pods would not get the volume asked for",
                    quoted(&name),
                    all_of(different.into_iter().map(escaped)),
                ),
                "match the existing claim, delete it, or rename the template",
            );
        }
    }
}

fn access_modes(spec: PersistentVolumeClaimSpec<'_>) -> std::collections::BTreeSet<&str> {
    spec.access_modes().iter().map(Text::as_str).collect()
}

rule! {
    /// A JobSet would reuse an existing PersistentVolumeClaim, and its retention policy is not `Retain`.
    ///
    /// The retention policy defaults to `Delete`, which is only for claims that the JobSet makes itself.
    Deny "jobset/claim-existing-retention",
    checks: [InCluster => retention],
    example: Example::at(example::JOBSET_SPEC).given(MOUNTING).facts(EXISTING).bad("
        volumeClaimPolicies:
          - templates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}").good("
        volumeClaimPolicies:
          - retentionPolicy: {whenDeleted: Retain}
            templates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}")
        .finds(".volumeClaimPolicies[0].retentionPolicy.whenDeleted"),
    since: Behaviour::VolumeClaimPolicies,
}

fn retention(in_cluster: &InCluster, report: &mut Report) {
    for Reuse { policy, name, .. } in reuses(in_cluster, report.facts()) {
        let field = policy.retention_policy().when_deleted();
        if field != "Retain" {
            report.problem(
                field,
                format_args!(
                    "the PersistentVolumeClaim {} already exists, and JobSet rejects reusing a claim unless it is retained",
                    quoted(&name)
                ),
                "set whenDeleted: Retain to reuse it, or rename the template to get a new one",
            );
        }
    }
}
