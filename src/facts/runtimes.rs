//! Kubeflow Trainer's runtimes, from which TrainJobs get their Pods.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::{CLUSTER_WIDE, Table};

/// The largest runtime that is kept. Tenants can create runtimes, and every replica caches them all. Trainer's own
/// runtimes are under 4 KiB.
const MAX_BYTES: usize = 256 << 10;

/// A runtime's `spec`, kept as JSON text. That is far smaller than a decoded one, and takes microseconds to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuntimeText(Arc<str>);

impl RuntimeText {
    /// An object whose one field is `spec`. Empty if the runtime could not be read.
    pub fn json(&self) -> &str {
        &self.0
    }
}

/// Reads a runtime's `spec`.
impl<'de> Deserialize<'de> for RuntimeText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spec = serde_json::Value::deserialize(deserializer)?;
        let json = format!(r#"{{"spec":{spec}}}"#);
        if json.len() > MAX_BYTES {
            return Err(D::Error::custom(format_args!("its spec is larger than {} KiB", MAX_BYTES >> 10)));
        }
        Ok(Self(json.into()))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Runtimes {
    /// The ClusterTrainingRuntimes.
    pub cluster: Table<RuntimeText>,
    /// The TrainingRuntimes.
    pub namespaced: Table<RuntimeText>,
    /// The runtimes defined in the files being checked, by namespace and name. The cluster may have others.
    #[serde(skip)]
    in_files: Arc<BTreeMap<(String, String), RuntimeText>>,
}

/// What is known of one runtime.
#[derive(Clone, Copy)]
pub enum RuntimeLookup<'a> {
    Found(&'a RuntimeText),
    /// The cluster has no such runtime.
    Missing,
    Unknown,
}

impl Runtimes {
    pub fn is_known(&self) -> bool {
        self.cluster.is_known() || self.namespaced.is_known()
    }

    /// The table that holds the runtimes of `namespace`, which may be [`CLUSTER_WIDE`].
    pub fn stored(&self, namespace: &str) -> &Table<RuntimeText> {
        if namespace == CLUSTER_WIDE { &self.cluster } else { &self.namespaced }
    }

    /// Looks up a runtime. One in the files takes precedence, because applying the files would replace the stored one.
    pub fn find(&self, namespace: &str, name: &str) -> RuntimeLookup<'_> {
        if !self.in_files.is_empty()
            && let Some(runtime) = self.in_files.get(&(namespace.to_owned(), name.to_owned()))
        {
            return RuntimeLookup::Found(runtime);
        }
        match self.stored(namespace).within(namespace) {
            Some(runtimes) => runtimes.get(name).map_or(RuntimeLookup::Missing, RuntimeLookup::Found),
            None => RuntimeLookup::Unknown,
        }
    }

    /// Adds a runtime from a file. If two files define it differently it counts as unreadable, since either may be
    /// applied.
    pub fn add_from_file(&mut self, namespace: &str, name: &str, runtime: RuntimeText) {
        let entry = Arc::make_mut(&mut self.in_files).entry((namespace.to_owned(), name.to_owned()));
        let kept = entry.or_insert_with(|| runtime.clone());
        if *kept != runtime {
            *kept = RuntimeText::default();
        }
    }
}
