//! Finalizers.

use super::{named, several};
use crate::rules::prelude::*;

/// Two finalizers that cannot be combined: one keeps an object's dependents, and the other deletes them first.
const OPPOSITES: [&str; 2] = ["orphan", "foregroundDeletion"];

/// The checks that apply to every kind.
pub fn finalizers(finalizers: List<Text>, outcome: &str, report: &mut Report) {
    if OPPOSITES.iter().all(|name| finalizers.iter().any(|finalizer| finalizer == *name)) {
        several(finalizers, OPPOSITES.into_iter(), outcome, report);
    }
    for finalizer in finalizers {
        named(finalizer, "the finalizer", Format::QualifiedName, outcome, report);
    }
}

/// Pods and Services also require a domain prefix on every finalizer except Kubernetes' own.
pub fn built_in_finalizers(list: List<Text>, outcome: &str, report: &mut Report) {
    finalizers(list, outcome, report);
    for finalizer in list {
        let name = finalizer.as_str();
        let is_standard = name == "kubernetes" || OPPOSITES.contains(&name);
        if !is_standard && !name.contains('/') && Format::QualifiedName.accepts(name) {
            let hint = format_args!("add a domain that you own, as in \"example.com/{name}\"");
            report.problem(
                finalizer,
                format_args!("the finalizer {finalizer} has no domain prefix, so {outcome}"),
                hint,
            );
        }
    }
}
