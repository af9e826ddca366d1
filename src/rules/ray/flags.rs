//! The flags that `ray start` takes.

use super::params::{Params, unquoted};
use crate::model::target::kuberay;
use crate::rules::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    Nothing,
    Integer,
    Anything,
}

/// Those of Ray 2.61, and those that earlier releases of Ray 2 had besides.
const FLAGS: &[(&str, Takes)] = &[
    ("address", Takes::Anything),
    ("autoscaling-config", Takes::Anything),
    ("block", Takes::Nothing),
    ("cgroup-path", Takes::Anything),
    ("dashboard-agent-grpc-port", Takes::Integer),
    ("dashboard-agent-listen-port", Takes::Integer),
    ("dashboard-grpc-port", Takes::Integer),
    ("dashboard-host", Takes::Anything),
    ("dashboard-port", Takes::Integer),
    ("disable-usage-stats", Takes::Nothing),
    ("enable-object-reconstruction", Takes::Nothing),
    ("enable-resource-isolation", Takes::Nothing),
    ("gcs-server-port", Takes::Integer),
    ("head", Takes::Nothing),
    ("include-dashboard", Takes::Anything),
    ("include-log-monitor", Takes::Anything),
    ("labels", Takes::Anything),
    ("labels-file", Takes::Anything),
    ("log-color", Takes::Anything),
    ("log-style", Takes::Anything),
    ("max-worker-port", Takes::Integer),
    ("memory", Takes::Integer),
    ("metrics-export-port", Takes::Integer),
    ("min-worker-port", Takes::Integer),
    ("no-monitor", Takes::Nothing),
    ("no-redirect-output", Takes::Nothing),
    ("node-ip-address", Takes::Anything),
    ("node-manager-port", Takes::Integer),
    ("node-name", Takes::Anything),
    ("num-cpus", Takes::Integer),
    ("num-gpus", Takes::Integer),
    ("object-manager-port", Takes::Integer),
    ("object-spilling-directory", Takes::Anything),
    ("object-store-memory", Takes::Integer),
    ("plasma-directory", Takes::Anything),
    ("plasma-store-socket-name", Takes::Anything),
    ("port", Takes::Integer),
    ("proxy-server-url", Takes::Anything),
    ("ray-client-server-port", Takes::Integer),
    ("ray-debugger-external", Takes::Nothing),
    ("raylet-socket-name", Takes::Anything),
    ("redis-max-memory", Takes::Integer),
    ("redis-password", Takes::Anything),
    ("redis-shard-ports", Takes::Anything),
    ("redis-username", Takes::Anything),
    ("resources", Takes::Anything),
    ("runtime-env-agent-port", Takes::Integer),
    ("storage", Takes::Anything),
    ("system-config", Takes::Anything),
    ("system-reserved-cpu", Takes::Anything),
    ("system-reserved-memory", Takes::Integer),
    ("temp-dir", Takes::Anything),
    ("tracing-startup-hook", Takes::Anything),
    ("verbose", Takes::Nothing),
    ("worker-port-list", Takes::Anything),
];

fn takes(flag: &str) -> Option<Takes> {
    FLAGS.iter().find(|(name, _)| *name == flag).map(|(_, takes)| *takes)
}

/// How KubeRay writes a parameter.
#[derive(PartialEq, Eq)]
enum Rendering {
    Dropped,
    Bare,
    WithValue,
}

fn rendering(flag: &str, value: Text, target: &Target) -> Rendering {
    let keeps_booleans = matches!(flag, "log-color" | "include-dashboard")
        || (flag == "include-log-monitor" && target.has(kuberay(1, 7)));
    match value.as_str() {
        value if !keeps_booleans && value.eq_ignore_ascii_case("true") => Rendering::Bare,
        value if !keeps_booleans && value.eq_ignore_ascii_case("false") => Rendering::Dropped,
        _ => Rendering::WithValue,
    }
}

/// Whether KubeRay replaces the user's value with its own.
fn is_overridden(params: &Params, flag: &str) -> bool {
    let (cluster, group) = (params.node.cluster, params.node.group);
    match flag {
        "block" => true,
        "no-monitor" => group.is_head && cluster.autoscaling,
        "num-cpus" => group.resource("CPU").is_some(),
        "num-gpus" => group.resource("GPU").is_some(),
        "memory" => group.resource("memory").is_some(),
        _ => false,
    }
}

