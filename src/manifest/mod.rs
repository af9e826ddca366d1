//! Manifests in files: finding and reading them, and placing each finding on its line.

pub mod fix;
mod judge;
mod location;
mod objects;
mod rendered;
mod repository;
mod secrets;
mod source;
mod unknown_values;
mod wrapper;

pub use judge::{Judge, Judged, StoredObjects};
pub use location::{Excerpt, Located, Location};
pub use objects::{Item, Manifest, items};
pub use repository::{Exclusions, Input, Reason, Renderer, Selection, all_sources, is_repository_root};
pub use source::Source;
pub use wrapper::{Wrapper, WrapperKind};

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
    pub fn new(kind: ProblemKind, file: &str, message: impl ToString) -> Self {
        Self { file: file.to_owned(), kind, message: message.to_string(), hint: None, location: None }
    }
}
