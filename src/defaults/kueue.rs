//! The cases in which a configured default would interfere with Kueue.

use crate::workload::defaulted::{Addition, MapField};
use crate::workload::kueue::has_kueue_key;
use crate::workload::{PodGroup, Workload};

/// Whether Kueue may have written to the stored `group` when it admitted the workload.
///
/// When Kueue suspends a workload, it removes its additions in the same write. When a user suspends it, the additions
/// stay, and Kueue's labels on the Pod template show that.
pub(super) fn may_have_written_to(stored: &Workload<'_>, group: &PodGroup<'_>) -> bool {
    let is_running_in_queue = has_kueue_key(stored.metadata.labels()) && !stored.is_suspended;
    is_running_in_queue || group.has_admission_marks()
}

/// Whether Kueue can write this kind of `addition` on admission, from a ResourceFlavor or an AdmissionCheck.
pub(super) fn writes(addition: Addition<'_>) -> bool {
    match addition {
        Addition::Entry(..) | Addition::Toleration(_) => true,
        Addition::PullSecret(_) | Addition::PriorityClass(_) | Addition::Replicas => false,
    }
}

/// Whether adding `addition` to a job can make the job fail, because its prebuilt Workload lacks the addition.
///
/// Kueue finishes that Workload for good if the tolerations or the Pod counts differ. It also does so if the flavor,
/// which it chooses from the Workload alone, conflicts with the job's node selector.
pub(super) fn conflicts_with_prebuilt_workload(addition: Addition<'_>) -> bool {
    match addition {
        Addition::Toleration(_) | Addition::Replicas | Addition::Entry(MapField::NodeSelector, ..) => true,
        Addition::Entry(..) | Addition::PullSecret(_) | Addition::PriorityClass(_) => false,
    }
}
