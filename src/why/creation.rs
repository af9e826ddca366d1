//! Children that the API server refuses. There is no Pod to look at, only an Event or a condition of its would-be owner.

use super::answer::{Blamed, Cause};
use super::causes::PODS_REFUSED;
use super::inquiry::{Inquiry, main_container};
use super::objects::{Event, Metadata};
use crate::model::kinds::Container;
use crate::model::wording::quoted;
use crate::model::{Field, Node, Opaque};
use crate::rules::Finding;
use crate::workload::{PodGroup, Role};

/// Phrases with which JobSet's webhook rejects a Job's follower Pods until the leader Pod is scheduled. These
/// rejections are temporary.
const FOLLOWER_REFUSALS: [&str; 3] = ["follower pod", "leader pod", "leader Pod"];
/// Id prefixes of the rules that predict a rejection by the API server in any cluster.
const VALIDATION_RULES: [&str; 7] = ["pod/", "job/", "jobset/", "trainjob/", "ray/", "rayjob/", "rayservice/"];

/// The latest Event in which the controller of `owner` says that it could not create a child.
pub fn refusal<'a>(inquiry: &Inquiry<'a>, owner: &Metadata) -> Option<&'a Event> {
    latest_refusal(&inquiry.snapshot.events_of(owner))
}

/// Like [`refusal`], but searches `events`, which must be sorted newest first.
pub fn latest_refusal<'e>(events: &[&'e Event]) -> Option<&'e Event> {
    events.iter().copied().find(|event| {
        let reason = event.reason.as_str();
        let is_refusal = reason == "FailedCreate"
            || reason.starts_with("FailedToCreate")
            || reason.ends_with("CreationFailed")
            || reason == "AutoscalerServiceAccountNotFound";
        let passes = FOLLOWER_REFUSALS.iter().chain(&["already exists"]).any(|words| event.message.contains(words));
        is_refusal && !passes
    })
}

pub fn explain_event<'a>(inquiry: &Inquiry<'a>, group: Option<&'a PodGroup<'a>>, event: &Event) -> Cause {
    // Each attempt uses a new Pod name and so creates a new Event. Look for the earliest of them.
    let owner = &event.involved_object;
    let mut owners = inquiry.snapshot.events_by_name(inquiry.namespace(), &owner.kind, &owner.name);
    let tries = owners.next().into_iter().flat_map(|(_, events)| events);
    let first = tries
        .filter(|it| it.reason == event.reason && it.involved_object.uid == owner.uid)
        .map(Event::first_time)
        .min();
    explain(inquiry, group, &event.message).quoting(owner, &event.message).since(first.unwrap_or(event.first_time()))
}

/// The cause of a `refusal` by the API server. `group` is the one whose Pods are missing, if that is known.
pub fn explain<'a>(inquiry: &Inquiry<'a>, group: Option<&'a PodGroup<'a>>, refusal: &str) -> Cause {
    let finding = |rule: &str| match group {
        Some(group) => inquiry.finding_in(group, &[rule]),
        None => inquiry.finding(&[rule]),
    };
    let refused = |by: &str, hint: &str| Cause::new(&PODS_REFUSED, format!("{by} refuses {}", what(group)), hint);
    let container = group.and_then(|group| named_container(group, refusal).or(main_container(group)));
    let resources = container.and_then(|container| inquiry.path(container.resources()));
    let spec = group.map(|group| group.spec);
    let says = |words: &str| refusal.contains(words);
    let missing = |kind: &str, name: Option<&str>| {
        let name = name.map(|name| format!(" {}", quoted(name))).unwrap_or_default();
        let message = format!("the API server refuses {}: the {kind}{name} does not exist", what(group));
        Cause::new(&PODS_REFUSED, message, "create it, or name one that exists")
    };

    if says("exceeded quota") {
        over_quota(inquiry, group, refusal)
    } else if says("failed quota") {
        let cause = refused("a ResourceQuota", "give every container the requests and limits that the quota counts");
        cause.at(resources).explained_by(finding("cluster/quota-needs-resources"))
    } else if says(" usage per ") || says("request ratio per") {
        let cause = refused("a LimitRange", "keep the requests and limits within `kubectl describe limitrange`");
        cause.at(resources).explained_by(finding("cluster/limit-range"))
    } else if says("violates PodSecurity") {
        let field = container.and_then(|container| inquiry.path(container.security_context()));
        let cause = refused("Pod Security", "set what the refusal lists, or use a namespace of a laxer level");
        cause.at(field).explained_by(finding("cluster/pod-security"))
    } else if says("service account") || says("ServiceAccount") && says("not found") {
        let name = group.map(PodGroup::service_account);
        missing("ServiceAccount", name.and_then(|it| it.non_empty())).at(name.and_then(|it| inquiry.path(it)))
    } else if says("no PriorityClass") {
        let name = spec.map(|spec| spec.priority_class_name());
        let mut cause =
            missing("PriorityClass", name.and_then(|it| it.non_empty())).at(name.and_then(|it| inquiry.path(it)));
        if name.is_some_and(|name| inquiry.is_defaulted(name)) {
            cause.message += "; a default in anteroom's configuration named it";
        }
        cause
    } else if says("RuntimeClass") && says("not found") {
        let name = spec.map(|spec| spec.runtime_class_name());
        missing("RuntimeClass", name.and_then(|it| it.non_empty())).at(name.and_then(|it| inquiry.path(it)))
    } else if says("failed calling webhook") {
        refused("the API server", "a webhook does not answer; ask the administrator to repair it")
    } else if says("admission webhook") || says("ValidatingAdmissionPolicy") {
        refused("a webhook or a policy", "correct what the refusal names")
            .explained_by(finding_named_in(inquiry, refusal))
    } else {
        let cause = refused("the API server", "correct what the refusal names");
        let field = group.and_then(|group| invalid_field(inquiry, group, refusal));
        cause.at(field).explained_by(validation_finding(inquiry, group))
    }
}

