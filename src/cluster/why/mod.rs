//! Reading what `anteroom why` needs, with the user's own rights. Nothing is written.

mod listing;
mod logs;
mod witness;

use std::sync::Arc;

pub use listing::{ReadError, read};
pub use logs::{LOG_BYTES, diagnose_with_logs};
use serde_json::Value;
pub use witness::Witness;

use super::knowledge::{self, drop_nulls};
use crate::engine::Engine;
use crate::why::Snapshot;

/// An object that is not of the form that its kind has.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {object}: {cause}")]
pub struct InvalidObject {
    object: String,
    cause: String,
}

/// Collects objects from a cluster or from a folder in the same way, so that both give the same answer.
#[derive(Default)]
pub struct Collector {
    pub snapshot: Snapshot,
    facts: knowledge::Snapshot,
    copies: Option<Vec<String>>,
}

/// All that was read of a cluster at one moment.
pub struct Observation {
    pub snapshot: Snapshot,
    /// An engine that holds the facts of the snapshot.
    pub engine: Engine,
    /// Each object as JSON, secrets and all, if the collector was told to keep them.
    pub copies: Vec<String>,
}

impl Collector {
    pub fn new(keeps_copies: bool) -> Self {
        Self { copies: keeps_copies.then(Vec::new), ..Self::default() }
    }

    pub fn add(&mut self, mut object: Value) -> Result<(), InvalidObject> {
        drop_nulls(&mut object);
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.shift_remove("managedFields");
        }
        let text = |value: &Value| value.as_str().unwrap_or("?").to_owned();
        let name = format!("{}/{}", text(&object["kind"]), text(&object["metadata"]["name"]));
        let invalid = |cause: String| InvalidObject { object: name.clone(), cause };
        self.snapshot.add(&object).map_err(|error| invalid(error.to_string()))?;
        if let Some(copies) = &mut self.copies {
            copies.push(object.to_string());
        }
        self.facts.add(object, "default").map_err(|error| invalid(error.to_string()))
    }

    /// Builds the observation, with the configuration and the versions of `engine`.
    pub fn finish(self, engine: &Engine) -> Observation {
        let engine = Engine { facts: Arc::new(self.facts.into_facts()), ..engine.clone() };
        Observation { snapshot: self.snapshot, engine, copies: self.copies.unwrap_or_default() }
    }
}
