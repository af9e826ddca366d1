//! What Events say of Pods that have been deleted.

use super::signs::{Sign, Symptom};
use super::status::{is_probe_kill, probe_failure, set_up_failure};
use super::{Gang, GonePod};
use crate::why::objects::Event;

/// How many readiness probe failures indicate trouble. A healthy start has fewer.
const LASTING_PROBE_FAILURES: i64 = 10;

pub fn signs<'a>(gang: &Gang<'a>) -> Vec<Sign<'a>> {
    let deletions = deletions_by_kuberay(gang);
    gang.gone.iter().filter_map(|pod| sign_of(pod, &deletions)).collect()
}

fn sign_of<'a>(pod: &GonePod<'a>, deletions: &[&'a Event]) -> Option<Sign<'a>> {
    let (symptom, event) = disruption(pod).or_else(|| deletion(pod, deletions)).or_else(|| last_trouble(pod))?;
    Some(Sign {
        symptom,
        group: pod.group,
        pod_name: pod.name,
        pod: None,
        pod_created: pod.events.iter().map(|event| event.first_time()).min()?,
        container: event.container(),
        text: event.message.trim_start_matches("Error: ").to_owned(),
        time: event.last_time(),
        exit: None,
    })
}

fn disruption<'a>(pod: &GonePod<'a>) -> Option<(Symptom, &'a Event)> {
    pod.events.iter().find_map(|event| {
        let symptom = match event.reason.as_str() {
            "Evicted" => Symptom::Evicted,
            "Preempted" | "Preempting" => Symptom::Preempted,
            "DeadlineExceeded" => Symptom::PastDeadline,
            "TaintManagerEviction" if event.message.starts_with("Marking") => {
                // A taint eviction need not mean a lost node: an administrator may also taint a healthy one.
                let was_lost = pod.events.iter().any(|event| event.reason == "NodeNotReady");
                if was_lost { Symptom::NodeLost } else { Symptom::Evicted }
            }
            reason if reason.starts_with("OutOf") || reason == "UnexpectedAdmissionError" => Symptom::RejectedByKubelet,
            _ if is_probe_kill(event) => return Some((Symptom::KilledByProbe, probe_failure(&pod.events, event))),
            _ => return None,
        };
        Some((symptom, *event))
    })
}

/// KubeRay deletes a Pod whose Ray container has ended, and repeats the container's status in an Event of the cluster.
fn deletions_by_kuberay<'a>(gang: &Gang<'a>) -> Vec<&'a Event> {
    if gang.gone.is_empty() {
        return Vec::new();
    }
    let name = &gang.inquiry.subject.meta.name;
    let clusters = gang.inquiry.snapshot.events_by_name(gang.inquiry.namespace(), "RayCluster", name);
    clusters.flat_map(|(_, events)| events).filter(|event| event.message.contains("ExitCode:")).collect()
}

fn deletion<'a>(pod: &GonePod<'a>, deletions: &[&'a Event]) -> Option<(Symptom, &'a Event)> {
    let event = deletions.iter().find(|event| event.message.contains(pod.name))?;
    Some((if event.message.contains("Reason:OOMKilled") { Symptom::OutOfMemory } else { Symptom::Exited }, event))
}

/// The latest trouble that the Pod did not get past.
fn last_trouble<'a>(pod: &GonePod<'a>) -> Option<(Symptom, &'a Event)> {
    let has = |reason: &str| pod.events.iter().any(|event| event.reason == reason);
    let has_started =
        |container: &str| pod.events.iter().any(|event| event.reason == "Started" && event.container() == container);
    let reached_a_container = has("Pulling") || has("Pulled") || has("Started");
    pod.events.iter().find_map(|event| {
        let message = event.message.as_str();
        let symptom = match event.reason.as_str() {
            "FailedScheduling" if !has("Scheduled") && !message.starts_with("skip schedule") => Symptom::Unschedulable,
            "Failed" | "InspectFailed" | "ErrImageNeverPull" if !has_started(event.container()) => failure(message)?,
            "BackOff" if message.contains("restarting") && !has("Failed") => Symptom::Exited,
            "Unhealthy" if event.count() >= LASTING_PROBE_FAILURES => Symptom::NotReady,
            _ if !reached_a_container => set_up_failure(event)?,
            _ => return None,
        };
        Some((symptom, *event))
    })
}

/// The symptom that a kubelet Event's `message` shows. `None` if it only repeats a reason, as in `Error: ErrImagePull`.
fn failure(message: &str) -> Option<Symptom> {
    if !message.trim_start_matches("Error: ").contains(' ') {
        None
    } else if !message.starts_with("Error: ") && message.contains("image") {
        Some(Symptom::Image)
    } else if message.contains("failed to create containerd") || message.contains("container process") {
        Some(Symptom::StartFailed)
    } else {
        Some(Symptom::Configuration)
    }
}
