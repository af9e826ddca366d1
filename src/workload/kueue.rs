//! The labels and annotations by which a workload shows what Kueue has done with it.

use super::{PodGroup, Workload};
use crate::model::{Map, Text};

/// The label or annotation that names a prebuilt Workload, which something other than Kueue has created for the object.
pub const PREBUILT_WORKLOAD: &str = "kueue.x-k8s.io/prebuilt-workload-name";
const KEY_PREFIX: &str = "kueue.x-k8s.io/";
/// Kueue puts this label and the annotation below on each Pod template when it admits a workload.
const POD_SET_LABEL: &str = "kueue.x-k8s.io/podset";
const WORKLOAD_ANNOTATION: &str = "kueue.x-k8s.io/workload";

/// Whether any of these labels or annotations is one of Kueue's.
pub fn has_kueue_key<'a>(map: Map<'a, Text<'a>>) -> bool {
    map.iter().any(|(key, _)| key.starts_with(KEY_PREFIX))
}

impl Workload<'_> {
    pub fn has_prebuilt_workload(&self) -> bool {
        let label = self.metadata.labels().at(PREBUILT_WORKLOAD);
        let annotation = self.metadata.annotations().at(PREBUILT_WORKLOAD);
        let names_one = !label.is_empty() || !annotation.is_empty();
        names_one && !self.is_template
    }
}

impl PodGroup<'_> {
    /// Whether the template has the label or the annotation that Kueue adds on admission.
    pub fn has_admission_marks(&self) -> bool {
        let metadata = self.template.metadata();
        metadata.labels().get(POD_SET_LABEL).is_some() || metadata.annotations().get(WORKLOAD_ANNOTATION).is_some()
    }
}
