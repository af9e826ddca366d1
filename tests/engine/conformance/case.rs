//! The format of `bases.yaml` and `cases/`. README.md describes it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::engine::conformance::path;

static BASES: LazyLock<BTreeMap<String, Base>> = LazyLock::new(|| load("bases.yaml"));

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Base {
    at: String,
    object: Value,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Case {
    name: Option<String>,
    #[serde(default)]
    base: Vec<String>,
    object: Option<Value>,
    #[serde(default)]
    pub gates: String,
    old: Option<Map<String, Value>>,
    #[serde(default)]
    edit: Map<String, Value>,
    pub expect: Expect,
    pub refused_by: Option<Refuser>,
    #[serde(default)]
    pub denials: Vec<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
    #[serde(default)]
    pub defaults: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    Admit,
    Quiet,
    Warn,
    Flag,
    Deny,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Refuser {
    Webhook,
    Operator,
    Child,
}

/// A case on one of its bases.
pub struct Input {
    pub name: String,
    /// Where the case's paths start.
    pub at: String,
    pub object: Value,
    pub old: Option<Value>,
}

impl Case {
    pub fn inputs(&self) -> Vec<Input> {
        let named = |name: &String| BASES.get(name).unwrap_or_else(|| panic!("there is no base {name}")).clone();
        let own = self.object.clone().map(|object| Base { at: "spec".to_owned(), object });
        let bases = self.base.iter().map(|name| (name.clone(), named(name)));
        let bases = bases.chain(own.map(|base| (self.name.clone().unwrap_or_default(), base)));
        let inputs: Vec<_> = bases.map(|(name, base)| self.input(&name, base)).collect();
        assert!(!inputs.is_empty(), "a case has neither a base nor an object: {self:?}");
        inputs
    }

    fn input(&self, base_name: &str, Base { at, mut object }: Base) -> Input {
        let old = self.old.as_ref().map(|edit| {
            path::apply(&mut object, &at, edit);
            object.clone()
        });
        path::apply(&mut object, &at, &self.edit);
        Input { name: format!("{base_name} with {}", Value::from(self.edit.clone())), at, object, old }
    }
}

pub fn load<T: DeserializeOwned>(file: &str) -> T {
    let path = format!("{}/tests/engine/conformance/{file}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{file}: {error}"));
    serde_saphyr::from_str(&with_repeats(&text)).unwrap_or_else(|error| panic!("{file}: {error}"))
}

/// Writes out each `<a*3>` as `aaa`.
fn with_repeats(text: &str) -> String {
    let repeat = |piece: &str| {
        let (inside, after) = piece.split_once('>')?;
        let (unit, count) = inside.split_once('*')?;
        Some(unit.repeat(count.parse().ok()?) + after)
    };
    let mut pieces = text.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + &repeat(piece).unwrap_or_else(|| format!("<{piece}")))
}
