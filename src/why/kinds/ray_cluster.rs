//! A RayCluster makes its Pods itself. Its status is not trusted: it says ready after an eviction or a lost node.

use jiff::Timestamp;

use crate::model::Kind;
use crate::why::answer::Cause;
use crate::why::causes::SUSPENDED;
use crate::why::inquiry::Inquiry;
use crate::why::objects::{Pod, StoredWorkload};
use crate::why::outcome::Outcome;
use crate::why::pods::{Fate, Gang};
use crate::why::{creation, operator, queue};
use crate::workload::{PodGroup, Role};

/// KubeRay truncates the cluster and group names to this length when it builds a Pod's name.
const MAX_POD_PREFIX: usize = 50;

/// The verdict on a RayCluster that the user wrote.
pub fn examine<'a>(inquiry: &'a Inquiry<'a>) -> Outcome {
    let cluster = inquiry.subject;
    if let Some(outcome) = queue::examine(inquiry, cluster, inquiry.manifest.is_suspended) {
        return outcome;
    }
    if inquiry.manifest.is_managed_elsewhere() {
        return operator::managed_elsewhere(inquiry, cluster);
    }
    running(inquiry, cluster)
}

/// The verdict on a cluster that was made from the subject's manifest, and should be running.
pub fn running<'a>(inquiry: &'a Inquiry<'a>, cluster: &'a StoredWorkload) -> Outcome {
    let gang = gang(inquiry, &cluster.meta.name, Fate::Running, cluster.meta.creation_timestamp);
    let is_untouched = cluster.status.is_none() && gang.pods().next().is_none();
    if let Some(cause) = operator::refused_by_event(inquiry, &cluster.meta, is_untouched) {
        return cause.into();
    }
    if let Some(suspended) = cluster.condition_if_true("RayClusterSuspended")
        && cluster.is_suspended
    {
        return left_suspended(inquiry, cluster).since(suspended.last_transition_time).into();
    }
    // The autoscaler changes the counts in the cluster, and not in the manifest of its owner.
    let wanted = wanted_pods(inquiry, cluster);
    let mut causes = gang.causes();
    let mut short = wanted
        .iter()
        .filter(|(group, count)| (gang.pods_of(group).filter(|it| it.is_active()).count() as i64) < *count);
    let short = short.next().map(|(group, _)| *group);
    if let Some(group) = short {
        causes.extend(refusal(inquiry, cluster, group));
    }
    if !causes.is_empty() {
        return Outcome::caused_by(causes);
    }
    if short.is_some() {
        let events = inquiry.snapshot.events_of(&cluster.meta);
        let changes =
            gang.pods().filter_map(|pod| pod.meta.deletion_timestamp).chain(events.iter().map(|it| it.last_time()));
        let due = changes.max().unwrap_or(cluster.meta.creation_timestamp);
        // The autoscaler requests Pods without an Event, so a running cluster may briefly lack some.
        if gang.pods().next().is_none() || operator::stopped_deployment(inquiry, "KubeRay").is_some() {
            return operator::overdue(inquiry, Kind::RayCluster, "created its Pods", due);
        }
    }
    gang.progress(wanted.iter().map(|(_, count)| count).sum())
}

/// Each group of the manifest that makes Ray nodes, with the number that `cluster` asks for.
fn wanted_pods<'a>(inquiry: &Inquiry<'a>, cluster: &StoredWorkload) -> Vec<(&'a PodGroup<'a>, i64)> {
    inquiry.with_manifest_of(cluster, |own| {
        let counted = own.groups.iter().map(|group| Some((inquiry.group(group.role, group.name)?, group.count.asked)));
        counted.flatten().collect()
    })
}

fn left_suspended(inquiry: &Inquiry<'_>, cluster: &StoredWorkload) -> Cause {
    let message = format!("{} is suspended though its owner is not, and nothing resumes it", cluster.meta);
    let flag = inquiry.manifest.ray_cluster.as_ref().map(|cluster| cluster.spec.suspend());
    match flag {
        Some(flag) if flag.is_true() => {
            Cause::new(&SUSPENDED, message, "remove suspend from the cluster's spec").at(inquiry.path(flag))
        }
        _ => {
            let patch = r#"--type merge -p '{"spec":{"suspend":false}}'"#;
            Cause::new(
                &SUSPENDED,
                message,
                format!("resume it: kubectl patch raycluster {} {patch}", cluster.meta.name),
            )
        }
    }
}

