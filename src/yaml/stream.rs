//! Cuts a file into documents before parsing, as kubectl does. A fault in one therefore hides no other.

use serde::de::IgnoredAny;

use super::builder::{self, Syntax};
use super::error::ErrorAt;
use super::{Cause, Data, Error, Span, YamlDocument, dialect};

/// The documents of a YAML stream, or the objects of a JSON stream. Empty documents are left out.
pub fn documents(text: &str) -> Documents<'_> {
    Documents { text, position: 0, line: 1, maybe_json: true }
}

/// The text between the `---` lines before and after `offset`, whether or not it parses.
pub fn document_around(text: &str, offset: usize) -> Span {
    let start = text[..offset].rfind("\n---").map_or(0, |newline| newline + 1);
    let end = text[offset..].find("\n---").map_or(text.len(), |newline| offset + newline + 1);
    Span { start, end }
}

pub struct Documents<'a> {
    text: &'a str,
    position: usize,
    line: usize,
    /// Whether the next document may be JSON. kubectl reads JSON for as long as that works, and YAML from there on.
    maybe_json: bool,
}

impl Iterator for Documents<'_> {
    type Item = Result<YamlDocument, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.position < self.text.len() {
            let (base, line) = (self.position, self.line);
            let rest = &self.text[base..];
            let (length, loaded) = if let Some(length) = self.json_length(rest) {
                (length, builder::load(&rest[..length], base, Syntax::Json).map(Some))
            } else if let Some(after) = rest.strip_prefix("---") {
                let after = after.split_inclusive('\n').next().unwrap_or_default();
                let bare = after.trim().is_empty() || after.trim_start().starts_with('#');
                (3 + after.len(), if bare { Ok(None) } else { Err(Cause::Separator.at(0)) })
            } else {
                let length = rest.find("\n---").map_or(rest.len(), |newline| newline + 1);
                (length, load_yaml(&rest[..length], base).map(Some))
            };
            self.position += length;
            self.line += rest[..length].bytes().filter(|&byte| byte == b'\n').count();
            match loaded {
                Ok(Some(document)) if !matches!(document.root.data, Data::Null) => return Some(Ok(document)),
                Ok(_) => {}
                Err(error) => return Some(Err(error.locate(&rest[..length], base, line))),
            }
        }
        None
    }
}

impl Documents<'_> {
    fn json_length(&mut self, rest: &str) -> Option<usize> {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        self.maybe_json = self.maybe_json && rest.trim_start().starts_with('{') && matches!(values.next(), Some(Ok(_)));
        self.maybe_json.then(|| values.byte_offset())
    }
}

/// Loads a YAML document, and reports a comment in JSON as such. YAML would read the comment as text, and then fail
/// some lines later or make it part of a key.
fn load_yaml(text: &str, base: usize) -> Result<YamlDocument, ErrorAt> {
    let loaded = builder::load(text, base, Syntax::YamlFile);
    match dialect::json_comment(text) {
        Some(offset) if loaded.is_err() || text.trim_start().starts_with('{') => Err(Cause::JsonComment.at(offset)),
        _ => loaded,
    }
}
