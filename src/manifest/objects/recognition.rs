//! Which kind an `apiVersion` and a `kind` were meant to name.
//!
//! A typo must not get an object skipped, while another project's `JobSet` or `RayCluster` must be.

use crate::manifest::WrapperKind;
use crate::model::Kind;
use crate::model::wording::closest;

/// What people put together when they guess at the API group of KubeRay or JobSet, as in `kuberay.io`.
const GUESSED_LABELS: [&str; 8] = ["ray", "kuberay", "rayproject", "jobset", "x-k8s", "k8s", "sigs", "kubernetes"];

/// The type that an object says it has.
#[derive(Clone, Copy)]
pub(in crate::manifest) struct WrittenType<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
}

impl WrittenType<'_> {
    pub fn group(&self) -> &str {
        self.api_version.split('/').next().unwrap_or_default()
    }

    pub fn workload(self) -> Option<Kind> {
        self.meant(&[Kind::ALL.as_slice(), &Kind::RUNTIMES].concat(), Kind::name, Kind::group)
    }

    pub fn wrapper(self) -> Option<WrapperKind> {
        self.meant(&WrapperKind::ALL, WrapperKind::name, WrapperKind::group)
    }

    pub fn has_our_group(self) -> bool {
        Kind::ALL.iter().any(|kind| kind.group() == self.group())
            || WrapperKind::ALL.iter().any(|kind| kind.group() == self.group())
    }

    /// Whether the group is ours, and is sure to have no kind of this name.
    pub fn is_unknown_to_our_group(self) -> bool {
        // KubeRay and Trainer keep adding kinds, so a new one may be real. KubeRay's all start with `Ray`.
        (self.group() == Kind::RayCluster.group() && !self.kind.starts_with("Ray"))
            || self.group() == Kind::JobSet.group()
            || (self.has_our_group() && self.kind.is_empty())
    }

    fn meant<K: Copy>(self, kinds: &[K], name: fn(K) -> &'static str, group: fn(K) -> &'static str) -> Option<K> {
        let mut kinds = kinds.iter().copied();
        if let Some(kind) = kinds.clone().find(|kind| self.has_name(name(*kind))) {
            let is_of_another_project = self.group().contains('.')
                && !self.group().ends_with("k8s.io")
                && !self.has_our_group()
                && !self.group_resembles(group(kind));
            return (!is_of_another_project).then_some(kind);
        }
        if self.kind.ends_with("List") {
            return None;
        }
        let in_group = kinds.clone().filter(|kind| self.group_resembles(group(*kind)));
        let near = closest(self.kind, in_group.map(name))?;
        kinds.find(|kind| name(*kind) == near)
    }

    /// Whether the kind is `name`. Case is ignored only if there is an `apiVersion`, because many tools' own settings
    /// have a `kind: rayjob` without one.
    fn has_name(self, name: &str) -> bool {
        self.kind == name || (self.kind.eq_ignore_ascii_case(name) && !self.api_version.is_empty())
    }

    fn group_resembles(self, ours: &str) -> bool {
        let group = self.group();
        if group == ours || closest(group, [ours]).is_some() {
            return true;
        }
        let Some((labels, _top_level)) = group.rsplit_once('.') else { return false };
        labels.split('.').all(|label| GUESSED_LABELS.contains(&label))
    }
}
