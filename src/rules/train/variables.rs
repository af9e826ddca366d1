//! References to variables that are not there yet.

use crate::model::kinds::{Container, EnvVar};
use crate::rules::prelude::*;
use crate::workload::Role;
use crate::workload::expansion::references;

rule! {
    /// A variable refers to `$(NAME)`, which is defined only after it.
    ///
    /// The kubelet replaces a reference only with a variable that is listed earlier, and leaves any other as it is
    /// written. The Job controller adds `JOB_COMPLETION_INDEX` last. `command` and `args` may refer to any variable.
    Warn "train/variable-order",
    checks: [PodGroup => order],
    example: Example::at(example::CONTAINER)
        .bad("env: [{name: OUTPUT, value: /runs/$(RUN)}, {name: RUN, value: first}]")
        .good("env: [{name: RUN, value: first}, {name: OUTPUT, value: /runs/$(RUN)}]").finds(".env[0].value"),
}

const INDEX: &str = "JOB_COMPLETION_INDEX";

fn order(pod: &PodGroup, report: &mut Report) {
    let has_references = |container: &Container| container.env().iter().any(|it| it.value().as_str().contains("$("));
    // `envFrom` comes first, and may define anything.
    for container in pod.written_containers().filter(has_references).filter(|it| it.env_from().is_empty()) {
        let all: Seen<&str> = container.env().iter().map(|variable| variable.name().as_str()).collect();
        let mut earlier = Seen::default();
        for variable in container.env() {
            // A variable that refers to itself, as PATH may, is not reported, because reordering cannot fix it.
            earlier.insert(variable.name().as_str());
            let is_late = |name: &&str| {
                !earlier.contains(name) && (all.contains(name) || (*name == INDEX && pod.role == Role::Job))
            };
            let Some(name) = references(variable.value().as_str()).find(is_late) else { continue };
            let is_own = |it: EnvVar<'_>| it.node().trace().is_editable;
            let hint = if is_own(variable) && container.env().iter().any(|it| it.name() == name && !is_own(it)) {
                "Trainer puts that variable after yours, so refer to it in the command instead".to_owned()
            } else if all.contains(&name) {
                format!("move {} above this variable", quoted(name))
            } else {
                "define it above this variable, with a fieldRef to metadata.annotations['batch.kubernetes.io/job-completion-index']".to_owned()
            };
            let message = format_args!(
                "{} is defined after this variable, so Kubernetes does not expand the reference to it",
                quoted(name)
            );
            report.problem(variable.value(), message, hint);
        }
    }
}
