//! Which workloads the command line asks about.

use anyhow::bail;

use crate::model::Kind;
use crate::model::wording::{all_of, alternatives, closest, did_you_mean, escaped, quoted};
use crate::report::inert;
use crate::why::objects::{Metadata, StoredWorkload};
use crate::why::{self, Snapshot};

/// The kinds that are only ever part of a workload.
const CHILD_KINDS: [&str; 3] = ["Pod", "Job", "Workload"];
const SHORT_NAMES: [(&str, &str); 4] = [("js", "JobSet"), ("po", "Pod"), ("wl", "Workload"), ("kwl", "Workload")];

pub enum Selection {
    Overview,
    /// The workload with this name, or the workload that owns a Pod, Job or other child with this name.
    Named {
        kind: Option<&'static str>,
        name: String,
    },
}

impl Selection {
    /// Takes `KIND/NAME`, `KIND NAME` or `NAME`.
    pub fn parse(words: &[String]) -> anyhow::Result<Self> {
        let (kind, name) = match words {
            [] => return Ok(Self::Overview),
            [word] => word.split_once('/').map_or((None, word.as_str()), |(kind, name)| (Some(kind), name)),
            [kind, name] if !kind.contains('/') => (Some(kind.as_str()), name.as_str()),
            _ => bail!("name one workload, or none for an overview"),
        };
        Ok(Self::Named { kind: kind.map(parse_kind).transpose()?, name: name.to_owned() })
    }

    pub fn is_overview(&self) -> bool {
        matches!(self, Self::Overview)
    }

    pub fn workloads<'s>(&self, snapshot: &'s Snapshot, namespace: Option<&str>) -> Vec<&'s StoredWorkload> {
        let mut workloads: Vec<_> = match self {
            Self::Overview => snapshot.top_workloads().filter(|it| is_in(&it.meta, namespace)).collect(),
            Self::Named { name, .. } => {
                let named = self.candidates(snapshot, namespace).filter(|object| object.name == *name);
                named.filter_map(|object| snapshot.workload_around(object)).collect()
            }
        };
        workloads.dedup_by(|one, other| std::ptr::eq(*one, *other));
        workloads
    }

    /// Fails unless the snapshot can answer the question.
    pub fn check(&self, snapshot: &Snapshot, namespace: Option<&str>) -> anyhow::Result<()> {
        let unread = |kind: &str| Some(format!("cannot list {kind}s: {}", snapshot.unread.get(kind)?));
        let workloads = self.workloads(snapshot, namespace);
        // Fail if a child kind could not be listed, because the workload would wrongly seem to have no children.
        if let Some(problem) =
            workloads.iter().flat_map(|it| why::child_kinds(it.kind)).find_map(|it| unread(it.name()))
        {
            bail!("{problem}");
        }
        let Self::Named { kind, name } = self else {
            let problems: Vec<_> = Kind::ALL.iter().filter_map(|kind| unread(kind.name())).collect();
            if workloads.is_empty() && !problems.is_empty() {
                bail!("found no workload, and {}", problems.join("; "));
            }
            problems.iter().for_each(|problem| anstream::eprintln!("note: {}", inert(problem)));
            return Ok(());
        };
        match workloads[..] {
            [_] => return Ok(()),
            [] => {}
            _ => {
                let names = workloads.iter().map(|it| format!("{} in {}", it.meta, it.meta.namespace));
                bail!("{} is ambiguous: there are {}", quoted(name), all_of(names));
            }
        }
        if let Some(problem) = kind.and_then(unread) {
            bail!("{problem}");
        }
        if let Some(object) = self.candidates(snapshot, namespace).find(|object| object.name == *name) {
            bail!("{object} is not part of a {}", alternatives(Kind::ALL));
        }
        let place = namespace.map(|name| format!(" in namespace {}", escaped(name))).unwrap_or_default();
        let near = closest(name, self.candidates(snapshot, namespace).map(|object| object.name.as_str()));
        let advice = near.map(|near| format!("; {}", did_you_mean(near))).unwrap_or_default();
        bail!("there is no {} {}{place}{advice}", kind.unwrap_or("workload"), quoted(name))
    }

    fn candidates<'s>(&self, snapshot: &'s Snapshot, namespace: Option<&str>) -> impl Iterator<Item = &'s Metadata> {
        let kind = match self {
            Self::Named { kind, .. } => *kind,
            Self::Overview => None,
        };
        snapshot.objects().filter(move |object| is_in(object, namespace) && kind.is_none_or(|kind| object.kind == kind))
    }
}

fn is_in(object: &Metadata, namespace: Option<&str>) -> bool {
    namespace.is_none_or(|namespace| object.namespace == namespace)
}

/// Parses a kind as kubectl does: in any case, singular, plural or short, and with or without its API group.
fn parse_kind(written: &str) -> anyhow::Result<&'static str> {
    let word = written.split('.').next().unwrap_or(written).to_lowercase();
    let kinds = Kind::ALL.map(Kind::name).into_iter().chain(CHILD_KINDS);
    let in_full = kinds.clone().find(|kind| kind.eq_ignore_ascii_case(word.strip_suffix('s').unwrap_or(&word)));
    let short = SHORT_NAMES.iter().find(|(short, _)| *short == word).map(|(_, kind)| *kind);
    match in_full.or(short) {
        Some(kind) => Ok(kind),
        None => bail!("{} is not a kind that `why` knows; use {}", quoted(written), alternatives(kinds)),
    }
}
