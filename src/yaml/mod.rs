//! YAML as kubectl and `sigs.k8s.io/yaml` read it, with the place of every value.
//!
//! That dialect is YAML 1.1 converted to JSON: `yes` is true, `0755` is octal, `<<` merges, keys become strings, and
//! the last of two equal keys wins. This module does no I/O and uses nothing else in the crate.

mod builder;
mod dialect;
mod error;
mod mapping;
mod scalar;
mod stream;
#[cfg(test)]
mod tests;
mod tree;

use builder::Syntax;
pub use error::{Cause, Error};
pub use stream::{Documents, document_around, documents};
pub use tree::{Data, Entry, Overridden, Span, YamlDocument, YamlNode};

/// The deepest allowed nesting of lists and mappings, counted with aliases expanded.
pub const MAX_DEPTH: usize = 100;
/// Values that aliases may add to one document.
pub const MAX_ALIASED_VALUES: usize = 250_000;
/// Bytes of text that aliases may add to one document. The API server accepts no larger request.
pub const MAX_ALIASED_BYTES: usize = 3 << 20;
/// Past its first thousand values, aliases may make a document at most this many times larger, as in kubectl.
pub const MAX_ALIAS_FACTOR: usize = 100;
/// The most bytes of YAML that a field of an object may embed, and also the most bytes that its aliases may add.
pub const MAX_EMBEDDED_BYTES: usize = 256 << 10;
/// The number of values that embedded YAML may hold whatever its size. Keys count, and aliases are expanded.
pub const EMBEDDED_VALUES: usize = 4_000;
/// Embedded YAML may hold one more value for every this many bytes of text. Values have their own limit because one
/// costs far more than a byte, and `{a},` alone holds three.
pub const BYTES_PER_EMBEDDED_VALUE: usize = 4;

/// The first document of `text`, as a Go program's `yaml.Unmarshal` sees it. A text without one is null.
pub fn first_value(text: &str) -> Result<serde_json::Value, Error> {
    first_document(text).map(|document| document.root.to_value())
}

/// Like [`first_value`], but keeps the position of every value.
pub fn first_document(text: &str) -> Result<YamlDocument, Error> {
    builder::load(text, 0, Syntax::Yaml).map_err(|fault| fault.locate(text, 0, 1))
}

/// Loads the first document of YAML that is embedded in a field of an object. Limits keep the cost proportional to its
/// size.
pub fn embedded(text: &str) -> Result<YamlNode, Error> {
    let loaded = match text.len() {
        ..=MAX_EMBEDDED_BYTES => builder::load(text, 0, Syntax::Embedded),
        _ => Err(Cause::TooLong.at(0)),
    };
    loaded.map(|document| document.root).map_err(|fault| fault.locate(text, 0, 1))
}
