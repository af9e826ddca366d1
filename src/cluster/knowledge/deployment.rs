//! Reading an operator's version and gates off its Deployment.

use std::collections::BTreeMap;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Container, PodSpec};

use crate::model::target::Gates;
use crate::model::{Gate, Operator, Version};

const GATES_FLAG: &str = "feature-gates";

/// A Deployment that runs an operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OperatorDeployment {
    pub operator: Operator,
    pub namespace: String,
    pub name: String,
    pub image: String,
    pub version: Option<Version>,
    /// The gates that it sets and that anteroom knows.
    pub gates: Gates,
    /// Why it may have other gates than these and the defaults.
    pub unread: Option<String>,
    /// It is scaled to zero.
    pub is_stopped: bool,
    /// Where more gates may be set.
    pub(super) configuration: Option<ConfigMapKey>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ConfigMapKey {
    pub name: String,
    pub key: String,
}

impl OperatorDeployment {
    /// `None` for a Deployment, given as JSON, of anything else.
    pub(super) fn recognise(json: &str) -> Option<Self> {
        // This spares parsing nearly every Deployment of a cluster.
        if !json.contains("kuberay") && !json.contains("jobset") {
            return None;
        }
        let Deployment { metadata, spec, .. } = serde_json::from_str(json).ok()?;
        let (labels, pod) = (spec.template.metadata?.labels.unwrap_or_default(), spec.template.spec?);
        let (operator, container) =
            pod.containers.iter().find_map(|container| Some((operator_in(container, &labels)?, container)))?;

        let image = container.image.clone().unwrap_or_default();
        let labelled = || {
            [Some(&labels), metadata.labels.as_ref()]
                .into_iter()
                .find_map(|labels| labels?.get("app.kubernetes.io/version"))
        };
        // A chart labels with its own version whatever tag it is given, so a label counts only where there is no tag.
        let version = split_image(&image)
            .1
            .or_else(|| labelled().map(String::as_str))
            .and_then(|text| text.parse::<Version>().ok());
        let mut deployment = Self {
            operator,
            namespace: metadata.namespace.unwrap_or_default(),
            name: metadata.name.unwrap_or_default(),
            version: version.filter(|version| version.major == operator.newest().major),
            image,
            gates: Gates::default(),
            unread: None,
            is_stopped: spec.replicas == Some(0),
            configuration: None,
        };
        deployment.unread = deployment.read_flags(container, &pod).err().or_else(|| deployment.unknown_defaults());
        Some(deployment)
    }

    fn read_flags(&mut self, container: &Container, pod: &PodSpec) -> Result<(), String> {
        let words: Vec<_> =
            container.command.iter().chain(&container.args).flatten().map(|word| expand(word, container)).collect();
        let is_opaque = |word: &&String| {
            word.starts_with("$(")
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
        if let (Operator::JobSet, Some(path)) = (self.operator, flag(&words, "config").filter(|path| !path.is_empty()))
        {
            self.configuration = Some(mounted_at(path, container, pod).ok_or("its --config comes from no ConfigMap")?);
        }
        Ok(())
    }

    /// Gates that anteroom does not know, or that belong to the other operator, change no verdict.
    pub(super) fn set_gate(&mut self, name: &str, is_on: bool) -> Result<(), String> {
        if matches!(name, "AllAlpha" | "AllBeta") {
            return Err(format!("it sets {name}"));
        }
        let Some(gate) = name.parse::<Gate>().ok().filter(|gate| gate.added().operator == self.operator) else {
            return Ok(());
        };
        if self.gates.0.insert(gate, is_on) == Some(!is_on) {
            self.gates.0.remove(&gate);
            return Err(format!("it sets {gate} both on and off"));
        }
        Ok(())
    }

    fn unknown_defaults(&self) -> Option<String> {
        match self.version {
            None => Some(format!("its image {} does not tell its version", self.image)),
            Some(version) if version > self.operator.newest() => {
                Some(format!("{version} is newer than anteroom knows"))
            }
            Some(_) => None,
        }
    }
}

/// By the image, or for a renamed one by the names that upstream's charts and manifests give.
fn operator_in(container: &Container, labels: &BTreeMap<String, String>) -> Option<Operator> {
    let (repository, _) = split_image(container.image.as_deref()?);
    let is_named =
        |name: &str| repository.strip_suffix(name).is_some_and(|path| path.is_empty() || path.ends_with('/'));
    let is_labelled_jobset = labels.get("app.kubernetes.io/name").is_some_and(|name| name == "jobset");
    if is_named("kuberay/operator") || is_named("kuberay-operator") || container.name == "kuberay-operator" {
        Some(Operator::KubeRay)
    } else if is_named("jobset") || (is_labelled_jobset && matches!(container.name.as_str(), "manager" | "controller"))
    {
        Some(Operator::JobSet)
    } else {
        None
    }
}

/// The repository and the tag.
fn split_image(image: &str) -> (&str, Option<&str>) {
    let image = image.split_once('@').map_or(image, |(image, _digest)| image);
    match image.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => (repository, Some(tag)),
        _ => (image, None),
    }
}

/// Replaces each `$(NAME)` whose value the Deployment itself holds.
fn expand(word: &str, container: &Container) -> String {
    let literals =
        container.env.iter().flatten().rev().filter_map(|variable| Some((&variable.name, variable.value.as_ref()?)));
    literals.fold(word.to_owned(), |word, (name, value)| {
        // Variables that repeat each other could otherwise grow without bound.
        let reference = format!("$({name})");
        if word.len() + value.len() > 4096 { word } else { word.replacen(&reference, value, 1) }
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
    Some(ConfigMapKey { name: source.name.clone(), key: key.to_owned() })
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
            ("kuberay/operator:2024.3", None, false),
        ] {
            let found = recognise(json!({"image": image})).unwrap();
            assert_eq!(
                (found.version, found.unread.is_none()),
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
