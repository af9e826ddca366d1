//! Makes Job specs: a few valid pieces from the pool, then a few random edits that know types but no rule.

use std::collections::HashMap;

use anteroom::model::kinds::JobSpec;
use anteroom::model::view::schema::Schema;
use anteroom::model::{Field, Kind};
use fastrand::Rng;
use serde_json::{Value, json};

#[derive(serde::Deserialize)]
pub struct Pool {
    container: Vec<Value>,
    metadata: Vec<Value>,
    pod: Vec<Value>,
    volume: Vec<Value>,
    job: Vec<Value>,
    texts: HashMap<String, Vec<String>>,
    keys: Vec<String>,
    amounts: Vec<String>,
    numbers: Vec<i64>,
}

pub struct Case {
    pub seed: u64,
    /// The Pods are made by a Job. Otherwise KubeRay makes them, and only `job["template"]` counts.
    pub has_job: bool,
    pub job: Value,
    pub edits: Vec<String>,
}

/// A value in a Job spec.
struct Slot {
    pointer: String,
    /// Its own key, or that of the list or map that holds it.
    key: &'static str,
    schema: &'static Schema,
}

struct Generator<'a> {
    pool: &'a Pool,
    random: Rng,
}

impl Case {
    pub fn kind(&self) -> Kind {
        if self.has_job { Kind::JobSet } else { Kind::RayCluster }
    }
}

impl Pool {
    pub fn load() -> Self {
        serde_saphyr::from_str(include_str!("pool.yaml")).unwrap()
    }

    pub fn case(&self, seed: u64) -> Case {
        let mut generator = Generator { pool: self, random: Rng::with_seed(seed) };
        let has_job = generator.random.u8(..3) > 0;
        let mut job = generator.assemble(has_job);
        let count = *generator.pick(&[0, 1, 1, 1, 1, 1, 2, 3]);
        let edits = (0..count).map(|_| generator.edit(&mut job, has_job)).collect();
        Case { seed, has_job, job, edits }
    }
}

