//! One pass over a template, which hands each part that is present to the checks declared for it.

use super::checks::{from_kubernetes, has_unknown_key, set_keys};
use super::footprint::Phase;
use super::resources::{self, Level};
use super::{Pod, pod_resources, probes};
use crate::model::kinds::{Container, ContainerPort, EnvFromSource, EnvVar, EnvVarSource, Volume, VolumeMount};
use crate::rules::prelude::*;

/// A container of a Pod.
pub struct Member<'a> {
    pub pod: &'a Pod<'a>,
    pub volumes: &'a Volumes<'a>,
    pub container: Container<'a>,
    pub is_init: bool,
    /// The operator makes this container, and `container` holds only the user's options for it.
    pub is_added: bool,
}

/// The names that containers can refer to.
#[derive(Default)]
pub struct Volumes<'a> {
    pub all: Seen<&'a str>,
    /// Those that are known to be backed by no claim.
    pub unclaimed: Seen<&'a str>,
    /// Those that are known to be no emptyDir.
    pub external: Seen<&'a str>,
    pub images: Seen<&'a str>,
}

/// An entry of `env` that has a `valueFrom`.
pub struct EnvReference<'a> {
    pub variable: EnvVar<'a>,
    pub source: EnvVarSource<'a>,
    /// `None` where the Pod is not at hand.
    pub volumes: Option<&'a Volumes<'a>>,
}

pub struct Mount<'a> {
    pub member: &'a Member<'a>,
    pub mount: VolumeMount<'a>,
}

/// What a volume is made of.
pub struct Source<'a> {
    pub volume: Volume<'a>,
    /// The key of the source, such as `configMap`.
    pub kind: &'a str,
}

subject!(Member, EnvVar, EnvReference, EnvFromSource, ContainerPort, Mount, Source);

pub fn check(pod: &Pod<'_>, report: &mut Report<'_>) {
    report.examine(pod);
    let mut volumes = Volumes::default();
    pod.spec.volumes().iter().for_each(|volume| volumes.add(volume, report.target()));
    each_volume(pod, report, |volume, report| {
        source_keys(volume, report.target()).for_each(|kind| report.examine(&Source { volume, kind }));
    });
    for name in &pod.added_volumes {
        volumes.all.insert(name);
    }
    let mut visit = |container, is_init, is_added| {
        check_member(&Member { pod, volumes: &volumes, container, is_init, is_added }, report);
    };
    pod.spec.init_containers().iter().for_each(|container| visit(container, true, false));
    pod.spec.containers().iter().for_each(|container| visit(container, false, false));
    for added in &pod.added_containers {
        if let Some(options) = added.options {
            visit(options, added.is_init, true);
        }
    }
    pod_resources::check(pod, report);
}

/// Before 1.35, Kubernetes drops a volume that has an `image` without reading it.
pub fn each_volume<'a>(pod: &Pod<'a>, report: &mut Report, mut check: impl FnMut(Volume<'a>, &mut Report)) {
    for volume in pod.spec.volumes() {
        if has_image(volume, report.target()) {
            from_kubernetes(35, volume, report, &mut check);
        } else {
            check(volume, report);
        }
    }
}

/// To Kubernetes 1.30, `image` is an unknown field, and the rest of the volume stands.
fn has_image(volume: Volume, target: &Target) -> bool {
    volume.image().is_set() && target.kubernetes().is_none_or(|version| version.minor >= 31)
}

pub fn source_keys<'a>(volume: Volume<'a>, target: &Target) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    let has_image = has_image(volume, target);
    set_keys(volume).filter(move |key| *key != "name" && (has_image || *key != "image"))
}

fn check_member(member: &Member<'_>, report: &mut Report<'_>) {
    let container = member.container;
    report.examine(member);
    for variable in container.env() {
        report.examine(&variable);
        if let Some(source) = variable.value_from().if_set() {
            report.examine(&EnvReference { variable, source, volumes: Some(member.volumes) });
        }
    }
    container.env_from().iter().for_each(|source| report.examine(&source));
    container.ports().iter().for_each(|port| report.examine(&port));
    member.mounts().for_each(|mount| report.examine(&Mount { member, mount }));
    let (limits, requests) = (container.resources().limits(), container.resources().requests());
    resources::check(limits, Some(requests), Level::Container, member.pod.is_final(), report);
    probes::check(member, report);
}

impl<'a> Member<'a> {
    /// An init container that runs to its end before the next one starts, unlike a sidecar.
    pub fn runs_once(&self) -> bool {
        self.is_init && Phase::of_init(self.container) == Phase::Init
    }

    /// Without the mounts of image volumes, which most versions of Kubernetes drop unread.
    pub fn mounts(&self) -> impl Iterator<Item = VolumeMount<'a>> {
        let images = &self.volumes.images;
        let is_kept = move |mount: &VolumeMount| images.sample().is_empty() || !images.contains(&mount.name().as_str());
        self.container.volume_mounts().iter().filter(is_kept)
    }
}

impl<'a> Volumes<'a> {
    fn add(&mut self, volume: Volume<'a>, target: &Target) {
        let name = volume.name().as_str();
        self.all.insert(name);
        let (is_claim, is_empty_dir) = match source_keys(volume, target).next() {
            None | Some("emptyDir") => (false, true),
            Some("persistentVolumeClaim" | "ephemeral") => (true, false),
            Some("configMap" | "secret" | "hostPath" | "csi" | "projected") => (false, false),
            Some(_) => (has_unknown_key(volume), has_unknown_key(volume)),
        };
        if !is_claim {
            self.unclaimed.insert(name);
        }
        if !is_empty_dir {
            self.external.insert(name);
        }
        if has_image(volume, target) {
            self.images.insert(name);
        }
    }
}
