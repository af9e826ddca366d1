//! Fields that a known release has in its CRDs, and the newest has not.

use crate::model::release::{Release, jobset, kuberay};
use crate::model::view::schema::Schema;

pub struct FormerField {
    key: &'static str,
    /// The field that took its place, in the same object.
    pub successor: &'static str,
    /// The minor versions that have it.
    pub releases: &'static [Release],
}

const FORMER_FIELDS: [FormerField; 2] = [
    FormerField { key: "deletionPolicy", successor: "deletionStrategy", releases: &[kuberay(1, 4)] },
    // Of a Pod spec, in the releases that were built with Kubernetes 1.35.
    FormerField { key: "workloadRef", successor: "schedulingGroup", releases: &[kuberay(1, 6), jobset(0, 11)] },
];

impl FormerField {
    pub fn find(parent: &Schema, key: &str) -> Option<&'static Self> {
        FORMER_FIELDS.iter().find(|field| field.key == key && parent.property(field.successor).is_some())
    }
}
