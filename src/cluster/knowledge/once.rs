//! The same knowledge that a server follows, read once for a command.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::TryStreamExt;
use futures::future::{join, join_all};
use kube::Client;

use super::cache::Store;
use super::metrics::{Outage, SourceState};
use super::resource::Resource;
use super::{Source, discovery};
use crate::cluster::client::{bounded, describe, status_code};
use crate::engine::Engine;
use crate::model::Format;

/// Where the objects to be judged are. Asking only there lets a user without cluster-wide rights get an answer.
#[derive(Clone, Debug)]
pub enum Scope {
    Everywhere,
    Namespaces(BTreeSet<String>),
}

/// Fills in what `engine` knows about the cluster, and returns a note for each thing that could not be learned.
/// It fails only if the cluster does not answer, or does not know who is asking.
pub async fn learn(client: &Client, engine: &mut Engine, mut scope: Scope) -> kube::Result<Vec<String>> {
    if let Scope::Namespaces(names) = &mut scope {
        // They come from files, and go into URLs.
        names.retain(|name| Format::Label.accepts(name));
    }
    bounded(client.apiserver_version()).await?;
    let reads = join_all(Source::all().map(|source| read(client, source, &scope)));
    let (reads, deployed) = join(reads, discovery::deployed(client)).await;

    let mut notes = Vec::new();
    if let Err(error) = &deployed {
        notes.push(format!("rules that depend on an operator's version or gates may only warn: {}", describe(error)));
    }
    let learned = discovery::discover(client, deployed.ok()).await;
    engine.target.discovered = Some(learned.discovered);
    notes.extend(learned.doubts);
    for (source, read) in Source::all().zip(reads) {
        match read {
            Ok(store) => store.install(Arc::make_mut(&mut engine.facts)),
            Err(Outage { state: SourceState::Absent, .. }) => {}
            Err(Outage { reason, .. }) => notes.push(format!("the rules on {source} are off: {reason}")),
        }
    }
    Ok(notes)
}

async fn read(client: &Client, source: Source, scope: &Scope) -> Result<Box<dyn Store>, Outage> {
    let mut outage = Outage { state: SourceState::Absent, reason: String::new() };
    for resource in source.resources() {
        match read_version(client, source, resource, scope).await {
            Ok(store) => return Ok(store),
            Err(error) => outage = Outage::from(&error),
        }
        if outage.state != SourceState::Absent {
            break;
        }
    }
    Err(outage)
}

async fn read_version(
    client: &Client,
    source: Source,
    resource: Resource,
    scope: &Scope,
) -> kube::Result<Box<dyn Store>> {
    let mut store = source.store();
    let places = match scope {
        Scope::Namespaces(names) if source == Source::Namespaces => {
            for name in names {
                match resource.get(client, None, name).await {
                    Ok(namespace) => _ = store.put(&namespace),
                    Err(error) if status_code(&error) == Some(404) => {}
                    Err(error) => return Err(error),
                }
            }
            Vec::new()
        }
        Scope::Namespaces(names) if source.is_namespaced() => names.iter().map(|name| Some(name.as_str())).collect(),
        _ => vec![None],
    };
    for namespace in places {
        let mut pages = resource.pages(client, namespace);
        while let Some(page) = pages.try_next().await? {
            page.objects.iter().for_each(|object| _ = store.put(object));
        }
        store.mark_read(namespace);
    }
    Ok(store)
}
