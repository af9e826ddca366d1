//! The first step and the last: whether an operator takes the workload on, and whether it lets the workload go.

use jiff::{SignedDuration, Timestamp};

use super::LogId;
use super::answer::Cause;
use super::causes::{FINALIZER, INVALID, NO_OPERATOR};
use super::inquiry::Inquiry;
use super::objects::{Deployment, Event, Metadata, Pod, StoredWorkload};
use super::outcome::Outcome;
use super::pods::quoting_log;
use crate::model::Kind;
use crate::model::view::path::Step;
use crate::model::wording::{all_of, quoted};
use crate::rules::{Finding, Severity};

/// How long to wait for an operator to act. It normally takes a second or two; this allows for a busy one.
pub const OPERATOR_PATIENCE: SignedDuration = SignedDuration::from_secs(30);
const FINALIZER_PATIENCE: SignedDuration = SignedDuration::from_secs(15);
/// KubeRay gives its Redis clean-up this long.
const CLEAN_UP_PATIENCE: SignedDuration = SignedDuration::from_mins(5);

/// The verdict on a step that the operator of `kind` should have taken at `due`, and has not. Nothing says why.
///
/// `step` follows "has not", as in "created its Pods".
pub fn overdue(inquiry: &Inquiry<'_>, kind: Kind, step: &str, due: Timestamp) -> Outcome {
    silent(inquiry, &kind.operator().to_string(), step, due)
}

/// Like [`overdue`], for any controller. Its Deployment is looked for under its name.
pub fn silent(inquiry: &Inquiry<'_>, controller: &str, step: &str, due: Timestamp) -> Outcome {
    if let Some(deployment) = stopped_deployment(inquiry, controller) {
        let message = format!("{controller} is not running, so it has not {step}");
        let hint = format!("ask the administrator to start it; it is in namespace {}", deployment.meta.namespace);
        return quoting_deployment(Cause::new(&NO_OPERATOR, message, hint), deployment).since(due).into();
    }
    if inquiry.age(due) < OPERATOR_PATIENCE {
        return Outcome::starting(format_args!("{controller} has not {step} yet"));
    }
    inquiry.could_read("Event");
    inquiry.could_read("Deployment");
    let message = format!("{controller} has not {step}, and no status or Event says why");
    let hint = format!("check that {controller} runs and watches this namespace, and see its log");
    Cause::new(&NO_OPERATOR, message, hint).since(due).into()
}

/// A Deployment of `controller`, if it has some and none of them has a ready replica.
pub fn stopped_deployment<'a>(inquiry: &Inquiry<'a>, controller: &str) -> Option<&'a Deployment> {
    let name = controller.rsplit(' ').next().unwrap_or(controller).to_lowercase();
    let runs_it = |deployment: &&Deployment| {
        let own_name = &deployment.meta.name;
        own_name.contains(&name) && ["operator", "controller"].iter().any(|word| own_name.contains(word))
    };
    let deployments: Vec<_> = inquiry.snapshot.deployments().iter().filter(runs_it).collect();
    let is_running = deployments.iter().any(|deployment| deployment.status.ready_replicas > 0);
    if is_running { None } else { deployments.first().copied() }
}

fn quoting_deployment(cause: Cause, deployment: &Deployment) -> Cause {
    let text = if deployment.spec.replicas == 0 { "it is scaled to 0" } else { "no replica is ready" };
    cause.quoting(&deployment.meta, text)
}

/// The verdict on a workload that `managedBy` gives to another controller, and that is neither queued nor over.
pub fn managed_elsewhere(inquiry: &Inquiry<'_>, workload: &StoredWorkload) -> Outcome {
    if workload.status.is_some() {
        inquiry.note_unread("its Pods: another controller runs them, perhaps in another cluster".to_owned());
        return Outcome::running("the controller that managedBy names reports on it", None);
    }
    let created = workload.meta.creation_timestamp;
    if inquiry.age(created) < OPERATOR_PATIENCE {
        return Outcome::starting("the controller that managedBy names has not reported yet");
    }
    let operator = workload.kind.operator();
    let message = format!("managedBy takes it away from {operator}, and no other controller has acted on it");
    let hint = "create it again without managedBy or, for MultiKueue, in a queue that dispatches to other clusters";
    Cause::new(&NO_OPERATOR, message, hint).at(inquiry.spec_path("managedBy")).since(created).into()
}

