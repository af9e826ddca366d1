//! The answers of `anteroom why`, as text and as JSON.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;

use super::inert::{self, inert};
use crate::model::wording::{counted, one_line};
use crate::why::{Cause, Diagnosis, State};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
/// The most causes that the text output shows. It only counts the rest, while JSON lists them all.
const SHOWN_CAUSES: usize = 3;
const OVERVIEW_MESSAGE: usize = 110;

pub fn write_json(diagnoses: &[Diagnosis], out: &mut dyn Write) -> io::Result<()> {
    inert::write_json(&serde_json::json!({"workloads": diagnoses}), out)
}

/// The answer for one workload: the likeliest cause with its evidence, and the next ones without.
pub fn write_one(diagnosis: &Diagnosis, now: Timestamp, out: &mut dyn Write) -> io::Result<()> {
    let Diagnosis { kind, namespace, name, state, since, summary, holds, causes, unread, .. } = diagnosis;
    let title = inert(&format!("{kind} {namespace}/{name}"));
    let style = style_of(*state);
    let elapsed = elapsed(*since, now);
    write!(out, "{BOLD}{title}{BOLD:#} ")?;
    match state {
        State::Healthy => write!(out, "is {style}healthy{style:#}")?,
        State::Failed => write!(out, "{style}failed{style:#} {elapsed} ago")?,
        _ => write!(out, "has been {style}{}{style:#} for {elapsed}", state.name())?,
    }
    if holds.total().is_positive() {
        write!(out, ", and holds {BOLD}{}{BOLD:#} idle", inert(&holds.to_string()))?;
    }
    if summary.is_empty() {
        writeln!(out)?;
    } else {
        writeln!(out, ": {}", inert(summary))?;
    }
    for (index, cause) in causes.iter().take(SHOWN_CAUSES).enumerate() {
        writeln!(out)?;
        write_cause(cause, index == 0, out)?;
    }
    if causes.len() > SHOWN_CAUSES {
        writeln!(out, "\n-o json lists {} more", causes.len() - SHOWN_CAUSES)?;
    }
    if !unread.is_empty() {
        writeln!(out)?;
        entry("unread", &unread.join("; "), out)?;
    }
    Ok(())
}

fn write_cause(cause: &Cause, is_first: bool, out: &mut dyn Write) -> io::Result<()> {
    let label = if is_first { "cause" } else { "also" };
    writeln!(out, "{BOLD}{label:>6}: {}{BOLD:#} [{}]", inert(&cause.message), cause.rule)?;
    if let Some(field) = &cause.field {
        entry("field", field, out)?;
    }
    entry("help", &cause.hint, out)?;
    if !is_first {
        return Ok(());
    }
    for evidence in &cause.evidence {
        if evidence.text.contains('\n') {
            entry("seen", &format!("{}:", evidence.object), out)?;
            evidence.text.lines().try_for_each(|line| writeln!(out, "        {DIM}|{DIM:#} {}", inert(line)))?;
        } else {
            entry("seen", &format!("{}: {}", evidence.object, evidence.text), out)?;
        }
    }
    Ok(())
}

fn entry(label: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{BOLD}{label:>6}:{BOLD:#} {}", inert(text))
}

/// A line for each of `troubled`, which are those of `total` workloads that are not healthy.
pub fn write_overview(troubled: &[Diagnosis], total: usize, now: Timestamp, out: &mut dyn Write) -> io::Result<()> {
    if troubled.is_empty() {
        return match total {
            0 => writeln!(out, "there is no workload"),
            _ => writeln!(out, "{}, all healthy", counted(total, "workload")),
        };
    }
    let row = |diagnosis: &Diagnosis| {
        let idle = if diagnosis.holds.total().is_positive() { diagnosis.holds.to_string() } else { "-".to_owned() };
        let cause = match diagnosis.causes.first() {
            Some(cause) => format!("{} [{}]", one_line(&cause.message, OVERVIEW_MESSAGE), cause.rule),
            None => diagnosis.summary.clone(),
        };
        let workload = format!("{}/{}", diagnosis.kind.to_lowercase(), diagnosis.name);
        let state = diagnosis.state.name().to_owned();
        [diagnosis.namespace.clone(), workload, state, elapsed(diagnosis.since, now), idle, cause].map(|it| inert(&it))
    };
    let header = ["NAMESPACE", "WORKLOAD", "STATE", "FOR", "IDLE", "CAUSE"].map(str::to_owned);
    let rows: Vec<_> = std::iter::once(header).chain(troubled.iter().map(row)).collect();
    let widths: Vec<_> = (0..5).map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0)).collect();
    for row in &rows {
        row.iter().zip(&widths).try_for_each(|(cell, width)| write!(out, "{cell:width$}  "))?;
        writeln!(out, "{}", row[5])?;
    }
    writeln!(
        out,
        "\n{} of {} not healthy; `anteroom why KIND/NAME` says more",
        troubled.len(),
        counted(total, "workload")
    )
}

/// Returns the notes on unread evidence that an overview prints once, since its rows have no room for them.
pub fn notes(diagnoses: &[Diagnosis]) -> BTreeSet<String> {
    let unread = diagnoses.iter().flat_map(|diagnosis| &diagnosis.unread);
    let general = unread.filter(|what| what.ends_with("forbidden") || what.contains("an overview"));
    general.map(|what| format!("unread: {what}")).collect()
}

/// Returns one line on a workload's state, for `--wait`. The caller must pass it through `inert` before printing it.
pub fn progress(diagnosis: &Diagnosis) -> String {
    let detail = diagnosis.causes.first().map_or(&diagnosis.summary, |cause| &cause.message);
    format!("{}: {detail}", diagnosis.state.name())
}

fn style_of(state: State) -> Style {
    let colour = match state {
        State::Healthy => AnsiColor::Green,
        State::Starting | State::Waiting => AnsiColor::Yellow,
        State::Stuck | State::Failed => AnsiColor::Red,
    };
    colour.on_default().bold()
}

/// Formats the time from `since` to `now` in the way that kubectl shows an age.
fn elapsed(since: Timestamp, now: Timestamp) -> String {
    match now.duration_since(since).as_secs().max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}
