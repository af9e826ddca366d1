//! YAML as kubectl and `sigs.k8s.io/yaml` read it, with the place of every value.
//!
//! That dialect is YAML 1.1 converted to JSON: `yes` is true, `0755` is octal, `<<` merges, keys become strings, and
//! the last of two equal keys wins. This module does no I/O and uses nothing else in the crate.

mod builder;
mod dialect;
mod error;
mod scalar;
mod stream;
#[cfg(test)]
mod tests;
mod tree;

pub use error::{Cause, Error};
pub use stream::{Documents, documents};
pub use tree::{Data, Document, Entry, Node, Overridden, Span};

/// Levels of lists and mappings, counted with aliases expanded.
pub const MAX_DEPTH: usize = 100;
/// Values that aliases may add to one document.
pub const MAX_ALIASED_VALUES: usize = 250_000;
/// Bytes of text that aliases may add to one document. The API server accepts no larger request.
pub const MAX_ALIASED_BYTES: usize = 3 << 20;
/// Past its first thousand values, aliases may make a document at most this many times larger, as in kubectl.
pub const MAX_ALIAS_FACTOR: usize = 100;

/// The first document of `text`, as a Go program's `yaml.Unmarshal` sees it. A text without one is null.
pub fn first_value(text: &str) -> Result<serde_json::Value, Error> {
    first_document(text).map(|document| document.root.to_value())
}

/// The same as [`first_value`], with places.
pub fn first_document(text: &str) -> Result<Document, Error> {
    builder::load(text, 0, builder::Syntax::Yaml).map_err(|fault| fault.locate(text, 0, 1))
}
