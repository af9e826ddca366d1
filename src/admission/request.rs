//! Decoding a review, in one pass.

use serde::{Deserialize, Deserializer};

use super::Route;
use crate::model::Document;
use crate::model::wording::quoted;

pub(super) const API_VERSION: &str = "admission.k8s.io/v1";
pub(super) const KIND: &str = "AdmissionReview";

/// A body that cannot be answered with a review. No message repeats a value from the object.
#[derive(Debug, thiserror::Error)]
pub enum BadReview {
    #[error("the body is not JSON: it is not UTF-8 after byte {}", .0.valid_up_to())]
    Encoding(#[from] std::str::Utf8Error),
    #[error("the body is not JSON that can be read: {0}")]
    Syntax(serde_json::Error),
    #[error("the body is not an AdmissionReview: {0}")]
    Shape(String),
    #[error("the body has apiVersion {} and kind {}, but only {API_VERSION} {KIND} is served", quoted(.0), quoted(.1))]
    Version(String, String),
    #[error("the AdmissionReview has no {0}")]
    Missing(&'static str),
    #[error("a review of kind {} was sent to {}; check the webhook's path", quoted(.0), .1.path())]
    WrongRoute(String, Route),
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
    #[serde(default, deserialize_with = "or_default")]
    api_version: String,
    #[serde(default, deserialize_with = "or_default")]
    kind: String,
    #[serde(borrow)]
    request: Option<Review<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(super) struct Review<'a> {
    pub uid: String,
    pub operation: Operation,
    #[serde(default, deserialize_with = "or_default")]
    pub namespace: String,
    #[serde(borrow)]
    pub object: Option<Document<'a>>,
    #[serde(borrow)]
    pub old_object: Option<Document<'a>>,
    pub dry_run: Option<bool>,
    user_info: Option<UserInfo>,
    kind: Option<GroupVersionKind>,
    #[serde(default, deserialize_with = "or_default")]
    sub_resource: String,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct GroupVersionKind {
    kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct UserInfo {
    username: Option<String>,
}

/// Deserializes a string, and reads null as an empty one.
fn or_default<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// serde's message, less the value that it quotes, which may be a secret or megabytes long.
fn without_value(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(", expected ").map_or(message.clone(), |(_, expected)| format!("expected {expected}"))
}

impl<'a> Review<'a> {
    pub fn decode(body: &'a [u8]) -> Result<Self, BadReview> {
        let text = std::str::from_utf8(body)?;
        let envelope: Envelope<'_> = serde_json::from_str(text).map_err(|error| match Document::parse(text) {
            Ok(_) => BadReview::Shape(without_value(&error)),
            Err(syntax) => BadReview::Syntax(syntax),
        })?;
        if envelope.api_version != API_VERSION || envelope.kind != KIND {
            return Err(BadReview::Version(envelope.api_version, envelope.kind));
        }
        envelope.request.ok_or(BadReview::Missing("request"))
    }

    pub fn user(&self) -> Option<&str> {
        self.user_info.as_ref()?.username.as_deref()
    }

    /// Returns the object to check, or `None` for a DELETE, a CONNECT or a subresource, which are always admitted.
    pub fn judged_object(&self, route: Route) -> Result<Option<&Document<'a>>, BadReview> {
        if matches!(self.operation, Operation::Delete | Operation::Connect) || !self.sub_resource.is_empty() {
            return Ok(None);
        }
        let kind = self.kind.as_ref().and_then(|kind| kind.kind.as_deref()).unwrap_or_default();
        if !kind.is_empty() && kind != route.kind.name() {
            return Err(BadReview::WrongRoute(kind.to_owned(), route));
        }
        self.object.as_ref().map(Some).ok_or(BadReview::Missing("request.object"))
    }
}
