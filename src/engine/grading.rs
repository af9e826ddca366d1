//! Decides which findings deny, which warn and which are not shown. No other module sets a severity.
//!
//! 1. A finding starts at its [`initial`] severity, from its rule, its certainty and the configuration's `rules`.
//! 2. [`grade`] lowers a denial to a warning if a [`Waiver`] applies.
//! 3. It then drops the warnings that the object's `anteroom.dev/ignore` annotation names.

use std::collections::HashSet;

use super::config::Mode;
use super::{Config, Engine, IGNORE_ANNOTATION, Request, Verdict, ignored_ids};
use crate::model::Field;
use crate::model::kinds::AnyObject;
use crate::rules::{Certainty, Finding, Rule, Severity, Waiver};

/// The component that would refuse the write because of a finding. Each component allows different waivers.
#[derive(Clone, Copy)]
pub(super) enum Enforcer {
    /// kubectl or the API server. No waiver applies, since neither knows of anteroom's mode and exceptions.
    ApiServer,
    MutatingWebhook,
    ValidatingWebhook {
        is_controller_write: bool,
    },
}

/// The severity of a finding of `rule` before any waiver, or `None` if the rule is off.
pub(super) fn initial(config: &Config, namespace: Option<&str>, rule: &Rule, certainty: Certainty) -> Option<Severity> {
    config.severity(rule, certainty.default_severity(rule), namespace)
}

pub(super) fn grade(config: &Config, request: &Request<'_>, enforcer: Enforcer, mut findings: Vec<Finding>) -> Verdict {
    let mut would_deny = Vec::new();
    for finding in findings.iter_mut().filter(|finding| finding.is_denial()) {
        finding.waiver = match enforcer {
            Enforcer::ApiServer => None,
            Enforcer::MutatingWebhook => Some(Waiver::Mutation),
            Enforcer::ValidatingWebhook { is_controller_write } => {
                validation_waiver(config, request, is_controller_write, finding)
            }
        };
        if finding.waiver.is_some() {
            finding.severity = Severity::Warn;
        }
        if finding.waiver == Some(Waiver::WarnMode) {
            would_deny.push(finding.clone());
        }
    }
    let policy_warnings = findings.iter().filter(|finding| is_policy_warning(finding)).cloned().collect();
    drop_ignored_warnings(request, &mut findings);
    findings.sort_by_key(|finding| (!finding.is_site_denial(), finding.order));
    Verdict { findings, would_deny, policy_warnings, faulted: false }
}

fn is_policy_warning(finding: &Finding) -> bool {
    finding.rule.is_of_site()
        && !finding.is_denial()
        && !finding.is_inherited
        && finding.waiver != Some(Waiver::WarnMode)
}

impl Engine {
    /// Grades a finding about the text of a manifest, which no stage sees. Returns `None` if it is not to be shown.
    pub fn grade_finding_of_text(&self, request: &Request<'_>, mut finding: Finding) -> Option<Finding> {
        finding.severity = initial(&self.config, request.effective_namespace(), finding.rule, finding.certainty)?;
        grade(&self.config, request, Enforcer::ApiServer, vec![finding]).findings.pop()
    }
}

/// Returns the reason why `finding` only warns, if there is one. `mode: warn` is tried last, so that
/// `Waiver::WarnMode` marks only the findings that `mode: enforce` would deny.
fn validation_waiver(
    config: &Config,
    request: &Request<'_>,
    is_controller_write: bool,
    finding: &Finding,
) -> Option<Waiver> {
    // A controller's write waives only built-in rules, since any user can make a write look like a controller's.
    if is_controller_write && !finding.rule.is_of_site() {
        return Some(Waiver::ControllerWrite);
    }
    if finding.is_inherited {
        return Some(Waiver::Inherited);
    }
    let namespace = request.effective_namespace();
    // A manifest may have only `generateName`. The API server turns that into a name before it calls this webhook.
    let name = request.metadata().name().non_empty().or(request.metadata().generate_name().non_empty());
    let covering =
        config.exceptions().iter().filter(|exception| exception.covers(finding, namespace, name, request.time));
    if let Some(exception) = covering.max_by_key(|exception| exception.ends()) {
        return Some(exception.waiver());
    }
    (config.mode(namespace) == Mode::Warn).then_some(Waiver::WarnMode)
}

fn drop_ignored_warnings(request: &Request<'_>, findings: &mut Vec<Finding>) {
    let of_wrapper = request.wrapper.map(|wrapper| AnyObject::view(wrapper.root()).metadata());
    for metadata in of_wrapper.into_iter().chain([request.metadata()]) {
        if let Some(annotation) = metadata.annotations().get(IGNORE_ANNOTATION) {
            drop_warnings_named_in(annotation.as_str(), findings);
        }
    }
}

fn drop_warnings_named_in(annotation: &str, findings: &mut Vec<Finding>) {
    // The annotation may be huge, so only the ids that have findings are kept.
    let found: HashSet<_> = findings.iter().map(|finding| finding.rule.id).collect();
    let ignored: HashSet<_> = ignored_ids(annotation).filter(|id| found.contains(id)).collect();
    findings.retain(|finding| finding.is_denial() || !ignored.contains(finding.rule.id));
}
