//! Keeps secrets out of answers and of saved snapshots.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anstream::adapter::strip_str;
use serde_json::{Map, Value, json};

use crate::model::secrets::{MASK, is_secret_name, masked};
use crate::yaml;

/// Shorter values are not treated as secrets, since they would match too much harmless text.
const MIN_SECRET_LENGTH: usize = 8;
/// How many secrets are remembered. The number is capped because every text is searched for each of them.
const MAX_SECRETS: usize = 500;
/// Only the annotations of these domains are saved. Tools repeat the manifest under many other names.
const SAVED_ANNOTATIONS: [&str; 6] =
    ["anteroom.dev", "ray.io", "jobset.sigs.k8s.io", "kueue.x-k8s.io", "trainer.kubeflow.org", "batch.kubernetes.io"];
/// The fields of the Ray kinds that hold YAML as a string.
const EMBEDDED_YAML: [&str; 2] = ["runtimeEnvYAML", "serveConfigV2"];

/// The values that manifests spell out. A program may print one with nothing around it that marks it as secret.
#[derive(Debug, Default)]
pub struct Secrets {
    /// The values of variables and keys whose names say that they are secret. They are masked everywhere.
    credentials: BTreeSet<String>,
    /// The values of the other variables. They are masked in saved logs, which go to other people.
    variables: BTreeSet<String>,
}

impl Secrets {
    /// Remembers the credentials and the values of the variables in `spec`.
    pub(super) fn learn_from(&mut self, spec: &Value) {
        match spec {
            Value::Array(items) => items.iter().for_each(|item| self.learn_from(item)),
            Value::Object(fields) => {
                for (key, value) in fields {
                    match (key.as_str(), value, spec["name"].as_str()) {
                        (key, Value::String(text), _) if EMBEDDED_YAML.contains(&key) => {
                            self.learn_from(&yaml::first_value(text).unwrap_or_default());
                        }
                        ("value", Value::String(text), Some(name)) => self.learn_variable(name, text),
                        (key, Value::String(text), _) if is_secret_name(key) => remember(&mut self.credentials, text),
                        ("env_vars", Value::Object(variables), _) => {
                            for (name, value) in variables {
                                self.learn_variable(name, value.as_str().unwrap_or_default());
                            }
                        }
                        _ => self.learn_from(value),
                    }
                }
            }
            _ => {}
        }
    }

    fn learn_variable(&mut self, name: &str, value: &str) {
        let values = if is_secret_name(name) { &mut self.credentials } else { &mut self.variables };
        remember(values, value);
    }

    /// `text` without the credentials, and without whatever else looks like one.
    pub fn mask(&self, text: &str) -> String {
        mask_values(text, self.credentials.iter())
    }

    /// A log as it is saved: masked, and also without the values of variables. Its colours are removed first, since an
    /// escape sequence beside a credential would keep it from being recognised.
    pub fn mask_for_saving(&self, log: &str) -> String {
        let plain: String = log.split_inclusive('\n').map(|line| strip_str(line).to_string()).collect();
        mask_values(&plain, self.credentials.union(&self.variables))
    }

    /// Makes an object fit to be handed to someone else.
    pub fn redact(&self, object: &mut Value) {
        match object {
            Value::String(text) => *text = self.mask(text),
            Value::Array(items) => self.redact_list(items),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| self.redact_field(key, value)),
            _ => {}
        }
    }

    fn redact_list(&self, items: &mut [Value]) {
        let mut follows_secret_flag = false;
        for item in items {
            let is_secret_flag = item.as_str().is_some_and(|word| word.starts_with('-') && is_secret_name(word));
            if follows_secret_flag && item.is_string() {
                *item = MASK.into();
            }
            self.redact(item);
            follows_secret_flag = is_secret_flag;
        }
    }

    fn redact_field(&self, key: &str, value: &mut Value) {
        match (key, &mut *value) {
            ("annotations", Value::Object(annotations)) => annotations.retain(|key, _| is_saved_annotation(key)),
            ("env" | "httpHeaders", Value::Array(entries)) => {
                entries.iter_mut().filter_map(Value::as_object_mut).for_each(|entry| remove_value(key, entry));
            }
            // No Secret or ConfigMap is read from a cluster, but a folder that is saved again may hold some.
            ("data" | "stringData" | "binaryData", Value::Object(entries)) => entries.clear(),
            ("redisPassword" | "redisUsername", Value::Object(entry)) => remove_value("env", entry),
            ("env_vars", Value::Object(variables)) => variables.values_mut().for_each(|value| *value = MASK.into()),
            (_, Value::String(text)) if EMBEDDED_YAML.contains(&key) => {
                // Write the result as JSON, which is valid YAML. Malformed text becomes the mask, so it stays
                // malformed.
                *text = yaml::first_value(text).map_or(MASK.to_owned(), |mut embedded| {
                    self.redact(&mut embedded);
                    embedded.to_string()
                });
                return;
            }
            (_, Value::String(_) | Value::Number(_)) if is_secret_name(key) => *value = MASK.into(),
            _ => {}
        }
        self.redact(value);
    }
}

fn remember(values: &mut BTreeSet<String>, value: &str) {
    if value.len() >= MIN_SECRET_LENGTH && values.len() < MAX_SECRETS {
        values.insert(value.to_owned());
    }
}

/// `text` without `values`, and without whatever else looks like a credential.
fn mask_values<'a>(text: &str, values: impl Iterator<Item = &'a String>) -> String {
    let mut found: Vec<_> = values.filter(|value| text.contains(*value)).collect();
    // One value may contain another. Masking the shorter one first would leave the rest of the longer one.
    found.sort_by_key(|value| Reverse(value.len()));
    let mut text = text.to_owned();
    for value in found {
        text = text.replace(value, MASK);
    }
    masked(&text).split_inclusive('\n').map(without_runtime_env).collect()
}

/// Masks the `env_vars` in `line`. Ray's submitter takes them as JSON on its command line, and Ray's errors repeat
/// them.
fn without_runtime_env(line: &str) -> String {
    let Some((_, after_key)) = line.split_once("env_vars") else { return line.to_owned() };
    let Some(inside) = after_key.trim_start_matches(['"', '\'', '\\', ':', '=', ' ']).strip_prefix('{') else {
        return line.to_owned();
    };
    // A value may hold a brace, so only the last one on the line is sure to be past all of them.
    let end = inside.rfind('}').unwrap_or(inside.trim_end().len());
    format!("{}{MASK}{}", &line[..line.len() - inside.len()], &inside[end..])
}

fn is_saved_annotation(key: &str) -> bool {
    let Some((domain, _)) = key.split_once('/') else { return false };
    let mut prefixes = SAVED_ANNOTATIONS.iter().filter_map(|saved| domain.strip_suffix(saved));
    prefixes.any(|prefix| prefix.is_empty() || prefix.ends_with('.'))
}

/// Removes the value of `entry`. An environment variable gets a Secret reference instead, so that the rules treat its
/// value as unknown and not as wrong.
fn remove_value(list: &str, entry: &mut Map<String, Value>) {
    if entry.remove("value").is_none() {
        return;
    }
    if list == "env" {
        entry.insert("valueFrom".to_owned(), json!({"secretKeyRef": {"name": "removed-by-anteroom", "key": "value"}}));
    } else {
        entry.insert("value".to_owned(), MASK.into());
    }
}
