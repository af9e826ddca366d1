//! The API server's part in a write: CRD defaults, the mutating webhook, the schema, the validating webhook.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Located, Manifest, apply, fix};
use crate::engine::{Engine, IGNORE_ANNOTATION, ignored_ids, with_request};
use crate::model::kinds::FormerField;
use crate::model::view::path::Step;
use crate::model::view::schema::{Schema, Served};
use crate::model::wording::quoted;
use crate::model::{FieldPath, Kind};
use crate::rules::{Finding, Severity, schema};
use crate::yaml::{Node, Span};

/// The objects that the input is an update of.
#[derive(Default)]
pub struct StoredObjects(HashMap<(Kind, String), Vec<Value>>);

impl StoredObjects {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A namespace that either side leaves open matches any.
    fn find(&self, manifest: &Manifest<'_>, namespace: Option<&str>) -> Option<&Value> {
        let named = self.0.get(&(manifest.kind, manifest.name().to_owned()))?;
        let of = |object: &&Value| object["metadata"]["namespace"].as_str().map(str::to_owned);
        let exact = named.iter().find(|object| of(object).as_deref() == namespace);
        exact.or_else(|| named.iter().find(|object| namespace.is_none() || of(object).is_none()))
    }
}

pub struct Judge<'a> {
    pub engine: &'a Engine,
    /// For manifests that name none.
    pub namespace: Option<&'a str>,
    pub stored: StoredObjects,
}

pub struct Judged {
    /// The site's denials first, and otherwise in the order of their lines.
    pub findings: Vec<Located>,
    /// What the API server would store, less the metadata that it generates.
    pub object: Value,
    pub is_update: bool,
}

