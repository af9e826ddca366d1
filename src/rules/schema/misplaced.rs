//! Guesses what the writer of an unknown field meant.

use std::collections::VecDeque;

use super::{Slot, is_set};
use crate::model::document::Value;
use crate::model::view::path::schema_of;
use crate::model::view::schema::Schema;
use crate::rules::prelude::*;
use crate::workload::devices::is_accelerator;

/// How many levels a field is looked for above or below where it stands.
const REACH: usize = 4;
/// The most sibling fields that are searched. No real object has more, and an unbounded search would be quadratic.
const MAX_SIBLINGS: usize = 100;

/// Names that an older release or a sibling kind has for a field, each with the name here and what else changes.
const RENAMED: [(&str, &str, &str); 4] = [
    ("runtimeEnv", "runtimeEnvYAML", ", and holds YAML as text, after a \"|\""),
    ("serveConfig", "serveConfigV2", ", and holds Serve's own configuration as text, after a \"|\""),
    ("rayClusterSpec", "rayClusterConfig", " in a RayService"),
    ("rayClusterConfig", "rayClusterSpec", " in a RayJob"),
];

/// The likeliest explanation of the unknown field `node`. A wrong indent goes first, since the key is then spelt right.
pub(super) fn hint(parent: &Slot<'_>, node: Node<'_>) -> Advice {
    let key = node.key();
    if key.starts_with(|first: char| first.is_whitespace() && !first.is_ascii()) {
        return "indent with plain spaces; these are no-break spaces, as text copied from a web page often has"
            .no_fix();
    }
    let renamed = RENAMED.iter().find(|(old, new, _)| key == *old && parent.schema.property(new).is_some());
    if let Some((_, new, remark)) = renamed {
        let has_same_contents = !parent.schema.child(new).properties().is_empty();
        return format!("this is called {new}{remark}").unsafe_fix(has_same_contents.then(|| Edit::rename(*new)));
    }

    let stray = Stray { root: parent.kind.schema(), here: FieldPath::of(parent.node, parent.kind.schema()), node };
    if let Some(home) = open_blocks_before(parent.node, node).find(|block| stray.is_field_of(*block)) {
        return stray.belongs_under(home, "indent it further");
    }
    let names = || parent.schema.properties().iter().map(|property| property.key);
    let misspelt = closest(key, names()).or_else(|| names().find(|name| letters(name).eq(letters(key))));
    if let Some(name) = misspelt
        && !is_set(parent.node.child(name))
    {
        return did_you_mean(name).unsafe_fix(Edit::rename(name));
    }
    let mut ancestors = std::iter::successors(parent.node.parent(), |node| node.parent()).take(REACH);
    if let Some(home) = ancestors.find(|ancestor| stray.is_field_of(*ancestor)) {
        return stray.belongs_under(home, "move it there");
    }
    if let Some(way) = descendant_with(parent.schema, key) {
        let home = only_place(parent.node, &way).filter(|home| stray.is_field_of(*home));
        return stray.belongs_below(&way, home);
    }
    if let Some(map) = open_blocks_before(parent.node, node).find(|block| stray.is_entry_of(*block)) {
        return stray.belongs_under(map, "indent it further");
    }
    if is_resource_name(key)
        && let Some(way) = descendant_with(parent.schema, "limits")
    {
        return format!("this belongs under {}{way}.limits or .requests; move it there", stray.here).no_fix();
    }
    if let Some(name) = misspelt {
        return did_you_mean(name).no_fix();
    }
    // The hint truncates a long list, so the names that start like the unknown key go first.
    let (alike, others): (Vec<_>, Vec<_>) = names().partition(|name| name.get(..3) == key.get(..3));
    format!("remove it; the fields here are {}", all_of(alike.into_iter().chain(others))).no_fix()
}

/// An unknown field, and the path of the object that holds it.
struct Stray<'a> {
    root: &'static Schema,
    here: FieldPath,
    node: Node<'a>,
}

impl Stray<'_> {
    /// Whether the object `home` has a field of this name, which is not set yet.
    fn is_field_of(&self, home: Node<'_>) -> bool {
        schema_of(home, self.root).property(self.node.key()).is_some() && self.has_room_in(home)
    }

    /// Whether this looks like an entry of the map `home`, such as `limits` or `rayStartParams`.
    fn is_entry_of(&self, home: Node<'_>) -> bool {
        let key = self.node.key();
        let suits_map = match schema_of(home, self.root) {
            Schema::Map(Schema::Amount) => is_resource_name(key),
            // Any key suits a map of strings, so the map must be empty, or the key unlike the name of a field.
            Schema::Map(_) => !is_resource_name(key) && (!is_set(home) || key.contains(['/', '.', '-'])),
            _ => false,
        };
        let is_scalar = !matches!(self.node.value(), Value::List { .. } | Value::Object { .. });
        suits_map && is_scalar && self.has_room_in(home)
    }

    fn has_room_in(&self, home: Node<'_>) -> bool {
        home.children().len() <= MAX_SIBLINGS && !is_set(home.child(self.node.key()))
    }

    fn belongs_under(&self, home: Node<'_>, advice: &str) -> Advice {
        let path = FieldPath::of(home, self.root);
        let hint = if path.0.is_empty() {
            "this belongs at the top level".to_owned()
        } else {
            format!("this belongs under {path}; {advice}")
        };
        hint.unsafe_fix(self.move_to(home))
    }

    /// Advises moving the field down along the path `way`. The advice has a fix only if the destination `home` exists.
    fn belongs_below(&self, way: &str, home: Option<Node<'_>>) -> Advice {
        let way = if self.here.0.is_empty() { way.trim_start_matches('.') } else { way };
        format!("this belongs under {}{way}; move it there", self.here).unsafe_fix(home.map(|home| self.move_to(home)))
    }

    fn move_to(&self, home: Node<'_>) -> Edit {
        let home = FieldPath::of(home, self.root).0;
        let shared = home.iter().zip(&self.here.0).take_while(|(to, from)| to == from).count();
        Edit::Move { up: self.here.0.len() - shared, down: home[shared..].to_vec() }
    }
}

fn is_resource_name(key: &str) -> bool {
    matches!(key, "cpu" | "memory" | "ephemeral-storage") || key.starts_with("hugepages-") || is_accelerator(key)
}

/// Reduces a name to lower-case letters and digits, so that `max_replicas` and `max-replicas` match `maxReplicas`.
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
    let mut node = from;
    for step in way.split('.').skip(1) {
        node = node.children().take(MAX_SIBLINGS).find(|child| child.key() == step.trim_end_matches("[]"))?;
        if step.ends_with("[]") {
            if node.children().len() != 1 {
                return None;
            }
            node = node.children().next()?;
        }
    }
    Some(node)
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
