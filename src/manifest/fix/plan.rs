//! From the edit that a finding asks for to replacements in the text.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use serde_json::{Value, json};

use super::effect::{Change, Effect, Site};
use super::layout::{Layout, Place, Replacement, insertion, is_blank, last_own_entry};
use super::spelling::Quotes;
use super::{Position, Rewrite, Splice};
use crate::manifest::location::written_offset;
use crate::manifest::{Located, Manifest};
use crate::model::view::path::Step;
use crate::rules::{Edit, Safety};
use crate::yaml::{Data, Entry, Node, Span};

/// For each key and value that is written in a document, the number of places where it appears through aliases.
#[derive(Default)]
pub(in crate::manifest) struct Uses(HashMap<Site, usize>);

impl Uses {
    pub fn in_document(root: &Node) -> Self {
        let mut uses = Self::default();
        uses.count(root);
        uses
    }

    fn count(&mut self, node: &Node) {
        for site in node.entries().iter().map(Site::key).chain([Site::value(node)]) {
            *self.0.entry(site).or_default() += 1;
        }
        node.entries().iter().map(|entry| &entry.value).chain(node.items()).for_each(|child| self.count(child));
    }
}

/// Gives a rewrite to each finding whose fix can be made in the text.
///
/// What an anchor shares is rewritten only if every place that uses it asks for the same.
pub(in crate::manifest) fn attach(manifest: &Manifest<'_>, findings: &mut [Located]) {
    let mut alike: BTreeMap<Vec<Splice>, Vec<(usize, Safety, Plan)>> = BTreeMap::new();
    for (index, Located { finding, .. }) in findings.iter().enumerate() {
        if let Some(fix) = &finding.fix
            && let Some(plan) = Planner::new(manifest, &finding.field.0).plan(&fix.edit)
        {
            alike.entry(plan.splices(manifest)).or_default().push((index, fix.safety, plan));
        }
    }
    for (splices, group) in alike {
        let places = group.iter().map(|(index, ..)| &findings[*index].finding.field).collect::<HashSet<_>>().len();
        let safety = group.iter().map(|(_, safety, _)| *safety).max().unwrap_or(Safety::Unsafe);
        for (index, _, Plan { effects, depends_on, copied, .. }) in group {
            let touched = || effects.iter().map(|effect| effect.at).chain(depends_on);
            if touched().any(|site| manifest.uses().0.get(&site).is_some_and(|uses| *uses > places)) {
                continue;
            }
            let offsets = || splices.iter().flat_map(|splice| [splice.start.offset, splice.end.offset]);
            let start = offsets().chain(depends_on.map(|key| key.start)).min().unwrap_or_default();
            let extent = Span { start, end: offsets().max().unwrap_or(start) };
            let overlaps =
                |copied: Span| manifest.secrets().iter().any(|it| it.start < copied.end && copied.start < it.end);
            let holds_secret = copied.is_some_and(overlaps);
            findings[index].rewrite = Some(Rewrite { safety, splices: splices.clone(), holds_secret, effects, extent });
        }
    }
}

#[derive(Default)]
struct Plan {
    replacements: Vec<Replacement>,
    effects: Vec<Effect>,
    /// The key after which an entry is added.
    depends_on: Option<Site>,
    /// Text that the replacements repeat.
    copied: Option<Span>,
}

impl Plan {
    fn new(replacements: impl Into<Vec<Replacement>>, at: Site, change: Change) -> Self {
        Self { replacements: replacements.into(), effects: vec![Effect { at, change }], ..Self::default() }
    }

    fn splices(&self, manifest: &Manifest<'_>) -> Vec<Splice> {
        let position = |offset| {
            let found = manifest.source.position(offset);
            Position { offset, line: found.line, column: found.column }
        };
        let splice = |(span, text): &Replacement| Splice {
            start: position(span.start),
            end: position(span.end),
            text: text.clone(),
        };
        let mut splices: Vec<_> = self.replacements.iter().map(splice).collect();
        splices.sort();
        splices
    }
}

struct Planner<'m> {
    text: &'m str,
    layout: Layout<'m>,
    /// From the object down to the field, as far as that is written.
    way: Vec<Place<'m>>,
    /// The steps to the field that are not written.
    missing: &'m [Step],
}

fn step_from<'n>(place: Place<'n>, step: &Step) -> Option<Place<'n>> {
    match step {
        Step::Field(key) | Step::Key(key) => {
            place.node.entry(key).map(|entry| Place { node: &entry.value, entry: Some(entry) })
        }
        Step::Index(index) => place.node.items().get(*index).map(|node| Place { node, entry: None }),
    }
}

