//! Self-managed certificates: one CA and one leaf for all replicas, kept in a Secret.
//!
//! There is no leader. Every replica takes the step that is due and writes it with the resource version that it read,
//! so one write wins and the others see it through their watch. Only what has come back from the API server is served.

mod keyring;

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt as _};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

pub use self::keyring::IssueSettings;
use self::keyring::{Data, Keyring};
use super::cache::{self, Cached, ObjectWatch};
use super::client::{api_server_time, bounded, describe, status_code};
use super::installation::Installation;
use super::rbac::{Permission, Verb};
use super::webhooks::{Hook, WebhookConfiguration, Webhooks};
use crate::tls::{self, Offer, Unavailable};

/// The annotation on the Secret that requests a rotation now: `leaf`, `ca` or `retire`. The rotating write removes it.
pub const ROTATE: &str = "anteroom.dev/rotate";

const FIELD_MANAGER: &str = "anteroom-certificates";
const RETRY: Duration = Duration::from_secs(2);
/// How long a replica that never saw the certificates waits for another replica to restore an empty Secret.
const RESTORE_TIME: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{}", describe(.0))]
    Api(Box<kube::Error>),
    #[error(transparent)]
    Tls(#[from] tls::Error),
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        Self::Api(Box::new(error))
    }
}

pub fn permissions(installation: &Installation) -> Vec<Permission> {
    [Verb::Get, Verb::List, Verb::Watch, Verb::Update].map(|verb| permission(verb, installation)).into()
}

fn permission(verb: Verb, installation: &Installation) -> Permission {
    Permission::on::<Secret>(verb).within(&installation.namespace).named(&installation.secret())
}

/// Keeps the Secret and every `caBundle` in order.
pub struct CertificateRotator {
    api: Api<Secret>,
    name: String,
    secret: ObjectWatch<Secret>,
    webhooks: Webhooks,
    settings: IssueSettings,
    /// How long a bundle must have been published before the API servers are assumed to have it. They do not confirm
    /// it.
    overlap: Duration,
    /// The Secret's last good data. It restores an emptied or replaced Secret, so the API server needs no new CA.
    last_good: Option<Data>,
    /// When this replica first found the Secret empty, with nothing to restore.
    empty_since: Option<Instant>,
    /// The bundle that every configuration has, and since when this replica has seen that.
    published: Option<(Vec<u8>, Instant)>,
}

impl CertificateRotator {
    pub fn new(
        client: &Client,
        installation: &Installation,
        webhooks: Webhooks,
        settings: IssueSettings,
        overlap: Duration,
    ) -> Self {
        let api = Api::namespaced(client.clone(), &installation.namespace);
        let secret = cache::follow(api.clone(), permission(Verb::Watch, installation));
        Self {
            api,
            name: installation.secret(),
            secret,
            webhooks,
            settings,
            overlap,
            last_good: None,
            empty_since: None,
            published: None,
        }
    }

    /// Starts the work, and returns the certificates to serve. Once `stopping`, it follows the Secret and writes nothing.
    pub fn start(mut self, stopping: CancellationToken) -> watch::Receiver<Offer> {
        let (sender, offers) = watch::channel(self.offer());
        // Tick often enough to time the shorter of the two periods.
        let tick =
            (self.overlap.min(self.settings.leaf_lifetime) / 10).clamp(Duration::from_secs(1), Duration::from_mins(1));
        tokio::spawn(async move {
            loop {
                let offer = self.offer();
                sender.send_if_modified(|offered| std::mem::replace(offered, offer) != *offered);
                let outcome = if stopping.is_cancelled() { Ok(()) } else { self.reconcile().await };
                let pause = match outcome {
                    Ok(()) if self.last_good.is_none() => RETRY,
                    Ok(()) => tick,
                    // A conflict means that another replica wrote first. The watch will deliver its change.
                    Err(Error::Api(error)) if status_code(&error) == Some(409) => RETRY,
                    Err(error) => {
                        tracing::warn!(%error, secret = self.name, "cannot update the certificates");
                        RETRY
                    }
                };
                tokio::select! {
                    Ok(()) = self.secret.changed() => {}
                    () = self.webhooks.changed() => {}
                    () = tokio::time::sleep(pause) => {}
                }
            }
        });
        offers
    }

    fn offer(&mut self) -> Offer {
        let name = &self.name;
        let problem = match &*self.secret.borrow() {
            Cached::Unsynced => format!("the Secret {name} has not been read yet"),
            Cached::Absent => format!("the Secret {name} does not exist; apply the manifests again"),
            Cached::Present(secret) => match read(secret) {
                Ok(keyring) => {
                    self.last_good.clone_from(&secret.data);
                    return Ok(keyring.material());
                }
                Err(error) => format!("the Secret {name} has not been filled yet: {error}"),
            },
        };
        Err(Unavailable(problem))
    }

