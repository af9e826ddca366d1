//! The mutating webhook's patches. They add, fill what is empty, or quote a fraction, and are idempotent.

mod jobset;
mod patch;
mod ray;
mod templates;

pub use patch::{Patch, Repair, RepairKind};
pub use templates::TemplateDefaults;

use crate::model::document::Value;
use crate::model::kinds::{JobSet, RayCluster, RayCronJob, RayJob};
use crate::model::view::path::schema_of;
use crate::model::view::schema::Schema;
use crate::model::{Document, Field, Kind, equality};

/// `configured` holds the administrator's additions that apply to the object's namespace.
pub fn patch<'a>(
    kind: Kind,
    object: &'a Document<'a>,
    old: Option<&Document<'_>>,
    configured: &[&'a TemplateDefaults],
) -> Patch<'a> {
    let mut patch = Patch::new(kind);
    if !kind.is_mutated() {
        return patch;
    }
    quote_fractions(kind, object, &mut patch);
    let (root, old) = (object.root(), old.map(Document::root));
    let configured = if old.is_none() { configured } else { &[] };
    // `kubectl apply` replaces whole lists, defaults and all. A write that leaves the spec alone is left alone.
    match kind {
        Kind::JobSet if old.is_none() => jobset::defaults(JobSet::view(root), configured, &mut patch),
        Kind::RayCluster => {
            let spec = RayCluster::view(root).spec();
            if !old
                .is_some_and(|old| equality::same(RayCluster::view(old).spec(), spec) && ray::keeps_params(old, root))
            {
                ray::cluster(spec, configured, &mut patch);
            }
        }
        Kind::RayJob => {
            let spec = RayJob::view(root).spec();
            if !old.is_some_and(|old| equality::same(RayJob::view(old).spec(), spec)) {
                ray::job(spec, configured, &mut patch);
            }
        }
        Kind::RayCronJob => {
            let spec = RayCronJob::view(root).spec();
            if !old.is_some_and(|old| equality::same(RayCronJob::view(old).spec(), spec)) {
                ray::job(spec.job_template(), configured, &mut patch);
            }
        }
        Kind::JobSet | Kind::RayService => {}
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
