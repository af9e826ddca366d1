//! The annotation by which an object's author turns warnings off.

use crate::rules::prelude::*;
use crate::rules::{SITE_PREFIX, registry};

/// Lists the rules whose warnings an object's author does not want to hear.
pub const IGNORE_ANNOTATION: &str = "anteroom.dev/ignore";
/// At most this many unknown rule ids are reported, because each id costs a search of all rules for a similar id.
const MAX_UNKNOWN: usize = 5;

/// The rule ids in the value of an [`IGNORE_ANNOTATION`].
pub fn ignored_ids(annotation: &str) -> impl Iterator<Item = &str> {
    annotation.split(',').map(str::trim)
}

rule! {
    /// The annotation `anteroom.dev/ignore` names a rule that does not exist.
    ///
    /// It takes whole ids with commas between them, and no patterns. Those of site policies are not checked, since they
    /// differ from cluster to cluster.
    Warn "anteroom/ignore-unknown",
    checks: [Workload => unknown_ids],
    example: Example::at(example::JOBSET)
        .bad("metadata: {annotations: {anteroom.dev/ignore: jobset/job-tll}}")
        .good("metadata: {annotations: {anteroom.dev/ignore: jobset/job-ttl}}")
        .finds("metadata.annotations[anteroom.dev/ignore]"),
}

fn unknown_ids(workload: &Workload, report: &mut Report) {
    let Some(field) = workload.metadata.annotations().get(IGNORE_ANNOTATION) else { return };
    let ids = ignored_ids(field.as_str()).take(registry::all().len());
    let built_in = ids.filter(|id| !id.is_empty() && !id.starts_with(SITE_PREFIX));
    for unknown in built_in.filter_map(|id| registry::find(id).err()).take(MAX_UNKNOWN) {
        let id = &unknown.pattern;
        let is_one_id = !id.contains(['*', ' ', ';', '\n']);
        let near = unknown.near.as_deref().filter(|near| !near.ends_with('*'));
        let hint = if is_one_id {
            unknown.hint.as_str().unsafe_fix(near.and_then(|near| Edit::substitute(field, id, near)))
        } else {
            "write whole ids, with commas between them".no_fix()
        };
        report.problem(field, format_args!("there is no rule {}, so this silences nothing", quoted(id)), hint);
    }
}