    async fn reconcile(&mut self) -> Result<(), Error> {
        let Cached::Present(secret) = self.secret.borrow().clone() else { return Ok(()) };
        let mut secret = Secret::clone(&secret);
        let mut keyring = match (read(&secret), &self.last_good) {
            (Ok(keyring), _) => keyring,
            (Err(_), Some(data)) => {
                return self.store(secret, &Keyring::read(data)?, "restored the certificates").await;
            }
            (Err(_), None) => {
                if self.empty_since.get_or_insert_with(Instant::now).elapsed() < RESTORE_TIME
                    && self.may_have_had_a_ca()
                {
                    return Ok(());
                }
                let keyring = Keyring::generate(&self.settings, self.now().await?)?;
                return self.store(secret, &keyring, "issued a CA and a leaf").await;
            }
        };

        // A bundle that cannot be published must not hold up the leaf's renewal.
        let bundle = keyring.bundle();
        let publication = self.publish(&bundle).await;

        let annotation = secret.annotations_mut().remove(ROTATE);
        let request = annotation.as_deref().and_then(|text| {
            text.parse().inspect_err(|error| tracing::warn!(%error, "ignoring the annotation {ROTATE}")).ok()
        });
        let bundle_is_known = self.published_for(bundle).is_some_and(|time| time >= self.overlap);
        if annotation.is_none() && keyring.due(&self.settings, bundle_is_known, Timestamp::now()).is_none() {
            return publication;
        }
        match keyring.advance(&self.settings, request, bundle_is_known, self.now().await?)? {
            Some(step) => self.store(secret, &keyring, &step.to_string()).await?,
            None if annotation.is_some() => self.store(secret, &keyring, "nothing to rotate").await?,
            None => {}
        }
        publication
    }

    /// The earlier of this machine's time and the API server's, since what is issued must be valid for both.
    async fn now(&self) -> Result<Timestamp, Error> {
        let theirs = api_server_time(&self.api.clone().into_client()).await?;
        Ok(Timestamp::now().min(theirs.unwrap_or(Timestamp::MAX)))
    }

    /// Whether a CA may already exist. If so, other replicas may be using it, and a new CA would cut them off at once.
    fn may_have_had_a_ca(&self) -> bool {
        Hook::BOTH.into_iter().any(|hook| match self.webhooks.get(hook) {
            Cached::Unsynced => true,
            Cached::Absent => false,
            Cached::Present(configuration) => !has_bundle(&configuration, &[]),
        })
    }

    async fn store(&self, secret: Secret, keyring: &Keyring, what: &str) -> Result<(), Error> {
        let secret = Secret { data: Some(keyring.write()), ..secret };
        let params = PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PostParams::default() };
        bounded(self.api.replace(&self.name, &params, &secret)).await?;
        tracing::info!(secret = self.name, "{what}");
        Ok(())
    }

    async fn publish(&self, bundle: &[u8]) -> Result<(), Error> {
        for hook in Hook::BOTH {
            let Cached::Present(configuration) = self.webhooks.get(hook) else { continue };
            if has_bundle(&configuration, bundle) {
                continue;
            }
            // Reread the Secret first: this replica's cache may be stale, and publishing an older bundle would withdraw
            // a CA.
            if read(&bounded(self.api.get(&self.name)).await?)?.bundle() != bundle {
                return Ok(());
            }
            let config = json!({"caBundle": ByteString(bundle.to_vec())});
            let entries =
                configuration.webhooks.iter().map(|entry| json!({"name": entry.name, "clientConfig": config}));
            self.webhooks.apply(hook, &configuration, FIELD_MANAGER, entries.collect()).await?;
            tracing::info!(configuration = hook.kind(), "published the CA bundle");
        }
        Ok(())
    }

    /// For how long every configuration has had `bundle`.
    fn published_for(&mut self, bundle: Vec<u8>) -> Option<Duration> {
        let everywhere = Hook::BOTH.into_iter().all(|hook| match self.webhooks.get(hook) {
            Cached::Unsynced => false,
            Cached::Absent => true,
            Cached::Present(configuration) => has_bundle(&configuration, &bundle),
        });
        self.published.take_if(|(seen, _)| !everywhere || *seen != bundle);
        everywhere.then(|| self.published.get_or_insert((bundle, Instant::now())).1.elapsed())
    }
}

fn read(secret: &Secret) -> Result<Keyring, tls::Error> {
    Keyring::read(secret.data.as_ref().unwrap_or(&Data::new()))
}

fn has_bundle(configuration: &WebhookConfiguration, bundle: &[u8]) -> bool {
    configuration.webhooks.iter().all(|entry| entry.ca_bundle() == bundle)
}
