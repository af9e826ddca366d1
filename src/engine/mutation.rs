//! The mutating webhook's stage: the patch that adds defaults, and the warnings that go with it.

use json_patch::PatchOperation;

use super::grading::{self, Enforcer};
use super::{Engine, Request, Verdict, faults, repairs};
use crate::defaults;
use crate::model::budget;

#[derive(Debug, Default)]
pub struct Mutation {
    pub patch: Vec<PatchOperation>,
    /// The warnings that go with the patch. The mutating webhook never denies.
    pub verdict: Verdict,
}

impl Engine {
    pub fn mutate(&self, request: &Request<'_>) -> Mutation {
        if request.is_truncated() || !request.kind.is_mutated() {
            return Mutation::default();
        }
        let mutation = match faults::catch_panic(request.kind, || budget::for_one_review(|| self.mutation(request))) {
            Ok(mutation) => mutation,
            Err(fault) => return Mutation { patch: Vec::new(), verdict: fault.into() },
        };
        // A value of the wrong type reads as absent, so the patch could overwrite it. Such an object is therefore not
        // patched, and a later stage reports the value.
        let has_wrong_type = request.documents().any(|document| document.mistyped().is_some());
        if has_wrong_type { Mutation::default() } else { mutation }
    }

    fn mutation(&self, request: &Request<'_>) -> Mutation {
        let workload = request.workload(&self.target);
        let configured = self.config.template_defaults(workload.namespace);
        let patch = defaults::patch(&workload, request.object, &configured);
        let findings = self.findings(request, |report| {
            for repair in &patch.repairs {
                repairs::describe(repair, report);
            }
        });
        let verdict = grading::grade(&self.config, request, Enforcer::MutatingWebhook, findings);
        Mutation { patch: patch.operations, verdict }
    }
}
