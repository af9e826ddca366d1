//! The mutating webhook's patches.
//!
//! A new Pod group gets the built-in and the configured defaults. A stored group only gets back the defaults that it
//! had and the update leaves out. So applying a manifest twice changes nothing.

mod addition;
mod configured;
mod jobset;
mod kueue;
mod patch;
mod ray;

mod site;
mod spelling;
mod submitter;
mod unrecorded;

pub use configured::TemplateDefaults;
use json_patch::PatchOperation;
pub use patch::{MAX_PATCH_BYTES, Patch, Repair, RepairKind};
pub use site::OPT_OUT;

pub use crate::workload::defaulted::RECORD_ANNOTATION;

use crate::facts::Target;
use crate::model::document::Value;
use crate::model::kinds::JobSet;
use crate::model::view::path::schema_of;
use crate::model::view::schema::Schema;
use crate::model::{Document, Field, Kind, Opaque};
use crate::workload::{Origin, Workload};

/// Builds the patch for `object`. `configured` holds the entries of `defaults` that apply to the object's namespace.
pub fn patch<'a>(workload: &Workload<'a>, object: &'a Document<'a>, configured: &[&'a TemplateDefaults]) -> Patch<'a> {
    let kind = workload.kind;
    // Any target will do, since an object's Pod groups do not depend on the operator's version.
    let stored = workload.stored(&Target::default());
    let stored = stored.as_ref();
    let mut patch = Patch::new(kind);
    let pairs = workload.pair_groups(stored);

    if kind == Kind::JobSet {
        jobset::required_blocks(workload, stored, &mut patch);
    }
    patch.within_limit(workload.spec::<Opaque>().node(), |patch| {
        quote_fractions(kind, object, patch);
        match kind {
            Kind::JobSet => {
                jobset::defaults(workload, stored, &pairs, patch);
                spelling::restore(workload, patch);
            }
            Kind::RayCluster | Kind::RayJob | Kind::RayService | Kind::RayCronJob => {
                ray::defaults(workload, &pairs, patch)
            }
            // These kinds have no mutating webhook.
            Kind::TrainJob | Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => return,
        }
        site::defaults(workload, stored, &pairs, configured, patch);
    });
    patch
}

/// The configured defaults that a TrainJob's JobSet will get when Trainer creates it.
pub fn for_built_jobset(jobset: JobSet<'_>, configured: &[&TemplateDefaults]) -> Vec<PatchOperation> {
    if configured.is_empty() {
        return Vec::new();
    }
    let origin = Origin { kind: Kind::JobSet, namespace: None, object: jobset.node(), old: None };
    let workload = Workload::of(origin, &Target::default());
    let mut patch = Patch::new(Kind::JobSet);
    patch.within_limit(jobset.spec().node(), |patch| {
        site::defaults(&workload, None, &workload.pair_groups(None), configured, patch);
    });
    patch.operations
}

/// Turns each fractional quantity into a string. The CRDs take only an integer or a string, and so refuse `cpu: 0.5`.
fn quote_fractions<'a>(kind: Kind, object: &'a Document<'a>, patch: &mut Patch<'a>) {
    for node in object.nodes() {
        if let Value::Float(number) = node.value()
            && !patch.is_too_large()
            && matches!(schema_of(node, kind.schema()), Schema::Amount)
        {
            patch.replace(node, number.to_string().into());
            // JobSet's own webhook accepts fractional quantities, so a JobSet gets no warning.
            if kind != Kind::JobSet {
                patch.repaired(RepairKind::FractionalQuantity, node, number.to_string());
            }
        }
    }
}
