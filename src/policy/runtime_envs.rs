//! Ray's runtime envs: that of a RayJob, and every `runtime_env` in a Serve config.

use super::unjudged::{Unjudged, Unreadable};
use super::violation::fingerprint;
use crate::model::kinds::RayServiceSpec;
use crate::model::{Field as _, Kind, Text, budget};
use crate::workload::Workload;
use crate::yaml::{self, YamlNode};

/// The cost of loading one byte of YAML.
const STEPS_PER_BYTE: usize = 4;

/// The runtime envs of a workload, or why they cannot be read.
pub struct RuntimeEnvs(Result<Vec<YamlNode>, Unjudged>);

/// The field that holds the workload's runtime envs as YAML.
pub fn text_of<'a>(workload: &Workload<'a>) -> Option<Text<'a>> {
    let text = match workload.ray_job {
        Some(job) => job.spec.runtime_env_yaml(),
        None if workload.kind == Kind::RayService => workload.spec::<RayServiceSpec<'_>>().serve_config_v2(),
        None => return None,
    };
    text.if_set()
}

/// Whether the workload's runtime envs may have a key that contains `word`. YAML can also spell a key with escapes or
/// with the tag `!!binary`. Asking this first spares most reviews from loading the text.
pub fn may_mention(workload: &Workload<'_>, word: &str) -> bool {
    text_of(workload).is_some_and(|text| text.as_str().contains(word) || text.as_str().contains(['\\', '!']))
}

impl RuntimeEnvs {
    pub fn of(workload: &Workload<'_>) -> Self {
        Self(text_of(workload).map_or(Ok(Vec::new()), |text| load(text, workload.ray_job.is_some())))
    }

    /// The images that Ray would start its workers in.
    pub fn images(&self) -> Result<Vec<&str>, Unjudged> {
        let mut images = Vec::new();
        for env in self.0.as_ref().map_err(Clone::clone)? {
            let of_container = env.get("container").and_then(|container| container.get("image"));
            images.extend([env.get("image_uri"), of_container].into_iter().flatten().filter_map(YamlNode::as_str));
        }
        images.retain(|image| !image.is_empty());
        Ok(images)
    }

    /// The entries of every `env_vars` whose value is a string, as Ray requires.
    pub fn variables(&self) -> Result<Vec<(&str, &str)>, Unjudged> {
        let mut variables = Vec::new();
        for env in self.0.as_ref().map_err(Clone::clone)? {
            for entry in env.get("env_vars").map(YamlNode::entries).unwrap_or_default() {
                variables.extend(entry.value.as_str().map(|value| (&*entry.key, value)));
            }
        }
        Ok(variables)
    }
}

fn load(text: Text<'_>, is_one_env: bool) -> Result<Vec<YamlNode>, Unjudged> {
    if !budget::spend(STEPS_PER_BYTE * text.as_str().len().min(yaml::MAX_EMBEDDED_BYTES)) {
        return Err(Unjudged::TooCostly);
    }
    let root = yaml::embedded(text.as_str()).map_err(|error| {
        let (flaw, hint) = if error.cause.is_limit() {
            ("is too large to read", "move bulky data into a file")
        } else {
            ("is not valid YAML", "mend the YAML")
        };
        Unreadable { cause: format!("{} {flaw}", text.node().key()), hint, fingerprint: fingerprint(text.as_str()) }
    })?;
    if is_one_env {
        return Ok(vec![root]);
    }
    let mut envs = Vec::new();
    collect_envs(&root, &mut envs);
    Ok(envs)
}

/// Collects every `runtime_env` below `node`. A Serve application, a deployment's actor options and an LLM's config can
/// each have one. The YAML loader bounds the depth of the recursion.
fn collect_envs(node: &YamlNode, envs: &mut Vec<YamlNode>) {
    for entry in node.entries() {
        if &*entry.key == "runtime_env" {
            envs.push(entry.value.clone());
        } else {
            collect_envs(&entry.value, envs);
        }
    }
    for item in node.items() {
        collect_envs(item, envs);
    }
}
