//! The parts of its variables that an expression reads. Only those are worked out for it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cel::Value;
use cel::objects::Key;

use super::fields::{Field, Holds, Place};
use crate::model::document::Value as Json;
use crate::model::view::schema::Schema;
use crate::model::wording::{pick_one, quoted};
use crate::model::{Kind, Node};
use crate::policy::update::ITEM_NAMES;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reads {
    /// The value is used as it is, so all of it counts.
    pub whole: bool,
    pub fields: BTreeMap<String, Reads>,
    /// Texts that are looked for with `in`.
    pub probed: BTreeSet<String>,
    /// What is read of the items of a list.
    pub items: Option<Box<Reads>>,
}

static WHOLE: Reads = Reads { whole: true, fields: BTreeMap::new(), probed: BTreeSet::new(), items: None };

impl Reads {
    fn field(&self, name: &str) -> Option<&Self> {
        // Looping over a record, or indexing it with a variable, can reach any field. Names pair items in an update.
        let is_needed = self.whole || self.items.is_some() || self.probed.contains(name) || ITEM_NAMES.contains(&name);
        if is_needed { Some(&WHOLE) } else { self.fields.get(name) }
    }

    fn item(&self) -> &Self {
        self.items.as_deref().filter(|_| !self.whole && self.probed.is_empty()).unwrap_or(&WHOLE)
    }

    /// The record with `fields` at `place`.
    pub fn of_record(&self, fields: &[Field], place: Place<'_, '_>) -> Value {
        let entries = fields.iter().filter_map(|field| {
            let reads = self.field(field.name)?;
            let value = match field.holds {
                Holds::Scalar(read) | Holds::Collection(read) => reads.narrowed(read(place)?),
                Holds::Record(fields) => reads.of_record(fields, place),
                Holds::Records(places, fields) => {
                    places(place).into_iter().map(|at| reads.item().of_record(fields, at)).collect::<Vec<_>>().into()
                }
            };
            Some((field.name, value))
        });
        entries.collect::<HashMap<_, _>>().into()
    }

    /// A map without the keys that are not read.
    fn narrowed(&self, value: Value) -> Value {
        match value {
            Value::Map(map) if !self.whole && self.items.is_none() => {
                let read = self.fields.keys().chain(&self.probed);
                let read = read.filter_map(|key| Some((key.as_str(), map.map.get(&Key::from(key.as_str()))?)));
                read.collect::<HashMap<_, _>>().into()
            }
            value => value,
        }
    }

    /// The raw value at `node`.
    pub fn of_node(&self, node: Node<'_>) -> Value {
        match node.value() {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(*flag),
            Json::Integer(number) => Value::Int(*number),
            Json::Float(number) => Value::Float(*number),
            Json::String(text) => (**text).into(),
            Json::List { .. } => node.children().map(|item| self.item().of_node(item)).collect::<Vec<_>>().into(),
            Json::Object { .. } => {
                let read =
                    node.children().filter_map(|child| Some((child.key(), self.field(child.key())?.of_node(child))));
                read.collect::<HashMap<_, _>>().into()
            }
        }
    }

    /// An error unless the record at `path` has every field that is read.
    pub fn check_record(&self, path: &str, fields: &[Field]) -> Result<(), String> {
        self.fields.iter().try_for_each(|(name, reads)| {
            let found = fields.iter().find(|field| field.name == name);
            let field = found.ok_or_else(|| no_field(path, name, fields.iter().map(|field| field.name)))?;
            let path = format!("{path}.{name}");
            match (&field.holds, reads.fields.keys().next()) {
                (Holds::Record(fields), _) => reads.check_record(&path, fields),
                (Holds::Records(_, fields), None) => {
                    reads.items.as_ref().map_or(Ok(()), |item| item.check_record(&format!("{path}[]"), fields))
                }
                (Holds::Scalar(_) | Holds::Records(..), Some(name)) => Err(no_field(&path, name, [])),
                _ => Ok(()),
            }
        })
    }

    /// An error unless every field that is read of `object` is in at least one of `kinds`.
    pub fn check_object(&self, kinds: impl Iterator<Item = Kind>) -> Result<(), String> {
        self.check_schemas("object", &kinds.map(Kind::schema).collect::<Vec<_>>())
    }

    fn check_schemas(&self, path: &str, schemas: &[&'static Schema]) -> Result<(), String> {
        if schemas.is_empty() || schemas.iter().any(|schema| matches!(schema, Schema::Opaque)) {
            return Ok(());
        }
        for (name, reads) in &self.fields {
            let having =
                schemas.iter().filter(|schema| matches!(schema, Schema::Map(_)) || schema.property(name).is_some());
            let below: Vec<_> = having.map(|schema| schema.child(name)).collect();
            if below.is_empty() {
                let known = schemas.iter().flat_map(|schema| schema.properties()).map(|property| property.key);
                return Err(no_field(path, name, known.collect::<BTreeSet<_>>()));
            }
            reads.check_schemas(&format!("{path}.{name}"), &below)?;
        }
        let lists = schemas.iter().filter(|schema| matches!(schema, Schema::List(_)));
        let items: Vec<_> = lists.map(|schema| schema.child("")).collect();
        self.items.as_ref().map_or(Ok(()), |reads| reads.check_schemas(&format!("{path}[]"), &items))
    }
}

fn no_field<'k>(path: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let hint = if known.is_empty() { "it has none".to_owned() } else { pick_one(name, known) };
    format!("{path} has no field {}; {hint}", quoted(name))
}
