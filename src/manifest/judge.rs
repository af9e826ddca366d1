//! Takes a manifest through the engine's pipeline, and places each finding in its file.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;

use super::{Located, Manifest, Wrapper, fix, rendered, unknown_values};
use crate::defaults::RECORD_ANNOTATION;
use crate::engine::{Engine, Stage, Submission};
use crate::model::view::path::Step;
use crate::model::view::schema::Schema;
use crate::model::wording::quoted;
use crate::model::{FieldPath, Kind};
use crate::rules::{Finding, schema};
use crate::yaml::{Span, YamlNode};

/// The objects that the input is an update of.
#[derive(Default)]
pub struct StoredObjects(HashMap<(Kind, String), Vec<Value>>);

impl StoredObjects {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The stored object that `manifest` updates. If either has no namespace, any namespace matches.
    fn find(&self, manifest: &Manifest<'_>, namespace: Option<&str>) -> Option<&Value> {
        let named = self.0.get(&(manifest.kind, manifest.name().to_owned()))?;
        let of = |object: &&Value| object["metadata"]["namespace"].as_str().map(str::to_owned);
        let exact = named.iter().find(|object| of(object).as_deref() == namespace);
        exact.or_else(|| named.iter().find(|object| namespace.is_none() || of(object).is_none()))
    }
}

pub struct Judge<'a> {
    pub engine: &'a Engine,
    /// The namespace for manifests that do not set one.
    pub namespace: Option<&'a str>,
    pub stored: StoredObjects,
    /// Whether the object's real values are needed. If so, a placeholder is an error even in a file found in a folder.
    pub needs_values: bool,
    time: Timestamp,
}

pub struct Judged {
    /// The site's denials first, and otherwise in the order of their lines.
    pub findings: Vec<Located>,
    /// What the API server would store, less the metadata that it generates.
    pub object: Value,
    pub is_update: bool,
    /// How many of its values were taken as unknown.
    pub placeholders: usize,
}

impl<'a> Judge<'a> {
    /// Judges manifests as if they were applied now, to a cluster that holds none of them.
    pub fn new(engine: &'a Engine, namespace: Option<&'a str>) -> Self {
        Self { engine, namespace, stored: StoredObjects::default(), needs_values: false, time: Timestamp::now() }
    }

    /// Takes `manifest` to be in the cluster already. It may have been read from there, or be as it was once applied.
    pub fn store(&mut self, manifest: &Manifest<'_>) {
        let mut object = manifest.to_value();
        let stages = if is_stored_form(&object) { &[Stage::CrdDefaults] } else { Stage::DEFAULTING };
        self.engine.run(stages, &self.creation(manifest), &mut object);
        self.stored.0.entry((manifest.kind, manifest.name().to_owned())).or_default().push(object);
    }

    pub fn judge(&self, manifest: &Manifest<'_>) -> Judged {
        let wrapper = manifest.wrapper.as_ref().map(Wrapper::own_fields);
        let mut submission = Submission { wrapper: wrapper.as_ref(), ..self.creation(manifest) };
        if wrapper.is_none() {
            submission.old = self.stored.find(manifest, submission.namespace);
        }
        let run = |object: &mut Value| self.engine.run(Stage::ALL, &submission, object).findings;
        let mut object = manifest.to_value();
        let mut findings = run(&mut object);
        let mut placeholders = 0;
        if manifest.source.may_be_unfinished() && !self.needs_values {
            placeholders = unknown_values::drop_dependent_findings(manifest, &mut findings, run);
        }
        let findings = self.adapt_to_renderer(manifest, &submission, &object, findings);

        let mut findings: Vec<_> = findings.into_iter().map(|finding| manifest.locate(finding)).collect();
        findings.extend(self.duplicate_keys(manifest, &submission, &object));
        findings.sort_by_key(|Located { finding, location, .. }| {
            (!finding.is_site_denial(), location.as_ref().map(|location| (location.line, location.column)))
        });
        if manifest.source.rendered_from.is_none() {
            fix::attach(manifest, &mut findings);
        }
        Judged { findings, object, is_update: submission.old.is_some(), placeholders }
    }

    fn creation<'m>(&'m self, manifest: &'m Manifest<'_>) -> Submission<'m> {
        let namespace = manifest.namespace().or(self.namespace);
        Submission { namespace, ..Submission::create(manifest.kind, self.time) }
    }

    fn adapt_to_renderer(
        &self,
        manifest: &Manifest<'_>,
        submission: &Submission<'_>,
        object: &Value,
        findings: Vec<Finding>,
    ) -> Vec<Finding> {
        let mut adapted = Vec::new();
        for mut finding in findings {
            rendered::adapt_hint(manifest, &mut finding);
            if let Some(certainty) = rendered::certainty_at_blank_default(manifest, &finding) {
                finding.certainty = certainty;
                adapted.extend(
                    submission.with_request(object, |request| self.engine.grade_finding_of_text(request, finding)),
                );
            } else {
                adapted.push(finding);
            }
        }
        adapted
    }

    fn duplicate_keys(&self, manifest: &Manifest<'_>, submission: &Submission<'_>, object: &Value) -> Vec<Located> {
        let mut located = Vec::new();
        if manifest.overridden().is_empty() {
            return located;
        }
        submission.with_request(object, |request| {
            for key in manifest.overridden().iter().take(MAX_DUPLICATE_KEYS).filter(|key| key.changes_value()) {
                let line = manifest.location(key.winner).line;
                let message = format!("{} is set again on line {line}, so kubectl drops this value", quoted(&key.key));
                let hint =
                    if key.by_merge { "put the << first, so that this value wins" } else { "keep one of the two" };
                let mut finding = Finding::about_object(&schema::DUPLICATE_KEY, message, hint);
                finding.field = path_to(&manifest.node, key.lost, manifest.kind.schema());
                finding.field.0.push(Step::Field(key.key.to_string()));
                if let Some(finding) = self.engine.grade_finding_of_text(request, finding) {
                    located.push(Located { finding, location: Some(manifest.location(key.lost)), rewrite: None });
                }
            }
        });
        located
    }
}

/// Whether `object` has been through an API server or through anteroom, and so has all the defaults that it will get.
fn is_stored_form(object: &Value) -> bool {
    let metadata = &object["metadata"];
    !metadata["uid"].is_null() || !metadata["annotations"][RECORD_ANNOTATION].is_null()
}

/// How many duplicate keys are reported. The number is capped because each one costs a search of the object.
const MAX_DUPLICATE_KEYS: usize = 100;

/// The path of the innermost mapping that is written around `key`.
fn path_to(node: &YamlNode, key: Span, schema: &'static Schema) -> FieldPath {
    let step = if matches!(schema, Schema::Map(_)) { Step::Key } else { Step::Field };
    let holds =
        |node: &YamlNode| node.alias.is_none() && node.span.range().contains(&key.start) && node.as_str().is_none();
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
        // Go decodes the object's own metadata, and reads a null there as an empty string.
        for map in ["/metadata/labels", "/metadata/annotations"] {
            let values =
                object.pointer_mut(map).and_then(Value::as_object_mut).into_iter().flat_map(|map| map.values_mut());
            values.filter(|value| value.is_null()).for_each(|value| *value = "".into());
        }
        object
    }
}
