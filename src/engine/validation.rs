//! The validating webhook's stage: the site's policies and the built-in rules.

use std::borrow::Cow;

use super::faults::{self, Fault};
use super::grading::{self, Enforcer};
use super::{Engine, Request, Verdict, controllers, inherited, policies};
use crate::model::budget;
use crate::rules::{self, Finding};
use crate::workload::Workload;

/// What the built-in rules say of a write.
#[derive(Default)]
struct RuleFindings {
    findings: Vec<Finding>,
    is_controller_write: bool,
}

impl Engine {
    pub fn validate(&self, request: &Request<'_>) -> Verdict {
        budget::for_one_review(|| self.validation(request))
    }

    fn validation(&self, request: &Request<'_>) -> Verdict {
        // The policies run before the built-in rules. A policy denies the object if the budget is spent or a value was
        // read with the wrong type, and the built-in rules must not be the cause of either.
        let of_policies = policies::findings(self, request);
        let (of_rules, fault) = match faults::catch_unreadable(request, || self.run_rules(request)) {
            Ok(of_rules) => (of_rules, None),
            Err(fault) => (RuleFindings::default(), Some(fault)),
        };

        let RuleFindings { mut findings, is_controller_write } = of_rules;
        findings.extend(of_policies);
        let enforcer = Enforcer::ValidatingWebhook { is_controller_write };
        let mut verdict = grading::grade(&self.config, request, enforcer, findings);

        // The fault's warning says that the object is admitted unchecked, which is untrue if a policy denies it.
        if let Some(Fault(warning)) = fault
            && verdict.allowed()
        {
            verdict.findings.insert(0, *warning);
            verdict.faulted = true;
        }
        verdict
    }

    fn run_rules(&self, request: &Request<'_>) -> RuleFindings {
        let workload = request.workload_in_cluster(self);
        let mut findings = self.rule_findings(request, &workload);
        if findings.is_empty() {
            return RuleFindings::default();
        }
        if let Some(stored) = request.stored() {
            let of_stored =
                budget::for_stored_object(|| self.rule_findings(request, &stored.workload_in_cluster(self)));
            inherited::mark(&mut findings, &of_stored);
        }
        RuleFindings { findings, is_controller_write: controllers::looks_like_controller_write(&workload) }
    }

    fn rule_findings(&self, request: &Request<'_>, workload: &Workload<'_>) -> Vec<Finding> {
        let mut engine = Cow::Borrowed(self);
        // This cluster's feature gates say nothing about a workload that `managedBy` sends to another cluster.
        if workload.is_managed_elsewhere() {
            engine.to_mut().target.runs_elsewhere = true;
        }
        engine.findings(request, |report| rules::check(workload, report))
    }
}
