//! What `check` knows of a cluster, by `--cluster` or `--cluster-from`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::bail;
use serde_json::Value;

use crate::cli::connection::ConnectionArgs;
use crate::cli::consult::consult;
use crate::cli::judging::JudgingArgs;
use crate::cluster::knowledge::{self, Scope, Snapshot};
use crate::engine::Engine;

use crate::manifest::{self, Input, Item, Problem};
use crate::model::Kind;
use crate::report::inert;

/// Teaches `engine` about the cluster in the namespaces of `inputs`, and returns the default namespace.
pub async fn consult_cluster(
    connection: &ConnectionArgs,
    judging: &JudgingArgs,
    inputs: &[Input],
    engine: &mut Engine,
) -> anyhow::Result<String> {
    let client = connection.client().await?;
    let default = client.default_namespace();
    let namespaces = items(inputs).filter_map(|item| match item {
        Item::Workload(manifest) => Some(manifest.namespace().unwrap_or(default).to_owned()),
        _ => None,
    });
    consult(&client, judging, Scope::Namespaces(namespaces.collect()), engine).await?;
    Ok(default.to_owned())
}

/// Teaches `engine` about a cluster that holds just the objects at `paths`.
pub fn from_files(paths: &[PathBuf], default_namespace: &str, engine: &mut Engine) -> anyhow::Result<()> {
    let mut snapshot = Snapshot::default();
    for path in paths {
        let mut is_empty = true;
        for source in manifest::all_sources(path) {
            let source = source.map_err(fatal)?;
            for item in manifest::items(&source) {
                let (start, object) = object(item).map_err(fatal)?;
                snapshot.add(object, default_namespace).map_err(|error| {
                    let line = source.text[..start].split('\n').count();
                    anyhow::anyhow!(inert(&format!("{}:{line}: {error}", source.name)))
                })?;
                is_empty = false;
            }
        }
        if is_empty {
            bail!("{} holds no object", inert(&path.to_string_lossy()));
        }
    }
    for note in snapshot.teach(engine) {
        anstream::eprintln!("note: {}", inert(&note));
    }
    if engine.facts.is_empty() && engine.target.discovered.is_none() {
        anstream::eprintln!("warning: --cluster-from found no object of a kind that rules consult");
    }
    Ok(())
}

/// Counts the objects among `inputs` as applied.
pub fn assume(inputs: &[Input], namespace: &str, engine: &mut Engine) {
    let objects = items(inputs).flat_map(object).map(|(_, object)| object);
    knowledge::assume(Arc::make_mut(&mut engine.facts), objects, namespace);
}

/// Counts only the training runtimes among `inputs` as applied, for a command that knows nothing else of the cluster.
pub fn assume_runtimes(inputs: &[Input], namespace: Option<&str>, engine: &mut Engine) {
    let name = Kind::TrainingRuntime.name();
    for input in inputs {
        if matches!(input, Input::Manifests(source) if source.text.contains(name)) {
            let runtimes = items(std::slice::from_ref(input)).filter_map(|item| match item {
                Item::Workload(manifest) if Kind::RUNTIMES.contains(&manifest.kind) => Some(manifest.to_value()),
                _ => None,
            });
            knowledge::assume(Arc::make_mut(&mut engine.facts), runtimes, namespace.unwrap_or("default"));
        }
    }
}

fn items(inputs: &[Input]) -> impl Iterator<Item = Item<'_>> {
    let sources = inputs.iter().filter_map(|input| match input {
        Input::Manifests(source) | Input::OtherKinds(source) => Some(source),
        Input::PassedOver(_) | Input::Failed(_) => None,
    });
    sources.flat_map(manifest::items)
}

/// An item of any kind, and the offset at which it starts.
fn object(item: Item<'_>) -> Result<(usize, Value), Problem> {
    match item {
        Item::Workload(manifest) => Ok((manifest.start(), manifest.to_value())),
        Item::Other(node) => Ok((node.span.start, node.to_value())),
        Item::Problem(problem) => Err(problem),
    }
}

/// Turns a problem into a fatal error. Use it for a file without which no verdict could be trusted.
pub fn fatal(problem: Problem) -> anyhow::Error {
    let line = problem.location.map(|location| format!(":{}", location.line)).unwrap_or_default();
    anyhow::anyhow!(inert(&format!("{}{line}: {}", problem.file, problem.message)))
}
