//! What a file's text gives away before it is judged.

use std::borrow::Cow;

use crate::manifest::WrapperKind;
use crate::model::Kind;
use crate::yaml::{self, Cause};

/// How Go, Jinja and Terraform start an expression or a statement.
const BRACES: [&str; 3] = ["{{", "{%", "%{"];

/// Good enough to search, even in an encoding that kubectl refuses.
pub(super) fn roughly_decoded(bytes: &[u8]) -> Cow<'_, str> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') { text.replace('\0', "").into() } else { text }
}

/// Whether some `kind` or `apiVersion` is ours. Either will do, since the other may be misspelt.
pub(super) fn names_our_kind(text: &str) -> bool {
    let is_our_kind = |name: &str| {
        let name = name.trim_end_matches("List");
        Kind::ALL.iter().any(|kind| kind.name() == name) || WrapperKind::ALL.iter().any(|kind| kind.name() == name)
    };
    let versions = Kind::ALL.map(Kind::api_version);
    let is_our_version = |version: &str| versions.iter().any(|ours| version.starts_with(ours));
    values_of(text, "kind").any(is_our_kind) || values_of(text, "apiVersion").any(is_our_version)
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

/// Whether a template's braces are what keeps the text from being a manifest. In a script they are harmless.
pub(super) fn is_template(text: &str) -> bool {
    let has_braces = |text: &str| BRACES.iter().any(|braces| text.contains(braces));
    if !has_braces(text) {
        return false;
    }
    let lines: Vec<_> = text.lines().map(str::trim_start).collect();
    let has_statement = lines.iter().any(|line| BRACES.iter().any(|braces| line.starts_with(braces)));
    let with_braces: Vec<bool> = lines.into_iter().map(has_braces).collect();
    yaml::documents(text).any(|document| match document {
        Ok(document) => {
            let name = document.root.get("metadata").and_then(|metadata| metadata.get("name")?.as_str());
            name.is_some_and(has_braces)
        }
        Err(error) => has_statement || error.cause == Cause::Template || with_braces.get(error.line - 1) == Some(&true),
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
