//! The ports of a node, which `ray start` checks against each other before it opens any.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::{HEAD, Start};
use crate::model::values::python;
use crate::rules::prelude::*;
use crate::workload::ray_start::Source;

pub const UNPRIVILEGED: RangeInclusive<i64> = 1024..=65535;
const PICKS_AGENT_PORT: &str = "node picks the runtime env agent's port";

/// Each flag, with Ray's default. A worker reserves the dashboard's and the client server's ports too.
pub const PORT_FLAGS: [(&str, Option<i64>); 10] = [
    ("port", Some(6379)),
    ("ray-client-server-port", Some(10001)),
    ("dashboard-port", Some(8265)),
    ("dashboard-agent-listen-port", Some(52365)),
    ("metrics-export-port", None),
    ("dashboard-agent-grpc-port", None),
    ("dashboard-grpc-port", None),
    ("runtime-env-agent-port", None),
    ("node-manager-port", None),
    ("object-manager-port", None),
];

#[derive(Clone, Copy)]
struct Port<'a> {
    flag: &'static str,
    number: i64,
    /// Where the user set the port, or `None` for a default.
    written: Option<Source<'a>>,
}

impl<'a> Port<'a> {
    /// Returns the port that `flag` sets, or else its default. `None` if the port is unknown or there is none.
    fn of(start: &Start<'a>, flag: &'static str, default: Option<i64>) -> Option<Self> {
        match start.get(flag) {
            Some(setting) => Some(Self {
                flag,
                number: setting.int()?,
                written: Some(setting.source).filter(|source| source.is_written),
            }),
            None if start.line.is_complete => Some(Self { flag, number: default?, written: None }),
            None => None,
        }
    }

    /// Whether Ray is sure to check this port. Some releases skip `dashboard-grpc-port`, and without Ray Client there
    /// is no client server.
    fn is_certain(&self, start: &Start) -> bool {
        let is_client_default = self.flag == "ray-client-server-port" && self.written.is_none();
        self.flag != "dashboard-grpc-port" && (!is_client_default || start.line.release.is_certain())
    }
}

rule! {
    /// Two of a Ray node's ports are the same, or one is out of its range.
    ///
    /// The defaults count too, even on a worker: 8265, 10001, 8080 and 52365, and 6379 on the head. Ports 10002 to 19999
    /// are kept for Ray's worker processes, unless `min-worker-port` and `max-worker-port` or `worker-port-list` say
    /// otherwise.
    Deny "ray/start-port",
    checks: [Start => ports],
    example: HEAD
        .bad("rayStartParams: {object-manager-port: \"12345\"}")
        .good("rayStartParams: {object-manager-port: \"8076\"}")
        .finds(".rayStartParams[object-manager-port]"),
}

fn ports(start: &Start, report: &mut Report) {
    if !start.line.settings.iter().any(|setting| setting.source.is_written && setting.flag.contains("port")) {
        return;
    }
    let flags = PORT_FLAGS.into_iter().filter(|(flag, _)| *flag != "port" || start.is_head());
    let mut ports: Vec<_> = flags.filter_map(|(flag, default)| Port::of(start, flag, default)).collect();
    ports.retain(|port| is_in_range(start, port, report) && port.number != 0);

    for (index, port) in ports.iter().enumerate() {
        let Some(other) = ports[..index].iter().find(|other| other.number == port.number) else { continue };
        let (own, other) = if port.written.is_some() { (port, other) } else { (other, port) };
        let Some(source) = own.written else { continue };
        let how = if other.written.is_some() { "" } else { " by default" };
        let problem = format_args!("--{} is set to the port that --{} uses{how}", own.flag, other.flag);
        start.exits(
            own.is_certain(start) && other.is_certain(start),
            source,
            problem,
            "give each flag a different port",
            report,
        );
    }
    let range = worker_range(start, report);
    match start.get("worker-port-list") {
        Some(_) => worker_list(start, &ports, report),
        None => range.into_iter().for_each(|range| overlap(start, &ports, range, report)),
    }
}

fn is_in_range(start: &Start, port: &Port, report: &mut Report) -> bool {
    let release = start.line.release;
    let is_certain = match (port.flag, port.number) {
        (_, number) if UNPRIVILEGED.contains(&number) => return true,
        ("runtime-env-agent-port", 0) if release.has(PICKS_AGENT_PORT) => return true,
        ("runtime-env-agent-port", 0) => release.is_sure_of(PICKS_AGENT_PORT),
        ("min-worker-port" | "max-worker-port", 0) => return true,
        ("runtime-env-agent-port" | "ray-client-server-port" | "min-worker-port" | "max-worker-port", _) => true,
        _ => return true,
    };
    if let Some(source) = port.written {
        let problem = format_args!("--{} is not a port from 1024 to 65535", port.flag);
        start.exits(is_certain, source, problem, "choose a port in that range, or remove the parameter", report);
    }
    false
}

/// The first and the last port for worker processes, if they are known and valid.
fn worker_range<'a>(start: &Start<'a>, report: &mut Report) -> Option<[Port<'a>; 2]> {
    let [min, max] = [("min-worker-port", 10002), ("max-worker-port", 19999)]
        .map(|(flag, default)| Port::of(start, flag, Some(default)).filter(|port| is_in_range(start, port, report)));
    let (min, max) = (min?, max?);
    if max.number != 0 && max.number <= min.number {
        let default = [min, max].into_iter().find(|port| port.written.is_none());
        let hint = match default {
            Some(port) => format!("set {} too, which is {} by default", port.flag, port.number),
            None => "raise max-worker-port".to_owned(),
        };
        let problem = "--max-worker-port is not above --min-worker-port";
        start.exits(true, max.written.or(min.written)?, problem, hint, report);
        return None;
    }
    Some([min, max])
}

fn overlap(start: &Start, ports: &[Port], [min, max]: [Port; 2], report: &mut Report) {
    for port in ports.iter().filter(|port| (min.number..=max.number).contains(&port.number)) {
        let nearer = if port.number < 10002 { min.written.or(max.written) } else { max.written.or(min.written) };
        let Some(source) = port.written.or(nearer) else { continue };
        let default = if port.written.is_none() { format!(", {} by default,", port.number) } else { String::new() };
        let range = if min.written.or(max.written).is_none() { "10002 to 19999" } else { "the range" };
        let problem = format_args!("--{}{default} is in {range}, which Ray reserves for worker processes", port.flag);
        let hint = "choose a port outside that range, or move the range with min-worker-port and max-worker-port";
        start.exits(port.is_certain(start), source, problem, hint, report);
    }
}

fn worker_list(start: &Start, ports: &[Port], report: &mut Report) {
    let Some((setting, list)) = start.get("worker-port-list").and_then(|list| Some((list, list.text()?))) else {
        return;
    };
    let mut seen = BTreeSet::new();
    for item in list.split(',') {
        let number = python::int(item).filter(|number| UNPRIVILEGED.contains(number));
        let taken = ports.iter().find(|port| Some(port.number) == number);
        let problem = match (number, taken) {
            (None, _) => "--worker-port-list is not a list of ports from 1024 to 65535".to_owned(),
            (_, Some(port)) => format!("--worker-port-list includes the port of --{}", port.flag),
            (Some(number), _) if !seen.insert(number) => "--worker-port-list lists a port twice".to_owned(),
            _ => continue,
        };
        let is_certain = item.is_ascii() && taken.is_none_or(|port| port.is_certain(start));
        return start.exits(is_certain, setting.source, problem, "list free ports singly, as in 20001,20002", report);
    }
}
