//! Infers which fields are configured defaults when a stored object has no annotation that records them.
//!
//! An earlier release of anteroom may have added defaults, or the object may be older than the configuration. A field
//! counts as a default only if the current configuration gives exactly that value, and neither the user nor Kueue could
//! have written it.

use super::{TemplateDefaults, configured, kueue};
use crate::facts::Target;
use crate::model::{Document, Kind};
use crate::workload::defaulted::{Addition, Record};
use crate::workload::{LAST_APPLIED, Origin, PodGroup, Workload};

pub(super) struct Unrecorded<'w, 'a> {
    stored: &'w Workload<'a>,
    configured: &'w [&'a TemplateDefaults],
    /// The fields that the user wrote, according to kubectl's last-applied annotation.
    written_by_user: Option<Record>,
}

impl<'w, 'a> Unrecorded<'w, 'a> {
    pub fn new(stored: &'w Workload<'a>, configured: &'w [&'a TemplateDefaults]) -> Self {
        Self { stored, configured, written_by_user: last_applied(stored) }
    }

    /// The defaults that the stored `group` has, in its order.
    pub fn additions(&self, group: &PodGroup<'a>) -> Vec<Addition<'a>> {
        // No release has given defaults to an embedded cluster spec without recording them.
        if group.ray.is_some() && self.stored.kind != Kind::RayCluster {
            return Vec::new();
        }
        let configured_today = configured::all_additions(self.configured, group);
        let users_ids = self.written_by_user.as_ref().and_then(|record| record.ids_of(group));
        let kueue_may_have_written = kueue::may_have_written_to(self.stored, group);

        let mut defaults = Vec::new();
        for (addition, _) in Addition::all_in(group) {
            let is_users = users_ids.is_some_and(|ids| ids.contains(&addition.id()));
            let may_be_kueues = kueue_may_have_written && kueue::writes(addition);
            if configured_today.contains(&addition) && !is_users && !may_be_kueues {
                defaults.push(addition);
            }
        }
        defaults
    }
}

/// Lists what each group has in the manifest that kubectl keeps in an annotation.
fn last_applied(stored: &Workload<'_>) -> Option<Record> {
    let text = stored.metadata.annotations().get(LAST_APPLIED)?.as_str();
    let manifest: serde_json::Value = serde_json::from_str(text).ok()?;
    // KubeRay copies a parent's annotations to its cluster, so the manifest may be of another kind.
    let kind = Kind::find(stored.kind.group(), manifest["kind"].as_str()?)?;
    let document = Document::from_value(&manifest);
    let origin = Origin { kind, namespace: None, object: document.root(), old: None };
    let mut ids_by_group = Vec::new();
    for group in &Workload::of(origin, &Target::default()).groups {
        let ids = Addition::all_in(group).into_iter().map(|(addition, _)| addition.id()).collect();
        ids_by_group.push((group.id(), ids));
    }
    Some(Record::new(ids_by_group))
}
