//! Port numbers, names and protocols.

use std::ops::RangeInclusive;

use super::within;
use crate::rules::prelude::*;

pub const PORTS: RangeInclusive<i64> = 1..=65535;
pub const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];

/// The field is absent, or the number or the name of a port.
pub fn port_reference(field: IntOrText, outcome: &str, report: &mut Report) -> bool {
    let Some(name) = field.text() else { return within(field, PORTS, outcome, report) };
    if let Ok(number) = name.parse::<u16>() {
        let message =
            format_args!("a quoted port is read as a port name, and {} is not a valid one, so {outcome}", quoted(name));
        report.problem(field, message, format!("write {number} without quotes").safe_fix(Edit::set(number)));
        return false;
    }
    report.require_format(field, "the port name", name, Format::PortName, outcome)
}
