//! Judging the workloads that a cluster already holds.

use futures::TryStreamExt;
use jiff::Timestamp;
use kube::Client;
use serde_json::Value;

use super::client::status_code;
use super::knowledge::resource::Resource;
use crate::engine::{Engine, Stage, Submission, Verdict};
use crate::model::Kind;

/// One stored object, and what would be said if it were created now.
pub struct Judged<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub verdict: Verdict,
    /// How many more objects of this kind are known to follow.
    pub remaining: usize,
}

/// Judges the objects of `kind` in one namespace, or else in all. Only a page of them is held at a time. Returns
/// whether the cluster has that kind at all.
pub async fn judge_all(
    client: &Client,
    engine: &Engine,
    kind: Kind,
    namespace: Option<&str>,
    mut each: impl FnMut(Judged<'_>),
) -> kube::Result<bool> {
    let creation = Submission::create(kind, Timestamp::now());
    let mut pages = Resource::from(kind).pages(client, namespace);
    loop {
        let page = match pages.try_next().await {
            Ok(Some(page)) => page,
            Ok(None) => return Ok(true),
            Err(error) if status_code(&error) == Some(404) => return Ok(false),
            Err(error) => return Err(error),
        };
        let beyond = page.remaining.and_then(|count| usize::try_from(count).ok()).unwrap_or(0);
        for (stored, left) in page.objects.iter().zip((0..page.objects.len()).rev()) {
            let mut object: Value = serde_json::from_str(stored.json()).map_err(kube::Error::SerdeError)?;
            let verdict = engine.run(Stage::WEBHOOKS, &creation, &mut object);
            each(Judged { namespace: stored.namespace(), name: stored.name(), verdict, remaining: beyond + left });
        }
    }
}
