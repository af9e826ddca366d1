//! Where a configured default would get in Kueue's way.

use crate::workload::defaulted::{Addition, MapField};
use crate::workload::kueue::has_kueue_key;
use crate::workload::{PodGroup, Workload};

/// Whether Kueue may have written to the stored `group` when it admitted the workload.
///
/// Kueue removes its additions in the write that suspends the workload. Its own labels on the template show that they
/// are still there although a user has suspended it.
pub(super) fn may_have_written_to(stored: &Workload<'_>, group: &PodGroup<'_>) -> bool {
    let is_running_in_queue = has_kueue_key(stored.metadata.labels()) && !stored.is_suspended;
    is_running_in_queue || group.has_admission_marks()
}

/// Whether Kueue writes such a thing on admission, from a ResourceFlavor or an AdmissionCheck.
pub(super) fn writes(addition: Addition<'_>) -> bool {
    match addition {
        Addition::Entry(..) | Addition::Toleration(_) => true,
        Addition::PullSecret(_) | Addition::PriorityClass(_) | Addition::Replicas => false,
    }
}

/// Whether a job that has `addition` can fail because its prebuilt Workload does not.
///
/// Kueue finishes that Workload for good if the tolerations or the Pod counts differ. It also does so if the flavor,
/// which it chooses from the Workload alone, conflicts with the job's node selector.
pub(super) fn conflicts_with_prebuilt_workload(addition: Addition<'_>) -> bool {
    match addition {
        Addition::Toleration(_) | Addition::Replicas | Addition::Entry(MapField::NodeSelector, ..) => true,
        Addition::Entry(..) | Addition::PullSecret(_) | Addition::PriorityClass(_) => false,
    }
}
