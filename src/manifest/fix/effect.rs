//! What a rewrite is meant to do to the parsed values. The new text is kept only if it parses to exactly that.

use std::collections::HashMap;

use serde_json::Value;

use crate::yaml::{self, Data, Entry, Span, YamlNode};

#[derive(Clone, Debug)]
pub(super) struct Effect {
    pub at: Site,
    pub change: Change,
}

/// Identifies a key or a value by where it is written, so that it is the same through every alias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub start: usize,
    end: usize,
    /// Distinguishes an unindented list from its only item, since both have the same span.
    is_list: bool,
}

impl Site {
    pub fn value(node: &YamlNode) -> Self {
        Self { start: node.span.start, end: node.span.end, is_list: matches!(node.data, Data::List(_)) }
    }

    pub fn key(entry: &Entry) -> Self {
        Self { start: entry.key_span.start, end: entry.key_span.end, is_list: false }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Change {
    Value(Value),
    Part(Span, String),
    AddEntry(String, Value),
    Key(String),
    RemoveEntry,
}

/// Whether `after` reads as `before` with `effects`. A document that did not parse must fail in the same way.
pub(super) fn is_all_that_changed<'e>(effects: impl Iterator<Item = &'e Effect>, before: &str, after: &str) -> bool {
    let mut changes = Changes::default();
    for effect in effects {
        changes.0.entry(effect.at).or_default().push(&effect.change);
    }
    let expected = yaml::documents(before).map(|read| read.map(|document| changes.apply(&document.root)));
    let found = yaml::documents(after).map(|read| read.map(|document| document.root.to_value()));
    let comparable = |read: Result<Value, yaml::Error>| read.map_err(|error| error.cause.to_string());
    expected.map(comparable).eq(found.map(comparable))
}

/// The changes at each site, in the order of the text.
#[derive(Default)]
struct Changes<'e>(HashMap<Site, Vec<&'e Change>>);

impl Changes<'_> {
    fn at(&self, site: Site) -> &[&Change] {
        self.0.get(&site).map_or(&[], Vec::as_slice)
    }

    fn apply(&self, node: &YamlNode) -> Value {
        let mut value = match &node.data {
            Data::List(items) => items.iter().map(|item| self.apply(item)).collect(),
            Data::Map(entries) => {
                let mut fields = serde_json::Map::new();
                for entry in entries.iter() {
                    let key = match self.at(Site::key(entry)) {
                        [Change::RemoveEntry] => continue,
                        [Change::Key(new_key)] => new_key.clone(),
                        _ => entry.key.to_string(),
                    };
                    fields.insert(key, self.apply(&entry.value));
                }
                Value::Object(fields)
            }
            _ => node.to_value(),
        };
        // Going backwards keeps the offsets of a string's earlier parts valid.
        for change in self.at(Site::value(node)).iter().rev() {
            match (change, &mut value) {
                (Change::Value(new), value) => *value = new.clone(),
                (Change::Part(part, new), Value::String(text)) if text.get(part.range()).is_some() => {
                    text.replace_range(part.range(), new);
                }
                (Change::AddEntry(key, new), object @ (Value::Null | Value::Object(_))) => object[key] = new.clone(),
                _ => {}
            }
        }
        value
    }
}
