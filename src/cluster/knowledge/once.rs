//! The same knowledge that a server follows, read once for a command.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::TryStreamExt;
use futures::future::{join_all, join3};
use kube::Client;

use super::cache::Store;
use super::discovery::Vetted;
use super::metrics::{Outage, SourceState};
use super::resource::Resource;
use super::{Source, discovery, published};
use crate::cluster::client::{bounded, describe, status_code};
use crate::cluster::installed::{Installed, NoConfig};
use crate::engine::Engine;
use crate::model::Format;

/// The namespaces of the objects to be judged. Reading only those works for a user without cluster-wide permissions.
#[derive(Clone, Debug)]
pub enum Scope {
    Everywhere,
    Namespaces(BTreeSet<String>),
}

/// Which configuration to judge by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConfigChoice {
    /// The one that the engine has.
    Given,
    /// The webhook's, if that can be read.
    Installed,
}

/// What the user should be told.
#[derive(Default)]
struct Notes {
    lines: Vec<String>,
    /// What the user may not read. It all goes on one line.
    forbidden: Vec<String>,
}

/// Gives `engine` what the webhook knows about the cluster. The notes that it returns say which configuration is used
/// and what could not be learned. It fails only if the cluster does not answer, or does not know who is asking.
pub async fn learn(
    client: &Client,
    engine: &mut Engine,
    mut scope: Scope,
    choice: ConfigChoice,
) -> kube::Result<Vec<String>> {
    if let Scope::Namespaces(names) = &mut scope {
        // Drop invalid namespace names, since the names come from files and go into URLs.
        names.retain(|name| Format::Label.accepts(name));
    }
    bounded(client.apiserver_version()).await?;
    let reads = join_all(Source::all().map(|source| read(client, source, &scope)));
    let (reads, operators, installed) = join3(reads, discovery::operators(client), Installed::read(client)).await;

    let mut notes = Notes::default();
    if choice == ConfigChoice::Installed {
        configure(engine, &installed, &mut notes);
    }
    let operators = genuine_operators(operators, &installed, &mut notes);
    let learned = discovery::discover(client, operators.as_deref()).await;
    learned.install(engine);
    notes.lines.extend(learned.doubts);
    for (source, read) in Source::all().zip(reads) {
        match read {
            Ok(store) => store.install(Arc::make_mut(&mut engine.facts)),
            Err(Outage { state: SourceState::Absent, .. }) => {}
            Err(Outage { state: SourceState::Forbidden, .. }) => notes.forbidden.push(source.to_string()),
            Err(Outage { reason, .. }) => notes.lines.push(format!("the rules on {source} are off: {reason}")),
        }
    }
    if !notes.forbidden.is_empty() {
        let name = &installed.installation.name;
        notes.lines.push(format!(
            "left out, since you may not read them: {}; the chart's roles {name}-reader and {name}-namespace-reader \
             allow it",
            notes.forbidden.join(", ")
        ));
    }
    Ok(notes.lines)
}

fn configure(engine: &mut Engine, installed: &Installed, notes: &mut Notes) {
    match installed.config() {
        Ok((config, which)) => {
            *engine = engine.configured(Arc::new(config));
            notes.lines.push(format!("using {which}"));
        }
        Err(NoConfig::Forbidden) => notes.forbidden.push("the installed configuration".to_owned()),
        Err(reason) => notes.lines.push(format!("not using the installed configuration: {reason}")),
    }
}

/// The operators that passed vetting. Few users may create SubjectAccessReviews, so the others get the operators that
/// the webhook has published. An unvetted Deployment is never trusted. `None` if neither is available.
fn genuine_operators(
    own_findings: kube::Result<Vetted>,
    installed: &Installed,
    notes: &mut Notes,
) -> Option<Vec<discovery::OperatorDeployment>> {
    let error = match own_findings {
        Ok(vetted) => {
            notes.lines.extend(vetted.complaints());
            return Some(vetted.genuine);
        }
        Err(error) => error,
    };
    if let Some(Ok(operators)) = installed.operators().map(published::decode) {
        return Some(operators);
    }
    if status_code(&error) == Some(403) {
        notes.forbidden.push("the operators' versions and gates".to_owned());
    } else {
        let reason = describe(&error);
        notes.lines.push(format!("rules that depend on an operator's version or gates may only warn: {reason}"));
    }
    None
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
