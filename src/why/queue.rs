//! Workloads that are suspended: by the user, or by Kueue until it admits them.
//!
//! The workload's own status says "Suspended" either way. The reason is in Kueue's Workload, here called its entry.

use jiff::{SignedDuration, Timestamp};

use super::answer::{Blamed, Cause};
use super::causes::{DEADLINE, NEVER_ADMITTED, NODE_DOWN, PREEMPTED, QUEUED, SUSPENDED};
use super::inquiry::Inquiry;
use super::kinds;
use super::objects::{Condition, QueueEntry, StoredWorkload};
use super::operator;
use super::outcome::Outcome;
use crate::facts::CLUSTER_WIDE;
use crate::facts::kueue::StopPolicy;
use crate::model::Quantity;
use crate::model::wording::{all_of, quoted};
use crate::rules::Finding;
use crate::workload::{PodGroup, QUEUE_LABEL};

/// How long Kueue takes to report on a new Workload, unless that waits behind others in a `StrictFIFO` queue.
const FIRST_LOOK: SignedDuration = SignedDuration::from_secs(5);
const MAX_EXECUTION_TIME: &str = "kueue.x-k8s.io/max-exec-time-seconds";
/// Rules whose findings mean that Kueue will not admit the workload, however long it waits.
const HOPELESS_RULES: [&str; 6] = [
    "kueue/resource-not-covered",
    "kueue/no-matching-flavor",
    "kueue/quota-exceeded",
    "kueue/namespace-not-selected",
    "kueue/request-above-limit",
    "kueue/queue-inactive",
];
/// Rules whose findings explain why Kueue has not created a Workload.
const NO_ENTRY_RULES: [&str; 4] =
    ["kueue/priority-class-missing", "kueue/pod-set-", "kueue/too-many-pod-sets", "kueue/topology-annotation"];

/// The verdict on `workload` if it is suspended or not admitted. `None` if it may run.
pub fn examine<'a>(inquiry: &'a Inquiry<'a>, workload: &StoredWorkload, is_suspended: bool) -> Option<Outcome> {
    let Some(entry) = inquiry.snapshot.queue_entry_of(&workload.meta) else {
        return is_suspended.then(|| without_entry(inquiry, workload));
    };
    let conditions = &entry.status.conditions;
    if let Some(admitted) = conditions.if_true("Admitted") {
        if conditions.if_true("Evicted").is_none() && entry.spec.active != Some(false) {
            let is_overdue = is_suspended && !inquiry.manifest.is_managed_elsewhere();
            return is_overdue.then(|| operator::silent(inquiry, "Kueue", "resumed it", admitted.last_transition_time));
        }
    } else if !is_suspended
        && !inquiry.snapshot.pods_below(&workload.meta, &[]).is_empty()
        && !conditions.is_true("Evicted")
    {
        // An elastic workload runs on while the entry for its new size waits.
        return None;
    }
    let eviction = conditions.if_true("Evicted");
    let before = eviction.map(|eviction| evicted(inquiry, workload, entry, eviction)).unwrap_or_default();
    if entry.spec.active == Some(false) {
        return Some(if before.causes.is_empty() { deactivated(entry).into() } else { before });
    }
    Some(before.and(pending(inquiry, entry)))
}

fn without_entry(inquiry: &Inquiry<'_>, workload: &StoredWorkload) -> Outcome {
    let queue = workload.meta.label(QUEUE_LABEL);
    let created = workload.meta.creation_timestamp;
    if queue.is_empty() {
        let since = workload.condition_if_true("Suspended").map_or(created, |it| it.last_transition_time);
        return suspended_by_user(inquiry).since(since).into();
    }
    if let Some(finding) = missing_queue(inquiry).or_else(|| inquiry.finding(&NO_ENTRY_RULES)) {
        return never_admitted().explained_by(Some(finding)).since(created).into();
    }
    if !inquiry.could_read("Workload") {
        let message = format!("it is in queue {}, and Kueue has not admitted it", quoted(queue));
        return Cause::new(&QUEUED, message, "ask for the right to list Kueue's Workloads, which say why")
            .waiting()
            .into();
    }
    operator::silent(inquiry, "Kueue", "queued it", created)
}

