//! Which of a workload's fields came from the configuration's `defaults`, and not from its manifest.

mod addition;
mod record;

pub use addition::{Addition, MapField, Toleration};
pub use record::{RECORD_ANNOTATION, Record};

use super::Workload;
use crate::model::Node;

impl<'a> Workload<'a> {
    /// The value of the annotation that records its configured defaults.
    pub fn record_text(&self) -> Option<&'a str> {
        self.metadata.annotations().get(RECORD_ANNOTATION)?.get()
    }

    /// The fields that the record annotation lists as defaults. Any user can write that annotation, so the result must
    /// never exempt anything from a site policy.
    pub fn defaulted_fields(&self) -> Vec<Node<'a>> {
        let Some(record) = self.record_text().map(Record::parse) else { return Vec::new() };
        self.groups.iter().flat_map(|group| record.additions(group)).map(|(_, field)| field).collect()
    }
}