const WORKER: Example = Example::at(example::WORKER);

rule! {
    /// A switch of `ray start` is given a value.
    ///
    /// KubeRay writes `"true"` as the bare switch and drops `"false"`. Anything else, the empty string included,
    /// becomes `--switch=value`, which `ray start` refuses.
    Deny "ray/start-param-switch",
    checks: [Params => switch],
    example: WORKER.bad("rayStartParams: {disable-usage-stats: \"\"}").good("rayStartParams: {disable-usage-stats: \"true\"}")
        .finds(".rayStartParams[disable-usage-stats]"),
}

fn switch(params: &Params, report: &mut Report) {
    for (flag, value) in params.iter() {
        if takes(flag) == Some(Takes::Nothing)
            && rendering(flag, value, report.target()) == Rendering::WithValue
            && !is_overridden(params, flag)
        {
            let message = format_args!("--{flag} takes no value and would be given one, so ray start exits");
            report.problem_if(params.is_pasted, value, message, "write \"true\" or \"false\"");
        }
    }
}

rule! {
    /// A flag of `ray start` that takes a whole number is given something else.
    ///
    /// Ray does not read Kubernetes quantities: memory is in bytes, and CPUs and GPUs are whole.
    Warn "ray/start-param-value",
    checks: [Params => integer],
    example: WORKER
        .bad("rayStartParams: {object-store-memory: 2Gi}")
        .good("rayStartParams: {object-store-memory: \"2147483648\"}").finds(".rayStartParams[object-store-memory]"),
}

fn integer(params: &Params, report: &mut Report) {
    for (flag, field) in params.iter() {
        let value = unquoted(field.as_str());
        let digits = value.strip_prefix(['+', '-']).unwrap_or(value);
        // Python reads `1_000`, and the shell may yet turn a substitution into a number.
        let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
        if is_integer
            || takes(flag) != Some(Takes::Integer)
            || value.contains(['$', '`'])
            || rendering(flag, field, report.target()) == Rendering::Dropped
            || is_overridden(params, flag)
        {
            continue;
        }
        let hint = match value.parse::<Quantity>() {
            Ok(amount) if amount.is_positive() => format!("write \"{}\"", amount.units()),
            _ => "write a whole number, or remove the parameter".to_owned(),
        };
        report.problem(
            field,
            format_args!("--{flag} takes a whole number and {field} is none, so ray start exits"),
            hint,
        );
    }
}

rule! {
    /// A parameter is no flag of `ray start`.
    ///
    /// Anteroom knows the flags up to Ray 2.61, so for a later release this may be a false alarm.
    Warn "ray/start-param-unknown",
    checks: [Params => unknown],
    example: WORKER.bad("rayStartParams: {num_cpus: \"2\"}").good("rayStartParams: {num-cpus: \"2\"}")
        .finds(".rayStartParams[num_cpus]"),
}

fn unknown(params: &Params, report: &mut Report) {
    for (flag, value) in params.iter() {
        if takes(flag).is_none()
            && !flag.starts_with('-')
            && rendering(flag, value, report.target()) != Rendering::Dropped
        {
            let hint = suggest(closest(flag, FLAGS.iter().map(|(name, _)| *name)), "see ray start --help");
            report.problem(value, "this is no known flag of ray start, which exits on one that it lacks", hint);
        }
    }
}

rule! {
    /// A worker group has a parameter that only the head may have.
    ///
    /// Those are `port`, `include-dashboard`, `redis-shard-ports` and `head`. Workers learn the head's port by themselves.
    Warn "ray/start-param-head-only",
    checks: [Params => head_only],
    example: WORKER.bad("rayStartParams: {port: \"6379\"}").good("rayStartParams: {}").finds(".rayStartParams[port]"),
}

fn head_only(params: &Params, report: &mut Report) {
    for (flag, value) in params.iter().filter(|_| !params.node.group.is_head) {
        if matches!(flag, "port" | "include-dashboard" | "redis-shard-ports" | "head")
            && rendering(flag, value, report.target()) != Rendering::Dropped
        {
            let message = format_args!("--{flag} is for the head only, so these workers never join the cluster");
            report.problem(value, message, "remove it from this group");
        }
    }
}
