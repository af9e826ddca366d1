//! The updates that no policy may deny.

use std::collections::BTreeMap;

use super::counts::pod_count;
use crate::model::document::Value;
use crate::model::kinds::ObjectMeta;
use crate::model::{Field, Int, Node, Opaque, equality};
use crate::workload::{LAST_APPLIED, PodGroup, Workload};

const SIZE_KEYS: [&str; 7] =
    ["replicas", "minReplicas", "maxReplicas", "numOfHosts", "parallelism", "completions", "scaleStrategy"];

/// Whether an update does no more than suspend, scale down, or write metadata such as finalizers.
pub fn only_shrinks(new: &Workload<'_>, stored: &Workload<'_>) -> bool {
    equality::same(stored.metadata.labels(), new.metadata.labels())
        && annotations(stored.metadata) == annotations(new.metadata)
        && spec_only_shrinks(new, stored)
}

/// Whether an update changes the spec, and only to suspend or to scale down. It may change any metadata.
pub fn scales_down(new: &Workload<'_>, stored: &Workload<'_>) -> bool {
    spec_only_shrinks(new, stored) && !has_same_spec(new, stored, |_| false)
}

fn spec_only_shrinks(new: &Workload<'_>, stored: &Workload<'_>) -> bool {
    // A `suspend` field at any level may change to true. Any other change to one could resume something.
    let suspends = |field: Node<'_>| field.key() == "suspend" && field.value() == &Value::Bool(true);
    let may_differ = |field: Node<'_>| SIZE_KEYS.contains(&field.key()) || suspends(field);
    new.groups.iter().zip(&stored.groups).all(|groups| is_no_larger(new, stored, groups))
        && has_same_spec(new, stored, may_differ)
}

fn has_same_spec(new: &Workload<'_>, stored: &Workload<'_>, may_differ: impl Fn(Node<'_>) -> bool) -> bool {
    let schema = new.kind.schema().child("spec");
    let stored_spec = stored.spec::<Opaque<'_>>().node();
    let new_spec = new.spec::<Opaque<'_>>().node();
    equality::differences_as(schema, stored_spec, new_spec, may_differ).is_empty()
}

fn is_no_larger(
    new: &Workload<'_>,
    stored: &Workload<'_>,
    (group, stored_group): (&PodGroup<'_>, &PodGroup<'_>),
) -> bool {
    let count = pod_count(new, group);
    let stored_count = pod_count(stored, stored_group);
    count.fewest <= stored_count.fewest
        && count.asked <= stored_count.asked
        && count.most <= stored_count.most
        // No size field may grow, even one that does not affect the Pod count now, since an expression can read it.
        && group.size_fields().into_iter().zip(stored_group.size_fields()).all(has_not_grown)
}

fn has_not_grown((new, stored): (Int<'_>, Int<'_>)) -> bool {
    match (new.get(), stored.get()) {
        (Some(new), Some(stored)) => new <= stored,
        // A field that was 0 and is now absent has not changed, since Go clients omit a zero.
        (None, Some(stored)) => stored == 0,
        (_, None) => true,
    }
}

/// The object's annotations, except the last-applied one in which kubectl repeats the spec.
fn annotations(metadata: ObjectMeta<'_>) -> BTreeMap<&str, &str> {
    let all = metadata.annotations().iter().map(|(key, value)| (key, value.as_str()));
    all.filter(|(key, _)| *key != LAST_APPLIED).collect()
}
