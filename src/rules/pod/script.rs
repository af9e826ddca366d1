//! The shell script in a container's `command` and `args`.

use super::subjects::ContainerScope;
use crate::rules::checks::inline_script;
use crate::rules::prelude::*;

rule! {
    /// Arguments in a container's shell script never reach their program.
    ///
    /// `bash -c` runs only the one word after it, so `args: [python, train.py]` starts a bare Python. Within a script each
    /// line is a command, unless the line above ends in a backslash.
    Warn "pod/script-arguments",
    checks: [ContainerScope => arguments],
    example: Example::at(example::CONTAINER)
        .bad("{command: [bash, -c], args: [python, train.py]}")
        .good("{command: [bash, -c], args: [python train.py]}")
        .finds(".args[1]"),
}

fn arguments(scope: &ContainerScope, report: &mut Report) {
    // KubeRay may rewrite the command of Ray's container, which is left to `ray/start-command`.
    let ray_container = scope.pod.ray.and_then(|group| group.ray);
    if ray_container.is_none_or(|ray| ray.node().extent() != scope.container.node().extent()) {
        inline_script(scope.container, report);
    }
}
