//! What the status of one Pod says is wrong with it.

use jiff::{SignedDuration, Timestamp};

use super::signs::{Sign, Symptom};
use super::{Fate, Gang, Member, history};
use crate::why::objects::{ContainerStatus, Event, Pod, Probe};
use crate::workload::Role;
use crate::workload::ray::WAIT_FOR_GCS;

/// How many mount or sandbox failures are tolerated. They often fail once or twice in a healthy start.
const PASSING_FAILURES: i64 = 2;
/// How long to wait for a scheduler. The default scheduler responds within a second, even if it finds no node.
const SCHEDULER_PATIENCE: SignedDuration = SignedDuration::from_secs(30);
const LEAST_PROBE_PATIENCE: SignedDuration = SignedDuration::from_secs(30);
/// How long a worker may take to reach its head. It retries every five seconds, and DNS may cache a miss for thirty.
const HEAD_PATIENCE: SignedDuration = SignedDuration::from_secs(60);
const IMAGE_ERRORS: [&str; 6] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
];

/// One Pod that exists, with its Events.
struct Examined<'g, 'a> {
    gang: &'g Gang<'a>,
    member: Member<'a>,
    pod: &'a Pod,
    /// The Pod's Events, newest first.
    events: Vec<&'a Event>,
}

pub fn signs<'a>(gang: &Gang<'a>, member: Member<'a>) -> Vec<Sign<'a>> {
    let pod = member.pod;
    if pod.has_succeeded() {
        return Vec::new();
    }
    let examined = Examined { gang, member, pod, events: gang.inquiry.snapshot.events_of(&pod.meta) };
    if let Some(sign) = examined.disruption().or_else(|| examined.scheduling()).or_else(|| examined.set_up()) {
        return vec![sign];
    }
    pod.statuses().filter_map(|status| examined.container(status)).collect()
}

