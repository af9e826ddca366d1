//! Writes by KubeRay and its autoscaler. No person would see their denial, and it would be retried for ever.

use crate::model::kinds::RayCluster;
use crate::model::{Kind, Node, equality};
use crate::workload::Workload;

/// Whether this is such a write, and so must pass whatever the rules find and however they are configured.
pub(super) fn must_pass(workload: &Workload<'_>) -> bool {
    if workload.kind != Kind::RayCluster {
        return false;
    }
    let cluster = workload.object::<RayCluster>();
    match workload.old::<RayCluster>() {
        // Its parent was admitted, if only with the problems that it already had, or before anteroom was installed.
        None => matches!(workload.parent(), Some(Kind::RayJob | Kind::RayService)),
        Some(old) => {
            let is_scaling = |field: Node<'_>| matches!(field.key(), "replicas" | "scaleStrategy");
            cluster.spec().enable_in_tree_autoscaling().is_true()
                && equality::same(old.metadata().labels(), cluster.metadata().labels())
                && equality::same(old.metadata().annotations(), cluster.metadata().annotations())
                && equality::differences(old.spec(), cluster.spec(), is_scaling).is_empty()
        }
    }
}
