//! Fixes in each format, and as a unified diff.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

use super::{Located, inert};
use crate::manifest::Source;
use crate::manifest::fix::{Rewrite, Splice};
use crate::model::wording::counted;
use crate::rules::Safety;

/// The time limit of the quadratic search for the shortest diff. After it, the diff may be longer but is still correct.
const SEARCH_TIME: Duration = Duration::from_secs(1);

fn shown(found: &Located) -> Option<&Rewrite> {
    found.rewrite.as_ref().filter(|rewrite| !rewrite.holds_secret)
}

pub(super) fn json(found: &Located) -> Option<Value> {
    let edit = |Splice { start, end, text }: &Splice| json!({"line": start.line, "column": start.column, "endLine": end.line, "endColumn": end.column, "text": text});
    shown(found)
        .map(|rewrite| json!({"safety": rewrite.safety, "edits": rewrite.splices.iter().map(edit).collect::<Value>()}))
}

pub(super) fn sarif(found: &Located, artifact: Value, description: Value) -> Option<Value> {
    let replacement = |Splice { start, end, text }: &Splice| {
        let region =
            json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column});
        json!({"deletedRegion": region, "insertedContent": {"text": text}})
    };
    shown(found).map(|rewrite| {
        let replacements: Value = rewrite.splices.iter().map(replacement).collect();
        json!([{
            "description": description,
            "artifactChanges": [{"artifactLocation": artifact, "replacements": replacements}],
            "properties": {"safety": rewrite.safety},
        }])
    })
}

/// A line that names the flags which would fix some of `findings`, if any would.
pub(super) fn write_offer<'a>(findings: impl Iterator<Item = &'a Located>, out: &mut dyn Write) -> io::Result<()> {
    let rewrites = findings.filter_map(|found| found.rewrite.as_ref());
    let (safe, guessed): (Vec<_>, Vec<_>) = rewrites.partition(|rewrite| rewrite.safety == Safety::Safe);
    match (safe.len(), guessed.len()) {
        (0, 0) => Ok(()),
        (safe, 0) => writeln!(out, "--fix would mend {}.", counted(safe, "finding")),
        (0, guessed) => writeln!(out, "--fix --unsafe-fixes would mend {}.", counted(guessed, "finding")),
        (safe, guessed) => {
            writeln!(out, "--fix would mend {}, and {guessed} more with --unsafe-fixes.", counted(safe, "finding"))
        }
    }
}

/// Writes a unified diff that `git apply -p0` accepts.
pub fn write_diff(old: &Source, new: &Source, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "--- {name}\n+++ {name}", name = inert(&old.name))?;
    let diff = TextDiff::configure().timeout(SEARCH_TIME).diff_lines(&old.text, &new.text);
    for hunk in diff.unified_diff().iter_hunks() {
        writeln!(out, "{}", hunk.header())?;
        for change in hunk.iter_changes() {
            let line = change.value().trim_end_matches(['\r', '\n']);
            let shown = line.split('\t').map(inert).collect::<Vec<_>>().join("\t");
            // A CI runner reads `::` as a command even after white space, and an unchanged line of a diff starts with a
            // space.
            let is_command = change.tag() == ChangeTag::Equal && line.trim_start().starts_with("::");
            let shown = if is_command { shown.replacen("::", "\\::", 1) } else { shown };
            write!(out, "{}{shown}{}", change.tag(), &change.value()[line.len()..])?;
            if change.missing_newline() {
                writeln!(out, "\n\\ No newline at end of file")?;
            }
        }
    }
    Ok(())
}