impl<'a> Examined<'_, 'a> {
    fn sign(&self, symptom: Symptom, text: &str, time: Timestamp) -> Sign<'a> {
        Sign {
            symptom,
            group: self.member.group,
            pod_name: &self.pod.meta.name,
            pod: Some(self.pod),
            pod_created: self.pod.meta.creation_timestamp,
            container: "",
            text: text.to_owned(),
            time,
            exit: None,
        }
    }

    fn event(&self, is_wanted: impl Fn(&Event) -> bool) -> Option<&'a Event> {
        self.events.iter().copied().find(|event| is_wanted(event))
    }

    /// The sign that something outside the Pod has ended it or cut it off, if there is one.
    fn disruption(&self) -> Option<Sign<'a>> {
        let status = &self.pod.status;
        let exits = self.pod.statuses().filter_map(ContainerStatus::last_exit);
        let ended = exits.map(|exit| exit.finished_at).max().unwrap_or(self.pod.meta.creation_timestamp);
        let by_reason = match status.reason.as_str() {
            "Evicted" => Some(Symptom::Evicted),
            "Preempting" => Some(Symptom::Preempted),
            "DeadlineExceeded" => Some(Symptom::PastDeadline),
            "Terminated" | "NodeShutdown" | "NodeLost" => Some(Symptom::NodeLost),
            "" => None,
            _ => (status.phase == "Failed").then_some(Symptom::RejectedByKubelet),
        };
        if let Some(symptom) = by_reason {
            return Some(self.sign(symptom, &status.message, ended));
        }
        if let Some(condition) = status.conditions.if_true("DisruptionTarget") {
            let symptom = match condition.reason.as_str() {
                "PreemptionByScheduler" => Symptom::Preempted,
                "DeletionByPodGC" => Symptom::NodeLost,
                "DeletionByTaintManager" if self.lost_node().is_some() => Symptom::NodeLost,
                _ => Symptom::Evicted,
            };
            return Some(self.sign(symptom, &condition.message, condition.last_transition_time));
        }
        self.lost_node()
    }

    fn lost_node(&self) -> Option<Sign<'a>> {
        let unready = self.pod.status.conditions.if_false("Ready");
        if self.pod.status.phase == "Failed" || self.pod.is_ready() {
            return None;
        }
        if let Some(node) = self.gang.inquiry.snapshot.nodes().get(&self.pod.spec.node_name) {
            let condition = node.status.conditions.if_false("Ready")?;
            return Some(self.sign(Symptom::NodeLost, "", condition.last_transition_time));
        }
        // If the Node is unknown, rely on a `NodeNotReady` Event, provided that it is the Pod's latest Event.
        let event = self.events.first().filter(|event| event.reason == "NodeNotReady")?;
        let since = unready.map_or(event.last_time(), |condition| condition.last_transition_time);
        Some(self.sign(Symptom::NodeLost, &event.message, since))
    }

    fn scheduling(&self) -> Option<Sign<'a>> {
        let nodes = self.gang.inquiry.snapshot.nodes();
        let chosen = self.member.group.spec.node_name().non_empty();
        if chosen.is_some_and(|name| !nodes.is_empty() && !nodes.contains_key(name)) {
            return Some(self.sign(Symptom::Unschedulable, "", self.pod.meta.creation_timestamp));
        }
        if !self.pod.spec.node_name.is_empty() || !self.pod.status.nominated_node_name.is_empty() {
            return None;
        }
        let created = self.pod.meta.creation_timestamp;
        if !self.pod.spec.scheduling_gates.is_empty() {
            return Some(self.sign(Symptom::Gated, "", created));
        }
        let Some(condition) = self.pod.status.conditions.if_false("PodScheduled") else {
            let is_overdue = self.gang.inquiry.age(created) > SCHEDULER_PATIENCE;
            return is_overdue.then(|| self.sign(Symptom::NoScheduler, "", created));
        };
        // What the cluster autoscaler or Karpenter said last.
        let scaling = ["TriggeredScaleUp", "Nominated", "NotTriggerScaleUp", "FailedScaleUp"];
        let scaling = self.event(|event| scaling.contains(&event.reason.as_str()));
        let gets_a_node = scaling.is_some_and(|event| matches!(&*event.reason, "TriggeredScaleUp" | "Nominated"));
        if gets_a_node && self.gang.fate == Fate::Running {
            return None;
        }
        Some(self.sign(Symptom::Unschedulable, &condition.message, condition.last_transition_time))
    }

    /// Detects a failure to mount volumes or create the sandbox. The kubelet does both before it starts any container.
    fn set_up(&self) -> Option<Sign<'a>> {
        let is_untouched = |status: &ContainerStatus| {
            let reason = status.state.waiting.as_ref().map(|waiting| waiting.reason.as_str());
            matches!(reason, Some("ContainerCreating" | "PodInitializing")) && status.last_exit().is_none()
        };
        if !self.pod.statuses().all(is_untouched) || self.event(|event| event.reason == "Pulling").is_some() {
            return None;
        }
        self.events.iter().find_map(|event| Some(self.sign(set_up_failure(event)?, &event.message, event.first_time())))
    }

    fn container(&self, status: &'a ContainerStatus) -> Option<Sign<'a>> {
        let sign = self.waiting(status).or_else(|| self.exit(status)).or_else(|| self.readiness(status))?;
        Some(Sign { container: &status.name, ..sign })
    }

    fn waiting(&self, status: &ContainerStatus) -> Option<Sign<'a>> {
        let waiting = status.state.waiting.as_ref()?;
        let symptom = match waiting.reason.as_str() {
            reason if IMAGE_ERRORS.contains(&reason) => Symptom::Image,
            "CreateContainerConfigError" if !waiting.message.contains("failed to sync") => Symptom::Configuration,
            "CreateContainerError" | "RunContainerError" | "PostStartHookError" => Symptom::StartFailed,
            _ => return None,
        };
        // Between two tries to pull, the status may say no more than that it backs off.
        let pull = self.event(|event| event.container() == status.name && event.message.starts_with("Failed to pull"));
        let text = match pull {
            Some(event) if symptom == Symptom::Image => &event.message,
            _ => &waiting.message,
        };
        Some(self.sign(symptom, text, self.pod.meta.creation_timestamp))
    }

    fn exit(&self, status: &'a ContainerStatus) -> Option<Sign<'a>> {
        let exit = status.last_exit()?;
        let probe_kill = self.event(|event| event.container() == status.name && is_probe_kill(event));
        // The kubelet stops sending an Event that it repeats often, so an old one counts if the exit status fits.
        let probe_kill = probe_kill.filter(|kill| kill.last_time() >= exit.started_at || exit.is_by_signal());
        let hook_failure =
            self.event(|event| event.container() == status.name && event.reason == "FailedPostStartHook");
        let is_main = self.pod.spec.containers.iter().any(|container| container.name == status.name);
        let must_keep_running = is_main && self.pod.spec.restart_policy == "Always" && !self.pod.is_over();

        let (symptom, text) = if exit.is_out_of_memory() {
            (Symptom::OutOfMemory, String::new())
        } else if let Some(kill) = probe_kill {
            (Symptom::KilledByProbe, probe_failure(&self.events, kill).message.clone())
        } else if matches!(exit.reason.as_str(), "StartError" | "ContainerCannotRun") {
            (Symptom::StartFailed, exit.message.clone())
        } else if let Some(event) = hook_failure.filter(|event| event.last_time() >= exit.started_at) {
            (Symptom::StartFailed, event.message.clone())
        } else if self.pod.is_own_failure(exit) || must_keep_running {
            (Symptom::Exited, exit.message.clone())
        } else {
            return None;
        };
        let sign = Sign { exit: Some(exit), ..self.sign(symptom, &text, exit.finished_at) };
        (self.pod.is_over() || history::keeps_failing(self.gang, &sign, status)).then_some(sign)
    }

    fn readiness(&self, status: &ContainerStatus) -> Option<Sign<'a>> {
        let started = status.state.running.as_ref()?.started_at;
        if status.ready || self.pod.is_over() {
            return None;
        }
        if status.name == WAIT_FOR_GCS {
            let head = self.gang.members.iter().find(|member| member.group.role == Role::Head)?;
            let since = head.pod.status.conditions.if_true("Ready")?.last_transition_time.max(started);
            return (self.gang.inquiry.age(since) > HEAD_PATIENCE)
                .then(|| self.sign(Symptom::CutOffFromHead, "", since));
        }
        let failure = self.event(|event| event.container() == status.name && event.reason == "Unhealthy");
        let container = self.pod.container(&status.name)?;
        let probes = [&container.startup_probe, &container.readiness_probe].into_iter().flatten();
        let patience = probes.map(time_to_fail).reduce(|one, other| one.saturating_add(other))?;
        let is_hopeless = failure.is_some_and(|event| event.count() > PASSING_FAILURES && cannot_run(&event.message));
        if !is_hopeless && self.gang.inquiry.age(started) < patience.max(LEAST_PROBE_PATIENCE) {
            return None;
        }
        Some(self.sign(Symptom::NotReady, failure.map_or("", |event| &event.message), started))
    }
}

