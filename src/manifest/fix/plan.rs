//! From the edit that a finding asks for to replacements in the text.

use serde_json::{Value, json};

use super::effect::{Change, Effect, Site};
use super::spelling::Quotes;
use super::syntax::{Member, Replacement, WrittenYaml, insertion, is_blank, last_own_entry};
use crate::manifest::Manifest;
use crate::manifest::location::written_offset;
use crate::model::view::path::Step;
use crate::rules::Edit;
use crate::yaml::{Data, Entry, Span, YamlNode};

const ANCHOR: char = '&';
const ALIAS: char = '*';
const COMMENT: char = '#';

#[derive(Default)]
pub(super) struct Plan {
    pub replacements: Vec<Replacement>,
    pub effects: Vec<Effect>,
    /// The key after which an entry is added.
    pub added_after: Option<Site>,
    /// Text of the file that the replacements repeat.
    pub copied: Option<Span>,
}

impl Plan {
    fn new(replacements: impl Into<Vec<Replacement>>, at: Site, change: Change) -> Self {
        Self { replacements: replacements.into(), effects: vec![Effect { at, change }], ..Self::default() }
    }
}

/// Plans edits of one field. Each method returns `None` if its edit cannot be made without losing something.
pub(super) struct Planner<'m> {
    text: &'m str,
    written: WrittenYaml<'m>,
    /// The values from the object's root down to the field, as far as they exist.
    lineage: Vec<Member<'m>>,
    /// The remaining steps to the field, if it does not exist.
    missing: &'m [Step],
}

impl<'m> Planner<'m> {
    pub fn new(manifest: &'m Manifest<'_>, path: &'m [Step]) -> Self {
        let mut current = Member { node: &manifest.node, entry: None };
        let mut lineage = vec![current];
        for step in path {
            let Some(next) = child(current, step) else { break };
            lineage.push(next);
            current = next;
        }
        let text = manifest.source.text.as_str();
        Self { text, written: WrittenYaml(text), missing: &path[lineage.len() - 1..], lineage }
    }

    pub fn plan(&self, edit: &Edit) -> Option<Plan> {
        let (&field, ancestors) = self.lineage.split_last()?;
        if let [first, rest @ ..] = self.missing {
            let Edit::Set(value) = edit else { return None };
            return self.add(field, key_of(first)?, nested_under(rest, value)?);
        }
        let parent = ancestors.last()?.node;
        match edit {
            // A tag such as `!!int` would undo a change of type.
            Edit::Quote | Edit::Set(Value::Bool(_) | Value::Number(_)) if self.written.is_tagged(field.node) => None,
            Edit::Set(value) => self.set(field, value),
            Edit::Quote => self.quote(field.node),
            Edit::Rename(key) => self.rename(parent, field.entry?, key),
            Edit::Remove => self.remove(parent, field.entry?),
            Edit::Move { up, down } => {
                let common_ancestor = ancestors[ancestors.len().checked_sub(up + 1)?];
                let destination = down.iter().try_fold(common_ancestor, child)?;
                self.move_to(destination, parent, field.entry?)
            }
            // A whole string may need quotes that it did not have.
            Edit::SetPart(part, text) if part.range() == (0..field.node.as_str()?.len()) => {
                self.set(field, &text.as_str().into())
            }
            Edit::SetPart(part, text) => self.set_parts(field.node, *part, &[(*part, text.as_str())]),
            Edit::QuotePart(part) => {
                let quotes = [part.start, part.end].map(|at| (Span { start: at, end: at }, "\""));
                self.set_parts(field.node, *part, &quotes)
            }
        }
    }

    /// The quotes of the object's first key, so that JSON stays JSON.
    fn usual_quotes(&self) -> Quotes {
        let first_entry = self.lineage[0].node.entries().first();
        first_entry.map_or(Quotes::IfNeeded, |entry| Quotes::of(&self.text[entry.key_span.range()]))
    }

    fn set(&self, field: Member<'_>, value: &Value) -> Option<Plan> {
        let node = field.node;
        let span = self.written.trimmed(node.span);
        let replacement = match &node.data {
            _ if is_blank(node) => {
                let after_colon = self.written.past_colon(field.entry?.key_span.end)?;
                insertion(after_colon, format!(" {}", self.usual_quotes().value(value)))
            }
            Data::String(_) if self.written.is_block_string(node) => return None,
            Data::String(_) => (span, Quotes::of(&self.text[span.range()]).value(value)),
            Data::List(_) if !self.may_hold(node.span, &[COMMENT, ANCHOR]) => {
                let items: Vec<_> = value.as_array()?.iter().map(|item| self.usual_quotes().value(item)).collect();
                self.written.replace_items(node, &items)?
            }
            Data::List(_) | Data::Map(_) => return None,
            Data::Null | Data::Bool(_) | Data::Number(_) => (span, self.usual_quotes().value(value)),
        };
        Some(Plan::new([replacement], Site::value(node), Change::Value(value.clone())))
    }

    fn quote(&self, node: &YamlNode) -> Option<Plan> {
        let span = self.written.trimmed(node.span);
        let content = &self.text[span.range()];
        let quote = if content.contains(['"', '\\']) { '\'' } else { '"' };
        if content.contains(['\n', quote]) {
            return None;
        }
        let quotes = [insertion(span.start, quote), insertion(span.end, quote)];
        Some(Plan::new(quotes, Site::value(node), Change::Value(content.into())))
    }

