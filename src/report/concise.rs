//! `--output concise`: one line a finding, in the form that editors read from compilers.

use std::io::{self, Write};

use super::{Results, inert, level, problem_sentence, sentence};
use crate::manifest::Location;

pub(super) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    for problem in &results.problems {
        let prefix = prefix(&problem.file, problem.location.as_deref());
        writeln!(out, "{prefix}error: {}", inert(&problem_sentence(problem)))?;
    }
    for (object, found) in results.findings() {
        let prefix = object.file.as_ref().map(|file| prefix(file, object.place(found))).unwrap_or_default();
        let finding = &found.finding;
        writeln!(
            out,
            "{prefix}{}: {} [{}]",
            level(finding.severity),
            inert(&sentence(object, found)),
            finding.rule.id
        )?;
    }
    Ok(())
}

/// Returns the `file:line:column: ` prefix. A finding without a location is put at the start of the file.
fn prefix(file: &str, location: Option<&Location>) -> String {
    // A CI runner takes a line that starts with `::` for a command.
    let folder = if file.trim_start().starts_with("::") { "./" } else { "" };
    let (line, column) = location.map_or((1, 1), |at| (at.line, at.column));
    format!("{folder}{}:{line}:{column}: ", inert(file))
}
