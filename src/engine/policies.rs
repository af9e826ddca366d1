//! Holding a write to the site's policies.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Engine, Request, controllers};
use crate::model::document::MAX_VALUES;
use crate::model::{Field, Node, Opaque, equality};
use crate::policy::{Applies, Candidate, Policy, Subject, only_shrinks};
use crate::rules::Finding;

pub(super) fn findings(engine: &Engine, request: &Request<'_>) -> Vec<Finding> {
    let policies = engine.config.policies().iter();
    let applying: Vec<_> = policies.filter_map(|policy| Some((policy, applies(policy, engine, request)?))).collect();
    if applying.is_empty() || controllers::is_by_controller(engine, request) {
        return Vec::new();
    }
    let spec = request.object.root().child("spec");
    let refuse = |field: Node<'_>, cause: &dyn Display| -> Vec<Finding> {
        let of_each = applying.iter().flat_map(|(policy, _)| {
            engine.findings(request, |report| policy.refuse_unjudged(Opaque::view(field), cause, report))
        });
        of_each.collect()
    };
    if request.object.is_truncated() {
        let cause = format!("the object holds more than {MAX_VALUES} values");
        return if keeps_spec_and_labels(request) { Vec::new() } else { refuse(spec, &cause) };
    }
    match (catch_unwind(AssertUnwindSafe(|| judge(engine, request, &applying))), request.object.mistyped()) {
        (Ok(None), _) => Vec::new(),
        (Ok(Some(findings)), None) => findings,
        (Ok(Some(_)), Some(field)) => refuse(field, &"this value has an unexpected type"),
        (Err(_), _) => refuse(spec, &"anteroom has a bug"),
    }
}

fn applies(policy: &Policy, engine: &Engine, request: &Request<'_>) -> Option<Applies> {
    let labels = (!request.object.is_truncated()).then(|| request.metadata().labels());
    let candidate = Candidate { kind: request.kind, namespace: request.effective_namespace(), labels };
    policy.scope.applies(candidate, &engine.facts)
}

/// `None` for an update that always passes.
fn judge(engine: &Engine, request: &Request<'_>, applying: &[(&Policy, Applies)]) -> Option<Vec<Finding>> {
    let stored = request.stored().filter(|stored| !stored.object.is_truncated());
    let (new, old) = (request.workload(&engine.target), stored.map(|stored| stored.workload(&engine.target)));
    if old.as_ref().is_some_and(|old| only_shrinks(&new, old) || controllers::is_autoscaling(&new)) {
        return None;
    }
    let (new, old) = (Subject::new(&new, &engine.target), old.as_ref().map(|old| Subject::new(old, &engine.target)));
    // Each has a report of its own, so that the findings of one cannot crowd out those of another.
    let of_each = applying.iter().flat_map(|&(policy, applies_now)| {
        let applied_before = stored.is_some_and(|stored| applies(policy, engine, &stored).is_some());
        engine.findings(request, |report| {
            policy.check(&new, old.as_ref().filter(|_| applied_before), applies_now, report)
        })
    });
    Some(of_each.collect())
}

/// The API server counts up the generation whenever the spec changes, which tells even of a spec too large to read.
fn keeps_spec_and_labels(request: &Request<'_>) -> bool {
    let Some(stored) = request.stored() else { return false };
    let (new, old) = (request.metadata(), stored.metadata());
    let is_whole = |request: &Request<'_>| !request.object.root().child("spec").is_missing();
    is_whole(request)
        && is_whole(&stored)
        && new.generation().is_set()
        && equality::same(old.generation(), new.generation())
        && equality::same(old.labels(), new.labels())
}
