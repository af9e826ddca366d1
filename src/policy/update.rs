//! What an update may do: keep an old violation, but not add to it or enlarge it.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use cel::Value;
use cel::objects::Key;

use crate::model::kinds::ObjectMeta;
use crate::model::{Field, Int, Node, Opaque, Quantity, equality};
use crate::workload::{LAST_APPLIED, PodGroup, Workload};

/// The keys by which the items of two lists are paired.
pub const ITEM_NAMES: [&str; 2] = ["name", "groupName"];

pub struct Violation<'a> {
    /// The same in the stored workload, if it has this violation.
    key: String,
    /// What it is made of. If any part of that has grown, the violation has.
    extent: Value,
    pub field: Opaque<'a>,
    pub message: String,
    /// The values behind it, to follow the message.
    pub shown: String,
    pub hint: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    New,
    Grown,
    Kept,
}

#[derive(Default)]
pub struct Violations<'a> {
    all: Vec<Violation<'a>>,
    /// A part of the extent of each.
    shared_extent: Vec<Value>,
}

impl<'a> Violation<'a> {
    pub fn new(key: impl Display, field: Opaque<'a>, message: String, hint: impl Display) -> Self {
        Self { key: key.to_string(), extent: Value::Null, field, message, shown: String::new(), hint: hint.to_string() }
    }

    pub fn with_extent(self, extent: impl Into<Value>) -> Self {
        Self { extent: extent.into(), ..self }
    }

    pub fn showing(self, shown: String) -> Self {
        Self { shown, ..self }
    }
}

impl<'a> Violations<'a> {
    pub fn sharing(self, shared_extent: Vec<Value>) -> Self {
        Self { shared_extent, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Each beside what `stored` had of it. One stored violation covers one new one.
    pub fn compared_with(&self, stored: &Violations<'_>) -> impl Iterator<Item = (&Violation<'a>, Change)> {
        let has_grown = self.shared_extent.iter().zip(&stored.shared_extent).any(|(new, old)| !is_within(new, old));
        let mut unused: HashMap<&str, Vec<&Value>> = HashMap::new();
        for violation in stored.all.iter().rev() {
            unused.entry(&violation.key).or_default().push(&violation.extent);
        }
        self.all.iter().map(move |violation| {
            let old = unused.get_mut(violation.key.as_str()).and_then(Vec::pop);
            let change = match old {
                None => Change::New,
                Some(old) if has_grown || !is_within(&violation.extent, old) => Change::Grown,
                Some(_) => Change::Kept,
            };
            (violation, change)
        })
    }
}

impl<'a> FromIterator<Violation<'a>> for Violations<'a> {
    fn from_iter<I: IntoIterator<Item = Violation<'a>>>(violations: I) -> Self {
        Self { all: violations.into_iter().collect(), shared_extent: Vec::new() }
    }
}

/// Whether no number in `new` is greater than in `old`, and nothing else differs but for items that a list has lost.
fn is_within(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Map(new), Value::Map(old)) => {
            new.map.len() == old.map.len()
                && new.map.iter().all(|(key, new)| old.map.get(key).is_some_and(|old| is_within(new, old)))
        }
        (Value::List(new), Value::List(old)) => {
            let named: HashMap<_, _> = old.iter().filter_map(|item| Some((name_of(item)?, item))).collect();
            new.len() <= old.len()
                && new.iter().zip(old.iter()).all(|(new, in_place)| match name_of(new) {
                    Some(name) if name_of(in_place) != Some(name) => {
                        named.get(name).is_some_and(|old| is_within(new, old))
                    }
                    _ => is_within(new, in_place),
                })
        }
        _ => new == old || number(new).zip(number(old)).is_some_and(|(new, old)| new <= old),
    }
}

fn name_of(item: &Value) -> Option<&str> {
    let Value::Map(fields) = item else { return None };
    ITEM_NAMES.into_iter().find_map(|key| match fields.map.get(&Key::from(key))? {
        Value::String(name) => Some(name.as_str()),
        _ => None,
    })
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Int(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        Value::String(text) => text.parse::<Quantity>().ok().map(|amount| amount.millis() as f64 / 1000.0),
        _ => None,
    }
}

/// Whether an update does no more than suspend, scale down or write finalizers and the like. Those always pass.
pub fn only_shrinks(new: &Workload<'_>, old: &Workload<'_>) -> bool {
    let is_size = |field: Node<'_>| {
        const SIZES: [&str; 6] = ["replicas", "minReplicas", "maxReplicas", "numOfHosts", "parallelism", "completions"];
        SIZES.contains(&field.key()) || matches!(field.key(), "suspend" | "scaleStrategy")
    };
    let is_no_larger = |(new, old): (&PodGroup<'_>, &PodGroup<'_>)| {
        let has_not_grown = |(new, old): (Int<'_>, Int<'_>)| match (new.get(), old.get()) {
            (Some(new), Some(old)) => new <= old,
            // Go clients leave a zero out.
            (None, Some(old)) => old == 0,
            (_, None) => true,
        };
        new.count.fewest <= old.count.fewest
            && new.count.asked <= old.count.asked
            && new.count.most <= old.count.most
            && new.size_fields().into_iter().zip(old.size_fields()).all(has_not_grown)
    };
    let (schema, old_spec, new_spec) = (new.kind.schema().child("spec"), old.spec::<Opaque>(), new.spec::<Opaque>());
    (new.is_suspended || !old.is_suspended)
        && new.groups.iter().zip(&old.groups).all(is_no_larger)
        && equality::same(old.metadata.labels(), new.metadata.labels())
        && annotations(old.metadata).eq(annotations(new.metadata))
        && equality::differences_as(schema, old_spec.node(), new_spec.node(), is_size).is_empty()
}

/// In order, less the one in which kubectl repeats the spec.
fn annotations(metadata: ObjectMeta<'_>) -> impl Iterator<Item = (&str, &str)> {
    let all = metadata.annotations().iter().map(|(key, value)| (key, value.as_str()));
    all.filter(|(key, _)| *key != LAST_APPLIED).collect::<BTreeMap<_, _>>().into_iter()
}
