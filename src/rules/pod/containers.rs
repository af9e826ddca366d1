//! Which containers a Pod has, their names and their images.

use super::subjects::ContainerScope;
use super::{NO_POD, repairable};
use crate::rules::checks::{named, not_empty, one_of};
use crate::rules::prelude::*;

rule! {
    /// The Pod template has no container.
    ///
    /// Init containers do not count. A frequent cause is a `containers` key at the wrong depth, which is dropped.
    Deny "pod/containers-required",
    checks: [PodGroup => containers_required],
    example: Example::at(example::POD).bad("containers: []").good("containers: [{name: main, image: 'train:1'}]")
        .finds(".containers"),
}

fn containers_required(pod: &PodGroup, report: &mut Report) {
    not_empty(pod.spec.containers(), "add a container with a name and an image", NO_POD, report);
}

rule! {
    /// The Pod template has ephemeral containers.
    ///
    /// They can only be added to a Pod that is running, as `kubectl debug` does.
    Deny "pod/ephemeral-containers",
    checks: [PodGroup => ephemeral_containers],
    example: Example::at(example::POD)
        .bad("ephemeralContainers: [{name: debug, image: 'busybox:1.36'}]")
        .good("initContainers: [{name: debug, image: 'busybox:1.36', restartPolicy: Always}]")
        .finds(".ephemeralContainers"),
}

fn ephemeral_containers(pod: &PodGroup, report: &mut Report) {
    let list = pod.spec.ephemeral_containers();
    if !list.is_empty() {
        let message = format_args!("a Pod template cannot have ephemeralContainers, so {NO_POD}");
        report.problem(list, message, "move them to containers, or use kubectl debug later");
    }
}

rule! {
    /// A container has no name, or an invalid one.
    ///
    /// A name has 1 to 63 lower-case letters, digits and inner hyphens.
    Deny "pod/container-name",
    checks: [ContainerScope => name],
    example: Example::at(example::CONTAINER).bad("name: GPU_trainer").good("name: gpu-trainer").finds(".name"),
}

fn name(scope: &ContainerScope, report: &mut Report) {
    if !scope.is_added {
        named(scope.container.name(), "the container name", Format::Label, NO_POD, report);
    }
}

rule! {
    /// Two containers of a Pod have the same name.
    ///
    /// Init containers count too.
    Deny "pod/container-name-duplicate",
    checks: [PodGroup => duplicate_names],
    example: Example::at(example::POD)
        .bad("initContainers: [{name: main, image: 'busybox:1.36'}]")
        .good("initContainers: [{name: prepare, image: 'busybox:1.36'}]").finds(".initContainers[0].name"),
}

fn duplicate_names(pod: &PodGroup, report: &mut Report) {
    let mut seen = Seen::default();
    for container in pod.spec.containers().iter().chain(pod.spec.init_containers()) {
        let name = container.name();
        if !name.is_empty() && !seen.insert(name.as_str()) {
            report.problem(name, format_args!("another container is named {name} too, so {NO_POD}"), "rename one");
        }
    }
}

rule! {
    /// A container has no image.
    ///
    /// For the Pods of a Ray cluster this only warns, since a Pod webhook may fill the image in.
    Deny "pod/image-required",
    checks: [ContainerScope => image_required],
    example: Example::at(example::CONTAINER).bad("image: ''").good("image: example.com/train:1").finds(".image"),
}

fn image_required(scope: &ContainerScope, report: &mut Report) {
    let (pod, container) = (scope.pod, scope.container);
    let is_filled_in =
        || scope.is_added || (pod.image_defaulted && !scope.is_init() && container.node().position() == 0);
    if container.image().is_empty() && !is_filled_in() {
        let problem = format_args!("the container {} has no image", container.name());
        repairable(
            pod.is_made_by_job(),
            container.image(),
            problem,
            "a Pod webhook fills it in",
            "add an image to the container",
            report,
        );
    }
}

rule! {
    /// An image has white space at its start or end.
    ///
    /// A YAML block scalar (`|` or `>`) leaves a line break at the end. A Job is accepted with it, and its Pods are not.
    Deny "pod/image-whitespace",
    checks: [ContainerScope => image_whitespace],
    example: Example::at(example::CONTAINER).bad("image: 'example.com/train:1 '").good("image: example.com/train:1")
        .finds(".image"),
}

fn image_whitespace(scope: &ContainerScope, report: &mut Report) {
    let image = scope.container.image();
    let trimmed = image.as_str().trim();
    if trimmed.len() != image.as_str().len() {
        let message = format_args!("the image {image} has white space around it, so {NO_POD}");
        match trimmed {
            "" => report.problem(image, message, "name an image"),
            _ => report.problem(image, message, write_value(Safety::Safe, trimmed)),
        }
    }
}

rule! {
    /// `imagePullPolicy` or `terminationMessagePolicy` has a value that does not exist.
    Deny "pod/container-enum",
    checks: [ContainerScope => policies],
    example: Example::at(example::CONTAINER).bad("imagePullPolicy: ifNotPresent").good("imagePullPolicy: IfNotPresent")
        .finds(".imagePullPolicy"),
}

pub(super) const PULL_POLICIES: [&str; 3] = ["Always", "IfNotPresent", "Never"];

fn policies(scope: &ContainerScope, report: &mut Report) {
    one_of(scope.container.image_pull_policy(), &PULL_POLICIES, NO_POD, report);
    one_of(scope.container.termination_message_policy(), &["File", "FallbackToLogsOnError"], NO_POD, report);
}
