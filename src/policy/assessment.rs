//! Checks one write against the policies that apply to it, and finds which of its violations are new.

use super::resource::Resource;
use super::running_pods::RunningPods;
use super::unjudged::Unjudged;
use super::update::scales_down;
use super::violation::{self, Change, Violation, Wording};
use super::{Applies, Policy, Subject};
use crate::model::wording::quoted;
use crate::model::{Field as _, Opaque, Quantity, budget};
use crate::rules::{Certainty, Report};
use crate::workload::size::shown;

const WAIT_FOR_PODS: &str = "first scale the group to 0 or suspend the cluster, and wait until the Pods are gone";

/// A policy that applies to the written object.
#[derive(Clone, Copy)]
pub struct Applying<'p> {
    pub policy: &'p Policy,
    pub applies: Applies,
    /// Whether the policy also applied to the stored object. If it did not, every violation is new.
    pub applied_before: bool,
}

/// What one policy says of a write.
pub struct Assessment<'p, 'a> {
    applying: Applying<'p>,
    spec: Opaque<'a>,
    outcome: Result<Vec<(Violation<'a>, Change)>, Unjudged>,
}

/// Checks `new` against each policy, and leaves out the policies that find nothing. On an update, `stored` is the
/// object that `new` replaces.
pub fn assess<'p, 'a>(
    policies: &[Applying<'p>],
    new: &Subject<'a>,
    stored: Option<&Subject<'_>>,
) -> Vec<Assessment<'p, 'a>> {
    let mut policies = policies.to_vec();
    if let Some(stored) = stored
        && scales_down(new.workload, stored.workload)
    {
        // Only a change to the labels or annotations can be held against such an update.
        policies.retain(|applying| !applying.applied_before || !applying.policy.form.sees_same_metadata(new, stored));
    }

    let outcomes: Vec<_> = policies.iter().map(|applying| applying.policy.form.violations(new)).collect();
    let stored_outcomes = budget::for_stored_object(|| {
        let mut stored_outcomes = Vec::new();
        for (applying, outcome) in policies.iter().zip(&outcomes) {
            let is_needed = applying.applied_before && outcome.as_ref().is_ok_and(|violations| !violations.is_empty());
            stored_outcomes.push(match stored {
                // If the stored object cannot be checked, it counts as having no violations, so all are new.
                Some(stored) if is_needed => applying.policy.form.violations(stored).unwrap_or_default(),
                _ => Vec::new(),
            });
        }
        stored_outcomes
    });

    let mut assessments = Vec::new();
    for ((applying, outcome), stored_violations) in policies.iter().zip(outcomes).zip(stored_outcomes) {
        let mut outcome = outcome.map(|violations| violation::compare(violations, &stored_violations));
        if let (Ok(compared), Some(stored)) = (&mut outcome, stored)
            && compared.iter().all(|(_, change)| *change == Change::Kept)
        {
            let violations = violations_by_running_pods(applying.policy, new, stored);
            compared.extend(violations.into_iter().map(|violation| (violation, Change::New)));
        }
        if !outcome.as_ref().is_ok_and(Vec::is_empty) {
            assessments.push(Assessment { applying: *applying, spec: new.workload.spec(), outcome });
        }
    }
    assessments
}

/// The ways in which an update gets past a cap with Pods that the new spec no longer describes.
fn violations_by_running_pods<'a>(policy: &Policy, new: &Subject<'a>, stored: &Subject<'_>) -> Vec<Violation<'a>> {
    let capped = policy.form.capped_resources();
    if capped.is_empty() {
        return Vec::new();
    }
    let (Some(running), Some(cluster)) = (RunningPods::after(stored, new), &new.workload.ray_cluster) else {
        return Vec::new();
    };
    let violation = |message: String| {
        Violation::new(&message, cluster.spec.worker_group_specs(), &message, WAIT_FOR_PODS).keeping_its_hint()
    };
    let mut hidden = capped.clone();
    hidden.retain(|resource| !running.abandoned(*resource).is_empty());
    // An expression may bound each sum by itself, or only several of them together.
    let may_hide =
        |resource| policy.form.allows_plenty_of(new, &[resource]) && policy.form.allows_plenty_of(new, &hidden);
    for resource in capped {
        let abandoned = running.abandoned(resource).into_iter().map(|measured| {
            violation(format!(
                "KubeRay would leave the Pods of the group {} running, where this site's cap on {resource} cannot count them",
                quoted(measured.group().name)
            ))
        });
        let abandoned: Vec<_> = abandoned.collect();
        if !abandoned.is_empty() && !may_hide(resource) {
            return abandoned;
        }

        let total = total_with(new, Some(&running), resource);
        let stored_total = total_with(stored, RunningPods::after(stored, stored).as_ref(), resource);
        let is_raised = running.extra(resource).is_positive() && total > stored_total;
        if is_raised && !policy.form.holds_with(new, &running, resource) {
            return vec![violation(format!(
                "with the Pods that KubeRay leaves running as they are, {resource} can add up to {}, which is more than this site allows",
                shown(resource.name(), total)
            ))];
        }
    }
    Vec::new()
}

fn total_with(subject: &Subject<'_>, running: Option<&RunningPods<'_>>, resource: Resource<'_>) -> Quantity {
    subject.usage(resource, |count| count.most).counted + running.map_or(Quantity::ZERO, |pods| pods.extra(resource))
}

impl Assessment<'_, '_> {
    pub fn report(&self, report: &mut Report<'_>) {
        let policy = self.applying.policy;
        match &self.outcome {
            Err(cause) => {
                let field = match cause {
                    Unjudged::RuntimeMissing | Unjudged::RuntimeUnknown => {
                        Opaque::view(self.spec.node().child("runtimeRef"))
                    }
                    _ => self.spec,
                };
                policy.refuse_unjudged(field, cause, cause.hint(), report);
            }
            Ok(violations) => report.under(policy.rule(), |report| {
                for (violation, change) in violations {
                    self.report_violation(violation, *change, report);
                }
            }),
        }
    }

    fn report_violation(&self, violation: &Violation<'_>, change: Change, report: &mut Report<'_>) {
        let policy = self.applying.policy;
        let Violation { field, wording, .. } = violation;
        let message = message(policy, wording);
        let hint = match &policy.hint {
            Some(hint) if !wording.keeps_hint => hint,
            _ => &wording.hint,
        };
        match (change, self.applying.applies) {
            (Change::Kept, _) => report.inherited(*field, message, hint),
            (_, Applies::InSomeNamespaces) => {
                let condition =
                    Certainty::Conditional("if the policy selects its namespace, which --namespace would tell");
                report.at_most(condition, |report| report.problem(*field, message, hint));
            }
            (_, Applies::Perhaps) => {
                let note = "the namespace's labels are not known, so this policy is taken to apply";
                report.problem(*field, format_args!("{message} ({note})"), hint);
            }
            (Change::Grown, Applies::Yes) => {
                let note = if wording.is_generic {
                    "the stored object may stay as it is, but this update adds to the violation or changes its values"
                } else {
                    "the stored object may stay as it is, but this update adds to the violation"
                };
                report.problem(*field, format_args!("{message} ({note})"), hint);
            }
            (Change::New, Applies::Yes) => report.problem(*field, message, hint),
        }
    }
}

fn message(policy: &Policy, wording: &Wording) -> String {
    let message = match &policy.message {
        Some(own) if wording.is_generic => own.clone(),
        Some(own) => format!("{own}: {}", wording.message),
        None => wording.message.clone(),
    };
    match &wording.detail {
        Some(detail) => format!("{message} ({detail})"),
        None => message,
    }
}
