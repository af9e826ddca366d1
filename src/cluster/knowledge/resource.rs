//! Objects of any resource, left as JSON text until somebody picks the fields that they need.

use std::borrow::Cow;

use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use kube::api::{ApiResource, ListParams, ObjectMeta};
use kube::core::{DynamicResourceScope, GroupVersionKind};
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::cluster::client::{WATCH_SECONDS, bounded, within};
use crate::cluster::rbac::{Permission, Verb};
use crate::model::Kind;

/// Objects per page. It is small because a page is held in memory twice, and any object may have 256 KiB of
/// annotations.
const PAGE_SIZE: u32 = 50;
/// Objects per page for kinds with a Pod template, which may be as large as etcd allows, 1.5 MiB.
const SMALL_PAGE_SIZE: u32 = 10;
/// How long to wait for a page. The API server's own timeout for a list is one minute.
const PAGE_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(70);

/// One object. With `METADATA_ONLY`, the API server is asked to leave out all else.
#[derive(Clone, Debug)]
pub struct Raw<const METADATA_ONLY: bool = false> {
    /// The name, namespace and resource version alone.
    metadata: ObjectMeta,
    json: Box<RawValue>,
}

impl Raw {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    /// Empty for a cluster-wide object.
    pub fn namespace(&self) -> &str {
        self.metadata.namespace.as_deref().unwrap_or_default()
    }

    pub fn json(&self) -> &str {
        self.json.get()
    }
}

impl<const METADATA_ONLY: bool> Raw<METADATA_ONLY> {
    fn plain(self) -> Raw {
        Raw { metadata: self.metadata, json: self.json }
    }
}

impl<'de, const METADATA_ONLY: bool> Deserialize<'de> for Raw<METADATA_ONLY> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Names,
        }

        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Names {
            name: Option<String>,
            namespace: Option<String>,
            resource_version: Option<String>,
        }

        let json = Box::<RawValue>::deserialize(deserializer)?;
        let Head { metadata } = serde_json::from_str(json.get()).map_err(D::Error::custom)?;
        let Names { name, namespace, resource_version } = metadata;
        Ok(Self { metadata: ObjectMeta { name, namespace, resource_version, ..ObjectMeta::default() }, json })
    }
}

impl<const METADATA_ONLY: bool> kube::Resource for Raw<METADATA_ONLY> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn metadata_api() -> bool {
        METADATA_ONLY
    }

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.kind)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.group)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.version)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        Cow::from(&resource.plural)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

/// One version of a resource, and how much of each object is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub group: &'static str,
    pub version: &'static str,
    pub plural: &'static str,
    pub metadata_only: bool,
    page_size: u32,
}

/// Part of a list.
pub struct Page {
    pub objects: Vec<Raw>,
    /// How many more there are, if the API server says.
    pub remaining: Option<i64>,
    next: Option<String>,
}

impl From<Kind> for Resource {
    fn from(kind: Kind) -> Self {
        Self::new(kind.group(), kind.version(), kind.plural()).with_large_objects()
    }
}

impl Resource {
    pub const fn new(group: &'static str, version: &'static str, plural: &'static str) -> Self {
        Self { group, version, plural, metadata_only: false, page_size: PAGE_SIZE }
    }

    pub const fn metadata(self) -> Self {
        Self { metadata_only: true, page_size: PAGE_SIZE, ..self }
    }

    pub const fn with_large_objects(self) -> Self {
        Self { page_size: SMALL_PAGE_SIZE, ..self }
    }

    /// The permissions that [`watch`](Self::watch) needs.
    pub fn cache_permissions(self) -> [Permission; 2] {
        Verb::CACHE.map(|verb| Permission::new(verb, self.group, self.plural))
    }

    fn api<const METADATA_ONLY: bool>(self, client: &Client, namespace: Option<&str>) -> Api<Raw<METADATA_ONLY>> {
        let resource =
            ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(self.group, self.version, ""), self.plural);
        match namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
            None => Api::all_with(client.clone(), &resource),
        }
    }

    pub async fn get(self, client: &Client, namespace: Option<&str>, name: &str) -> kube::Result<Raw> {
        bounded(self.api(client, namespace).get(name)).await
    }

    /// The objects of one namespace, or else of all.
    pub fn pages<'c>(self, client: &'c Client, namespace: Option<&'c str>) -> BoxStream<'c, kube::Result<Page>> {
        self.pages_matching(client, namespace, ListParams::default().limit(self.page_size))
    }

    /// Like [`pages`](Self::pages), with the selectors and the page size of `first`.
    pub fn pages_matching<'c>(
        self,
        client: &'c Client,
        namespace: Option<&'c str>,
        first: ListParams,
    ) -> BoxStream<'c, kube::Result<Page>> {
        let pages = stream::try_unfold(Some(first), move |params| async move {
            let Some(params) = params else { return Ok(None) };
            let page = match self.metadata_only {
                true => page(self.api::<true>(client, namespace), &params).await?,
                false => page(self.api::<false>(client, namespace), &params).await?,
            };
            let next = page.next.as_deref().map(|token| params.continue_token(token));
            Ok(Some((page, next)))
        });
        pages.boxed()
    }

    /// Lists every object in pages, and then reports each change.
    pub fn watch(self, client: &Client) -> BoxStream<'static, watcher::Result<Event<Raw>>> {
        self.watch_within(client, None)
    }

    /// Like [`watch`](Self::watch), for one namespace or else for all.
    pub fn watch_within(
        self,
        client: &Client,
        namespace: Option<&str>,
    ) -> BoxStream<'static, watcher::Result<Event<Raw>>> {
        let config = watcher::Config::default().page_size(self.page_size).timeout(WATCH_SECONDS);
        if !self.metadata_only {
            return watcher::watcher(self.api(client, namespace), config).boxed();
        }
        let plain = |event: Event<Raw<true>>| match event {
            Event::Init => Event::Init,
            Event::InitApply(object) => Event::InitApply(object.plain()),
            Event::InitDone => Event::InitDone,
            Event::Apply(object) => Event::Apply(object.plain()),
            Event::Delete(object) => Event::Delete(object.plain()),
        };
        watcher::watcher(self.api(client, namespace), config).map_ok(plain).boxed()
    }
}

async fn page<const METADATA_ONLY: bool>(api: Api<Raw<METADATA_ONLY>>, params: &ListParams) -> kube::Result<Page> {
    let list = within(PAGE_TIMEOUT, api.list(params)).await?;
    Ok(Page {
        objects: list.items.into_iter().map(Raw::plain).collect(),
        remaining: list.metadata.remaining_item_count,
        next: list.metadata.continue_.filter(|token| !token.is_empty()),
    })
}
