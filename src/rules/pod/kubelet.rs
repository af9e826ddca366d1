//! Mistakes that the API server accepts, and that only the kubelet notices.

use super::subjects::{ContainerScope, VolumeSource};
use crate::model::placeholder;
use crate::model::values::image_reference;
use crate::rules::prelude::*;

rule! {
    /// An image is not of the form `registry/repository:tag@digest`.
    ///
    /// The Pod is scheduled, and stays in InvalidImageName unless a Pod webhook rewrites the image. The usual cause is a
    /// placeholder, such as `${IMAGE}` or `PROJECT_ID`, that nothing has replaced.
    Warn "pod/image-reference",
    checks: [ContainerScope => image],
    example: Example::at(example::CONTAINER).bad("image: example.com/Team/train:1").good("image: example.com/team/train:1")
        .finds(".image"),
}

fn image(scope: &ContainerScope, report: &mut Report) {
    let image = scope.container.image();
    // White space around it is another rule's finding.
    let reference = image.as_str().trim();
    if let Err(flaw) = image_reference::check(reference)
        && !reference.is_empty()
    {
        // The image is not shown, since one with a password in it is malformed too.
        if placeholder::is_in_image(reference) {
            let message = "the image has a placeholder, so the kubelet cannot pull it";
            report.problem(image, message, "write the real value in its place");
        } else {
            report.problem(image, format_args!("the image {flaw}, so the kubelet cannot pull it"), flaw.advice());
        }
    }
}

rule! {
    /// An `emptyDir` has a `medium` that the kubelet does not know.
    ///
    /// The API server accepts any text. The kubelet knows `Memory`, `HugePages` and `HugePages-<size>`, in exactly that
    /// spelling, and with any other the Pod stays in ContainerCreating.
    Warn "pod/empty-dir-medium",
    checks: [VolumeSource => medium],
    example: Example::at(example::POD)
        .bad("volumes: [{name: shm, emptyDir: {medium: memory}}]")
        .good("volumes: [{name: shm, emptyDir: {medium: Memory}}]")
        .finds(".volumes[0].emptyDir.medium"),
}

fn medium(source: &VolumeSource, report: &mut Report) {
    let field = source.volume.empty_dir().medium();
    let medium = field.as_str();
    let has_page_size = medium.strip_prefix("HugePages-").is_some_and(|size| size.parse::<Quantity>().is_ok());
    if matches!(medium, "" | "Memory" | "HugePages") || has_page_size {
        return;
    }
    let message = format_args!("the kubelet does not know the medium {field}, so the Pod stays in ContainerCreating");
    let hint = suggest_value(
        closest(medium, ["Memory", "HugePages"]),
        "use Memory, HugePages or HugePages-<size>, or remove medium to use the node's disk",
    );
    report.problem(field, message, hint);
}

rule! {
    /// The first item of `command` is a whole command line.
    ///
    /// No shell reads it, so all of it is taken for a program's name, and the container fails to start. KubeRay gives
    /// the command of Ray's own container to a shell, unless it has `ray start` in it.
    Warn "pod/command-line",
    checks: [ContainerScope => command_line],
    example: Example::at(example::CONTAINER).bad("command: [python train.py]").good("command: [python, train.py]")
        .finds(".command[0]"),
}

fn command_line(scope: &ContainerScope, report: &mut Report) {
    let Some(program) = scope.container.command().first() else { return };
    let text = program.as_str();
    let Some((first, rest)) = text.split_once(char::is_whitespace) else { return };
    let is_path_with_spaces = first.starts_with('/')
        && rest.split(' ').all(|part| part.starts_with(char::is_alphanumeric))
        && rest.rsplit(' ').next().is_some_and(|last| last.contains('/'));
    let is_ray =
        scope.pod.ray.is_some() && !scope.is_init() && !scope.is_added && scope.container.node().position() == 0;
    if !is_path_with_spaces && (!is_ray || text.contains("ray start")) {
        let message = "the first item of command is a whole command line, which is taken as a program's name, so the container cannot start";
        report.problem(program, message, "make each word a separate item, or put the items sh and -c before it");
    }
}

rule! {
    /// A container is to run as user 0, and `runAsNonRoot` forbids that.
    ///
    /// The container's own settings count ahead of the Pod's. The kubelet does not start it, and the Pod stays in
    /// CreateContainerConfigError.
    Warn "pod/root-forbidden",
    checks: [ContainerScope => root_forbidden],
    example: Example::at(example::CONTAINER)
        .bad("securityContext: {runAsNonRoot: true, runAsUser: 0}")
        .good("securityContext: {runAsNonRoot: true, runAsUser: 1000}")
        .finds(".securityContext.runAsUser"),
}

fn root_forbidden(scope: &ContainerScope, report: &mut Report) {
    let own = scope.container.security_context();
    let of_pod = scope.pod.spec.security_context();
    let user = own.run_as_user().if_set().unwrap_or(of_pod.run_as_user());
    if user.get() == Some(0) && own.run_as_non_root().if_set().unwrap_or(of_pod.run_as_non_root()).is_true() {
        let message = "user 0 is root, which runAsNonRoot forbids, so the kubelet does not start the container";
        report.problem(user, message, "use another user, or set runAsNonRoot to false on the container");
    }
}
