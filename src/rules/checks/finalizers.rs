//! Finalizers.

use super::{named, several};
use crate::rules::prelude::*;

/// One keeps an object's dependents, and the other deletes them first.
const OPPOSITES: [&str; 2] = ["orphan", "foregroundDeletion"];

/// What every kind demands.
pub fn finalizers(finalizers: List<Text>, outcome: &str, report: &mut Report) {
    if OPPOSITES.iter().all(|name| finalizers.iter().any(|finalizer| finalizer == *name)) {
        several(finalizers, OPPOSITES.into_iter(), outcome, report);
    }
    for finalizer in finalizers {
        named(finalizer, "the finalizer", Format::QualifiedName, outcome, report);
    }
}

/// Pods and Services also demand a domain of every finalizer but Kubernetes' own.
pub fn built_in_finalizers(list: List<Text>, outcome: &str, report: &mut Report) {
    finalizers(list, outcome, report);
    for finalizer in list {
        let name = finalizer.as_str();
        let is_standard = name == "kubernetes" || OPPOSITES.contains(&name);
        if !is_standard && !name.contains('/') && Format::QualifiedName.accepts(name) {
            let hint = format_args!("put a domain of yours first, as in \"example.com/{name}\"");
            report.problem(finalizer, format_args!("the finalizer {finalizer} has no domain, so {outcome}"), hint);
        }
    }
}
