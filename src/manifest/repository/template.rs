//! Documents that are no YAML until a template tool has run on them.

use crate::yaml::{self, Cause, Document};

/// How Go, Jinja and Terraform start an expression or a statement.
const OPENINGS: [&str; 3] = ["{{", "{%", "%{"];

pub(super) fn may_be_in(text: &str) -> bool {
    has_opening(text) || text.contains('$')
}

/// Whether a template's syntax keeps `document`, one of those in `text`, from being a manifest.
///
/// Braces elsewhere, as in a script, are harmless.
pub(in crate::manifest) fn is_template(text: &str, document: &Result<Document, yaml::Error>) -> bool {
    match document {
        Ok(document) => {
            let name = document.root.get("metadata").and_then(|metadata| metadata.get("name"));
            name.and_then(|name| name.as_str()).is_some_and(has_opening)
        }
        Err(error) if matches!(error.cause, Cause::Template | Cause::Variable) => true,
        Err(error) => {
            let span = yaml::document_around(text, error.offset);
            let before = text[span.start..error.offset].rsplit('\n').next().unwrap_or_default();
            let faulty_line = text[error.offset - before.len()..span.end].lines().next().unwrap_or_default();
            has_opening(faulty_line) || text[span.range()].lines().any(is_statement)
        }
    }
}

fn has_opening(text: &str) -> bool {
    OPENINGS.iter().any(|opening| text.contains(opening))
}

fn is_statement(line: &str) -> bool {
    OPENINGS.iter().any(|opening| line.trim_start().starts_with(opening))
}
