//! Fields that a known release has in its CRDs, and the newest has not.

use crate::model::release::Behaviour;
use crate::model::view::schema::Schema;

pub struct FormerField {
    key: &'static str,
    /// The field that took its place, in the same object.
    pub successor: &'static str,
    /// Which releases have it, for each operator that ever did.
    pub behaviours: &'static [Behaviour],
}

const FORMER_FIELDS: [FormerField; 2] = [
    FormerField {
        key: "deletionPolicy",
        successor: "deletionStrategy",
        behaviours: &[Behaviour::SingleDeletionPolicy],
    },
    // A Pod spec field in the releases that were built with Kubernetes 1.35.
    FormerField {
        key: "workloadRef",
        successor: "schedulingGroup",
        behaviours: &[Behaviour::RayPodWorkloadRef, Behaviour::JobSetPodWorkloadRef],
    },
];

impl FormerField {
    pub fn find(parent: &Schema, key: &str) -> Option<&'static Self> {
        FORMER_FIELDS.iter().find(|field| field.key == key && parent.property(field.successor).is_some())
    }
}
