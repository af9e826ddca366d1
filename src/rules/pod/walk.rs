//! One pass over a template, which hands each part that is present to the checks declared for it.

use super::resources::{self, Level};
use super::subjects::{ContainerScope, EnvReference, Mount, VolumeSource, Volumes, each_volume, source_keys};
use super::{pod_resources, probes};
use crate::rules::prelude::*;
use crate::workload::PodContainer;

pub fn check(pod: &PodGroup<'_>, report: &mut Report<'_>) {
    report.examine(pod);
    let mut volumes = Volumes::default();
    pod.spec.volumes().iter().for_each(|volume| volumes.add(volume, report.target()));
    each_volume(pod, report, |volume, report| {
        source_keys(volume, report.target()).for_each(|kind| report.examine(&VolumeSource { volume, kind }));
    });
    for name in &pod.added_volumes {
        volumes.all.insert(name);
    }
    for &PodContainer { written, phase, is_added, .. } in &pod.containers {
        if let Some(container) = written {
            check_container(&ContainerScope { pod, volumes: &volumes, container, phase, is_added }, report);
        }
    }
    pod_resources::check(pod, report);
}

fn check_container(scope: &ContainerScope<'_>, report: &mut Report<'_>) {
    let container = scope.container;
    report.examine(scope);
    for variable in container.env() {
        report.examine(&variable);
        if let Some(source) = variable.value_from().if_set() {
            report.examine(&EnvReference { variable, source, volumes: Some(scope.volumes) });
        }
    }
    container.env_from().iter().for_each(|source| report.examine(&source));
    container.ports().iter().for_each(|port| report.examine(&port));
    scope.mounts().for_each(|mount| report.examine(&Mount { scope, mount }));
    let (limits, requests) = (container.resources().limits(), container.resources().requests());
    resources::check(limits, Some(requests), Level::Container, scope.pod.is_made_by_job(), report);
    probes::check(scope, report);
}
