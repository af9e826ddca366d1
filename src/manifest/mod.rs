//! Manifests in files: reading them, doing what the API server does around a webhook, and placing each finding.

mod api_server;
mod apply;
mod inputs;
mod location;
mod objects;
mod secrets;
mod source;

pub use api_server::{Judge, Judged, StoredObjects};
pub use inputs::{Input, inputs};
pub use location::{Excerpt, Located, Location};
pub use objects::{Item, Manifest, items};
pub use source::Source;

/// A file or a document that could not be judged at all.
#[derive(Clone, Debug)]
pub struct Problem {
    pub file: String,
    pub kind: ProblemKind,
    pub message: String,
    pub hint: Option<&'static str>,
    pub location: Option<Box<Location>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// Anteroom could not get at the text.
    Unreadable,
    /// kubectl would refuse the text too.
    Malformed,
}

impl Problem {
    fn new(kind: ProblemKind, file: &str, message: impl ToString) -> Self {
        Self { file: file.to_owned(), kind, message: message.to_string(), hint: None, location: None }
    }
}