impl<'m> Planner<'m> {
    fn new(manifest: &'m Manifest<'_>, path: &'m [Step]) -> Self {
        let (text, mut steps) = (manifest.source.text.as_str(), path.iter());
        let root = Place { node: &manifest.node, entry: None };
        let way: Vec<_> = std::iter::successors(Some(root), |place| step_from(*place, steps.next()?)).collect();
        Self { text, layout: Layout(text), missing: &path[way.len() - 1..], way }
    }

    fn plan(&self, edit: &Edit) -> Option<Plan> {
        let (&place, above) = self.way.split_last()?;
        if let (Edit::Set(value), [first, rest @ ..]) = (edit, self.missing) {
            let nest = |value: Value, step| Some(json!({key_of(step)?: value}));
            return self.add(place, key_of(first)?, rest.iter().rev().try_fold(value.clone(), nest)?);
        }
        let parent = above.last().filter(|_| self.missing.is_empty())?.node;
        match edit {
            Edit::Quote | Edit::Set(Value::Bool(_) | Value::Number(_)) if self.layout.is_tagged(place.node) => None,
            Edit::Set(value) => self.set(place, value),
            Edit::Quote => self.quote(place.node),
            Edit::Rename(key) => self.rename(parent, place.entry?, key),
            Edit::Remove => self.remove(parent, place.entry?),
            Edit::Move { up, down } => {
                let from = above[above.len().checked_sub(up + 1)?];
                self.move_to(down.iter().try_fold(from, step_from)?, parent, place.entry?)
            }
            // A whole string may need quotes that it did not have.
            Edit::SetPart(part, text) if place.node.as_str().is_some_and(|whole| part.range() == (0..whole.len())) => {
                self.set(place, &text.as_str().into())
            }
            Edit::SetPart(part, text) => self.set_parts(place.node, *part, &[(*part, text.as_str())]),
            Edit::QuotePart(part) => {
                let ends = [part.start, part.end].map(|at| (Span { start: at, end: at }, "\""));
                self.set_parts(place.node, *part, &ends)
            }
        }
    }

    /// In JSON, which shows in its keys, every string has quotes.
    fn usual_quotes(&self) -> Quotes {
        let first_key = self.way[0].node.entries().first();
        first_key.map_or(Quotes::IfNeeded, |entry| Quotes::of(&self.text[entry.key_span.range()]))
    }

    fn set(&self, place: Place<'_>, value: &Value) -> Option<Plan> {
        let node = place.node;
        let replacement = match &node.data {
            _ if is_blank(node) => {
                let colon = self.layout.past_colon(place.entry?.key_span.end)?;
                insertion(colon, format!(" {}", self.usual_quotes().value(value)))
            }
            Data::String(_) if self.layout.is_block_string(node) => return None,
            Data::String(_) => (self.layout.trimmed(node.span), Quotes::of(&self.text[node.span.range()]).value(value)),
            Data::List(_) if !self.has_word_starting(node.span, ['#', '&']) => {
                let items = value.as_array()?.iter().map(|item| self.usual_quotes().value(item));
                self.layout.relist(node, &items.collect::<Vec<_>>())?
            }
            Data::List(_) | Data::Map(_) => return None,
            _ => (self.layout.trimmed(node.span), self.usual_quotes().value(value)),
        };
        Some(Plan::new([replacement], Site::value(node), Change::Value(value.clone())))
    }

    fn quote(&self, node: &Node) -> Option<Plan> {
        let span = self.layout.trimmed(node.span);
        let written = Some(&self.text[span.range()]).filter(|written| !written.contains('\n'))?;
        let mark = [('"', "\"\\"), ('\'', "'")]
            .into_iter()
            .find(|(_, special)| !written.contains(|it: char| special.contains(it)));
        let mark = mark.map(|(mark, _)| mark)?;
        Some(Plan::new(
            [insertion(span.start, mark), insertion(span.end, mark)],
            Site::value(node),
            Change::Value(written.into()),
        ))
    }