    /// Plans the replacement of `parts` of the string `node`. The parts must be in order and lie within the span
    /// `word`. The parts are located in the file by searching for the text of `word`.
    fn set_parts(&self, node: &YamlNode, word: Span, parts: &[(Span, &str)]) -> Option<Plan> {
        let value = node.as_str()?;
        let in_file = &self.text[node.span.range()];
        let quotes = if self.written.is_block_string(node) { Quotes::IfNeeded } else { Quotes::of(in_file) };
        let escaped = quotes.escape(value);
        let escaped_offset = |offset: usize| Some(quotes.escape(value.get(..offset)?).len());
        let escaped_word = Span { start: escaped_offset(word.start)?, end: escaped_offset(word.end)? };
        let word_start = node.span.start + written_offset(&escaped, in_file, escaped_word)?;
        if !self.text[word_start..].starts_with(escaped.get(escaped_word.range())?) {
            return None;
        }
        let file_offset = |offset: usize| Some(word_start + escaped_offset(offset)? - escaped_word.start);
        let mut plan = Plan::default();
        for &(part, text) in parts {
            let span = Span { start: file_offset(part.start)?, end: file_offset(part.end)? };
            plan.replacements.push((span, quotes.escape(text)));
            plan.effects.push(Effect { at: Site::value(node), change: Change::Part(part, text.to_owned()) });
        }
        Some(plan)
    }

    fn rename(&self, map: &YamlNode, entry: &Entry, key: &str) -> Option<Plan> {
        if map.entry(key).is_some() {
            return None;
        }
        let span = self.written.trimmed(entry.key_span);
        let new_key = Quotes::of(&self.text[span.range()]).string(key);
        Some(Plan::new([(span, new_key)], Site::key(entry), Change::Key(key.to_owned())))
    }

    fn add(&self, map: Member<'_>, key: &str, value: Value) -> Option<Plan> {
        let replacement = self.written.append(map, &self.usual_quotes().entry(key, &value), 0)?;
        let plan = Plan::new([replacement], Site::value(map.node), Change::AddEntry(key.to_owned(), value));
        Some(Plan { added_after: last_own_entry(map.node).map(Site::key), ..plan })
    }

    fn remove(&self, map: &YamlNode, entry: &Entry) -> Option<Plan> {
        let span = self.written.own_entry_span(map, entry)?;
        if self.may_hold(span, &[ANCHOR, COMMENT]) {
            return None;
        }
        Some(Plan::new([self.written.remove(map, span)], Site::key(entry), Change::RemoveEntry))
    }

    fn move_to(&self, destination: Member<'_>, map: &YamlNode, entry: &Entry) -> Option<Plan> {
        let span = self.written.own_entry_span(map, entry)?;
        if destination.node.entry(&entry.key).is_some() {
            return None;
        }
        let mut plan = match self.written.reindent(map, span, destination) {
            Some(replacements) => Plan { replacements, ..Plan::default() },
            None => self.cut_and_paste(destination, map, entry, span)?,
        };
        plan.added_after = last_own_entry(destination.node).or(destination.entry).map(Site::key);
        let arrival = Change::AddEntry(entry.key.to_string(), entry.value.to_value());
        plan.effects = vec![
            Effect { at: Site::key(entry), change: Change::RemoveEntry },
            Effect { at: Site::value(destination.node), change: arrival },
        ];
        Some(plan)
    }

    /// The replacements that take `entry`, which is written at `span`, from `map` to `destination`.
    fn cut_and_paste(&self, destination: Member<'_>, map: &YamlNode, entry: &Entry, mut span: Span) -> Option<Plan> {
        // An anchor must stay ahead of its aliases.
        if self.may_hold(span, &[ANCHOR, ALIAS]) {
            return None;
        }
        let moved = if self.written.is_bracketed(map) {
            self.text[span.range()].to_owned()
        } else if !self.written.is_bracketed(destination.node) {
            // A comment at the end of its last line goes with it.
            span.end = self.written.line_end(span.end);
            self.text[span.range()].to_owned()
        } else if self.may_hold(span, &[COMMENT]) {
            return None;
        } else {
            self.usual_quotes().entry(&entry.key, &entry.value.to_value())
        };
        // An invalid byte was replaced when the file was decoded, and cannot be written again.
        if moved.contains(char::REPLACEMENT_CHARACTER) {
            return None;
        }
        let (paste_at, pasted) = self.written.append(destination, &moved, self.written.column(span.start))?;
        let (cut, left_behind) = self.written.remove(map, span);
        if cut.start < paste_at.start && paste_at.start < cut.end {
            return None;
        }
        let replacements = vec![(paste_at, pasted), (cut, left_behind)];
        Some(Plan { replacements, copied: Some(span), ..Plan::default() })
    }

    /// Whether a word in `span` starts with one of the `indicators`. One inside a string counts too, to be safe.
    fn may_hold(&self, span: Span, indicators: &[char]) -> bool {
        let mut words = self.text[span.range()].split([' ', '\t', '\n', '[', '{', ',']);
        words.any(|word| word.starts_with(indicators) && word != "&&")
    }
}

fn child<'n>(parent: Member<'n>, step: &Step) -> Option<Member<'n>> {
    match step {
        Step::Field(key) | Step::Key(key) => {
            let entry = parent.node.entry(key)?;
            Some(Member { node: &entry.value, entry: Some(entry) })
        }
        Step::Index(index) => Some(Member { node: parent.node.items().get(*index)?, entry: None }),
    }
}

fn key_of(step: &Step) -> Option<&str> {
    match step {
        Step::Field(key) | Step::Key(key) => Some(key),
        Step::Index(_) => None,
    }
}

/// `value` inside one mapping for each of the `steps`. `None` if one of them is an index.
fn nested_under(steps: &[Step], value: &Value) -> Option<Value> {
    let mut nested = value.clone();
    for step in steps.iter().rev() {
        nested = json!({key_of(step)?: nested});
    }
    Some(nested)
}
