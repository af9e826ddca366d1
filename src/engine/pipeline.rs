//! The stages that a write passes through, from `kubectl apply` to the validating webhook.

use serde_json::Value;

use super::follow_on::FollowOnFilter;
use super::grading::{self, Enforcer};
use super::{Engine, Request, Submission, Verdict, apply, crd, faults};
use crate::model::budget;
use crate::rules::schema::UnknownFields;
use crate::rules::{kueue, schema};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The API server decodes the object as it was written, and refuses unknown fields and wrong types.
    Decoding,
    /// kubectl keeps the stored fields that others have set, and the API server keeps the stored status.
    Merging,
    /// The API server drops nulls and unknown fields, and fills in the CRD's defaults.
    CrdDefaults,
    /// Kueue's mutating webhook. This stage reports how that webhook would fail without anteroom's defaults.
    KueueMutation,
    /// Anteroom's mutating webhook.
    Mutation,
    /// The API server checks the rest of the CRD's schema.
    Schema,
    /// Anteroom's validating webhook.
    Validation,
}

impl Stage {
    /// Every stage that a manifest passes through, in order.
    pub const ALL: &[Self] = &[
        Self::Decoding,
        Self::Merging,
        Self::CrdDefaults,
        Self::KueueMutation,
        Self::Mutation,
        Self::CrdDefaults,
        Self::Schema,
        Self::Validation,
    ];

    /// Only anteroom's two webhooks. They are for an object that an API server has already accepted, since the server's
    /// CRD may be newer than anteroom's model.
    pub const WEBHOOKS: &[Self] = &[Self::Mutation, Self::Validation];

    /// The stages that turn a new manifest into the stored object.
    pub const DEFAULTING: &[Self] = &[Self::CrdDefaults, Self::Mutation, Self::CrdDefaults];
}

impl Engine {
    /// Takes `object` through `stages`, and leaves it as they have changed it.
    ///
    /// The API server would stop at the first stage that refuses the object. Here every stage runs, so that the user
    /// hears of every problem at once, and findings that only follow from an earlier refusal are left out.
    pub fn run(&self, stages: &[Stage], submission: &Submission<'_>, object: &mut Value) -> Verdict {
        let mut verdict = Verdict::default();
        let mut follow_ons = FollowOnFilter::default();
        for &stage in stages {
            let mut of_stage = self.run_stage(stage, submission, object);
            if of_stage.faulted && verdict.faulted {
                // One warning is enough to say that anteroom failed.
                of_stage.findings.retain(|finding| finding.rule.is_of_site());
            }
            if matches!(stage, Stage::Decoding | Stage::Schema) {
                of_stage.findings.retain(|finding| !follow_ons.is_within_refused_field(&finding.field));
                follow_ons.record_refusals(&of_stage.findings, object);
            }
            verdict.findings.append(&mut of_stage.findings);
            verdict.would_deny.append(&mut of_stage.would_deny);
            verdict.policy_warnings.append(&mut of_stage.policy_warnings);
            verdict.faulted |= of_stage.faulted;
        }
        verdict.findings.retain(|finding| schema::includes(finding.rule) || !follow_ons.explains(&finding.field));
        verdict
    }

    fn run_stage(&self, stage: Stage, submission: &Submission<'_>, object: &mut Value) -> Verdict {
        match stage {
            Stage::Decoding => {
                let verdict = submission.with_request(object, |request| self.check_schema(request, stage));
                crd::replace_wrong_types(submission.kind, &verdict.findings, object);
                verdict
            }
            Stage::Merging => {
                apply::merge_with_stored(object, submission.old);
                Verdict::default()
            }
            Stage::CrdDefaults => {
                crd::apply_defaults(submission.kind, object);
                Verdict::default()
            }
            Stage::KueueMutation => submission
                .with_request(object, |request| budget::for_one_review(|| self.check_before_defaults(request))),
            Stage::Mutation => {
                let mutation = submission.with_request(object, |request| self.mutate(request));
                match json_patch::patch(object, &mutation.patch) {
                    Ok(()) => mutation.verdict,
                    Err(error) => faults::internal(submission.kind, &error.to_string()).into(),
                }
            }
            Stage::Schema => submission.with_request(object, |request| self.check_schema(request, stage)),
            Stage::Validation => submission.with_request(object, |request| self.validate(request)),
        }
    }

    fn check_before_defaults(&self, request: &Request<'_>) -> Verdict {
        let workload = request.workload(&self.target);
        if workload.is_queued_through_wrapper() {
            return Verdict::default();
        }
        let findings = self.findings(request, |report| kueue::check_as_written(&workload, report));
        grading::grade(&self.config, request, Enforcer::MutatingWebhook, findings)
    }

    /// Runs those of the `schema/` rules that belong to `stage`.
    fn check_schema(&self, request: &Request<'_>, stage: Stage) -> Verdict {
        let is_decoding = stage == Stage::Decoding;
        if request.object.is_truncated() && !is_decoding {
            // A truncated document is not checked, since required fields would wrongly seem to be missing.
            return Verdict::default();
        }
        let mut findings = budget::for_one_review(|| {
            let workload = request.workload(&self.target);
            // An AppWrapper's controller creates its components, and does not ask for strict validation as kubectl does.
            let unknown_fields =
                if request.wrapper.is_some() { UnknownFields::Dropped } else { UnknownFields::Refused };
            self.findings(request, |report| schema::check(&workload, unknown_fields, report))
        });
        findings.retain(|finding| schema::judges_as_written(finding.rule) == is_decoding);
        grading::grade(&self.config, request, Enforcer::ApiServer, findings)
    }
}
