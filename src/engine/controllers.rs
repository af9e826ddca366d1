//! Recognises writes by the operators, the Ray autoscaler and Kueue. If such a write were denied, no person would see
//! the denial, and the controller would retry for ever.

use super::{Engine, Request};
use crate::facts::Target;
use crate::model::kinds::RayCluster;
use crate::model::{Kind, Node, Opaque, Operator, equality};
use crate::workload::Workload;

/// Whether the requesting user is exempt from site policies. The object's own metadata is ignored, since any user can
/// forge it.
pub(super) fn is_user_exempt(engine: &Engine, request: &Request<'_>) -> bool {
    let Some(user) = request.user else { return false };
    let is_listed = match engine.config.controllers() {
        Some(configured) => configured.iter().any(|pattern| pattern.matches(user)),
        None => is_operator_of(request.kind, user, &engine.target),
    };
    is_listed || engine.target.is_account_of(Operator::Kueue, user)
}

/// Whether `user` is the operator of `kind`. Trainer counts as an operator of JobSets too, because Trainer writes a
/// JobSet for each TrainJob, and the policies have already checked the TrainJob.
fn is_operator_of(kind: Kind, user: &str, target: &Target) -> bool {
    target.is_account_of(kind.operator(), user)
        || (kind == Kind::JobSet && target.is_account_of(Operator::Trainer, user))
}

/// Whether the write looks like an operator's or the autoscaler's. The built-in rules only warn about such a write.
pub(super) fn looks_like_controller_write(workload: &Workload<'_>) -> bool {
    if workload.kind == Kind::JobSet && workload.parent() == Some(Kind::TrainJob) {
        // This covers updates too, since Trainer updates its JobSet to suspend and to resume it.
        return true;
    }
    if workload.old::<Opaque>().is_none() {
        // The owner has already been admitted, so denying the object that it creates would only leave the owner stuck.
        return matches!(
            (workload.parent(), workload.kind),
            (Some(Kind::RayJob | Kind::RayService), Kind::RayCluster) | (Some(Kind::RayCronJob), Kind::RayJob)
        );
    }
    is_autoscaling(workload)
}

/// Whether the update changes nothing but what the autoscaler writes.
pub(super) fn is_autoscaling(workload: &Workload<'_>) -> bool {
    let Some(old) = workload.old::<RayCluster>().filter(|_| workload.kind == Kind::RayCluster) else { return false };
    let cluster = workload.object::<RayCluster>();
    let is_scaling = |field: Node<'_>| matches!(field.key(), "replicas" | "scaleStrategy");
    cluster.spec().enable_in_tree_autoscaling().is_true()
        && equality::same(old.metadata().labels(), cluster.metadata().labels())
        && equality::same(old.metadata().annotations(), cluster.metadata().annotations())
        && equality::differences(old.spec(), cluster.spec(), is_scaling).is_empty()
}
