//! Containers that the kernel or a probe kills, or that never get ready.

use jiff::SignedDuration;

use super::signs::Sign;
use super::status::cannot_run;
use super::{Alike, quoting_log};
use crate::model::kinds::Container;
use crate::model::wording::counted;
use crate::model::{Field, Opaque};
use crate::why::LogId;
use crate::why::answer::Cause;
use crate::why::causes::{OUT_OF_MEMORY, PROBE};
use crate::why::inquiry::{Inquiry, main_container};
use crate::workload::size::shown;

/// How long a container may take to become ready. Few programs take longer to load.
const LONGEST_START: SignedDuration = SignedDuration::from_mins(10);

/// What the user wrote for the container of `sign`. An Event of a RayCluster means the Ray container.
fn written<'a>(inquiry: &Inquiry<'a>, sign: &Sign<'a>) -> Option<Container<'a>> {
    if sign.container.is_empty() { main_container(sign.group) } else { inquiry.written(sign.group, sign.container) }
}

/// Such as `, after 3 restarts`.
pub fn after_restarts(sign: &Sign<'_>) -> String {
    match sign.status().map_or(0, |status| status.restart_count) {
        ..=0 => String::new(),
        count => format!(", after {}", counted(count as usize, "restart")),
    }
}

pub fn out_of_memory<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let written = written(inquiry, sign);
    let live_limit = sign.pod.and_then(|pod| pod.container(sign.container)?.resources.limits.get("memory"));
    let limit = live_limit.or_else(|| written?.resources().limits().at("memory").get());
    let containers = alike.containers();
    let restarts = after_restarts(sign);
    let cause = match limit {
        Some(limit) => {
            let limit = shown("memory", limit);
            let message = format!("{containers} was killed for using more than its {limit} of memory{restarts}");
            let field = match written {
                Some(container) => inquiry.path(container.resources().limits().at("memory")),
                None => inquiry.path(sign.group.template),
            };
            alike.cause(&OUT_OF_MEMORY, message, "raise the memory limit, or make the program use less").at(field)
        }
        None => {
            let message = format!("{containers} was killed because its node ran out of memory{restarts}");
            let field = written.and_then(|container| inquiry.path(container.resources().requests().at("memory")));
            alike.cause(&OUT_OF_MEMORY, message, "request as much memory as the program uses").at(field)
        }
    };
    let mut cause = match sign.exit {
        Some(exit) => cause.quoting(sign.object(), format_args!("{}, exit status {}", exit.reason, exit.exit_code)),
        None => cause,
    };
    if let Some(finding) = inquiry.finding_in(sign.group, &["ray/container-too-small"])
        && sign.is_in_main_container()
    {
        cause.hint.clone_from(&finding.hint);
    }
    cause
}

pub fn killed_by_probe<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let is_startup = sign.text.to_lowercase().contains("startup probe");
    let (probe, key, hint) = if is_startup {
        ("startup", "startupProbe", "correct the probe, or raise its failureThreshold if the program needs longer")
    } else {
        ("liveness", "livenessProbe", "correct the probe, or add a startupProbe if the program needs longer to start")
    };
    let containers = alike.containers();
    let message = format!("the kubelet killed {containers} because its {probe} probe failed{}", after_restarts(sign));
    let field = written(inquiry, sign).and_then(|container| inquiry.path(Opaque::view(container.node().child(key))));
    alike.cause(&PROBE, message, hint).at(field)
}

pub fn not_ready<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let is_startup = sign.text.starts_with("Startup probe");
    let name = if is_startup { "startup" } else { "readiness" };
    let probe = written(inquiry, sign).map(|it| if is_startup { it.startup_probe() } else { it.readiness_probe() });
    let own_probe = probe.and_then(Field::if_set);
    let containers = alike.containers();
    if cannot_run(&sign.text) {
        let message = format!("{containers} cannot get ready: its {name} probe runs a command that the image lacks");
        let field = match own_probe {
            Some(probe) => inquiry.path(probe.exec().command()),
            None => written(inquiry, sign).and_then(|container| inquiry.path(container.image())),
        };
        return alike
            .cause(&PROBE, message, "probe with a command that the image has, or add it to the image")
            .at(field);
    }
    let message = format!("{containers} runs, but its {name} probe keeps failing");
    let hint = "check the probe's port and path, and whether the program is still loading";
    let mut cause = alike.cause(&PROBE, message, hint).at(own_probe.and_then(|probe| inquiry.path(probe)));
    if own_probe.is_none() {
        let rules = ["ray/port-mismatch", "ray/dashboard-", "ray/gcs-port", "rayservice/serve-port", "ray/start-"];
        cause = cause.explained_by(inquiry.finding_in(sign.group, &rules));
    }
    if let Some(pod) = sign.pod {
        cause = quoting_log(cause, &pod.meta, inquiry.log(LogId::current(pod, sign.container)));
    }
    cause.waiting_if(inquiry.age(sign.time) < LONGEST_START)
}

/// The workers' check for their head keeps failing, though the head is ready.
pub fn cut_off_from_head<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let message = format!("the head is ready, and {} cannot reach it", alike.pods());
    let hint = "check the head's Service and GCS port, the cluster's DNS, network policies, and that the image has Ray";
    let rules =
        ["ray/gcs-port", "ray/port-mismatch", "ray/head-se", "ray/network-policy-", "ray/tls-", "ray/auth-token"];
    let cause = alike.cause(&PROBE, message, hint).explained_by(inquiry.finding(&rules));
    match sign.pod {
        Some(pod) => quoting_log(cause, &pod.meta, inquiry.log(LogId::current(pod, sign.container))),
        None => cause,
    }
}
