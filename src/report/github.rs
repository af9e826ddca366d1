//! `--output github`: one workflow command a finding, which GitHub Actions shows on the changed line.

use std::io::{self, Write};

use super::{Results, inert, level, problem_sentence, sentence};
use crate::manifest::Location;

pub(super) fn write(report: &Results, out: &mut dyn Write) -> io::Result<()> {
    for problem in &report.problems {
        let place = place(Some(&problem.file), problem.location.as_deref());
        writeln!(
            out,
            "::error {place}title=anteroom::{}",
            data(&format!("{}: {}", problem.file, problem_sentence(problem)))
        )?;
    }
    for (object, found) in report.findings() {
        let (level, rule) = (level(found.finding.severity), found.finding.rule.id);
        let place = place(object.file.as_deref(), object.place(found));
        writeln!(out, "::{level} {place}title={rule}::{} [{rule}]", data(&sentence(object, found)))?;
    }
    Ok(())
}

fn place(file: Option<&str>, location: Option<&Location>) -> String {
    let file = file.map(|file| format!("file={},", data(file).replace(':', "%3A").replace(',', "%2C")));
    let position = location.map(|at| format!("line={},col={},endColumn={},", at.line, at.column, at.end_column));
    file.into_iter().chain(position).collect()
}

fn data(text: &str) -> String {
    inert(text).replace('%', "%25")
}