impl Judge<'_> {
    /// Takes `manifest` to be in the cluster already, whether it was read from there or is as it was once applied.
    pub fn store(&mut self, manifest: &Manifest<'_>) {
        let mut object = manifest.to_value();
        if apply::is_stored_form(&object) {
            let version = Served::of(object["apiVersion"].as_str().unwrap_or_default());
            apply_crd_defaults(manifest.kind.schema(), version, &mut object);
        } else {
            self.default(manifest.kind, &mut object, None);
        }
        self.stored.0.entry((manifest.kind, manifest.name().to_owned())).or_default().push(object);
    }

    pub fn judge(&self, manifest: &Manifest<'_>) -> Judged {
        let (kind, namespace) = (manifest.kind, manifest.namespace().or(self.namespace));
        let old = self.stored.find(manifest, namespace).filter(|_| manifest.wrapper.is_none());
        let mut object = manifest.to_value();
        let check_schema = |object: &Value, as_written: bool| {
            with_request(kind, namespace, object, old, |request| {
                let mut findings = self.engine.check_schema(request).findings;
                // In a document that was cut short, fields only seem to be missing.
                let is_whole = as_written || !request.object.is_truncated();
                findings.retain(|finding| is_whole && schema::judges_as_written(finding.rule) == as_written);
                findings
            })
        };

        // The API server would stop at the first stage that fails. Mending the object lets every stage have its say.
        let mut findings = check_schema(&object, true);
        findings.iter().for_each(|finding| mend(&mut object, kind, finding));
        self.allow_for_wrapper(manifest, &mut findings);
        let mut explained = Explained::default();
        explained.extend(&findings);

        // Status is written apart from the object, so an update keeps the stored one and a new object has none.
        if let Some(fields) = object.as_object_mut() {
            fields.shift_remove("status");
            fields.extend(old.and_then(|old| old.get("status")).map(|status| ("status".to_owned(), status.clone())));
        }
        if let Some(old) = old {
            apply::keep_fields_of_others(&mut object, old);
        }
        let mut of_webhooks = self.default(kind, &mut object, old);

        let mut of_schema = check_schema(&object, false);
        of_schema.retain(|finding| !explained.covers(&finding.field));
        explained.extend(&of_schema);
        findings.append(&mut of_schema);

        let verdict = with_request(kind, namespace, &object, old, |request| self.engine.validate(request));
        of_webhooks.extend(verdict.findings);
        of_webhooks
            .retain(|finding| !explained.covers(&finding.field) && !explained.is_misspelt(manifest, &finding.field));
        self.allow_for_wrapper(manifest, &mut of_webhooks);
        findings.append(&mut of_webhooks);

        let mut findings: Vec<_> = findings.into_iter().map(|finding| manifest.locate(finding)).collect();
        findings.extend(self.duplicate_keys(manifest, &object, namespace));
        findings.sort_by_key(|Located { finding, location, .. }| {
            (!finding.is_site_denial(), location.as_ref().map(|location| (location.line, location.column)))
        });
        if manifest.source.rendered_from.is_none() {
            fix::attach(manifest, &mut findings);
        }
        Judged { findings, object, is_update: old.is_some() }
    }

    /// Applies the CRD's defaults and the mutating webhook's, and returns the webhook's warnings.
    fn default(&self, kind: Kind, object: &mut Value, old: Option<&Value>) -> Vec<Finding> {
        let version = Served::of(object["apiVersion"].as_str().unwrap_or_default());
        apply_crd_defaults(kind.schema(), version, object);
        let verdict = self.engine.apply_defaults(kind, self.namespace, object, old);
        apply_crd_defaults(kind.schema(), version, object);
        // The validating webhook will report the same fault.
        if verdict.faulted { Vec::new() } else { verdict.findings }
    }

    fn duplicate_keys(&self, manifest: &Manifest<'_>, object: &Value, namespace: Option<&str>) -> Vec<Located> {
        let rule = &schema::DUPLICATE_KEY;
        let ignored = object["metadata"]["annotations"][IGNORE_ANNOTATION].as_str().unwrap_or_default();
        let is_ignored = ignored_ids(ignored).any(|id| id == rule.id);
        let lost = manifest.overridden().iter().take(MAX_DUPLICATE_KEYS).filter(|key| key.changes_value());
        let located = lost.filter_map(|key| {
            let line = manifest.location(key.winner).line;
            let message = format!("{} is set again on line {line}, so kubectl drops this value", quoted(&key.key));
            let hint = if key.by_merge { "put the << first, so that this value wins" } else { "keep one of the two" };
            let mut finding = Finding::about_object(rule, message, hint);
            finding.field = path_to(&manifest.node, key.lost, manifest.kind.schema());
            finding.field.0.push(Step::Field(key.key.to_string()));
            finding.severity = self.engine.config.severity(rule, finding.severity, namespace)?;
            let is_shown = finding.severity == Severity::Deny || !is_ignored;
            is_shown.then(|| Located { finding, location: Some(manifest.location(key.lost)), rewrite: None })
        });
        located.collect()
    }
}

/// Each one costs a search of the object.
const MAX_DUPLICATE_KEYS: usize = 100;

/// The path of the innermost mapping that is written around `key`.
fn path_to(node: &Node, key: Span, schema: &'static Schema) -> FieldPath {
    let step = if matches!(schema, Schema::Map(_)) { Step::Key } else { Step::Field };
    let holds = |node: &Node| node.alias.is_none() && node.span.range().contains(&key.start) && node.as_str().is_none();
    let entry = node.entries().iter().find(|entry| holds(&entry.value));
    let item = node.items().iter().enumerate().find(|(_, item)| holds(item));
    let (step, child, schema) = match (entry, item) {
        (Some(entry), _) => (step(entry.key.to_string()), &entry.value, schema.child(&entry.key)),
        (_, Some((index, item))) => (Step::Index(index), item, schema.child("")),
        _ => return FieldPath::default(),
    };
    FieldPath([vec![step], path_to(child, key, schema).0].concat())
}

impl Manifest<'_> {
    pub fn to_value(&self) -> Value {
        let mut object = self.node.to_value();
        if let Some((version, fields)) = self.implied_version.as_ref().zip(object.as_object_mut()) {
            fields.shift_insert(0, "kind".to_owned(), self.kind.name().into());
            fields.shift_insert(0, "apiVersion".to_owned(), (**version).into());
        }
        if let Some(wrapper) = &self.wrapper {
            wrapper.complete(&mut object);
        }
        // Go decodes the object's own metadata, and reads a null there as an empty string.
        for map in ["/metadata/labels", "/metadata/annotations"] {
            let values =
                object.pointer_mut(map).and_then(Value::as_object_mut).into_iter().flat_map(|map| map.values_mut());
            values.filter(|value| value.is_null()).for_each(|value| *value = "".into());
        }
        object
    }
}

