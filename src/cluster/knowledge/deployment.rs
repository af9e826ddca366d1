//! Reading an operator's version and gates off its Deployment.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Container, PodSpec};

use super::recognition::{may_name_an_operator, operator_named_in, operator_published_as};
use crate::facts::{Gate, Gates, KueueConfiguration};
use crate::model::values::image_reference::ImageReference;
use crate::model::{Operator, Version, budget};
use crate::workload::expansion::{UNKNOWN, expand};

const GATES_FLAG: &str = "feature-gates";
const MAX_NAME: usize = 253;

/// A Deployment that looks as if it runs an operator.
#[derive(Clone, Debug, PartialEq)]
pub struct OperatorDeployment {
    pub operator: Operator,
    pub namespace: String,
    pub name: String,
    pub created: Option<Timestamp>,
    pub service_account: String,
    /// `None` unless its image is a release.
    pub version: Option<Version>,
    /// The gates that it sets and that anteroom knows.
    pub gates: Gates,
    /// Why its gates could not all be read, if so. It may then set gates other than those in `gates`.
    pub unread: Option<String>,
    /// It is scaled to zero.
    pub is_stopped: bool,
    /// Kueue's settings, once its configuration file has been read.
    pub(super) kueue_configuration: Option<Arc<KueueConfiguration>>,
    /// The configuration file that is yet to be read. It may set more gates.
    pub(super) configuration: Option<ConfigMapKey>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ConfigMapKey {
    pub name: String,
    pub key: String,
}

impl OperatorDeployment {
    /// Parses a Deployment from JSON. `None` unless it looks like an operator's.
    pub(super) fn recognise(json: &str) -> Option<Self> {
        if !may_name_an_operator(json) {
            return None;
        }
        let Deployment { metadata, spec, .. } = serde_json::from_str(json).ok()?;
        let labels = spec.template.metadata?.labels.unwrap_or_default();
        let pod = spec.template.spec?;
        let (operator, container) = pod.containers.iter().find_map(|container| {
            let repository = ImageReference::split(container.image.as_deref()?).name;
            let operator = operator_published_as(repository).or(operator_named_in(container, &pod, &labels))?;
            Some((operator, container))
        })?;

        let image = container.image.as_deref().unwrap_or_default();
        let mut all_labels = [Some(&labels), metadata.labels.as_ref()].into_iter().flatten();
        let version = release(operator, image, all_labels.find_map(|labels| labels.get("app.kubernetes.io/version")));
        let mut deployment = Self {
            operator,
            namespace: metadata.namespace.unwrap_or_default(),
            name: metadata.name.unwrap_or_default(),
            created: metadata.creation_timestamp.map(|time| time.0),
            service_account: pod.service_account_name.clone().unwrap_or_else(|| "default".to_owned()),
            version,
            gates: Gates::default(),
            unread: None,
            is_stopped: spec.replicas == Some(0),
            kueue_configuration: None,
            configuration: None,
        };
        deployment.unread = deployment.read_flags(container, &pod).err();
        Some(deployment)
    }

    /// The username of its service account.
    pub fn user(&self) -> String {
        format!("system:serviceaccount:{}:{}", self.namespace, self.service_account)
    }

