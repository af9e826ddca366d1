//! What a file's text gives away before it is judged.

use std::borrow::Cow;
use std::path::Path;

use super::settings::read_text;
use crate::manifest::WrapperKind;
use crate::manifest::objects::WrittenType;
use crate::model::Kind;

/// Decodes `bytes` well enough to search them, even in an encoding that kubectl rejects.
pub(super) fn roughly_decoded(bytes: &[u8]) -> Cow<'_, str> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') { text.replace('\0', "").into() } else { text }
}

pub(super) fn is_our_kind(kind: &str) -> bool {
    let kind = kind.trim_end_matches("List");
    Kind::ALL.iter().chain(&Kind::RUNTIMES).any(|ours| ours.name() == kind)
        || WrapperKind::ALL.iter().any(|ours| ours.name() == kind)
}

pub(super) fn file_names_our_kind(file: &Path) -> bool {
    read_text(file).is_some_and(|text| names_our_kind(&text))
}

/// Like [`names_our_kind`], but an operator's own CRDs do not count.
pub(super) fn makes_our_kind(text: &str) -> bool {
    let mut documents = text.split("\n---");
    documents.any(|document| names_our_kind(document) && !document.contains("CustomResourceDefinition"))
}

/// Whether some `kind` or `apiVersion` is ours, or a misspelling of one.
pub(super) fn names_our_kind(text: &str) -> bool {
    let is_our_version = |api_version| WrittenType { api_version, kind: "" }.has_our_group();
    if values_of(text, "kind").any(is_our_kind) || values_of(text, "apiVersion").any(is_our_version) {
        return true;
    }
    // The `kind` and the `apiVersion` may both be misspelt.
    text.split("\n---").any(|document| {
        let first = |key| values_of(document, key).next().unwrap_or_default();
        let written = WrittenType { api_version: first("apiVersion"), kind: first("kind") };
        written.workload().is_some() || written.wrapper().is_some()
    })
}

/// Whether the text may hold an object, and does more than mention these keys, as a schema does.
pub(super) fn names_some_kind(text: &str) -> bool {
    ["apiVersion", "kind"].into_iter().all(|key| values_of(text, key).any(|value| !value.is_empty()))
}

/// The first word after each `key:`, in YAML or JSON.
fn values_of<'t>(text: &'t str, key: &'static str) -> impl Iterator<Item = &'t str> {
    let is_padding = |character: char| character.is_whitespace() || matches!(character, '"' | '\'');
    text.match_indices(key).filter_map(move |(start, _)| {
        let value = text[start + key.len()..].trim_start_matches(is_padding).strip_prefix(':')?;
        let is_in_word = |character: char| character.is_ascii_alphanumeric() || matches!(character, '.' | '-' | '/');
        value.trim_start_matches(is_padding).split(|character| !is_in_word(character)).next()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_of_objects_is_no_object() {
        assert!(names_some_kind("apiVersion: v1\nkind: ServiceAccount"));
        assert!(names_some_kind(r#"{"apiVersion":"v1","kind":"List"}"#));
        assert!(!names_some_kind(r#"{"apiVersion": {"type": "string"}, "x-type": {"kind": "Pod"}}"#));
    }
}
