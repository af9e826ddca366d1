//! What is kept of an object's JSON.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::facts::kueue::{ClusterQueue, FlavorUsage};
use crate::facts::{Claim, DeviceClaim, Labels, Machine, Namespace, Resources};
use crate::model::Kind;

pub type Trim<T> = fn(&str) -> serde_json::Result<T>;

/// The wanted parts of an object. The rest is skipped unparsed.
#[derive(Deserialize)]
struct Parts<Metadata = IgnoredAny, Spec = IgnoredAny, Status = IgnoredAny> {
    #[serde(default)]
    metadata: Metadata,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
struct Labelled<T> {
    #[serde(default)]
    labels: T,
}

pub fn exists(_: &str) -> serde_json::Result<()> {
    Ok(())
}

pub fn whole<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json)
}

pub fn spec<T: DeserializeOwned + Default>(json: &str) -> serde_json::Result<T> {
    Ok(whole::<Parts<IgnoredAny, T>>(json)?.spec)
}

/// Like `spec`, but wrapped in `Some`, so that an unreadable object becomes `None` and not a plausible default spec.
pub fn some_spec<T: DeserializeOwned + Default>(json: &str) -> serde_json::Result<Option<T>> {
    spec(json).map(Some)
}

pub fn claim_template(json: &str) -> serde_json::Result<Option<DeviceClaim>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Template {
        spec: DeviceClaim,
    }

    Ok(Some(spec::<Template>(json)?.spec))
}

pub fn cluster_queue(json: &str) -> serde_json::Result<Option<ClusterQueue>> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Status {
        flavors_reservation: Box<[FlavorUsage]>,
    }

    let Parts::<IgnoredAny, ClusterQueue, Status> { mut spec, status, .. } = whole(json)?;
    spec.reserved = status.flavors_reservation;
    Ok(Some(spec))
}

pub fn namespace(json: &str) -> serde_json::Result<Namespace> {
    Ok(whole::<Parts<Labelled<Namespace>>>(json)?.metadata.labels)
}

pub fn node(json: &str) -> serde_json::Result<Machine> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Status {
        allocatable: Resources,
    }

    let Parts::<Labelled<Labels>, IgnoredAny, Status> { metadata, status, .. } = whole(json)?;
    Ok(Machine { labels: metadata.labels, allocatable: status.allocatable })
}

pub fn claim(json: &str) -> serde_json::Result<Claim> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Metadata {
        deletion_timestamp: Option<IgnoredAny>,
        owner_references: Vec<Owner>,
    }

    #[derive(Deserialize)]
    struct Owner {
        kind: String,
        name: Box<str>,
    }

    let Parts::<Metadata, serde_json::Value> { metadata, spec, .. } = whole(json)?;
    let owner = metadata.owner_references.into_iter().find(|owner| owner.kind == Kind::JobSet.name());
    let terminating = metadata.deletion_timestamp.is_some();
    Ok(Claim { spec: spec.to_string().into(), job_set: owner.map(|owner| owner.name), terminating })
}