    /// `namespace/name`.
    pub fn place(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// Why anteroom cannot tell how it behaves.
    pub fn why_unknown(&self) -> Option<String> {
        match self.version {
            _ if self.is_stopped => Some("it is scaled to 0".to_owned()),
            None => Some("its image is not named and tagged as a release is".to_owned()),
            Some(version) if version < self.operator.oldest() => {
                Some(format!("{version} is older than anteroom knows"))
            }
            Some(version) if version > self.operator.newest() => {
                Some(format!("{version} is newer than anteroom knows"))
            }
            Some(_) => None,
        }
    }

    fn read_flags(&mut self, container: &Container, pod: &PodSpec) -> Result<(), String> {
        let words = command_line(container);
        let is_opaque = |word: &&String| {
            word.starts_with("$(")
                || word.contains(UNKNOWN)
                || (word.contains(char::is_whitespace) && !word.starts_with('-') && word.contains(" -"))
        };
        if words.iter().any(|word| is_opaque(&word)) {
            return Err("its command line is put together when it starts".to_owned());
        }
        for setting in
            flag(&words, GATES_FLAG).unwrap_or_default().split(',').filter(|setting| !setting.trim().is_empty())
        {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            match value.trim() {
                "1" | "t" | "T" | "true" | "True" | "TRUE" => self.set_gate(name.trim(), true)?,
                "0" | "f" | "F" | "false" | "False" | "FALSE" => self.set_gate(name.trim(), false)?,
                _ => return Err(format!("its --{GATES_FLAG} cannot be read")),
            }
        }
        // KubeRay's configuration file has no gates.
        if matches!(self.operator, Operator::JobSet | Operator::Kueue)
            && let Some(path) = flag(&words, "config").filter(|path| !path.is_empty())
        {
            self.configuration = Some(mounted_at(path, container, pod).ok_or("its --config comes from no ConfigMap")?);
        }
        Ok(())
    }

    /// Records a gate's setting. Gates that are unknown or belong to another operator are ignored, as they change no
    /// verdict.
    pub(super) fn set_gate(&mut self, name: &str, is_on: bool) -> Result<(), String> {
        if matches!(name, "AllAlpha" | "AllBeta") {
            return Err(format!("it sets {name}"));
        }
        let Ok(gate) = name.parse::<Gate>() else { return Ok(()) };
        if self.operator != gate.added().operator {
            return Ok(());
        }
        if self.gates.0.insert(gate, is_on) == Some(!is_on) {
            self.gates.0.remove(&gate);
            return Err(format!("it sets {gate} both on and off"));
        }
        Ok(())
    }
}

/// The release that `image` runs. `None` for a private build: the tags of a renamed image may mean anything, and a
/// suffix marks a modified release.
fn release(operator: Operator, image: &str, version_label: Option<&String>) -> Option<Version> {
    let ImageReference { name: repository, tag, .. } = ImageReference::split(image);
    // Use the version label only if there is no tag, since a chart sets it to its own version whatever the tag.
    let text = tag.or(version_label.map(String::as_str))?;
    let is_release = operator_published_as(repository) == Some(operator) && !text.contains(['-', '+']);
    if is_release { text.parse().ok() } else { None }
}

/// The command and its arguments. A reference to a value that the Deployment does not hold is left as it is.
fn command_line(container: &Container) -> Vec<String> {
    let mut values = HashMap::<&str, String>::new();
    let expanded = |text: &str, values: &HashMap<&str, String>| {
        expand(text, |name| values.get(name).map(String::as_str)).with_gaps().to_owned()
    };
    budget::for_one_review(|| {
        for variable in container.env.iter().flatten() {
            match variable.value.as_deref().map(|value| expanded(value, &values)) {
                Some(value) => values.insert(&variable.name, value),
                None => values.remove(variable.name.as_str()),
            };
        }
        container.command.iter().chain(&container.args).flatten().map(|word| expanded(word, &values)).collect()
    })
}

/// The last value of a flag, in any of the spellings that Go takes.
fn flag<'w>(words: &'w [String], name: &str) -> Option<&'w str> {
    words.iter().enumerate().rev().find_map(|(index, word)| {
        match word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?.strip_prefix(name)? {
            "" => words.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        }
    })
}