/// Returns the cause if KubeRay's validation has refused a RayCluster or a RayCronJob. For these kinds, KubeRay
/// reports the refusal only in an Event.
///
/// `is_untouched` says that KubeRay has done nothing with the object.
pub fn refused_by_event(inquiry: &Inquiry<'_>, object: &Metadata, is_untouched: bool) -> Option<Cause> {
    let events = inquiry.snapshot.events_of(object);
    let is_refusal = |event: &&&Event| event.reason.starts_with("Invalid") && !event.reason.ends_with("Status");
    match events.iter().find(is_refusal) {
        // An Event remains after the mistake is fixed, so for an edited object a rule must confirm it.
        Some(event) if object.generation <= 1 || operator_denial(inquiry, &event.message).is_some() => {
            Some(invalid(inquiry, object, &event.message).since(event.first_time()))
        }
        // Events expire after an hour, so without one a rule must show that the object is invalid.
        None if is_untouched && inquiry.age(object.creation_timestamp) > SignedDuration::from_hours(1) => {
            operator_denial(inquiry, "").map(|_| invalid(inquiry, object, ""))
        }
        _ => None,
    }
}

/// The cause for an object that fails the operator's validation. `refusal` is the operator's message.
pub fn invalid(inquiry: &Inquiry<'_>, object: &Metadata, refusal: &str) -> Cause {
    let message = format!("{} refuses the {}", inquiry.subject.kind.operator(), object.kind);
    let cause = Cause::new(&INVALID, message, "correct what the operator names").quoting(object, refusal);
    cause.explained_by(operator_denial(inquiry, refusal))
}

/// The finding that best matches the operator's `refusal`, of those that the operator's own rules deny.
fn operator_denial<'i>(inquiry: &'i Inquiry<'_>, refusal: &str) -> Option<&'i Finding> {
    let refusal = refusal.to_lowercase();
    let is_named =
        |step: &&Step| matches!(step, Step::Field(key) | Step::Key(key) if refusal.contains(&key.to_lowercase()));
    let findings = inquiry.findings().iter().rev();
    let denials = findings.filter(|it| it.rule.severity == Severity::Deny && it.rule.depends_on_operator());
    denials.max_by_key(|finding| finding.field.0.iter().rev().take(2).filter(is_named).count())
}

/// The verdict on a workload that has been deleted and is still there.
pub fn deletion(inquiry: &Inquiry<'_>) -> Option<Outcome> {
    let meta = &inquiry.subject.meta;
    let deleted = meta.deleted_at()?;
    let pods = inquiry.snapshot.pods_below(meta, &[]);
    let is_stopping = pods.iter().any(|pod| pod.meta.deletion_timestamp.is_some_and(|end| end > inquiry.snapshot.now));
    if inquiry.age(deleted) < FINALIZER_PATIENCE || is_stopping || meta.finalizers.is_empty() {
        return Some(Outcome { since: Some(deleted), ..Outcome::starting("it is being deleted") });
    }
    let finalizers = all_of(meta.finalizers.iter().map(|finalizer| quoted(finalizer)));
    let message = format!("it was deleted, and the finalizer {finalizers} has not been removed");
    let hint = "see to the controller that owns the finalizer; removing it by hand skips that controller's clean-up";
    let field = inquiry.path(inquiry.manifest.metadata.finalizers());
    let mut cause = Cause::new(&FINALIZER, message, hint).at(field).since(deleted);

    let operator = inquiry.subject.kind.operator().to_string();
    if let Some(deployment) = stopped_deployment(inquiry, &operator) {
        cause.message = format!("{}; {operator} is not running", cause.message);
        cause = quoting_deployment(cause, deployment);
    } else if let Some(pod) = pods.iter().find(|pod| pod.meta.label("ray.io/node-type") == "redis-cleanup") {
        cause.message = format!("{}; the Pod that cleans up Redis has not succeeded", cause.message);
        cause = quoting_trouble(inquiry, cause, pod);
        cause = cause.waiting_if(pod.is_ready() && inquiry.age(deleted) < CLEAN_UP_PATIENCE);
    } else if let Some(pod) = pods.iter().find(|pod| pod.meta.deletion_timestamp.is_some()) {
        cause = cause.quoting(&pod.meta, "its grace period has ended, and it is still there");
    }
    Some(cause.into())
}

/// Adds whatever `pod` shows of its trouble: why it has no node, why it does not start, or its log.
fn quoting_trouble(inquiry: &Inquiry<'_>, cause: Cause, pod: &Pod) -> Cause {
    if let Some(condition) = pod.status.conditions.if_false("PodScheduled") {
        return cause.quoting(&pod.meta, &condition.message);
    }
    let Some(status) = pod.status.container_statuses.first() else { return cause };
    match &status.state.waiting {
        Some(waiting) => cause.quoting(&pod.meta, format_args!("{} {}", waiting.reason, waiting.message)),
        None => quoting_log(cause, &pod.meta, inquiry.log(LogId::current(pod, &status.name))),
    }
}
