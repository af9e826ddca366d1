//! Facts from manifests, trimmed by the same code as the objects of a watch.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::cache::Store;
use super::operator_files::OperatorFiles;
use super::resource::Raw;
use super::{Source, trim};
use crate::engine::Engine;
use crate::facts::{CLUSTER_WIDE, DeviceClaim, Facts, QuotaTree, Table};

/// The built-in PriorityClasses. Every cluster has them, but no repository defines them.
const SYSTEM_PRIORITY_CLASSES: [(&str, i32); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

/// A manifest of a kind that rules consult, which the API server would refuse.
#[derive(Debug, thiserror::Error)]
#[error("cannot read this {kind}: {cause}")]
pub struct InvalidManifest {
    kind: &'static str,
    cause: String,
}

/// A cluster that holds just the manifests it is given. A source is known once it has an object.
#[derive(Default)]
pub struct Snapshot {
    stores: BTreeMap<Source, Box<dyn Store>>,
    operators: OperatorFiles,
}

impl Snapshot {
    /// Keeps `manifest` if rules consult its kind. It replaces an earlier one of the same name.
    pub fn add(&mut self, manifest: Value, default_namespace: &str) -> Result<(), InvalidManifest> {
        self.operators.add(&manifest, default_namespace);
        // Skip an object that has only a `generateName`, since nothing can refer to it.
        let is_unnamed = manifest["metadata"]["name"].is_null() && manifest["metadata"]["generateName"].is_string();
        let Some(source) = Source::of(&manifest).filter(|_| !is_unnamed) else { return Ok(()) };
        // Under Volcano, Trainer's webhook looks PriorityClasses up, so a snapshot with such a runtime must list them.
        if source.is_trainer() && !manifest["spec"]["podGroupPolicy"]["volcano"].is_null() {
            self.stores.entry(Source::PriorityClasses).or_insert_with(|| Source::PriorityClasses.store());
        }
        let invalid = |cause| InvalidManifest { kind: source.kind(), cause };
        let Some(object) = stored(source, manifest, default_namespace) else {
            return Err(invalid("it needs a metadata.name, and that and its namespace must be strings".to_owned()));
        };
        match self.stores.entry(source).or_insert_with(|| source.store()).try_put(&object) {
            Ok(_) => Ok(()),
            // Remove the position from the message, since it refers to JSON that the user never saw.
            Err(error) => Err(invalid(error.to_string().replace(&format!(" at line 1 column {}", error.column()), ""))),
        }
    }

    /// Gives `engine` the facts and the operators' releases. Returns a note for each thing that is in doubt.
    pub fn teach(mut self, engine: &mut Engine) -> Vec<String> {
        let learned = std::mem::take(&mut self.operators).discover();
        engine.facts = Arc::new(self.into_facts());
        let Some(learned) = learned else { return Vec::new() };
        learned.install(engine);
        learned.doubts
    }

    pub fn into_facts(mut self) -> Facts {
        // If any of an operator's sources is present, all count as known: queues given without Cohorts have none.
        for is_of_operator in [Source::is_kueue, Source::is_trainer] {
            if self.stores.keys().copied().any(is_of_operator) {
                for source in Source::all().filter(|source| is_of_operator(*source)) {
                    self.stores.entry(source).or_insert_with(|| source.store());
                }
            }
        }
        // Most exports of a cluster's queues leave its Topologies out, so their absence proves nothing.
        self.stores.retain(|source, store| *source != Source::Topologies || store.count() > 0);
        let mut facts = Facts::default();
        for store in self.stores.values_mut() {
            store.mark_read(None);
            store.install(&mut facts);
        }
        let system = SYSTEM_PRIORITY_CLASSES.map(|(name, value)| {
            json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value})
        });
        assume(&mut facts, system, CLUSTER_WIDE);
        facts
    }
}

