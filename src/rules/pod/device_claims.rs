//! Claims for devices (dynamic resource allocation).

use super::{NO_POD, repairable};
use crate::model::kinds::{PodResourceClaim, ResourceClaim};
use crate::rules::checks::*;
use crate::rules::prelude::*;

/// The first Kubernetes that reads claims by default.
const CLAIMS: u16 = 34;

rule! {
    /// An entry of `resourceClaims` has an invalid or repeated name, or does not have exactly one source.
    ///
    /// Kubernetes reads them from 1.34 on.
    Deny "pod/resource-claim",
    checks: [PodGroup => |pod, report| from_kubernetes(CLAIMS, pod.spec.resource_claims(), report, declarations)],
    example: Example::at(example::POD)
        .bad("resourceClaims: [{name: gpu}]")
        .good("resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]").finds(".resourceClaims[0]"),
}

fn declarations(claims: List<PodResourceClaim>, report: &mut Report) {
    let mut seen = Seen::default();
    for claim in claims {
        let name = claim.name();
        if named(name, "the claim name", Format::Label, NO_POD, report) && !seen.insert(name.as_str()) {
            report.problem(name, format_args!("another claim is named {name} too, so {NO_POD}"), "rename one");
        }
        exactly_one(claim, "the claim's source", &["resourceClaimName", "resourceClaimTemplateName"], NO_POD, report);
        for source in [claim.resource_claim_name(), claim.resource_claim_template_name()] {
            if source.is_set() {
                named(source, key_of(source), Format::Subdomain, NO_POD, report);
            }
        }
    }
}

rule! {
    /// A container uses a claim that the Pod does not declare, or uses one twice.
    ///
    /// For the Pods of a Ray cluster an undeclared claim only warns, since a Pod webhook may add it.
    Deny "pod/resource-claim-ref",
    checks: [PodGroup => uses],
    example: Example::at(example::POD)
        .bad("containers: [{name: main, image: 'train:1', resources: {claims: [{name: gpu}]}}]")
        .good("
            resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
            containers: [{name: main, image: 'train:1', resources: {claims: [{name: gpu}]}}]")
        .finds(".containers[0].resources.claims[0].name"),
}

fn uses(pod: &PodGroup, report: &mut Report) {
    let mut declared = None;
    for container in pod.written_containers().chain(pod.added_containers().filter_map(|added| added.written)) {
        from_kubernetes(CLAIMS, container.resources().claims(), report, |claims, report| {
            let names = || pod.spec.resource_claims().iter().map(|claim| claim.name().as_str()).collect();
            container_uses(pod, claims, declared.get_or_insert_with(names), report);
        });
    }
}

fn container_uses(pod: &PodGroup, claims: List<ResourceClaim>, declared: &Seen<&str>, report: &mut Report) {
    let mut names = Seen::default();
    let mut requests = Seen::default();
    for claim in claims {
        let name = claim.name();
        let request = claim.request().as_str();
        if !required(name, "name an entry of the Pod's resourceClaims", NO_POD, report) {
            continue;
        }
        named_if_given(claim.request(), "the request", Format::Label, NO_POD, report);
        // An entry without `request` uses every request of the claim.
        let is_first = names.insert(name.as_str());
        let is_covered = request.is_empty() || requests.contains(&(name.as_str(), ""));
        if !requests.insert((name.as_str(), request)) || (!is_first && is_covered) {
            report.problem(
                claim,
                format_args!("the container uses the claim {name} twice, so {NO_POD}"),
                "keep only one",
            );
        } else if !declared.contains(&name.as_str()) {
            let hint = suggest_value(
                closest(name.as_str(), declared.sample().iter().copied()),
                "add it to resourceClaims, with a resourceClaimTemplateName",
            );
            let problem = format_args!("the claim {name} is not in the Pod's resourceClaims");
            repairable(pod.is_made_by_job(), name, problem, "a Pod webhook adds it", hint, report);
        }
    }
}