pub fn suspended_by_user(inquiry: &Inquiry<'_>) -> Cause {
    let of_job = inquiry.manifest.ray_job.map(|job| job.spec.suspend());
    let of_cluster = inquiry.manifest.ray_cluster.as_ref().map(|cluster| cluster.spec.suspend());
    let field = match of_job.into_iter().chain(of_cluster).find(|flag| flag.is_true()) {
        Some(inner) if !inquiry.subject.is_suspended => inquiry.path(inner),
        _ => inquiry.spec_path("suspend"),
    };
    let cause = Cause::new(&SUSPENDED, "it is suspended, and in no queue that would resume it", "set suspend to false");
    cause.at(field).waiting().explained_by(inquiry.finding(&["kueue/label-misplaced"]))
}

fn deactivated(entry: &QueueEntry) -> Cause {
    let hint = format!("set spec.active to true in {}", entry.meta);
    Cause::new(&SUSPENDED, "somebody has deactivated its Workload in Kueue", hint).quoting(&entry.meta, "active: false")
}

/// Why Kueue took the workload's admission away.
fn evicted<'a>(
    inquiry: &'a Inquiry<'a>,
    workload: &StoredWorkload,
    entry: &QueueEntry,
    eviction: &Condition,
) -> Outcome {
    // The cause of a deactivation may be in the condition's reason or in its message.
    let text = format!("{} {}", eviction.reason, eviction.message);
    let is_final = entry.spec.active == Some(false);
    let shown = |cause: Cause| cause.shown_by(&entry.meta, eviction).waiting_if(!is_final);
    if eviction.reason == "Preempted" {
        let is_preemptor =
            |other: &&QueueEntry| !other.meta.uid.is_empty() && eviction.message.contains(&other.meta.uid);
        let preemptor = inquiry.snapshot.queue_entries().find(is_preemptor).map(owner_name);
        let message =
            format!("Kueue preempted it to make room for {}", preemptor.as_deref().unwrap_or("another workload"));
        let hint = "it starts again once there is quota; a higher priority class makes preemption rarer";
        shown(Cause::new(&PREEMPTED, message, hint)).into()
    } else if text.contains("MaximumExecutionTime") || text.contains("maximum execution time") {
        let cause =
            Cause::new(&DEADLINE, "Kueue stopped it at its maximum execution time", "raise or remove the limit");
        let field = inquiry.path(inquiry.manifest.metadata.labels().at(MAX_EXECUTION_TIME));
        Outcome::failed(
            after_hidden_causes(inquiry, workload, shown(cause.at(field))),
            Some(eviction.last_transition_time),
        )
    } else if text.contains("PodsReadyTimeout")
        || text.contains("RequeuingLimitExceeded")
        || text.contains("re-queuing")
    {
        let message = "Kueue evicted it because its Pods were not all ready in time";
        let cause =
            Cause::new(&DEADLINE, message, "make the Pods start sooner, or have Kueue's waitForPodsReady raised");
        Outcome::caused_by(after_hidden_causes(inquiry, workload, shown(cause)))
    } else if eviction.reason == "NodeFailures" {
        shown(Cause::new(&NODE_DOWN, "Kueue evicted it because a node failed", "wait for it to be admitted again"))
            .into()
    } else if is_final && text.contains("AdmissionCheck") {
        never_admitted().saying("an admission check has rejected it").shown_by(&entry.meta, eviction).into()
    } else {
        Outcome::default()
    }
}