/// Drops nulls and unknown fields, and fills in what the CRD has defaults for.
fn apply_crd_defaults(schema: &Schema, version: Served, value: &mut Value) {
    match (schema, value) {
        (Schema::List(item), Value::Array(items)) => {
            items.iter_mut().for_each(|value| apply_crd_defaults(item, version, value))
        }
        (Schema::Map(item), Value::Object(entries)) => entries.retain(|_, value| {
            apply_crd_defaults(item, version, value);
            !value.is_null()
        }),
        (Schema::Object(properties), Value::Object(fields)) => {
            let known = |key: &str, value: &mut Value| {
                schema.property(key).map(|property| apply_crd_defaults(property.schema, version, value))
            };
            // The model declares only the parts of a status that rules read, so that is kept whole.
            let is_kept_whole = |key: &str| {
                (key == "status" && schema.property(key).is_some()) || FormerField::find(schema, key).is_some()
            };
            fields.retain(|key, value| {
                if value.is_null() {
                    // The object is refused either way, and the finding can then say "empty" rather than "missing".
                    return schema.property(key).is_some_and(|it| it.is_required_in(version) && it.default.is_none());
                }
                is_kept_whole(key) || known(key, value).is_some()
            });
            let served = properties.iter().filter(|property| property.exists_in(version));
            for (key, default) in served.filter_map(|property| Some((property.key, property.default?))) {
                fields.entry(key).or_insert_with(|| default.into());
            }
        }
        _ => {}
    }
}

/// Replaces a value of the wrong type with what was probably meant, or else with nothing.
fn mend(object: &mut Value, kind: Kind, finding: &Finding) {
    if *finding.rule != schema::WRONG_TYPE {
        return;
    }
    let Some(value) = object.pointer_mut(finding.field.pointer().as_str()) else { return };
    let schema = finding.field.0.iter().fold(kind.schema(), |schema, step| match step {
        Step::Field(key) | Step::Key(key) => schema.child(key),
        Step::Index(_) => schema.child(""),
    });
    *value = match (schema, value.take()) {
        (Schema::Text, scalar @ (Value::Bool(_) | Value::Number(_))) | (Schema::Amount, scalar @ Value::Number(_)) => {
            scalar.to_string().into()
        }
        (Schema::Int | Schema::Long, Value::String(text)) => text.parse::<i32>().ok().into(),
        (Schema::Flag, Value::String(text)) => text.parse::<bool>().ok().into(),
        _ => Value::Null,
    };
}

/// The fields that have a denial from the schema. Whatever else is found there follows from it, or repeats it.
#[derive(Default)]
struct Explained {
    fields: HashSet<Vec<Step>>,
    with_unknown_field: HashSet<Vec<Step>>,
}

impl Explained {
    fn extend(&mut self, findings: &[Finding]) {
        for finding in findings.iter().filter(|finding| finding.severity == Severity::Deny) {
            let steps = &finding.field.0;
            self.fields.insert(steps.clone());
            if let Some((_, parent)) = steps.split_last().filter(|_| *finding.rule == schema::UNKNOWN_FIELD) {
                self.with_unknown_field.insert(parent.to_vec());
            }
        }
    }

    fn covers(&self, field: &FieldPath) -> bool {
        (1..=field.0.len()).any(|depth| self.fields.contains(&field.0[..depth]))
    }

    /// Whether `field` is missing from an object that has an unknown field, which may well be it.
    fn is_misspelt(&self, manifest: &Manifest<'_>, field: &FieldPath) -> bool {
        let depth = manifest.reach(field).depth;
        depth < field.0.len() && self.with_unknown_field.contains(&field.0[..depth])
    }
}
