//! What to grow.

use std::collections::HashSet;
use std::sync::Arc;

use anteroom::engine::Engine;
use anteroom::model::Kind;
use anteroom::model::view::schema::{Property, Schema};
use anteroom::rules::example::healthy;
use anteroom::rules::registry;
use serde_json::{Value, json};

use crate::engine::growth::grow::grow;

/// An object, and the places in it that grow together.
pub struct Shape {
    pub name: String,
    pub engine: Engine,
    object: Value,
    /// JSON pointers. None lies in a copy that another makes.
    places: Vec<String>,
    /// Whether it also gets many more groups, each of which may read what has grown.
    has_many_groups: bool,
}

impl Shape {
    /// As JSON of about `size` bytes.
    pub fn grown(&self, size: usize) -> String {
        let (mut object, parts) = (self.object.clone(), self.places.len() + usize::from(self.has_many_groups));
        let (bytes, share) = (size / parts, 1.0 / parts as f64);
        self.places.iter().for_each(|place| grow(object.pointer_mut(place).unwrap(), bytes, share));
        let kind = Kind::ALL.into_iter().find(|kind| object["kind"] == kind.name()).unwrap();
        if let Some(Value::Array(groups)) = object.pointer_mut(groups_of(kind)).filter(|_| self.has_many_groups) {
            let mut added = match healthy(kind).pointer(groups_of(kind)) {
                Some(own) => json!([own[0]]),
                // The healthy TrainJob has no patch.
                None => json!([{"manager": "example.com/a"}]),
            };
            grow(&mut added, bytes, share);
            groups.extend(added.as_array_mut().unwrap().drain(1..));
        }
        object.to_string()
    }
}

fn groups_of(kind: Kind) -> &'static str {
    match kind {
        Kind::RayCluster => "/spec/workerGroupSpecs",
        Kind::RayJob => "/spec/rayClusterSpec/workerGroupSpecs",
        Kind::RayService => "/spec/rayClusterConfig/workerGroupSpecs",
        Kind::RayCronJob => "/spec/jobTemplate/rayClusterSpec/workerGroupSpecs",
        Kind::JobSet => "/spec/replicatedJobs",
        Kind::TrainJob => "/spec/runtimePatches",
        Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => "/spec/template/spec/replicatedJobs",
    }
}

pub fn shapes(kind: Kind) -> Vec<Shape> {
    let mut fields = Vec::new();
    every_field(kind.schema(), &[], &mut HashSet::new(), &mut fields);
    fields.into_iter().map(|path| of_field(kind, &path)).chain(of_examples(kind)).collect()
}

/// Each step to a value, with the type that it leads to.
type Path = Vec<(&'static str, &'static Schema)>;

/// Every string, list and map. A type that several fields have, such as a Pod's, is gone through once.
fn every_field(
    schema: &'static Schema,
    path: &[(&'static str, &'static Schema)],
    seen: &mut HashSet<*const Property>,
    found: &mut Vec<Path>,
) {
    if matches!(schema, Schema::Text | Schema::Amount | Schema::IntOrText | Schema::List(_) | Schema::Map(_)) {
        found.push(path.to_vec());
    }
    let steps: Path = match schema {
        Schema::List(item) | Schema::Map(item) => vec![("0", *item)],
        _ => {
            let unseen = schema.properties().iter().filter(|property| seen.insert(*property));
            unseen
                .filter(|it| !matches!(it.key, "apiVersion" | "kind") || !path.is_empty())
                .map(|it| (it.key, it.schema))
                .collect()
        }
    };
    for step in steps {
        every_field(step.1, &[path, &[step]].concat(), seen, found);
    }
}

fn of_field(kind: Kind, path: &Path) -> Shape {
    let mut object = healthy(kind);
    let mut value = &mut object;
    for (key, schema) in path {
        value = if value.is_array() { &mut value[0] } else { &mut value[*key] };
        if value.is_null() || *value == json!([]) || *value == json!({}) {
            *value = sample(schema);
        }
    }
    let place: String = path.iter().map(|(key, _)| format!("/{key}")).collect();
    Shape { name: place.clone(), engine: Engine::default(), object, places: vec![place], has_many_groups: false }
}

/// A small value, with the fields that it must have.
fn sample(schema: &Schema) -> Value {
    match schema {
        Schema::Text => json!("a"),
        Schema::Amount | Schema::IntOrText => json!("1"),
        Schema::Int | Schema::Long | Schema::Decimal => json!(1),
        Schema::Flag => json!(true),
        Schema::Opaque => json!({}),
        Schema::List(item) => json!([sample(item)]),
        Schema::Map(item) => json!({"0": sample(item)}),
        Schema::Object(properties) => {
            let needed = properties.iter().filter(|property| property.required || property.key == "name");
            needed.map(|property| (property.key, sample(property.schema))).collect()
        }
    }
}

/// An example gets past whatever keeps its rule from looking. What it writes is grown, one by one and all lists at once.
fn of_examples(kind: Kind) -> Vec<Shape> {
    let examples = registry::all().iter().filter_map(|rule| Some((rule.id, rule.example?)));
    let mut shapes = Vec::new();
    for (id, example) in examples.filter(|(_, example)| example.place.kind == kind) {
        let engine = Engine { target: example.target(), facts: Arc::new(example.known_facts()), ..Engine::default() };
        let (object, mut changed) = (example.object(example.bad), Vec::new());
        changes(kind.schema(), &object, &healthy(kind), String::new(), &mut changed);
        let lists = changed.iter().filter(|place| object.pointer(place).unwrap().is_array());
        let is_innermost = |list: &&String| !lists.clone().any(|other| other.starts_with(&format!("{list}/")));
        let together: Vec<_> = lists.clone().filter(is_innermost).cloned().collect();
        let sets = changed.iter().map(|place| vec![place.clone()]).chain((together.len() > 1).then_some(together));
        shapes.extend(sets.map(|places| Shape {
            name: format!("{id} {}", places.join(" ")),
            engine: engine.clone(),
            object: object.clone(),
            places,
            has_many_groups: true,
        }));
    }
    shapes
}

/// The strings, lists and maps in which `value` differs from `healthy`.
fn changes(schema: &Schema, value: &Value, healthy: &Value, place: String, found: &mut Vec<String>) {
    if value == healthy || matches!(place.as_str(), "/kind" | "/apiVersion") {
        return;
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        changes(schema.child(""), item, &healthy[index], format!("{place}/{index}"), found);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        changes(schema.child(key), field, &healthy[key], format!("{place}/{}", key.replace('/', "~1")), found);
    }
    if value.is_string() || value.is_array() || matches!(schema, Schema::Map(_)) {
        found.push(place);
    }
}
