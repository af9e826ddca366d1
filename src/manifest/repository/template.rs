//! Documents that are no YAML until a template tool has run on them.

use crate::model::placeholder::{self, PlaceholderSyntax};
use crate::yaml::{self, Cause, YamlDocument};

pub(super) fn may_be_in(text: &str) -> bool {
    placeholder::find(text).next().is_some()
}

/// Whether a template's syntax keeps `document`, one of those in `text`, from being a manifest.
///
/// Braces elsewhere, as in a script, are harmless.
pub(in crate::manifest) fn is_template(text: &str, document: &Result<YamlDocument, yaml::Error>) -> bool {
    match document {
        Ok(document) => {
            let name = document.root.get("metadata").and_then(|metadata| metadata.get("name"));
            name.and_then(|name| name.as_str()).is_some_and(placeholder::has_expression)
        }
        Err(error) if matches!(error.cause, Cause::Template | Cause::Variable) => true,
        Err(error) => {
            let span = yaml::document_around(text, error.offset);
            let before = text[span.start..error.offset].rsplit('\n').next().unwrap_or_default();
            let faulty_line = text[error.offset - before.len()..span.end].lines().next().unwrap_or_default();
            placeholder::has_expression(faulty_line)
                || starts_with(faulty_line, PlaceholderSyntax::Underscores)
                || text[span.range()].lines().any(|line| starts_with(line, PlaceholderSyntax::Expression))
        }
    }
}

fn starts_with(line: &str, syntax: PlaceholderSyntax) -> bool {
    placeholder::find(line.trim_start()).next().is_some_and(|first| first.range.start == 0 && first.syntax == syntax)
}

/// `text` with `$_CPUS_` for `${CPUS}` in each document that such a variable breaks, as it does in `{cpu: ${CPUS}}`.
///
/// Every offset stays. `None` if there is no such document.
pub(in crate::manifest) fn with_variables_unbraced(text: &str) -> Option<String> {
    if !text.contains("${") {
        return None;
    }
    let mut unbraced = None;
    for error in yaml::documents(text).filter_map(Result::err).filter(|error| error.cause == Cause::Variable) {
        let document = yaml::document_around(text, error.offset);
        for found in placeholder::find(&text[document.range()]) {
            let range = document.start + found.range.start..document.start + found.range.end;
            // A variable on a line of its own stands for whole fields, and cannot be made a value.
            let starts_line = text[..range.start].trim_end_matches(' ').ends_with('\n');
            if text[range.clone()].starts_with("${") && !starts_line {
                let replacement = text[range.clone()].replace(['{', '}'], "_");
                unbraced.get_or_insert_with(|| text.to_owned()).replace_range(range, &replacement);
            }
        }
    }
    unbraced
}
