//! Lists every kind that bears on a workload, all at once and in pages.

use std::cell::RefCell;

use futures::TryStreamExt;
use futures::future::join_all;
use jiff::Timestamp;
use kube::Client;
use kube::api::ListParams;
use serde_json::Value;

use super::{Collector, InvalidObject, Witness};
use crate::cluster::client::{api_server_time, bounded, describe, status_code};
use crate::cluster::knowledge::Source;
use crate::cluster::knowledge::resource::{Raw, Resource};
use crate::model::Kind;

pub(super) const PODS: Resource = Resource::new("", "v1", "pods");
const PAGE_SIZE: u32 = 500;
/// The page size for kinds with large objects: those that hold Pod templates, or a node's list of images.
const SMALL_PAGE_SIZE: u32 = 200;
/// How the operators' charts and manifests label their Deployments.
const OPERATOR_LABELS: &str =
    "app.kubernetes.io/name in (kuberay,kuberay-operator,jobset,kueue,trainer,kubeflow-trainer)";

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read the cluster: {}", describe(.0))]
    Unreachable(Box<kube::Error>),
    #[error("cannot list {kind}s, without which there is no answer: {}", describe(.error))]
    Essential { kind: &'static str, error: Box<kube::Error> },
}

/// One kind to list.
struct Listing<'n> {
    kind: &'static str,
    /// The API versions to try, in order of preference.
    versions: Vec<Resource>,
    namespace: Option<&'n str>,
    params: ListParams,
}

fn listings(namespace: Option<&str>) -> Vec<Listing<'_>> {
    let listing = |kind, versions, page_size| Listing {
        kind,
        versions,
        namespace,
        params: ListParams::default().limit(page_size),
    };
    let entries = ["v1beta2", "v1beta1"].map(|version| Resource::new("kueue.x-k8s.io", version, "workloads"));
    let mut listings = vec![
        listing("Pod", vec![PODS], PAGE_SIZE),
        listing("Event", vec![Resource::new("", "v1", "events")], 2 * PAGE_SIZE),
        listing("Job", vec![Resource::new("batch", "v1", "jobs")], SMALL_PAGE_SIZE),
        listing("Workload", entries.into(), SMALL_PAGE_SIZE),
        Listing {
            kind: "Deployment",
            versions: vec![Resource::new("apps", "v1", "deployments")],
            namespace: None,
            params: ListParams::default().limit(SMALL_PAGE_SIZE).labels(OPERATOR_LABELS),
        },
    ];
    listings.extend(Kind::ALL.map(|kind| listing(kind.name(), vec![kind.into()], SMALL_PAGE_SIZE)));
    for source in Source::all() {
        if !listings.iter().any(|listing| listing.kind == source.kind()) {
            let namespace = if source.is_namespaced() || source == Source::Namespaces { namespace } else { None };
            listings.push(Listing { namespace, ..listing(source.kind(), source.resources(), SMALL_PAGE_SIZE) });
        }
    }
    listings
}

/// Reads one namespace, or all if none is given. Whatever is forbidden is noted in the snapshot. Pods that `witness`
/// saw fail are added as it saw them, if they have been deleted since.
pub async fn read(
    client: &Client,
    namespace: Option<&str>,
    collector: Collector,
    witness: Option<&Witness>,
) -> Result<Collector, ReadError> {
    let unreachable = |error| ReadError::Unreachable(Box::new(error));
    // Check which API groups are served, because for most users a kind that is not installed gives 403, not 404.
    let groups = bounded(client.list_api_groups()).await.map_err(unreachable)?.groups;
    let is_served = |resource: &Resource| {
        let mut versions = groups.iter().filter(|group| group.name == resource.group).flat_map(|group| &group.versions);
        resource.group.is_empty() || versions.any(|served| served.version == resource.version)
    };
    let reader = Reader { client, collector: RefCell::new(collector), witness };
    let listings = listings(namespace);
    let results = join_all(listings.iter().map(|listing| reader.list(listing, &is_served))).await;

    let mut collector = reader.collector.into_inner();
    for (Listing { kind, .. }, result) in listings.into_iter().zip(results) {
        let Err(error) = result else { continue };
        if matches!(kind, "Pod" | "Job") {
            return Err(ReadError::Essential { kind, error: Box::new(error) });
        }
        let reason = if status_code(&error) == Some(403) { "forbidden".to_owned() } else { describe(&error) };
        collector.snapshot.unread.insert(kind.to_owned(), reason);
    }
    // The objects' times are by the cluster's clock, and the user's may be wrong.
    collector.snapshot.now = api_server_time(client).await.map_err(unreachable)?.unwrap_or_else(Timestamp::now);
    if let Some(witness) = witness {
        witness.testify(&mut collector);
    }
    Ok(collector)
}

struct Reader<'r> {
    client: &'r Client,
    collector: RefCell<Collector>,
    witness: Option<&'r Witness>,
}

impl Reader<'_> {
    async fn list(&self, listing: &Listing<'_>, is_served: &impl Fn(&Resource) -> bool) -> kube::Result<()> {
        for &resource in listing.versions.iter().filter(|resource| is_served(resource)) {
            match self.list_version(listing, resource).await {
                Err(error) if status_code(&error) == Some(404) => {}
                result => return result,
            }
        }
        Ok(())
    }

    async fn list_version(&self, listing: &Listing<'_>, resource: Resource) -> kube::Result<()> {
        if let ("Namespace", Some(name)) = (listing.kind, listing.namespace) {
            return self.add(listing.kind, resource, &resource.get(self.client, None, name).await?);
        }
        let mut pages = resource.pages_matching(self.client, listing.namespace, listing.params.clone());
        while let Some(page) = pages.try_next().await? {
            page.objects.iter().try_for_each(|object| self.add(listing.kind, resource, object))?;
        }
        Ok(())
    }

    fn add(&self, kind: &str, resource: Resource, raw: &Raw) -> kube::Result<()> {
        let object = with_type(kind, resource, raw).map_err(kube::Error::SerdeError)?;
        if kind == "Pod" && self.witness.is_some_and(|witness| witness.knows_better(&object)) {
            return Ok(());
        }
        let added = self.collector.borrow_mut().add(object);
        added.map_err(|error: InvalidObject| kube::Error::SerdeError(serde::de::Error::custom(error)))
    }
}

/// Parses `raw` and adds its `apiVersion` and `kind`, which the items of a list lack.
pub(super) fn with_type(kind: &str, resource: Resource, raw: &Raw) -> serde_json::Result<Value> {
    let mut object: serde_json::Map<String, Value> = serde_json::from_str(raw.json())?;
    let api_version = format!("{}/{}", resource.group, resource.version);
    object.insert("apiVersion".to_owned(), api_version.trim_start_matches('/').into());
    object.insert("kind".to_owned(), kind.into());
    Ok(object.into())
}