/// Why the cluster's Pods cannot be created. `short` is the first group that lacks Pods. It gets the blame because
/// KubeRay stops at the first Pod that is rejected.
fn refusal<'a>(inquiry: &Inquiry<'a>, cluster: &StoredWorkload, short: &'a PodGroup<'a>) -> Option<Cause> {
    if let Some(failure) = cluster.condition_if_true("ReplicaFailure") {
        let text = failure.message.trim_start_matches(&failure.reason).trim_start();
        let cause = creation::explain(inquiry, Some(short), text);
        return Some(cause.quoting(&cluster.meta, text).since(failure.last_transition_time));
    }
    let events = inquiry.snapshot.events_of(&cluster.meta);
    let event = creation::latest_refusal(&events)?;
    let is_overcome = events
        .iter()
        .any(|later| later.reason.ends_with("Pod") && !later.is_warning() && later.last_time() > event.last_time());
    let is_about_pods = event.reason.ends_with("Pod") || event.reason.starts_with("Autoscaler");
    (!is_overcome).then(|| creation::explain_event(inquiry, is_about_pods.then_some(short), event))
}

/// The Pods of the cluster called `name`, which may be gone.
pub fn gang<'a>(inquiry: &'a Inquiry<'a>, name: &str, fate: Fate, since: Timestamp) -> Gang<'a> {
    let cluster = inquiry.snapshot.workload(inquiry.namespace(), Kind::RayCluster, name);
    let pods = cluster.map(|cluster| inquiry.snapshot.pods_of(&cluster.meta)).unwrap_or_default();
    let mut gang = Gang::new(inquiry, fate, since);
    for group in inquiry.manifest.groups.iter().filter(|group| group.ray.is_some()) {
        let is_head = group.role == Role::Head;
        let belongs = |pod: &&Pod| {
            pod.meta.label("ray.io/node-type") == group.role.name()
                && (is_head || pod.meta.label("ray.io/group") == group.name)
        };
        let stem = if is_head { name.to_owned() } else { format!("{name}-{}", group.name).to_lowercase() };
        let prefix = format!("{}-{}-", &stem[..stem.floor_char_boundary(MAX_POD_PREFIX)], group.role.name());
        gang.add(group, pods.iter().copied().filter(belongs).collect(), &prefix);
    }
    gang
}

pub fn causes_before_timeout<'a>(inquiry: &'a Inquiry<'a>, name: &str) -> Vec<Cause> {
    let since = inquiry.subject.meta.creation_timestamp;
    let mut causes = gang(inquiry, name, Fate::TimedOut, since).causes();
    let mut clusters = inquiry.snapshot.events_by_name(inquiry.namespace(), "RayCluster", name);
    let events = clusters.find(|(other, _)| *other == name).map(|(_, events)| events).unwrap_or_default();
    if let Some(event) = creation::latest_refusal(&events).filter(|event| event.last_time() >= since) {
        let is_named = |group: &&PodGroup<'a>| match group.role {
            Role::Head => event.reason.ends_with("HeadPod"),
            _ => event.message.contains(&format!("-{}-worker-", group.name)),
        };
        causes.push(creation::explain_event(inquiry, inquiry.manifest.groups.iter().find(is_named), event));
    }
    causes
}

/// Like [`causes_before_timeout`], for the last cluster that `owner` created. That cluster's name may survive only in
/// Events.
pub fn causes_in_last_cluster<'a>(inquiry: &'a Inquiry<'a>, owner: &StoredWorkload) -> Vec<Cause> {
    let prefix = format!("{}-", owner.meta.name);
    let clusters = inquiry.snapshot.events_by_name(inquiry.namespace(), "RayCluster", &prefix);
    let own = clusters.filter(|(name, _)| !name[prefix.len()..].contains('-'));
    let by_events = own.max_by_key(|(_, events)| events.first().map(|event| event.last_time())).map(|(name, _)| name);
    let by_status = owner.status.as_ref().map(|status| status.ray_cluster_name.as_str()).filter(|it| !it.is_empty());
    let existing = inquiry.snapshot.workloads_of(&owner.meta).pop().map(|cluster| cluster.meta.name.as_str());
    by_status.or(existing).or(by_events).map(|name| causes_before_timeout(inquiry, name)).unwrap_or_default()
}

/// The verdict on an `owner` whose cluster does not exist.
pub fn not_created(inquiry: &Inquiry<'_>, owner: &StoredWorkload, due: Timestamp) -> Outcome {
    match creation::refusal(inquiry, &owner.meta) {
        Some(event) => creation::explain_event(inquiry, None, event).into(),
        None => operator::overdue(inquiry, owner.kind, "created its cluster", due),
    }
}