fn after_hidden_causes<'a>(inquiry: &'a Inquiry<'a>, workload: &StoredWorkload, deadline: Cause) -> Vec<Cause> {
    let mut causes = kinds::causes_before_timeout(inquiry, workload);
    causes.push(deadline);
    causes
}

/// Why Kueue does not admit the workload now.
fn pending<'a>(inquiry: &Inquiry<'a>, entry: &QueueEntry) -> Outcome {
    let conditions = &entry.status.conditions;
    if let Some(reserved) = conditions.if_true("QuotaReserved") {
        return waiting_for_checks(entry, reserved.last_transition_time);
    }
    let refusal = conditions.if_false("QuotaReserved");
    let shown = |cause: Cause| match refusal {
        Some(refusal) => cause.shown_by(&entry.meta, refusal),
        None => cause.since(entry.meta.creation_timestamp),
    };
    let (reason, text) = refusal.map_or(("", ""), |refusal| (refusal.reason.as_str(), refusal.message.as_str()));
    let queue = quoted(&entry.spec.queue_name);

    if is_on_hold(inquiry, entry) || reason == "Suspended" {
        let message = format!("its queue {queue}, or the ClusterQueue behind that, is on hold");
        return shown(Cause::new(&QUEUED, message, "wait, or ask the administrator to lift the stopPolicy"))
            .waiting()
            .into();
    }
    if text.contains("LocalQueue") && text.contains("exist") {
        let message = format!("Kueue can never admit it: the LocalQueue {queue} does not exist");
        let cause = Cause::new(&NEVER_ADMITTED, message, "name a queue from `kubectl get localqueues`");
        return shown(cause.at(inquiry.path(inquiry.manifest.metadata.labels().at(QUEUE_LABEL)))).into();
    }
    let finding = missing_queue(inquiry).or_else(|| hopeless_finding(inquiry));
    let is_short_of_unused = text.contains("unused quota");
    let is_hopeless = matches!(reason, "ExceedsMaxQuota" | "NoMatchingFlavor" | "Misconfigured" | "Inadmissible")
        || (text.starts_with("couldn't assign flavors") && !is_short_of_unused && !text.contains("topology"));
    if is_hopeless || finding.is_some() {
        return shown(never_admitted().at(refused_field(inquiry, text)).explained_by(finding)).into();
    }
    if text.is_empty() && operator::stopped_deployment(inquiry, "Kueue").is_some() {
        return operator::silent(inquiry, "Kueue", "admitted it", entry.meta.creation_timestamp);
    }
    if text.is_empty() && inquiry.age(entry.meta.creation_timestamp) < FIRST_LOOK {
        return Outcome::starting("Kueue has not looked at it yet");
    }
    let mut message =
        format!("it waits for {} in queue {queue}", if is_short_of_unused { "quota" } else { "its turn" });
    let holders = quota_holders(inquiry, entry);
    if !holders.is_empty() {
        message = format!("{message}, behind {}", all_of(holders));
    }
    shown(Cause::new(&QUEUED, message, "wait for other workloads to end, or ask for less")).waiting().into()
}

fn waiting_for_checks(entry: &QueueEntry, reserved: Timestamp) -> Outcome {
    let Some(check) = entry.status.admission_checks.iter().find(|check| check.state != "Ready") else {
        return Outcome::starting("Kueue has reserved its quota");
    };
    let name = quoted(&check.name);
    let cause = if check.state == "Rejected" {
        never_admitted().saying(format_args!("the admission check {name} has rejected it"))
    } else {
        let message = format!("it has its quota, and waits for the admission check {name}");
        Cause::new(&QUEUED, message, "wait, or see to the controller or the person behind that check").waiting()
    };
    cause
        .quoting(&entry.meta, format_args!("{} is {}. {}", check.name, check.state, check.message))
        .since(reserved)
        .into()
}

fn never_admitted() -> Cause {
    Cause::new(&NEVER_ADMITTED, "Kueue can never admit it", "correct what Kueue names, or use another queue")
}

