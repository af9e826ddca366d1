//! Finding the names in a container's variables and arguments that are shaped like an indexed Pod's.

use std::collections::BTreeMap;

use crate::model::budget;
use crate::rules::prelude::*;
use crate::workload::environment::Environment;
use crate::workload::expansion::UNKNOWN;
use crate::workload::torchrun::Torchrun;

pub const MAX_NAME: usize = 253;
/// What one name takes of the review's budget.
const STEPS_PER_NAME: usize = 50;
/// How much of the text before a name is read to tell what the name is used for.
const MAX_LEAD: usize = 40;
/// The endings of the variable and flag names that hold a training run's rendezvous address.
const RENDEZVOUS: [&str; 6] =
    ["master_addr", "rdzv_endpoint", "coordinator_address", "main_process_ip", "init_method", "dist_init_addr"];
const ADDRESS: [&str; 9] = ["addr", "host", "endpoint", "master", "coordinator", "leader", "head", "server", "fqdn"];

pub struct Address<'a> {
    /// The DNS name, in lower case and without a port.
    name: String,
    pub field: Text<'a>,
    pub usage: Usage,
    /// Whether JobSet generated the address from `spec.coordinator`.
    pub is_handed_out: bool,
}

/// What the text around a name shows it to be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// Nothing shows that the name is a host; it could be a file name.
    Unclear,
    Host,
    Rendezvous,
}

impl Address<'_> {
    /// Writes `other` in its place, and leaves a port as it is.
    pub fn replace(&self, other: &str) -> Option<Edit> {
        Edit::substitute(self.field, &self.name, other)
    }

    pub fn host(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// The labels after the host: a subdomain, a namespace, `svc` and so on.
    pub fn domain(&self) -> Vec<&str> {
        self.name.split('.').skip(1).collect()
    }

    /// The host as `<stem>-<Job index>-<Pod index>`.
    pub fn indexed(&self) -> Option<(&str, i64, i64)> {
        let (job_name, pod) = without_index(self.host())?;
        without_index(job_name).map(|(stem, job)| (stem, job, pod))
    }
}

fn without_index(name: &str) -> Option<(&str, i64)> {
    let (stem, index) = name.rsplit_once('-')?;
    Some((stem, index.parse().ok()?))
}

/// Whether `text` has an index before a dot.
pub fn may_be_in(text: &str) -> bool {
    text.match_indices('.').any(|(dot, _)| {
        let stem = text[..dot].trim_end_matches(|last: char| last.is_ascii_digit());
        stem.len() < dot && stem.ends_with('-')
    })
}

/// Returns each address once, with the field where it first appears. Only torchrun's address may lack a subdomain,
/// since other code may append one later.
pub fn all<'a>(environment: &'a Environment<'a>, torchrun: Option<&'a Torchrun<'a>>) -> Vec<Address<'a>> {
    let mut found: BTreeMap<String, Address> = BTreeMap::new();
    let mut add = |name: &str, usage: Usage, field: Text<'a>| {
        let name = name.trim_end_matches('.').to_ascii_lowercase();
        let address = Address { name: name.clone(), field, usage, is_handed_out: !field.is_set() };
        if name.len() <= MAX_NAME && without_index(address.host()).is_some() {
            found.entry(name).and_modify(|known| known.usage = known.usage.max(usage)).or_insert(address);
        }
    };
    for variable in &environment.variables {
        let (name, field) = (variable.written.name().as_str(), variable.written.value());
        names(name, variable.value.with_gaps()).for_each(|(name, usage)| add(name, usage, field));
    }
    let mut before = "";
    for word in &environment.command_line {
        names(before, word.value.with_gaps()).for_each(|(name, usage)| add(name, usage, word.written));
        before = word.value.with_gaps();
    }
    if let Some(host) = torchrun.map(Torchrun::host)
        && let Some(name) = host.value.filter(|name| name.chars().all(is_in_name))
    {
        add(name, Usage::Rendezvous, host.field);
    }
    found.into_values().collect()
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '.' | '_')
}

/// The whole names in `text`, which is the value of the variable or the flag `owner`.
fn names<'t>(owner: &'t str, text: &'t str) -> impl Iterator<Item = (&'t str, Usage)> {
    let lines = text.lines().filter(|line| may_be_in(line) && !line.trim_start().starts_with('#'));
    lines.flat_map(move |line| {
        let mut start = 0;
        line.split_inclusive(|character| !is_in_name(character)).filter_map(move |piece| {
            let name = piece.trim_end_matches(|character| !is_in_name(character));
            let (before, after) = (&line[..start], &line[start + name.len()..]);
            start += piece.len();
            let is_wanted = may_be_in(name) && is_whole(before, name, after) && budget::spend(STEPS_PER_NAME);
            is_wanted.then(|| (name, usage(owner, before, name, after)))
        })
    })
}

/// Whether `name` is a complete host name, rather than part of a path, a pattern or a name that a script puts together.
fn is_whole(before: &str, name: &str, after: &str) -> bool {
    let is_continued = before.trim_end_matches(['"', '\'']).ends_with([UNKNOWN, '$', '}', ')', '%', '*', '`', '+'])
        || after.trim_start_matches(['"', '\'']).starts_with([UNKNOWN, '$', '{', '%', '*', '`', '[', '<']);
    let is_in_path = before.ends_with('/') && !before.ends_with("://");
    !is_continued && !is_in_path && !name.starts_with('-') && name.trim_end_matches('.').contains('.')
}

fn usage(owner: &str, before: &str, name: &str, after: &str) -> Usage {
    let last = |text: &str| text[text.floor_char_boundary(text.len().saturating_sub(MAX_LEAD))..].to_ascii_lowercase();
    let lead = (last(owner) + " " + &last(before)).replace('-', "_");
    let lead = lead.trim_end_matches("tcp://").trim_end_matches(['=', ' ', '"', '\'']);
    let label = lead.rsplit(' ').next().unwrap_or_default();
    let has_port = after.strip_prefix(':').is_some_and(|port| !port.is_empty() && !port.starts_with([' ', '/']));
    if RENDEZVOUS.iter().any(|end| label.ends_with(end)) {
        Usage::Rendezvous
    } else if has_port || name.contains(".svc") || ADDRESS.iter().any(|word| label.contains(word)) {
        Usage::Host
    } else {
        Usage::Unclear
    }
}
