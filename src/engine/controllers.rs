//! Writes by the operators, the autoscaler and Kueue. No person would see their denial, and it would be retried for ever.

use super::{Engine, Request};
use crate::facts::Target;
use crate::model::kinds::RayCluster;
use crate::model::{Kind, Node, Opaque, Operator, equality};
use crate::workload::Workload;

/// Whether the requesting user is exempt from site policies. Nothing that the object says of itself counts here.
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
        // Trainer also writes its JobSet again, to suspend and to resume it.
        return true;
    }
    if workload.old::<Opaque>().is_none() {
        // The parent is stored already, so denying its child would only leave it stuck.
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
