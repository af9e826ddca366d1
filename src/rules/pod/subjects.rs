//! The parts of a Pod that checks look at.

use crate::model::kinds::{Container, ContainerPort, EnvFromSource, EnvVar, EnvVarSource, Volume, VolumeMount};
use crate::rules::checks::{from_kubernetes, has_unknown_key, set_keys};
use crate::rules::prelude::*;
use crate::workload::size::Phase;

/// A container, with the Pod and the volumes that it can refer to.
pub struct ContainerScope<'a> {
    pub pod: &'a PodGroup<'a>,
    pub volumes: &'a Volumes<'a>,
    pub container: Container<'a>,
    pub phase: Phase,
    /// The operator makes this container, and `container` holds only the user's options for it.
    pub is_added: bool,
}

/// The names that containers can refer to.
#[derive(Default)]
pub struct Volumes<'a> {
    pub all: Seen<&'a str>,
    /// The volumes that are known not to be backed by a PersistentVolumeClaim.
    pub unclaimed: Seen<&'a str>,
    /// The volumes that are known not to be an emptyDir.
    pub external: Seen<&'a str>,
    pub images: Seen<&'a str>,
}

/// An entry of `env` that has a `valueFrom`.
pub struct EnvReference<'a> {
    pub variable: EnvVar<'a>,
    pub source: EnvVarSource<'a>,
    /// The Pod's volumes, or `None` if the caller checks the variable without its Pod.
    pub volumes: Option<&'a Volumes<'a>>,
}

pub struct Mount<'a> {
    pub scope: &'a ContainerScope<'a>,
    pub mount: VolumeMount<'a>,
}

/// What a volume is made of.
pub struct VolumeSource<'a> {
    pub volume: Volume<'a>,
    /// The key of the source, such as `configMap`.
    pub kind: &'a str,
}

subject!(PodGroup, ContainerScope, EnvVar, EnvReference, EnvFromSource, ContainerPort, Mount, VolumeSource);

/// Runs `check` on each volume of the Pod. A volume with an `image` is checked from Kubernetes 1.35 on, since earlier
/// versions drop it unread.
pub fn each_volume<'a>(pod: &PodGroup<'a>, report: &mut Report, mut check: impl FnMut(Volume<'a>, &mut Report)) {
    for volume in pod.spec.volumes() {
        if has_image(volume, report.target()) {
            from_kubernetes(35, volume, report, &mut check);
        } else {
            check(volume, report);
        }
    }
}

/// Whether this is an image volume. Kubernetes 1.30 ignores `image` as an unknown field and keeps the rest of the
/// volume.
fn has_image(volume: Volume, target: &Target) -> bool {
    volume.image().is_set() && target.kubernetes().is_none_or(|version| version.minor >= 31)
}

pub fn source_keys<'a>(volume: Volume<'a>, target: &Target) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    let has_image = has_image(volume, target);
    set_keys(volume).filter(move |key| *key != "name" && (has_image || *key != "image"))
}

impl<'a> ContainerScope<'a> {
    pub fn is_init(&self) -> bool {
        self.phase != Phase::Main
    }

    /// An init container that runs to its end before the next one starts, unlike a sidecar.
    pub fn runs_once(&self) -> bool {
        self.phase == Phase::Init
    }

    /// Returns the container's volume mounts, except those of image volumes, which most versions of Kubernetes drop
    /// unread.
    pub fn mounts(&self) -> impl Iterator<Item = VolumeMount<'a>> {
        let images = &self.volumes.images;
        let is_kept = move |mount: &VolumeMount| images.sample().is_empty() || !images.contains(&mount.name().as_str());
        self.container.volume_mounts().iter().filter(is_kept)
    }
}

impl<'a> Volumes<'a> {
    pub fn add(&mut self, volume: Volume<'a>, target: &Target) {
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
