//! The bounds that a LimitRange puts on containers and Pods.

use super::SizedPod;
use crate::facts::{Bounded, Bounds};
use crate::rules::prelude::*;
use crate::workload::size::{Size, shown};

rule! {
    /// A container or a Pod is outside the namespace's LimitRange.
    ///
    /// The API server refuses such Pods. It first fills in the range's defaults, so a request with no limit beside it
    /// also fails if it is above the default limit.
    Warn "cluster/limit-range",
    checks: [SizedPod => limit_range],
    example: Example::at(example::CONTAINER)
        .facts("limitRanges: {ml/bounds: {limits: [{type: Container, max: {memory: 16Gi}}]}}")
        .bad("resources: {limits: {memory: 32Gi}}")
        .good("resources: {limits: {memory: 16Gi}}").finds(".resources"),
}

/// One resource that is out of bounds.
struct Breach<'a> {
    resource: &'a str,
    /// What the container or Pod has, worded to follow "container x" or "the Pod" in a message.
    has: String,
    /// What the LimitRange requires, worded to follow "LimitRange y" in a message.
    demands: String,
    hint: String,
}

fn limit_range(pod: &SizedPod, report: &mut Report) {
    let Some(namespace) = pod.workload.namespace else { return };
    for (name, range) in report.facts().limit_ranges.each(namespace) {
        let mut refuse = |field: Opaque, who: &dyn std::fmt::Display, Breach { has, demands, hint, .. }: Breach| {
            let name = quoted(name);
            report.problem(
                field,
                format_args!("{who} {has}, but LimitRange {name} {demands}, so no Pod can be created"),
                hint,
            );
        };
        for bounds in range.on(Bounded::Container) {
            for sized in &pod.containers {
                let is_fixed = sized.container.written.is_none();
                let wrote_limit = |resource: &str| {
                    sized
                        .container
                        .written
                        .is_none_or(|container| container.resources().limits().get(resource).is_some())
                };
                let defaults = bounds.default.iter().filter(|(resource, _)| !wrote_limit(resource));
                let defaults = defaults.filter_map(|(resource, limit)| above_default(resource, limit, &sized.size));
                for mut breach in once_each(breaches(bounds, &sized.size).chain(defaults)) {
                    if is_fixed {
                        "KubeRay sets this container's resources, so ask the administrator to change the LimitRange"
                            .clone_into(&mut breach.hint);
                    }
                    refuse(pod.resources_of(sized), sized, breach);
                }
            }
        }
        for breach in once_each(range.on(Bounded::Pod).flat_map(|bounds| breaches(bounds, &pod.size))) {
            refuse(pod.main_user_of(breach.resource), &"the Pod as a whole", breach);
        }
    }
}

/// Keeps only the first breach of each resource, because fixing that one often fixes the others.
fn once_each<'a>(breaches: impl Iterator<Item = Breach<'a>>) -> impl Iterator<Item = Breach<'a>> {
    let mut seen = Seen::default();
    breaches.filter(move |breach| seen.insert(breach.resource))
}

fn breaches<'a>(bounds: &'a Bounds, size: &'a Size) -> impl Iterator<Item = Breach<'a>> {
    let low = bounds.min.iter().filter_map(|(resource, min)| below(resource, min, size));
    let high = bounds.max.iter().filter_map(|(resource, max)| above(resource, max, size));
    let wide =
        bounds.max_limit_request_ratio.iter().filter_map(|(resource, ratio)| too_far_apart(resource, ratio, size));
    low.chain(high).chain(wide)
}

/// Words an amount for a message, as in "has requests.cpu 4" or "has no requests.cpu".
fn has(side: &str, resource: &str, amount: Option<&Quantity>) -> String {
    match amount {
        Some(amount) => format!("has {side}.{resource} {}", shown(resource, *amount)),
        None => format!("has no {side}.{resource}"),
    }
}

fn below<'a>(resource: &'a str, min: Quantity, size: &Size) -> Option<Breach<'a>> {
    let (side, amount) = match (size.requests.get(resource), size.limits.get(resource)) {
        (request, _) if request.is_none_or(|request| *request < min) => ("requests", request),
        (_, Some(limit)) if *limit < min => ("limits", Some(limit)),
        _ => return None,
    };
    let min = shown(resource, min);
    let hint = format!("set {side}.{resource} to {min} or more");
    Some(Breach { resource, has: has(side, resource, amount), demands: format!("requires at least {min}"), hint })
}

fn above<'a>(resource: &'a str, max: Quantity, size: &Size) -> Option<Breach<'a>> {
    let (side, amount) = match (size.requests.get(resource), size.limits.get(resource)) {
        (_, limit) if limit.is_none_or(|limit| *limit > max) => ("limits", limit),
        (Some(request), _) if *request > max => ("requests", Some(request)),
        _ => return None,
    };
    let max = shown(resource, max);
    let hint = format!("set {side}.{resource} to {max} or less");
    Some(Breach { resource, has: has(side, resource, amount), demands: format!("allows at most {max}"), hint })
}

fn too_far_apart<'a>(resource: &'a str, ratio: Quantity, size: &Size) -> Option<Breach<'a>> {
    let request = size.requests.get(resource);
    let limit = size.limits.get(resource);
    let millis = |amount: Option<&Quantity>| amount.map_or(0, |amount| amount.millis());
    let is_near =
        millis(limit) > 0 && millis(limit).saturating_mul(1000) <= millis(request).saturating_mul(ratio.millis());
    (!is_near).then(|| Breach {
        resource,
        has: format!("{} and {}", has("requests", resource, request), has("limits", resource, limit)),
        demands: format!("allows a limit of at most {} times the request", ratio.millis() as f64 / 1000.0),
        hint: "set both the request and the limit, within that ratio".to_owned(),
    })
}

fn above_default<'a>(resource: &'a str, default: Quantity, size: &Size) -> Option<Breach<'a>> {
    let request = size.requests.get(resource).filter(|request| **request > default)?;
    // Another LimitRange may have supplied the limit.
    (size.limits.get(resource) == Some(&default)).then(|| Breach {
        resource,
        has: format!("{} and no limit", has("requests", resource, Some(request))),
        demands: format!("gives it a default limit of only {}", shown(resource, default)),
        hint: format!("set limits.{resource} to {} or more", shown(resource, *request)),
    })
}
