//! Decoding a review, in one pass and without copying.

use std::borrow::Cow;

use serde::Deserialize;

use super::Route;
use crate::model::Document;
use crate::model::wording::{escaped, quoted};

pub(super) const API_VERSION: &str = "admission.k8s.io/v1";
pub(super) const KIND: &str = "AdmissionReview";

/// A body that cannot be answered with a review. No message repeats a value from the object.
#[derive(Debug, thiserror::Error)]
pub enum BadReview {
    #[error("the body is not JSON: it is not UTF-8 after byte {}", .0.valid_up_to())]
    Encoding(#[from] std::str::Utf8Error),
    #[error("the body is not JSON: {0}")]
    Syntax(serde_json::Error),
    #[error("the body is not an AdmissionReview: {}", escaped(&.0.to_string()))]
    Shape(serde_json::Error),
    #[error("the body has apiVersion {} and kind {}, but only {API_VERSION} {KIND} is served", quoted(.0), quoted(.1))]
    Version(String, String),
    #[error("the AdmissionReview has no {0}")]
    Missing(&'static str),
    #[error("a review of kind {} was sent to {}; check the webhook's path", quoted(.0), .1.path())]
    WrongRoute(String, Route),
}

impl From<serde_json::Error> for BadReview {
    fn from(error: serde_json::Error) -> Self {
        if error.is_data() { Self::Shape(error) } else { Self::Syntax(error) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    Delete,
    Connect,
}

impl Operation {
    pub const ALL: [Self; 4] = [Self::Create, Self::Update, Self::Delete, Self::Connect];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct Envelope<'a> {
    #[serde(borrow, default)]
    api_version: Cow<'a, str>,
    #[serde(borrow, default)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    request: Option<Review<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(super) struct Review<'a> {
    #[serde(borrow)]
    pub uid: Cow<'a, str>,
    pub operation: Operation,
    #[serde(borrow, default)]
    pub namespace: Cow<'a, str>,
    #[serde(borrow)]
    pub object: Option<Document<'a>>,
    #[serde(borrow)]
    pub old_object: Option<Document<'a>>,
    pub dry_run: Option<bool>,
    #[serde(borrow)]
    kind: Option<GroupKind<'a>>,
    #[serde(borrow, default)]
    sub_resource: Cow<'a, str>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct GroupKind<'a> {
    #[serde(borrow)]
    kind: Cow<'a, str>,
}

impl<'a> Review<'a> {
    pub fn decode(body: &'a [u8]) -> Result<Self, BadReview> {
        // Checking the encoding once is much quicker than letting the parser check each string.
        let envelope: Envelope<'a> = serde_json::from_str(std::str::from_utf8(body)?)?;
        if envelope.api_version != API_VERSION || envelope.kind != KIND {
            return Err(BadReview::Version(envelope.api_version.into(), envelope.kind.into()));
        }
        envelope.request.ok_or(BadReview::Missing("request"))
    }

    /// `None` for a deletion or a write to a subresource, which are never stood in the way of.
    pub fn judged_object(&self, route: Route) -> Result<Option<&Document<'a>>, BadReview> {
        if matches!(self.operation, Operation::Delete | Operation::Connect) || !self.sub_resource.is_empty() {
            return Ok(None);
        }
        match &self.kind {
            Some(sent) if sent.kind != route.kind.name() => Err(BadReview::WrongRoute(sent.kind.to_string(), route)),
            _ => self.object.as_ref().map(Some).ok_or(BadReview::Missing("request.object")),
        }
    }
}