impl Generator<'_> {
    fn pick<'t, T>(&mut self, items: &'t [T]) -> &'t T {
        &items[self.random.usize(..items.len())]
    }

    fn add_pieces(&mut self, target: &mut Value, pieces: &[Value], at_most: usize) {
        let count = self.random.usize(..=at_most);
        self.random.choose_multiple(pieces, count).into_iter().for_each(|piece| merge(target, piece));
    }

    fn assemble(&mut self, has_job: bool) -> Value {
        let mut container = json!({"name": "main", "image": "example.com/train:1"});
        self.add_pieces(&mut container, &self.pool.container, 3);
        let mut extra = json!({"name": "extra"});
        self.add_pieces(&mut extra, &self.pool.volume, 1);
        let volumes =
            json!([{"name": "scratch"}, {"name": "disk", "persistentVolumeClaim": {"claimName": "disk"}}, extra]);
        let mut template = json!({"metadata": {}, "spec": {"containers": [container], "volumes": volumes}});
        self.add_pieces(&mut template["spec"], &self.pool.pod, 3);
        self.add_pieces(&mut template["metadata"], &self.pool.metadata, 1);
        let mut job = json!({"parallelism": 4, "completions": 4, "template": template});
        if has_job {
            self.add_pieces(&mut job, &self.pool.job, 2);
        }
        job
    }

    /// Changes one thing, and says what.
    fn edit(&mut self, job: &mut Value, has_job: bool) -> String {
        let mut slots = Vec::new();
        collect(job, Slot { pointer: String::new(), key: "", schema: JobSpec::SCHEMA }, &mut slots);
        slots.retain(|slot| has_job || slot.pointer.starts_with("/template"));
        // What every template has would otherwise draw most of the edits.
        let is_common =
            |slot: &Slot| ["/volumes/0", "/volumes/1", "/0/image"].iter().any(|it| slot.pointer.contains(it));
        slots.retain(|slot| !is_common(slot) || self.random.u8(..5) == 0);
        let slot = self.pick(&slots);
        let value = job.pointer_mut(&slot.pointer).unwrap();
        let change = match (slot.schema, value) {
            (Schema::Object(_) | Schema::Map(_), Value::Object(fields))
                if !fields.is_empty() && self.random.u8(..3) == 0 =>
            {
                let key = fields.keys().nth(self.random.usize(..fields.len())).unwrap().clone();
                fields.remove(&key);
                format!("loses {key}")
            }
            (Schema::Object(properties), value) => {
                let property = self.pick(properties);
                value[property.key] = self.invent(property.schema, property.key);
                format!("gets {}: {}", property.key, value[property.key])
            }
            (Schema::Map(item), value) => {
                let key = self.pick(&self.pool.keys);
                value[key] = self.invent(item, slot.key);
                format!("gets {key:?}: {}", value[key])
            }
            (Schema::List(item), Value::Array(items)) => {
                match self.random.u8(..4) {
                    0 => items.clear(),
                    1 if !items.is_empty() => items.push(self.pick(items).clone()),
                    2 => items.reverse(),
                    _ => items.push(self.invent(item, slot.key)),
                }
                format!("becomes {}", json!(items))
            }
            (schema, value) => {
                *value = match value.as_str() {
                    Some(text) if matches!(schema, Schema::Text) && self.random.u8(..4) == 0 => {
                        self.misspell(text).into()
                    }
                    _ => self.invent(schema, slot.key),
                };
                format!("becomes {value}")
            }
        };
        format!("{} {change}", slot.pointer)
    }

    fn misspell(&mut self, text: &str) -> String {
        match self.random.u8(..5) {
            0 => text.to_lowercase(),
            1 => text.to_uppercase(),
            2 => format!("{text}s"),
            3 => format!("{text} "),
            _ => format!("{text:a<0$}", *self.pick(&[15, 16, 63, 64, 253, 254])),
        }
    }

    fn invent(&mut self, schema: &'static Schema, key: &str) -> Value {
        let pool = self.pool;
        match schema {
            Schema::Text => {
                let special = pool.texts.get(key).filter(|_| self.random.u8(..3) > 0);
                json!(self.pick(special.unwrap_or(&pool.texts["any"])))
            }
            Schema::Flag => json!(self.random.bool()),
            Schema::Long if self.random.u8(..8) == 0 => json!(self.pick(&[1_i64 << 31, 1 << 32, (1 << 32) + 1])),
            Schema::IntOrText if self.random.bool() => self.invent(&Schema::Text, key),
            Schema::Int | Schema::Long | Schema::Decimal | Schema::IntOrText => json!(self.pick(&pool.numbers)),
            Schema::Amount => json!(self.pick(&pool.amounts)),
            Schema::List(item) => (0..self.random.usize(..3)).map(|_| self.invent(item, key)).collect(),
            Schema::Map(item) => json!({self.pick(&pool.keys): self.invent(item, key)}),
            Schema::Object(properties) => {
                let mut object = json!({});
                for property in *properties {
                    if self.random.usize(..properties.len()) == 0 || (property.required && self.random.u8(..8) > 0) {
                        object[property.key] = self.invent(property.schema, property.key);
                    }
                }
                object
            }
            _ => json!({}),
        }
    }
}

fn collect(value: &Value, slot: Slot, slots: &mut Vec<Slot>) {
    let below = |step: &str| format!("{}/{}", slot.pointer, step.replace('~', "~0").replace('/', "~1"));
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        collect(item, Slot { pointer: below(&index.to_string()), key: slot.key, schema: slot.schema.child("") }, slots);
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        let key = slot.schema.property(name).map_or(slot.key, |property| property.key);
        collect(field, Slot { pointer: below(name), key, schema: slot.schema.child(name) }, slots);
    }
    slots.push(slot);
}

fn merge(target: &mut Value, piece: &Value) {
    match (target, piece) {
        (Value::Object(fields), Value::Object(more)) => {
            more.iter().for_each(|(key, value)| merge(fields.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(items), Value::Array(more)) => items.extend(more.iter().cloned()),
        (target, piece) => *target = piece.clone(),
    }
}
