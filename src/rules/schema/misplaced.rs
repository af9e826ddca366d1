//! Guesses what the writer of an unknown field meant.

use std::collections::VecDeque;

use super::{Slot, is_set};
use crate::model::document::Value;
use crate::model::view::path::schema_of;
use crate::model::view::schema::Schema;
use crate::rules::prelude::*;

/// How many levels a field is looked for above or below where it stands.
const REACH: usize = 4;
/// No real object has more fields, and searching a larger one for each of its keys would be quadratic.
const MAX_SIBLINGS: usize = 100;

/// Names that an older release or a sibling kind has for a field, each with the name here and what else changes.
const RENAMED: [(&str, &str, &str); 4] = [
    ("runtimeEnv", "runtimeEnvYAML", ", and holds YAML as text, after a \"|\""),
    ("serveConfig", "serveConfigV2", ", and holds Serve's own configuration as text, after a \"|\""),
    ("rayClusterSpec", "rayClusterConfig", " in a RayService"),
    ("rayClusterConfig", "rayClusterSpec", " in a RayJob"),
];

/// A wrong indent is the best guess if one would explain it, since the key is then spelt right.
pub(super) fn hint(parent: &Slot<'_>, node: Node<'_>) -> Advice {
    let (root, key) = (parent.kind.schema(), node.key());
    let names = || parent.schema.properties().iter().map(|property| property.key);
    let here = FieldPath::of(parent.node, root);
    let move_to = |home: Node<'_>| {
        let home = FieldPath::of(home, root).0;
        let shared = home.iter().zip(&here.0).take_while(|(to, from)| to == from).count();
        Edit::Move { up: here.0.len() - shared, down: home[shared..].to_vec() }
    };
    let belongs_under = |home: Node<'_>, advice| match FieldPath::of(home, root) {
        path if path.0.is_empty() => "this belongs at the top level".unsafe_fix(move_to(home)),
        path => format!("this belongs under {path}; {advice}").unsafe_fix(move_to(home)),
    };
    let has_room = |home: &Node<'_>| {
        schema_of(*home, root).property(key).is_some()
            && home.children().len() <= MAX_SIBLINGS
            && !is_set(home.child(key))
    };
    let mut ancestors = std::iter::successors(parent.node.parent(), |node| node.parent()).take(REACH);
    let misspelt = || closest(key, names()).or_else(|| names().find(|name| letters(name).eq(letters(key))));
    let renamed = RENAMED.iter().find(|(old, new, _)| key == *old && parent.schema.property(new).is_some());

    if key.starts_with(|first: char| first.is_whitespace() && !first.is_ascii()) {
        "indent with plain spaces; these are no-break spaces, as text copied from a web page often has".no_fix()
    } else if let Some((_, new, remark)) = renamed {
        let has_same_contents = !parent.schema.child(new).properties().is_empty();
        format!("this is called {new}{remark}").unsafe_fix(has_same_contents.then(|| Edit::rename(*new)))
    } else if let Some(home) = open_blocks_before(parent.node, node).find(has_room) {
        belongs_under(home, "indent it further")
    } else if let Some(name) = misspelt().filter(|name| !is_set(parent.node.child(name))) {
        did_you_mean(name).unsafe_fix(Edit::rename(name))
    } else if let Some(home) = ancestors.find(has_room) {
        belongs_under(home, "move it there")
    } else if let Some(below) = descendant_with(parent.schema, key) {
        let shown = below.strip_prefix('.').filter(|_| here.0.is_empty()).unwrap_or(&below);
        let home = only_place(parent.node, &below).filter(has_room);
        format!("this belongs under {here}{shown}; move it there").unsafe_fix(home.map(move_to))
    } else if let Some(name) = misspelt() {
        did_you_mean(name).no_fix()
    } else {
        // A long list is cut short, so those that start like the key go first.
        let (alike, others): (Vec<_>, Vec<_>) = names().partition(|name| name.get(..3) == key.get(..3));
        format!("remove it; the fields here are {}", all_of(alike.into_iter().chain(others))).no_fix()
    }
}

/// Lets `max_replicas` and `max-replicas` match `maxReplicas`.
fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase())
}

/// The blocks that `node` would have joined if it were indented further: its previous sibling, the last thing in that,
/// and so on.
fn open_blocks_before<'a>(parent: Node<'a>, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let last = |block: &Node<'a>| block.children().take(MAX_SIBLINGS).last();
    // Unknown siblings in between have probably slipped along with this one.
    let earlier = parent.children().take(node.position().min(MAX_SIBLINGS)).collect::<Vec<_>>();
    let blocks = earlier
        .into_iter()
        .rev()
        .filter(|sibling| matches!(sibling.value(), Value::Null | Value::List { .. } | Value::Object { .. }));
    blocks.take(REACH).flat_map(move |block| std::iter::successors(Some(block), last).take(REACH))
}

/// Where a `way` such as `.containers[]` leads, if each list on it has just one item.
fn only_place<'a>(from: Node<'a>, way: &str) -> Option<Node<'a>> {
    way.split('.').skip(1).try_fold(from, |node, step| {
        let child = node.children().take(MAX_SIBLINGS).find(|child| child.key() == step.trim_end_matches("[]"))?;
        if step.ends_with("[]") { child.children().next().filter(|_| child.children().len() == 1) } else { Some(child) }
    })
}

/// The shortest way down from `schema` to an object that has `key`, such as `.template.spec`.
fn descendant_with(schema: &'static Schema, key: &str) -> Option<String> {
    let mut queue = VecDeque::from([(schema, Vec::new())]);
    while let Some((schema, way)) = queue.pop_front() {
        if schema.property(key).is_some() {
            return Some(way.concat());
        }
        for property in schema.properties().iter().filter(|property| property.key != "status") {
            let (below, brackets) = match property.schema {
                Schema::List(item) => (*item, "[]"),
                other => (other, ""),
            };
            if way.len() < 3 * (REACH - 1) && !below.properties().is_empty() {
                queue.push_back((below, [&way[..], &[".", property.key, brackets]].concat()));
            }
        }
    }
    None
}
