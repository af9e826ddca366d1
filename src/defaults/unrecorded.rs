//! Working out the defaults of an object that is stored without a record.
//!
//! An earlier release may have given it some, or it may be older than the configuration. What the configuration gives
//! today is taken as a default. Past that the two cannot always be told apart, and then keeping a field, with a
//! warning, does less harm than replacing every Pod.

use std::collections::HashSet;

use super::addition::{Addition, Contents};
use super::record::Record;
use super::{Patch, RepairKind, TemplateDefaults, configured};
use crate::facts::Target;
use crate::model::kinds::{PodTemplateSpec, RayClusterSpec};
use crate::model::{Document, Field, Kind, Node, Opaque, equality};
use crate::workload::{LAST_APPLIED, Origin, PairedGroup, PodGroup, Workload};

const KUEUE: &str = "kueue.x-k8s.io/";

pub(super) struct Unrecorded<'c, 'a> {
    kind: Kind,
    configured: &'c [&'a TemplateDefaults],
    /// What the manifest had when kubectl last applied it on the client side. That is the user's own.
    applied: Option<Record>,
    is_being_suspended: bool,
    is_queued: bool,
}

impl<'c, 'a> Unrecorded<'c, 'a> {
    pub fn new(written: &Workload<'a>, stored: &Workload<'a>, configured: &'c [&'a TemplateDefaults]) -> Self {
        let applied = last_applied(stored);
        let is_being_suspended = written.is_suspended && !stored.is_suspended;
        let is_queued = stored.metadata.labels().iter().any(|(key, _)| key.starts_with(KUEUE));
        Self { kind: written.kind, configured, applied, is_being_suspended, is_queued }
    }

    /// The defaults in `stored`, in its order. `patch` is told of any that are only assumed to be.
    pub fn additions(&self, written: &PodGroup<'a>, stored: &PodGroup<'a>, patch: &mut Patch<'a>) -> Vec<Addition<'a>> {
        // No release has given defaults to an embedded cluster spec without recording them.
        if stored.ray.is_some() && self.kind != Kind::RayCluster {
            return Vec::new();
        }
        let of_today: HashSet<_> = configured::additions(self.configured, stored).into_iter().collect();
        let (before, after) = (Contents::of(stored), Contents::of(written));
        // With no manifest to go by, only a group that lacks one of today's defaults can have had others.
        let may_have_others = self.applied.is_some() || of_today.iter().any(|&addition| before.leaves_out(addition));
        let may_assume = may_have_others
            && Addition::all_in(written).all(|addition| before.has(addition))
            && differ_only_in_defaults(stored.template, written.template);

        let is_at_minimum =
            stored.ray_worker().is_some_and(|worker| worker.replicas().or(0) == worker.min_replicas().or(0));
        // Kueue takes its own labels, selectors and tolerations back in the write that suspends an object.
        let is_of_kueue =
            |addition: Addition<'a>| matches!(addition, Addition::Entry(_, key, _) if key.starts_with(KUEUE));
        let may_be_taken_back =
            self.is_being_suspended && (self.is_queued || Addition::all_in(stored).any(is_of_kueue));
        let could_be_default = |addition: Addition<'a>| match addition {
            Addition::Entry(..) | Addition::Toleration(_) => !may_be_taken_back,
            Addition::PullSecret(_) | Addition::PriorityClass(_) => true,
            Addition::Replicas => is_at_minimum,
        };
        let users = self.applied.as_ref().and_then(|applied| applied.of(stored));
        let additions: Vec<_> = Addition::all_in(stored)
            .filter(|addition| users.is_none_or(|ids| !ids.contains(&addition.id())))
            .filter(|&it| of_today.contains(&it) || (may_assume && could_be_default(it) && after.leaves_out(it)))
            .collect();
        if additions.iter().any(|addition| !of_today.contains(addition)) {
            patch.repaired(RepairKind::AssumedDefault, written.template.node(), "");
        }
        additions
    }
}

/// Whether an object deserves this guess even though nothing is configured any more: the update leaves something out,
/// a manifest is there to say whose it is, and the loss would be refused or would replace every Pod.
pub(super) fn would_be_harmed(stored: &Workload<'_>, pairs: &[PairedGroup<'_, '_>]) -> bool {
    let is_at_stake = match stored.kind {
        Kind::JobSet => true,
        Kind::RayCluster => stored.spec::<RayClusterSpec>().upgrade_strategy().type_() == "Recreate",
        _ => false,
    };
    let count = |group: &PodGroup<'_>| Addition::all_in(group).count();
    is_at_stake
        && stored.metadata.annotations().get(LAST_APPLIED).is_some()
        && pairs.iter().any(|pair| pair.stored.is_some_and(|group| count(group) > count(pair.written)))
}

/// KubeRay copies a parent's annotations to its cluster, so the manifest may be of another kind.
fn last_applied(stored: &Workload<'_>) -> Option<Record> {
    let manifest: serde_json::Value =
        serde_json::from_str(stored.metadata.annotations().get(LAST_APPLIED)?.as_str()).ok()?;
    let kind = Kind::find(stored.kind.group(), manifest["kind"].as_str()?)?;
    let document = Document::from_value(&manifest);
    let workload =
        Workload::of(Origin { kind, namespace: None, object: document.root(), old: None }, &Target::default());
    let ids = workload.groups.iter().map(|group| (group.id(), Addition::all_in(group).map(Addition::id).collect()));
    Some(Record::new(ids))
}

fn differ_only_in_defaults<'a>(stored: PodTemplateSpec<'a>, written: PodTemplateSpec<'a>) -> bool {
    let may_be_default = |field: Node<'_>| match field.key() {
        "metadata" | "nodeSelector" | "tolerations" | "imagePullSecrets" | "priorityClassName" => true,
        "image" | "restartPolicy" => !Opaque::view(field).is_set(),
        _ => false,
    };
    equality::differences(stored, written, may_be_default).is_empty()
}
