//! The mutating webhook's patches. They add, fill what is empty, or quote a fraction, and are idempotent.

mod jobset;
mod patch;
mod ray;
mod templates;

pub use patch::{Patch, Repair, RepairKind};
pub use templates::TemplateDefaults;

use crate::model::document::Value;
use crate::model::kinds::{AnyObject, RayCluster, RayClusterSpec, RayCronJob, RayCronJobSpec, RayJob, RayJobSpec};
use crate::model::view::path::schema_of;
use crate::model::view::schema::Schema;
use crate::model::{Document, Field, Kind, equality};
use crate::workload::Workload;

/// `configured` holds the administrator's additions that apply to the object's namespace.
pub fn patch<'a>(workload: &Workload<'a>, object: &'a Document<'a>, configured: &[&'a TemplateDefaults]) -> Patch<'a> {
    let (kind, mut patch) = (workload.kind, Patch::new(workload.kind));
    if !kind.is_mutated() {
        return patch;
    }
    quote_fractions(kind, object, &mut patch);
    let old = workload.old::<AnyObject>().map(Field::node);
    let configured = if old.is_none() { configured } else { &[] };
    // `kubectl apply` replaces whole lists, defaults and all. A write that leaves the spec alone is left alone.
    let is_unchanged = old.is_some_and(|old| match kind {
        Kind::RayCluster => {
            equality::same(RayCluster::view(old).spec(), workload.spec::<RayClusterSpec>())
                && ray::keeps_params(old, object.root())
        }
        Kind::RayJob => equality::same(RayJob::view(old).spec(), workload.spec::<RayJobSpec>()),
        Kind::RayCronJob => equality::same(RayCronJob::view(old).spec(), workload.spec::<RayCronJobSpec>()),
        Kind::JobSet | Kind::RayService => true,
    });
    match workload.ray_job {
        _ if is_unchanged => {}
        Some(job) => ray::job(job.spec, configured, &mut patch),
        None if kind == Kind::JobSet => jobset::defaults(workload, configured, &mut patch),
        None => ray::cluster(workload, configured, &mut patch),
    }
    patch
}

/// The CRDs take a quantity as an integer or a string, and so refuse `cpu: 0.5`.
fn quote_fractions<'a>(kind: Kind, object: &'a Document<'a>, patch: &mut Patch<'a>) {
    for node in object.nodes() {
        if let Value::Float(number) = node.value()
            && matches!(schema_of(node, kind.schema()), Schema::Amount)
        {
            patch.replace(node, number.to_string().into());
            // JobSet's own webhook accepts these, so there they are no mistake.
            if kind != Kind::JobSet {
                patch.repaired(RepairKind::FractionalQuantity, node, number.to_string());
            }
        }
    }
}