/// What a lasting failure to set a Pod up is a symptom of.
pub fn set_up_failure(event: &Event) -> Option<Symptom> {
    let is_lasting = event.count() > PASSING_FAILURES;
    let lacks_object = event.message.contains("not found") || event.message.contains("non-existent");
    match event.reason.as_str() {
        "FailedMount" if event.message.contains("failed to sync") => None,
        "FailedMount" | "FailedAttachVolume" | "FailedMapVolume" if is_lasting || lacks_object => Some(Symptom::Volume),
        "FailedCreatePodSandBox" | "FailedPrepareDynamicResources" if is_lasting => Some(Symptom::Sandbox),
        _ => None,
    }
}

pub fn is_probe_kill(event: &Event) -> bool {
    event.reason == "Killing" && event.message.contains(" probe")
}

/// The Event that describes the probe failure behind `kill`. Falls back to `kill` itself.
pub fn probe_failure<'e>(events: &[&'e Event], kill: &'e Event) -> &'e Event {
    let probe = if kill.message.contains("startup") { "Startup probe" } else { "Liveness probe" };
    let mut failures = events.iter().filter(|event| event.container() == kill.container());
    failures.find(|event| event.message.starts_with(probe)).unwrap_or(&kill)
}

/// Whether a probe's failure says that its own command is missing, so that no waiting will help.
pub fn cannot_run(failure: &str) -> bool {
    ["command not found", "executable file not found", ": not found"].iter().any(|words| failure.contains(words))
}

fn time_to_fail(probe: &Probe) -> SignedDuration {
    let tries = i64::from(probe.period_seconds) * i64::from(probe.failure_threshold);
    SignedDuration::from_secs(tries.saturating_add(probe.initial_delay_seconds.into()))
}
