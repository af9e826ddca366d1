//! The mutating webhook's patches.
//!
//! A new Pod group gets the built-in and the configured defaults. A stored one gets back what it was given and the
//! writer left out, and nothing else, so a manifest that is applied twice changes nothing.

mod addition;
mod configured;
mod jobset;
mod patch;
mod ray;
mod record;
mod site;
mod spelling;
mod submitter;
mod unrecorded;

pub use configured::TemplateDefaults;
pub use patch::{MAX_PATCH_BYTES, Patch, Repair, RepairKind};
pub use record::{OPT_OUT, RECORD_ANNOTATION};

use crate::facts::Target;
use crate::model::document::Value;
use crate::model::view::path::schema_of;
use crate::model::view::schema::Schema;
use crate::model::{Document, Field, Kind, Opaque};
use crate::workload::Workload;

/// `configured` holds the administrator's additions that apply to the object's namespace.
pub fn patch<'a>(workload: &Workload<'a>, object: &'a Document<'a>, configured: &[&'a TemplateDefaults]) -> Patch<'a> {
    let kind = workload.kind;
    // Which groups an object has does not depend on the operator's version.
    let stored = workload.stored(&Target::default());
    let (stored, mut patch) = (stored.as_ref(), Patch::new(kind));
    let pairs = workload.pair_groups(stored);

    if kind == Kind::JobSet {
        jobset::required_blocks(workload, stored, &mut patch);
    }
    patch.within_limit(workload.spec::<Opaque>().node(), |patch| {
        quote_fractions(kind, object, patch);
        if kind == Kind::JobSet {
            jobset::defaults(workload, stored, &pairs, patch);
            spelling::restore(workload, patch);
        } else {
            ray::defaults(workload, &pairs, patch);
        }
        site::defaults(workload, stored, &pairs, configured, patch);
    });
    patch
}

/// The CRDs take a quantity as an integer or a string, and so refuse `cpu: 0.5`.
fn quote_fractions<'a>(kind: Kind, object: &'a Document<'a>, patch: &mut Patch<'a>) {
    for node in object.nodes() {
        if let Value::Float(number) = node.value()
            && !patch.is_too_large()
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
