//! Gives each finding the rewrite that carries out its fix.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::effect::Site;
use super::plan::{Plan, Planner};
use super::{Rewrite, Splice};
use crate::manifest::{Located, Manifest};
use crate::model::secrets;
use crate::rules::Safety;
use crate::yaml::{Span, YamlNode};

/// For each key and value that is written in a document, the number of places where it appears through aliases.
#[derive(Default)]
pub(in crate::manifest) struct UseCounts(HashMap<Site, usize>);

impl UseCounts {
    pub fn in_document(root: &YamlNode) -> Self {
        let mut counts = Self::default();
        counts.add(root);
        counts
    }

    fn add(&mut self, node: &YamlNode) {
        *self.0.entry(Site::value(node)).or_default() += 1;
        for entry in node.entries() {
            *self.0.entry(Site::key(entry)).or_default() += 1;
            self.add(&entry.value);
        }
        for item in node.items() {
            self.add(item);
        }
    }

    fn of(&self, site: Site) -> usize {
        self.0.get(&site).copied().unwrap_or_default()
    }
}

struct PlannedFix {
    finding_index: usize,
    safety: Safety,
    plan: Plan,
}

/// Attaches a rewrite to each finding that can be fixed. A value that is shared through an anchor is rewritten only if
/// every field that uses it asks for the same change.
pub(in crate::manifest) fn attach(manifest: &Manifest<'_>, findings: &mut [Located]) {
    let mut by_splices: BTreeMap<Vec<Splice>, Vec<PlannedFix>> = BTreeMap::new();
    for (finding_index, Located { finding, .. }) in findings.iter().enumerate() {
        if let Some(fix) = &finding.fix
            && let Some(plan) = Planner::new(manifest, &finding.field.0).plan(&fix.edit)
        {
            let planned = PlannedFix { finding_index, safety: fix.safety, plan };
            by_splices.entry(splices(&planned.plan, manifest)).or_default().push(planned);
        }
    }
    for (splices, alike) in by_splices {
        let fields: HashSet<_> = alike.iter().map(|fix| &findings[fix.finding_index].finding.field).collect();
        let asking_fields = fields.len();
        let safety = alike.iter().map(|fix| fix.safety).max().unwrap_or(Safety::Unsafe);
        for PlannedFix { finding_index, plan, .. } in alike {
            let mut touched = plan.effects.iter().map(|effect| effect.at).chain(plan.added_after);
            if touched.any(|site| manifest.use_counts().of(site) > asking_fields) {
                continue;
            }
            findings[finding_index].rewrite = Some(Rewrite {
                safety,
                splices: splices.clone(),
                holds_secret: holds_secret(&plan, manifest),
                extent: extent(&splices, plan.added_after),
                effects: plan.effects,
            });
        }
    }
}

fn splices(plan: &Plan, manifest: &Manifest<'_>) -> Vec<Splice> {
    let mut splices = Vec::new();
    for (span, text) in &plan.replacements {
        let start = manifest.source.position(span.start);
        let end = manifest.source.position(span.end);
        splices.push(Splice { start, end, text: text.clone() });
    }
    splices.sort();
    splices
}

fn extent(splices: &[Splice], added_after: Option<Site>) -> Span {
    let starts = splices.iter().map(|splice| splice.start.offset);
    let start = starts.chain(added_after.map(|key| key.start)).min().unwrap_or_default();
    let end = splices.iter().map(|splice| splice.end.offset).max().unwrap_or(start);
    Span { start, end }
}

fn holds_secret(plan: &Plan, manifest: &Manifest<'_>) -> bool {
    if let Some(copied) = plan.copied
        && manifest.secrets().iter().any(|secret| secret.start < copied.end && copied.start < secret.end)
    {
        return true;
    }
    plan.replacements.iter().any(|(_, text)| !secrets::find(text).is_empty())
}