fn missing_queue<'i>(inquiry: &'i Inquiry<'_>) -> Option<&'i Finding> {
    if inquiry.could_read("LocalQueue") { inquiry.finding(&["cluster/local-queue-missing"]) } else { None }
}

/// A finding that shows that Kueue can never admit the workload. `None` unless all of Kueue's objects could be read,
/// since the rules would report unreadable objects as missing.
fn hopeless_finding<'i>(inquiry: &'i Inquiry<'_>) -> Option<&'i Finding> {
    let kinds = ["ClusterQueue", "ResourceFlavor", "Cohort", "AdmissionCheck"];
    let is_known =
        kinds.iter().all(|kind| inquiry.could_read(kind)) && inquiry.engine.facts.queues.cluster_queues().count() > 0;
    if is_known { HOPELESS_RULES.iter().find_map(|rule| inquiry.finding(&[rule])) } else { None }
}

/// The field that Kueue's `refusal` points to.
fn refused_field<'a>(inquiry: &Inquiry<'a>, refusal: &str) -> Option<Blamed> {
    let word_after = |start: &str| refusal.split_once(start)?.1.split([' ', ':']).next();
    let named = word_after("pod set ").and_then(|name| inquiry.manifest.groups.iter().find(|group| group.name == name));
    if let Some(resource) = word_after("insufficient quota for ") {
        let total = |group: &&'a PodGroup<'a>| inquiry.sized(group).request(resource) * group.count.asked;
        let largest = inquiry.manifest.groups.iter().filter(|group| total(group) > Quantity::ZERO).max_by_key(total);
        inquiry.size_path(largest.or(named)?, resource)
    } else if refusal.contains("unavailable in ClusterQueue") {
        inquiry.resource_path(named?, word_after("resource ")?)
    } else if refusal.contains("untolerated taint") {
        inquiry.path(named?.spec.tolerations())
    } else if refusal.contains("node affinity") {
        inquiry.path(named?.spec.node_selector())
    } else {
        inquiry.path(inquiry.manifest.metadata.labels().at(QUEUE_LABEL))
    }
}

fn cluster_queue<'a>(inquiry: &Inquiry<'a>, entry: &QueueEntry) -> Option<&'a str> {
    Some(&inquiry.engine.facts.local_queues.get(&entry.meta.namespace, &entry.spec.queue_name)?.cluster_queue)
}

fn is_on_hold(inquiry: &Inquiry<'_>, entry: &QueueEntry) -> bool {
    let facts = &inquiry.engine.facts;
    let local = facts.local_queues.get(&entry.meta.namespace, &entry.spec.queue_name).map(|queue| queue.stop_policy);
    let shared = cluster_queue(inquiry, entry).and_then(|name| facts.queues.cluster_queues().get(CLUSTER_WIDE, name));
    let shared = shared.and_then(Option::as_ref).map(|queue| queue.stop_policy);
    [local, shared].into_iter().flatten().any(|policy| policy != StopPolicy::None)
}

/// The workloads of its own namespace that hold quota in the same ClusterQueue. Others may hold some too.
fn quota_holders(inquiry: &Inquiry<'_>, entry: &QueueEntry) -> Vec<String> {
    let cluster_queue = cluster_queue(inquiry, entry);
    let holds_quota = |other: &&QueueEntry| {
        let Some(admission) = &other.status.admission else { return false };
        let is_same_queue =
            other.spec.queue_name == entry.spec.queue_name || cluster_queue == Some(&admission.cluster_queue);
        other.meta.namespace == entry.meta.namespace && is_same_queue && !other.status.conditions.is_true("Finished")
    };
    inquiry.snapshot.queue_entries().filter(holds_quota).map(owner_name).collect()
}

fn owner_name(entry: &QueueEntry) -> String {
    entry.meta.owner().map_or_else(|| entry.meta.to_string(), ToString::to_string)
}
