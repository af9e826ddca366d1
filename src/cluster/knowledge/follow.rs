//! Keeps what a server's engine knows of the cluster current. Each function spawns its tasks and returns.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use tokio::sync::watch;

use super::cache::Store;
use super::deployment::OperatorDeployment;
use super::discovery::{self, DEPLOYMENTS, Discovery};
use super::resource::Raw;
use super::vetting::Vetting;
use super::watch::{Mirror, sync};
use super::{Source, SourceMetrics, published};
use crate::cluster::client::describe;
use crate::engine::{Engine, SharedEngine};
use crate::facts::Facts;

/// How often what is not watched is read: the API server's version, the operators' rights and the operators' ConfigMaps.
const POLL_INTERVAL: Duration = Duration::from_secs(30);

/// Follows one source of facts.
pub fn facts(source: Source, client: &Client, engine: &SharedEngine, metrics: &SourceMetrics) {
    let mirror = FactsMirror { source, store: source.store(), engine: Arc::clone(engine) };
    tokio::spawn(sync(client.clone(), source.resources(), mirror, metrics.of(source.to_string())));
}

struct FactsMirror {
    source: Source,
    store: Box<dyn Store>,
    engine: SharedEngine,
}

impl FactsMirror {
    fn install(&self, store: &dyn Store) {
        self.engine.rcu(|engine| {
            let mut facts = Facts::clone(&engine.facts);
            store.install(&mut facts);
            Engine { facts: Arc::new(facts), ..Engine::clone(engine) }
        });
    }
}

impl Mirror for FactsMirror {
    fn blank(&self) -> Self {
        Self { source: self.source, store: self.source.store(), engine: Arc::clone(&self.engine) }
    }

    fn put(&mut self, object: &Raw) -> bool {
        self.store.put(object)
    }

    fn remove(&mut self, object: &Raw) -> bool {
        self.store.remove(object)
    }

    fn publish(&mut self) -> usize {
        self.store.mark_read(None);
        self.install(&*self.store);
        self.store.count()
    }

    fn withdraw(&self) {
        self.install(&*self.source.store());
    }
}

/// Follows the versions of Kubernetes and the operators, and the operators' gates. They count as uncertain from this
/// call until they are discovered. `report` receives the genuine operators as JSON, to be published.
pub fn target(client: &Client, engine: &SharedEngine, metrics: &SourceMetrics, report: watch::Sender<Option<String>>) {
    set_discovered(engine, &Discovery::default());
    let (sender, deployments) = watch::channel(None);
    let mirror = OperatorsMirror { found: BTreeMap::new(), sender };
    tokio::spawn(sync(client.clone(), vec![DEPLOYMENTS], mirror, metrics.of("operators".to_owned())));
    tokio::spawn(rediscover(client.clone(), deployments, Arc::clone(engine), metrics.clone(), report));
}

fn set_discovered(engine: &SharedEngine, learned: &Discovery) {
    engine.rcu(|engine| {
        let mut engine = Engine::clone(engine);
        learned.install(&mut engine);
        engine
    });
}

/// `None` while the Deployments cannot be read.
type OperatorDeployments = Option<Vec<OperatorDeployment>>;

async fn rediscover(
    client: Client,
    mut deployments: watch::Receiver<OperatorDeployments>,
    engine: SharedEngine,
    metrics: SourceMetrics,
    report: watch::Sender<Option<String>>,
) {
    let mut vetting = Vetting::default();
    let mut last = Discovery::default();
    loop {
        let found = deployments.borrow_and_update().clone();
        let mut learned = match found {
            Some(found) => discover_among(&client, &mut vetting, found, &report).await,
            None => {
                let mut learned = discovery::discover(&client, None).await;
                // Keep the last known accounts, so that an outage does not get the operators' own writes denied.
                learned.discovered.accounts.clone_from(&last.discovered.accounts);
                learned
            }
        };
        // Keep the last known Kubernetes version if the API server did not answer this time.
        let profile = &mut learned.discovered.profile;
        profile.kubernetes = profile.kubernetes.or(last.discovered.profile.kubernetes);
        if learned != last {
            set_discovered(&engine, &learned);
            announce(&learned, &last, &metrics);
            last = learned;
        }
        if let Ok(Err(_closed)) = tokio::time::timeout(POLL_INTERVAL, deployments.changed()).await {
            return;
        }
    }
}

async fn discover_among(
    client: &Client,
    vetting: &mut Vetting,
    found: Vec<OperatorDeployment>,
    report: &watch::Sender<Option<String>>,
) -> Discovery {
    let vetted = discovery::examine(client, vetting, found).await;
    let mut learned = discovery::discover(client, Some(&vetted.genuine)).await;
    learned.doubts.extend(vetted.complaints());
    match &vetted.failure {
        Some(error) => learned.doubts.push(format!("cannot check the operators' accounts: {}", describe(error))),
        None => _ = report.send_replace(Some(published::encode(&vetted.genuine))),
    }
    learned
}

fn announce(learned: &Discovery, last: &Discovery, metrics: &SourceMetrics) {
    let profile = &learned.discovered.profile;
    let versions = [
        ("kubernetes", profile.kubernetes),
        ("kuberay", profile.kuberay),
        ("jobset", profile.jobset),
        ("kueue", profile.kueue),
        ("trainer", profile.trainer),
    ];
    metrics.set_versions(versions.iter().filter_map(|&(component, version)| Some((component, version?.to_string()))));
    if learned.discovered != last.discovered {
        let [kubernetes, kuberay, jobset, kueue, trainer] =
            versions.map(|(_, version)| version.map(|version| version.to_string()));
        let gates: Vec<_> = profile.gates.0.iter().map(|(gate, is_on)| format!("{gate}={is_on}")).collect();
        tracing::info!(kubernetes, kuberay, jobset, kueue, trainer, gates = gates.join(","), "discovered");
    }
    for doubt in learned.doubts.iter().filter(|doubt| !last.doubts.contains(doubt)) {
        tracing::warn!("{doubt}");
    }
}

struct OperatorsMirror {
    found: BTreeMap<(String, String), OperatorDeployment>,
    sender: watch::Sender<OperatorDeployments>,
}

fn key(object: &Raw) -> (String, String) {
    (object.namespace().to_owned(), object.name().to_owned())
}

impl Mirror for OperatorsMirror {
    fn blank(&self) -> Self {
        Self { found: BTreeMap::new(), sender: self.sender.clone() }
    }

    fn put(&mut self, object: &Raw) -> bool {
        match OperatorDeployment::recognise(object.json()) {
            Some(found) => self.found.insert(key(object), found.clone()) != Some(found),
            None => self.remove(object),
        }
    }

    fn remove(&mut self, object: &Raw) -> bool {
        self.found.remove(&key(object)).is_some()
    }

    fn publish(&mut self) -> usize {
        self.sender.send_replace(Some(self.found.values().cloned().collect()));
        self.found.len()
    }

    fn withdraw(&self) {
        self.sender.send_if_modified(|deployments| deployments.take().is_some());
    }
}
