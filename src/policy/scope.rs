//! A policy's `match`: the workloads that it applies to.

use std::fmt::{self, Display};

use serde::Deserialize;

use crate::facts::{CLUSTER_WIDE, Facts};
use crate::model::values::pattern::{Pattern, any_matches};
use crate::model::values::selector::Selector;
use crate::model::wording::{alternatives, pick_one, quoted};
use crate::model::{Kind, Map, Text};

/// The conditions under a policy's `match`. A workload must meet every condition that is set.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Scope {
    kinds: Option<Vec<KindName>>,
    namespaces: Option<Vec<Pattern>>,
    namespace_selector: Option<Selector>,
    selector: Option<Selector>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct KindName(Kind);

/// The properties of a workload that a [`Scope`] is matched against.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub kind: Kind,
    pub namespace: Option<&'a str>,
    /// The workload's labels, or `None` if they may be incomplete. Every selector matches `None`.
    pub labels: Option<Map<'a, Text<'a>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applies {
    Yes,
    /// The policy has a `namespaceSelector`, and the labels of the workload's namespace are not known.
    Perhaps,
    /// The policy has a `namespaceSelector`, and the manifest names no namespace.
    InSomeNamespaces,
}

impl Scope {
    pub(super) fn kinds(&self) -> impl Iterator<Item = Kind> + Clone {
        Kind::ALL.into_iter().filter(|kind| self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&KindName(*kind))))
    }

    /// Fails if the scope could never match. Namespace patterns are checked in `engine::config`, which has their lines.
    pub(super) fn check(&self) -> Result<(), String> {
        if self.kinds().next().is_none() {
            return Err("it matches no kind; name some, or leave kinds out for all".to_owned());
        }
        [&self.selector, &self.namespace_selector].into_iter().flatten().try_for_each(Selector::check)
    }

    /// Whether the policy applies to the candidate. Returns `None` if it certainly does not.
    pub fn applies(&self, Candidate { kind, namespace, labels }: Candidate<'_>, facts: &Facts) -> Option<Applies> {
        if self.kinds.as_ref().is_some_and(|kinds| !kinds.contains(&KindName(kind))) {
            return None;
        }
        if self.namespaces.as_ref().is_some_and(|patterns| !any_matches(patterns, namespace)) {
            return None;
        }
        if let (Some(selector), Some(labels)) = (&self.selector, labels)
            && !selector.matches(|key| labels.get(key)?.get())
        {
            return None;
        }
        let Some(selector) = &self.namespace_selector else { return Some(Applies::Yes) };
        let Some(namespace) = namespace else { return Some(Applies::InSomeNamespaces) };
        match facts.namespaces.get(CLUSTER_WIDE, namespace) {
            Some(known) => selector.matches(|key| known.labels.get(key).map(Box::as_ref)).then_some(Applies::Yes),
            None => Some(Applies::Perhaps),
        }
    }
}

impl Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "It applies to any {}", alternatives(self.kinds()))?;
        if let Some(selector) = &self.selector {
            write!(formatter, " with the labels {selector}")?;
        }
        if let Some(patterns) = &self.namespaces {
            write!(formatter, " in the namespace {}", alternatives(patterns))?;
        }
        if let Some(selector) = &self.namespace_selector {
            write!(formatter, " whose namespace has the labels {selector}")?;
        }
        formatter.write_str(".")
    }
}

impl TryFrom<String> for KindName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let unknown =
            || format!("{} is not a known kind; {}", quoted(&name), pick_one(&name, Kind::ALL.map(Kind::name)));
        Kind::ALL.into_iter().find(|kind| kind.name() == name).map(Self).ok_or_else(unknown)
    }
}
