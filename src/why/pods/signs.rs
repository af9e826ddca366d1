//! One thing that one Pod shows.

use jiff::Timestamp;

use crate::why::inquiry::main_container;
use crate::why::objects::{ContainerStatus, Pod, Terminated};
use crate::workload::PodGroup;

/// What is wrong with a Pod. Causes are reported in this order: disruptions first, then the steps of starting a Pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symptom {
    NodeLost,
    Preempted,
    Evicted,
    Gated,
    NoScheduler,
    Unschedulable,
    RejectedByKubelet,
    Volume,
    Sandbox,
    Image,
    Configuration,
    StartFailed,
    OutOfMemory,
    KilledByProbe,
    PastDeadline,
    Exited,
    NotReady,
    CutOffFromHead,
}

impl Symptom {
    /// Whether a Pod that is sound in itself can show this because another Pod is missing.
    pub fn may_follow_from_peer(self) -> bool {
        matches!(self, Self::Exited | Self::NotReady | Self::KilledByProbe | Self::CutOffFromHead)
    }

    /// Whether it befell the Pod from outside.
    pub fn is_disruption(self) -> bool {
        matches!(self, Self::NodeLost | Self::Preempted | Self::Evicted)
    }

    /// Whether it keeps a Pod from starting, as opposed to ending one that ran.
    pub fn blocks_start(self) -> bool {
        (Self::Gated..=Self::Configuration).contains(&self) && self != Self::RejectedByKubelet
    }
}

#[derive(Clone)]
pub struct Sign<'a> {
    pub symptom: Symptom,
    pub group: &'a PodGroup<'a>,
    pub pod_name: &'a str,
    /// `None` if the Pod is gone.
    pub pod: Option<&'a Pod>,
    pub pod_created: Timestamp,
    /// Empty if the sign is about the whole Pod, or does not say.
    pub container: &'a str,
    /// What Kubernetes says about it.
    pub text: String,
    pub time: Timestamp,
    pub exit: Option<&'a Terminated>,
}

impl<'a> Sign<'a> {
    pub fn object(&self) -> String {
        format!("Pod/{}", self.pod_name)
    }

    /// Whether the Pod will not run again.
    pub fn is_over(&self) -> bool {
        self.pod.is_none_or(Pod::is_over)
    }

    /// When the trouble began. A container that keeps restarting shows only its last exit.
    pub fn since(&self) -> Timestamp {
        if self.exit.is_some() && !self.is_over() { self.pod_created } else { self.time }
    }

    pub fn is_in_main_container(&self) -> bool {
        main_container(self.group).is_some_and(|container| container.name() == self.container)
    }

    pub fn status(&self) -> Option<&'a ContainerStatus> {
        self.pod?.statuses().find(|status| status.name == self.container)
    }

    /// The key by which signs are grouped: two signs with the same symptom and the same key share one cause.
    pub fn shared_part(&self) -> &str {
        let image = || Some(self.pod?.container(self.container)?.image.as_str());
        match self.symptom {
            Symptom::NodeLost | Symptom::Preempted | Symptom::Gated | Symptom::NoScheduler | Symptom::Sandbox => "",
            Symptom::Image => image().unwrap_or(self.group.name),
            Symptom::Configuration if !self.text.contains("(pod: ") => &self.text,
            _ => self.group.name,
        }
    }

    /// Whether the next try would end in the same way, as far as one can tell from a single failure.
    pub fn will_recur(&self) -> bool {
        match self.symptom {
            Symptom::OutOfMemory | Symptom::StartFailed => true,
            Symptom::Evicted => self.text.contains("exceed") && self.text.contains("limit"),
            Symptom::Exited => self.exit.is_some_and(|exit| matches!(exit.exit_code, 126 | 127)),
            _ => false,
        }
    }
}