/// The entry of a ConfigMap that the container sees at `path`.
fn mounted_at(path: &str, container: &Container, pod: &PodSpec) -> Option<ConfigMapKey> {
    // The image's working directory is the root.
    let path = std::path::Path::new(container.working_dir.as_deref().unwrap_or("/")).join(path);
    let mounts = container.volume_mounts.iter().flatten().filter(|mount| path.starts_with(&mount.mount_path));
    let mount = mounts.max_by_key(|mount| mount.mount_path.len())?;
    let below = path.strip_prefix(&mount.mount_path).ok()?.to_str()?;
    let file = [mount.sub_path.as_deref().unwrap_or_default(), below].join("/");
    let file = file.trim_matches('/');
    let source = pod.volumes.iter().flatten().find(|volume| volume.name == mount.name)?.config_map.as_ref()?;
    let key = match &source.items {
        Some(items) => &items.iter().find(|item| item.path == file)?.key,
        None => file,
    };
    (source.name.len().max(key.len()) <= MAX_NAME)
        .then(|| ConfigMapKey { name: source.name.clone(), key: key.to_owned() })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn recognise(container: Value) -> Option<OperatorDeployment> {
        let volumes = json!([{"name": "config", "configMap": {"name": "settings"}}]);
        let template = json!({"metadata": {}, "spec": {"containers": [container], "volumes": volumes}});
        let metadata = json!({"labels": {"app.kubernetes.io/version": "1.5.1"}});
        OperatorDeployment::recognise(&json!({"metadata": metadata, "spec": {"template": template}}).to_string())
    }

    fn kuberay(args: Value) -> OperatorDeployment {
        let env = json!([{"name": "GATES", "value": "RayCronJob=true"}]);
        recognise(json!({"image": "example.com:5000/kuberay/operator:v1.6.0", "args": args, "env": env})).unwrap()
    }

    #[test]
    fn gates_are_read_in_every_spelling() {
        for args in [
            json!(["--feature-gates=RayCronJob=true"]),
            json!(["-feature-gates", "FromTheFuture=false, RayCronJob=1,"]),
            json!(["--feature-gates=RayCronJob=false", "--feature-gates=$(GATES)"]),
        ] {
            let found = kuberay(args);
            assert_eq!((found.gates, found.unread), ("RayCronJob=true".parse().unwrap(), None));
        }
    }

    #[test]
    fn what_cannot_be_read_is_in_doubt() {
        for args in [
            json!(["--feature-gates=$(FROM_A_SECRET)"]),
            json!(["$(MORE_FLAGS)"]),
            json!(["--feature-gates=AllAlpha=true"]),
            json!(["-c", "exec /manager --feature-gates=RayCronJob=true"]),
        ] {
            assert!(kuberay(args.clone()).unread.is_some(), "{args}");
        }
    }

    #[test]
    fn the_version_is_the_tag_or_else_the_label() {
        for (image, version, is_sure) in [
            ("kuberay/operator:v1.6.2@sha256:00", Some("1.6.2"), true),
            ("example.com:5000/kuberay/operator@sha256:00", Some("1.5.1"), true),
            ("kuberay/operator:v1.99.0", Some("1.99.0"), false),
            ("kuberay/operator:nightly", None, false),
            ("kuberay/operator:v1.3.2", Some("1.3.2"), false),
            ("kuberay/operator:2024.3", Some("2024.3"), false),
            ("kuberay/operator:v1.6.0-patched.2", None, false),
            ("example.com/platform/ray-operator:1.5.0", None, false),
        ] {
            let found = recognise(json!({"name": "kuberay-operator", "image": image})).unwrap();
            assert_eq!(
                (found.version, found.why_unknown().is_none()),
                (version.map(|text| text.parse().unwrap()), is_sure),
                "{image}"
            );
        }
        assert_eq!(recognise(json!({"image": "kuberay/apiserver:v1.6.0"})), None);
        assert_eq!(recognise(json!({"image": "example.com/my-jobset:v0.1.0"})), None);
    }

    #[test]
    fn the_configuration_is_traced_through_its_mount() {
        for (path, mount) in [
            ("/etc/jobset/a.yaml", json!({"name": "config", "mountPath": "/etc/jobset/"})),
            ("b.yaml", json!({"name": "config", "mountPath": "/b.yaml", "subPath": "a.yaml"})),
        ] {
            let container =
                json!({"image": "jobset/jobset:v0.12.0", "args": ["--config", path], "volumeMounts": [mount]});
            let expected = ConfigMapKey { name: "settings".to_owned(), key: "a.yaml".to_owned() };
            assert_eq!(recognise(container).unwrap().configuration, Some(expected));
        }
    }
}
