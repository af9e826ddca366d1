//! Checks a write against the site's policies.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Engine, Request, controllers, grading};
use crate::model::document::MAX_VALUES;
use crate::model::{Field, Kind, Node, Opaque, equality};
use crate::policy::{Applies, Applying, Candidate, Policy, Subject, assess, only_shrinks};
use crate::rules::{Certainty, Finding, Report, Severity};

pub(super) fn findings(engine: &Engine, request: &Request<'_>) -> Vec<Finding> {
    let policies = applying(engine, request);
    if policies.is_empty() || controllers::is_user_exempt(engine, request) {
        return Vec::new();
    }
    let spec = request.object.root().child("spec");
    let refuse = |field: Node<'_>, cause: &dyn Display| {
        let mut findings = Vec::new();
        for Applying { policy, .. } in &policies {
            findings.extend(findings_of(engine, request, |report| {
                policy.refuse_unjudged(Opaque::view(field), cause, None, report)
            }));
        }
        findings
    };
    if request.object.is_truncated() {
        let cause = format!("the object holds more than {MAX_VALUES} values");
        return if keeps_spec_and_labels(request) { Vec::new() } else { refuse(spec, &cause) };
    }
    match catch_unwind(AssertUnwindSafe(|| judge(engine, request, &policies))) {
        Ok(None) => Vec::new(),
        Ok(Some(findings)) => match request.object.mistyped() {
            Some(field) => refuse(field, &"this value has an unexpected type"),
            None => findings,
        },
        Err(_) => refuse(spec, &"anteroom has a bug"),
    }
}

fn is_runtime(request: &Request<'_>) -> bool {
    Kind::RUNTIMES.contains(&request.kind)
}

/// Runs `check` and returns its findings. Those about a training runtime are only conditional, since policies are
/// enforced on the TrainJobs that use the runtime.
fn findings_of(engine: &Engine, request: &Request<'_>, check: impl FnOnce(&mut Report<'_>)) -> Vec<Finding> {
    let certainty = if is_runtime(request) {
        Certainty::Conditional("unless the TrainJob changes that")
    } else {
        Certainty::Certain
    };
    engine.findings(request, |report| report.at_most(certainty, check))
}

/// The policies that apply to `request`. Denying policies come first, so that a costly policy that only warns cannot
/// use up their budget.
fn applying<'e>(engine: &'e Engine, request: &Request<'_>) -> Vec<Applying<'e>> {
    let mut denying = Vec::new();
    let mut warning = Vec::new();
    for policy in engine.config.policies() {
        let Some(applies) = applies_to(policy, engine, request) else { continue };
        let applied_before = request.stored().is_some_and(|stored| applies_to(policy, engine, &stored).is_some());
        let applying = Applying { policy, applies, applied_before };
        match grading::initial(&engine.config, request.effective_namespace(), policy.rule(), Certainty::Certain) {
            Some(Severity::Deny) => denying.push(applying),
            Some(Severity::Warn) => warning.push(applying),
            None => {}
        }
    }
    denying.append(&mut warning);
    denying
}

fn applies_to(policy: &Policy, engine: &Engine, request: &Request<'_>) -> Option<Applies> {
    if is_runtime(request) {
        // The runtime's labels are left out, since they are not the labels of the TrainJobs that will use it.
        let candidate = Candidate { kind: Kind::TrainJob, namespace: request.effective_namespace(), labels: None };
        return if policy.is_about_pods() { policy.scope.applies(candidate, &engine.facts) } else { None };
    }
    let labels = if request.object.is_truncated() { None } else { Some(request.metadata().labels()) };
    let candidate = Candidate { kind: request.kind, namespace: request.effective_namespace(), labels };
    policy.scope.applies(candidate, &engine.facts)
}

/// Checks the write against `policies`. Returns `None` for an update that is always allowed: one that only shrinks the
/// workload, or that changes only what the autoscaler writes.
fn judge(engine: &Engine, request: &Request<'_>, policies: &[Applying<'_>]) -> Option<Vec<Finding>> {
    let new = request.workload_in_cluster(engine);
    let stored_request = request.stored().filter(|stored| !stored.object.is_truncated());
    let stored = stored_request.map(|stored| stored.workload_in_cluster(engine));
    if stored.as_ref().is_some_and(|stored| only_shrinks(&new, stored) || controllers::is_autoscaling(&new)) {
        return None;
    }

    let new = Subject::new(&new, &engine.facts, &engine.target);
    let stored = stored.as_ref().map(|stored| Subject::new(stored, &engine.facts, &engine.target));
    let mut findings = Vec::new();
    for assessment in assess(policies, &new, stored.as_ref()) {
        // Each policy gets its own report, so that one policy's findings cannot crowd out another's.
        findings.extend(findings_of(engine, request, |report| assessment.report(report)));
    }
    Some(findings)
}

/// Whether an update leaves the spec and the labels unchanged. The spec is compared by `metadata.generation`, which the
/// API server increments on every change, so this works even for a spec that is too large to read.
fn keeps_spec_and_labels(request: &Request<'_>) -> bool {
    let Some(stored) = request.stored() else { return false };
    // The metadata comes before the spec, so it was read in full if any of the spec was.
    let has_whole_metadata = |request: &Request<'_>| !request.object.root().child("spec").is_missing();
    has_whole_metadata(request)
        && has_whole_metadata(&stored)
        && request.metadata().generation().is_set()
        && equality::same(stored.metadata().generation(), request.metadata().generation())
        && equality::same(stored.metadata().labels(), request.metadata().labels())
}