    /// `parts` are in order, and lie in `word`.
    fn set_parts(&self, node: &Node, word: Span, parts: &[(Span, &str)]) -> Option<Plan> {
        let (value, written) = (node.as_str()?, &self.text[node.span.range()]);
        let quotes = if self.layout.is_block_string(node) { Quotes::IfNeeded } else { Quotes::of(written) };
        let escaped_length = |range: Range<usize>| value.get(range).map(|part| quotes.escape(part).len());
        let (escaped, before) = (quotes.escape(value), escaped_length(0..word.start)?);
        let escaped_word = Span { start: before, end: before + escaped_length(word.range())? };
        let start = node.span.start + written_offset(&escaped, written, escaped_word)?;
        let in_file = |offset: usize| escaped_length(word.start..offset).map(|length| start + length);
        self.text.get(start..in_file(word.end)?).filter(|found| Some(*found) == escaped.get(escaped_word.range()))?;
        let mut plan = Plan::default();
        for &(part, text) in parts {
            plan.replacements
                .push((Span { start: in_file(part.start)?, end: in_file(part.end)? }, quotes.escape(text)));
            plan.effects.push(Effect { at: Site::value(node), change: Change::Part(part, text.to_owned()) });
        }
        Some(plan)
    }

    fn rename(&self, map: &Node, entry: &Entry, key: &str) -> Option<Plan> {
        let span = self.layout.trimmed(entry.key_span);
        let spelt = Quotes::of(&self.text[span.range()]).string(key);
        map.entry(key)
            .is_none()
            .then(|| Plan::new([(span, spelt)], Site::key(entry), Change::Key(Some(key.to_owned()))))
    }

    fn add(&self, home: Place<'_>, key: &str, value: Value) -> Option<Plan> {
        let replacement = self.layout.append(home, &self.usual_quotes().entry(key, &value), 0)?;
        let plan = Plan::new([replacement], Site::value(home.node), Change::AddEntry(key.to_owned(), value));
        Some(Plan { depends_on: last_own_entry(home.node).map(Site::key), ..plan })
    }

    fn remove(&self, map: &Node, entry: &Entry) -> Option<Plan> {
        let span = self.layout.extent(entry).filter(|span| map.span.range().contains(&span.start))?;
        let loses_something = self.has_word_starting(span, ['&', '#']);
        (!loses_something).then(|| Plan::new([self.layout.remove(map, span)], Site::key(entry), Change::Key(None)))
    }

    fn move_to(&self, home: Place<'_>, map: &Node, entry: &Entry) -> Option<Plan> {
        let mut span = self.layout.extent(entry).filter(|span| map.span.range().contains(&span.start))?;
        let value = entry.value.to_value();
        if home.node.entry(&entry.key).is_some() {
            return None;
        }
        let mut plan = Plan::new([], Site::key(entry), Change::Key(None));
        plan.depends_on = last_own_entry(home.node).or(home.entry).map(Site::key);
        if let Some(replacements) = self.layout.shift(map, span, home) {
            plan.replacements = replacements;
        } else {
            // An anchor must stay ahead of its aliases.
            if self.has_word_starting(span, ['&', '*']) {
                return None;
            }
            let moved = match (self.layout.is_bracketed(map), self.layout.is_bracketed(home.node)) {
                (false, true) if self.has_word_starting(span, ['#']) => return None,
                (false, true) => self.usual_quotes().entry(&entry.key, &value),
                (false, false) => {
                    // A comment at the end of its last line goes with it.
                    span.end = self.layout.line_end(span.end);
                    self.text[span.range()].to_owned()
                }
                (true, _) => self.text[span.range()].to_owned(),
            };
            // A byte that is not valid cannot be written again.
            if moved.contains(char::REPLACEMENT_CHARACTER) {
                return None;
            }
            let added = self.layout.append(home, &moved, self.layout.column(span.start))?;
            let removed = self.layout.remove(map, span);
            if (removed.0.start + 1..removed.0.end).contains(&added.0.start) {
                return None;
            }
            (plan.replacements, plan.copied) = (vec![added, removed], Some(span));
        }
        plan.effects
            .push(Effect { at: Site::value(home.node), change: Change::AddEntry(entry.key.to_string(), value) });
        Some(plan)
    }

    /// Whether `span` may hold an anchor, an alias or a comment, going by their first characters.
    fn has_word_starting<const N: usize>(&self, span: Span, marks: [char; N]) -> bool {
        let mut words = self.text[span.range()].split([' ', '\t', '\n', '[', '{', ',']);
        words.any(|word| word.starts_with(marks) && word != "&&")
    }
}

fn key_of(step: &Step) -> Option<&str> {
    match step {
        Step::Field(key) | Step::Key(key) => Some(key),
        Step::Index(_) => None,
    }
}