/// Adds `manifests` to `facts` as if they had been applied. This covers known sources whose objects are referred to by
/// name. Stored objects are not replaced, except training runtimes.
pub fn assume(facts: &mut Facts, manifests: impl IntoIterator<Item = Value>, default_namespace: &str) {
    fn add<T: Clone + PartialEq + Default>(table: &mut Table<T>, object: &Raw, trim: trim::Trim<T>) {
        if table.within(object.namespace()).is_some_and(|objects| !objects.contains_key(object.name())) {
            table.insert(object.namespace(), object.name(), trim(object.json()).unwrap_or_default());
        }
    }

    /// Adds a device claim even if its source is not known. That is safe because no rule reports a claim as missing.
    fn add_claim(table: &mut Table<Option<DeviceClaim>>, object: &Raw, trim: trim::Trim<Option<DeviceClaim>>) {
        table.mark_read(Some(object.namespace()));
        add(table, object, trim);
    }

    let (mut cluster_queues, mut cohorts) = (facts.queues.cluster_queues().clone(), facts.queues.cohorts().clone());
    for manifest in manifests {
        let Some(source) = Source::of(&manifest) else { continue };
        let Some(object) = &stored(source, manifest, default_namespace) else { continue };
        match source {
            Source::ServiceAccounts => add(&mut facts.service_accounts, object, trim::exists),
            Source::Claims => add(&mut facts.claims, object, trim::claim),
            Source::PriorityClasses => add(&mut facts.priority_classes, object, trim::whole),
            Source::RuntimeClasses => add(&mut facts.runtime_classes, object, trim::whole),
            Source::LocalQueues => add(&mut facts.local_queues, object, trim::spec),
            Source::ClusterQueues => add(&mut cluster_queues, object, trim::some_spec),
            Source::Cohorts => add(&mut cohorts, object, trim::some_spec),
            Source::ResourceFlavors => add(&mut facts.resource_flavors, object, trim::spec),
            Source::Topologies => add(&mut facts.topologies, object, trim::spec),
            Source::AdmissionChecks => add(&mut facts.admission_checks, object, trim::exists),
            Source::WorkloadPriorityClasses => add(&mut facts.workload_priority_classes, object, trim::exists),
            Source::RayClusters => add(&mut facts.ray_clusters, object, trim::exists),
            Source::DeviceClasses => add(&mut facts.device_classes, object, trim::spec),
            Source::ResourceClaims => add_claim(&mut facts.resource_claims, object, trim::some_spec),
            Source::ResourceClaimTemplates => {
                add_claim(&mut facts.resource_claim_templates, object, trim::claim_template)
            }
            Source::ClusterTrainingRuntimes | Source::TrainingRuntimes => {
                let runtime = trim::spec(object.json()).unwrap_or_default();
                facts.runtimes.add_from_file(object.namespace(), object.name(), runtime);
            }
            Source::Quotas | Source::LimitRanges | Source::Namespaces | Source::Nodes => {}
        }
    }
    facts.queues = QuotaTree::new(cluster_queues, cohorts);
}

/// `manifest` with those of the API server's defaults that rules depend on. `None` if it has no name.
fn stored(source: Source, mut manifest: Value, default_namespace: &str) -> Option<Raw> {
    drop_nulls(&mut manifest);
    let name = manifest["metadata"]["name"].as_str()?.to_owned();
    let namespace = &mut manifest["metadata"]["namespace"];
    if !source.is_namespaced() {
        *namespace = CLUSTER_WIDE.into();
    } else if namespace.is_null() || *namespace == "" {
        *namespace = default_namespace.into();
    }
    match source {
        Source::Claims => fill(&mut manifest, &json!({"spec": {"volumeMode": "Filesystem"}})),
        Source::Namespaces => {
            fill(&mut manifest, &json!({"metadata": {"labels": {"kubernetes.io/metadata.name": name}}}))
        }
        Source::Nodes if manifest["status"]["allocatable"].is_null() => {
            copy(&mut manifest["status"], "capacity", "allocatable")
        }
        Source::LimitRanges => {
            let all = manifest.pointer_mut("/spec/limits").and_then(Value::as_array_mut).into_iter().flatten();
            for bounds in all.filter(|bounds| bounds["type"] == "Container") {
                for (from, to) in [("max", "default"), ("default", "defaultRequest"), ("min", "defaultRequest")] {
                    copy(bounds, from, to);
                }
            }
        }
        _ => {}
    }
    drop_nulls(&mut manifest);
    serde_json::from_str(&manifest.to_string()).ok()
}

/// Fills the field `to` of `object` from its field `from`.
fn copy(object: &mut Value, from: &str, to: &str) {
    let defaults = json!({to: object.get(from)});
    fill(object, &defaults);
}

/// Gives `value` whatever `defaults` has and it lacks.
fn fill(value: &mut Value, defaults: &Value) {
    match (value, defaults) {
        (Value::Object(fields), Value::Object(defaults)) => {
            defaults.iter().for_each(|(key, default)| fill(fields.entry(key).or_insert(Value::Null), default));
        }
        (value @ Value::Null, _) => *value = defaults.clone(),
        _ => {}
    }
}

/// The API server treats a null as an absent field.
pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