/// The cause for Pods that are missing after the Event of their refusal has expired, if the rules know one.
pub fn predicted<'a>(inquiry: &Inquiry<'a>, group: &'a PodGroup<'a>) -> Option<Cause> {
    let rules = [
        "cluster/quota-",
        "cluster/limit-range",
        "cluster/pod-security",
        "cluster/service-account-missing",
        "cluster/priority-class-missing",
        "cluster/runtime-class-missing",
    ];
    let finding = inquiry.denial_in(group, &["pod/", "job/"]).or_else(|| inquiry.finding_in(group, &rules))?;
    let message = format!("nothing has created {}, and the API server would refuse to", what(Some(group)));
    Some(Cause::new(&PODS_REFUSED, message, "").explained_by(Some(finding)))
}

fn what(group: Option<&PodGroup<'_>>) -> String {
    match group {
        Some(group) if matches!(group.role, Role::Head | Role::Submitter) => format!("the {}'s Pod", group.role.name()),
        Some(group) => format!("the Pods of {}", quoted(group.name)),
        None => "an object that the operator creates for it".to_owned(),
    }
}

/// The first of the user's containers that `refusal` names.
fn named_container<'a>(group: &PodGroup<'a>, refusal: &str) -> Option<Container<'a>> {
    let (_, reasons) = refusal.split_once("forbidden: ")?;
    let words: Vec<_> = reasons.split([' ', '"', ',', ';']).collect();
    group.written_containers().find(|container| words.contains(&container.name().as_str()))
}

fn over_quota<'a>(inquiry: &Inquiry<'a>, group: Option<&'a PodGroup<'a>>, refusal: &str) -> Cause {
    let message = format!("a ResourceQuota has no room for {}", what(group));
    let requested = refusal.split_once("requested: ").and_then(|(_, amounts)| amounts.split('=').next());
    let resource = requested.unwrap_or_default().trim_start_matches("requests.").trim_start_matches("limits.");
    // Do not blame the submitter. It is only created last, after the Ray cluster has used up the quota.
    let group = group.filter(|group| group.role != Role::Submitter && (group.count.asked > 1 || resource != "pods"));
    let field = group.and_then(|group| inquiry.size_path(group, resource));
    let cause =
        Cause::new(&PODS_REFUSED, message, "wait for the namespace's other Pods to end, or have the quota raised");
    match inquiry.finding(&["cluster/quota-exceeded"]) {
        Some(finding) => cause.at(field).explained_by(Some(finding)),
        None if inquiry.snapshot.pods_below(&inquiry.subject.meta, &[]).iter().any(|pod| pod.is_active()) => {
            cause.at(field)
        }
        None => cause.waiting_if(inquiry.could_read("ResourceQuota")),
    }
}

fn validation_finding<'i, 'a>(inquiry: &'i Inquiry<'a>, group: Option<&PodGroup<'a>>) -> Option<&'i Finding> {
    let groups = group.map_or(&inquiry.manifest.groups[..], std::slice::from_ref);
    VALIDATION_RULES.iter().find_map(|family| groups.iter().find_map(|group| inquiry.denial_in(group, &[family])))
}

/// The finding whose rule id appears in `refusal`. Anteroom's own denials end with that id.
fn finding_named_in<'i>(inquiry: &'i Inquiry<'_>, refusal: &str) -> Option<&'i Finding> {
    inquiry.findings().iter().find(|finding| refusal.contains(&format!("[{}]", finding.rule.id)))
}

/// Maps the first Pod or Job field that the API server calls invalid to the corresponding field of the manifest.
fn invalid_field<'a>(inquiry: &Inquiry<'a>, group: &PodGroup<'a>, refusal: &str) -> Option<Blamed> {
    let (_, errors) = refusal.split_once("is invalid: ")?;
    let (named, _) = errors.trim_start_matches('[').split_once(": ")?;
    let in_pod = if refusal.contains("Job.batch") { named.strip_prefix("spec.template.")? } else { named };
    let mut field = group.template.node();
    for (index, part) in in_pod.split(['[', ']']).enumerate() {
        let is_in_brackets = index % 2 == 1;
        if !is_in_brackets {
            field = part.split('.').filter(|key| !key.is_empty()).fold(field, Node::child);
        } else if let Ok(position) = part.parse() {
            // What the operator appends to a list is in no manifest.
            field = field.children().nth(position)?;
        } else {
            field = field.child(part);
        }
    }
    inquiry.path(Opaque::view(field))
}
